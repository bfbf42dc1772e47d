// Calls: to the module's functions, to intrinsics and inline PTX, and to functions outside it.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"
#include "interp/report/own_line.h"

#include <string.h>

static LLVMValueRef callee_of(LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  while (LLVMIsAGlobalAlias(callee)) callee = LLVMAliasGetAliasee(callee);
  return callee;
}

static const char *callee_name(LLVMValueRef call) {
  return LLVMIsAFunction(callee_of(call)) ? value_name(callee_of(call)) : "";
}

static bool call_does_nothing(LLVMValueRef call) {
  static const char *const STEMS[] = {
      "llvm.lifetime",  "llvm.assume",     "llvm.experimental.noalias", "llvm.invariant",
      "llvm.donothing", "llvm.sideeffect", "llvm.var.annotation",       "llvm.prefetch",
      "llvm.dbg",       "llvm.fake.use",   "llvm.is.constant"};
  for (size_t i = 0; i < COUNT_OF(STEMS); i++)
    if (name_has_stem(callee_name(call), STEMS[i])) return true;
  return false;
}

bool call_is_marker(LLVMValueRef call) {
  return call_does_nothing(call) || name_has_stem(callee_name(call), "cusim.undefined");
}

static void append_scalars(Decoder *decoder, Scalar **scalars, LLVMTypeRef type, Parts parts) {
  const Leaf *leaves = type_leaves(decoder->module, type);
  for (size_t i = 0; i < parts.count; i++)
    arrput(*scalars, ((Scalar){parts.values[i], leaves[i].type, leaves[i].space}));
}

static Value find_variable(void *context, const char *name, AddressSpace *space) {
  Decoder *decoder = context;
  LLVMValueRef global = LLVMGetNamedGlobal(decoder->module->ir, name);
  if (!global) return 0;
  *space = (AddressSpace)LLVMGetPointerAddressSpace(LLVMTypeOf(global));
  return generic_pointer(decoder, global);
}

// A shared one becomes a variable of the module, which each later decoding finds by its name.
static Value declare_variable(void *context, Variable variable, unsigned ordinal) {
  Decoder *decoder = context;
  variable.declared = decoder->draft->site->location;
  if (variable.space == SPACE_LOCAL) return new_local(decoder, variable);
  Module *module = decoder->module;
  char *name =
      format_string("%s:%u:%s", value_name(decoder->definition->function), ordinal, variable.name);
  LLVMValueRef global = LLVMGetNamedGlobal(module->ir, name);
  if (!global) {
    LLVMTypeRef type =
        LLVMArrayType2(LLVMIntTypeInContext(module->context, 8 * variable.element_size),
                       variable.size / variable.element_size);
    global = LLVMAddGlobalInAddressSpace(module->ir, type, name, SPACE_SHARED);
    LLVMSetInitializer(global, LLVMGetUndef(type));
    LLVMSetAlignment(global, variable.alignment);
  }
  free(name);
  return generic_pointer(decoder, global);
}

static char *lower_assembly(Draft *draft, LLVMValueRef assembly, const TargetCall *call) {
  size_t text_length, constraints_length;
  const char *text = LLVMGetInlineAsmAsmString(assembly, &text_length);
  const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &constraints_length);
  char *text_copy = copy_string(text, text_length);
  char *constraints_copy = copy_string(constraints, constraints_length);
  char *lacking = lower_inline_ptx(draft, text_copy, constraints_copy, call);
  free(text_copy);
  free(constraints_copy);
  return lacking;
}

// Inline PTX is mostly wrapped in a function of a line or two, so a finding there shows its caller.
static void note_wrapper_call(Site *site) {
  const Site *caller = site->inlined_at;
  if (!site->in_library && !site->location.reached_from && caller && caller->has_user_location)
    site->location = source_reached_from(site->location, caller->location);
}

static Parts decode_target_call(Decoder *decoder, LLVMValueRef call) {
  if (LLVMIsAInlineAsm(callee_of(call))) note_wrapper_call(decoder->draft->site);
  note_spare_threads(decoder, call);
  Scalar *arguments = nullptr, *results = nullptr;
  for (unsigned k = 0; k < LLVMGetNumArgOperands(call); k++) {
    LLVMValueRef argument = LLVMGetOperand(call, k);
    append_scalars(decoder, &arguments, LLVMTypeOf(argument), parts_of(decoder, argument));
  }
  Parts parts = new_registers(decoder, LLVMTypeOf(call));
  append_scalars(decoder, &results, LLVMTypeOf(call), parts);
  TargetCall target = {arguments,        arrlenu(arguments), results,
                       arrlenu(results), find_variable,      decoder,
                       &decoder->ptx,    declare_variable};
  size_t ops_before = arrlenu(decoder->draft->ops);
  char *lacking = LLVMIsAInlineAsm(callee_of(call))
                      ? lower_assembly(decoder->draft, callee_of(call), &target)
                      : lower_nvvm_intrinsic(decoder->draft, callee_name(call), &target);
  if (lacking) {
    if (decoder->draft->ops) arrsetlen(decoder->draft->ops, ops_before);
    parts = unsupported_value(decoder, call, lacking);
  }
  free(lacking);
  arrfree(arguments);
  arrfree(results);
  return parts;
}

static void append_arguments(Decoder *decoder, LLVMValueRef call, Value **inputs) {
  for (unsigned k = 0; k < LLVMGetNumArgOperands(call); k++) {
    Parts parts = parts_of(decoder, LLVMGetOperand(call, k));
    for (size_t i = 0; i < parts.count; i++) arrput(*inputs, parts.values[i]);
  }
}

