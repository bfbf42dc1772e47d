// Names objects and places in them, for findings and traces.
#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/text.h"
#include "interp/memory/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const SPACE_NAMES[] = {
    [OBJECT_DEVICE] = "device",      [OBJECT_HEAP] = "device heap",
    [OBJECT_VARIABLE] = "device",    [OBJECT_CONSTANT] = "constant",
    [OBJECT_MANAGED] = "managed",    [OBJECT_PINNED] = "pinned",
    [OBJECT_SHARED] = "shared",      [OBJECT_LOCAL] = "local",
    [OBJECT_PARAMETER] = "parameter"};

static const char *noun_for(const Object *object) {
  if (object->kind == OBJECT_PARAMETER) return "block";
  if (object->is_lent) return "tensor";
  if (object->element_size) return "array";
  return object->name || object->kind >= OBJECT_SHARED ? "variable" : "allocation";
}

// How far the index is from the nearest one in range: 1 for the length itself, -1 for -1.
static int64_t distance_outside(int64_t index, int64_t length) {
  return index < 0 ? index : index >= length ? index - length + 1 : 0;
}

static int64_t elements_outside(const Object *object, int64_t offset) {
  int64_t element = object->element_size;
  if (!element || !object->size) return 0;
  return distance_outside(divide_down(offset, element), (int64_t)object->size / element);
}

// With nothing else to go by, the element next to either end was reached from the row at that end.
static int64_t likely_excess(const Object *object, int64_t offset) {
  int64_t outside = elements_outside(object, offset);
  return outside == 1 || outside == -1 ? outside : 0;
}

// Follows Variable.shape down to the part that holds an offset.
typedef struct Descent {
  const char *shape; // of the part that has been reached
  int64_t offset;    // within that part
  FILE *name;
} Descent;

static int64_t take_number(const char **text) {
  char *end;
  int64_t number = strtoll(*text, &end, 10);
  *text = end;
  return number;
}

// The excess is added to the last index.
static void enter_elements(Descent *descent, int64_t excess) {
  while (*descent->shape == '[') {
    descent->shape++;
    int64_t stride = take_number(&descent->shape), index = divide_down(descent->offset, stride);
    descent->shape++;
    descent->offset -= index * stride;
    fprintf(descent->name, "[%" PRId64 "]", *descent->shape == '[' ? index : index + excess);
  }
}

static const char *skip_member(const char *shape) {
  int depth = 0;
  do depth += (*shape == '(') - (*shape == ')');
  while (*++shape && depth);
  return shape;
}

// An array at either end of a structure also stands for what lies beyond that end.
static bool enter_member(Descent *descent, bool is_outside) {
  for (const char *member = descent->shape; *member == '('; member = skip_member(member)) {
    int name_length = (int)strcspn(member + 1, " ");
    const char *rest = member + 1 + name_length;
    int64_t offset = descent->offset - take_number(&rest), size = take_number(&rest);
    bool is_at_that_end = offset < 0 ? member == descent->shape : *skip_member(member) != '(';
    if (is_outside ? *rest != '[' || !is_at_that_end : distance_outside(offset, size)) continue;
    fprintf(descent->name, ".%.*s", name_length, member + 1);
    *descent = (Descent){rest, offset, descent->name};
    return true;
  }
  return false;
}

// `excess` says by how many elements the last index of an array lies outside its row.
static char *describe_element(const Object *object, int64_t offset, int64_t excess) {
  char *name;
  size_t length;
  Descent descent = {object->shape, offset, require_memory(open_memstream(&name, &length))};
  fputs(object->name, descent.name);
  char flat[sizeof "[4294967295]"] = "";
  if (object->element_size) snprintf(flat, sizeof flat, "[%" PRIu32 "]", object->element_size);
  if (!descent.shape) descent.shape = flat;
  bool is_array = *descent.shape == '[';
  if (is_array) descent.offset -= excess * object->element_size;
  enter_elements(&descent, excess);
  for (bool is_outside = !is_array && (uint64_t)offset >= object->size;
       enter_member(&descent, is_outside); is_outside = false)
    enter_elements(&descent, 0);
  fclose(descent.name);
  if (!descent.offset) return name;
  char *byte = format_string("byte %" PRId64 " of %s", descent.offset, name);
  free(name);
  return byte;
}

char *object_describe_place(const Object *object, int64_t offset) {
  if (!object->name)
    return format_string("byte %" PRId64 " of a %s %s", offset, SPACE_NAMES[object->kind],
                         noun_for(object));
  return describe_element(object, offset, likely_excess(object, offset));
}

char *object_describe_access(const Object *object, int64_t offset, RowClue clue, Dim3 thread) {
  bool is_inside = (uint64_t)offset < object->size;
  if (!object->name || is_inside || clue.kind == CLUE_NONE)
    return object_describe_place(object, offset);
  const uint32_t position[] = {thread.x, thread.y, thread.z};
  int64_t index = (int64_t)clue.addend + (clue.axis < 0 ? 0 : position[clue.axis]);
  int64_t excess = 0;
  if (clue.kind == CLUE_COLUMN) excess = distance_outside(index, clue.length);
  if (clue.kind == CLUE_ROW && !distance_outside(index, clue.length))
    excess = elements_outside(object, offset);
  return describe_element(object, offset, excess);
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
                     object->is_lent ? "first used"
                     : allocated     ? "allocated"
                                     : "declared");
  else
    finding_add_note(finding, made, "the object is %s", description);
  free(description);
  if (!object->freed) return;
  SourceLocation freed = object->released.file || !object->freed_at.frames[0]
                             ? object->released
                             : host_stack_locate(&object->freed_at);
  if (freed.file) finding_add_note(finding, freed, "it is freed here");
}
