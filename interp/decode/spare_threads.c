// Finds the threads of a Triton kernel that load a value and never use it.
//
// Where a block of elements is smaller than the program, Triton has several threads hold each
// element. All of them load it, but a predicate lets only one store:
//
//     value = x[tid & 15];
//     if ((tid & 112) == 0) x[tid & 15] = value + 1;
//
// Thread 16's load races with thread 0's store, to no effect. Were its value also stored somewhere
// else, or did it decide a branch, the race would be a true one.
//
// A value's *spare bits* are those bits of the thread's index, such as 112, with any of which set a
// thread has no use for the value. They start as all bits, and each use takes some away.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

enum { ALL_THREAD_BITS = 1023, LANE_NUMBER_BITS = 31, DEEPEST_EXPRESSION = 8 };

// The text of an asm statement, or a function's name. "" if it is no call.
static const char *called_text(LLVMValueRef value) {
  if (!LLVMIsACallInst(value)) return "";
  LLVMValueRef callee = LLVMGetCalledValue(value);
  size_t length;
  return LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length) : value_name(callee);
}

static uint64_t constant_or(LLVMValueRef value, uint64_t otherwise) {
  return LLVMIsAConstantInt(value) ? LLVMConstIntGetZExtValue(value) : otherwise;
}

// The bits of an integer that are sure to be set in every thread whose index has this bit.
static uint64_t sure_ones(LLVMValueRef value, uint32_t bit, int depth) {
  if (!depth--) return 0;
  const char *called = called_text(value);
  if (!strcmp(called, "llvm.nvvm.read.ptx.sreg.tid.x")) return bit;
  if (starts_with(called, "llvm.nvvm.shfl.sync.idx") && bit > LANE_NUMBER_BITS)
    return sure_ones(LLVMGetOperand(value, 1), bit, depth);
  LLVMOpcode opcode = opcode_of(value);
  if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMLShr) return constant_or(value, 0);
  uint64_t left = sure_ones(LLVMGetOperand(value, 0), bit, depth);
  if (opcode == LLVMLShr) return (uint32_t)left >> (constant_or(LLVMGetOperand(value, 1), 63) & 63);
  uint64_t right = sure_ones(LLVMGetOperand(value, 1), bit, depth);
  return opcode == LLVMAnd ? left & right : left | right;
}

static bool is_surely_false(LLVMValueRef predicate, uint32_t bit, int depth) {
  LLVMOpcode opcode = depth ? opcode_of(predicate) : 0;
  if (opcode == LLVMAnd || (opcode == LLVMSelect && LLVMIsNull(LLVMGetOperand(predicate, 2))))
    return is_surely_false(LLVMGetOperand(predicate, 0), bit, depth - 1) ||
           is_surely_false(LLVMGetOperand(predicate, 1), bit, depth - 1);
  if (opcode != LLVMICmp) return false;
  uint64_t ones = sure_ones(LLVMGetOperand(predicate, 0), bit, DEEPEST_EXPRESSION);
  uint64_t bound = constant_or(LLVMGetOperand(predicate, 1), UINT64_MAX);
  LLVMIntPredicate relation = LLVMGetICmpPredicate(predicate);
  return relation == LLVMIntEQ ? (ones & ~bound) != 0 : relation == LLVMIntULT && ones >= bound;
}

// Triton writes its accesses as asm statements of one instruction, whose guard is the last operand.
static uint32_t bits_against_guard(LLVMValueRef call) {
  const char *guard = strstr(called_text(call), "@$");
  if (!guard || !LLVMGetNumArgOperands(call) || strchr(guard, ';') != strrchr(guard, ';')) return 0;
  LLVMValueRef predicate = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
  uint32_t bits = 0;
  for (uint32_t bit = 1; bit & ALL_THREAD_BITS; bit <<= 1)
    if (is_surely_false(predicate, bit, DEEPEST_EXPRESSION)) bits |= bit;
  return bits;
}

