// Appends operations to a function under construction.
#include "interp/code/draft.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/evaluate.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct ConstantKey {
  uint64_t bits, register_class;
} ConstantKey;

struct DraftConstant {
  ConstantKey key;
  Value value;
};

Value draft_register(Draft *draft, RegisterClass register_class) {
  if (!draft->values) arrput(draft->values, (RegisterInfo){});
  arrput(draft->values, (RegisterInfo){.register_class = register_class});
  return (Value)arrlen(draft->values) - 1;
}

Value draft_constant(Draft *draft, RegisterClass register_class, uint64_t bits) {
  if (register_class != CLASS_64) bits &= register_class == CLASS_32 ? UINT32_MAX : 1;
  ConstantKey key = {bits, register_class};
  Value value = hmget(draft->constants, key);
  if (value) return value;
  value = draft_register(draft, register_class);
  draft->values[value].constant = true;
  draft->values[value].value = bits;
  hmput(draft->constants, key, value);
  return value;
}

DraftOp *draft_emit(Draft *draft, Opcode opcode, const Value *outputs, size_t output_count,
                    const Value *inputs, size_t input_count) {
  DraftOp op = {.opcode = opcode,
                .output_count = (uint16_t)output_count,
                .input_count = (uint16_t)input_count,
                .first_operand = (uint32_t)arrlen(draft->operands),
                .site = draft->site};
  if (!draft->operands) arrsetcap(draft->operands, 64);
  for (size_t i = 0; i < output_count; i++) arrput(draft->operands, outputs[i]);
  for (size_t i = 0; i < input_count; i++) arrput(draft->operands, inputs[i]);
  arrput(draft->ops, op);
  return &arrlast(draft->ops);
}

// Of a constant power of two, by which it is quicker to multiply than to divide. Else 0.
static Value exact_reciprocal(Draft *draft, Value divisor) {
  RegisterInfo info = draft->values[divisor];
  bool twice = info.register_class == CLASS_64;
  f64 number = twice ? f64_of(info.value) : f32_of(info.value), size = __builtin_fabs(number);
  if (!info.constant || f64_bits(number) << 12 || !(size >= 0x1p-126 && size <= 0x1p126)) return 0;
  return twice ? draft_u64(draft, f64_bits(1 / number))
               : draft_u32(draft, f32_bits((f32)(1 / number)));
}

Value draft_pure_of(Draft *draft, Opcode opcode, const Value inputs[3]) {
  bool divides = opcode == OP_div_f32 || opcode == OP_div_f64 || opcode == OP_div_approx;
  Value factor = divides && draft->is_plain ? exact_reciprocal(draft, inputs[1]) : 0;
  if (factor)
    return draft_pure(draft, opcode == OP_div_f64 ? OP_mul_f64 : OP_mul_f32, inputs[0], factor);
  const OpcodeInfo *info = &OPCODE_INFO[opcode];
  uint64_t bits[3] = {};
  bool constant = true;
  for (int i = 0; i < info->input_count; i++) {
    assert(inputs[i] && draft_class(draft, inputs[i]) == info->inputs[i]);
    constant &= draft->values[inputs[i]].constant;
    bits[i] = draft->values[inputs[i]].value;
  }
  if (constant)
    return draft_constant(draft, info->output, EVALUATORS[opcode](bits[0], bits[1], bits[2]));
  Value result = draft_register(draft, info->output);
  draft_emit(draft, opcode, &result, 1, inputs, info->input_count);
  return result;
}

void draft_move(Draft *draft, Value to, Value from) {
  assert(draft_class(draft, to) == draft_class(draft, from) && !draft->values[to].constant);
  draft_emit(draft, OP_move, &to, 1, &from, 1);
}

Value draft_select(Draft *draft, Value predicate, Value if_true, Value if_false) {
  RegisterClass register_class = draft_class(draft, if_true);
  if (register_class != CLASS_PREDICATE)
    return draft_pure(draft, register_class == CLASS_32 ? OP_select_32 : OP_select_64, predicate,
                      if_true, if_false);
  if (if_false == draft_constant(draft, CLASS_PREDICATE, 0))
    return draft_pure(draft, OP_and_p, predicate, if_true);
  if (if_true == draft_constant(draft, CLASS_PREDICATE, 1))
    return draft_pure(draft, OP_or_p, predicate, if_false);
  // Spelled so that the side not chosen may be undefined.
  Value opposite =
      draft_pure(draft, OP_xor_p, predicate, draft_constant(draft, CLASS_PREDICATE, 1));
  return draft_pure(draft, OP_or_p, draft_pure(draft, OP_and_p, predicate, if_true),
                    draft_pure(draft, OP_and_p, opposite, if_false));
}

