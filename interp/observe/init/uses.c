// Puts uses of undefined data into words, once for each cause.
#include "interp/observe/init/uses.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/init/contents.h"
#include "interp/report/notice.h"

#include <inttypes.h>

// What one correction mends: a variable, an allocation or a shuffle.
typedef struct UndefinedCause {
  SourceLocation location;
  uint64_t identity;
  uint64_t is_warning;
} UndefinedCause;

struct KnownCause {
  UndefinedCause key;
  SourceLocation value; // of its finding
};

static bool is_global(const UndefinedSource *source) {
  return source->kind == FROM_MEMORY && !object_is_private(&source->object);
}

static UndefinedCause cause_of(const UndefinedSource *source, bool is_warning) {
  const Object *object = &source->object;
  if (is_global(source))
    return (UndefinedCause){.identity = object->address, .is_warning = is_warning};
  return (UndefinedCause){object->declared.file ? object->declared : source->location,
                          (uintptr_t)object->name, is_warning};
}

static bool has_error(Origins *origins, uint32_t origin) {
  UndefinedCause cause = cause_of(origin_source(origins, origin), false);
  return hmgeti(origins->causes, cause) >= 0;
}

// Like finding_repeats, but a later use of the same cause also counts for the first.
static bool cause_repeats(Origins *origins, uint32_t origin, const Finding *finding) {
  UndefinedCause cause = cause_of(origin_source(origins, origin), finding->warning);
  if (hmgeti(origins->causes, cause) < 0) hmput(origins->causes, cause, finding->location);
  if (finding_repeats_cause(finding, hmget(origins->causes, cause), finding->partner)) return true;
  hmput(origins->causes, cause, finding->location);
  return false;
}

// Adds the notes and the advice, and returns a phrase for the caller to free.
static char *explain_origin(const Origins *origins, uint32_t origin, Finding *finding) {
  const UndefinedSource *source = origin_source(origins, origin);
  const Object *object = &source->object;
  if (source->kind == FROM_ABSENT_LANE) {
    finding_add_note(finding, source->location,
                     "this shuffle reads a lane that is not in its mask, or has exited");
    finding->advice = "let every lane of the warp take part, with a neutral value where it has no "
                      "data; or use the result only where the source lane is in the mask";
    return format_string("a value shuffled from an absent lane");
  }
  if (source->kind == FROM_VARIABLE) {
    const char *name = object->name ? object->name : "a variable";
    finding_add_note(finding, source->location, "%s is declared here with no value", name);
    finding->advice = "give the variable a value where it is declared, or on every path to its use";
    return format_string("an uninitialised value from %s", name);
  }
  if (source->argument)
    finding_add_note(finding, source->location, "%s was not wholly defined when %s read it here",
                     source->argument, source->call);
  else
    finding_add_note(finding, source->location, "nothing had written it when it was read here");
  object_add_notes(object, finding);
  if (object->kind == OBJECT_SHARED)
    finding->advice = "shared memory is not cleared: write each element that the block reads, then "
                      "call __syncthreads()";
  else if (object->is_lent)
    finding->advice = "an empty tensor is not cleared: make it with zeros, or write each element "
                      "before it is read";
  else if (object->kind == OBJECT_DEVICE)
    finding->advice = "cudaMalloc does not clear memory: fill it with cudaMemset or cudaMemcpy "
                      "first, and check that their sizes are in bytes";
  else if (host_reads_unseen(object))
    finding->advice = "managed and pinned memory is often zero, but CUDA does not promise that: "
                      "fill it first, on the host or with cudaMemset";
  else
    finding->advice = "write each element before it is read";
  int64_t offset = origin_details(origins, origin)->offset;
  char *place = offset < 0 ? object_describe(object)
                           : pointer_describe_place(source->pointer, object, offset);
  char *phrase = source->argument
                     ? format_string("an uninitialised value from argument %s of %s (%s)",
                                     source->argument, source->call, place)
                     : format_string("an uninitialised value from %s", place);
  free(place);
  return phrase;
}

// Follows a finding that explain_origin has worded.
static void note_lost_detail(const Origins *origins, uint32_t origin) {
  const UndefinedSource *source = origin_source(origins, origin);
  if (source->is_merged)
    notice_once("undefined data was read from more than %d objects or places, so that finding, and "
                "later ones, may name the wrong object",
                MAX_EXACT_SOURCES);
  if (source->kind == FROM_MEMORY && origin_details(origins, origin)->offset < 0)
    notice_once("undefined data was read too often to remember each element, so that finding, and "
                "later ones, name only the object");
}

