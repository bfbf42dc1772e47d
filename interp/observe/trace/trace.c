// The observer behind --trace: turns a gang's events into records for one warp each, which a writer
// then spells out. It keeps nothing but the accesses of the instruction that is running.
#include "interp/observe/trace/trace.h"

#include "interp/base/containers.h"
#include "interp/observe/trace/event.h"
#include "interp/observe/trace/filter.h"
#include "interp/observe/trace/steps.h"

#include <stdio.h>

const char *event_name(const WarpEvent *event) {
  static const char *const NAMES[] = {[WARP_INSTRUCTION] = "instruction",
                                      [WARP_DIVERGE] = "diverge",
                                      [WARP_RECONVERGE] = "reconverge",
                                      [WARP_SYNC] = "warp-sync",
                                      [WARP_ARRIVE] = "barrier-arrive",
                                      [WARP_RELEASE] = "barrier-release",
                                      [WARP_FAULT] = "fault"};
  return event->step ? event->step->name : NAMES[event->kind];
}

typedef struct Tracer {
  Observer observer;
  Filter filter;
  Sink sink;
  TraceWriter *writer;
  PlaceNames names;
  // Other observers bring blocks that the trace does not want. This is the last one asked about.
  const Block *last_block;
  bool last_block_passes;
  struct {
    const Block *key;
    SourceLocation value;
  } *barrier_places; // stb_ds map: the user's line of the barrier that a block last arrived at
} Tracer;

// What the tracer keeps for each worker: the parts of the instruction that it is running.
typedef struct RunningInstruction {
  // Whose accesses these are. Those that copy a call's arguments belong to no instruction.
  const Gang *accessor;
  const Site *access_site;
  WarpAccess accesses[GANG_WARPS][ACCESS_ROLE_COUNT];
  Column *columns; // stb_ds array
} RunningInstruction;

static void *worker_begin(Observer *) { return allocate_zeroed(1, sizeof(RunningInstruction)); }

static void worker_end(Observer *, void *state) {
  RunningInstruction *running = state;
  arrfree(running->columns);
  free(running);
}

static bool wants_block(Observer *observer, const Launch *launch, Dim3 position) {
  Tracer *self = (Tracer *)observer;
  return !sink_ended(&self->sink) && filter_passes_block(&self->filter, launch, position);
}

static bool shows(const Tracer *self, unsigned events) {
  return self->filter.events & events && !sink_ended(&self->sink);
}

static bool shows_block(Tracer *self, const Block *block, unsigned events) {
  if (!shows(self, events)) return false;
  if (block != self->last_block) {
    self->last_block = block;
    self->last_block_passes = filter_passes_block(&self->filter, block->launch, block->position);
  }
  return self->last_block_passes;
}

// Also as a block begins, since a late copy may have told of the last one after its end.
static void forget_block(Observer *observer, Block *block) {
  Tracer *self = (Tracer *)observer;
  self->last_block = nullptr;
  (void)hmdel(self->barrier_places, block);
  if (self->writer->block_ends) self->writer->block_ends(self->writer, block);
}

// Fills in an event for one warp of the gang. Returns false if none of its lanes are shown.
static bool select_warp(const Tracer *self, const Gang *gang, unsigned warp, WarpEvent *event) {
  event->warp = gang->first_thread / WARP_SIZE + warp;
  event->shown = event->active & filter_lanes(&self->filter, event->block->launch, event->warp);
  return event->shown;
}

static WarpEvent gang_event(const Gang *gang, const Op *op, WarpEventKind kind) {
  return (WarpEvent){.kind = kind,
                     .block = gang->block,
                     .site = op->site,
                     .location = gang_user_site(gang, op)->location};
}

