// The buffers that --arg spells out.
#include "frontend/kernel/generate.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/trace/number.h"

#include <inttypes.h>
#include <math.h>

enum { RANDOM_INTEGER_BOUND = 100 };

static void set_element(Buffer *buffer, uint64_t index, uint64_t bits) {
  memcpy(buffer->bytes + index * buffer->type->size, &bits, buffer->type->size);
}

// POSIX fixes erand48's sequence, so it is the same on every host.
static void fill_random(Buffer *buffer, uint64_t seed) {
  const ElementType *type = buffer->type;
  unsigned short state[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
  erand48(state); // the first numbers of neighbouring seeds are alike
  for (uint64_t i = 0; i < buffer->count; i++) {
    double value = erand48(state);
    // Cut to the type's precision, or it could round up to 1.
    int bits = type->value_type == VALUE_BFLOAT ? 8 : type->size == 2 ? 11 : 24;
    if (!type_is_real(type->value_type))
      value *= RANDOM_INTEGER_BOUND;
    else if (type->value_type != VALUE_DOUBLE)
      value = ldexp(floor(ldexp(value, bits)), -bits);
    set_element(buffer, i, element_from_real(type, value));
  }
}

// One value stands for all.
static char *fill_from_list(Buffer *buffer, char *list) {
  uint64_t given = 0, bits = 0;
  for (; list; given++) {
    const char *text = strsep(&list, ",");
    if (!element_parse(buffer->type, text, false, &bits))
      return format_string("'%s' is not %sa value of type %s", text,
                           given || list ? "" : "iota, random or ", buffer->type->name);
    if (given < buffer->count) set_element(buffer, given, bits);
  }
  if (given != 1 && given != buffer->count)
    return format_string("it has %" PRIu64 " elements, but %" PRIu64 " values are given",
                         buffer->count, given);
  for (uint64_t i = given; i < buffer->count; i++) set_element(buffer, i, bits);
  return nullptr;
}

static char *fill(Buffer *buffer, char *contents, uint64_t seed) {
  if (!strcmp(contents, "random")) {
    fill_random(buffer, seed);
  } else if (!strcmp(contents, "iota")) {
    for (uint64_t i = 0; i < buffer->count; i++)
      set_element(buffer, i, element_from_real(buffer->type, (double)i));
  } else {
    return fill_from_list(buffer, contents);
  }
  return nullptr;
}

static char *parse_shape(Buffer *buffer, char *list, uint64_t size_limit) {
  while (list) {
    const char *text = strsep(&list, ",");
    if (buffer->dimensions == MAX_DIMENSIONS) return format_string("it has too many dimensions");
    if (!element_parse(element_type_named("u64"), text, false,
                       &buffer->shape[buffer->dimensions++]))
      return format_string("'%s' is not a length", text);
  }
  if (buffer_measure(buffer, size_limit)) return nullptr;
  return format_string("it is larger than the limit of %" PRIu64 " bytes", size_limit);
}

static char *generate(char *rest, uint64_t seed, uint64_t size_limit, Buffer *buffer) {
  const char *name = strsep(&rest, "[");
  char *shape = strsep(&rest, "]");
  if (!rest || (*rest && *rest != '='))
    return format_string("a buffer is written as f32[256] or f32[256]=iota");
  buffer->type = element_type_named(name);
  if (!buffer->type)
    return format_string("'%s' is none of the types i8, i16, i32, i64, u8, u16, u32, u64, f16, "
                         "bf16, f32, f64 and bool",
                         name);
  char *error = parse_shape(buffer, shape, size_limit);
  if (error) return error;
  buffer->bytes = allocate_zeroed(buffer->count, buffer->type->size);
  return *rest ? fill(buffer, rest + 1, seed) : nullptr;
}

char *buffer_generate(const char *text, uint64_t seed, uint64_t size_limit, Buffer *buffer) {
  *buffer = (Buffer){};
  char *copy = format_string("%s", text);
  char *error = generate(copy, seed, size_limit, buffer);
  free(copy);
  if (error) {
    free(buffer->bytes);
    buffer->bytes = nullptr;
  }
  return error;
}
