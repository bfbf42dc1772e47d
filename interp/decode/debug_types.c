// Reads the types of variables from the debug information, for the debugger.
#include "interp/base/text.h"
#include "interp/decode/loaded.h"

#include <dwarf.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { TYPE_BASE = 5, TYPE_ELEMENTS = 6, ENUMERATOR_NAME = 0, RANGE_COUNT = 0 };

static const DebugType VOID = {.name = "void"};

// LLVM's C interface has no getters for some fields, which are not operands either.
bool read_printed_number(LLVMValueRef node, const char *before, uint64_t *number) {
  char *printed = LLVMPrintValueToString(node), *found = strstr(printed, before);
  if (found) *number = strtoull(found + strlen(before), nullptr, 10);
  LLVMDisposeMessage(printed);
  return found;
}

static unsigned tag_of(LLVMValueRef node) { return LLVMGetDINodeTag(LLVMValueAsMetadata(node)); }

static const char *name_of_type(LLVMValueRef node) {
  size_t length;
  const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(node), &length);
  return intern_counted(length ? name : "", length);
}

static void make_integer(DebugType *type, bool is_signed) {
  type->kind = type->size && type->size <= 16 ? TYPE_INTEGER : TYPE_VOID;
  type->is_signed = is_signed;
  type->number = type->size == 1   ? VALUE_INT8
                 : type->size == 2 ? VALUE_INT16
                 : type->size == 4 ? VALUE_INT32
                 : type->size == 8 ? VALUE_INT64
                                   : VALUE_BYTES;
}

static void make_real(DebugType *type) {
  type->kind = type->size <= 8 ? TYPE_REAL : TYPE_VOID;
  type->number = type->size == 8            ? VALUE_DOUBLE
                 : type->size == 4          ? VALUE_FLOAT
                 : strstr(type->name, "bf") ? VALUE_BFLOAT
                                            : VALUE_HALF;
}

static void read_basic_type(LLVMValueRef node, DebugType *type) {
  char *printed = LLVMPrintValueToString(node);
  const char *encoding = strstr(printed, "DW_ATE_") ?: "";
  if (starts_with(encoding, "DW_ATE_float"))
    make_real(type);
  else
    make_integer(type, starts_with(encoding, "DW_ATE_signed"));
  if (starts_with(encoding, "DW_ATE_boolean")) type->number = VALUE_BOOL;
  type->is_character = !strcmp(type->name, "char");
  LLVMDisposeMessage(printed);
}

static void keep_members(Module *module, DebugType *type, DebugMember *members) {
  type->member_count = arrlenu(members);
  type->members = module_copy(module, members, arrlenu(members) * sizeof *members);
  arrfree(members);
}

static void read_enumeration(Module *module, LLVMValueRef node, DebugType *type) {
  LLVMValueRef elements = node_operand(node, TYPE_ELEMENTS), element;
  make_integer(type, read_debug_type(module, node_operand(node, TYPE_BASE))->is_signed);
  DebugMember *members = nullptr;
  for (unsigned i = 0; (element = node_operand(elements, i)); i++) {
    DebugMember member = {.name = node_string(element, ENUMERATOR_NAME)};
    if (read_printed_number(element, "value: ", &member.bit_offset)) arrput(members, member);
  }
  keep_members(module, type, members);
}

static void read_structure(Module *module, LLVMValueRef node, DebugType *type) {
  if (!strcmp(type->name, "__half") || !strcmp(type->name, "__nv_bfloat16")) {
    type->size = sizeof(uint16_t);
    return make_real(type);
  }
  type->lacks_members = LLVMDITypeGetFlags(LLVMValueAsMetadata(node)) & LLVMDIFlagFwdDecl;
  type->kind = TYPE_STRUCTURE;
  LLVMValueRef elements = node_operand(node, TYPE_ELEMENTS), element;
  DebugMember *members = nullptr;
  for (unsigned i = 0; (element = node_operand(elements, i)); i++) {
    if (tag_of(element) != DW_TAG_member && tag_of(element) != DW_TAG_inheritance) continue;
    LLVMMetadataRef field = LLVMValueAsMetadata(element);
    LLVMDIFlags flags = LLVMDITypeGetFlags(field);
    if (flags & (LLVMDIFlagStaticMember | LLVMDIFlagVirtual | LLVMDIFlagArtificial)) continue;
    DebugMember member = {name_of_type(element),
                          read_debug_type(module, node_operand(element, TYPE_BASE)),
                          LLVMDITypeGetOffsetInBits(field),
                          flags & LLVMDIFlagBitField ? LLVMDITypeGetSizeInBits(field) : 0};
    // What a lambda has captured as `this`.
    if (!strcmp(member.name, "__this")) member.name = intern_string("this");
    arrput(members, member);
  }
  keep_members(module, type, members);
}

static const DebugType *array_of(Module *module, const DebugType *element, uint64_t count) {
  DebugType array = {TYPE_ARRAY, .size = count * element->size, .inner = element, .count = count};
  return module_copy(module, &array, sizeof array);
}

