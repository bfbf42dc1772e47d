// Carries the states of bytes along with copies, and judges those that reach the host.
#include "interp/base/containers.h"
#include "interp/observe/init/checker.h"
#include "interp/observe/init/uses.h"

// Where a copy reads.
typedef struct CopySource {
  Object *object;
  uint64_t offset;
  unsigned lane;
} CopySource;

typedef struct Piece {
  uint64_t start, size;
  ByteState state;
  uint32_t origin;
  uint8_t defined_bits; // if it has any, it is one byte long
} Piece;

static void add_piece(Piece **pieces, Piece piece) {
  Piece *last = *pieces ? &arrlast(*pieces) : nullptr;
  if (last && last->start + last->size == piece.start && last->state == piece.state &&
      last->origin == piece.origin && !piece.defined_bits && !last->defined_bits)
    last->size += piece.size;
  else
    arrput(*pieces, piece);
}

// Of the places from `first` to `end`, which are `start` bytes into the copy.
static void add_pieces(Piece **pieces, const Contents *contents, uint64_t first, uint64_t end,
                       uint64_t start) {
  for (uint64_t place = first; (place = contents_find(contents, place, end, false)) < end;) {
    for (uint64_t defined = contents_find(contents, place, end, true); place < defined;) {
      Piece piece = {
          .start = start + place - first, .size = 1, .state = contents_state(contents, place)};
      if (piece.state == BYTE_UNWRITTEN) {
        piece.size = contents_find_spoilt(contents, place, defined) - place;
      } else {
        piece.origin = contents_origin(contents, place);
        piece.defined_bits = contents_defined_bits(contents, place);
      }
      add_piece(pieces, piece);
      place += piece.size;
    }
  }
}

// The undefined parts of a span, as an stb_ds array. Unwritten ones have no origin yet.
static Piece *undefined_pieces(CopySource from, uint64_t size) {
  const Contents *contents = from.object ? contents_of(from.object) : nullptr;
  if (!contents_are_doubtful(contents)) return nullptr;
  Piece *pieces = nullptr;
  for (uint64_t at = 0, run; at < size; at += run) {
    run = contents_run(from.object, from.offset + at, size - at);
    uint64_t place = contents_place(from.object, from.lane, from.offset + at);
    add_pieces(&pieces, contents, place, place + run, at);
  }
  return pieces;
}

// The location is that of the copy, or null if unwritten bytes are to count as defined.
static void copy_pieces(Checker *checker, CopySource to, CopySource from, uint64_t size,
                        const Piece *pieces, const SourceLocation *location) {
  Contents *contents = contents_of(to.object);
  if (!contents) return;
  lane_set(to.object, to.lane, to.offset, size, BYTE_DEFINED, 0);
  for (size_t i = 0; i < arrlenu(pieces); i++) {
    Piece piece = pieces[i];
    if (piece.state == BYTE_UNWRITTEN && !location) continue;
    if (piece.state == BYTE_UNWRITTEN) {
      piece.state = BYTE_COPIED;
      uint64_t offset = from.offset + piece.start;
      piece.origin =
          origin_of_memory(&checker->origins, nullptr, *location, from.object, offset,
                           looks_like_padding(from.object, contents_of(from.object), offset));
    }
    uint64_t start = to.offset + piece.start;
    lane_set(to.object, to.lane, start, piece.size, piece.state, piece.origin);
    contents_define_bits(contents, contents_place(to.object, to.lane, start), piece.defined_bits);
  }
}

void *create_copy_sources(Observer *) { return allocate_zeroed(GANG_LANES, sizeof(CopySource)); }

static void copy_span(Checker *checker, Gang *gang, const Access *access, CopySource to,
                      CopySource from, uint64_t size) {
  Piece *pieces = nullptr;
  if (from.object && !reads_as_defined(from.object, access)) pieces = undefined_pieces(from, size);
  if (pieces && !blocks_are_in_order(gang->block)) arrfree(pieces);
  for (size_t i = 0; !object_is_private(to.object) && i < arrlenu(pieces); i++) {
    if (pieces[i].state != BYTE_COMPUTED) continue;
    pieces[i].origin = judge_stored_result(checker, gang, access, to.lane, pieces[i].origin);
    if (!pieces[i].origin) arrfree(pieces);
  }
  bool forgiven = !pieces || is_forgiven(from.object, access);
  SourceLocation location = forgiven ? (SourceLocation){} : gang_user_location(gang, access->op);
  copy_pieces(checker, to, from, size, pieces, forgiven ? nullptr : &location);
  arrfree(pieces);
}

