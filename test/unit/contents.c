// The states of bytes agree with a plain array of them, through random writes and accesses of many
// shapes, in global memory and in local memory's interleaved words.
// RUN: %unit
#undef NDEBUG
#include "interp/base/random.h"
#include "interp/observe/init/spans.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

enum { LARGEST = 3000, LANES = 64 };

static uint64_t generator = 1;
static ByteState expected[LANES][LARGEST]; // only a local object has more than one lane's

static uint64_t below(uint64_t limit) { return random_below(&generator, limit); }

static ByteState *expected_at(const Object *object, unsigned lane, uint64_t offset) {
  return &expected[object->lanes ? lane : 0][offset];
}

static void compare(Object *object) {
  const Contents *contents = contents_of(object);
  uint64_t defined = 0;
  for (unsigned lane = 0; lane < MAX(object->lanes, 1); lane++)
    for (uint64_t offset = 0; offset < object->size; offset++) {
      ByteState state = contents_state(contents, contents_place(object, lane, offset));
      assert(state == expected[lane][offset]);
      defined += state == BYTE_DEFINED;
    }
  assert(contents->defined_bytes == defined);
  if (object->lanes) return;
  uint64_t start = below(object->size), end = start + below(object->size - start + 1), next = start;
  bool wanted = below(2);
  while (next < end && (expected[0][next] == BYTE_DEFINED) != wanted) next++;
  assert(contents_find(contents, start, end, wanted) == next);
}

static void write_span(Object *object) {
  unsigned lane = (unsigned)below(LANES);
  bool whole = !below(8);
  uint64_t offset = whole ? 0 : below(object->size);
  uint64_t size = whole ? object->size : below(MIN(object->size - offset, 200) + 1);
  ByteState state = below(3) ? BYTE_DEFINED : (ByteState)(BYTE_COPIED + below(2));
  lane_set(object, lane, offset, size, state, 7);
  memset(expected_at(object, lane, offset), state, size);
}

static void make_access(Object *object) {
  uint64_t starts[LANES], size = 1ULL << below(4);
  Access access = {.object = object, .size = size, .starts = starts};
  access.row_shift = (uint8_t[]){0, 2, 4, WHOLE_GANG}[below(4)];
  access.stride = (int64_t[]){0, 0, 1, 1, -1, 2, 3, 8, 64}[below(9)] * (int64_t)size;
  for (unsigned row = 0; row < LANES; row++)
    starts[row] = below(object->size) & -(below(2) * 3 + 1);
  ByteRange extent = {UINT64_MAX, 0};
  bool is_defined = true, writes = below(2);
  for (unsigned lane = 0, every = (unsigned)below(40) + 1; lane < LANES; lane++) {
    uint64_t offset = access_offset(&access, lane);
    if (offset > object->size || size > object->size - offset || !below(every)) continue;
    mask_add(&access.lanes, lane);
    extent = (ByteRange){MIN(extent.start, offset), MAX(extent.end, offset + size)};
    for (ByteState *state = expected_at(object, lane, offset), *end = state + size; state < end;) {
      is_defined &= *state == BYTE_DEFINED;
      if (writes) *state = BYTE_DEFINED;
      state++;
    }
  }
  Contents *contents = contents_of(object);
  if (!extent.end || !contents_are_doubtful(contents)) return;
  if (below(2)) access.extent = extent;
  assert(access_is_defined(&access, contents) == is_defined);
  if (writes) define_access(&access, contents);
}

int main(void) {
  for (int round = 0; round < 600; round++) {
    bool is_local = round % 2;
    Object object = {.kind = is_local ? OBJECT_LOCAL : OBJECT_DEVICE,
                     .size = 1 + below(is_local ? 24 : LARGEST),
                     .lanes = is_local ? LANES : 0};
    memset(expected, BYTE_UNWRITTEN, sizeof expected);
    for (int step = 0; step < 40; step++) {
      (below(4) ? make_access : write_span)(&object);
      compare(&object);
    }
    contents_free(&object);
  }
  return 0;
}