Value draft_on_halves(Draft *draft, Opcode of_floats, bool bfloat, const Value inputs[3]) {
  static const Opcode FORMS[][3] = {{OP_add_f32, OP_add_f16, OP_add_bf16},
                                    {OP_sub_f32, OP_sub_f16, OP_sub_bf16},
                                    {OP_mul_f32, OP_mul_f16, OP_mul_bf16},
                                    {OP_fma_f32, OP_fma_f16, OP_fma_bf16}};
  for (size_t i = 0; draft->pairs_halves && i < COUNT_OF(FORMS); i++)
    if (FORMS[i][0] == of_floats) return draft_pure_of(draft, FORMS[i][1 + bfloat], inputs);
  return 0;
}

Value draft_special(Draft *draft, SpecialRegister which) {
  Value result = draft_register(draft, CLASS_32);
  draft_emit(draft, OP_special, &result, 1, nullptr, 0)->immediate = which;
  return result;
}

Label draft_label(Draft *draft) { return ++draft->label_count; }

void draft_place(Draft *draft, Label label) {
  draft_emit(draft, OP_label, nullptr, 0, nullptr, 0)->label = label;
}

void draft_jump(Draft *draft, Label target) {
  draft_emit(draft, OP_jump, nullptr, 0, nullptr, 0)->label = target;
}

void draft_branch(Draft *draft, Value predicate, bool when, Label target) {
  DraftOp *op = draft_emit(draft, OP_branch, nullptr, 0, &predicate, 1);
  op->label = target;
  op->immediate = when;
}

Value draft_shared_address(Draft *draft, uint32_t slot) {
  Value address = draft_register(draft, CLASS_64);
  draft_emit(draft, OP_shared_address, &address, 1, nullptr, 0)->immediate = slot;
  return address;
}

Value draft_to_generic(Draft *draft, Value address, AddressSpace from) {
  if (!space_is_shared(from)) return address;
  return draft_pure(draft, OP_index_unsigned, draft_u64(draft, SHARED_WINDOW),
                    draft_pure(draft, OP_trunc, address), draft_u64(draft, 1));
}

Value draft_from_generic(Draft *draft, Value address, AddressSpace to) {
  if (!space_is_shared(to)) return address;
  return draft_pure(draft, OP_zext, draft_pure(draft, OP_trunc, address));
}

static Value emit_access(Draft *draft, Opcode opcode, Address address, MemoryAccess access,
                         Value first, Value second) {
  Value inputs[] = {address.base, address.index ? address.index : draft_u32(draft, 0),
                    address.root ? address.root : address.base, first, second};
  Value result = 0;
  if (opcode != OP_store) result = draft_register(draft, access.size >= 8 ? CLASS_64 : CLASS_32);
  DraftOp *op = draft_emit(draft, opcode, &result, result != 0, inputs, 3U + !!first + !!second);
  if (!access.alignment) access.alignment = access.size;
  access.scale = address.index ? address.scale : 0;
  access.global_only = address.global_only;
  access.bias = address.bias;
  access.unsigned_index = address.unsigned_index;
  op->access = access;
  op->immediate = (uint64_t)address.offset;
  return result;
}

Value draft_load(Draft *draft, Address address, MemoryAccess access) {
  return emit_access(draft, OP_load, address, access, 0, 0);
}

void draft_store(Draft *draft, Address address, MemoryAccess access, Value value) {
  assert(draft_class(draft, value) == (access.size == 8 ? CLASS_64 : CLASS_32));
  emit_access(draft, OP_store, address, access, value, 0);
}

Value draft_atomic(Draft *draft, Address address, MemoryAccess access, Value a, Value b) {
  if (!b) b = draft_constant(draft, draft_class(draft, a), 0);
  return emit_access(draft, OP_atomic, address, access, a, b);
}

void draft_wide_atomic(Draft *draft, Address address, MemoryAccess access, const Value a[2],
                       const Value b[2], Value old[2]) {
  access.size = access.alignment = 16;
  emit_access(draft, OP_atomic, address, access, a[0], b[0]);
  DraftOp *op = &arrlast(draft->ops);
  arrput(draft->operands, a[1]);
  arrput(draft->operands, b[1]);
  Value high = draft_register(draft, CLASS_64);
  arrins(draft->operands, op->first_operand + 1, high);
  op->input_count += 2;
  op->output_count++;
  old[0] = draft_outputs(draft, op)[0];
  old[1] = high;
}

void draft_fence(Draft *draft, MemoryOrder order, MemoryScope scope) {
  DraftOp *op = draft_emit(draft, OP_fence, nullptr, 0, nullptr, 0);
  op->access = (MemoryAccess){.order = order, .scope = scope};
}

DraftOp *draft_probe(Draft *draft, ObserverKind observer, const void *detail, const Value *inputs,
                     size_t count) {
  DraftOp *probe = draft_emit(draft, OP_probe, nullptr, 0, inputs, count);
  probe->immediate = observer;
  probe->detail = detail;
  return probe;
}

void draft_unsupported(Draft *draft, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  draft_emit(draft, OP_unsupported, nullptr, 0, nullptr, 0)->detail = intern_string(text);
}

void draft_free(Draft *draft) {
  arrfree(draft->ops);
  arrfree(draft->operands);
  arrfree(draft->values);
  arrfree(draft->parameters);
  arrfree(draft->locals);
  hmfree(draft->constants);
}
