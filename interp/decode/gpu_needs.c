// What a function would need on a GPU: ptxas's figures under --strict, and otherwise a size that
// its frame cannot be below.
#include "interp/base/attributes.h"
#include "interp/decode/decoder.h"

enum {
  RETURN_ADDRESS_BYTES = 8,
  LARGEST_ARRAY_IN_REGISTERS = 32, // bytes: for so few elements, selects may replace an index
  FARTHEST_LOOK = 16,              // blocks
};

// An index that comes of a loop may become a constant when nvcc unrolls that.
static bool is_unknown_to_compiler(LLVMValueRef index, int depth) {
  if (LLVMIsAArgument(index)) return true;
  if (!depth || (!LLVMIsABinaryOperator(index) && !LLVMIsACastInst(index))) return false;
  for (int i = 0; i < LLVMGetNumOperands(index); i++)
    if (is_unknown_to_compiler(LLVMGetOperand(index, i), depth - 1)) return true;
  return false;
}

// Whether a load from this part of a variable keeps it out of registers.
static bool needs_memory(LLVMValueRef address, bool is_large, bool is_indexed) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user) && (LLVMGetVolatile(user) || (is_large && is_indexed))) return true;
    if (!LLVMIsAGetElementPtrInst(user)) continue;
    LLVMValueRef index = LLVMGetOperand(user, LLVMGetNumOperands(user) - 1);
    if (needs_memory(user, is_large, is_indexed || is_unknown_to_compiler(index, 4))) return true;
  }
  return false;
}

static uint32_t least_frame_bytes(Module *module, LLVMValueRef function) {
  uint64_t bytes = RETURN_ADDRESS_BYTES;
  for (LLVMValueRef next = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); next;
       next = LLVMGetNextInstruction(next)) {
    if (!LLVMIsAAllocaInst(next)) continue;
    LLVMTypeRef type = LLVMGetAllocatedType(next);
    uint64_t size = LLVMABISizeOfType(module->layout, type);
    // nvcc splits a structure, and may keep only one of its members in memory.
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind &&
        needs_memory(next, size > LARGEST_ARRAY_IN_REGISTERS, false))
      bytes += size;
  }
  return align_up(bytes, 1);
}

GpuNeeds gpu_needs(Module *module, LLVMValueRef function) {
  const char *figures = string_attribute(function, ATTRIBUTE_PTXAS);
  if (!figures) return (GpuNeeds){.frame_bytes = least_frame_bytes(module, function)};
  GpuNeeds needs = {.measured = true};
  char *rest;
  needs.frame_bytes = (uint32_t)strtoul(figures, &rest, 10);
  needs.registers = (uint32_t)strtoul(rest, &rest, 10);
  needs.knows_shared = *rest;
  needs.shared_bytes = (uint32_t)strtoul(rest, nullptr, 10);
  return needs;
}

// What follows a call, as far as it has been seen.
typedef struct Tail {
  LLVMValueRef result;   // the call's, or what has been made of it
  unsigned accumulation; // the LLVMOpcode that did so, or 0
  int *budget;
} Tail;

static bool uses(LLVMValueRef instruction, LLVMValueRef value) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (LLVMGetOperand(instruction, i) == value) return true;
  return false;
}

// A loop can gather its result with one kind of operation on integers, as in n * factorial(n - 1).
static bool accumulates(Tail *tail, LLVMValueRef instruction) {
  LLVMOpcode opcode = opcode_of(instruction);
  if (opcode == LLVMSub) opcode = LLVMAdd;
  if (opcode == LLVMShl) opcode = LLVMMul;
  bool may_regroup = opcode == LLVMAdd || opcode == LLVMMul || opcode == LLVMAnd ||
                     opcode == LLVMOr || opcode == LLVMXor;
  if (!may_regroup || (tail->accumulation && tail->accumulation != opcode)) return false;
  tail->result = instruction;
  tail->accumulation = opcode;
  return true;
}

static bool must_stay_after(Tail *tail, LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction)) return LLVMGetVolatile(instruction);
  if (LLVMIsACallInst(instruction)) {
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee)) return !LLVMIsAInlineAsm(callee);
    return name_has_stem(value_name(callee), "vprintf") ||
           (name_has_stem(value_name(callee), "llvm.fma") && uses(instruction, tail->result));
  }
  if (LLVMIsABinaryOperator(instruction) && uses(instruction, tail->result))
    return !accumulates(tail, instruction);
  return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
         LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool has_work_from(Tail tail, LLVMValueRef next) {
  for (; !LLVMIsATerminatorInst(next); next = LLVMGetNextInstruction(next))
    if (must_stay_after(&tail, next)) return true;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(next) && --*tail.budget > 0; i++)
    if (has_work_from(tail, LLVMGetFirstInstruction(LLVMGetSuccessor(next, i)))) return true;
  return false;
}

bool call_may_become_jump(LLVMValueRef call) {
  Tail tail = {.result = call, .budget = &(int){FARTHEST_LOOK}};
  LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
  return LLVMGetFunctionCallConv(caller) != LLVMPTXKernelCallConv &&
         LLVMIsAFunction(LLVMGetCalledValue(call)) &&
         !has_work_from(tail, LLVMGetNextInstruction(call));
}
