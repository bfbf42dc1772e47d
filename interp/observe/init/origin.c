// Numbers origins, and puts uses of undefined data into words.
#include "interp/observe/init/origin.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/notice.h"

#include <inttypes.h>

// Correct programs can read any amount of undefined data and drop it. Past these numbers, origins
// no longer say which offset, and then which object, was read. Only a finding that has lost by it
// brings a note, so that those programs stay silent.
enum { MAX_EXACT_ORIGINS = 1 << 16, MAX_EXACT_SOURCES = 1 << 12 };

typedef enum SourceKind { FROM_VARIABLE, FROM_ABSENT_LANE, FROM_MEMORY } SourceKind;

typedef struct UndefinedSource {
  SourceKind kind;
  SourceLocation location;
  Object object;   // a copy, since the data may outlive it; of a variable, only the name
  uint32_t origin; // the one that has no offset
  bool is_merged;  // it also stands for other objects of this kind
  const char *call, *argument; // if a library read the memory
} Source;

typedef struct UndefinedOrigin {
  uint32_t source;
  int64_t offset; // or -1
} UndefinedOrigin;

typedef struct SourceKey {
  SourceLocation location;
  uint64_t identity;
  const char *argument;
} SourceKey;

struct SourceNumber {
  SourceKey key;
  uint32_t value;
};

static uint32_t add_origin(Origins *origins, uint32_t source, int64_t offset) {
  arrput(origins->all, ((UndefinedOrigin){source, offset}));
  return (uint32_t)arrlenu(origins->all);
}

static uint32_t find_source(Origins *origins, SourceKind kind, SourceLocation location,
                            const Object *object, const char *argument) {
  SourceKey key = {location, object->address * 4 + kind, argument};
  if (kind == FROM_MEMORY && arrlenu(origins->sources) >= MAX_EXACT_SOURCES &&
      hmgeti(origins->numbers, key) < 0)
    key.identity = object->kind * 4ULL + kind;
  ptrdiff_t at = hmgeti(origins->numbers, key);
  if (at >= 0) {
    Source *known = &origins->sources[origins->numbers[at].value];
    known->is_merged |= known->object.address != object->address;
    return origins->numbers[at].value;
  }
  uint32_t number = (uint32_t)arrlenu(origins->sources);
  Source source = {kind, location, *object, add_origin(origins, number, -1), .argument = argument};
  if (object->name) source.object.name = intern_string(object->name);
  arrput(origins->sources, source);
  hmput(origins->numbers, key, number);
  return number;
}

uint32_t origin_of_variable(Origins *origins, const Variable *variable) {
  Object object = {.address = (uintptr_t)variable->name, .name = variable->name};
  uint32_t source = find_source(origins, FROM_VARIABLE, variable->declared, &object, nullptr);
  return origins->sources[source].origin;
}

uint32_t origin_of_absent_lane(Origins *origins, SourceLocation shuffle) {
  static const Object NONE;
  uint32_t source = find_source(origins, FROM_ABSENT_LANE, shuffle, &NONE, nullptr);
  return origins->sources[source].origin;
}

static uint32_t origin_at(Origins *origins, uint32_t source, uint64_t offset) {
  if (arrlenu(origins->all) >= MAX_EXACT_ORIGINS) return origins->sources[source].origin;
  return add_origin(origins, source, (int64_t)offset);
}

uint32_t origin_of_memory(Origins *origins, SourceLocation read, const Object *object,
                          uint64_t offset) {
  return origin_at(origins, find_source(origins, FROM_MEMORY, read, object, nullptr), offset);
}

uint32_t origin_of_argument(Origins *origins, const RoutineEvent *call, const Region *region,
                            uint64_t offset) {
  uint32_t source = find_source(origins, FROM_MEMORY, host_stack_locate(call->issued_at),
                                region->object, region->argument);
  origins->sources[source].call = call->name;
  return origin_at(origins, source, offset);
}

static const Source *source_of(const Origins *origins, uint32_t origin) {
  return &origins->sources[origins->all[origin - 1].source];
}

bool origin_is_variable(const Origins *origins, uint32_t origin) {
  return source_of(origins, origin)->kind == FROM_VARIABLE;
}

