// The trace as a timeline, in the JSON trace event format that Perfetto opens. A block is a process
// and a warp a thread. Time is logical: each warp has its own clock, which a record advances by one
// tick, and a barrier opens one tick after its last warp arrives. So a wait shows how much longer
// the other warps worked, not the order in which the interpreter happened to run them.
#include "interp/base/containers.h"
#include "interp/observe/trace/fold.h"

#include <inttypes.h>

// Tracks are numbered in one series, because some viewers take a thread's id to be unique.
enum { HOST_PROCESS = 1, RANGE_TRACK = 2, FIRST_FREE_TRACK = 3 };

typedef struct PerfettoTrack {
  uint64_t process, thread;
} PerfettoTrack;

typedef struct BlockClocks {
  const Block *key;
  uint64_t process; // its warps' tracks follow
  uint32_t named_warps;
  uint64_t opens_at; // of the barrier that is releasing its warps
  uint64_t now[MAX_BLOCK_WARPS], arrived_at[MAX_BLOCK_WARPS];
} BlockClocks;

typedef struct LaunchClock {
  const Launch *key;
  uint64_t start, end;
  uint64_t last_grid_arrival, grid_opens_at;
} LaunchClock;

// Of an mbarrier, or of a cluster's barrier.
typedef struct MeetingClock {
  const void *key;
  uint64_t last_signal, opens_at;
} MeetingClock;

typedef struct PerfettoWriter {
  TraceWriter writer;
  Sink *sink;
  Sink scratch; // never flushed: text that is still to be quoted
  uint64_t now, next_track, open_ranges;
  BlockClocks *blocks;    // stb_ds map
  LaunchClock *launches;  // stb_ds map
  MeetingClock *meetings; // stb_ds map
  struct {
    uint64_t key, value;
  } *stream_tracks; // stb_ds map
} PerfettoWriter;

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static void write_scratch(PerfettoWriter *self) {
  arrput(self->scratch.pending, 0);
  sink_write_json_string(self->sink, self->scratch.pending + strspn(self->scratch.pending, " "));
  arrdeln(self->scratch.pending, 0, arrlen(self->scratch.pending));
}

// Every entry but the first begins with its comma, so that a trace that is cut short still loads.
static void begin_entry(Sink *sink, char phase, PerfettoTrack track) {
  sink_print(sink, ",{\"ph\": \"%c\", \"pid\": %" PRIu64 ", \"tid\": %" PRIu64, phase,
             track.process, track.thread);
}

// These take the name from the scratch text.
static void name_track(PerfettoWriter *self, const char *what, PerfettoTrack track) {
  begin_entry(self->sink, 'M', track);
  sink_print(self->sink, ", \"name\": \"%s_name\", \"args\": {\"name\": ", what);
  write_scratch(self);
  sink_write(self->sink, "}}\n");
}

// A duration of 0 makes it an instant. The caller adds its arguments, and "}}\n".
static void begin_slice(PerfettoWriter *self, const char *category, PerfettoTrack track,
                        uint64_t start, uint64_t duration) {
  Sink *sink = self->sink;
  begin_entry(sink, duration ? 'X' : 'i', track);
  sink_print(sink, ", \"ts\": %" PRIu64, start);
  if (duration) sink_print(sink, ", \"dur\": %" PRIu64, duration);
  sink_print(sink, ", \"cat\": \"%s\", \"name\": ", category);
  write_scratch(self);
  sink_write(sink, ", \"args\": {");
}

static PerfettoTrack stream_track(PerfettoWriter *self, WorkOrder order) {
  PerfettoTrack track = {HOST_PROCESS, hmget(self->stream_tracks, (uint64_t){order.timeline})};
  if (track.thread) return track;
  track.thread = self->next_track++;
  hmput(self->stream_tracks, (uint64_t){order.timeline}, track.thread);
  sink_print(&self->scratch, "stream %" PRIu64, order.stream);
  name_track(self, "thread", track);
  return track;
}

static LaunchClock *launch_clock(PerfettoWriter *self, const Launch *launch) {
  if (hmgeti(self->launches, launch) < 0)
    hmputs(self->launches,
           ((LaunchClock){.key = launch, .start = self->now, .end = self->now + 1}));
  return hmgetp(self->launches, launch);
}

static BlockClocks *block_clocks(PerfettoWriter *self, const Block *block) {
  if (hmgeti(self->blocks, block) >= 0) return hmgetp(self->blocks, block);
  BlockClocks clocks = {.key = block, .process = self->next_track};
  self->next_track += 1 + MAX_BLOCK_WARPS;
  uint64_t start = launch_clock(self, block->launch)->start;
  for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++) clocks.now[warp] = start;
  hmputs(self->blocks, clocks);
  sink_print(&self->scratch, "launch %" PRIu64 " %s, block " DIM3_FORMAT, block->launch->id,
             block->launch->kernel->name, DIM3_FIELDS(block->position));
  name_track(self, "process", (PerfettoTrack){clocks.process, clocks.process});
  return hmgetp(self->blocks, block);
}

