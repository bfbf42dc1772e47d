// Linear-scan register allocation. Values that waiting threads may hold and values that they never
// do come from separate pools, so that writes to the second kind are never masked.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

#include <string.h>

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

typedef struct LiveMoment {
  uint32_t time;
  NumberSet live;
} LiveMoment;

// An interval needs to cover only the first and the last moment at which its value is live.
static void advance(const Flow *flow, Interval *intervals, LiveMoment *previous, LiveMoment next) {
  Value *changed = flow_changes(flow, previous->live, next.live);
  for (size_t i = 0; i < arrlenu(changed); i++)
    cover(intervals, changed[i],
          flow_set_has(flow, next.live, changed[i]) ? next.time : previous->time);
  arrfree(changed);
  *previous = next;
}

static Interval *find_intervals(const Draft *draft, const Flow *flow) {
  Interval *intervals = allocate_zeroed(arrlenu(draft->values), sizeof *intervals);
  for (size_t i = 0; i < arrlenu(draft->parameters); i++) cover(intervals, draft->parameters[i], 0);
  LiveMoment previous = {};
  for (uint32_t s = 0; s < arrlenu(flow->stretches); s++) {
    Stretch stretch = flow->stretches[s];
    advance(flow, intervals, &previous, (LiveMoment){2 * stretch.begin, stretch.live_in});
    advance(flow, intervals, &previous, (LiveMoment){2 * stretch.end, stretch.live_out});
    for (uint32_t i = stretch.begin; i < stretch.end; i++) {
      const DraftOp *op = &draft->ops[i];
      for (unsigned k = 0; k < op->output_count + op->input_count; k++)
        cover(intervals, draft_outputs(draft, op)[k], 2 * i + (k < op->output_count ? 2 : 1));
    }
  }
  advance(flow, intervals, &previous, (LiveMoment){previous.time, 0});
  return intervals;
}

static int compare_starts(const void *a, const void *b) {
  const Interval *first = a, *second = b;
  if (first->start != second->start) return first->start < second->start ? -1 : 1;
  return first->value < second->value ? -1 : first->value > second->value;
}

static int compare_ends(const void *a, const void *b) {
  const Interval *first = a, *second = b;
  if (first->end != second->end) return first->end < second->end ? -1 : 1;
  return first->value > second->value ? -1 : first->value < second->value;
}

// For each class, and for held values apart: the registers that are free, as stb_ds arrays. The one
// that was freed last is on top, and is the likeliest to be in the cache.
typedef struct Vacancies {
  uint32_t *stacks[CLASS_64 + 1][2];
} Vacancies;

// Null for a value whose register is its own for good.
static uint32_t **vacancies_for(Vacancies *vacancies, const Draft *draft, const Flow *flow,
                                Value value) {
  const RegisterInfo *info = &draft->values[value];
  if (!value || register_is_fixed(info) || info->followed) return nullptr;
  return &vacancies->stacks[info->register_class][flow->held_number[value] != 0];
}

uint32_t *allocate_registers(const Draft *draft, const Flow *flow, Function *function) {
  size_t count = arrlenu(draft->values);
  uint32_t *indices = allocate_zeroed(count, sizeof *indices);
  Interval *by_start = find_intervals(draft, flow);
  Interval *by_end =
      memcpy(allocate_zeroed(count, sizeof *by_end), by_start, count * sizeof *by_end);
  qsort(by_start, count, sizeof *by_start, compare_starts);
  qsort(by_end, count, sizeof *by_end, compare_ends);
  Vacancies vacancies = {};
  unsigned held_registers = 0;
  for (size_t i = 0, ended = 0; i < count; i++) {
    Value value = by_start[i].value;
    if (!value) continue;
    for (; by_end[ended].end < by_start[i].start; ended++) {
      uint32_t **stack = vacancies_for(&vacancies, draft, flow, by_end[ended].value);
      if (stack) arrput(*stack, indices[by_end[ended].value]);
    }
    uint32_t **stack = vacancies_for(&vacancies, draft, flow, value);
    if (stack && arrlen(*stack)) {
      indices[value] = arrpop(*stack);
      continue;
    }
    indices[value] = (uint32_t)arrlen(function->registers);
    RegisterInfo info = draft->values[value];
    info.guard = flow->held_number[value] ? held_registers++ % GUARD_NONE : GUARD_NONE;
    arrput(function->registers, info);
  }
  for (int c = 0; c <= CLASS_64; c++)
    for (int held = 0; held < 2; held++) arrfree(vacancies.stacks[c][held]);
  free(by_start);
  free(by_end);
  return indices;
}