// What a call does to the spare bits of its result, on their way to its operands.
static uint32_t bits_through_call(LLVMValueRef call, uint32_t bits) {
  const char *called = called_text(call);
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
    bool has_effect = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind ||
                      strstr(called, "atom.") || strstr(called, "st.");
    if (has_effect) return bits_against_guard(call);
  } else if (!starts_with(called, "llvm.") || strstr(called, "barrier") || strstr(called, "atom") ||
             LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind) {
    return 0;
  }
  if (starts_with(called, "llvm.nvvm.shfl.sync.bfly"))
    return bits & ~(constant_or(LLVMGetOperand(call, 2), UINT64_MAX) & LANE_NUMBER_BITS);
  return strstr(called, ".sync") ? bits & ~LANE_NUMBER_BITS : bits;
}

// Whether the block only leads from a branch to where its two sides meet again.
static bool leads_to(LLVMBasicBlockRef block, LLVMBasicBlockRef meeting) {
  LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
  return LLVMGetNumSuccessors(jump) == 1 && LLVMGetSuccessor(jump, 0) == meeting;
}

static uint32_t bits_of_operands(Decoder *decoder, LLVMValueRef instruction);

// In `if old < new: tl.store(best, new)`, the condition matters only to the thread that stores.
static uint32_t bits_of_condition(Decoder *decoder, LLVMValueRef branch) {
  for (unsigned side = 0; side < 2 && LLVMIsConditional(branch); side++) {
    LLVMBasicBlockRef body = LLVMGetSuccessor(branch, side),
                      after = LLVMGetSuccessor(branch, !side);
    if (!leads_to(body, after) || LLVMIsAPHINode(LLVMGetFirstInstruction(after))) continue;
    uint32_t bits = ALL_THREAD_BITS;
    for (LLVMValueRef i = LLVMGetFirstInstruction(body); !LLVMIsATerminatorInst(i);
         i = LLVMGetNextInstruction(i))
      bits &= bits_of_operands(decoder, i);
    return bits;
  }
  return 0;
}

static uint32_t bits_of_operands(Decoder *decoder, LLVMValueRef instruction) {
  uint32_t bits = hmget(decoder->spare_bits, instruction);
  if (!strcmp(note_tag(instruction), NOTE_COUNT)) return ALL_THREAD_BITS;
  if (LLVMIsACallInst(instruction)) return bits_through_call(instruction, bits);
  if (LLVMIsABranchInst(instruction)) return bits_of_condition(decoder, instruction);
  bool has_effect = LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind ||
                    LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
  return has_effect ? 0 : bits;
}

void find_spare_threads(Decoder *decoder, LLVMValueRef function) {
  const Kernel *kernel = decoder->definition->kernel;
  if (!kernel || !kernel->is_tritons || !(decoder->mode & DECODE_ACCESSES)) return;
  hmdefault(decoder->spare_bits, ALL_THREAD_BITS);
  LLVMValueRef *pending = nullptr;
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
      arrput(pending, i);
  while (arrlen(pending)) {
    LLVMValueRef user = arrpop(pending);
    uint32_t bits = bits_of_operands(decoder, user);
    for (int k = 0; k < LLVMGetNumOperands(user); k++) {
      LLVMValueRef operand = LLVMGetOperand(user, k);
      uint32_t before = hmget(decoder->spare_bits, operand);
      if (!LLVMIsAInstruction(operand) || !(before & ~bits)) continue;
      hmput(decoder->spare_bits, operand, before & bits);
      arrput(pending, operand);
    }
  }
  arrfree(pending);
}

void note_spare_threads(Decoder *decoder, LLVMValueRef call) {
  if (!decoder->spare_bits || !strstr(called_text(call), "ld.global")) return;
  Draft *draft = decoder->draft;
  // Otherwise the instruction has a site of its own already.
  if (!(decoder->mode & DECODE_INSTRUCTIONS))
    draft->site = module_copy(decoder->module, draft->site, sizeof *draft->site);
  draft->site->spare_thread_bits = (uint16_t)hmget(decoder->spare_bits, call);
}
