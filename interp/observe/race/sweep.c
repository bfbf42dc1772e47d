// Chooses how to sweep an access by its shape, and cuts it into strips. These loops, with what they
// inline, are most of the race check's time.
#include "interp/observe/race/sweep.h"

#include "interp/observe/race/sweep_strip.h"

typedef enum Shape { SCATTERED, BROADCAST, DENSE, DENSE_WITH_HOLES, STRIDED, SHAPE_COUNT } Shape;

// Strips pay only if several lanes of each share a chunk.
static Shape shape_of(const Access *access) {
  uint64_t size = access->size, stride = (uint64_t)llabs(access->stride);
  if (!access->row_shift) return SCATTERED;
  if (!stride) return BROADCAST;
  if (stride < size || stride > CHUNK_BYTES / VECTOR_CELLS) return SCATTERED;
  bool is_dense = access->stride == (int64_t)size && !(size & (size - 1));
  unsigned runs = mask_count_runs(&access->lanes);
  if (runs <= 2) return is_dense ? DENSE : STRIDED;
  unsigned count = mask_count(&access->lanes);
  if (!is_dense) return count < runs * VECTOR_CELLS ? SCATTERED : STRIDED;
  return count < GANG_LANES / VECTOR_CELLS ? SCATTERED : DENSE_WITH_HOLES;
}

// Scattered lanes often stay in one chunk, and are the first to touch their cells since the floor.
// This is such a chunk, if it has a cell for each element and nothing else to look at.
typedef struct QuietChunk {
  uint64_t start;
  Cell *newest; // null if there is none
} QuietChunk;

INLINE QuietChunk quiet_chunk_at(const Sweep *sweep, AccessClass access_class, uint64_t place) {
  const Chunk *chunk = &sweep->chunks[place >> CHUNK_SHIFT];
  const ShadowCells *cells = &chunk->cells[access_class];
  if (classes_to_check(sweep, chunk, access_class) & ~(1U << access_class) ||
      sweep->size != 1U << cells->shift)
    return (QuietChunk){};
  return (QuietChunk){place & -(uint64_t)CHUNK_BYTES, cells->newest};
}

INLINE unsigned sweep_lanes_of_class(Sweep *sweep, AccessClass access_class,
                                     const LaneMask *lanes) {
  const Access access = *sweep->access; // a copy can stay in registers
  unsigned size_shift = (unsigned)__builtin_ctz(sweep->size);
  uint64_t outside = ~(uint64_t)(CHUNK_BYTES - sweep->size);
  QuietChunk quiet = {};
  for (unsigned first = 0; first < GANG_LANES; first += 64)
    for (uint64_t rest = lanes->pair[first / 64]; rest; rest &= rest - 1) {
      unsigned lane = first + (unsigned)__builtin_ctzll(rest), thread = sweep->first_thread + lane;
      uint64_t place = access_offset(&access, lane), offset = place - quiet.start;
      if (!(offset & outside) && quiet.newest &&
          quiet.newest[offset >> size_shift] < sweep->order.floor) {
        quiet.newest[offset >> size_shift] = cell_of_thread(sweep->entry, thread);
        continue;
      }
      if (place % CHUNK_BYTES + sweep->size > CHUNK_BYTES
              ? !sweep_across_chunks(sweep, access_class, place, thread)
              : !sweep_bytes(sweep, access_class, place, sweep->size, thread))
        return lane;
      quiet = quiet_chunk_at(sweep, access_class, place);
    }
  return GANG_LANES;
}

[[gnu::noinline]] static unsigned sweep_lanes(Sweep *sweep, AccessClass access_class,
                                              const LaneMask *lanes) {
  if (access_class == PLAIN_READ) return sweep_lanes_of_class(sweep, PLAIN_READ, lanes);
  return access_class == PLAIN_WRITE ? sweep_lanes_of_class(sweep, PLAIN_WRITE, lanes)
                                     : sweep_lanes_of_class(sweep, STRONG_WRITE, lanes);
}

// How many of these lanes are in the first one's chunk; or 1, if that lies in two.
INLINE unsigned lanes_in_chunk(const Sweep *sweep, unsigned offset, unsigned count) {
  int stride = (int)sweep->access->stride;
  unsigned last = CHUNK_BYTES - sweep->size;
  if (offset > last) return 1;
  if (offset + (unsigned)(stride * (int)(count - 1)) <= last) return count;
  return (stride > 0 ? last - offset : offset) / (unsigned)abs(stride) + 1;
}

INLINE bool sweep_strip(Sweep *sweep, AccessClass access_class, Shape shape, Strip strip) {
  if (!strip.chunk || strip.count < (shape == BROADCAST ? 2 : VECTOR_CELLS)) return false;
  return shape == BROADCAST ? sweep_broadcast(sweep, access_class, strip)
                            : sweep_runs(sweep, access_class, strip, shape == DENSE);
}

