// Says where the threads of stopped blocks are, for a deadlock, a timeout or Ctrl-C.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/ops/mbarrier.h"
#include "interp/exec/ops/waits.h"
#include "interp/sched/cluster.h"

#include <inttypes.h>

typedef struct Standpoint {
  SourceLocation location;
  Doing doing;
  uint64_t threads, blocks;
  const Block *first_block, *last_block;
  unsigned first_thread;
  Wait wait; // the first thread's, at an mbarrier or a barrier with a count; else it has no op
} Standpoint;

// A spinning thread is shown at the access that it polls with, not at the top of its loop.
static const Op *polling_operation(const Op *start) {
  const Op *poll = nullptr;
  for (const Op *op = start; op->opcode != OP_exit && op->opcode != OP_return; op++) {
    bool reads = op->opcode == OP_load || op->opcode == OP_atomic || op->opcode == OP_load_128;
    if (!poll && reads && op->access.order != ORDER_PLAIN) poll = op;
    if (op->opcode == OP_loop && op->target <= start)
      return poll && !(op->immediate & LOOP_SELF_CONTAINED) ? poll : op;
  }
  return poll ? poll : start;
}

static Doing kind_of_spinning(const Op *polling) {
  if (polling->opcode == OP_loop && polling->immediate & LOOP_SELF_CONTAINED) return LOOPING;
  if (polling->opcode == OP_loop && !(polling->immediate & (LOOP_POLLS | LOOP_MAY_WAIT)))
    return REREADING;
  AtomicKind kind = polling->access.atomic;
  bool swaps = kind == ATOMIC_compare_exchange || kind == ATOMIC_exchange;
  return polling->opcode == OP_atomic && swaps ? LOCKING : POLLING;
}

static bool has_count(Frame *frame, const Op *barrier) {
  const Register *count = frame_register(frame, barrier->in[BARRIER_THREADS]);
  return count->form || count->base;
}

static void add_group(Standpoint **places, const Resident *resident, const Gang *gang,
                      Group group) {
  const Op *op = group.op;
  // These may have the place of what they are about.
  while (op->opcode == OP_probe || op->opcode == OP_count) op++;
  Doing doing = RUNNING;
  Wait wait = {};
  if (group.state == GROUP_AT_WARP_OPERATION) {
    doing = AT_WARP_OPERATION;
  } else if (group.state == GROUP_AT_BARRIER) {
    doing = op->immediate & BARRIER_WARPGROUP      ? AT_WGMMA
            : op->immediate & BARRIER_CLUSTER_WAIT ? AT_CLUSTER_BARRIER
            : resident->waits_for_grid             ? AT_GRID_BARRIER
                                                   : AT_BARRIER;
    if (doing == AT_BARRIER && has_count(group.frame, op))
      wait = (Wait){.op = op, .frame = group.frame};
  } else if (resident->spinning_gangs >> (gang - resident->gangs) & 1) {
    unsigned lane = mask_next(&group.lanes, 0);
    if (mask_has(&gang->spin->failed_lanes, lane))
      wait = gang->spin->failed_waits[lane / WARP_SIZE];
    op = polling_operation(op);
    doing = wait.op ? AT_MBARRIER : kind_of_spinning(op);
  }
  SourceLocation location = frame_user_site(group.frame, op)->location, lines[MOST_CALLERS];
  size_t line_count;
  if (wait.op) location = lines[wait_calling_lines(&wait, lines, &line_count)];
  Standpoint *place = nullptr;
  for (size_t i = 0; i < arrlenu(*places) && !place; i++) {
    Standpoint *known = &(*places)[i];
    if (known->doing == doing && known->location.file == location.file &&
        known->location.line == location.line)
      place = known;
  }
  if (!place) {
    arrput(*places, ((Standpoint){.location = location, .doing = doing}));
    place = &arrlast(*places);
  }
  const Block *block = &resident->block;
  unsigned thread = gang->first_thread + mask_next(&group.lanes, 0);
  if (!place->first_block || block->index < place->first_block->index ||
      (block == place->first_block && thread < place->first_thread)) {
    place->first_block = block;
    place->first_thread = thread;
    place->wait = wait;
  }
  place->threads += mask_count(&group.lanes);
  if (place->last_block != block)
    place->blocks += mask_last(&group.lanes) / block->thread_count -
                     mask_next(&group.lanes, 0) / block->thread_count + 1;
  place->last_block = block;
}

