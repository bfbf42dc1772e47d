// An element that a library computes from undefined data is undefined, and the others are not. It
// is reported only when something uses it, since programs multiply half-written matrices on purpose
// and then drop that part of the product.
//
// Each step of the call is taken in two halves. The regions that it reads say which rows, columns
// or single elements of its result are spoilt; then those are marked in the regions that it writes.
#include "interp/observe/init/computed.h"

#include "interp/base/containers.h"
#include "interp/observe/init/contents.h"
#include "interp/observe/init/uses.h"

#include <string.h>

typedef struct IndexRange {
  uint64_t first, end;
} IndexRange;

// A rectangle of the result that is undefined.
typedef struct Patch {
  IndexRange along[RESULT_COLUMNS + 1]; // by ResultAxis; that of NO_AXIS is always everything
  uint32_t origin;
} Patch;

static Patch whole_result(uint32_t origin) {
  return (Patch){{{0, UINT64_MAX}, {0, UINT64_MAX}, {0, UINT64_MAX}}, origin};
}

// The lengths of a region's three dimensions, in elements.
static uint64_t length_of(const Region *region, int dimension) {
  return (uint64_t[]){region->width / region->element_bytes, region->height,
                      region->depth}[dimension];
}

// An earlier call's origin is kept, since that is where the mistake is. So is one that calls for
// only a warning.
static uint32_t origin_of_input(Origins *origins, const RoutineEvent *call, const Region *region,
                                const Contents *contents, uint64_t place) {
  uint32_t earlier =
      contents_state(contents, place) == BYTE_UNWRITTEN ? 0 : contents_origin(contents, place);
  if (earlier &&
      (origin_source(origins, earlier)->argument || origin_is_host_memory(origins, earlier)))
    return earlier;
  return origin_of_argument(origins, call, region, place);
}

// Returns a patch for each run of undefined elements in each row, as an stb_ds array.
static Patch *find_patches(Origins *origins, const RoutineEvent *call, const Region *region) {
  const Contents *contents = region->object ? contents_of(region->object) : nullptr;
  if (!contents_are_doubtful(contents)) return nullptr;
  Patch *patches = nullptr;
  uint32_t origin = 0;
  for (uint64_t row = 0; row < region_row_count(region); row++) {
    RowPart part = region_row_part(region, row);
    uint64_t start = region_row_offset(region, row), end = start + part.start + part.size;
    uint64_t place = start + part.start;
    while ((place = contents_find(contents, place, end, false)) < end) {
      if (!origin) origin = origin_of_input(origins, call, region, contents, place);
      uint64_t first = (place - start) / region->element_bytes;
      place = contents_find(contents, place, end, true);
      IndexRange found[] = {{first, (place - start - 1) / region->element_bytes + 1},
                            {row % region->height, row % region->height + 1},
                            {row / region->height, row / region->height + 1}};
      Patch patch = whole_result(origin);
      for (int i = 0; i < 3; i++)
        if (region->axes[i]) patch.along[region->axes[i]] = found[i];
      arrput(patches, patch);
    }
  }
  return patches;
}

static int compare_patches(const void *first, const void *second) {
  const IndexRange *a = ((const Patch *)first)->along, *b = ((const Patch *)second)->along;
  for (int axis = RESULT_COLUMNS; axis > NO_AXIS; axis--) {
    if (a[axis].first != b[axis].first) return a[axis].first < b[axis].first ? -1 : 1;
    if (a[axis].end != b[axis].end) return a[axis].end < b[axis].end ? -1 : 1;
  }
  return 0;
}

// Every column of a matrix may spoil the same rows of a product. Joining the patches that overlap
// keeps the cost of marking them in proportion to the size of the result.
static void add_joined(Patch **joined, Patch *patches) {
  qsort(patches, arrlenu(patches), sizeof *patches, compare_patches);
  arrput(*joined, patches[0]);
  for (const Patch *next = patches + 1; next < patches + arrlen(patches); next++) {
    bool is_absorbed = false;
    for (int axis = RESULT_ROWS; axis <= RESULT_COLUMNS && !is_absorbed; axis++) {
      IndexRange *last = arrlast(*joined).along;
      int other = RESULT_ROWS + RESULT_COLUMNS - axis;
      is_absorbed = !memcmp(&last[other], &next->along[other], sizeof *last) &&
                    last[axis].first <= next->along[axis].first &&
                    next->along[axis].first <= last[axis].end;
      if (is_absorbed && next->along[axis].end > last[axis].end)
        last[axis].end = next->along[axis].end;
    }
    if (!is_absorbed) arrput(*joined, *next);
  }
}

// Gives a state to the elements of a region that lie in the patch. Returns whether there are any.
// The contents are null for memory that has no states.
static bool mark(Contents *contents, const Region *region, const Patch *patch, ByteState state) {
  IndexRange ranges[3];
  for (int i = 0; i < 3; i++) {
    ranges[i] = patch->along[region->axes[i]];
    if (ranges[i].end > length_of(region, i)) ranges[i].end = length_of(region, i);
  }
  bool has_marked = false;
  for (uint64_t slice = ranges[2].first; slice < ranges[2].end; slice++)
    for (uint64_t in_slice = ranges[1].first; in_slice < ranges[1].end; in_slice++) {
      uint64_t row = slice * region->height + in_slice;
      RowPart part = region_row_part(region, row);
      uint64_t start = ranges[0].first * region->element_bytes;
      uint64_t end = ranges[0].end * region->element_bytes;
      if (start < part.start) start = part.start;
      if (end > part.start + part.size) end = part.start + part.size;
      if (end <= start) continue;
      if (!contents) return true;
      has_marked = true;
      contents_set(contents, region_row_offset(region, row) + start, end - start, state,
                   patch->origin);
    }
  return has_marked;
}

static void write_result(Origins *origins, const RoutineEvent *call, const Region *region,
                         const Patch *patches) {
  bool is_for_host = !region->object || host_reads_unseen(region->object);
  Contents *contents = is_for_host ? nullptr : contents_of(region->object);
  Patch everything = whole_result(0);
  if (contents_are_doubtful(contents)) mark(contents, region, &everything, BYTE_DEFINED);
  // They count as copied, so that a kernel may still move them about.
  for (size_t i = 0; i < arrlenu(patches); i++)
    if (mark(contents, region, &patches[i], BYTE_COPIED) && is_for_host) {
      report_undefined_result(origins, patches[i].origin, call->name, call->issued_at);
      return;
    }
}

void follow_computation(Origins *origins, const RoutineEvent *call) {
  const Region *end = call->regions + call->region_count;
  for (const Region *step = call->regions, *next; step < end; step = next) {
    Patch *spoilt = nullptr;
    for (next = step; next < end && next->step == step->step; next++) {
      Patch *patches = next->is_read ? find_patches(origins, call, next) : nullptr;
      if (patches) add_joined(&spoilt, patches);
      arrfree(patches);
    }
    for (const Region *region = step; region < next; region++)
      if (region->is_written) write_result(origins, call, region, spoilt);
    arrfree(spoilt);
  }
}
