// All extern __shared__ arrays start at one address. A program that does not know this writes a[0],
// writes b[0], and expects a[0] to be still there. One that does know may use the arrays at
// different offsets or in turn, which never shows that pattern; or as views of one buffer, which
// can:
//
//     vectors[t] = in[t];  halves[i] *= 2;  out[t] = vectors[t];
//
// So two arrays pass for views once one reads what the other has written, and has replaced nothing
// of the reader's. So does an array of another type that is never read, or that only clears memory.
#include "interp/observe/promises/dynamic.h"

#include "interp/base/containers.h"
#include "interp/observe/promises/byte_run.h"

#include <sys/param.h>

typedef struct Writer {
  const Site *site, *user_site;
  const PointerOrigin *array;
  bool writes_zeros;
} Writer;

// Indices of writers. Number 0 is for no write, and for a pointer of unknown origin.
typedef union ByteHistory {
  struct {
    uint16_t latest;
    uint16_t replaced; // the last write through another array than the latest's
  };
  uint32_t both;
} ByteHistory;

// Where a block has written through one array, at most.
typedef struct Written {
  const char *name;
  ByteRange bytes;
} Written;

struct DynamicHistory {
  Written *written; // stb_ds array
  ByteHistory bytes[];
};

// Arrays are stb_ds arrays. Each function has PointerOrigins of its own, so they are compared by
// name.
struct DynamicArrays {
  const PointerOrigin **uses;
  Writer *writers;
  Causes views; // the pairs that are
};

DynamicArrays *dynamic_arrays_create(const Program *program) {
  const PointerOrigin **uses = nullptr;
  bool has_two = false;
  for (size_t i = 0; i < program->function_count; i++) {
    const RouteSummary *routes = program->functions[i] ? program->functions[i]->routes : nullptr;
    for (size_t k = 0; routes && k < routes->origin_count; k++) {
      if (routes->origins[k]->kind != FROM_DYNAMIC_SHARED) continue;
      arrput(uses, routes->origins[k]);
      has_two |= uses[0]->name != arrlast(uses)->name;
    }
  }
  if (!has_two) {
    arrfree(uses);
    return nullptr;
  }
  static const PointerOrigin NO_ARRAY = {};
  DynamicArrays *arrays = allocate_zeroed(1, sizeof *arrays);
  arrays->uses = uses;
  arrput(arrays->writers, (Writer){.array = &NO_ARRAY});
  return arrays;
}

void dynamic_arrays_free(DynamicArrays *arrays) {
  if (!arrays) return;
  arrfree(arrays->uses);
  arrfree(arrays->writers);
  arrfree(arrays->views);
  free(arrays);
}

// Null unless the user's code names the array that it goes through.
static const PointerOrigin *array_of(const Gang *gang, const Access *access) {
  const PointerOrigin *origin = route_at(access->op->site, access->kind != ACCESS_READ)->origin;
  bool is_named = origin && origin->kind == FROM_DYNAMIC_SHARED;
  return is_named && gang_user_site(gang, access->op)->has_user_location ? origin : nullptr;
}

static uint16_t writer_number(DynamicArrays *arrays, const Gang *gang, const Access *access) {
  const PointerOrigin *array = array_of(gang, access);
  const Site *site = access->op->site;
  if (!array) return 0;
  size_t number = 1;
  while (number < arrlenu(arrays->writers) && arrays->writers[number].site != site) number++;
  if (number < arrlenu(arrays->writers)) return (uint16_t)number;
  if (number > UINT16_MAX || !blocks_are_in_order(gang->block)) return 0;
  arrput(arrays->writers, ((Writer){site, gang_user_site(gang, access->op), array,
                                    route_at(site, true)->writes_zeros}));
  return (uint16_t)number;
}

// The end of the bytes from `start` on that have one history. Mostly that is all of them, which the
// first loop finds out with vector instructions.
static uint64_t end_of_equals(const ByteHistory *histories, uint64_t start, uint64_t end) {
  enum { MOST_BYTES = 128 };
  if (end - start > MOST_BYTES) end = start + MOST_BYTES;
  uint32_t first = histories[start].both, differences = 0;
  for (uint64_t i = start; i < end; i++) differences |= histories[i].both ^ first;
  if (!differences) return end;
  while (histories[start].both == first) start++;
  return start;
}

static ByteRange extent_of(const Access *access) {
  return access->extent.end ? access->extent : (ByteRange){0, access->object->size};
}

