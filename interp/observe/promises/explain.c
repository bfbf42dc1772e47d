// The words of the warnings for broken promises.
#include "interp/observe/promises/explain.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/place.h"

#include <inttypes.h>

bool causes_have(const Cause *causes, Cause cause) {
  for (size_t i = 0; i < arrlenu(causes); i++)
    if (causes[i].kind == cause.kind &&
        ((causes[i].one == cause.one && causes[i].other == cause.other) ||
         (causes[i].one == cause.other && causes[i].other == cause.one)))
      return true;
  return false;
}

static Finding warning_for(Clash clash, FindingKind kind) {
  Finding finding = gang_finding(clash.gang, clash.access->op, clash.lane, kind);
  finding.warning = true;
  finding.partner = clash.write->location;
  return finding;
}

// The caller frees these.
static char *describe_place(Clash clash) {
  return launch_describe_place(clash.gang->block->launch, clash.access->object,
                               (int64_t)clash.offset);
}

static char *describe_pointer(const char *name) {
  return name ? format_string("the pointer %s", name) : format_string("another pointer");
}

void warn_of_restrict(Clash clash, Aliases aliases) {
  Finding finding = warning_for(clash, FINDING_RESTRICT);
  char *written = describe_pointer(aliases.written), *accessed = describe_pointer(aliases.accessed);
  char *place = describe_place(clash);
  finding.message = format_string(
      "thread " DIM3_FORMAT " %s %s through %s after it was written through %s, but %s is "
      "__restrict__ in %s",
      DIM3_FIELDS(finding.thread), clash.access->kind == ACCESS_READ ? "reads" : "writes", place,
      accessed, written, aliases.promised, aliases.function);
  finding.advice = "pass memory that does not overlap, or remove __restrict__; with it, nvcc may "
                   "swap the two accesses or reuse an old value";
  finding_add_note(&finding, finding.partner, "the write through %s is here", written);
  gang_add_launch_note(clash.gang, &finding);
  finding_report(&finding);
  free(place);
  free(written);
  free(accessed);
}

void warn_of_read_only_load(Clash clash) {
  Finding finding = warning_for(clash, FINDING_READ_ONLY_LOAD);
  char *place = describe_place(clash);
  finding.message = format_string("thread " DIM3_FORMAT " reads %s through the read-only cache "
                                  "after the same launch has written it",
                                  DIM3_FIELDS(finding.thread), place);
  free(place);
  finding.advice = "use a plain load; __ldg and ld.global.nc may give the old value, even after a "
                   "barrier or a fence";
  finding_add_note(&finding, finding.partner, "the write is here");
  finding_report(&finding);
}

void warn_of_shared_alias(Clash clash, const Site *first, const PointerOrigin *array,
                          const PointerOrigin *other) {
  Finding finding = warning_for(clash, FINDING_SHARED_ALIAS);
  SourceLocation read = finding.location;
  finding.location = clash.write->location;
  finding.partner = read;
  uint64_t index = clash.offset / (array->element_size ?: 1);
  finding.message = format_string(
      "the write to %s[%" PRIu64 "] replaces %s[%" PRIu64 "], which thread " DIM3_FORMAT
      " then reads: all extern __shared__ arrays start at the same address",
      other->name, clash.offset / (other->element_size ?: 1), array->name, index,
      DIM3_FIELDS(finding.thread));
  finding.advice = "declare one extern __shared__ array, and point the second into it past the end "
                   "of the first";
  finding_add_note(&finding, first->location, "%s[%" PRIu64 "] is written here", array->name,
                   index);
  finding_add_note(&finding, read, "and read here");
  finding_report(&finding);
}
