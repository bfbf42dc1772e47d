// Compares the path by which each thread comes to a barrier with that of the first to arrive.
//
// A block whose threads have fallen out of step tends to stay so for some barriers. That is one
// cause, so only the first difference counts until all meet in step again.
//
// Threads may rightly meet in different trips of a loop, if one has more trips to make than the
// other. So that verdict waits until both have left the loop: with equal counts, each has skipped a
// barrier that the other took.
#include "interp/observe/meeting/meeting.h"

#include "interp/base/containers.h"
#include "interp/sched/meeting_faults.h"

// A path is a barrier and then the calls that led to it, each with the trips of its loops.
typedef struct Step {
  const Op *op;
  const CountedLoop *loop; // null for the barrier or call itself
  unsigned depth;          // of its frame
  const Register *trips;   // by lane; only while those lanes are active
  uint32_t trip;           // of the first lane
} Step;

// Two threads that met in different trips of a loop, and have not both left it.
typedef struct Suspects {
  const CountedLoop *loop; // null if there are none
  unsigned depth;
  BarrierArrival arrivals[2];
  uint32_t met_in[2];
  uint32_t trip_counts[2]; // 0 until the thread has left
} Suspects;

typedef struct BlockMeetings {
  Step *first_path, *path; // stb_ds arrays; the former is empty between barriers
  BarrierArrival first;
  bool differs;     // at this barrier
  bool out_of_step; // at the one before
  BarrierArrival
      apart[2]; // at different barriers; not yet reported, since an error may yet outweigh it
  Suspects suspects;
  bool had_partial_warp;
} BlockMeetings;

static BlockMeetings *meetings_of(Block *block) {
  void **shadow = &block->shadow[SHADOW_MEETINGS];
  return *shadow ?: (*shadow = allocate_zeroed(1, sizeof(BlockMeetings)));
}

// Other observers' probes may come between. Null for a named barrier.
static const Op *trips_probe(const Op *op) {
  for (op++; opcode_only_informs(op->opcode); op++)
    if (op->opcode == OP_probe && op->immediate == OBSERVER_MEETINGS)
      return ((const MeetingProbe *)op->detail)->kind == PROBE_TRIPS ? op : nullptr;
  return nullptr;
}

// Innermost first.
static void find_path(Step **path, Frame *frame, const Op *op, unsigned lane) {
  arrsetlen(*path, 0);
  for (; frame; op = frame->call, frame = frame->caller) {
    arrput(*path, ((Step){.op = op}));
    const Op *probe = trips_probe(op);
    if (!probe) continue;
    const CountedLoop *loop = ((const MeetingProbe *)probe->detail)->loop;
    for (size_t k = probe->input_count; k-- > 0; loop = loop->outer) {
      const Register *trips = frame_register(frame, op_input(probe, k));
      arrput(*path, ((Step){op, loop, frame->depth, trips, (uint32_t)register_lane(trips, lane)}));
    }
  }
}

// The first step at which two paths are at different operations. Both end in the kernel, so if
// there is none they are of one length, which is returned.
static size_t find_parting(const Step *a, const Step *b) {
  size_t i = 0;
  while (i < arrlenu(a) && i < arrlenu(b) && a[i].op == b[i].op) i++;
  return i;
}

// Whether it is the first difference since the block was in step.
static bool begins_difference(BlockMeetings *meetings) {
  bool begins = !meetings->differs && !meetings->out_of_step;
  meetings->differs = true;
  return begins;
}

// A cooperative group may meet from different places, so there only an unrolled loop counts.
static void note_different_places(BlockMeetings *meetings, BarrierArrival arrival, size_t parting) {
  BarrierArrival first = meetings->first;
  const Site *site = meetings->path[parting].op->site;
  const Site *first_site = meetings->first_path[parting].op->site;
  if (parting) {
    arrival.call = site;
    first.call = first_site;
  }
  bool is_unrolled = site == first_site;
  if (!is_unrolled && !(arrival.op->immediate & first.op->immediate & BARRIER_SAME_PLACE)) return;
  if (!arrival.site->has_user_location || !begins_difference(meetings)) return;
  meetings->apart[0] = arrival;
  meetings->apart[1] = first;
}

// GANG_LANES if all the active lanes are in that trip.
static unsigned lane_in_other_trip(const Gang *gang, const Register *trips, uint32_t trip) {
  FOR_EACH_LANE (lane, &gang->active) {
    if (register_lane(trips, lane) != trip) return lane;
    if (trips->form == FORM_UNIFORM) break;
  }
  return GANG_LANES;
}

// The outermost loop in which they differ is the one that counts.
static void compare_trips(BlockMeetings *meetings, const Gang *gang, BarrierArrival arrival) {
  for (size_t i = arrlenu(meetings->path); i-- > 0;) {
    Step step = meetings->path[i];
    uint32_t first_trip = meetings->first_path[i].trip;
    unsigned lane = step.loop ? lane_in_other_trip(gang, step.trips, first_trip) : GANG_LANES;
    if (lane == GANG_LANES) continue;
    arrival.thread = gang->first_thread + lane;
    if (begins_difference(meetings) && !meetings->suspects.loop && arrival.site->has_user_location)
      meetings->suspects =
          (Suspects){.loop = step.loop,
                     .depth = step.depth,
                     .arrivals = {arrival, meetings->first},
                     .met_in = {(uint32_t)register_lane(step.trips, lane), first_trip}};
    return;
  }
}

