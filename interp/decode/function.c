// Decodes one function: its parameters, its control flow, and each instruction in turn.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

typedef struct BlockLabels {
  Label start;
  Label again; // of a loop's header: the one jump back to it
  bool placed;
} BlockLabels;

typedef struct Body {
  Decoder decoder;
  struct {
    LLVMBasicBlockRef key;
    BlockLabels value;
  } *labels;
  struct {
    LLVMValueRef key;
    const char *value;
  } *texts;
} Body;

static bool is_only_read(LLVMValueRef pointer) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = opcode_of(user);
    bool read = opcode == LLVMLoad || (opcode == LLVMGetElementPtr && is_only_read(user)) ||
                (LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer);
    if (!read) return false;
  }
  return true;
}

// A structure passed by value is the callee's own, so one that it may change is copied.
static Value own_copy(Decoder *decoder, LLVMValueRef parameter, LLVMTypeRef type, Value original) {
  if (is_only_read(parameter)) return original;
  Variable variable = describe_variable(decoder->module, parameter, type);
  if (*value_name(parameter)) variable.name = intern_string(value_name(parameter));
  Value copy = new_local(decoder, variable);
  copy_bytes(decoder, (CopyEnd){{.base = copy}, variable.alignment, true},
             (CopyEnd){{.base = original}, variable.alignment, false}, variable.size);
  return copy;
}

static void decode_parameters(Decoder *decoder, LLVMValueRef function) {
  Draft *draft = decoder->draft;
  const Kernel *kernel = decoder->definition->kernel;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef parameter = LLVMGetParam(function, i);
    LLVMTypeRef by_value = byval_type(function, i);
    Parts parts = new_registers(decoder, LLVMTypeOf(parameter));
    Value address = kernel ? draft_u64(draft, PARAMETER_WINDOW + kernel->parameters[i].offset) : 0;
    if (!kernel)
      for (size_t k = 0; k < parts.count; k++) arrput(draft->parameters, parts.values[k]);
    else if (by_value)
      parts.values[0] = address;
    else
      parts = load_value(decoder, (Address){.base = address}, (MemoryAccess){.alignment = 1},
                         LLVMTypeOf(parameter));
    // All threads share a __grid_constant__ parameter, which none may change.
    if (by_value && !string_attribute_at(function, i + 1, "nvvm.grid_constant"))
      parts.values[0] = own_copy(decoder, parameter, by_value, parts.values[0]);
    hmput(decoder->parts, parameter, parts);
  }
}

static LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from) {
  unsigned index = 0;
  while (LLVMGetIncomingBlock(phi, index) != from) index++;
  return LLVMGetIncomingValue(phi, index);
}

// The phis of a block take their values all at once, so a source that is itself one is saved first.
static void assign_phis(Decoder *decoder, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
  Draft *draft = decoder->draft;
  Value *targets = nullptr, *sources = nullptr;
  for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    Parts target = parts_of(decoder, phi), source = parts_of(decoder, incoming_value(phi, from));
    for (size_t i = 0; i < target.count; i++) {
      if (target.values[i] == source.values[i]) continue;
      arrput(targets, target.values[i]);
      arrput(sources, source.values[i]);
    }
  }
  for (size_t i = 0; i < arrlenu(sources); i++)
    for (size_t earlier = 0; earlier < i; earlier++) {
      if (sources[i] != targets[earlier]) continue;
      sources[i] = draft_register(draft, draft_class(draft, targets[i]));
      draft_move(draft, sources[i], targets[earlier]);
    }
  for (size_t i = 0; i < arrlenu(sources); i++) draft_move(draft, targets[i], sources[i]);
  arrfree(targets);
  arrfree(sources);
}