// Writes it for each active warp; with `part`, only for those that it splits in two.
static void write_for_warps(Tracer *self, const Gang *gang, WarpEvent event, const LaneMask *part) {
  FOR_EACH_BIT (warp, gang->active_warps) {
    event.active = gang->active.warp[warp];
    event.others = part ? event.active & part->warp[warp] : 0;
    if (part && (!event.others || event.others == event.active)) continue;
    // Which side jumps is the decoder's choice, and means nothing to the reader.
    if (event.others & event.active & -event.active) event.others ^= event.active;
    if (select_warp(self, gang, warp, &event)) self->writer->warp(self->writer, &event);
  }
  sink_flush(&self->sink, event.kind == WARP_FAULT);
}

static void forget_other_accesses(RunningInstruction *running, const Gang *gang, const Op *op) {
  if (running->accessor == gang && running->access_site == op->site) return;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    for (unsigned role = 0; role < ACCESS_ROLE_COUNT; role++)
      running->accesses[warp][role].addresses.lanes = 0;
  running->accessor = gang;
  running->access_site = op->site;
}

// Such an object is taken for an array of whatever is read from it.
static bool is_untyped(const Object *object) {
  return !object->element_size && !object->name && object->kind < OBJECT_LOCAL;
}

// A wide value comes in parts, which make one access again here.
static void access(Observer *observer, Gang *gang, const Access *access) {
  Tracer *self = (Tracer *)observer;
  if (access->flags.of_function || access->work ||
      !shows_block(self, gang->block, SHOW_INSTRUCTIONS | SHOW_MEMORY))
    return;
  RunningInstruction *running = worker_state(observer, gang->block);
  forget_other_accesses(running, gang, access->op);
  bool atomic = access->flags.atomic;
  unsigned role = access->kind == ACCESS_READ && !atomic ? ACCESS_SOURCE : ACCESS_TARGET;
  FOR_EACH_LANE (lane, &access->lanes) {
    WarpAccess *record = &running->accesses[lane / WARP_SIZE][role];
    unsigned i = lane % WARP_SIZE;
    NamedAddress *place = &record->addresses.places[i];
    record->kind = atomic ? ACCESS_UPDATE : access->kind;
    if (!(record->addresses.lanes >> i & 1)) {
      record->addresses.lanes |= 1U << i;
      record->sizes[i] = 0;
      *place = place_for_block(&self->names, gang->block, access->object,
                               (int64_t)access_offset(access, lane));
    }
    record->sizes[i] += access->size;
    if (is_untyped(place->object)) place->element_size = record->sizes[i];
  }
}

// An integer that holds an address is shown as one too: its value may differ from run to run.
static NamedAddress place_of_value(Tracer *self, const Gang *gang, ValueType type, uint64_t bits) {
  if (type == VALUE_POINTER) return place_of_pointer(&self->names, gang, bits);
  if (type != VALUE_INT64 || (int64_t)bits <= UINT32_MAX) return (NamedAddress){};
  NamedAddress place = place_of_pointer(&self->names, gang, bits);
  return place.object && object_holds(place.object, bits, 0) ? place : (NamedAddress){};
}

static void fill_column(Tracer *self, const Gang *gang, const Op *op, size_t index, unsigned warp,
                        Column *column) {
  const Register *source = gang_register(gang, op_input(op, index));
  column->type = op->site->types[index];
  FOR_EACH_BIT (i, column->lanes) {
    column->bits[i] = register_lane(source, warp * WARP_SIZE + i);
    column->places[i] = place_of_value(self, gang, column->type, column->bits[i]);
  }
}

static bool touches_memory(const WarpEvent *event) {
  return event->shown & (event->accesses[ACCESS_SOURCE].addresses.lanes |
                         event->accesses[ACCESS_TARGET].addresses.lanes);
}

