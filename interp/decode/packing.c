// Works out where a GPU has each shared variable of a kernel. cusim aligns them all generously, so
// only this shows a vector access that the sizes of the other variables push off its alignment.
//
// The rules are those of nvcc 13.0 without -G, as its PTX and `-Xptxas -v` show them.
#include "interp/decode/decoder.h"

#include <sys/param.h>

// The alignment of the widest access at this very address. nvcc raises a variable's own to that.
static uint32_t alignment_at(LLVMValueRef address) {
  uint32_t widest = 1;
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    uint32_t alignment = noted_alignment(user);
    if (opcode_of(user) == LLVMAddrSpaceCast) {
      alignment = alignment_at(user);
    } else if (LLVMIsALoadInst(user) ||
               (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address)) {
      alignment = LLVMGetAlignment(user);
    } else if (LLVMIsAMemIntrinsic(user)) {
      LLVMAttributeRef aligned =
          find_attribute(user, LLVMGetOperand(user, 0) == address ? 1 : 2, "align");
      if (aligned) alignment = (uint32_t)LLVMGetEnumAttributeValue(aligned);
    }
    if (alignment > widest) widest = alignment;
  }
  return widest;
}

// As in `if ((size_t)p % 16 == 0)`, or an atomic on a byte that finds the word around it. Such code
// suits itself to wherever the variable is.
static bool looks_at_low_bits(LLVMValueRef address) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    switch (opcode_of(user)) {
    case LLVMAnd:
    case LLVMURem:
    case LLVMSRem: return true;
    case LLVMAddrSpaceCast:
    case LLVMGetElementPtr:
    case LLVMPtrToInt:
    case LLVMTrunc:
    case LLVMOr:
      if (looks_at_low_bits(user)) return true;
      break;
    default: break;
    }
  }
  return false;
}

typedef struct Declared {
  Variable *variable;
  LLVMValueRef global;
  size_t position; // among those of its line
} Declared;

// The module lists the variables of `__shared__ float a[5], b[5];` in that order.
static size_t earlier_on_its_line(Module *module, LLVMValueRef global) {
  Variable own = {};
  read_variable_origin(module, global, &own);
  for (size_t count = 0;; count++) {
    Variable earlier = {};
    global = LLVMGetPreviousGlobal(global);
    if (global) read_variable_origin(module, global, &earlier);
    if (!earlier.name || earlier.declared.line != own.declared.line) return count;
  }
}

static int compare_declarations(const void *left, const void *right) {
  const Declared *a = left, *b = right;
  uint32_t a_line = a->variable->declared.line, b_line = b->variable->declared.line;
  if (a_line != b_line) return a_line < b_line ? -1 : 1;
  return a->position < b->position ? -1 : a->position > b->position;
}

// ptxas packs a kernel's shared variables in the order of their declarations.
void pack_as_ptxas_does(Module *module, Program *program) {
  Declared *all = nullptr;
  for (size_t i = 0; i < arrlenu(program->shared); i++) {
    Variable *variable = &program->shared[i];
    if (variable->slot < SHARED_SLOT_FIRST_STATIC) continue;
    LLVMValueRef global = LLVMGetNamedGlobal(module->ir, variable->linkage_name);
    arrput(all, ((Declared){variable, global, earlier_on_its_line(module, global)}));
  }
  if (all) qsort(all, arrlenu(all), sizeof *all, compare_declarations);
  uint64_t end = 0;
  for (size_t i = 0; i < arrlenu(all); i++) {
    Variable *variable = all[i].variable;
    variable->gpu_offset = align_up(end, MAX(variable->alignment, alignment_at(all[i].global)));
    end = variable->gpu_offset + variable->size;
    if (looks_at_low_bits(all[i].global)) variable->gpu_offset = 0;
  }
  arrfree(all);
}