static void take_edge(Body *body, LLVMValueRef terminator, LLVMBasicBlockRef to) {
  assign_phis(&body->decoder, LLVMGetInstructionParent(terminator), to);
  count_trips_on_edge(&body->decoder, terminator, to);
  BlockLabels labels = hmget(body->labels, to);
  draft_jump(body->decoder.draft, labels.placed && labels.again ? labels.again : labels.start);
}

static void take_edge_if(Body *body, LLVMValueRef terminator, Value predicate, bool when,
                         LLVMBasicBlockRef to) {
  Label others = draft_label(body->decoder.draft);
  draft_branch(body->decoder.draft, predicate, !when, others);
  take_edge(body, terminator, to);
  draft_place(body->decoder.draft, others);
}

static void decode_branch(Body *body, LLVMValueRef branch, LLVMBasicBlockRef next) {
  // The edge that comes last falls through, or goes round the loop.
  unsigned last = 0;
  if (LLVMIsConditional(branch)) {
    LLVMBasicBlockRef if_false = LLVMGetSuccessor(branch, 1);
    last = if_false == next;
    take_edge_if(body, branch, register_of(&body->decoder, LLVMGetCondition(branch)), last,
                 LLVMGetSuccessor(branch, !last));
  }
  take_edge(body, branch, LLVMGetSuccessor(branch, last));
}

static void decode_switch(Body *body, LLVMValueRef instruction) {
  Decoder *decoder = &body->decoder;
  Number chosen = operand_element(decoder, instruction, 0, 0);
  for (unsigned k = 1; k < LLVMGetNumSuccessors(instruction); k++) {
    Number label = element_of(decoder, LLVMGetSwitchCaseValue(instruction, k), 0);
    take_edge_if(body, instruction, integer_compare(decoder->draft, LLVMIntEQ, chosen, label), true,
                 LLVMGetSuccessor(instruction, k));
  }
  take_edge(body, instruction, LLVMGetSuccessor(instruction, 0));
}

static void decode_terminator(Body *body, LLVMValueRef instruction, LLVMBasicBlockRef next) {
  Decoder *decoder = &body->decoder;
  Parts results = {};
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMBr: decode_branch(body, instruction, next); break;
  case LLVMSwitch: decode_switch(body, instruction); break;
  case LLVMRet:
    if (LLVMGetNumOperands(instruction))
      results = parts_of(decoder, LLVMGetOperand(instruction, 0));
    draft_emit(decoder->draft, decoder->definition->kernel ? OP_exit : OP_return, nullptr, 0,
               results.values, results.count);
    break;
  case LLVMUnreachable:
    draft_emit(decoder->draft, OP_trap, nullptr, 0, nullptr, 0)->detail =
        "reaches code that is marked unreachable";
    break;
  default: draft_unsupported(decoder->draft, "exceptions or a computed goto in device code");
  }
}

static Parts decode_instruction(Decoder *decoder, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  switch (opcode) {
  case LLVMPHI: return parts_of(decoder, instruction);
  case LLVMCall: return decode_call(decoder, instruction);
  case LLVMAlloca: return decode_alloca(decoder, instruction);
  case LLVMLoad:
  case LLVMStore:
  case LLVMFence:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg: return decode_access(decoder, instruction, opcode);
  case LLVMVAArg: return unsupported_value(decoder, instruction, "a variadic device function");
  case LLVMLandingPad:
  case LLVMCatchPad:
  case LLVMCleanupPad: return unsupported_value(decoder, instruction, "exceptions in device code");
  default: return decode_expression(decoder, instruction, opcode);
  }
}

// An instruction with no line of its own counts for the one before it.
static void choose_site(Body *body, LLVMValueRef instruction) {
  Draft *draft = body->decoder.draft;
  Site *site = site_of(body->decoder.module, instruction);
  if (site->location.line) draft->site = site;
  if (body->decoder.mode & DECODE_INSTRUCTIONS)
    describe_instruction(&body->decoder, hmget(body->texts, instruction) ?: "");
}