INLINE LaneMask lanes_between(unsigned first, unsigned end) {
  return mask_without(mask_below(end), mask_below(first));
}

// The lanes of each row from its first active one to its last, whose bytes are all in the object.
static LaneMask fill_rows(const Access *access) {
  LaneMask covered = {};
  for (unsigned first = mask_next(&access->lanes, 0), end; first < GANG_LANES;
       first = mask_next(&access->lanes, end)) {
    end = (first | ((1U << access->row_shift) - 1)) + 1;
    LaneMask row = mask_and(access->lanes, mask_below(end));
    covered = mask_or(covered, lanes_between(first, mask_last(&row) + 1));
  }
  return covered;
}

INLINE unsigned sweep_rows(Sweep *sweep, AccessClass access_class, Shape shape, bool has_holes) {
  const Access *access = sweep->access;
  const LaneMask covered = has_holes ? fill_rows(access) : access->lanes;
  const LaneMask outside = {.all = ~covered.all};
  unsigned row_lanes = 1U << access->row_shift;
  for (unsigned lane = mask_next(&covered, 0); lane < GANG_LANES; lane = mask_next(&covered, lane))
    for (unsigned end = mask_next(&outside, lane), count; lane < end; lane += count) {
      uint64_t place = access_offset(access, lane);
      count = MIN(end - lane, row_lanes - (lane & (row_lanes - 1)));
      count = lanes_in_chunk(sweep, place % CHUNK_BYTES, count);
      Strip strip = {chunk_at(sweep, access_class, place), place % CHUNK_BYTES,
                     sweep->first_thread + lane, count, has_holes};
      if (sweep_strip(sweep, access_class, shape, strip)) continue;
      LaneMask lanes = mask_and(access->lanes, lanes_between(lane, lane + count));
      unsigned left = sweep_lanes(sweep, access_class, &lanes);
      if (left < GANG_LANES) return left;
    }
  return GANG_LANES;
}

#define DEFINE_SWEEP(name, access_class, shape, has_holes)                                         \
  static unsigned name(Sweep *sweep) { return sweep_rows(sweep, access_class, shape, has_holes); }

DEFINE_SWEEP(read_broadcast, PLAIN_READ, BROADCAST, false)
DEFINE_SWEEP(read_dense, PLAIN_READ, DENSE, false)
DEFINE_SWEEP(read_strided, PLAIN_READ, STRIDED, false)
DEFINE_SWEEP(read_with_holes, PLAIN_READ, DENSE, true)
DEFINE_SWEEP(write_dense, PLAIN_WRITE, DENSE, false)
DEFINE_SWEEP(write_strided, PLAIN_WRITE, STRIDED, false)
DEFINE_SWEEP(write_with_holes, PLAIN_WRITE, DENSE, true)
DEFINE_SWEEP(update_broadcast, STRONG_WRITE, BROADCAST, false)
DEFINE_SWEEP(update_dense, STRONG_WRITE, DENSE, false)

// Null where the lanes go one by one.
static unsigned (*const SWEEPS[ACCESS_CLASS_COUNT][SHAPE_COUNT])(Sweep *) = {
    [PLAIN_READ] = {nullptr, read_broadcast, read_dense, read_with_holes, read_strided},
    [PLAIN_WRITE] = {nullptr, nullptr, write_dense, write_with_holes, write_strided},
    [STRONG_WRITE] = {nullptr, update_broadcast, update_dense}};

#define JOIN(name, set) name##_##set
#define FOR_SET(name, set) JOIN(name, set)

unsigned FOR_SET(sweep_access, INSTRUCTION_SET)(const BlockState *block, const Access *access,
                                                AccessClass access_class, Stamp stamp,
                                                unsigned first_thread) {
  if (access->size >= CHUNK_BYTES) return 0;
#ifdef __AVX512F__
  // Short rows would not fill these vectors.
  if (1 << access->row_shift < VECTOR_CELLS || mask_count(&access->lanes) < WARP_SIZE)
    return sweep_access_avx2(block, access, access_class, stamp, first_thread);
#endif
  Sweep sweep; // most of it is filled in at the first chunk
  sweep.block = block;
  sweep.access = access;
  sweep.first_thread = first_thread;
  sweep.size = (unsigned)access->size;
  sweep.stamp = stamp;
  sweep.chunks = shadow_of(access->object)->chunks;
  sweep.entered = sweep.table = nullptr;
  typeof(**SWEEPS) by_rows = SWEEPS[access_class][shape_of(access)];
  return by_rows ? by_rows(&sweep) : sweep_lanes(&sweep, access_class, &access->lanes);
}
