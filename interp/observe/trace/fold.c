// A warp's values in one short line.
#include "interp/observe/trace/fold.h"

#include "interp/code/arithmetic/core.h"
#include "interp/observe/trace/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SHORTEST_RUN = 3 };

typedef struct LaneValue {
  const NamedAddress *place; // with no name for a number
  uint64_t bits;
  bool indexed;
  int64_t whole; // an integer, an index or an offset; of a real, its bits
} LaneValue;

// The shown lanes of a column, in order.
typedef struct LaneValues {
  ValueType type;
  unsigned count;
  LaneValue at[WARP_SIZE];
} LaneValues;

static LaneValue element_of(const Column *column, unsigned lane) {
  const NamedAddress *place = &column->places[lane];
  LaneValue element = {.place = place, .bits = column->bits[lane]};
  if (place->name)
    element.indexed = place_index(place, &element.whole);
  else
    element.whole = number_as_integer(column->type, element.bits);
  return element;
}

static bool are_alike(const LaneValue *a, const LaneValue *b) {
  return a->place->name == b->place->name && a->place->number == b->place->number &&
         a->place->is_remote == b->place->is_remote && a->place->rank == b->place->rank &&
         a->place->element_size == b->place->element_size && a->indexed == b->indexed;
}

static double real_at(const LaneValues *row, unsigned i) {
  return number_as_real(row->type, row->at[i].bits);
}

static bool equals_previous(const LaneValues *row, unsigned i) {
  return row->at[i].whole == row->at[i - 1].whole && are_alike(&row->at[i], &row->at[i - 1]);
}

// Whether the step into element i is the step into element `second`, and is not 0.
static bool keeps_step(const LaneValues *row, unsigned second, unsigned i) {
  const LaneValue *at = row->at;
  if (type_is_real(row->type)) {
    double step = real_at(row, second) - real_at(row, second - 1);
    return isfinite(step) && step != 0 && real_at(row, i - 1) + step == real_at(row, i);
  }
  int64_t step, this_step;
  return !__builtin_sub_overflow(at[second].whole, at[second - 1].whole, &step) &&
         !__builtin_sub_overflow(at[i].whole, at[i - 1].whole, &this_step) && step == this_step &&
         step && are_alike(&at[i], &at[i - 1]);
}

static void write_element(Sink *sink, const LaneValues *row, unsigned i) {
  if (row->at[i].place->name)
    sink_write(sink, place_text(row->at[i].place).text);
  else
    sink_write(sink, number_text(row->type, row->at[i].bits).text);
}

static NumberText step_text(const LaneValues *row, unsigned first) {
  if (!type_is_real(row->type))
    return number_text(VALUE_INT64, (uint64_t)(row->at[first + 1].whole - row->at[first].whole));
  double step = real_at(row, first + 1) - real_at(row, first);
  // The difference of two floats is nearly always a float, and then shorter as one.
  if (row->type != VALUE_DOUBLE && (float)step == step)
    return number_text(VALUE_FLOAT, f32_bits((float)step));
  return number_text(VALUE_DOUBLE, f64_bits(step));
}

static void write_progression(Sink *sink, const LaneValues *row, unsigned first, unsigned last) {
  const LaneValue *start = &row->at[first];
  if (start->place->name) {
    sink_print(sink, "%s%s%" PRId64 "..%" PRId64, place_object_text(start->place).text,
               start->indexed ? "[" : "+(", start->whole, row->at[last].whole);
  } else {
    write_element(sink, row, first);
    sink_write(sink, "..");
    write_element(sink, row, last);
  }
  NumberText step = step_text(row, first);
  if (strcmp(step.text, "1") != 0) sink_print(sink, " by %s", step.text);
  if (start->place->name) sink_write(sink, start->indexed ? "]" : ")");
}

static unsigned repeat_length(const LaneValues *row, unsigned first) {
  unsigned end = first + 1;
  while (end < row->count && equals_previous(row, end)) end++;
  return end - first;
}

static unsigned progression_length(const LaneValues *row, unsigned first) {
  unsigned end = first + 1;
  while (end < row->count && keeps_step(row, first + 1, end)) end++;
  return end - first >= SHORTEST_RUN ? end - first : 1;
}

void fold_column(Sink *sink, const Column *column, uint32_t shown) {
  LaneValues row;
  row.type = column->type;
  row.count = 0;
  FOR_EACH_BIT (lane, shown & column->lanes) row.at[row.count++] = element_of(column, lane);
  for (unsigned i = 0; i < row.count;) {
    unsigned repeats = repeat_length(&row, i), steps = progression_length(&row, i);
    unsigned length = steps > 1 ? steps : repeats;
    bool alone = length == row.count;
    if (!alone) sink_write(sink, i ? ", " : "{");
    if (steps > 1)
      write_progression(sink, &row, i, i + steps - 1);
    else
      write_element(sink, &row, i);
    if (repeats > 1 && !alone) sink_print(sink, " x%u", repeats);
    i += length;
    if (i == row.count && !alone) sink_write(sink, "}");
  }
}

static void fold_columns(Sink *sink, const Column *columns, size_t count, uint32_t shown) {
  for (size_t i = 0; i < count; i++) {
    if (i) sink_write(sink, ", ");
    fold_column(sink, &columns[i], shown);
  }
}

void fold_instruction(Sink *sink, const WarpEvent *event) {
  static const char *const VERBS[] = {
      [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_UPDATE] = "updates"};
  if (event->operand_count) {
    sink_write(sink, "  (");
    fold_columns(sink, event->operands, event->operand_count, event->shown);
    sink_write(sink, ")");
  }
  if (event->result_count) {
    sink_write(sink, event->operand_count ? " -> " : "  -> ");
    fold_columns(sink, event->results, event->result_count, event->shown);
  }
  for (unsigned role = 0; role < ACCESS_ROLE_COUNT; role++) {
    const WarpAccess *access = &event->accesses[role];
    if (!(access->addresses.lanes & event->shown)) continue;
    sink_print(sink, "  %s ", VERBS[access->kind]);
    fold_column(sink, &access->addresses, event->shown);
  }
}

void fold_lanes(Sink *sink, uint32_t lanes) {
  const char *separator = "";
  FOR_EACH_BIT (first, lanes & ~(lanes << 1)) {
    unsigned last = first + (unsigned)__builtin_ctzll(~(uint64_t)(lanes >> first)) - 1;
    sink_print(sink, "%s%u", separator, first);
    if (last > first) sink_print(sink, "-%u", last);
    separator = ",";
  }
}
