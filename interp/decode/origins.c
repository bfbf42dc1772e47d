// Traces a function's pointers back to the parameters and variables that they are based on. An
// origin spreads through address arithmetic, selects and phis; where two meet, it is unknown.
#include "interp/decode/origins.h"

#include <string.h>

bool is_instruction_call(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction)) return false;
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  return LLVMIsAInlineAsm(callee) || name_has_stem(value_name(callee), "llvm");
}

static bool derives_pointer(LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  return is_pointer(value) && (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast ||
                               opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMFreeze);
}

static PointerOrigin *new_origin(PointerOrigins *origins, PointerOrigin origin) {
  return module_copy(origins->module, &origin, sizeof origin);
}

static PointerOrigin *variable_origin(PointerOrigins *origins, LLVMValueRef global) {
  Placement placement = place_variable(origins->module, global);
  Variable variable = placement.variable;
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
  return new_origin(origins,
                    (PointerOrigin){.name = variable.name,
                                    .kind = variable.dynamic ? FROM_DYNAMIC_SHARED : FROM_VARIABLE,
                                    .address = placement.address,
                                    .element_size = variable.element_size,
                                    .element_type = type});
}

static PointerOrigin *parameter_origin(PointerOrigins *origins, LLVMValueRef function,
                                       unsigned index) {
  const char *name = parameter_name(function, index);
  // The place for a returned structure is noalias too, which is no promise of the user's.
  if (!name || find_attribute(function, index + 1, "sret")) return nullptr;
  return new_origin(origins,
                    (PointerOrigin){.name = name,
                                    .kind = FROM_PARAMETER,
                                    .is_restrict = find_attribute(function, index + 1, "noalias"),
                                    .parameter = index});
}

// Returns false if the origin has yet to spread this far.
static bool look_up(PointerOrigins *origins, LLVMValueRef pointer, PointerOrigin **origin) {
  while (LLVMIsAConstantExpr(pointer) && derives_pointer(pointer))
    pointer = LLVMGetOperand(pointer, 0);
  if (LLVMIsAGlobalVariable(pointer) && hmgeti(origins->known, pointer) < 0) {
    PointerOrigin *found = variable_origin(origins, pointer);
    hmput(origins->known, pointer, found);
  }
  ptrdiff_t index = hmgeti(origins->known, pointer);
  *origin = index >= 0                 ? origins->known[index].value
            : LLVMIsALoadInst(pointer) ? origins->from_memory
                                       : nullptr;
  return index >= 0 || !(derives_pointer(pointer) || LLVMIsNull(pointer) || LLVMIsUndef(pointer));
}

// Returns whether the instruction's origin has changed.
static bool inherit(PointerOrigins *origins, LLVMValueRef instruction) {
  PointerOrigin *before, *now = nullptr, *next;
  bool had_one = look_up(origins, instruction, &before), has_one = false;
  for (int k = 0; k < LLVMGetNumOperands(instruction); k++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)k);
    if (!is_pointer(operand) || !look_up(origins, operand, &next)) continue;
    now = !has_one || now == next ? next : nullptr;
    has_one = true;
  }
  if (!has_one || (had_one && now == before)) return false;
  hmput(origins->known, instruction, now);
  return true;
}

static void spread(PointerOrigins *origins, LLVMValueRef function) {
  LLVMValueRef *pending = nullptr;
  for (LLVMBasicBlockRef b = LLVMGetLastBasicBlock(function); b; b = LLVMGetPreviousBasicBlock(b))
    for (LLVMValueRef i = LLVMGetLastInstruction(b); i; i = LLVMGetPreviousInstruction(i))
      if (derives_pointer(i)) arrput(pending, i);
  while (arrlen(pending)) {
    LLVMValueRef instruction = arrpop(pending);
    if (!inherit(origins, instruction)) continue;
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
      if (derives_pointer(LLVMGetUser(use))) arrput(pending, LLVMGetUser(use));
  }
  arrfree(pending);
}

static bool may_keep(LLVMValueRef user, LLVMValueRef pointer) {
  switch (opcode_of(user)) {
  case LLVMLoad:
  case LLVMICmp: return false;
  case LLVMStore: return LLVMGetOperand(user, 0) == pointer;
  case LLVMAtomicRMW: return LLVMGetOperand(user, 1) == pointer;
  default: return !is_instruction_call(user) || is_pointer(user);
  }
}

// Whether a __restrict__ parameter, or a pointer that may be based on one, can get into memory.
static bool restrict_escapes(LLVMValueRef function) {
  LLVMValueRef *pending = nullptr;
  struct {
    LLVMValueRef key;
  } *seen = nullptr;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (find_attribute(function, i + 1, "noalias")) arrput(pending, LLVMGetParam(function, i));
  bool escapes = false;
  while (!escapes && arrlen(pending)) {
    LLVMValueRef pointer = arrpop(pending);
    if (hmgeti(seen, pointer) >= 0) continue;
    hmputs(seen, (typeof(*seen)){pointer});
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use))
      if (derives_pointer(LLVMGetUser(use)))
        arrput(pending, LLVMGetUser(use));
      else
        escapes |= may_keep(LLVMGetUser(use), pointer);
  }
  arrfree(pending);
  hmfree(seen);
  return escapes;
}

PointerOrigins origins_find(Module *module, LLVMValueRef function) {
  PointerOrigins origins = {.module = module};
  if (!restrict_escapes(function))
    origins.from_memory = new_origin(&origins, (PointerOrigin){.kind = FROM_MEMORY});
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef parameter = LLVMGetParam(function, i);
    if (!is_pointer(parameter) || byval_type(function, i)) continue;
    PointerOrigin *origin = parameter_origin(&origins, function, i);
    hmput(origins.known, parameter, origin);
  }
  spread(&origins, function);
  return origins;
}

PointerOrigin *origin_of(PointerOrigins *origins, LLVMValueRef pointer) {
  PointerOrigin *origin;
  look_up(origins, pointer, &origin);
  return origin;
}

void origins_free(PointerOrigins *origins) { hmfree(origins->known); }
