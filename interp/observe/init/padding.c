// Kernels often compute on the padding after their data, since it is simpler than leaving it out,
// and store results that nobody wants. Such a store is reported only if its result is used: by a
// kernel, or by a copy to the host. If nothing reads the object at all, then nothing shows which
// results were wanted, and the store is reported when the object ends.
#include "interp/base/containers.h"
#include "interp/observe/init/checker.h"
#include "interp/observe/init/uses.h"

// A cudaMemset that is given a count of elements for bytes writes at most half of an allocation.
bool looks_like_padding(const Object *object, const Contents *contents, uint64_t place) {
  if (object->kind != OBJECT_DEVICE && object->kind != OBJECT_SHARED) return false;
  bool ends_vector =
      contents->vector_bytes &&
      contents_state(contents, place - place % contents->vector_bytes) == BYTE_DEFINED;
  return ends_vector || contents->has_row_gaps ||
         (object->kind == OBJECT_DEVICE && contents->defined_bytes > contents->size / 2);
}

uint32_t judge_stored_result(Checker *checker, const Gang *gang, const Access *access,
                             unsigned lane, uint32_t origin) {
  Origins *origins = &checker->origins;
  if (!origin_details(origins, origin)->is_padding || access->object->kind != OBJECT_DEVICE ||
      access->flags.atomic) {
    report_use(origins, origin, gang, access->op, lane, USE_STORE, 1);
    return 0;
  }
  origin = origin_after_use(origins, origin, gang, access->op, lane, USE_STORE);
  Contents *contents = contents_of(access->object);
  if (!contents->has_unread_result) hmput(checker->unread_results, access->object, origin);
  contents->has_unread_result = true;
  return origin;
}

void note_results_are_read(Checker *checker, Object *object) {
  Contents *contents = object->shadow[SHADOW_INIT];
  if (!contents || !contents->has_unread_result) return;
  contents->has_unread_result = false;
  (void)hmdel(checker->unread_results, object);
}

void report_unread_result(Checker *checker, Object *object) {
  const Contents *contents = object->shadow[SHADOW_INIT];
  if (!contents || !contents->has_unread_result) return;
  report_deferred_use(&checker->origins, hmget(checker->unread_results, object), nullptr);
  note_results_are_read(checker, object);
}