static void widen(Written **written, const char *name, ByteRange bytes) {
  for (Written *each = *written; each < *written + arrlen(*written); each++) {
    if (each->name != name) continue;
    each->bytes = (ByteRange){MIN(each->bytes.start, bytes.start), MAX(each->bytes.end, bytes.end)};
    return;
  }
  arrput(*written, ((Written){name, bytes}));
}

// Mostly each array has a part of the memory to itself.
static bool may_meet_another(const Written *written, const char *name, ByteRange bytes) {
  for (const Written *each = written; each < written + arrlen(written); each++)
    if (each->name != name && each->bytes.start < bytes.end && bytes.start < each->bytes.end)
      return true;
  return false;
}

static void note_write(DynamicArrays *arrays, DynamicHistory *block, const Gang *gang,
                       const Access *access) {
  uint16_t number = writer_number(arrays, gang, access);
  const Writer *writers = arrays->writers;
  ByteHistory *histories = block->bytes;
  if (number) widen(&block->written, writers[number].array->name, extent_of(access));
  for (ByteRun run = {}; access_next_run(access, &run);)
    for (uint64_t offset = run.start; offset < run.end;) {
      ByteHistory history = histories[offset];
      if (writers[history.latest].array->name != writers[number].array->name)
        history.replaced = history.latest;
      history.latest = number;
      for (uint64_t end = end_of_equals(histories, offset, run.end); offset < end; offset++)
        histories[offset].both = history.both;
    }
}

static bool is_ever_read(const DynamicArrays *arrays, const PointerOrigin *array) {
  for (size_t i = 0; i < arrlenu(arrays->uses); i++)
    if (arrays->uses[i]->name == array->name && arrays->uses[i]->is_read) return true;
  return false;
}

// As when vectors clear floats, or words clear bytes. An array of doubles that starts at zero is
// more likely a sum.
static bool clears_for(const Writer *writer, const PointerOrigin *other) {
  uint32_t size = writer->array->element_size;
  return writer->writes_zeros && size > other->element_size &&
         (size >= 16 || other->element_size < 4);
}

static bool looks_deliberate(const DynamicArrays *arrays, const Writer *first,
                             const PointerOrigin *other) {
  if (first->array->element_type == other->element_type) return false;
  return !is_ever_read(arrays, other) || clears_for(first, other);
}

// The clash reads, through `array`, a byte that another array has written.
static void judge_read(DynamicArrays *arrays, ByteHistory history, const PointerOrigin *array,
                       Clash clash, Causes *reported) {
  const Writer *latest = &arrays->writers[history.latest];
  const Writer *first = &arrays->writers[history.replaced];
  Cause pair = {FINDING_SHARED_ALIAS, array->name, latest->array->name};
  if (causes_have(arrays->views, pair) || causes_have(*reported, pair)) return;
  if (!blocks_are_in_order(clash.gang->block)) return;
  if (first->array->name != array->name || looks_deliberate(arrays, first, latest->array)) {
    arrput(arrays->views, pair);
    return;
  }
  arrput(*reported, pair);
  clash.write = latest->user_site;
  warn_of_shared_alias(clash, first->user_site, array, latest->array);
}

static void check_read(DynamicArrays *arrays, const DynamicHistory *block, const Gang *gang,
                       const Access *access, Causes *reported) {
  const PointerOrigin *array = array_of(gang, access);
  if (!array || !may_meet_another(block->written, array->name, extent_of(access))) return;
  const ByteHistory *histories = block->bytes;
  for (ByteRun run = {}; access_next_run(access, &run);)
    for (uint64_t offset = run.start; offset < run.end;
         offset = end_of_equals(histories, offset, run.end)) {
      ByteHistory history = histories[offset];
      if (!history.latest || arrays->writers[history.latest].array->name == array->name) continue;
      Clash clash = {gang, access, run_lane_at(access, &run, offset), offset, nullptr};
      judge_read(arrays, history, array, clash, reported);
    }
}

void dynamic_arrays_check(DynamicArrays *arrays, DynamicHistory **history, const Gang *gang,
                          const Access *access, Causes *reported) {
  if (!*history)
    *history = allocate_zeroed(1, sizeof **history + access->object->size * sizeof(ByteHistory));
  if (access->kind != ACCESS_WRITE) check_read(arrays, *history, gang, access, reported);
  if (access->kind != ACCESS_READ) note_write(arrays, *history, gang, access);
}

void dynamic_history_free(DynamicHistory *history) {
  if (history) arrfree(history->written);
  free(history);
}
