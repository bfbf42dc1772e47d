// NumPy's .npy files: a magic string, a version, the length of a header that is a Python
// dictionary, and then the elements.
#include "frontend/kernel/npy.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 1 << 16, HEADER_ALIGNMENT = 64 };

typedef struct ArrayOrder {
  bool big_endian, fortran_order;
} ArrayOrder;

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t\n"); }

static bool is_quote(char character) { return character == '\'' || character == '"'; }

// The text of the key's value, or an empty text.
static const char *find_value(const char *header, const char *key) {
  for (const char *at = header; (at = strstr(at, key)); at++) {
    const char *end = at + strlen(key);
    if (at == header || !is_quote(at[-1]) || *end != at[-1]) continue;
    end = skip_blanks(end + 1);
    if (*end == ':') return skip_blanks(end + 1);
  }
  return "";
}

static char *parse_type(const char *text, Buffer *buffer, ArrayOrder *layout) {
  if (*text == '[') return format_string("its elements are records, not numbers");
  if (!is_quote(*text)) return format_string("its header has no 'descr'");
  char *code = copy_string(text + 1, strcspn(text + 1, "'\""));
  layout->big_endian = *code == '>';
  buffer->type = element_type_of_numpy(code + (*code && strchr("<>|=", *code)));
  char *error = buffer->type ? nullptr
                             : format_string("its element type '%.32s' is not a plain integer, "
                                             "float or bool",
                                             printable_text(code));
  free(code);
  return error;
}

static bool parse_shape(const char *text, Buffer *buffer) {
  if (*text != '(') return false;
  for (text = skip_blanks(text + 1); *text != ')';) {
    if (!isdigit((unsigned char)*text) || buffer->dimensions == MAX_DIMENSIONS) return false;
    char *end;
    buffer->shape[buffer->dimensions++] = strtoull(text, &end, 10);
    text = skip_blanks(end + (*end == 'L')); // as Python 2 wrote them
    if (*text != ',') return *text == ')';
    text = skip_blanks(text + 1);
  }
  return true;
}

static char *parse_header(const char *header, Buffer *buffer, ArrayOrder *layout) {
  const char *order = find_value(header, "fortran_order");
  layout->fortran_order = starts_with(order, "True");
  if (!layout->fortran_order && strncmp(order, "False", strlen("False")) != 0)
    return format_string("its header has no 'fortran_order'");
  if (!parse_shape(find_value(header, "shape"), buffer))
    return format_string("its header has no valid 'shape'");
  return parse_type(find_value(header, "descr"), buffer, layout);
}

static char *read_header(FILE *file, Buffer *buffer, ArrayOrder *layout) {
  uint8_t start[MAGIC_BYTES + 2];
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
    return format_string("%s", ferror(file) ? strerror(errno) : "it is not a NumPy .npy file");
  unsigned version = start[MAGIC_BYTES];
  if (version < 1 || version > 3) return format_string("its version, %u, is unknown", version);
  uint32_t length = 0;
  if (fread(&length, version == 1 ? 2 : 4, 1, file) != 1 || length > LONGEST_HEADER)
    return format_string("its header is damaged");
  char *header = allocate_zeroed(length + 1, 1);
  char *error = fread(header, 1, length, file) == length ? parse_header(header, buffer, layout)
                                                         : format_string("its header is cut short");
  free(header);
  return error;
}

static void swap_bytes(Buffer *buffer) {
  unsigned size = buffer->type->size;
  for (uint64_t i = 0; i < buffer->count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, buffer->bytes + i * size, size);
    bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    memcpy(buffer->bytes + i * size, &bits, size);
  }
}

static void put_in_c_order(Buffer *buffer) {
  unsigned size = buffer->type->size;
  uint8_t *ordered = allocate_zeroed(buffer->count, size);
  for (uint64_t from = 0; from < buffer->count; from++) {
    uint64_t to = 0, rest = from;
    for (unsigned axis = 0; axis < buffer->dimensions; rest /= buffer->shape[axis++])
      to = to * buffer->shape[axis] + rest % buffer->shape[axis];
    memcpy(ordered + to * size, buffer->bytes + from * size, size);
  }
  free(buffer->bytes);
  buffer->bytes = ordered;
}

char *npy_read(FILE *file, uint64_t size_limit, Buffer *buffer) {
  *buffer = (Buffer){};
  ArrayOrder layout = {};
  char *error = read_header(file, buffer, &layout);
  if (error) return error;
  if (!buffer_measure(buffer, size_limit))
    return format_string("it is larger than the limit of %" PRIu64 " bytes", size_limit);
  buffer->bytes = allocate_zeroed(buffer->count, buffer->type->size);
  uint64_t found = fread(buffer->bytes, buffer->type->size, buffer->count, file);
  if (found < buffer->count) {
    free(buffer->bytes);
    buffer->bytes = nullptr;
    return format_string("it is cut short: it holds %" PRIu64 " of its %" PRIu64 " elements", found,
                         buffer->count);
  }
  if (layout.big_endian) swap_bytes(buffer);
  if (layout.fortran_order) put_in_c_order(buffer);
  return nullptr;
}

static void write_header(FILE *file, const Buffer *buffer, const ElementType *type) {
  char header[MAX_DIMENSIONS * sizeof "18446744073709551615, " + 2 * (size_t)HEADER_ALIGNMENT];
  char *end = header + sprintf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                               type->size == 1 ? '|' : '<', type->numpy);
  for (unsigned i = 0; i < buffer->dimensions; i++)
    end += sprintf(end, "%s%" PRIu64, i ? ", " : "", buffer->shape[i]);
  end = stpcpy(end, buffer->dimensions == 1 ? ",), }" : "), }");
  int prefix = MAGIC_BYTES + 4, used = prefix + (int)(end - header) + 1;
  int length = (used + HEADER_ALIGNMENT - 1) / HEADER_ALIGNMENT * HEADER_ALIGNMENT - prefix;
  fprintf(file, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length & 0xff, length >> 8, length - 1, header);
}

void npy_write(FILE *file, const Buffer *buffer) {
  if (buffer->type->numpy) {
    write_header(file, buffer, buffer->type);
    fwrite(buffer->bytes, buffer->type->size, buffer->count, file);
    return;
  }
  write_header(file, buffer, element_type_named("f32"));
  for (const uint8_t *at = buffer->bytes; at < buffer->bytes + buffer_size(buffer); at += 2)
    fwrite((uint8_t[]){0, 0, at[0], at[1]}, sizeof(float), 1, file);
}
