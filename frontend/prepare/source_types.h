// The types of the user's variables as the source declares them, read from the debug information.
// LLVM's own types have lost the names of members, and what a pointer points to.
#pragma once

#include "frontend/prepare/steps.h"

typedef enum SourceKind {
  SOURCE_OTHER, // a scalar, or a type that is not known
  SOURCE_ARRAY,
  SOURCE_STRUCTURE,
  SOURCE_UNION,
  SOURCE_POINTER,
  SOURCE_REFERENCE
} SourceKind;

// A zeroed one is not known.
typedef struct SourceType {
  SourceKind kind;
  uint64_t size;
  uint64_t count; // of an array's elements; 0 if the source leaves it open
  LLVMValueRef node;
  unsigned dimension; // an array's node stands for all of its dimensions
} SourceType;

typedef struct SourceMember {
  const char *name; // empty for a base class, and for an anonymous structure or union
  uint64_t offset;
  SourceType type;
} SourceMember;

// Of any node of the debug information. Empty if there is none.
const char *string_operand(LLVMValueRef node, unsigned index);

// The debug information's node for a global variable, or null.
LLVMValueRef global_declaration(const Unit *unit, LLVMValueRef global);
// These take such a node, or a local variable's.
const char *source_variable_name(LLVMValueRef variable); // empty if it has none
SourceType source_variable_type(LLVMValueRef variable);
bool source_variable_is_writable(LLVMValueRef variable); // neither const nor a reference

// An array's element, or what a pointer or a reference points to.
SourceType source_inner_type(SourceType type);
// In an stb_ds array that the caller frees. Bit-fields and static members are left out.
SourceMember *source_members(SourceType structure);
// In the notation of Variable.shape. Empty if there is nothing to tell, or too much.
const char *source_shape(SourceType type);
