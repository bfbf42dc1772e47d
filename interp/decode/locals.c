// Local variables, their lives, and the arena that alloca() draws from.
#include "interp/code/life.h"
#include "interp/decode/decoder.h"

// Four times a GPU thread's default stack. Overflows are caught at its end only.
enum { ARENA_BYTES = 4096, ARENA_ALIGNMENT = 16 };

Value new_local(Decoder *decoder, Variable variable) {
  Draft *draft = decoder->draft;
  if (variable.size > MAX_LOCAL_BYTES - decoder->local_bytes) {
    draft_unsupported(draft, "more than %u KiB of local memory in a thread, which a GPU lacks too",
                      (unsigned)MAX_LOCAL_BYTES / 1024);
    return draft_u64(draft, 0);
  }
  variable.space = SPACE_LOCAL;
  variable.slot = (uint32_t)arrlen(draft->locals);
  variable.offset = decoder->local_bytes;
  decoder->local_bytes += (uint32_t)(variable.size + 3) & ~3U;
  arrput(draft->locals, variable);
  if (decoder->definition->kernel) return draft_u64(draft, local_slot_address(variable.slot));
  Value address = draft_register(draft, CLASS_64);
  draft_emit(draft, OP_local_address, &address, 1, nullptr, 0)->immediate = variable.slot;
  return address;
}

bool alloca_is_dynamic(LLVMValueRef alloca) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(alloca);
  return !LLVMIsAConstantInt(LLVMGetOperand(alloca, 0)) ||
         block != LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
}

void prepare_arena(Decoder *decoder, LLVMValueRef function) {
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i)) {
      if (!LLVMIsAAllocaInst(i) || !alloca_is_dynamic(i)) continue;
      decoder->arena = new_local(decoder, (Variable){.name = "(alloca)", .size = ARENA_BYTES});
      decoder->arena_top = draft_register(decoder->draft, CLASS_64);
      draft_move(decoder->draft, decoder->arena_top, decoder->arena);
      return;
    }
}

static Value read_arena_top(Decoder *decoder) {
  Value top = draft_register(decoder->draft, CLASS_64);
  draft_move(decoder->draft, top, decoder->arena_top);
  return top;
}

static Value take_from_arena(Decoder *decoder, LLVMValueRef alloca, uint64_t element_size) {
  Draft *draft = decoder->draft;
  Value count = integer_resize(draft, operand_element(decoder, alloca, 0, 0), 64, false).low;
  count = draft_pure(draft, OP_umin_64, count, draft_u64(draft, ARENA_BYTES + 1));
  Value start = read_arena_top(decoder);
  Value end = draft_pure(draft, OP_mad_64, count, draft_u64(draft, element_size), start);
  end = draft_pure(draft, OP_add_64, end, draft_u64(draft, ARENA_ALIGNMENT - 1));
  end = draft_pure(draft, OP_and_64, end, draft_u64(draft, -(uint64_t)ARENA_ALIGNMENT));
  Value used = draft_pure(draft, OP_sub_64, end, decoder->arena);
  Label fits = draft_label(draft);
  draft_branch(draft, draft_pure(draft, OP_ule_64, used, draft_u64(draft, ARENA_BYTES)), true,
               fits);
  draft_unsupported(draft, "more than %d bytes from alloca in one call", ARENA_BYTES);
  draft_place(draft, fits);
  draft_move(draft, decoder->arena_top, end);
  return start;
}

Parts decode_alloca(Decoder *decoder, LLVMValueRef alloca) {
  Variable variable = describe_variable(decoder->module, alloca, LLVMGetAllocatedType(alloca));
  Parts parts = new_parts(decoder, 1);
  if (!decoder->statements && attached_node(decoder->module, alloca, MIRROR_TAG))
    return zero_parts(decoder, LLVMTypeOf(alloca));
  if (alloca_is_dynamic(alloca)) {
    parts.values[0] = take_from_arena(decoder, alloca, variable.size);
    return parts;
  }
  if (__builtin_mul_overflow(variable.size, LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0)),
                             &variable.size))
    variable.size = UINT64_MAX;
  parts.values[0] = new_local(decoder, variable);
  return parts;
}

Parts decode_stack_mark(Decoder *decoder, LLVMValueRef call, bool restore) {
  Parts parts = zero_parts(decoder, LLVMTypeOf(call));
  if (!decoder->arena) return parts;
  if (restore)
    draft_move(decoder->draft, decoder->arena_top, register_of(decoder, LLVMGetOperand(call, 0)));
  else
    parts.values[0] = read_arena_top(decoder);
  return parts;
}

void decode_life_marker(Decoder *decoder, LLVMValueRef call, const char *name) {
  if (!(decoder->mode & DECODE_MEMORY_RULES)) return;
  Draft *draft = decoder->draft;
  LifeEvent event = name_has_stem(name, "cusim.stale")         ? LIFE_STALE_ACCESS
                    : name_has_stem(name, "llvm.lifetime.end") ? LIFE_ENDS
                                                               : LIFE_STARTS;
  LLVMValueRef variable = LLVMGetOperand(call, event == LIFE_STALE_ACCESS);
  // The user can do nothing about a library's own variables.
  if (!LLVMIsAAllocaInst(variable) || alloca_is_dynamic(variable) ||
      attached_node(decoder->module, variable, MIRROR_TAG) ||
      (event == LIFE_ENDS && site_of(decoder->module, call)->in_library))
    return;
  Value inputs[] = {[LIFE_EVENT] = draft_u32(draft, event),
                    [LIFE_VARIABLE] = register_of(decoder, variable),
                    [LIFE_IS_STALE] = register_of(decoder, LLVMGetOperand(call, 0))};
  draft_probe(draft, OBSERVER_SCOPE, nullptr, inputs, event == LIFE_STALE_ACCESS ? 3 : 2);
}
