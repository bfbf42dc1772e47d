// The text of one --arg, read by the type of the kernel's parameter.
#include "frontend/kernel/argument.h"

#include "frontend/kernel/generate.h"
#include "frontend/kernel/npy.h"
#include "frontend/kernel/signature.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <errno.h>
#include <inttypes.h>

static const uint64_t LARGEST_BUFFER = 4ULL << 30;

static bool names_npy_file(const char *text) {
  const char *extension = strrchr(text, '.');
  return extension && !strcasecmp(extension, ".npy");
}

static char *read_buffer(const char *text, size_t index, Buffer *buffer) {
  if (!names_npy_file(text)) return buffer_generate(text, index, LARGEST_BUFFER, buffer);
  FILE *file = fopen(text, "rbe");
  if (!file) return format_string("%s", strerror(errno));
  char *error = npy_read(file, LARGEST_BUFFER, buffer);
  fclose(file);
  return error;
}

static void make_scalar(const ElementType *type, uint64_t bits, Buffer *buffer) {
  *buffer = (Buffer){.type = type, .count = 1, .bytes = allocate_zeroed(1, type->size)};
  memcpy(buffer->bytes, &bits, type->size);
}

static char *read_scalar(const Parameter *parameter, const ElementType *declared, const char *text,
                         Buffer *buffer) {
  if (parameter->type == VALUE_POINTER) {
    if (strcmp(text, "null") != 0)
      return format_string("it needs a buffer such as '%s[256]', a .npy file, or null",
                           declared ? declared->name : "f32");
    make_scalar(element_type_named("u64"), 0, buffer);
    return nullptr;
  }
  const ElementType *type = declared ?: element_type_of_value(parameter->type);
  if (!type)
    return format_string("it needs its bytes, as a buffer such as 'u8[%u]'", parameter->size);
  uint64_t bits;
  if (!element_parse(type, text, !declared, &bits))
    return format_string("it is not a value of type %s", type->name);
  make_scalar(type, bits, buffer);
  return nullptr;
}

// The sign may differ, and a pointer to bytes may point to anything.
static bool suits_pointer(const ElementType *declared, const ElementType *given) {
  return !declared || declared->value_type == given->value_type ||
         declared->value_type == VALUE_INT8;
}

static char *read_for_parameter(const Kernel *kernel, size_t index, const char *text,
                                Argument *argument) {
  const Parameter *parameter = &kernel->parameters[index];
  const ElementType *declared = parameter_element_type(kernel, index);
  Buffer *buffer = &argument->buffer;
  if (!names_npy_file(text) && !strchr(text, '['))
    return read_scalar(parameter, declared, text, buffer);
  if (element_type_of_value(parameter->type))
    return format_string("it needs a number, not a buffer");
  char *error = read_buffer(text, index, buffer);
  if (error) return error;
  argument->by_pointer = parameter->type == VALUE_POINTER;
  if (argument->by_pointer && !suits_pointer(declared, buffer->type))
    return format_string("its elements are %s, not %s", buffer->type->name, declared->name);
  if (!argument->by_pointer && buffer_size(buffer) != parameter->size)
    return format_string("it has %" PRIu64 " bytes, not %u", buffer_size(buffer), parameter->size);
  return nullptr;
}

char *argument_read(const Kernel *kernel, size_t index, const char *text, Argument *argument) {
  *argument = (Argument){};
  char *problem = read_for_parameter(kernel, index, text, argument);
  if (!problem) return nullptr;
  char *parameter = parameter_text(kernel, index);
  char *error = format_string("bad --arg '%s' for argument %zu of %s (%s): %s", text, index,
                              kernel->name, parameter, problem);
  free(parameter);
  free(problem);
  return error;
}
