// The trace for scripts: a JSON object on each line, and a line for each thread's instruction.
// Numbers are written here and not by jansson, which would give a float seventeen digits.
#include "interp/base/containers.h"
#include "interp/observe/trace/event.h"
#include "interp/observe/trace/number.h"

#include <inttypes.h>
#include <math.h>

typedef struct JsonlWriter {
  TraceWriter writer;
  Sink *sink;
} JsonlWriter;

static Sink *sink_of(TraceWriter *writer) { return ((JsonlWriter *)writer)->sink; }

static void write_string(Sink *sink, const char *key, const char *text) {
  sink_print(sink, ", \"%s\": ", key);
  sink_write_json_string(sink, text);
}

static void write_dim3(Sink *sink, const char *key, Dim3 value) {
  sink_print(sink, ", \"%s\": [%u,%u,%u]", key, DIM3_FIELDS(value));
}

static void write_location(Sink *sink, SourceLocation location) {
  write_string(sink, "file", location.file);
  sink_print(sink, ", \"line\": %u, \"column\": %u", location.line, location.column);
}

static void write_value(Sink *sink, const Column *column, unsigned lane) {
  if (column->places[lane].name) {
    sink_write_json_string(sink, place_text(&column->places[lane]).text);
    return;
  }
  ValueType type = column->type;
  uint64_t bits = column->bits[lane];
  NumberText number = number_text(type, bits);
  if (type == VALUE_POINTER || (type_is_real(type) && !isfinite(number_as_real(type, bits)))) {
    sink_print(sink, "\"%s\"", number.text);
    return;
  }
  sink_write(sink, number.text);
  if (type_is_real(type) && !strpbrk(number.text, ".e")) sink_write(sink, ".0");
}

static void write_values(Sink *sink, const Column *columns, size_t count, unsigned lane) {
  sink_write(sink, "[");
  for (size_t i = 0; i < count; i++) {
    if (i) sink_write(sink, ", ");
    write_value(sink, &columns[i], lane);
  }
  sink_write(sink, "]");
}

static void write_accesses(Sink *sink, const WarpAccess *accesses, unsigned lane) {
  const WarpAccess *source = &accesses[ACCESS_SOURCE], *target = &accesses[ACCESS_TARGET];
  bool reads = source->addresses.lanes >> lane & 1, writes = target->addresses.lanes >> lane & 1;
  if (!reads && !writes) return;
  const WarpAccess *access = writes ? target : source;
  const NamedAddress *place = &access->addresses.places[lane];
  write_string(sink, "address", place_text(place).text);
  write_string(sink, "object", place_object_text(place).text);
  sink_print(sink, ", \"offset\": %" PRId64 ", \"size\": %" PRIu64 ", \"space\": \"%s\"",
             place->offset, access->sizes[lane], place_space_name(place));
  if (place->is_remote) sink_print(sink, ", \"rank\": %u", place->rank);
  if (reads && writes) write_string(sink, "from", place_text(&source->addresses.places[lane]).text);
}

static void write_instruction(Sink *sink, const WarpEvent *event, unsigned lane) {
  sink_write(sink, "{\"kernel\": ");
  sink_write_json_string(sink, event->block->launch->kernel->name);
  sink_print(sink, ", \"launch\": %" PRIu64, event->block->launch->id);
  write_dim3(sink, "block", event->block->position);
  write_dim3(sink, "thread", event_thread(event, lane));
  write_location(sink, event->location);
  write_string(sink, "op", event->site->opcode_name);
  write_string(sink, "ir", event->site->ir);
  sink_write(sink, ", \"operands\": ");
  write_values(sink, event->operands, event->operand_count, lane);
  sink_write(sink, ", \"result\": ");
  if (!event->result_count)
    sink_write(sink, "null");
  else if (event->result_count == 1)
    write_value(sink, event->results, lane);
  else
    write_values(sink, event->results, event->result_count, lane);
  write_accesses(sink, event->accesses, lane);
  sink_write(sink, "}\n");
}

static void begin_kernel_event(Sink *sink, const char *name, const Launch *launch) {
  sink_print(sink, "{\"event\": \"%s\"", name);
  write_string(sink, "kernel", launch->kernel->name);
  sink_print(sink, ", \"launch\": %" PRIu64, launch->id);
}