static int compare_places(const void *a, const void *b) {
  const Standpoint *first = a, *second = b;
  if (first->doing != second->doing) return first->doing < second->doing ? -1 : 1;
  // Most threads wait for what a few should have done, which is likelier to be what went wrong.
  if (first->doing == AT_MBARRIER && first->threads != second->threads)
    return first->threads > second->threads ? -1 : 1;
  return (first->location.line > second->location.line) -
         (first->location.line < second->location.line);
}

// Such as " on full[1], whose phase of parity 0 has 1 of 2 arrivals pending, and 0 bytes to come".
static char *describe_wait(const Wait *wait) {
  if (!wait->place.object) return format_string("%s", "");
  Mbarrier state = mbarrier_at(wait->place);
  char *name = mbarrier_name(wait->place);
  char *text =
      !state.is_valid
          ? format_string(" on %s, which is not initialised", name)
          : format_string(" on %s, whose phase of parity %u has %u of %u arrivals pending, and "
                          "%d bytes %s",
                          name, (unsigned)state.parity, (unsigned)state.pending,
                          (unsigned)state.expected, abs((int)state.bytes),
                          state.bytes < 0 ? "more than it expected" : "to come");
  free(name);
  return text;
}

static void add_caller_notes(Finding *finding, const Wait *wait) {
  SourceLocation lines[MOST_CALLERS];
  size_t count;
  for (size_t i = wait_calling_lines(wait, lines, &count) + 1; i < count; i++)
    finding_add_note(finding, lines[i], "called from here");
}

static void add_place_note(Finding *finding, const Standpoint *place) {
  static const char *const PHRASES[][2] = {
      [LOOPING] = {"goes round this loop for ever", "go round this loop for ever"},
      [AT_MBARRIER] = {"waits here", "wait here"},
      [LOCKING] = {"spins here", "spin here"},
      [POLLING] = {"spins here", "spin here"},
      [REREADING] = {"spins here", "spin here"},
      [AT_WARP_OPERATION] = {"waits here for lanes of its mask",
                             "wait here for lanes of their mask"},
      [AT_WGMMA] = {"waits here for its warpgroup", "wait here for their warpgroup"},
      [AT_CLUSTER_BARRIER] = {"waits at this cluster barrier", "wait at this cluster barrier"},
      [AT_BARRIER] = {"waits at this barrier", "wait at this barrier"},
      [AT_GRID_BARRIER] = {"waits at this grid barrier", "wait at this grid barrier"},
      [RUNNING] = {"is here", "are here"}};
  const Block *first = place->first_block;
  Dim3 thread = dim3_position(first->launch->block, place->first_thread % first->thread_count);
  Dim3 block = first->position;
  block.x += place->first_thread / first->thread_count;
  char *others = place->threads == 1  ? format_string("%s", "")
                 : place->blocks == 1 ? format_string(" and %" PRIu64 " more", place->threads - 1)
                                      : format_string(" and %" PRIu64 " more in %" PRIu64 " blocks",
                                                      place->threads - 1, place->blocks);
  char *wait = describe_wait(&place->wait);
  finding_add_note(finding, place->location,
                   "thread " DIM3_FORMAT " of block " DIM3_FORMAT "%s %s%s", DIM3_FIELDS(thread),
                   DIM3_FIELDS(block), others, PHRASES[place->doing][place->threads > 1], wait);
  if (place->wait.op) add_caller_notes(finding, &place->wait);
  free(wait);
  free(others);
  if (finding->location.file || finding->has_thread) return;
  finding->location = place->location;
  finding->kernel = place->first_block->launch->kernel->name;
  finding->has_thread = true;
  finding->block = block;
  finding->thread = thread;
}

DoingSet add_whereabouts(Finding *finding, Resident *const *residents, size_t count) {
  enum { MOST_NOTES = 16 };
  Standpoint *places = nullptr;
  for (size_t i = 0; i < count; i++)
    FOR_EACH_MEMBER (member, (const Resident *)residents[i])
      FOR_EACH_BIT (index, member->live_gangs) {
        const Gang *gang = &member->gangs[index];
        if (gang->next)
          add_group(&places, member, gang,
                    (Group){gang->active, gang->next, gang->frame, GROUP_READY});
        for (unsigned k = 0; k < gang->group_count; k++)
          add_group(&places, member, gang, gang->groups[k]);
      }
  if (places) qsort(places, arrlenu(places), sizeof *places, compare_places);
  DoingSet seen = 0;
  for (size_t i = 0; i < arrlenu(places); i++) {
    seen |= 1U << places[i].doing;
    if (i < MOST_NOTES) add_place_note(finding, &places[i]);
  }
  arrfree(places);
  return seen;
}