static bool is_defined(CopySource span, uint64_t size) {
  return !span.object || lane_is_defined(span.object, span.lane, span.offset, size);
}

void follow_device_copy(Checker *checker, Gang *gang, const Access *access) {
  CopySource *sources = worker_state(&checker->observer, gang->block);
  FOR_EACH_LANE (lane, &access->lanes) {
    CopySource span = {access->object, access_offset(access, lane), lane};
    CopySource *from = &sources[lane];
    if (access->kind == ACCESS_READ) {
      *from = span;
      continue;
    }
    bool in_chunks = access->swizzle && !is_defined(*from, access->size);
    uint64_t step = in_chunks ? SWIZZLE_CHUNK_BYTES : access->size;
    for (uint64_t at = 0; at < access->size; at += step)
      copy_span(
          checker, gang, access, (CopySource){span.object, span.offset + at, lane},
          (CopySource){from->object, from->offset + (in_chunks ? at ^ access->swizzle : 0), lane},
          step);
    from->object = nullptr;
  }
}

// Reports the first piece that is a result and no mere copy, if there is one.
static bool report_result(Origins *origins, const Piece *pieces, const HostStack *issued_at) {
  for (size_t i = 0; i < arrlenu(pieces); i++) {
    uint32_t origin = pieces[i].origin;
    if (!origin) continue;
    if (origin_source(origins, origin)->argument)
      report_undefined_result(origins, origin, "a copy", issued_at);
    else if (origin_deferred_use(origins, origin))
      report_deferred_use(origins, origin, issued_at);
    else
      continue;
    return true;
  }
  return false;
}

// A structure's padding leaves short gaps, again and again, which are no mistake. Nor is the end of
// a bit mask, where one byte is partly defined; but two such bytes in one gap are.
static void check_copy_to_host(Origins *origins, CopySource from, uint64_t size,
                               const Piece *pieces, const HostStack *issued_at) {
  enum { LONGEST_PADDING = 15, LARGEST_LONE_STRUCTURE = 64 };
  if (report_result(origins, pieces, issued_at)) return;
  uint64_t bytes = 0;
  uint64_t gap = 0;
  uint64_t longest = 0;
  unsigned gaps = 0;
  bool is_no_padding = false;
  for (size_t i = 0; i < arrlenu(pieces); i++) {
    const Piece *piece = &pieces[i];
    bool continues = i && piece[-1].start + piece[-1].size == piece->start;
    gap = (continues ? gap : 0) + (piece->defined_bits ? 0 : piece->size);
    gaps += !continues;
    if (gap > longest) longest = gap;
    bytes += piece->size;
    is_no_padding |= (continues && piece->defined_bits) ||
                     (piece->size >= 4 && piece->origin &&
                      origin_source(origins, piece->origin)->kind == FROM_VARIABLE);
  }
  if (longest > LONGEST_PADDING || bytes == size || is_no_padding ||
      (gaps <= 2 && longest >= 4 && size > LARGEST_LONE_STRUCTURE))
    warn_of_copy_to_host(
        origins, pieces[0].origin,
        &(UndefinedCopy){from.object, from.offset + pieces[0].start, bytes, size, issued_at});
}

// Of one row. A source with no object is defined, and a target with none is the host's.
static void copy_row(Checker *checker, CopySource to, CopySource from, uint64_t size,
                     const HostStack *issued_at) {
  Piece *pieces = undefined_pieces(from, size);
  if (to.object && !host_reads_unseen(to.object)) {
    SourceLocation location = pieces ? host_stack_locate(issued_at) : (SourceLocation){};
    copy_pieces(checker, to, from, size, pieces, &location);
  } else if (pieces) {
    check_copy_to_host(&checker->origins, from, size, pieces, issued_at);
  }
  arrfree(pieces);
}

static CopySource row_of(const Region *region, uint64_t row) {
  return (CopySource){region->object, region_row_offset(region, row), 0};
}

void follow_copy_or_fill(Checker *checker, const RoutineEvent *event) {
  const Region *to = event->regions;
  Contents *contents = to->object ? contents_of(to->object) : nullptr;
  if (contents && to->height > 1 && to->width < to->row_pitch) contents->has_row_gaps = true;
  for (uint64_t row = 0; row < region_row_count(to); row++)
    copy_row(checker, row_of(to, row),
             event->effect == ROUTINE_COPIES ? row_of(to + 1, row) : (CopySource){}, to->width,
             event->issued_at);
}
