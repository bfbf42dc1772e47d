// Reads types from the debug information. LLVM's C interface has few getters for it, so this goes
// by the positions of a node's operands.
#include "frontend/prepare/source_types.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { VARIABLE_NAME = 1, VARIABLE_TYPE = 3, TYPE_BASE = 5, TYPE_ELEMENTS = 6, RANGE_COUNT = 0 };
enum { LONGEST_SHAPE = 2000 };

static LLVMValueRef operand_of(LLVMValueRef node, unsigned index) {
  return node && (int)index < LLVMGetNumOperands(node) ? LLVMGetOperand(node, index) : nullptr;
}

static unsigned tag_of(LLVMValueRef node) {
  return node ? LLVMGetDINodeTag(LLVMValueAsMetadata(node)) : 0;
}

static SourceType type_of(LLVMValueRef node);

static SourceType array_type(LLVMValueRef node, unsigned dimension) {
  LLVMValueRef range = operand_of(operand_of(node, TYPE_ELEMENTS), dimension);
  if (!range) return type_of(operand_of(node, TYPE_BASE));
  LLVMValueRef count = operand_of(range, RANGE_COUNT);
  SourceType type = {.kind = SOURCE_ARRAY, .node = node, .dimension = dimension};
  if (count && LLVMIsAConstantInt(count) && LLVMConstIntGetSExtValue(count) > 0)
    type.count = LLVMConstIntGetZExtValue(count);
  type.size = type.count * source_inner_type(type).size;
  return type;
}

static SourceType type_of(LLVMValueRef node) {
  SourceType type = {.node = node};
  switch (tag_of(node)) {
  case 0: return type;
  case DW_TAG_typedef:
  case DW_TAG_const_type:
  case DW_TAG_volatile_type:
  case DW_TAG_restrict_type: return type_of(operand_of(node, TYPE_BASE));
  case DW_TAG_array_type: return array_type(node, 0);
  case DW_TAG_structure_type:
  case DW_TAG_class_type: type.kind = SOURCE_STRUCTURE; break;
  case DW_TAG_union_type: type.kind = SOURCE_UNION; break;
  case DW_TAG_pointer_type: type.kind = SOURCE_POINTER; break;
  case DW_TAG_reference_type:
  case DW_TAG_rvalue_reference_type: type.kind = SOURCE_REFERENCE; break;
  default: break;
  }
  type.size = LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(node)) / 8;
  return type;
}

LLVMValueRef global_declaration(const Unit *unit, LLVMValueRef global) {
  LLVMMetadataRef debug = global_metadata(unit, global, "dbg");
  if (!debug) return nullptr;
  return LLVMMetadataAsValue(unit->context, LLVMDIGlobalVariableExpressionGetVariable(debug));
}

const char *string_operand(LLVMValueRef node, unsigned index) {
  LLVMValueRef name = operand_of(node, index);
  unsigned length = 0;
  const char *spelling = name ? LLVMGetMDString(name, &length) : "";
  return text("%.*s", length, spelling);
}

const char *source_variable_name(LLVMValueRef variable) {
  const char *name = string_operand(variable, VARIABLE_NAME);
  if (!ends_with(name, STORAGE_SUFFIX)) return name;
  return text("%.*s", (int)(strlen(name) - strlen(STORAGE_SUFFIX)), name);
}

SourceType source_variable_type(LLVMValueRef variable) {
  SourceType type = type_of(operand_of(variable, VARIABLE_TYPE));
  // A repair has wrapped such a variable in an array of one.
  return ends_with(string_operand(variable, VARIABLE_NAME), STORAGE_SUFFIX)
             ? source_inner_type(type)
             : type;
}

bool source_variable_is_writable(LLVMValueRef variable) {
  LLVMValueRef type = operand_of(variable, VARIABLE_TYPE);
  while (tag_of(type) == DW_TAG_typedef || tag_of(type) == DW_TAG_array_type ||
         tag_of(type) == DW_TAG_volatile_type)
    type = operand_of(type, TYPE_BASE);
  return type && tag_of(type) != DW_TAG_const_type && type_of(type).kind != SOURCE_REFERENCE;
}

SourceType source_inner_type(SourceType type) {
  if (type.kind == SOURCE_ARRAY) return array_type(type.node, type.dimension + 1);
  return type_of(operand_of(type.node, TYPE_BASE));
}

SourceMember *source_members(SourceType structure) {
  SourceMember *members = nullptr;
  LLVMValueRef elements = operand_of(structure.node, TYPE_ELEMENTS), element;
  for (unsigned i = 0; (element = operand_of(elements, i)); i++) {
    if (tag_of(element) != DW_TAG_member && tag_of(element) != DW_TAG_inheritance) continue;
    LLVMMetadataRef field = LLVMValueAsMetadata(element);
    if (LLVMDITypeGetFlags(field) &
        (LLVMDIFlagStaticMember | LLVMDIFlagBitField | LLVMDIFlagVirtual))
      continue;
    size_t length;
    const char *name = LLVMDITypeGetName(field, &length);
    SourceMember member = {length ? text("%.*s", (int)length, name) : "",
                           LLVMDITypeGetOffsetInBits(field) / 8,
                           type_of(operand_of(element, TYPE_BASE))};
    arrput(members, member);
  }
  return members;
}

static void write_shape(FILE *out, SourceType type);

// The members of a base class count as the structure's own. One whose name is reserved, such as
// the __x of a __half, means nothing to the user.
static void write_members(FILE *out, SourceType structure, uint64_t offset) {
  SourceMember *members = source_members(structure);
  for (size_t i = 0; i < arrlenu(members) && ftell(out) < LONGEST_SHAPE; i++) {
    SourceMember member = members[i];
    if (!*member.name && member.type.kind == SOURCE_STRUCTURE)
      write_members(out, member.type, offset + member.offset);
    if (!*member.name || starts_with(member.name, "__")) continue;
    fprintf(out, "(%s %" PRIu64 " %" PRIu64, member.name, offset + member.offset, member.type.size);
    write_shape(out, member.type);
    fputc(')', out);
  }
  arrfree(members);
}

static void write_shape(FILE *out, SourceType type) {
  for (; type.kind == SOURCE_ARRAY; type = source_inner_type(type)) {
    uint64_t stride = source_inner_type(type).size;
    if (!stride) return;
    fprintf(out, "[%" PRIu64 "]", stride);
  }
  if (type.kind == SOURCE_STRUCTURE) write_members(out, type, 0);
}

const char *source_shape(SourceType type) {
  if (type.kind != SOURCE_ARRAY && type.kind != SOURCE_STRUCTURE) return "";
  char *shape;
  size_t length;
  FILE *out = require_memory(open_memstream(&shape, &length));
  write_shape(out, type);
  fclose(out);
  keep(shape);
  return length < LONGEST_SHAPE ? shape : "";
}
