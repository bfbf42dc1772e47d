// Finds and reports the allocations that were never freed.
#include "runtime/memory/leaks.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/library/heap.h"
#include "interp/report/notice.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/reachable.h"

// Arrays are stb_ds arrays.
typedef struct Survey {
  Allocation **live; // retained
  Object **unfreed;
  Allocation **owners; // for each of those; null if device code allocated it
  bool *held;          // likewise
} Survey;

static void add_unfreed(Survey *survey, Object *object, Allocation *owner) {
  arrput(survey->unfreed, object);
  arrput(survey->owners, owner);
  arrput(survey->held, owner && owner->was_held_at_exit);
}

// `heap` is what device code has allocated.
static Survey take_survey(Object *const *heap) {
  Survey survey = {.live = allocations_live(nullptr)};
  Object **variables = nullptr;
  for (size_t i = 0; i < arrlenu(survey.live); i++) {
    Allocation *allocation = survey.live[i];
    if (allocation->kind == ALLOCATION_VARIABLE) arrput(variables, allocation->object);
    if (allocation_needs_free(allocation)) add_unfreed(&survey, allocation->object, allocation);
  }
  for (size_t i = 0; i < arrlenu(heap); i++) add_unfreed(&survey, heap[i], nullptr);
  api_lock();
  reachable_find(survey.unfreed, variables, survey.held);
  api_unlock();
  arrfree(variables);
  return survey;
}

static void end_survey(Survey *survey) {
  for (size_t i = 0; i < arrlenu(survey->live); i++) allocation_release(survey->live[i]);
  arrfree(survey->live);
  arrfree(survey->unfreed);
  arrfree(survey->owners);
  arrfree(survey->held);
}

void leaks_note_what_is_held(void) {
  if (devices_have_failed()) return;
  Survey survey = take_survey(nullptr);
  for (size_t i = 0; i < arrlenu(survey.unfreed); i++)
    survey.owners[i]->was_held_at_exit = survey.held[i];
  end_survey(&survey);
}

static void report_leak(const Object *object, const Allocation *allocation, bool is_held) {
  char *description = object_describe(object);
  SourceLocation location = allocation ? host_stack_locate(&object->allocated) : object->declared;
  if (allocation && !location.file)
    notice_once("to see where a leak was allocated, compile the host code with -g");
  findings_count_leak(object->size);
  finding_report(&(Finding){
      .kind = FINDING_LEAK,
      .warning = is_held,
      .location = location,
      .message = format_string("%s is never freed%s", description,
                               is_held ? ", though a global variable holds it to the end" : ""),
      .advice = allocation_how_to_free(object, allocation)});
  free(description);
}

void leaks_report(void) {
  // After a fault every cudaFree fails, through no fault of its caller.
  if (devices_have_failed()) return;
  Object **heap = nullptr;
  for (int device = 0; device < device_count(); device++) {
    Object **own = heap_take_all((unsigned)device);
    for (size_t i = 0; i < arrlenu(own); i++) arrput(heap, own[i]);
    arrfree(own);
  }
  Survey survey = take_survey(heap);
  // Errors come first, since a line that has one gets no warning too.
  for (int is_held = false; is_held <= true; is_held++)
    for (size_t i = 0; i < arrlenu(survey.unfreed); i++)
      if (survey.held[i] == is_held) report_leak(survey.unfreed[i], survey.owners[i], is_held);
  end_survey(&survey);
  arrfree(heap);
}
