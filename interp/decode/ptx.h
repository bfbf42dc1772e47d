// Lowers NVPTX's own operations to bytecode: nvvm intrinsics and inline PTX.
#pragma once

#include "interp/code/draft.h"

// One scalar operand or result. A vector or structure is given as its scalars, in order.
typedef struct Scalar {
  Value value;
  ValueType type;
  AddressSpace space; // of a pointer
} Scalar;

// The carry flag and the registers that one asm statement leaves for the next in its function.
typedef struct PtxState PtxState;
void ptx_state_free(PtxState *state);

typedef struct TargetCall {
  const Scalar *arguments;
  size_t argument_count;
  const Scalar *results; // fresh registers, to be assigned
  size_t result_count;
  // The generic address of the module's variable of that name, or 0.
  Value (*find_variable)(void *context, const char *name, AddressSpace *space);
  void *context;
  PtxState **state; // null at the start of each function
  // The generic address of a new shared or local variable, the function's `ordinal`th.
  Value (*declare_variable)(void *context, Variable variable, unsigned ordinal);
} TargetCall;

// Each returns null, or the name of what cusim lacks, which the caller reports and frees.
char *lower_nvvm_intrinsic(Draft *draft, const char *name, const TargetCall *call);
char *lower_inline_ptx(Draft *draft, const char *text, const char *constraints,
                       const TargetCall *call);
