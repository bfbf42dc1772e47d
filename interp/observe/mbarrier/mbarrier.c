// Judges each event on an mbarrier by the rules of the PTX ISA's section on them.
#include "interp/observe/mbarrier/mbarrier.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/ops/mbarrier.h"
#include "interp/exec/ops/waits.h"

// What is remembered of an mbarrier, by the block that has it.
typedef struct Record {
  uint64_t key; // its address
  ObjectPlace place;
  int bytes;
  Finding extra_arrival; // a warning that an error may yet outweigh; else it has no message
  Finding last_count;    // where its bytes last changed; it has no words
  bool is_unseen;        // its last phase has ended, and no wait has seen that
  bool was_reported;     // one mistake leaves all its later counts wrong
} Record;

static Record *record_of(ObjectPlace place) {
  Record **records = (Record **)&((Block *)place.object->owner)->shadow[SHADOW_MBARRIERS];
  uint64_t address = object_place_address(place);
  if (hmgeti(*records, address) < 0) hmputs(*records, ((Record){address, .place = place}));
  return hmgetp(*records, address);
}

typedef struct Misuse {
  FindingKind kind;
  bool warning;
  char *problem; // follows "thread (0,0,0) arrives at full[0]"; null if there is none
  const char *advice;
} Misuse;

static const char MATCH_THE_COUNT[] =
    "give mbarrier.init the number of arrivals that each phase gets, from all threads and blocks";

static Misuse judge_arrival(const Gang *gang, const MbarrierEvent *event, const Record *record) {
  Mbarrier before = event->before;
  bool ends_phase = before.parity != event->after.parity;
  if (event->count > before.pending)
    return (Misuse){FINDING_MBARRIER, false,
                    format_string(" with a count of %u, and only %u of its %u arrivals are pending",
                                  event->count, (unsigned)before.pending,
                                  (unsigned)before.expected),
                    MATCH_THE_COUNT};
  if (ends_phase && event->action == MBARRIER_ARRIVE_EARLY)
    return (Misuse){FINDING_MBARRIER, false, format_string(" with .noComplete, and ends its phase"),
                    "make the last arrival of a phase without .noComplete"};
  // cuda::pipeline drops out of barriers that nobody will wait at again.
  if (!record->is_unseen || event->action == MBARRIER_DROP) return (Misuse){};
  // Another block may be a step ahead of this one's waiting threads, and does no harm.
  if (!ends_phase && event->place.object->owner != gang->block) return (Misuse){};
  return (Misuse){FINDING_MBARRIER, !ends_phase,
                  format_string(ends_phase ? " and ends a phase, though no thread has seen the one "
                                             "before it end; each takes %u arrivals"
                                           : " after its phase has had all %u arrivals, and before "
                                             "any thread has seen that phase end",
                                (unsigned)before.expected),
                  MATCH_THE_COUNT};
}

static Misuse judge(const Gang *gang, const MbarrierEvent *event, const Record *record) {
  if (event->action == MBARRIER_INITIALIZE) {
    if (event->count >= 1 && event->count <= MBARRIER_MOST) return (Misuse){};
    return (Misuse){FINDING_MBARRIER, false,
                    format_string(" with a count of %u, outside the range 1 to %d", event->count,
                                  MBARRIER_MOST),
                    MATCH_THE_COUNT};
  }
  if (!event->before.is_valid)
    return (Misuse){
        FINDING_UNINITIALIZED, false, format_string(", which is no initialised mbarrier"),
        "let one thread run mbarrier.init, then synchronise; after mbarrier.inval, or a "
        "write over it, do so again"};
  if (event->action == MBARRIER_PASS && event->place.object->owner != gang->block)
    return (Misuse){FINDING_MBARRIER, false, format_string(", which is in another block"),
                    "a thread may arrive at another block's mbarrier, but wait only at its own"};
  int64_t bytes = (int64_t)event->before.bytes + event->bytes;
  if (llabs(bytes) > MBARRIER_MOST)
    return (Misuse){FINDING_MBARRIER, false,
                    format_string(", which then has %lld bytes to come, beyond the limit of %d",
                                  (long long)bytes, MBARRIER_MOST),
                    "expect exactly the bytes that the phase's copies write"};
  return event->count ? judge_arrival(gang, event, record) : (Misuse){};
}