static ExternalCall *describe_external(Decoder *decoder, LLVMValueRef call) {
  ExternalCall *external = allocate_zeroed(1, sizeof *external);
  arrput(decoder->module->external_calls, external);
  external->name = intern_string(callee_name(call));
  external->irregular = LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call));
  ValueType *types = nullptr;
  // Attribute 0 is the result's, and the arguments' follow.
  for (unsigned k = 0; k <= LLVMGetNumArgOperands(call); k++) {
    LLVMTypeRef type = LLVMTypeOf(k ? LLVMGetOperand(call, k - 1) : call);
    const Leaf *leaves = type_leaves(decoder->module, type);
    if (find_attribute(call, k, "signext") && arrlen(types) < 64)
      external->sign_extended |= 1ULL << arrlen(types);
    external->irregular |=
        find_attribute(call, k, "byval") || (leaves && value_type_of(type) == VALUE_BYTES);
    for (size_t i = 0; i < arrlenu(leaves); i++) arrput(types, leaves[i].type);
  }
  external->types = types;
  return external;
}

static Parts decode_function_call(Decoder *decoder, LLVMValueRef call) {
  LLVMValueRef callee = callee_of(call);
  LLVMTypeRef type = LLVMGetCalledFunctionType(call);
  uint32_t number = hmget(decoder->module->definition_numbers, callee);
  bool external = LLVMIsAFunction(callee) && !number;
  if (!external && LLVMIsFunctionVarArg(type))
    return unsupported_value(decoder, call, "a variadic device function");
  Value *inputs = nullptr;
  if (!external) arrput(inputs, register_of(decoder, callee));
  append_arguments(decoder, call, &inputs);
  Parts results = new_registers(decoder, LLVMTypeOf(call));
  DraftOp *op = draft_emit(decoder->draft, external ? OP_external : OP_call, results.values,
                           results.count, inputs, arrlenu(inputs));
  arrfree(inputs);
  if (external)
    op->detail = describe_external(decoder, call);
  else
    op->immediate = function_signature(decoder->module, type);
  if (!external && call_may_become_jump(call)) op->detail = "may become a jump";
  if (number)
    arrput(decoder->definition->callees, number - 1);
  else if (!external)
    decoder->definition->calls_indirectly = true;
  return results;
}

static Parts decode_undefined(Decoder *decoder, LLVMValueRef call) {
  if (!(decoder->mode & DECODE_UNDEFINED)) return zero_parts(decoder, LLVMTypeOf(call));
  Variable *variable = module_allocate(decoder->module, sizeof *variable);
  *variable = describe_variable(decoder->module, call, LLVMTypeOf(call));
  Parts parts = new_registers(decoder, LLVMTypeOf(call));
  for (size_t i = 0; i < parts.count; i++)
    draft_emit(decoder->draft, OP_undefined, &parts.values[i], 1, nullptr, 0)->detail = variable;
  return parts;
}

static void decode_grid_barrier(Draft *draft, const char *name) {
  Value inputs[] = {draft_u32(draft, 0), draft_u32(draft, 0),
                    draft_constant(draft, CLASS_PREDICATE, 0)};
  draft_emit(draft, OP_barrier, nullptr, 0, inputs, 3)->immediate =
      (name_has_stem(name, "cusim.grid.wait") ? 0 : BARRIER_GRID_ARRIVE) |
      (name_has_stem(name, "cusim.grid.arrive") ? 0 : BARRIER_GRID_WAIT);
}

// Nothing is known of the object: the answer is 0 when asked for the least, else all ones.
static Parts decode_object_size(Decoder *decoder, LLVMValueRef call) {
  Parts parts = new_parts(decoder, 1);
  parts.values[0] = integer_constant(decoder->draft, element_width(decoder, LLVMTypeOf(call)),
                                     LLVMIsNull(LLVMGetOperand(call, 1)) ? ~(u128)0 : 0)
                        .low;
  return parts;
}

Parts decode_call(Decoder *decoder, LLVMValueRef call) {
  const char *name = callee_name(call);
  if (LLVMIsAInlineAsm(callee_of(call)) || name_has_stem(name, "llvm.nvvm"))
    return decode_target_call(decoder, call);
  if (name_has_stem(name, "cusim.undefined")) return decode_undefined(decoder, call);
  if (name_has_stem(name, "cusim.poison"))
    return unsupported_value(decoder, call,
                             "a constant that C++ leaves undefined, such as 1 << 32 or 1 / 0");
  if (name_has_stem(name, "llvm.stacksave")) return decode_stack_mark(decoder, call, false);
  if (name_has_stem(name, "llvm.stackrestore")) return decode_stack_mark(decoder, call, true);
  if (name_has_stem(name, "llvm.objectsize")) return decode_object_size(decoder, call);
  if (name_has_stem(name, "llvm.lifetime") || name_has_stem(name, "cusim.stale"))
    decode_life_marker(decoder, call, name);
  else if (name_has_stem(name, "cusim.grid"))
    decode_grid_barrier(decoder->draft, name);
  else if (!name_has_stem(name, "llvm"))
    return decode_function_call(decoder, call);
  else if (name_has_stem(name, "llvm.memcpy") || name_has_stem(name, "llvm.memmove"))
    decode_memory_intrinsic(decoder, call, false);
  else if (name_has_stem(name, "llvm.memset"))
    decode_memory_intrinsic(decoder, call, true);
  else if (name_has_stem(name, "llvm.trap") || name_has_stem(name, "llvm.debugtrap") ||
           name_has_stem(name, "llvm.ubsantrap"))
    draft_emit(decoder->draft, OP_trap, nullptr, 0, nullptr, 0)->detail = "executes a trap";
  else if (*note_tag(call))
    decode_note(decoder, call);
  else if (!call_does_nothing(call))
    return decode_intrinsic(decoder, call, name + strlen("llvm."));
  return zero_parts(decoder, LLVMTypeOf(call));
}
