// The trace for people: source lines as headings, and a row for each warp and instruction.
#include "interp/base/text.h"
#include "interp/base/containers.h"
#include "interp/observe/trace/fold.h"

#include <inttypes.h>

enum { LONGEST_HEADING = 200 };

typedef struct LineKey {
  const char *file;
  uint64_t line;
} LineKey;

typedef struct TextWriter {
  TraceWriter writer;
  Sink *sink;
  LineKey heading; // the one in force
  struct {
    LineKey key;
    char *value;
  } *headings; // stb_ds map
} TextWriter;

static char *heading_text(SourceLocation location) {
  char *source = source_line_text(location);
  const char *code = source ? source + strspn(source, " \t") : "";
  // Python names each of its files by the whole path.
  char *path = ends_with(location.file, ".py") ? source_shown_path(location) : nullptr;
  char *heading = format_string("%s:%u:%s%.*s", path ?: location.file, location.line,
                                *code ? " " : "", LONGEST_HEADING, code);
  free(path);
  free(source);
  return printable_text(heading);
}

// An instruction that the compiler gave no line stays under the last heading.
static void write_heading(TextWriter *self, SourceLocation location) {
  LineKey key = {location.file, location.line};
  if (!key.file || !key.line) return;
  if (key.line == self->heading.line && !strcmp(key.file, self->heading.file)) return;
  self->heading = key;
  if (hmgeti(self->headings, key) < 0) hmput(self->headings, key, heading_text(location));
  sink_print(self->sink, "%s\n", hmget(self->headings, key));
}

static void write_barrier(Sink *sink, const char *verb, const WarpEvent *event) {
  if (event->grid_barrier)
    sink_print(sink, "%s the grid barrier", verb);
  else
    sink_print(sink, "%s barrier %u", verb, event->barrier);
}

static void write_warp(TraceWriter *writer, const WarpEvent *event) {
  TextWriter *self = (TextWriter *)writer;
  Sink *sink = self->sink;
  if (!sink_admit(sink)) return;
  write_heading(self, event->location);
  Dim3 block = event->block->position;
  sink_print(sink, "  b" DIM3_FORMAT " w%u %08x", DIM3_FIELDS(block), event->warp, event->active);
  if (event->shown != event->active) {
    Dim3 thread = event_thread(event, (unsigned)__builtin_ctz(event->shown));
    sink_print(sink, " t" DIM3_FORMAT, DIM3_FIELDS(thread));
  }
  sink_write(sink, "  ");
  switch (event->kind) {
  case WARP_INSTRUCTION:
    sink_write(sink, event->site->ir);
    fold_instruction(sink, event);
    break;
  case WARP_DIVERGE:
    sink_write(sink, "* diverges: lanes ");
    fold_lanes(sink, event->active & ~event->others);
    sink_write(sink, " part from lanes ");
    fold_lanes(sink, event->others);
    break;
  case WARP_RECONVERGE:
    sink_write(sink, "* reconverges: lanes ");
    fold_lanes(sink, event->active & ~event->others);
    sink_write(sink, " meet lanes ");
    fold_lanes(sink, event->others);
    break;
  case WARP_SYNC: sink_write(sink, "* passes a warp barrier"); break;
  case WARP_ARRIVE: write_barrier(sink, "* arrives at", event); break;
  case WARP_RELEASE: write_barrier(sink, "* is released from", event); break;
  case WARP_STEP: sink_print(sink, "* %s", event->step->sentence); break;
  default: sink_print(sink, "* faults at: %s", event->site->ir ?: "this line");
  }
  sink_write(sink, "\n");
}

// What follows a line from the host needs its heading again.
static bool begin_host_line(TextWriter *self) {
  self->heading = (LineKey){};
  return sink_admit(self->sink);
}

static void end_host_line(Sink *sink, WorkOrder order) {
  if (order.stream) sink_print(sink, ", stream %" PRIu64, order.stream);
  sink_write(sink, "\n");
}

static void write_launch(TraceWriter *writer, const Launch *launch, bool begins) {
  TextWriter *self = (TextWriter *)writer;
  Sink *sink = self->sink;
  if (!begin_host_line(self)) return;
  if (!begins) {
    sink_print(sink, "launch %" PRIu64 " %s\n", launch->id, launch->fault ? "fails" : "ends");
    return;
  }
  if (launch->launched_at.script) write_heading(self, *launch->launched_at.script);
  sink_print(sink, "launch %" PRIu64 ": %s, grid " DIM3_FORMAT ", block " DIM3_FORMAT, launch->id,
             launch->kernel->name, DIM3_FIELDS(launch->grid), DIM3_FIELDS(launch->block));
  if (launch->cluster.x) sink_print(sink, ", cluster " DIM3_FORMAT, DIM3_FIELDS(launch->cluster));
  if (launch->dynamic_shared_bytes)
    sink_print(sink, ", %u bytes of dynamic shared memory", launch->dynamic_shared_bytes);
  if (launch->cooperative) sink_write(sink, ", cooperative");
  if (launch->device) sink_print(sink, ", device %u", launch->device);
  end_host_line(sink, launch->order);
}

static void write_copy(TraceWriter *writer, const CopyEvent *event) {
  TextWriter *self = (TextWriter *)writer;
  if (!begin_host_line(self)) return;
  PlaceText from = place_text(&event->from), to = place_text(&event->to);
  if (event->fill)
    sink_print(self->sink, "fill %" PRIu64 " bytes at %s", event->size, to.text);
  else
    sink_print(self->sink, "copy %" PRIu64 " bytes from %s to %s", event->size, from.text, to.text);
  end_host_line(self->sink, event->order);
}

static void write_call(TraceWriter *writer, const CallEvent *event) {
  TextWriter *self = (TextWriter *)writer;
  if (!begin_host_line(self)) return;
  sink_print(self->sink, "call %s", event->name);
  for (size_t i = 0; i < event->argument_count; i++) {
    const CallArgument *argument = &event->arguments[i];
    sink_print(self->sink, "%s %s %s at %s", i ? "," : ":", call_argument_verb(argument),
               argument->name, place_text(&argument->place).text);
  }
  end_host_line(self->sink, event->order);
}

static void write_range(TraceWriter *writer, const char *name, bool instant) {
  TextWriter *self = (TextWriter *)writer;
  if (!begin_host_line(self)) return;
  char *line = !name ? format_string("range ends")
                     : format_string("%s: %s", instant ? "mark" : "range begins", name);
  sink_print(self->sink, "%s\n", printable_text(line));
  free(line);
}

static void finish(TraceWriter *writer) {
  Sink *sink = ((TextWriter *)writer)->sink;
  if (sink->at_limit)
    sink_print(sink, "the trace stops at --trace-limit %" PRIu64 "\n", sink->limit);
}

TraceWriter *text_writer_create(Sink *sink) {
  TextWriter *self = allocate_zeroed(1, sizeof *self);
  self->sink = sink;
  self->writer = (TraceWriter){.warp = write_warp,
                               .launch = write_launch,
                               .copy = write_copy,
                               .call = write_call,
                               .range = write_range,
                               .finish = finish};
  sink_print(sink, "cusim trace, version %d\n", TRACE_VERSION);
  return &self->writer;
}