static void describe(Finding *finding, const MbarrierEvent *event, Misuse misuse) {
  static const char *const VERBS[] = {
      [MBARRIER_INITIALIZE] = "initialises",   [MBARRIER_INVALIDATE] = "invalidates",
      [MBARRIER_ARRIVE] = "arrives at",        [MBARRIER_DROP] = "arrives at",
      [MBARRIER_ARRIVE_EARLY] = "arrives at",  [MBARRIER_COUNT_BYTES] = "counts bytes at",
      [MBARRIER_FOLLOW_COPIES] = "arrives at", [MBARRIER_PASS] = "waits at"};
  finding->kind = misuse.kind;
  finding->warning = misuse.warning;
  finding->advice = misuse.advice;
  char *name = mbarrier_name(event->place);
  finding->message = format_string("thread " DIM3_FORMAT " %s %s%s", DIM3_FIELDS(finding->thread),
                                   VERBS[event->action], name, misuse.problem);
  free(name);
  free(misuse.problem);
  object_add_notes(event->place.object, finding);
}

// Threads that are let through too soon go on to arrive too often, at another mbarrier.
static void note_stale_wait(Finding *finding, const Block *block) {
  const StaleWait *stale = block_stale_wait(block);
  if (!stale) return;
  char *name = mbarrier_name(stale->place);
  finding_add_note(finding, stale->location,
                   "a thread passes one phase of %s twice here: check the parity", name);
  free(name);
}

static Misuse arrival_too_late(const Object *object) {
  return (Misuse){
      FINDING_USE_AFTER_FREE, true,
      format_string(" in the block of rank %u, which has ended", shared_rank_at(object->address)),
      "GPUs mostly let this pass: to be safe, let each block wait for its last arrivals, "
      "or end the kernel with cluster.sync()"};
}

// The thread of a copy that has just finished may be anywhere by now.
static Finding finding_at(const Gang *gang, const MbarrierEvent *event) {
  unsigned lane = mask_next(&event->lanes, 0);
  if (!event->work) return gang_finding(gang, event->op, lane, FINDING_MBARRIER);
  const Launch *launch = gang->block->launch;
  return (Finding){.kind = FINDING_MBARRIER,
                   .location = event->op->site->location,
                   .kernel = launch->kernel->name,
                   .launched_at = &launch->launched_at,
                   .has_thread = true,
                   .block = gang->block->position,
                   .thread = gang_thread(gang, lane)};
}

static void check(Record *record, const Gang *gang, const MbarrierEvent *event) {
  Misuse misuse = judge(gang, event, record);
  if (misuse.warning && record->extra_arrival.message) free(misuse.problem);
  if (!misuse.problem || (misuse.warning && record->extra_arrival.message)) return;
  Finding finding = finding_at(gang, event);
  describe(&finding, event, misuse);
  if (record->is_unseen && finding.kind == FINDING_MBARRIER) note_stale_wait(&finding, gang->block);
  if (misuse.warning) {
    record->extra_arrival = finding;
    return;
  }
  finding_report(&finding);
  finding_discard(&record->extra_arrival);
  record->extra_arrival = (Finding){};
  record->was_reported = true;
}

static void mbarrier(Observer *, Gang *gang, const MbarrierEvent *event) {
  if (event->place.object->freed) {
    Finding finding = finding_at(gang, event);
    describe(&finding, event, arrival_too_late(event->place.object));
    finding_report(&finding);
    return;
  }
  Record *record = record_of(event->place);
  if (event->action == MBARRIER_INITIALIZE) record->was_reported = false;
  if (!record->was_reported) check(record, gang, event);
  record->bytes = event->after.bytes;
  if (event->bytes) record->last_count = finding_at(gang, event);
  if (event->action == MBARRIER_PASS)
    record->is_unseen = false;
  else if (event->action <= MBARRIER_INVALIDATE || event->before.parity != event->after.parity)
    record->is_unseen = event->action > MBARRIER_INVALIDATE;
}

static void warn_of_bytes_left(const Record *record) {
  Finding finding = record->last_count;
  finding.warning = true;
  if (finding_repeats(&finding)) return;
  char *name = mbarrier_name(record->place);
  finding.message = format_string("when its block ends, %s has had %d bytes %s than it expected",
                                  name, abs(record->bytes), record->bytes < 0 ? "more" : "fewer");
  finding.advice =
      "expect exactly the bytes that each phase's copies write, those filled in past a "
      "tensor's edge and those from other blocks included";
  free(name);
  finding_report(&finding);
}

static void block_end(Observer *, Block *block) {
  Record *records = block->shadow[SHADOW_MBARRIERS];
  for (Record *record = records; record < records + hmlen(records); record++) {
    if (record->extra_arrival.message) finding_report(&record->extra_arrival);
    if (record->bytes && !record->was_reported && !block->launch->fault) warn_of_bytes_left(record);
  }
  hmfree(records);
  block->shadow[SHADOW_MBARRIERS] = nullptr;
}

Observer *mbarrier_observer_create(void) {
  static Observer observer = {.kind = OBSERVER_MBARRIERS,
                              .needs = DECODE_ACCESSES,
                              .follows_joined_blocks = true,
                              .mbarrier = mbarrier,
                              .block_end = block_end};
  return &observer;
}
