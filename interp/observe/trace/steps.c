// Describes each step twice at once: as a sentence for people, and as fields for scripts.
#include "interp/observe/trace/steps.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

[[gnu::format(printf, 2, 3)]] static void say(Step *step, const char *format, ...) {
  size_t used = strlen(step->sentence);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(step->sentence + used, sizeof step->sentence - used, format, arguments);
  va_end(arguments);
}

static void add_field(Step *step, StepField field) {
  StepField *end = step->fields;
  while (end->key) end++;
  *end = field;
}

// These return what they add.
static int64_t add_number(Step *step, const char *key, int64_t number) {
  add_field(step, (StepField){key, .number = number});
  return number;
}

static const char *add_text(Step *step, const char *key, const char *text) {
  add_field(step, (StepField){key, .text = text});
  return text;
}

static const char *add_place(Step *step, const char *key, PlaceNames *names, const Block *block,
                             ObjectPlace place) {
  PlaceText *kept = step->places;
  while (kept->text[0]) kept++;
  NamedAddress named = place_for_block(names, block, place.object, (int64_t)place.offset);
  *kept = place_text(&named);
  return add_text(step, key, kept->text);
}

void step_write_fields(Sink *sink, const Step *step) {
  for (const StepField *field = step->fields; field->key; field++) {
    sink_print(sink, ", \"%s\": ", field->key);
    if (field->text)
      sink_write_json_string(sink, field->text);
    else
      sink_print(sink, "%" PRId64, field->number);
  }
}

void step_for_work(Step *step, PlaceNames *names, const Block *block, const AsyncWork *work) {
  step->name = work->kind == ASYNC_PRODUCT ? "product" : "bulk-copy";
  say(step, "starts %s", add_text(step, "instruction", work->name));
  if (work->kind == ASYNC_PRODUCT) return;
  say(step, ": %" PRId64 " bytes", add_number(step, "size", (int64_t)work->bytes));
  if (work->from.object) say(step, " from %s", add_place(step, "from", names, block, work->from));
  if (work->to.object) say(step, " to %s", add_place(step, "to", names, block, work->to));
  if (work->barrier.object)
    say(step, ", to signal %s", add_place(step, "mbarrier", names, block, work->barrier));
}

static const struct {
  const char *name, *verb;
} ACTIONS[] = {[MBARRIER_INITIALIZE] = {"init", "initialises"},
               [MBARRIER_INVALIDATE] = {"invalidate", "invalidates"},
               [MBARRIER_ARRIVE] = {"arrive", "arrives at"},
               [MBARRIER_DROP] = {"arrive-drop", "arrives for the last time at"},
               [MBARRIER_ARRIVE_EARLY] = {"arrive", "arrives at"},
               [MBARRIER_COUNT_BYTES] = {"bytes", "tells"},
               [MBARRIER_FOLLOW_COPIES] = {"arrive-after-copies", "has its copies arrive at"},
               [MBARRIER_PASS] = {"pass", "passes"}};

void step_for_mbarrier(Step *step, PlaceNames *names, const Block *block,
                       const MbarrierEvent *event) {
  step->name = "mbarrier";
  step->meeting = event->place.object->storage + event->place.offset;
  step->waits = event->action == MBARRIER_PASS;
  add_text(step, "action", ACTIONS[event->action].name);
  say(step, "%s%s mbarrier %s", event->work ? "its copy " : "", ACTIONS[event->action].verb,
      add_place(step, "mbarrier", names, block, event->place));
  if (event->action == MBARRIER_INVALIDATE) return;
  if (event->bytes > 0)
    say(step, ", expecting %" PRId64 " bytes", add_number(step, "expects", event->bytes));
  if (event->bytes < 0)
    say(step, " of %" PRId64 " bytes", add_number(step, "written", -(int64_t)event->bytes));
  Mbarrier state = event->after;
  bool ends_phase = mbarrier_event_ends_phase(event);
  add_number(step, "ends_phase", ends_phase);
  add_number(step, "parity", state.parity);
  add_number(step, "pending", state.pending);
  add_number(step, "bytes", state.bytes);
  say(step, "%s; the %s phase has %u pending and %d bytes to come",
      ends_phase ? ", which ends a phase" : "", state.parity ? "odd" : "even",
      (unsigned)state.pending, (int)state.bytes);
}

void step_for_cluster_barrier(Step *step, const Block *block, ClusterStep which) {
  step->meeting = block->cluster[0];
  step->waits = which == CLUSTER_PASS;
  step->name = step->waits ? "cluster-pass" : "cluster-arrive";
  say(step, "%s the cluster's barrier, as rank %" PRId64, step->waits ? "passes" : "arrives at",
      add_number(step, "rank", block->rank));
}

static void describe_groups(Step *step, const Op *op) {
  static const char *const KINDS[] = {
      [ASYNC_COPY] = "cp.async", [ASYNC_BULK] = "cp.async.bulk", [ASYNC_PRODUCT] = "wgmma"};
  AsyncGroups groups = groups_named_by(op->immediate);
  const char *kind = add_text(step, "kind", KINDS[groups.kind]);
  if (op->opcode == OP_commit_group) {
    step->name = "commit-group";
    say(step, "commits a group of %s", kind);
    return;
  }
  step->name = "wait-group";
  say(step, "waits until at most %" PRId64 " groups of %s",
      add_number(step, "pending", groups.pending), kind);
  say(step, " are %s", add_text(step, "while", groups.only_reads ? "reading" : "running"));
}

void step_for_operation(Step *step, const Op *op) {
  switch (op->opcode) {
  case OP_proxy_fence: {
    const char *space = op->immediate == SPACE_GENERIC  ? "all"
                        : op->immediate == SPACE_GLOBAL ? "global"
                                                        : "shared";
    step->name = "proxy-fence";
    say(step, "fences %s memory for the async proxy", add_text(step, "space", space));
    break;
  }
  case OP_launch_dependents:
    step->name = "launch-dependents";
    say(step, "lets dependent launches start");
    break;
  case OP_await_primaries:
    step->name = "wait-primaries";
    say(step, "waits for the launches that it depends on");
    break;
  default: describe_groups(step, op);
  }
}