// The note may be null. It says where the result of a deferred use went.
static void report_in_words(Origins *origins, uint32_t origin, Finding finding, Use use,
                            SourceLocation later, const char *note) {
  static const char *const WORDS[][2] = {
      [USE_BRANCH] = {"branches on", ""},
      [USE_ADDRESS] = {"forms an address with", ""},
      [USE_SIZE] = {"takes", " as a size"},
      [USE_COLLECTIVE] = {"gives", " to an operation of its warp or block"},
      [USE_ARGUMENT] = {"passes", " to a library function"},
      [USE_PRINT] = {"prints", ""},
      [USE_STORE] = {"stores a result computed with", ""},
      [USE_UPDATE] = {"atomically updates", ""},
      [USE_COPY_FOR_HOST] = {"copies", " to memory that the host reads"}};
  if (origin_source(origins, origin)->kind == FROM_ABSENT_LANE) finding.kind = FINDING_WARP_MASK;
  finding.warning = use == USE_COPY_FOR_HOST || origin_is_host_memory(origins, origin);
  if (cause_repeats(origins, origin, &finding)) return;
  char *value = explain_origin(origins, origin, &finding);
  if (note) finding_add_note(&finding, later, "%s", note);
  finding.message = format_string("thread " DIM3_FORMAT " %s %s%s", DIM3_FIELDS(finding.thread),
                                  WORDS[use][0], value, WORDS[use][1]);
  free(value);
  finding_report(&finding);
  note_lost_detail(origins, origin);
}

// Math functions and CUB branch on values that their callers then drop. What is kept still shows.
bool use_is_excused(const Origins *origins, uint32_t origin, const Op *op, Use use) {
  return use == USE_BRANCH && op->site->in_library && !is_global(origin_source(origins, origin));
}

static Finding finding_of(const DeferredUse *deferred) {
  Finding finding = deferred->finding;
  finding.launched_at = &deferred->launched_at;
  return finding;
}

void report_use(Origins *origins, uint32_t origin, const Gang *gang, const Op *op, unsigned lane,
                Use use, unsigned count) {
  if (use_is_excused(origins, origin, op, use)) return;
  const DeferredUse *deferred = origin_deferred_use(origins, origin);
  Finding finding =
      deferred ? finding_of(deferred) : gang_finding(gang, op, lane, FINDING_UNINITIALIZED);
  finding.count = count;
  if (deferred)
    report_in_words(origins, origin, finding, deferred->use, gang_user_location(gang, op),
                    "the result is used here");
  else
    report_in_words(origins, origin, finding, use, (SourceLocation){}, nullptr);
}

void report_deferred_use(Origins *origins, uint32_t origin, const HostStack *copied_at) {
  const DeferredUse *deferred = origin_deferred_use(origins, origin);
  report_in_words(origins, origin, finding_of(deferred), deferred->use,
                  copied_at ? host_stack_locate(copied_at) : (SourceLocation){},
                  copied_at ? "the result is copied to the host here" : nullptr);
}

// A copy of such data adds nothing to an error about its cause. And tests of bandwidth move
// managed and pinned memory about that nothing has written.
static bool copy_needs_warning(Origins *origins, uint32_t origin) {
  return !has_error(origins, origin) && !origin_is_host_memory(origins, origin);
}

void warn_of_store_for_host(Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                            unsigned lane) {
  if (copy_needs_warning(origins, origin))
    report_use(origins, origin, gang, op, lane, USE_COPY_FOR_HOST, 1);
}

void report_undefined_result(const Origins *origins, uint32_t origin, const char *through,
                             const HostStack *issued_at) {
  Finding finding = {.kind = FINDING_UNINITIALIZED,
                     .warning = origin_is_host_memory(origins, origin),
                     .location = host_stack_locate(issued_at),
                     .partner = origin_source(origins, origin)->location};
  if (finding_repeats(&finding)) return;
  char *value = explain_origin(origins, origin, &finding);
  finding.message = format_string("%s gives the host a result computed with %s", through, value);
  free(value);
  finding_report(&finding);
  note_lost_detail(origins, origin);
}

void warn_of_copy_to_host(Origins *origins, uint32_t origin, const UndefinedCopy *copy) {
  if (origin ? !copy_needs_warning(origins, origin) : host_reads_unseen(copy->from)) return;
  Finding finding = {.kind = FINDING_UNINITIALIZED, .warning = true};
  finding.location = host_stack_locate(copy->issued_at);
  if (finding_repeats(&finding)) return;
  char *place = object_describe_place(copy->from, (int64_t)copy->first_undefined);
  char *value = origin ? explain_origin(origins, origin, &finding) : nullptr;
  finding.message = format_string("%" PRIu64 " of the %" PRIu64
                                  " bytes copied to the host are undefined: %s %s%s",
                                  copy->undefined_bytes, copy->bytes, place,
                                  value ? "holds " : "was never written", value ? value : "");
  if (!origin) {
    object_add_notes(copy->from, &finding);
    finding.advice = "this is harmless if the host does not use those bytes; else check that the "
                     "grid covers the whole output, and that the launch succeeded";
  }
  free(value);
  free(place);
  finding_report(&finding);
  if (origin) note_lost_detail(origins, origin);
}
