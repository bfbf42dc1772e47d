// Updates and tests mbarriers. Only one worker runs a cluster, so their words need no atomics.
#include "interp/exec/ops/mbarrier.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/access.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/ops/waits.h"

Mbarrier mbarrier_at(ObjectPlace place) {
  return __builtin_bit_cast(Mbarrier, load_bits(place.object->storage + place.offset, 8));
}

char *mbarrier_name(ObjectPlace place) {
  return object_describe_place(place.object, (int64_t)place.offset);
}

static Mbarrier updated(const MbarrierEvent *event) {
  if (event->action == MBARRIER_INVALIDATE) return (Mbarrier){};
  if (event->action == MBARRIER_INITIALIZE)
    return (Mbarrier){.pending = event->count, .expected = event->count, .is_valid = true};
  Mbarrier state = event->before;
  state.bytes += event->bytes;
  state.pending -= event->count;
  if (event->action == MBARRIER_DROP) state.expected -= event->count;
  if (!state.pending && !state.bytes) {
    state.pending = state.expected;
    state.parity ^= 1;
  }
  return state;
}

static void update(Gang *gang, MbarrierEvent *event) {
  ObjectPlace place = event->place;
  event->before = mbarrier_at(place);
  event->after = updated(event);
  store_bits(place.object->storage + place.offset, 8, __builtin_bit_cast(uint64_t, event->after));
  if (event->before.parity != event->after.parity || event->action == MBARRIER_INITIALIZE)
    waits_note_new_phase(place);
  NOTIFY(gang->block->observers, mbarrier, gang, event);
}

void mbarrier_complete_work(Gang *gang, const AsyncWork *work) {
  spin_note_change(gang);
  update(gang, &(MbarrierEvent){.op = work->op,
                                .action = MBARRIER_COUNT_BYTES,
                                .lanes = work->lanes,
                                .place = work->barrier,
                                .bytes = -(int32_t)work->bytes,
                                .work = work});
}

static void fail_outside_shared(Gang *gang, const Op *op, unsigned lane, ObjectPlace place) {
  Finding finding = gang_finding(gang, op, lane, FINDING_INVALID_ADDRESS);
  char *name = mbarrier_name(place);
  finding.message =
      format_string("thread " DIM3_FORMAT " uses %s as an mbarrier, but it is not in shared memory",
                    DIM3_FIELDS(finding.thread), name);
  finding.advice = "declare the mbarrier __shared__";
  free(name);
  gang_fail_unless_kept_going(gang, op, &finding, FAULT_ILLEGAL_ADDRESS);
}

// The object is null after a finding. Pipelines often tell a block that has just ended that a stage
// is free, and GPUs let them: so an arrival may find a freed object.
static ObjectPlace locate(Gang *gang, const Op *op, unsigned lane, AccessKind kind) {
  uint64_t address = gang_input(gang, op, MBARRIER_ADDRESS, lane);
  Object *object = gang_find_object(gang, address);
  bool is_too_late = object && object->kind == OBJECT_SHARED && object->freed &&
                     kind == ACCESS_UPDATE && address + 8 - object->address - 1 < object->size &&
                     address % 8 == 0;
  if (!is_too_late)
    object = locate_access(gang, op,
                           &(Attempt){lane, kind, address, address, .size = 8, .alignment = 8});
  if (!object) return (ObjectPlace){};
  ObjectPlace place = {object, address - object->address};
  if (object->kind == OBJECT_SHARED) return place;
  fail_outside_shared(gang, op, lane, place);
  return (ObjectPlace){};
}

Access mbarrier_access(const Op *op, const ObjectPlace *place, LaneMask lanes, AccessKind kind) {
  return (Access){.op = op,
                  .object = place->object,
                  .size = sizeof(Mbarrier),
                  .lanes = lanes,
                  .starts = &place->offset,
                  .row_shift = WHOLE_GANG,
                  .kind = kind,
                  .order = ORDER_RELAXED,
                  .scope = SCOPE_SYSTEM,
                  .flags = {.of_mbarrier = true}};
}

