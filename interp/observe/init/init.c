// Moves shadows between registers and memory, and checks the uses that only an access shows.
#include "interp/observe/init/init.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/observe/init/computed.h"
#include "interp/observe/init/contents.h"
#include "interp/observe/init/origin.h"

// Where a copy reads.
typedef struct CopySource {
  Object *object;
  uint64_t offset;
  unsigned lane;
} CopySource;

typedef struct Checker {
  Observer observer;
  Origins origins;
} Checker;

// The shadows of what a block's threads last read, until OP_shadow_loaded takes them. Other threads
// may run in between. It is made when the block first reads undefined data.
typedef struct Loaded {
  uint32_t pending[MAX_BLOCK_WARPS];
  uint32_t shadows[MAX_BLOCK_THREADS];
} Loaded;

static uint32_t origin_in(uint32_t shadow) { return shadow >> SHADOW_ORIGIN_SHIFT; }

static bool is_private(const Object *object) {
  return object->kind == OBJECT_SHARED || object->kind == OBJECT_LOCAL;
}

// Whether reading unwritten bytes gives a defined value.
static bool is_forgiven(const Object *object, const Access *access) {
  return access->op->site->in_library && !access->flags.atomic && is_private(object);
}

static uint64_t place_of_lane(const Access *access, unsigned lane) {
  return contents_place(access->object, lane, access_offset(access, lane));
}

// Whether each range of lanes covers one span of places. Local objects have a copy for each lane.
static bool covers_spans(const Access *access) {
  return access_is_dense(access) && !access->object->lanes;
}

static uint32_t read_shadow(Checker *checker, const Gang *gang, const Access *access,
                            const Contents *contents, unsigned lane) {
  uint64_t place = place_of_lane(access, lane);
  uint32_t shadow = 0;
  uint32_t origin = 0;
  for (uint64_t i = 0; i < access->size; i++) {
    ByteState state = contents_state(contents, place + i);
    if (state == BYTE_DEFINED || (state == BYTE_UNWRITTEN && is_forgiven(access->object, access)))
      continue;
    shadow |= 1U << i % 8 | (state == BYTE_COMPUTED ? SHADOW_COMPUTED : 0);
    if (origin) continue;
    origin = state != BYTE_UNWRITTEN
                 ? contents_origin(contents, place + i)
                 : origin_of_memory(&checker->origins, gang_user_location(gang, access->op),
                                    access->object, access_offset(access, lane) + i);
  }
  return shadow | origin << SHADOW_ORIGIN_SHIFT;
}

