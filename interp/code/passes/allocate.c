// Linear-scan register allocation. Values that waiting threads may hold and values that they never
// do come from separate pools, so that writes to the second kind are never masked.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

// Operation i reads at time 2i + 1 and writes at 2i + 2, so a result may reuse an input's register.
typedef struct Interval {
  uint32_t start, end;
  Value value; // 0 if nothing mentions it
} Interval;

static void cover(Interval *intervals, Value value, uint32_t time) {
  Interval *interval = &intervals[value];
  if (!interval->value) *interval = (Interval){time, time, value};
  if (time < interval->start) interval->start = time;
  if (time > interval->end) interval->end = time;
}

static Interval *find_intervals(const Draft *draft, const Flow *flow) {
  Interval *intervals = allocate_zeroed(arrlenu(draft->values), sizeof *intervals);
  for (size_t i = 0; i < arrlenu(draft->parameters); i++) cover(intervals, draft->parameters[i], 0);
  uint64_t *live_out = allocate_zeroed(flow->words, sizeof *live_out);
  for (uint32_t s = 0; s < arrlenu(flow->stretches); s++) {
    Stretch stretch = flow->stretches[s];
    flow_live_out(flow, s, live_out);
    FOR_EACH_HELD (value, flow, flow_live_in(flow, s))
      cover(intervals, (Value)value, 2 * stretch.begin);
    FOR_EACH_HELD (value, flow, live_out) cover(intervals, (Value)value, 2 * stretch.end);
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
      const DraftOp *op = &draft->ops[i];
      for (unsigned k = 0; k < op->output_count + op->input_count; k++)
        cover(intervals, draft_outputs(draft, op)[k], 2 * i + (k < op->output_count ? 2 : 1));
    }
  }
  free(live_out);
  return intervals;
}

static int compare_starts(const void *a, const void *b) {
  const Interval *first = a, *second = b;
  if (first->start != second->start) return first->start < second->start ? -1 : 1;
  return first->value < second->value ? -1 : first->value > second->value;
}

typedef struct Tenancy {
  uint32_t index, end;
} Tenancy;

// The register that was freed last is the likeliest to be in the cache.
static Tenancy *find_vacancy(Tenancy *pool, uint32_t time) {
  Tenancy *best = nullptr;
  for (size_t i = 0; i < arrlenu(pool); i++)
    if (pool[i].end < time && (!best || pool[i].end > best->end)) best = &pool[i];
  return best;
}

uint32_t *allocate_registers(const Draft *draft, const Flow *flow, Function *function) {
  size_t count = arrlenu(draft->values);
  uint32_t *indices = allocate_zeroed(count, sizeof *indices);
  Interval *intervals = find_intervals(draft, flow);
  qsort(intervals, count, sizeof *intervals, compare_starts);
  Tenancy *pools[CLASS_64 + 1][2] = {};
  unsigned held_registers = 0;
  for (size_t i = 0; i < count; i++) {
    Interval interval = intervals[i];
    if (!interval.value) continue;
    RegisterInfo info = draft->values[interval.value];
    bool held = !register_is_fixed(&info) && flow->held_number[interval.value];
    Tenancy **pool = &pools[info.register_class][held];
    Tenancy *vacancy = register_is_fixed(&info) ? nullptr : find_vacancy(*pool, interval.start);
    if (vacancy) {
      vacancy->end = interval.end;
      indices[interval.value] = vacancy->index;
      continue;
    }
    indices[interval.value] = (uint32_t)arrlen(function->registers);
    info.guard = held ? held_registers++ % GUARD_NONE : GUARD_NONE;
    arrput(function->registers, info);
    if (!register_is_fixed(&info))
      arrput(*pool, ((Tenancy){indices[interval.value], interval.end}));
  }
  for (int c = 0; c <= CLASS_64; c++)
    for (int held = 0; held < 2; held++) arrfree(pools[c][held]);
  free(intervals);
  return indices;
}