static PerfettoTrack warp_track(PerfettoWriter *self, BlockClocks *clocks, unsigned warp) {
  PerfettoTrack track = {clocks->process, clocks->process + 1 + warp};
  if (clocks->named_warps >> warp & 1) return track;
  clocks->named_warps |= 1U << warp;
  sink_print(&self->scratch, "warp %u", warp);
  name_track(self, "thread", track);
  return track;
}

static void open_barrier(TraceWriter *writer, const Block *block, const uint32_t *arrived,
                         bool grid) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  BlockClocks *clocks = block_clocks(self, block);
  uint64_t last = 0;
  for (unsigned warp = 0; warp * WARP_SIZE < block->thread_count; warp++)
    if (arrived[warp]) last = later(last, clocks->arrived_at[warp]);
  clocks->opens_at = last + 1;
  if (!grid) return;
  // The first block to be released fixes the time: it may arrive again before the last one leaves.
  LaunchClock *launch = launch_clock(self, block->launch);
  if (launch->grid_opens_at <= last) launch->grid_opens_at = launch->last_grid_arrival + 1;
  clocks->opens_at = later(clocks->opens_at, launch->grid_opens_at);
}

static MeetingClock *meeting_clock(PerfettoWriter *self, const void *meeting) {
  if (hmgeti(self->meetings, meeting) < 0) hmputs(self->meetings, (MeetingClock){.key = meeting});
  return hmgetp(self->meetings, meeting);
}

static void change_meeting(TraceWriter *writer, const void *meeting, bool is_new) {
  MeetingClock *clock = meeting_clock((PerfettoWriter *)writer, meeting);
  if (is_new) clock->last_signal = 0;
  clock->opens_at = clock->last_signal + 1;
}

// Returns how long the warp waits there.
static uint64_t follow_step(PerfettoWriter *self, const Step *step, uint64_t now) {
  if (!step->meeting) return 0;
  MeetingClock *clock = meeting_clock(self, step->meeting);
  if (step->waits) return later(clock->opens_at, now + 1) - now;
  clock->last_signal = later(clock->last_signal, now);
  return 0;
}

// Names the slice in the scratch text. Returns its duration.
static uint64_t describe_warp_event(PerfettoWriter *self, const WarpEvent *event,
                                    const BlockClocks *clocks) {
  if (event->kind == WARP_INSTRUCTION) {
    if (event->location.file)
      sink_print(&self->scratch, "%s:%u ", basename(event->location.file), event->location.line);
    sink_write(&self->scratch, event->site->opcode_name);
    return 1;
  }
  if (event->step) {
    sink_print(&self->scratch, "%.*s", (int)strcspn(event->step->sentence, ",;"),
               event->step->sentence);
    return follow_step(self, event->step, clocks->now[event->warp]);
  }
  if (event->kind != WARP_RELEASE) {
    sink_write(&self->scratch, event_name(event));
    return 0;
  }
  if (event->grid_barrier)
    sink_write(&self->scratch, "wait at the grid barrier");
  else
    sink_print(&self->scratch, "wait at barrier %u", event->barrier);
  uint64_t now = clocks->now[event->warp];
  return later(clocks->opens_at, now + 1) - now;
}

static void write_warp(TraceWriter *writer, const WarpEvent *event) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  Sink *sink = self->sink;
  if (!sink_admit(sink)) return;
  BlockClocks *clocks = block_clocks(self, event->block);
  LaunchClock *launch = launch_clock(self, event->block->launch);
  PerfettoTrack track = warp_track(self, clocks, event->warp);
  uint64_t *now = &clocks->now[event->warp], duration = describe_warp_event(self, event, clocks);
  begin_slice(self, event->kind == WARP_RELEASE ? "wait" : event_name(event), track, *now,
              duration);
  sink_print(sink, "\"mask\": \"%08x\", \"line\": %u, \"file\": ", event->active,
             event->location.line);
  sink_write_json_string(sink, event->location.file);
  if (event->kind == WARP_INSTRUCTION) {
    sink_write(sink, ", \"ir\": ");
    sink_write_json_string(sink, event->site->ir);
    sink_write(sink, ", \"values\": ");
    fold_instruction(&self->scratch, event);
    write_scratch(self);
  }
  if (event->step) step_write_fields(sink, event->step);
  sink_write(sink, "}}\n");

  *now += duration;
  launch->end = later(launch->end, *now);
  if (event->kind != WARP_ARRIVE) return;
  clocks->arrived_at[event->warp] = *now;
  if (event->grid_barrier) launch->last_grid_arrival = later(launch->last_grid_arrival, *now);
}

static void end_block(TraceWriter *writer, const Block *block) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  (void)hmdel(self->blocks, block);
  (void)hmdel(self->meetings, (const void *){block});
}

