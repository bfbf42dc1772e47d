// Traces a function's pointers back to the parameters and variables that they are based on.
#pragma once

#include "interp/code/route.h"
#include "interp/decode/decoder.h"

typedef struct PointerOrigins {
  Module *module;
  struct {
    LLVMValueRef key;
    PointerOrigin *value;
  } *known;                   // stb_ds map
  PointerOrigin *from_memory; // null if such a pointer may be based on a __restrict__ parameter
} PointerOrigins;

PointerOrigins origins_find(Module *module, LLVMValueRef function);
// Null if it is unknown, or one of several.
PointerOrigin *origin_of(PointerOrigins *origins, LLVMValueRef pointer);
void origins_free(PointerOrigins *origins);

static inline bool is_pointer(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

// Inline PTX or an intrinsic, which unlike a function shows what it does with a pointer.
bool is_instruction_call(LLVMValueRef instruction);