static void instruction(Observer *observer, Gang *gang, const Op *op) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_INSTRUCTIONS | SHOW_MEMORY)) return;
  RunningInstruction *running = worker_state(observer, gang->block);
  forget_other_accesses(running, gang, op);
  arrsetlen(running->columns, op->input_count + 1U);
  WarpEvent event = gang_event(gang, op, WARP_INSTRUCTION);
  event.result_count = op->site->result_count;
  event.operand_count = op->input_count - event.result_count;
  event.operands = running->columns;
  event.results = running->columns + event.operand_count;
  FOR_EACH_BIT (warp, gang->active_warps) {
    event.active = gang->active.warp[warp];
    event.accesses = running->accesses[warp];
    if (!select_warp(self, gang, warp, &event) ||
        !(shows(self, SHOW_INSTRUCTIONS) || touches_memory(&event)))
      continue;
    for (size_t i = 0; i < op->input_count; i++) {
      running->columns[i].lanes = event.shown;
      fill_column(self, gang, op, i, warp, &running->columns[i]);
    }
    self->writer->warp(self->writer, &event);
  }
  running->accessor = nullptr;
  sink_flush(&self->sink, false);
}

static void diverge(Observer *observer, Gang *gang, const Op *op, const LaneMask *taken) {
  Tracer *self = (Tracer *)observer;
  if (shows_block(self, gang->block, SHOW_DIVERGENCE))
    write_for_warps(self, gang, gang_event(gang, op, WARP_DIVERGE), taken);
}

static void reconverge(Observer *observer, Gang *gang, const Op *op, const LaneMask *joined) {
  Tracer *self = (Tracer *)observer;
  if (shows_block(self, gang->block, SHOW_DIVERGENCE))
    write_for_warps(self, gang, gang_event(gang, op, WARP_RECONVERGE), joined);
}

static void warp_sync(Observer *observer, Gang *gang, const Op *op, unsigned warp, uint32_t lanes) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_BARRIERS)) return;
  WarpEvent event = gang_event(gang, op, WARP_SYNC);
  event.active = lanes;
  if (select_warp(self, gang, warp, &event)) self->writer->warp(self->writer, &event);
  sink_flush(&self->sink, false);
}

static void barrier_arrive(Observer *observer, Gang *gang, const Op *op, unsigned barrier) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_BARRIERS)) return;
  WarpEvent event = gang_event(gang, op, WARP_ARRIVE);
  event.barrier = barrier;
  event.grid_barrier = op->immediate & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT);
  hmput(self->barrier_places, gang->block, event.location);
  write_for_warps(self, gang, event, nullptr);
}

static void barrier_release(Observer *observer, Block *block, const Op *op, unsigned barrier,
                            const uint32_t *arrived, const uint32_t *waited) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, block, SHOW_BARRIERS)) return;
  WarpEvent event = {.kind = WARP_RELEASE,
                     .block = block,
                     .site = op->site,
                     .location = op->site->has_user_location ? op->site->location
                                                             : hmget(self->barrier_places, block),
                     .barrier = barrier,
                     .grid_barrier = op->immediate & BARRIER_GRID_WAIT};
  if (self->writer->barrier_opens)
    self->writer->barrier_opens(self->writer, block, arrived, event.grid_barrier);
  for (event.warp = 0; event.warp * WARP_SIZE < block->thread_count; event.warp++) {
    event.active = waited[event.warp];
    event.shown = event.active & filter_lanes(&self->filter, block->launch, event.warp);
    if (event.shown) self->writer->warp(self->writer, &event);
  }
  sink_flush(&self->sink, false);
}

static void write_step(Tracer *self, const Gang *gang, const Site *site, const Step *step,
                       const LaneMask *lanes) {
  WarpEvent event = {.kind = WARP_STEP,
                     .block = gang->block,
                     .site = site,
                     .location = site->location,
                     .step = step};
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    event.active = lanes->warp[warp];
    if (select_warp(self, gang, warp, &event)) self->writer->warp(self->writer, &event);
  }
  sink_flush(&self->sink, false);
}

static void change_meeting(Tracer *self, const void *meeting, bool is_new) {
  if (self->writer->meeting_changes) self->writer->meeting_changes(self->writer, meeting, is_new);
}

