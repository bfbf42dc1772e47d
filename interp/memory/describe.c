// Names objects and places in them, for findings and traces.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/memory/memory.h"

#include <inttypes.h>

static const char *const SPACE_NAMES[] = {
    [OBJECT_DEVICE] = "device",      [OBJECT_HEAP] = "device heap",
    [OBJECT_VARIABLE] = "device",    [OBJECT_CONSTANT] = "constant",
    [OBJECT_MANAGED] = "managed",    [OBJECT_PINNED] = "pinned",
    [OBJECT_SHARED] = "shared",      [OBJECT_LOCAL] = "local",
    [OBJECT_PARAMETER] = "parameter"};

static const char *noun_for(const Object *object) {
  if (object->kind == OBJECT_PARAMETER) return "block";
  if (object->element_size) return "array";
  return object->name || object->kind >= OBJECT_SHARED ? "variable" : "allocation";
}

char *object_describe_place(const Object *object, int64_t offset) {
  if (!object->name)
    return format_string("byte %" PRId64 " of a %s %s", offset, SPACE_NAMES[object->kind],
                         noun_for(object));
  int64_t element = object->element_size;
  if (element && offset % element == 0)
    return format_string("%s[%" PRId64 "]", object->name, offset / element);
  if (element && offset > 0)
    return format_string("byte %" PRId64 " of %s[%" PRId64 "]", offset % element, object->name,
                         offset / element);
  return offset ? format_string("byte %" PRId64 " of %s", offset, object->name)
                : format_string("%s", object->name);
}

char *object_describe(const Object *object) {
  return format_string("%s %" PRIu64 "-byte %s %s%s%s", object->name ? "the" : "a", object->size,
                       SPACE_NAMES[object->kind], noun_for(object), object->name ? " " : "",
                       object->name ? object->name : "");
}

void object_add_notes(const Object *object, Finding *finding) {
  char *description = object_describe(object);
  bool allocated = !object->name && object->kind < OBJECT_SHARED;
  SourceLocation made = object->declared.file || !object->allocated.frames[0]
                            ? object->declared
                            : host_stack_locate(&object->allocated);
  if (made.file)
    finding_add_note(finding, made, "%s is %s here", description,
                     allocated ? "allocated" : "declared");
  else
    finding_add_note(finding, made, "the object is %s", description);
  free(description);
  if (!object->freed) return;
  SourceLocation freed = object->released.file || !object->freed_at.frames[0]
                             ? object->released
                             : host_stack_locate(&object->freed_at);
  if (freed.file) finding_add_note(finding, freed, "it is freed here");
}
