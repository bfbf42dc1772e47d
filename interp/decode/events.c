// Under DECODE_INSTRUCTIONS, the operation that tells observers of each IR instruction.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

static const char *opcode_name(const char *text) {
  const char *assignment = text[0] == '%' ? strstr(text, " = ") : nullptr;
  if (assignment) text = assignment + strlen(" = ");
  size_t length = strcspn(text, " ");
  if (strncmp(text + length, " call ", strlen(" call ")) == 0) return "call";
  return intern_counted(text, length);
}

static void append_event(Decoder *decoder, LLVMValueRef instruction, const Parts *result) {
  Value *inputs = nullptr;
  ValueType *types = nullptr;
  unsigned count = LLVMIsAPHINode(instruction)    ? 0
                   : LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                                  : (unsigned)LLVMGetNumOperands(instruction);
  for (unsigned k = 0; k < count + (result != nullptr); k++) {
    LLVMValueRef value = k < count ? LLVMGetOperand(instruction, k) : instruction;
    const Leaf *leaves = type_leaves(decoder->module, LLVMTypeOf(value));
    for (size_t i = 0; i < arrlenu(leaves); i++) {
      Value shown = k < count ? parts_of(decoder, value).values[i] : result->values[i];
      if (leaves[i].type == VALUE_POINTER && leaves[i].bits == 64)
        shown = draft_to_generic(decoder->draft, shown, leaves[i].space);
      arrput(inputs, shown);
      arrput(types, leaves[i].type);
    }
  }
  Site *site = decoder->draft->site;
  ValueType *kept = module_allocate(decoder->module, arrlenu(types) * sizeof *kept);
  for (size_t i = 0; i < arrlenu(types); i++) kept[i] = types[i];
  site->types = kept;
  site->result_count = result ? (uint32_t)result->count : 0;
  draft_emit(decoder->draft, OP_instruction, nullptr, 0, inputs, arrlenu(inputs));
  arrfree(inputs);
  arrfree(types);
}

static bool leaves_or_waits(const Draft *draft, size_t from) {
  for (size_t i = from; i < arrlenu(draft->ops); i++) {
    Opcode opcode = draft->ops[i].opcode;
    if (opcode == OP_call || opcode == OP_barrier || opcode == OP_exit || opcode == OP_trap)
      return true;
  }
  return false;
}

static void insert_event(Decoder *decoder, LLVMValueRef instruction, size_t place) {
  Draft *draft = decoder->draft;
  size_t end = arrlenu(draft->ops);
  append_event(decoder, instruction, nullptr);
  for (; end < arrlenu(draft->ops); end++, place++) {
    DraftOp op = draft->ops[end];
    memmove(&draft->ops[place + 1], &draft->ops[place], (end - place) * sizeof op);
    draft->ops[place] = op;
  }
}

void describe_instruction(Decoder *decoder, const char *text) {
  Draft *draft = decoder->draft;
  Site *site = module_allocate(decoder->module, sizeof *site);
  *site = *draft->site;
  site->ir = text;
  site->opcode_name = opcode_name(text);
  draft->site = site;
}

static bool is_in_mirror(Module *module, LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address)) address = LLVMGetOperand(address, 0);
  return LLVMIsAAllocaInst(address) && attached_node(module, address, MIRROR_TAG);
}

void emit_event(Decoder *decoder, LLVMValueRef instruction, const Parts *result, size_t start) {
  if (!(decoder->mode & DECODE_INSTRUCTIONS)) return;
  if (LLVMIsACallInst(instruction) && call_is_marker(instruction)) return;
  if (is_in_mirror(decoder->module, instruction)) return;
  if (leaves_or_waits(decoder->draft, start))
    insert_event(decoder, instruction, start);
  else
    append_event(decoder, instruction, result);
}