static void write_launch_slice(PerfettoWriter *self, const Launch *launch) {
  LaunchClock clock = *launch_clock(self, launch);
  PerfettoTrack track = stream_track(self, launch->order);
  sink_write(&self->scratch, launch->kernel->name);
  begin_slice(self, "launch", track, clock.start, clock.end - clock.start);
  sink_print(self->sink,
             "\"launch\": %" PRIu64 ", \"grid\": [%u,%u,%u], \"block_size\": [%u,%u,%u]",
             launch->id, DIM3_FIELDS(launch->grid), DIM3_FIELDS(launch->block));
  if (launch->cluster.x)
    sink_print(self->sink, ", \"cluster\": [%u,%u,%u]", DIM3_FIELDS(launch->cluster));
  const SourceLocation *script = launch->launched_at.script;
  if (script) {
    sink_write(self->sink, ", \"file\": ");
    sink_write_json_string(self->sink, script->file);
    sink_print(self->sink, ", \"line\": %u", script->line);
  }
  sink_write(self->sink, "}}\n");
}

static void write_launch(TraceWriter *writer, const Launch *launch, bool begins) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  if (begins)
    launch_clock(self, launch);
  else if (sink_admit(self->sink))
    write_launch_slice(self, launch);
}

static void end_launch(TraceWriter *writer, const Launch *launch) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  self->now = later(self->now, launch_clock(self, launch)->end);
  (void)hmdel(self->launches, launch);
}

static void write_copy(TraceWriter *writer, const CopyEvent *event) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  if (!sink_admit(self->sink)) return;
  PerfettoTrack track = stream_track(self, event->order);
  PlaceText from = place_text(&event->from), to = place_text(&event->to);
  if (event->fill)
    sink_print(&self->scratch, "fill %s", to.text);
  else
    sink_print(&self->scratch, "copy %s to %s", from.text, to.text);
  begin_slice(self, "copy", track, self->now++, 1);
  sink_print(self->sink, "\"size\": %" PRIu64 "}}\n", event->size);
}

static void write_call(TraceWriter *writer, const CallEvent *event) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  if (!sink_admit(self->sink)) return;
  PerfettoTrack track = stream_track(self, event->order);
  sink_write(&self->scratch, event->name);
  begin_slice(self, "call", track, self->now++, 1);
  for (size_t i = 0; i < event->argument_count; i++) {
    sink_print(self->sink, "%s\"%s\": ", i ? ", " : "", event->arguments[i].name);
    sink_write_json_string(self->sink, place_text(&event->arguments[i].place).text);
  }
  sink_write(self->sink, "}}\n");
}

static void write_range_edge(PerfettoWriter *self, char phase, const char *name) {
  begin_entry(self->sink, phase, (PerfettoTrack){HOST_PROCESS, RANGE_TRACK});
  sink_print(self->sink, ", \"ts\": %" PRIu64 ", \"cat\": \"range\", \"name\": ", self->now++);
  sink_write_json_string(self->sink, name);
  sink_write(self->sink, "}\n");
  self->open_ranges += (phase == 'B') - (phase == 'E');
}

static void write_range(TraceWriter *writer, const char *name, bool instant) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  if ((!name && !self->open_ranges) || !sink_admit(self->sink)) return;
  write_range_edge(self, !name ? 'E' : instant ? 'i' : 'B', name ?: "");
}

static void finish(TraceWriter *writer) {
  PerfettoWriter *self = (PerfettoWriter *)writer;
  for (ptrdiff_t i = 0; i < hmlen(self->launches); i++)
    self->now = later(self->now, self->launches[i].end);
  if (self->sink->at_limit) write_range_edge(self, 'i', "the trace stops at --trace-limit");
  while (self->open_ranges) write_range_edge(self, 'E', "");
  sink_write(self->sink, "]}\n");
}

TraceWriter *perfetto_writer_create(Sink *sink) {
  PerfettoWriter *self = allocate_zeroed(1, sizeof *self);
  self->sink = sink;
  self->next_track = FIRST_FREE_TRACK;
  self->writer = (TraceWriter){.warp = write_warp,
                               .launch = write_launch,
                               .copy = write_copy,
                               .call = write_call,
                               .range = write_range,
                               .finish = finish,
                               .launch_ends = end_launch,
                               .block_ends = end_block,
                               .barrier_opens = open_barrier,
                               .meeting_changes = change_meeting};
  sink_print(sink,
             "{\"otherData\": {\"tool\": \"cusim\", \"version\": %d}, \"traceEvents\": [\n"
             "{\"ph\": \"M\", \"pid\": %d, \"tid\": %d, \"name\": \"process_name\", "
             "\"args\": {\"name\": \"host\"}}\n",
             TRACE_VERSION, HOST_PROCESS, HOST_PROCESS);
  sink_write(&self->scratch, "ranges");
  name_track(self, "thread", (PerfettoTrack){HOST_PROCESS, RANGE_TRACK});
  return &self->writer;
}
