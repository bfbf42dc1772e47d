// Finds the variables that follow from a thread's position alone, such as
//
//     int i = blockIdx.x * blockDim.x + threadIdx.x;
//
// With their formulas, the debugger knows in which block `i == 70000` can hold without running any.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

enum { MOST_TERMS = 32 };

static const char *operator_of(LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMAdd: return "+";
  case LLVMSub: return "-";
  case LLVMMul: return "*";
  case LLVMUDiv:
  case LLVMSDiv: return "/";
  case LLVMURem:
  case LLVMSRem: return "%";
  case LLVMAnd: return "&";
  case LLVMLShr:
  case LLVMAShr: return ">>";
  default: return nullptr;
  }
}

static bool write_position(LLVMValueRef call, FILE *out) {
  static const char PREFIX[] = "llvm.nvvm.read.ptx.sreg.";
  static const char *const NAMES[][2] = {
      {"tid.", "threadIdx"}, {"ctaid.", "blockIdx"}, {"ntid.", "blockDim"}, {"nctaid.", "gridDim"}};
  const char *name = value_name(LLVMGetCalledValue(call));
  for (size_t i = 0; starts_with(name, PREFIX) && i < COUNT_OF(NAMES); i++)
    if (starts_with(name + strlen(PREFIX), NAMES[i][0]))
      return fprintf(out, "%s%s", NAMES[i][1], strrchr(name, '.'));
  return false;
}

static bool write_parameter(const Decoder *decoder, LLVMValueRef parameter, FILE *out) {
  unsigned index = 0;
  while (LLVMGetParam(decoder->definition->function, index) != parameter) index++;
  return decoder->definition->kernel && fprintf(out, "$%u", index);
}

// A formula is trusted only while its terms are from 0 to INT32_MAX. Signs, and conversions between
// integers of 32 bits or more, then make no difference.
static bool write_term(const Decoder *decoder, LLVMValueRef value, unsigned *terms, FILE *out) {
  if (++*terms > MOST_TERMS || (value_type_of(LLVMTypeOf(value)) != VALUE_INT32 &&
                                value_type_of(LLVMTypeOf(value)) != VALUE_INT64))
    return false;
  if (LLVMIsAConstantInt(value)) return fprintf(out, "%llu", LLVMConstIntGetZExtValue(value));
  if (LLVMIsAArgument(value)) return write_parameter(decoder, value, out);
  if (LLVMIsACallInst(value)) return write_position(value, out);
  if (LLVMIsACastInst(value)) return write_term(decoder, LLVMGetOperand(value, 0), terms, out);
  const char *sign = operator_of(value);
  return sign && fputs("(", out) >= 0 &&
         write_term(decoder, LLVMGetOperand(value, 0), terms, out) && fputs(sign, out) >= 0 &&
         write_term(decoder, LLVMGetOperand(value, 1), terms, out) && fputs(")", out) >= 0;
}

// Null unless every note that assigns the mirror gives all of it this value.
static LLVMValueRef only_value(LLVMValueRef mirror) {
  LLVMValueRef value = nullptr;
  for (LLVMUseRef use = LLVMGetFirstUse(mirror); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user)) return nullptr;
    if (strcmp(note_tag(user), NOTE_ASSIGNMENT) != 0 || LLVMGetOperand(user, 0) != mirror) continue;
    if (value && value != LLVMGetOperand(user, 1)) return nullptr;
    value = LLVMGetOperand(user, 1);
  }
  return value && LLVMTypeOf(value) == LLVMGetAllocatedType(mirror) ? value : nullptr;
}

const char *formula_of_variable(const Decoder *decoder, LLVMValueRef address) {
  bool is_mirror =
      LLVMIsAAllocaInst(address) && attached_node(decoder->module, address, MIRROR_TAG);
  LLVMValueRef value = is_mirror ? only_value(address) : nullptr;
  if (!value) return nullptr;
  Bytes text;
  FILE *out = require_memory(open_memstream(&text.data, &text.size));
  bool is_whole = write_term(decoder, value, &(unsigned){0}, out);
  fclose(out);
  const char *formula = is_whole ? intern_string(text.data) : nullptr;
  free(text.data);
  return formula;
}