static void async_begin(Observer *observer, Gang *gang, AsyncWork *work) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_ASYNC | SHOW_MEMORY)) return;
  Step step = {};
  step_for_work(&step, &self->names, gang->block, work);
  // A wgmma is shown at the first of its warps, or at the thread that is followed.
  LaneMask lanes = work->lanes;
  if (work->kind == ASYNC_PRODUCT && !self->filter.options->trace_one_thread)
    FOR_EACH_BIT (warp, gang->active_warps)
      if ((gang->first_thread / WARP_SIZE + warp) % WARPGROUP_WARPS) lanes.warp[warp] = 0;
  write_step(self, gang, gang_user_site(gang, work->op), &step, &lanes);
}

static void async_operation(Observer *observer, Gang *gang, const Op *op) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_ASYNC)) return;
  Step step = {};
  step_for_operation(&step, op);
  write_step(self, gang, gang_user_site(gang, op), &step, &gang->active);
}

static void mbarrier(Observer *observer, Gang *gang, const MbarrierEvent *event) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_BARRIERS)) return;
  Step step = {};
  step_for_mbarrier(&step, &self->names, gang->block, event);
  if (event->action == MBARRIER_INITIALIZE) change_meeting(self, step.meeting, true);
  // By the time that a copy is done, its thread may have left the function that started it.
  write_step(self, gang, event->work ? event->op->site : gang_user_site(gang, event->op), &step,
             &event->lanes);
  if (mbarrier_event_ends_phase(event)) change_meeting(self, step.meeting, false);
}

static void cluster_barrier(Observer *observer, Gang *gang, const Op *op, ClusterStep which,
                            const LaneMask *lanes) {
  Tracer *self = (Tracer *)observer;
  if (!shows_block(self, gang->block, SHOW_BARRIERS)) return;
  Step step = {};
  step_for_cluster_barrier(&step, gang->block, which);
  write_step(self, gang, gang_user_site(gang, op), &step, lanes);
}

static void cluster_complete(Observer *observer, Block *block) {
  change_meeting((Tracer *)observer, block->cluster[0], false);
}

static void fault(Observer *observer, Gang *gang, const Op *op) {
  Tracer *self = (Tracer *)observer;
  RunningInstruction *running = worker_state(observer, gang->block);
  running->accessor = nullptr;
  if (shows_block(self, gang->block, SHOW_ALL))
    write_for_warps(self, gang, gang_event(gang, op, WARP_FAULT), nullptr);
}

static void write_launch(Tracer *self, const Launch *launch, bool begins) {
  if (filter_passes_launch(&self->filter, launch) && shows(self, SHOW_LAUNCHES))
    self->writer->launch(self->writer, launch, begins);
  // The host may crash at any time.
  sink_flush(&self->sink, true);
}

static void launch_begin(Observer *observer, Launch *launch) {
  write_launch((Tracer *)observer, launch, true);
}

static void launch_end(Observer *observer, Launch *launch) {
  Tracer *self = (Tracer *)observer;
  write_launch(self, launch, false);
  if (self->writer->launch_ends) self->writer->launch_ends(self->writer, launch);
}

static void allocation_begin(Observer *observer, Object *object) {
  place_names_add(&((Tracer *)observer)->names, object);
}

static void object_end(Observer *observer, Object *object) {
  place_names_remove(&((Tracer *)observer)->names, object);
}

static NamedAddress place_of_row(Tracer *self, const Region *region, uint64_t row) {
  return place_in_object(&self->names, nullptr, region->object,
                         (int64_t)region_row_offset(region, row));
}

static void trace_call(Tracer *self, const RoutineEvent *routine) {
  CallArgument *arguments = nullptr;
  for (size_t i = 0; i < routine->region_count; i++) {
    const Region *region = &routine->regions[i];
    size_t at = 0;
    while (at < arrlenu(arguments) && strcmp(arguments[at].name, region->argument) != 0) at++;
    if (at == arrlenu(arguments))
      arrput(arguments, ((CallArgument){region->argument, .place = place_of_row(self, region, 0)}));
    arguments[at].is_read |= region->is_read;
    arguments[at].is_written |= region->is_written;
  }
  self->writer->call(self->writer,
                     &(CallEvent){routine->name, arguments, arrlenu(arguments), routine->order});
  arrfree(arguments);
}