bool origin_is_argument(const Origins *origins, uint32_t origin) {
  return source_of(origins, origin)->argument;
}

static bool is_global(const Source *source) {
  return source->kind == FROM_MEMORY && source->object.kind != OBJECT_SHARED &&
         source->object.kind != OBJECT_LOCAL;
}

// Adds the notes and the advice, and returns a phrase for the caller to free.
static char *explain_origin(const Origins *origins, uint32_t origin, Finding *finding) {
  const Source *source = source_of(origins, origin);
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
  else if (object->kind == OBJECT_DEVICE)
    finding->advice = "cudaMalloc does not clear memory: fill it with cudaMemset or cudaMemcpy "
                      "first, and check that their sizes are in bytes";
  else
    finding->advice = "write each element before it is read";
  int64_t offset = origins->all[origin - 1].offset;
  char *place = offset < 0 ? object_describe(object) : object_describe_place(object, offset);
  char *phrase = source->argument
                     ? format_string("an uninitialised value from argument %s of %s (%s)",
                                     source->argument, source->call, place)
                     : format_string("an uninitialised value from %s", place);
  free(place);
  return phrase;
}

// Follows a finding that explain_origin has worded.
static void note_lost_detail(const Origins *origins, uint32_t origin) {
  const Source *source = source_of(origins, origin);
  if (source->is_merged)
    notice_once("undefined data was read from more than %d objects or places, so that finding, and "
                "later ones, may name the wrong object",
                MAX_EXACT_SOURCES);
  if (source->kind == FROM_MEMORY && origins->all[origin - 1].offset < 0)
    notice_once("undefined data was read too often to remember each element, so that finding, and "
                "later ones, name only the object");
}

static void report_in_words(const Origins *origins, uint32_t origin, Finding *finding,
                            const char *before, const char *after) {
  if (source_of(origins, origin)->kind == FROM_ABSENT_LANE) finding->kind = FINDING_WARP_MASK;
  if (finding_repeats(finding)) return;
  char *value = explain_origin(origins, origin, finding);
  finding->message = format_string("thread " DIM3_FORMAT " %s %s%s", DIM3_FIELDS(finding->thread),
                                   before, value, after);
  free(value);
  finding_report(finding);
  note_lost_detail(origins, origin);
}

void report_use(const Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                unsigned lane, Use use, unsigned count) {
  static const char *const WORDS[][2] = {
      [USE_BRANCH] = {"branches on", ""},
      [USE_ADDRESS] = {"forms an address with", ""},
      [USE_SIZE] = {"takes", " as a size"},
      [USE_COLLECTIVE] = {"gives", " to an operation of its warp or block"},
      [USE_ARGUMENT] = {"passes", " to a library function"},
      [USE_PRINT] = {"prints", ""},
      [USE_STORE] = {"stores a result computed with", ""},
      [USE_UPDATE] = {"atomically updates", ""}};
  // Math functions and CUB branch on values that their callers then drop. What is kept still shows.
  if (use == USE_BRANCH && op->site->in_library && !is_global(source_of(origins, origin))) return;
  Finding finding = gang_finding(gang, op, lane, FINDING_UNINITIALIZED);
  finding.count = count;
  report_in_words(origins, origin, &finding, WORDS[use][0], WORDS[use][1]);
}

void warn_of_store_for_host(const Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                            unsigned lane) {
  Finding finding = gang_finding(gang, op, lane, FINDING_UNINITIALIZED);
  finding.warning = true;
  report_in_words(origins, origin, &finding, "copies", " to memory that the host reads");
}

void report_undefined_result(const Origins *origins, uint32_t origin, const char *through,
                             const HostStack *issued_at) {
  Finding finding = {.kind = FINDING_UNINITIALIZED,
                     .location = host_stack_locate(issued_at),
                     .partner = source_of(origins, origin)->location};
  if (finding_repeats(&finding)) return;
  char *value = explain_origin(origins, origin, &finding);
  finding.message = format_string("%s gives the host a result computed with %s", through, value);
  free(value);
  finding_report(&finding);
  note_lost_detail(origins, origin);
}

void warn_of_copy_to_host(const Origins *origins, uint32_t origin, const UndefinedCopy *copy) {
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