static void notify_word_access(Gang *gang, const MbarrierEvent *event, AccessKind kind) {
  if (!gang->block->observers || event->place.object->freed) return;
  Access access = mbarrier_access(event->op, &event->place, event->lanes, kind);
  if (event->action == MBARRIER_INITIALIZE) {
    access.order = ORDER_PLAIN;
    if (__builtin_bit_cast(uint64_t, updated(event)) ==
        __builtin_bit_cast(uint64_t, mbarrier_at(event->place)))
      access.unchanged = &event->lanes;
  }
  notify_access(gang, &access);
}

const Op *execute_mbarrier(Gang *gang, const Op *op) {
  MbarrierAction action = (MbarrierAction)op->immediate;
  AccessKind kind = action <= MBARRIER_INVALIDATE ? ACCESS_WRITE : ACCESS_UPDATE;
  uint64_t states[GANG_LANES];
  bool changed = false;
  FOR_EACH_LANE (lane, &gang->active) {
    MbarrierEvent event = {.op = op,
                           .action = action,
                           .place = locate(gang, op, lane, kind),
                           .count = (uint32_t)gang_input(gang, op, MBARRIER_COUNT, lane),
                           .bytes = (int32_t)gang_input(gang, op, MBARRIER_BYTES, lane),
                           .order = op->access.order,
                           .scope = op->access.scope};
    if (gang->stop) return nullptr;
    mask_add(&event.lanes, lane);
    if (event.place.object) {
      notify_word_access(gang, &event, kind);
      update(gang, &event);
      if (action == MBARRIER_FOLLOW_COPIES && gang->block->late)
        late_copies_attach(gang, lane, event.place);
    }
    states[lane] = __builtin_bit_cast(uint64_t, event.before);
    changed |= states[lane] != __builtin_bit_cast(uint64_t, event.after);
  }
  gang_output(gang, op, 0, states);
  return changed ? spin_after_change(gang, op) : op + 1;
}

// Those of the lanes that ask what the first of them does.
static LaneMask lanes_asking_alike(const Gang *gang, const Op *op, LaneMask lanes) {
  const Register *address = gang_register(gang, op->in[MBARRIER_ADDRESS]);
  const Register *parity = gang_register(gang, op->in[MBARRIER_PARITY]);
  if (!address->form && !parity->form) return lanes;
  unsigned first = mask_next(&lanes, 0);
  LaneMask alike = {};
  FOR_EACH_LANE (lane, &lanes)
    if (register_lane(address, lane) == register_lane(address, first) &&
        register_lane(parity, lane) == register_lane(parity, first))
      mask_add(&alike, lane);
  return alike;
}

static bool has_phase_ended(Gang *gang, const Op *op, LaneMask lanes) {
  unsigned first = mask_next(&lanes, 0);
  ObjectPlace place = locate(gang, op, first, ACCESS_READ);
  if (!place.object) return true;
  bool parity = gang_input(gang, op, MBARRIER_PARITY, first) & 1;
  Mbarrier state = mbarrier_at(place);
  if (gang->block->late) late_copies_follow_test(gang, place, state.parity != parity);
  Wait wait = {op, gang->frame, place};
  if (state.parity == parity) {
    spin_note_failed_wait(gang, lanes, wait);
    return false;
  }
  gang->spin->failed_lanes = mask_without(gang->spin->failed_lanes, lanes);
  waits_note_pass(gang, lanes, wait);
  if (!gang->block->observers) return true;
  MbarrierEvent event = {op,
                         MBARRIER_PASS,
                         lanes,
                         place,
                         state,
                         state,
                         .order = op->access.order,
                         .scope = op->access.scope};
  notify_word_access(gang, &event, ACCESS_READ);
  NOTIFY(gang->block->observers, mbarrier, gang, &event);
  return true;
}

const Op *execute_mbarrier_test(Gang *gang, const Op *op) {
  uint64_t answers[GANG_LANES];
  for (LaneMask rest = gang->active; !mask_is_empty(rest);) {
    LaneMask lanes = lanes_asking_alike(gang, op, rest);
    bool answer = has_phase_ended(gang, op, lanes);
    if (gang->stop) return nullptr;
    if (mask_equals(lanes, gang->active)) {
      gang_output_uniform(gang, op, 0, answer);
      return op + 1;
    }
    FOR_EACH_LANE (lane, &lanes) answers[lane] = answer;
    rest = mask_without(rest, lanes);
  }
  gang_output(gang, op, 0, answers);
  return op + 1;
}