static void decode_block(Body *body, LLVMBasicBlockRef block, LLVMBasicBlockRef next) {
  Decoder *decoder = &body->decoder;
  hmfree(decoder->address_terms);
  // Phis have no line, and belong with what follows them.
  for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
    if (site_of(decoder->module, i)->location.line) {
      decoder->draft->site = site_of(decoder->module, i);
      break;
    }
  for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i)) {
    choose_site(body, i);
    probe_statement(decoder, i);
    size_t start = arrlenu(decoder->draft->ops);
    if (LLVMIsATerminatorInst(i)) {
      emit_event(decoder, i, nullptr, start);
      decode_terminator(body, i, next);
      return;
    }
    begin_hazards(decoder, i);
    Parts result = decode_instruction(decoder, i);
    hmput(decoder->parts, i, result);
    probe_meetings(decoder, i, start);
    route_instruction(decoder, i, start);
    probe_hazards(decoder, i, start);
    emit_event(decoder, i, &result, start);
  }
}

static void prepare_blocks(Body *body, LLVMValueRef function, const LaidBlock *order) {
  Decoder *decoder = &body->decoder;
  for (size_t k = 0; k < arrlenu(order); k++) {
    Label label = draft_label(decoder->draft);
    if (order[k].closes_loop)
      hmgetp(body->labels, order[k].block)->value.again = label;
    else
      hmput(body->labels, order[k].block, (BlockLabels){.start = label});
  }
  const char **texts = decoder->mode & DECODE_INSTRUCTIONS ? instruction_texts(function) : nullptr;
  size_t count = 0;
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i), count++) {
      if (count < arrlenu(texts)) hmput(body->texts, i, texts[count]);
      if (!LLVMIsAPHINode(i)) continue;
      Parts registers = new_registers(decoder, LLVMTypeOf(i));
      hmput(decoder->parts, i, registers);
    }
  arrfree(texts);
}

void decode_function(Module *module, Definition *definition, DecodeMode mode, Function *function) {
  Draft draft = {.site = module_allocate(module, sizeof(Site)), .is_plain = mode == DECODE_PLAIN};
  draft.pairs_halves = !(mode & (DECODE_REFERENCE | DECODE_INSTRUCTIONS | DECODE_FLOATS));
  draft.site->location = function_location(definition->function);
  draft.site->function = function->name;
  Body body = {.decoder = {.module = module,
                           .definition = definition,
                           .mode = mode,
                           .fuse = !(mode & (DECODE_REFERENCE | DECODE_INSTRUCTIONS)),
                           .draft = &draft}};
  if (body.decoder.fuse) find_varying_values(&body.decoder, definition->function);
  find_spare_threads(&body.decoder, definition->function);
  LaidBlock *order = lay_out_blocks(definition->function);
  prepare_blocks(&body, definition->function, order);
  find_counted_loops(&body.decoder, order);
  decode_parameters(&body.decoder, definition->function);
  prepare_arena(&body.decoder, definition->function);
  begin_routes(&body.decoder);
  begin_statements(&body.decoder);
  for (size_t k = 0; k < arrlenu(order); k++) {
    BlockLabels *labels = &hmgetp(body.labels, order[k].block)->value;
    labels->placed = true;
    draft_place(&draft, order[k].closes_loop ? labels->again : labels->start);
    if (order[k].closes_loop)
      draft_jump(&draft, labels->start);
    else
      decode_block(&body, order[k].block, k + 1 < arrlenu(order) ? order[k + 1].block : nullptr);
  }
  function->signature = function_signature(module, LLVMGlobalGetValueType(definition->function));
  function->local_bytes = body.decoder.local_bytes;
  function->routes = end_routes(&body.decoder);
  end_statements(&body.decoder, function);
  draft_finish(&draft, mode, function);
  free_counted_loops(&body.decoder);
  arrfree(order);
  hmfree(body.labels);
  hmfree(body.texts);
  decoder_free(&body.decoder);
}
