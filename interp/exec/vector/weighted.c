// Index arithmetic whose result is weighted (see gang.h), such as y * n + x in a block of two
// dimensions, or tid / 32. Each rule only decides whether that is so. The result then follows from
// the operation itself, done for lanes 0, 1, 2, 4 and so on.
#include "interp/exec/vector/weights.h"

typedef struct Term {
  u64 base;
  Weighting weighting;
  bool varies;
} Term;

// The lowest and the highest of a value's lanes, as numbers.
typedef struct Range {
  i64 low, high;
} Range;

// An operation and its inputs. `bytes` is the width of the first.
typedef struct Problem {
  Evaluate *evaluate;
  int bytes;
  Term a, b, c;
} Problem;

typedef enum Verdict { NOT_WEIGHTED, WEIGHTED, ALWAYS_FALSE, ALWAYS_TRUE } Verdict;

// False if it wraps on the way, or is too large to work with.
INLINE bool find_range(Term x, int bytes, bool is_signed, Range *range) {
  i64 base = bytes == 8 ? (i64)x.base : is_signed ? (i64)(i32)x.base : (i64)(u32)x.base;
  if (bytes == 8 && (u64)base + (1ULL << 61) >= 1ULL << 62) return false;
  *range = (Range){base + x.weighting.least, base + x.weighting.most};
  if (!is_signed) return range->low >= 0 && (bytes == 8 || range->high <= UINT32_MAX);
  return bytes == 8 || (range->low >= INT32_MIN && range->high <= INT32_MAX);
}

INLINE Verdict weighted_if(bool condition) { return condition ? WEIGHTED : NOT_WEIGHTED; }

INLINE Verdict always(const Problem *, bool) { return WEIGHTED; }
INLINE Verdict product(const Problem *p, bool) { return weighted_if(!p->a.varies || !p->b.varies); }
INLINE Verdict left_shift(const Problem *p, bool) { return weighted_if(!p->b.varies); }

INLINE Verdict extension(const Problem *p, bool is_signed) {
  return weighted_if(find_range(p->a, 4, is_signed, &(Range){}));
}

INLINE Verdict indexing(const Problem *p, bool is_signed) {
  return weighted_if(!p->c.varies && find_range(p->b, 4, is_signed, &(Range){}));
}

// Whether no sum of the weights and the base carries out of the low bits in this mask.
INLINE bool keeps_low_bits_apart(Term x, u64 mask) {
  return mask < WEIGHT_LIMIT && !(mask & (mask + 1)) &&
         (x.base & mask) + (u32)__builtin_reduce_add(x.weighting.weights & (i32)mask) <= mask;
}

// Dividing by b, or by 2 to the power of b.
INLINE Verdict division(const Problem *p, bool is_shift) {
  Range range;
  if (p->b.varies || !find_range(p->a, p->bytes, true, &range) || range.low < 0 ||
      (is_shift ? p->b.base >= 64 : p->b.base - 1 >= INT32_MAX))
    return NOT_WEIGHTED;
  u64 low = (u64)range.low, high = (u64)range.high;
  u64 divisor = is_shift ? 1ULL << p->b.base : p->b.base;
  return weighted_if(
      keeps_low_bits_apart(p->a, divisor - 1) ||
      (is_shift ? low >> p->b.base == high >> p->b.base : high - low + low % divisor < divisor));
}

// Whether no two of the weights and the base have a bit in common, so that no sum carries at all.
INLINE bool never_carries(Term x) {
  if (!x.varies) return true;
  u32 bits = (u32)__builtin_reduce_or(x.weighting.weights);
  return bits < WEIGHT_LIMIT && !(bits & x.base) &&
         bits == (u32)__builtin_reduce_add(x.weighting.weights);
}

// Each bit of the result must depend on at most one bit of the lane number.
INLINE Verdict bitwise(const Problem *p, bool) {
  if (!p->b.varies && keeps_low_bits_apart(p->a, p->b.base)) return WEIGHTED;
  return weighted_if(
      never_carries(p->a) && never_carries(p->b) &&
      !(__builtin_reduce_or(p->a.weighting.weights) & __builtin_reduce_or(p->b.weighting.weights)));
}

// If a < b comes out the same for the lowest a and the highest b as the other way round, it does so
// in all lanes.
INLINE Verdict comparison(const Problem *p, bool is_signed) {
  Range a, b;
  if (!find_range(p->a, p->bytes, is_signed, &a) || !find_range(p->b, p->bytes, is_signed, &b))
    return NOT_WEIGHTED;
  bool truth = p->evaluate((u64)a.low, (u64)b.high, 0);
  if (truth != p->evaluate((u64)a.high, (u64)b.low, 0)) return NOT_WEIGHTED;
  return truth ? ALWAYS_TRUE : ALWAYS_FALSE;
}

INLINE bool lie_apart(const Problem *p, bool is_signed, i64 gap) {
  Range a, b;
  return find_range(p->a, p->bytes, is_signed, &a) && find_range(p->b, p->bytes, is_signed, &b) &&
         (a.high + gap <= b.low || b.high + gap <= a.low);
}

INLINE Verdict equality(const Problem *p, bool equal) {
  return !lie_apart(p, true, 1) ? NOT_WEIGHTED : equal ? ALWAYS_FALSE : ALWAYS_TRUE;
}

INLINE Verdict extreme(const Problem *p, bool is_signed) {
  return weighted_if(lie_apart(p, is_signed, 0));
}

INLINE u64 at_bit(const Term *x, int bit, int bytes) {
  i32 weight = ((const i32 *)&x->weighting.weights)[bit];
  return bytes == 8 ? x->base + (u64)weight : (u32)x->base + (u32)weight;
}