static void hand_to_thread(Gang *gang, unsigned lane, uint32_t shadow) {
  void **slot = &gang->block->shadow[SHADOW_INIT];
  if (!*slot) *slot = allocate_zeroed(1, sizeof(Loaded));
  Loaded *loaded = *slot;
  unsigned thread = gang->first_thread + lane;
  loaded->pending[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
  loaded->shadows[thread] = shadow;
}

static bool spans_are_defined(const Access *access, const Contents *contents) {
  for (LaneRange range = {}; access_next_range(access, &range);)
    if (!contents_are_defined(contents, range.offset, range_bytes(access, range))) return false;
  return true;
}

static void load(Checker *checker, Gang *gang, const Access *access, const Contents *contents) {
  if (!access->flags.of_register && !access->flags.prints) return;
  if (covers_spans(access) && spans_are_defined(access, contents)) return;
  const Access copy = *access; // which can stay in registers
  uint64_t lane_step = contents_place(access->object, 1, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t place = lane * lane_step + access_offset(&copy, lane);
      if (contents_are_defined(contents, place, copy.size)) continue;
      uint32_t shadow = read_shadow(checker, gang, access, contents, lane);
      if (!shadow) continue;
      if (access->flags.prints)
        report_use(&checker->origins, origin_in(shadow), gang, access->op, lane, USE_PRINT, 1);
      else
        hand_to_thread(gang, lane, shadow);
    }
}

static void define(const Access *access, Contents *contents) {
  if (covers_spans(access)) {
    for (LaneRange range = {}; access_next_range(access, &range);)
      contents_set(contents, range.offset, range_bytes(access, range), BYTE_DEFINED, 0);
    return;
  }
  // Even so, neighbouring lanes often write neighbouring bytes, which are then defined together.
  uint64_t start = 0;
  uint64_t end = 0;
  const Access copy = *access; // which can stay in registers
  uint64_t lane_step = contents_place(access->object, 1, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t place = lane * lane_step + access_offset(&copy, lane);
      if (place != end) {
        contents_set(contents, start, end - start, BYTE_DEFINED, 0);
        start = place;
      }
      end = place + copy.size;
    }
  contents_set(contents, start, end - start, BYTE_DEFINED, 0);
}

static void write_shadow(Checker *checker, Gang *gang, const Access *access, unsigned lane,
                         uint32_t shadow) {
  Object *object = access->object;
  uint32_t all = (1U << access->size) - 1;
  uint32_t bytes = shadow & all;
  if (bytes && shadow & SHADOW_COMPUTED && !is_private(object)) {
    report_use(&checker->origins, origin_in(shadow), gang, access->op, lane, USE_STORE, 1);
    bytes = 0; // one finding for each mistake
  }
  if (bytes == all && access->size >= 4 && host_reads_unseen(object) &&
      !access->op->site->in_library && !access->flags.continues)
    warn_of_store_for_host(&checker->origins, origin_in(shadow), gang, access->op, lane);
  Contents *contents = contents_of(object);
  if (!contents) return;
  uint64_t place = place_of_lane(access, lane);
  ByteState state = shadow & SHADOW_COMPUTED ? BYTE_COMPUTED : BYTE_COPIED;
  if (bytes == 0 || bytes == all) {
    contents_set(contents, place, access->size, bytes ? state : BYTE_DEFINED, origin_in(shadow));
    return;
  }
  for (unsigned i = 0; i < access->size; i++)
    contents_set(contents, place + i, 1, bytes >> i & 1 ? state : BYTE_DEFINED, origin_in(shadow));
}

static bool all_defined(const Register *shadows, const LaneMask *lanes) {
  if (shadows->form == FORM_UNIFORM) return !register_lane(shadows, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, lanes->warp[warp]) {
      if (register_lane(shadows, warp * WARP_SIZE + bit)) return false;
    }
  return true;
}

static void update(Checker *checker, Gang *gang, const Access *access, unsigned lane,
                   uint32_t operand) {
  const Contents *contents = contents_of(access->object);
  uint32_t old = contents ? read_shadow(checker, gang, access, contents, lane) : 0;
  // A narrow atomic is a loop of compare-and-swaps on the word around it.
  if (access->flags.compares && (old & SHADOW_BYTES) != (1U << access->size) - 1) old = operand = 0;
  if (old && !access->flags.exchanges && !is_private(access->object)) {
    report_use(&checker->origins, origin_in(old), gang, access->op, lane, USE_UPDATE, 1);
    old = 0;
  }
  if (old) hand_to_thread(gang, lane, old);
  write_shadow(checker, gang, access, lane,
               access->flags.exchanges ? operand : shadow_computed(old ? old : operand));
}

typedef struct Piece {
  uint64_t start, size;
  ByteState state;
  uint32_t origin;
} Piece;

// The undefined parts of a span, as an stb_ds array. Unwritten ones have no origin yet.
static Piece *undefined_pieces(CopySource from, uint64_t size) {
  const Contents *contents = from.object ? contents_of(from.object) : nullptr;
  if (!contents || !contents->doubtful_pages) return nullptr;
  Piece *pieces = nullptr;
  uint64_t first = contents_place(from.object, from.lane, from.offset);
  uint64_t end = first + size;
  for (uint64_t place = first; (place = contents_find(contents, place, end, false)) < end;) {
    ByteState state = contents_state(contents, place);
    uint32_t origin = state == BYTE_UNWRITTEN ? 0 : contents_origin(contents, place);
    uint64_t next =
        contents->pages[place / PAGE_BYTES].states ? place + 1 : (place | (PAGE_BYTES - 1)) + 1;
    if (next > end) next = end;
    Piece *last = pieces ? &arrlast(pieces) : nullptr;
    if (last && last->start + last->size == place - first && last->state == state &&
        last->origin == origin)
      last->size += next - place;
    else
      arrput(pieces, ((Piece){place - first, next - place, state, origin}));
    place = next;
  }
  return pieces;
}

// The location is that of the copy, or null if unwritten bytes are to count as defined.
static void copy_pieces(Checker *checker, CopySource to, CopySource from, uint64_t size,
                        const Piece *pieces, const SourceLocation *location) {
  Contents *contents = contents_of(to.object);
  if (!contents) return;
  uint64_t place = contents_place(to.object, to.lane, to.offset);
  contents_set(contents, place, size, BYTE_DEFINED, 0);
  for (size_t i = 0; i < arrlenu(pieces); i++) {
    Piece piece = pieces[i];
    if (piece.state == BYTE_UNWRITTEN && !location) continue;
    if (piece.state == BYTE_UNWRITTEN) {
      piece.state = BYTE_COPIED;
      piece.origin =
          origin_of_memory(&checker->origins, *location, from.object, from.offset + piece.start);
    }
    contents_set(contents, place + piece.start, piece.size, piece.state, piece.origin);
  }
}

// A worker's state is the source of each lane's copy, kept from its read until its write.
static void *worker_begin(Observer *) { return allocate_zeroed(GANG_LANES, sizeof(CopySource)); }
static void worker_end(Observer *, void *state) { free(state); }

static void copy(Checker *checker, Gang *gang, const Access *access) {
  CopySource *sources = worker_state(&checker->observer, gang->block);
  FOR_EACH_LANE (lane, &access->lanes) {
    CopySource span = {access->object, access_offset(access, lane), lane};
    CopySource *from = &sources[lane];
    if (access->kind == ACCESS_READ) {
      *from = span;
      continue;
    }
    Piece *pieces = undefined_pieces(*from, access->size);
    for (size_t i = 0; !is_private(span.object) && i < arrlenu(pieces); i++) {
      if (pieces[i].state != BYTE_COMPUTED) continue;
      report_use(&checker->origins, pieces[i].origin, gang, access->op, lane, USE_STORE, 1);
      arrfree(pieces);
    }
    bool forgiven = !pieces || is_forgiven(from->object, access);
    SourceLocation location = forgiven ? (SourceLocation){} : gang_user_location(gang, access->op);
    copy_pieces(checker, span, *from, access->size, pieces, forgiven ? nullptr : &location);
    arrfree(pieces);
    from->object = nullptr;
  }
}

static void access(Observer *self, Gang *gang, const Access *access) {
  Checker *checker = (Checker *)self;
  if (access->flags.of_copy) {
    copy(checker, gang, access);
    return;
  }
  Contents *contents = contents_of(access->object);
  bool doubtful = contents && contents->doubtful_pages;
  if (access->kind == ACCESS_READ && !access->flags.atomic) {
    if (doubtful) load(checker, gang, access, contents);
    return;
  }
  const Register *shadows = access->shadows;
  bool defined = !shadows || all_defined(shadows, &access->lanes);
  if (defined && !doubtful) return;
  if (defined && !access->flags.atomic) {
    define(access, contents);
    return;
  }
  FOR_EACH_LANE (lane, &access->lanes) {
    uint32_t shadow = (uint32_t)register_lane(shadows, lane);
    if (!access->flags.atomic)
      write_shadow(checker, gang, access, lane, shadow);
    else if (shadow || !contents ||
             !contents_are_defined(contents, place_of_lane(access, lane), access->size))
      update(checker, gang, access, lane, shadow);
  }
}

static void take_loaded(Gang *gang, const Op *op) {
  Loaded *loaded = gang->block->shadow[SHADOW_INIT];
  LaneMask undefined = {};
  FOR_EACH_BIT (warp, loaded ? gang->active_warps : 0) {
    uint32_t *pending = &loaded->pending[gang->first_thread / WARP_SIZE + warp];
    undefined.warp[warp] = *pending & gang->active.warp[warp];
    *pending &= ~undefined.warp[warp];
  }
  if (!loaded || mask_is_empty(undefined)) {
    gang_output_uniform(gang, op, 0, 0);
    return;
  }
  uint64_t shadows[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &undefined) shadows[lane] = loaded->shadows[gang->first_thread + lane];
  gang_output(gang, op, 0, shadows);
}

static void check_use(const Checker *checker, const Gang *gang, const Op *op) {
  const Register *shadows = gang_register(gang, op->in[0]);
  if (all_defined(shadows, &gang->active)) return;
  LaneMask undefined = {};
  FOR_EACH_LANE (lane, &gang->active) {
    if (register_lane(shadows, lane)) mask_add(&undefined, lane);
  }
  unsigned lane = mask_next(&undefined, 0);
  report_use(&checker->origins, origin_in((uint32_t)register_lane(shadows, lane)), gang, op, lane,
             (Use)op->immediate, mask_count(&undefined));
}

static void shadow(Observer *self, Gang *gang, const Op *op) {
  Checker *checker = (Checker *)self;
  if (op->opcode == OP_shadow_loaded) {
    take_loaded(gang, op);
  } else if (op->opcode == OP_shadow_check) {
    check_use(checker, gang, op);
  } else {
    uint32_t origin = op->detail
                          ? origin_of_variable(&checker->origins, op->detail)
                          : origin_of_absent_lane(&checker->origins, gang_user_location(gang, op));
    gang_output_uniform(gang, op, 0, origin << SHADOW_ORIGIN_SHIFT | op->immediate);
  }
}

// A structure's padding leaves short gaps, again and again, which are no mistake.
static void check_copy_to_host(const Checker *checker, CopySource from, uint64_t size,
                               const Piece *pieces, const HostStack *issued_at) {
  enum { LONGEST_PADDING = 15, LARGEST_LONE_STRUCTURE = 64 };
  uint64_t bytes = 0;
  uint64_t gap = 0;
  uint64_t longest = 0;
  unsigned gaps = 0;
  bool copied_whole = false;
  for (size_t i = 0; i < arrlenu(pieces); i++) {
    if (pieces[i].origin && origin_is_argument(&checker->origins, pieces[i].origin)) {
      report_undefined_result(&checker->origins, pieces[i].origin, "a copy", issued_at);
      return;
    }
    bool continues = i && pieces[i - 1].start + pieces[i - 1].size == pieces[i].start;
    gap = (continues ? gap : 0) + pieces[i].size;
    gaps += !continues;
    if (gap > longest) longest = gap;
    bytes += pieces[i].size;
    copied_whole |= pieces[i].size >= 4 && pieces[i].origin &&
                    origin_is_variable(&checker->origins, pieces[i].origin);
  }
  if (longest > LONGEST_PADDING || bytes == size || copied_whole ||
      (gaps <= 2 && longest >= 4 && size > LARGEST_LONE_STRUCTURE))
    warn_of_copy_to_host(
        &checker->origins, pieces[0].origin,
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
    check_copy_to_host(checker, from, size, pieces, issued_at);
  }
  arrfree(pieces);
}

static CopySource row_of(const Region *region, uint64_t row) {
  return (CopySource){region->object, region_row_offset(region, row), 0};
}

static void routine(Observer *self, const RoutineEvent *event) {
  if (event->effect == ROUTINE_COMPUTES) {
    follow_computation(&((Checker *)self)->origins, event);
    return;
  }
  const Region *to = event->regions;
  for (uint64_t row = 0; row < region_row_count(to); row++)
    copy_row((Checker *)self, row_of(to, row),
             event->effect == ROUTINE_COPIES ? row_of(to + 1, row) : (CopySource){}, to->width,
             event->issued_at);
}

static void block_end(Observer *, Block *block) {
  free(block->shadow[SHADOW_INIT]);
  block->shadow[SHADOW_INIT] = nullptr;
}

static void object_end(Observer *, Object *object) { contents_free(object); }

static void object_lent(Observer *, Object *object) {
  Contents *contents = contents_of(object);
  if (contents && contents->doubtful_pages)
    contents_set(contents, 0, contents->size, BYTE_DEFINED, 0);
}

Observer *init_observer_create(void) {
  Checker *checker = allocate_zeroed(1, sizeof *checker);
  checker->observer = (Observer){.kind = OBSERVER_INIT,
                                 .needs = DECODE_ACCESSES | DECODE_UNDEFINED,
                                 .worker_begin = worker_begin,
                                 .worker_end = worker_end,
                                 .block_end = block_end,
                                 .object_end = object_end,
                                 .object_lent = object_lent,
                                 .access = access,
                                 .shadow = shadow,
                                 .routine = routine};
  return &checker->observer;
}