// Whether all the threads that are left come together, and in one trip of each loop.
static bool block_is_in_step(const Gang *gang, const Op *op) {
  if (gang->width < gang->block->thread_count || gang->group_count) return false;
  for (Frame *frame = gang->frame; frame; op = frame->call, frame = frame->caller) {
    const Op *probe = trips_probe(op);
    for (size_t k = 0; probe && k < probe->input_count; k++)
      if (frame_register(frame, op_input(probe, k))->form != FORM_UNIFORM) return false;
  }
  return true;
}

static void barrier_arrive(Observer *, Gang *gang, const Op *op, unsigned number) {
  BlockMeetings *meetings = meetings_of(gang->block);
  report_bad_barrier(gang, op, false);
  if (number || !trips_probe(op)) return;
  if (!arrlen(meetings->first_path) && block_is_in_step(gang, op)) return;
  BarrierArrival arrival = arrival_of(gang, op);
  unsigned lane = arrival.thread - gang->first_thread;
  if (!arrlen(meetings->first_path)) {
    meetings->first = arrival;
    find_path(&meetings->first_path, gang->frame, op, lane);
  }
  find_path(&meetings->path, gang->frame, op, lane);
  size_t parting = find_parting(meetings->path, meetings->first_path);
  if (parting == arrlenu(meetings->path))
    compare_trips(meetings, gang, arrival);
  else
    note_different_places(meetings, arrival, parting);
}

static void warn_of_different_places(Block *block) {
  BarrierArrival *apart = meetings_of(block)->apart;
  if (apart[0].op) report_different_barriers(block, apart[0], apart[1], true);
  apart[0].op = nullptr;
}

static void barrier_release(Observer *, Block *block, const Op *, unsigned number, const uint32_t *,
                            const uint32_t *) {
  BlockMeetings *meetings = meetings_of(block);
  if (number) return;
  arrsetlen(meetings->first_path, 0);
  meetings->out_of_step = meetings->differs;
  meetings->differs = false;
  if (!meetings->out_of_step) warn_of_different_places(block);
}

static void warn_of_different_trips(const Block *block, const Suspects *suspects) {
  Finding finding = arrival_finding(block, suspects->arrivals[0]);
  finding.warning = true;
  if (finding_repeats(&finding)) return;
  Dim3 other = dim3_position(block->launch->block, suspects->arrivals[1].thread);
  explain_two_trips(&finding, other);
  finding_add_note(&finding, suspects->loop->location,
                   "of this loop's %u trips, thread " DIM3_FORMAT
                   " is in trip %u and thread " DIM3_FORMAT " in trip %u, counting from 0",
                   suspects->trip_counts[0], DIM3_FIELDS(finding.thread), suspects->met_in[0],
                   DIM3_FIELDS(other), suspects->met_in[1]);
  finding_report(&finding);
}

static void leave_loop(Gang *gang, const Op *op, const MeetingProbe *probe) {
  Suspects *suspects = &meetings_of(gang->block)->suspects;
  if (suspects->loop != probe->loop || suspects->depth != gang->frame->depth) return;
  uint32_t *counts = suspects->trip_counts;
  for (size_t i = 0; i < COUNT_OF(suspects->arrivals); i++) {
    unsigned lane = suspects->arrivals[i].thread - gang->first_thread;
    if (counts[i] || lane >= gang->width || !mask_has(&gang->active, lane)) continue;
    if (probe->kind == PROBE_BROKEN_OFF) {
      suspects->loop = nullptr;
      return;
    }
    counts[i] = (uint32_t)gang_input(gang, op, 0, lane) + 1;
  }
  if (!counts[0] || !counts[1]) return;
  if (counts[0] == counts[1]) warn_of_different_trips(gang->block, suspects);
  suspects->loop = nullptr;
}

// Lanes that miss one matrix instruction mostly miss the next ones too, so a block has one finding.
// After an exchange, what the absent lanes did not give would cause more, so the launch ends.
static void report_partial_warp(Gang *gang, const Op *op, const MeetingProbe *probe) {
  BlockMeetings *meetings = meetings_of(gang->block);
  if (meetings->had_partial_warp && probe->kind == PROBE_WHOLE_WARP) return;
  meetings->had_partial_warp = true;
  Finding finding = partial_warp_finding(gang, op, probe->instruction);
  if (probe->kind == PROBE_WHOLE_WARP)
    finding_report(&finding);
  else
    gang_fail_unless_kept_going(gang, op, &finding, FAULT_ILLEGAL_INSTRUCTION);
}

static void probe(Observer *, Gang *gang, const Op *op) {
  const MeetingProbe *detail = op->detail;
  switch (detail->kind) {
  case PROBE_TRIPS: break;
  case PROBE_COUNTED_OUT:
  case PROBE_BROKEN_OFF: leave_loop(gang, op, detail); break;
  case PROBE_WHOLE_WARP:
  case PROBE_WHOLE_EXCHANGE:
    if (has_partial_warp(gang)) report_partial_warp(gang, op, detail);
  }
}

static void block_end(Observer *, Block *block) {
  BlockMeetings *meetings = block->shadow[SHADOW_MEETINGS];
  if (!meetings) return;
  warn_of_different_places(block);
  arrfree(meetings->first_path);
  arrfree(meetings->path);
  free(meetings);
}

Observer *meeting_observer_create(void) {
  static Observer observer = {.kind = OBSERVER_MEETINGS,
                              .needs = DECODE_ACCESSES,
                              .follows_joined_blocks = true,
                              .block_end = block_end,
                              .probe = probe,
                              .barrier_arrive = barrier_arrive,
                              .barrier_release = barrier_release};
  return &observer;
}