// A copy or a fill has an event for each row.
static void trace_rows(Tracer *self, const RoutineEvent *routine) {
  bool is_fill = routine->effect == ROUTINE_FILLS;
  const Region *to = &routine->regions[0], *from = is_fill ? &(Region){} : to + 1;
  for (uint64_t row = 0; row < region_row_count(to); row++) {
    CopyEvent event = {.to = place_of_row(self, to, row),
                       .from = place_of_row(self, from, row),
                       .fill = is_fill,
                       .size = to->width,
                       .order = routine->order};
    self->writer->copy(self->writer, &event);
    sink_flush(&self->sink, false);
  }
}

static void routine(Observer *observer, const RoutineEvent *routine) {
  Tracer *self = (Tracer *)observer;
  bool is_call = routine->effect == ROUTINE_COMPUTES;
  if (!shows(self, is_call ? SHOW_LAUNCHES : SHOW_COPIES)) return;
  (is_call ? trace_call : trace_rows)(self, routine);
  sink_flush(&self->sink, true);
}

static void range(Observer *observer, const char *name, bool instant) {
  Tracer *self = (Tracer *)observer;
  if (shows(self, SHOW_RANGES)) self->writer->range(self->writer, name, instant);
  sink_flush(&self->sink, true);
}

static bool finish(Observer *observer) {
  Tracer *self = (Tracer *)observer;
  const Options *options = self->filter.options;
  self->writer->finish(self->writer);
  bool complete = sink_close(&self->sink);
  if (!self->filter.matched &&
      (options->trace_kernel || options->trace_one_block || options->trace_one_thread))
    fputs("cusim: warning: no launch had the kernel, block and thread that the trace's filters ask "
          "for\n",
          stderr);
  return complete;
}

Observer *trace_create(const Options *options, char **error) {
  static TraceWriter *(*const CREATE_WRITER[])(Sink *) = {[TRACE_TEXT] = text_writer_create,
                                                          [TRACE_JSONL] = jsonl_writer_create,
                                                          [TRACE_PERFETTO] =
                                                              perfetto_writer_create};
  Tracer *self = allocate_zeroed(1, sizeof *self);
  *error = filter_start(&self->filter, options)
               ?: sink_open(&self->sink, options->trace_file, options->trace_limit);
  if (*error) {
    free(self);
    return nullptr;
  }
  self->writer = CREATE_WRITER[options->trace_format](&self->sink);
  self->observer = (Observer){.kind = OBSERVER_TRACE,
                              .needs = DECODE_INSTRUCTIONS | DECODE_ACCESSES,
                              .worker_begin = worker_begin,
                              .worker_end = worker_end,
                              .wants_block = wants_block,
                              .launch_begin = launch_begin,
                              .launch_end = launch_end,
                              .block_begin = forget_block,
                              .block_end = forget_block,
                              .allocation_begin = allocation_begin,
                              .object_end = object_end,
                              .access = access,
                              .instruction = instruction,
                              .diverge = diverge,
                              .reconverge = reconverge,
                              .warp_sync = warp_sync,
                              .barrier_arrive = barrier_arrive,
                              .barrier_release = barrier_release,
                              .async_begin = async_begin,
                              .async_group = async_operation,
                              .proxy_fence = async_operation,
                              .dependency = async_operation,
                              .mbarrier = mbarrier,
                              .cluster_barrier = cluster_barrier,
                              .cluster_complete = cluster_complete,
                              .fault = fault,
                              .routine = routine,
                              .range = range,
                              .finish = finish};
  return &self->observer;
}