// An array's node stands for all of its dimensions.
static const DebugType *read_array(Module *module, LLVMValueRef node, unsigned dimension) {
  LLVMValueRef range = node_operand(node_operand(node, TYPE_ELEMENTS), dimension);
  if (!range) return read_debug_type(module, node_operand(node, TYPE_BASE));
  LLVMValueRef count = node_operand(range, RANGE_COUNT);
  bool is_known = count && LLVMIsAConstantInt(count) && LLVMConstIntGetSExtValue(count) > 0;
  return array_of(module, read_array(module, node, dimension + 1),
                  is_known ? LLVMConstIntGetZExtValue(count) : 0);
}

// A type is known before its parts are read, since they may point back to it.
static const DebugType *read_new_type(Module *module, LLVMValueRef node) {
  DebugType *type = module_allocate(module, sizeof *type);
  hmput(module->debug_types, node, type);
  type->name = name_of_type(node);
  type->size = LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(node)) / 8;
  switch (tag_of(node)) {
  case DW_TAG_base_type: read_basic_type(node, type); break;
  case DW_TAG_enumeration_type: read_enumeration(module, node, type); break;
  case DW_TAG_structure_type:
  case DW_TAG_class_type:
  case DW_TAG_union_type: read_structure(module, node, type); break;
  case DW_TAG_pointer_type:
  case DW_TAG_reference_type:
  case DW_TAG_rvalue_reference_type:
    *type = (DebugType){tag_of(node) == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE,
                        VALUE_POINTER, .size = sizeof(uint64_t)};
    type->inner = read_debug_type(module, node_operand(node, TYPE_BASE));
    break;
  case DW_TAG_subroutine_type: type->name = "function"; break;
  default: break;
  }
  return type;
}

const DebugType *read_debug_type(Module *module, LLVMValueRef node) {
  if (!node) return &VOID;
  const DebugType *type = hmget(module->debug_types, node);
  if (type) return type;
  switch (tag_of(node)) {
  case DW_TAG_typedef:
  case DW_TAG_const_type:
  case DW_TAG_volatile_type:
  case DW_TAG_atomic_type:
  case DW_TAG_restrict_type: type = read_debug_type(module, node_operand(node, TYPE_BASE)); break;
  case DW_TAG_array_type: type = read_array(module, node, 0); break;
  default: return read_new_type(module, node);
  }
  hmput(module->debug_types, node, type);
  return type;
}

static const DebugType *find_type(const Module *module, const char *name) {
  for (size_t i = 0; i < hmlenu(module->debug_types); i++)
    if (!strcmp(name_of_type(module->debug_types[i].key), name))
      return module->debug_types[i].value;
  return nullptr;
}

const DebugType *module_find_type(Module *module, const char *name) {
  pthread_mutex_lock(&module->lock);
  const DebugType *type = find_type(module, name);
  pthread_mutex_unlock(&module->lock);
  return type;
}

bool module_find_enumerator(Module *module, const char *name, const DebugType **type,
                            uint64_t *value) {
  const char *colon = strrchr(name, ':');
  bool found = false;
  pthread_mutex_lock(&module->lock);
  for (size_t i = 0; !found && i < hmlenu(module->debug_types); i++) {
    const DebugType *each = module->debug_types[i].value;
    if (each->kind != TYPE_INTEGER || (colon && !strstr(name, each->name))) continue;
    for (size_t k = 0; !found && k < each->member_count; k++) {
      found = !strcmp(each->members[k].name, colon ? colon + 1 : name);
      *type = each;
      *value = each->members[k].bit_offset;
    }
  }
  pthread_mutex_unlock(&module->lock);
  return found;
}

// LLVM's types have no signs, and only the names of structures: "struct.geometry::Point".
const DebugType *guess_debug_type(Module *module, LLVMTypeRef type) {
  static const char *const NAMES[] = {
      [VALUE_BOOL] = "bool",     [VALUE_INT8] = "unsigned char", [VALUE_INT16] = "short",
      [VALUE_INT32] = "int",     [VALUE_INT64] = "long",         [VALUE_HALF] = "__half",
      [VALUE_BFLOAT] = "__bf16", [VALUE_FLOAT] = "float",        [VALUE_DOUBLE] = "double"};
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return array_of(module, guess_debug_type(module, LLVMGetElementType(type)),
                    LLVMGetArrayLength2(type));
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    const char *name = LLVMGetStructName(type) ?: ".?";
    return find_type(module, (strrchr(name, ':') ?: strchr(name, '.') ?: ".?") + 1) ?: &VOID;
  }
  ValueType number = value_type_of(type);
  if (number == VALUE_BYTES) return &VOID;
  DebugType guess = {TYPE_POINTER, number, .size = LLVMABISizeOfType(module->layout, type),
                     .inner = &VOID};
  if (number != VALUE_POINTER) {
    guess.kind = number >= VALUE_HALF ? TYPE_REAL : TYPE_INTEGER;
    guess.name = NAMES[number];
    guess.is_signed = number > VALUE_INT8;
  }
  return module_copy(module, &guess, sizeof guess);
}