static void write_warp(TraceWriter *writer, const WarpEvent *event) {
  Sink *sink = sink_of(writer);
  if (event->kind == WARP_INSTRUCTION) {
    FOR_EACH_BIT (lane, event->shown)
      if (sink_admit(sink)) write_instruction(sink, event, lane);
    return;
  }
  if (!sink_admit(sink)) return;
  begin_kernel_event(sink, event_name(event), event->block->launch);
  write_dim3(sink, "block", event->block->position);
  sink_print(sink, ", \"warp\": %u, \"mask\": %u", event->warp, event->active);
  write_location(sink, event->location);
  if (event->kind == WARP_DIVERGE || event->kind == WARP_RECONVERGE)
    sink_print(sink, ", \"parts\": [%u, %u]", event->active & ~event->others, event->others);
  else if (event->step)
    step_write_fields(sink, event->step);
  else if (event->kind == WARP_FAULT)
    write_string(sink, "ir", event->site->ir);
  else if (event->grid_barrier)
    write_string(sink, "barrier", "grid");
  else if (event->kind != WARP_SYNC)
    sink_print(sink, ", \"barrier\": %u", event->barrier);
  sink_write(sink, "}\n");
}

static const char *truth(bool value) { return value ? "true" : "false"; }

static void write_launch(TraceWriter *writer, const Launch *launch, bool begins) {
  Sink *sink = sink_of(writer);
  if (!sink_admit(sink)) return;
  begin_kernel_event(sink, begins ? "launch" : "launch-end", launch);
  if (!begins) {
    sink_print(sink, ", \"failed\": %s}\n", truth(launch->fault));
    return;
  }
  write_dim3(sink, "grid", launch->grid);
  write_dim3(sink, "block_size", launch->block);
  if (launch->cluster.x) write_dim3(sink, "cluster", launch->cluster);
  if (launch->launched_at.script) write_location(sink, *launch->launched_at.script);
  sink_print(sink,
             ", \"shared\": %u, \"cooperative\": %s, \"device\": %u, \"stream\": %" PRIu64 "}\n",
             launch->dynamic_shared_bytes, truth(launch->cooperative), launch->device,
             launch->order.stream);
}

static void write_copy(TraceWriter *writer, const CopyEvent *event) {
  Sink *sink = sink_of(writer);
  if (!sink_admit(sink)) return;
  sink_print(sink, "{\"event\": \"%s\"", event->fill ? "fill" : "copy");
  if (!event->fill) write_string(sink, "from", place_text(&event->from).text);
  write_string(sink, "to", place_text(&event->to).text);
  sink_print(sink, ", \"size\": %" PRIu64 ", \"stream\": %" PRIu64 "}\n", event->size,
             event->order.stream);
}

static void write_call(TraceWriter *writer, const CallEvent *event) {
  Sink *sink = sink_of(writer);
  if (!sink_admit(sink)) return;
  sink_print(sink, "{\"event\": \"call\", \"name\": \"%s\", \"arguments\": [", event->name);
  for (size_t i = 0; i < event->argument_count; i++) {
    const CallArgument *argument = &event->arguments[i];
    sink_print(sink, "%s{\"name\": \"%s\"", i ? ", " : "", argument->name);
    write_string(sink, call_argument_verb(argument), place_text(&argument->place).text);
    sink_write(sink, "}");
  }
  sink_print(sink, "], \"stream\": %" PRIu64 "}\n", event->order.stream);
}

static void write_range(TraceWriter *writer, const char *name, bool instant) {
  Sink *sink = sink_of(writer);
  if (!sink_admit(sink)) return;
  sink_print(sink, "{\"event\": \"%s\"", !name ? "range-end" : instant ? "mark" : "range");
  if (name) write_string(sink, "name", name);
  sink_write(sink, "}\n");
}

static void finish(TraceWriter *writer) {
  Sink *sink = sink_of(writer);
  if (sink->at_limit)
    sink_print(sink, "{\"event\": \"limit\", \"limit\": %" PRIu64 "}\n", sink->limit);
}

TraceWriter *jsonl_writer_create(Sink *sink) {
  JsonlWriter *self = allocate_zeroed(1, sizeof *self);
  self->sink = sink;
  self->writer = (TraceWriter){.warp = write_warp,
                               .launch = write_launch,
                               .copy = write_copy,
                               .call = write_call,
                               .range = write_range,
                               .finish = finish};
  sink_print(sink, "{\"event\": \"trace\", \"version\": %d}\n", TRACE_VERSION);
  return &self->writer;
}
