// Lowers wgmma. See code/warpgroup.h.
#include "interp/code/warpgroup.h"
#include "interp/base/containers.h"
#include "interp/decode/ptx/lowerings.h"

#include <stdio.h>
#include <string.h>

static bool is_integer(MatrixElement element) { return element <= ELEMENT_S32; }

static void take_elements(Instruction *in, MatrixElement elements[3]) {
  MatrixElement sums = elements[MATRIX_C] = need_choice(in, ELEMENT_NAMES);
  MatrixElement a = elements[MATRIX_A] = need_choice(in, ELEMENT_NAMES);
  MatrixElement b = elements[MATRIX_B] = need_choice(in, ELEMENT_NAMES);
  bool in_bytes = element_bits(a) == 8 && element_bits(b) == 8;
  require(in, a == b || (in_bytes && is_integer(a) == is_integer(b)));
  if (is_integer(a))
    require(in, sums == ELEMENT_S32 && (in_bytes || a == ELEMENT_B1));
  else if (sums == ELEMENT_F16)
    require(in, in_bytes || a == ELEMENT_F16);
  else
    require(in, sums == ELEMENT_F32 && a <= ELEMENT_TF32);
}

// The accumulators and the type of a leave only one shape that the instruction can name.
static uint16_t take_shape(Instruction *in, const MatrixElement elements[3]) {
  unsigned n = take_operand(in, 0)->count * 2 * elements_in_register(elements[MATRIX_C]);
  char shape[32];
  snprintf(shape, sizeof shape, "m64n%uk%u", n, 8 * LINE_BYTES / element_bits(elements[MATRIX_A]));
  unsigned step = is_integer(elements[MATRIX_A]) && n > 32 ? 16 : 8;
  require(in, take(in, shape) && n % step == 0 && n <= MAX_COLUMNS);
  return (uint16_t)n;
}

// An operand that must be one of two constants. Returns whether it is the second.
static bool take_switch(Instruction *in, unsigned index, int32_t off, int32_t on) {
  int32_t given = (int32_t)source_constant(in, index);
  require(in, given == off || given == on);
  return given == on;
}

static WarpgroupProduct take_product(Instruction *in) {
  WarpgroupProduct product = {.a_in_registers = take_operand(in, 1)->count > 1};
  require(in, take(in, "sync") && take(in, "aligned"));
  take_elements(in, product.elements);
  product.n = take_shape(in, product.elements);
  MatrixElement element = product.elements[MATRIX_A];
  unsigned next = 4;
  if (element == ELEMENT_B1) {
    require(in, take(in, "and") && take(in, "popc"));
  } else if (is_integer(element)) {
    product.saturate = take(in, "satfinite");
  } else {
    product.negate_a = take_switch(in, next++, 1, -1);
    product.negate_b = take_switch(in, next++, 1, -1);
  }
  if (element_bits(element) == 16) {
    product.transposed[MATRIX_A] = !product.a_in_registers && take_switch(in, next++, 0, 1);
    product.transposed[MATRIX_B] = take_switch(in, next, 0, 1);
  }
  return product;
}

static void meet_as(Instruction *in, const char *instruction) {
  meet_in_warp(in, constant_32(in, UINT32_MAX));
  needs_whole_warp(in, instruction);
}

static void meet_in_warpgroup(Instruction *in) {
  Value barrier[] = {constant_32(in, 0), constant_32(in, 0),
                     draft_constant(in->draft, CLASS_PREDICATE, 0)};
  draft_emit(in->draft, OP_barrier, nullptr, 0, barrier, COUNT_OF(barrier))->immediate =
      BARRIER_WARPGROUP;
}

// The warps meet before it, since it reads nothing until all four have come; CuTe's tutorial counts
// on that. They meet after it too, so that none can wait for it before all have started their part.
void lower_warpgroup_multiply(Instruction *in, unsigned) {
  WarpgroupProduct product = take_product(in);
  Value inputs[PRODUCT_A + A_REGISTERS + MAX_ACCUMULATORS] = {
      [PRODUCT_ADDS] = source(in, 3, TYPE_PREDICATE), [PRODUCT_B] = source(in, 2, TYPE_B64)};
  unsigned a_count = product.a_in_registers ? A_REGISTERS : 1, count = in->operands[0].count;
  const Term *a = take_terms(in, 1, a_count), *d = take_terms(in, 0, count);
  if (in->failed) return;
  for (unsigned i = 0; i < a_count; i++)
    inputs[PRODUCT_A + i] = read_term(in, &a[i], product.a_in_registers ? TYPE_B32 : TYPE_B64);
  Value *accumulators = inputs + PRODUCT_A + a_count;
  for (unsigned i = 0; i < count; i++) {
    accumulators[i] = draft_register(in->draft, CLASS_32);
    draft_move(in->draft, accumulators[i], read_term(in, &d[i], TYPE_B32));
  }
  meet_as(in, "wgmma.mma_async");
  meet_in_warpgroup(in);
  draft_emit(in->draft, OP_warpgroup_multiply, accumulators, count, inputs,
             PRODUCT_A + a_count + count)
      ->immediate = __builtin_bit_cast(uint64_t, product);
  meet_in_warpgroup(in);
  for (unsigned i = 0; i < count; i++) write_term(in, &d[i], TYPE_B32, accumulators[i]);
}

void lower_warpgroup_fence(Instruction *in, unsigned) {
  require(in, take(in, "sync") && take(in, "aligned"));
  meet_as(in, "wgmma.fence");
  draft_emit(in->draft, OP_warpgroup_fence, nullptr, 0, nullptr, 0);
}

void lower_warpgroup_groups(Instruction *in, unsigned waits) {
  require(in, take(in, "sync") && take(in, "aligned"));
  meet_as(in, waits ? "wgmma.wait_group" : "wgmma.commit_group");
  (waits ? lower_wait_group : lower_commit_group)(in, ASYNC_PRODUCT);
}
