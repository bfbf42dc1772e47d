// The words of the lifetime check's findings.
#include "interp/observe/lifetime/explain.h"

#include "interp/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct StreamName {
  char text[32];
} StreamName;

static StreamName name_stream(uint64_t stream) {
  StreamName name = {"the default stream"};
  if (stream) snprintf(name.text, sizeof name.text, "stream %" PRIu64, stream);
  return name;
}

// Such as "kernel total in stream 2 reads".
static char *describe_use(const ObjectUse *use) {
  return format_string("%s%s in %s %s", use->is_kernel ? "kernel " : "", use->name,
                       name_stream(use->point.stream).text, use->writes ? "writes" : "reads");
}

static SourceLocation locate_use(const ObjectUse *use) {
  return use->location.file ? use->location : host_stack_locate(&use->point.issued_at);
}

static void note_launch(Finding *finding, const ObjectUse *use) {
  SourceLocation launch = host_stack_locate(&use->point.issued_at);
  if (use->location.file && launch.file)
    finding_add_note(finding, launch, "kernel %s is launched here", use->name);
}

static const char *advise_on_allocation(const Awaited *awaited) {
  if (awaited->is_graph_memory)
    return "make the node depend on the allocation's node; outside the graph, follow its launch";
  return "the memory exists only once its stream has reached the allocation: use that stream, or "
         "order the two with cudaEventRecord and cudaStreamWaitEvent";
}

void report_early_use(const Object *object, const Awaited *awaited, const ObjectUse *use) {
  bool is_copy = awaited->arrival.kind == ARRIVAL_OF_COPY;
  Finding finding = {.kind = is_copy ? FINDING_DATA_RACE : FINDING_USE_BEFORE_ALLOCATION,
                     .warning = true,
                     .location = locate_use(use),
                     .kernel = use->is_kernel ? use->name : nullptr,
                     .launched_at = use->is_kernel ? &use->point.issued_at : nullptr};
  if (finding_repeats(&finding)) return;
  char *user = describe_use(use), *memory = object_describe(object);
  StreamName stream = name_stream(awaited->point.stream);
  if (is_copy) {
    finding.message =
        format_string("%s %s, which a copy in %s may still be writing", user, memory, stream.text);
    finding.advice = "a copy from pageable memory may return before its bytes reach the device: "
                     "call cudaStreamSynchronize(0) after it, or use cudaMemcpyAsync in the stream "
                     "that needs the data";
    finding_add_note(&finding, host_stack_locate(&awaited->point.issued_at), "the copy is here");
  } else {
    finding.message =
        format_string("%s %s, with nothing to order that after its allocation in %s", user, memory,
                      awaited->is_graph_memory ? "a graph" : stream.text);
    finding.advice = advise_on_allocation(awaited);
  }
  free(user);
  free(memory);
  note_launch(&finding, use);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

static const char *advise_on_free(const LifetimeEvent *event) {
  if (event->step == LIFETIME_FREED_BY_HOST)
    return "CUDA does not promise that cudaFree waits for work that uses a pool's memory: "
           "synchronise first, or call cudaFreeAsync in the stream of the last use";
  if (event->is_graph_memory)
    return "make the free depend on every node, and follow every stream, that uses the memory";
  return "free it in the stream of its last use, or order the free after that use with "
         "cudaEventRecord and cudaStreamWaitEvent";
}

void report_early_free(const LifetimeEvent *event, const ObjectUse *use, bool may_be_signalled) {
  bool by_host = event->step == LIFETIME_FREED_BY_HOST;
  Finding finding = {.kind = FINDING_USE_AFTER_FREE,
                     .warning = by_host || may_be_signalled,
                     .location = host_stack_locate(event->issued_at),
                     .partner = locate_use(use),
                     .advice = advise_on_free(event)};
  if (finding_repeats(&finding)) return;
  char *user = describe_use(use), *memory = object_describe(event->object);
  finding.message = format_string(
      "%s is freed %s%s, but %s it, and nothing orders the free after that", memory,
      by_host ? "" : "in ", by_host ? "by the host" : name_stream(event->order.stream).text, user);
  free(user);
  free(memory);
  finding_add_note(&finding, finding.partner, "the %s is here", use->writes ? "write" : "read");
  note_launch(&finding, use);
  object_add_notes(event->object, &finding);
  finding_report(&finding);
}

void report_free_before_allocation(const LifetimeEvent *event, const Awaited *awaited) {
  char *memory = object_describe(event->object);
  Finding finding = {
      .kind = FINDING_USE_BEFORE_ALLOCATION,
      .warning = true,
      .location = host_stack_locate(event->issued_at),
      .message = format_string("%s is freed in %s, with nothing to order that after its allocation",
                               memory, name_stream(event->order.stream).text),
      .advice = advise_on_allocation(awaited)};
  free(memory);
  object_add_notes(event->object, &finding);
  finding_report(&finding);
}