// False if the weights are too large.
INLINE bool write_weighted(const Gang *gang, Register *target, const Problem *p, int result_bytes) {
  u64 base = p->evaluate(p->a.base, p->b.base, p->c.base), wide = 0;
  Weights weights;
#pragma clang loop vectorize(assume_safety) vectorize_width(LANE_NUMBER_BITS) unroll(disable)
  for (int bit = 0; bit < LANE_NUMBER_BITS; bit++) {
    u64 value = p->evaluate(at_bit(&p->a, bit, p->bytes), at_bit(&p->b, bit, p->bytes),
                            at_bit(&p->c, bit, p->bytes));
    wide |= value - base + (1U << 31);
    ((u32 *)&weights)[bit] = (u32)value - (u32)base;
  }
  if ((result_bytes == 8 && wide > UINT32_MAX) ||
      true_bits((weights <= -WEIGHT_LIMIT) | (weights >= WEIGHT_LIMIT)))
    return false;
  if (!true_bits((WrappingWeights)weights !=
                 (WrappingWeights)gang->lane_weights * (u32)weights[0])) {
    register_set_affine(target, base, weights[0]);
    return true;
  }
  Weighting weighting = weighting_of(&weights);
  register_set_weighted(target, base, &weighting);
  return true;
}

INLINE Term term_of(const Gang *gang, const Register *source) {
  return (Term){source->base, find_weighting(gang, source), source->form != FORM_UNIFORM};
}

INLINE const Op *solve(Gang *gang, const Op *op, Opcode opcode, Evaluate *evaluate,
                       Verdict (*rule)(const Problem *, bool), bool detail, int inputs, int bytes,
                       int result_bytes) {
  const Register *a = gang_register(gang, op->in[0]), *b = gang_register(gang, op->in[inputs > 1]);
  const Register *c = gang_register(gang, op->in[inputs - 1]);
  Register *target = gang_register(gang, op->out[0]);
  RegisterForm form = a->form | b->form | c->form;
  if (form != FORM_UNIFORM && form != FORM_VARYING && !is_guarded(gang, target) &&
      has_weighting(a) && has_weighting(b) && has_weighting(c)) {
    Problem problem = {evaluate, bytes, term_of(gang, a), term_of(gang, b), term_of(gang, c)};
    Verdict verdict = rule(&problem, detail);
    if (verdict >= ALWAYS_FALSE) return write_affine(gang, op, verdict == ALWAYS_TRUE, 0);
    if (verdict == WEIGHTED && write_weighted(gang, target, &problem, result_bytes)) return op + 1;
  }
  return arithmetic_handlers[opcode](gang, op);
}

// RULE(operation, rule, the rule's second argument, inputs, bytes of the first, bytes of the
// result)
#define RULES_OF_WIDTH(width, bytes)                                                               \
  RULE(add_##width, always, false, 2, bytes, bytes)                                                \
  RULE(sub_##width, always, false, 2, bytes, bytes)                                                \
  RULE(mul_##width, product, false, 2, bytes, bytes)                                               \
  RULE(mad_##width, product, false, 3, bytes, bytes)                                               \
  RULE(shl_##width, left_shift, false, 2, bytes, bytes)                                            \
  RULE(lshr_##width, division, true, 2, bytes, bytes)                                              \
  RULE(ashr_##width, division, true, 2, bytes, bytes)                                              \
  RULE(udiv_##width, division, false, 2, bytes, bytes)                                             \
  RULE(sdiv_##width, division, false, 2, bytes, bytes)                                             \
  RULE(urem_##width, division, false, 2, bytes, bytes)                                             \
  RULE(srem_##width, division, false, 2, bytes, bytes)                                             \
  RULE(and_##width, bitwise, false, 2, bytes, bytes)                                               \
  RULE(or_##width, bitwise, false, 2, bytes, bytes)                                                \
  RULE(xor_##width, bitwise, false, 2, bytes, bytes)                                               \
  RULE(umin_##width, extreme, false, 2, bytes, bytes)                                              \
  RULE(umax_##width, extreme, false, 2, bytes, bytes)                                              \
  RULE(smin_##width, extreme, true, 2, bytes, bytes)                                               \
  RULE(smax_##width, extreme, true, 2, bytes, bytes)                                               \
  RULE(ult_##width, comparison, false, 2, bytes, 0)                                                \
  RULE(ule_##width, comparison, false, 2, bytes, 0)                                                \
  RULE(slt_##width, comparison, true, 2, bytes, 0)                                                 \
  RULE(sle_##width, comparison, true, 2, bytes, 0)                                                 \
  RULE(eq_##width, equality, true, 2, bytes, 0)                                                    \
  RULE(ne_##width, equality, false, 2, bytes, 0)
#define RULES                                                                                      \
  RULES_OF_WIDTH(32, 4)                                                                            \
  RULES_OF_WIDTH(64, 8)                                                                            \
  RULE(trunc, always, false, 1, 8, 4)                                                              \
  RULE(zext, extension, false, 1, 4, 8)                                                            \
  RULE(sext, extension, true, 1, 4, 8)                                                             \
  RULE(index_unsigned, indexing, false, 3, 8, 8)                                                   \
  RULE(index_signed, indexing, true, 3, 8, 8)

#define RULE(name, ...)                                                                            \
  static const Op *weighted_##name(Gang *gang, const Op *op) {                                     \
    return solve(gang, op, OP_##name, evaluate_##name, __VA_ARGS__);                               \
  }
RULES
#undef RULE

#define RULE(name, ...) [OP_##name] = weighted_##name,
Handler *const weighted_handlers[OPCODE_COUNT] = {RULES};
