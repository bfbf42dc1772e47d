// C's own types, and how to get at the parts and the bits of a value.
#include "interp/debugger/expression/expression.h"

#include "interp/base/containers.h"

#include <stdarg.h>
#include <string.h>

#define INTEGER(spelling, bits, has_sign)                                                          \
  {TYPE_INTEGER, VALUE_INT##bits, has_sign, .name = (spelling), .size = (bits) / 8}
#define REAL(spelling, format, bytes) {TYPE_REAL, format, .name = (spelling), .size = (bytes)}

const DebugType BOOL_TYPE = {TYPE_INTEGER, VALUE_BOOL, .name = "bool", .size = 1};
const DebugType CHAR_TYPE = {TYPE_INTEGER, VALUE_INT8, true, true, .name = "char", .size = 1};
const DebugType INT_TYPE = INTEGER("int", 32, true);
const DebugType UNSIGNED_TYPE = INTEGER("unsigned int", 32, false);
const DebugType LONG_TYPE = INTEGER("long", 64, true);
const DebugType UNSIGNED_LONG_TYPE = INTEGER("unsigned long", 64, false);
const DebugType FLOAT_TYPE = REAL("float", VALUE_FLOAT, 4);
const DebugType DOUBLE_TYPE = REAL("double", VALUE_DOUBLE, 8);

// The spellings of each are between bars.
static const struct {
  const char *spellings;
  const DebugType *type;
} BUILTIN_TYPES[] = {
    {"|void|", &(DebugType){.name = "void"}},
    {"|bool|", &BOOL_TYPE},
    {"|char|", &CHAR_TYPE},
    {"|signed char|int8_t|", &(DebugType)INTEGER("signed char", 8, true)},
    {"|unsigned char|uint8_t|", &(DebugType)INTEGER("unsigned char", 8, false)},
    {"|short|short int|int16_t|", &(DebugType)INTEGER("short", 16, true)},
    {"|unsigned short|uint16_t|", &(DebugType)INTEGER("unsigned short", 16, false)},
    {"|int|signed|signed int|int32_t|", &INT_TYPE},
    {"|unsigned|unsigned int|uint32_t|", &UNSIGNED_TYPE},
    {"|long|long int|long long|long long int|int64_t|ptrdiff_t|intptr_t|", &LONG_TYPE},
    {"|unsigned long|unsigned long long|unsigned long long int|uint64_t|size_t|uintptr_t|",
     &UNSIGNED_LONG_TYPE},
    {"|half|__half|", &(DebugType)REAL("__half", VALUE_HALF, 2)},
    {"|nv_bfloat16|__nv_bfloat16|", &(DebugType)REAL("__nv_bfloat16", VALUE_BFLOAT, 2)},
    {"|float|", &FLOAT_TYPE},
    {"|double|", &DOUBLE_TYPE}};

const DebugType *builtin_type(const char *name) {
  char between_bars[32];
  if (snprintf(between_bars, sizeof between_bars, "|%s|", name) >= (int)sizeof between_bars)
    return nullptr;
  for (size_t i = 0; i < COUNT_OF(BUILTIN_TYPES); i++)
    if (strstr(BUILTIN_TYPES[i].spellings, between_bars)) return BUILTIN_TYPES[i].type;
  return nullptr;
}

typedef struct Derivation {
  const DebugType *inner;
  uint64_t count; // all ones for a pointer
} Derivation;

static const DebugType *derive(Derivation key, DebugType type) {
  static struct {
    Derivation key;
    DebugType *value;
  } *derived;
  if (!hmget(derived, key))
    hmput(derived, key, memcpy(allocate_zeroed(1, sizeof type), &type, sizeof type));
  return hmget(derived, key);
}

const DebugType *pointer_to(const DebugType *type) {
  return derive((Derivation){type, UINT64_MAX},
                (DebugType){TYPE_POINTER, VALUE_POINTER, .size = 8, .inner = type});
}

const DebugType *array_of(const DebugType *element, uint64_t count) {
  DebugType array = {TYPE_ARRAY, .size = count * element->size, .inner = element, .count = count};
  return derive((Derivation){element, count}, array);
}

bool complain(Environment *environment, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(environment->error, sizeof environment->error, format, arguments);
  va_end(arguments);
  return false;
}

static Datum part_of(Datum whole, const DebugType *type, uint64_t offset) {
  return (Datum){type, whole.has_address, whole.address + offset,
                 .bytes = whole.bytes ? whole.bytes + offset : nullptr};
}

Datum datum_element(Datum array, uint64_t index) {
  return part_of(array, array.type->inner, index * array.type->inner->size);
}

Datum datum_member(Datum structure, const DebugMember *member) {
  Datum part = part_of(structure, member->type, member->bit_offset / 8);
  part.first_bit = member->bit_offset % 8;
  part.bit_count = member->bit_count;
  return part;
}

bool datum_find_member(Datum structure, const char *name, Datum *member) {
  const DebugType *type = structure.type;
  size_t count = type->kind == TYPE_STRUCTURE ? type->member_count : 0;
  for (size_t i = 0; i < count; i++)
    if (!strcmp(type->members[i].name, name)) {
      *member = datum_member(structure, &type->members[i]);
      return true;
    }
  for (size_t i = 0; i < count; i++)
    if (!*type->members[i].name &&
        datum_find_member(datum_member(structure, &type->members[i]), name, member))
      return true;
  return false;
}

static bool read_bytes(Environment *environment, Datum datum, void *to, size_t size) {
  if (datum.has_address) return environment->read(environment, datum.address, to, size);
  if (!datum.bytes && size > sizeof datum.bits)
    return complain(environment, "the program does not keep this value");
  memcpy(to, datum.bytes ?: (const uint8_t *)&datum.bits, size);
  return true;
}

bool datum_read(Environment *environment, Datum datum, void *to) {
  if (!datum.bit_count) return read_bytes(environment, datum, to, datum.type->size);
  uint64_t bits;
  return datum_bits(environment, datum, &bits) && memcpy(to, &bits, datum.type->size);
}

bool datum_bits(Environment *environment, Datum datum, uint64_t *bits) {
  if (!type_is_scalar(datum.type))
    return complain(environment, "this needs a number of at most 64 bits, or a pointer");
  unsigned width = datum.bit_count ?: 8 * (unsigned)datum.type->size;
  unsigned __int128 wide = 0;
  if (!read_bytes(environment, datum, &wide, (datum.first_bit + width + 7) / 8)) return false;
  uint64_t highest = (uint64_t)(wide >> datum.first_bit) << (64 - width);
  *bits = datum.type->is_signed ? (uint64_t)((int64_t)highest >> (64 - width))
                                : highest >> (64 - width);
  return true;
}

bool follow_reference(Environment *environment, Datum *datum) {
  uint64_t address;
  if (datum->type->kind != TYPE_REFERENCE) return true;
  if (!datum_bits(environment, *datum, &address)) return false;
  *datum = datum_at(datum->type->inner, address);
  return true;
}
