// Pure operations that often need no loop over lanes: index arithmetic on values that are affine in
// the thread's number, logic on predicates, and moves. All else goes on to weighted.c or
// arithmetic.c.
#include "interp/exec/ops/control.h"
#include "interp/exec/vector/vector.h"

INLINE Register *input(const Gang *gang, const Op *op, int index) {
  return gang_register(gang, op->in[index]);
}

INLINE const Op *no_shortcut(Gang *gang, const Op *op) {
  RegisterForm form = input(gang, op, 0)->form | input(gang, op, op->input_count - 1)->form;
  Handler *weighted = form == FORM_VARYING ? nullptr : weighted_handlers[op->opcode];
  return (weighted ?: arithmetic_handlers[op->opcode])(gang, op);
}

INLINE bool either_varies(const Register *a, const Register *b) {
  return (a->form | b->form) > FORM_AFFINE;
}

INLINE u64 at_lane(const Register *x, unsigned lane) {
  return x->base + (u64)((i64)x->stride * lane);
}

// For an operation that is affine in those inputs that are not uniform, two lanes tell all.
INLINE const Op *from_two_lanes(Gang *gang, const Op *op, Evaluate *evaluate, int bytes,
                                const Register *a, const Register *b, const Register *c) {
  u64 base = evaluate(a->base, b->base, c->base);
  u64 stride = evaluate(at_lane(a, 1), at_lane(b, 1), at_lane(c, 1)) - base;
  if (bytes == 8 && (i64)stride != (i32)stride) return no_shortcut(gang, op);
  return write_affine(gang, op, base, (i32)stride);
}

// Adding something uniform to a weighted value leaves its weights as they are.
INLINE const Op *keep_weights(Gang *gang, const Op *op, const Register *source, u64 base) {
  Register *target = gang_register(gang, op->out[0]);
  if (source->form != FORM_WEIGHTED || is_guarded(gang, target)) return no_shortcut(gang, op);
  register_set_weighted(target, base, register_weighting(source));
  return op + 1;
}

INLINE const Op *sum(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool subtracts) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (!either_varies(a, b)) return from_two_lanes(gang, op, evaluate, bytes, a, b, a);
  if (b->form && (a->form || subtracts)) return no_shortcut(gang, op);
  return keep_weights(gang, op, b->form ? b : a, evaluate(a->base, b->base, 0));
}

INLINE const Op *product(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool adds) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  const Register *c = adds ? input(gang, op, 2) : a;
  if (c->form > FORM_AFFINE && !(a->form | b->form))
    return keep_weights(gang, op, c, evaluate(a->base, b->base, c->base));
  if (either_varies(a, b) || c->form > FORM_AFFINE || (a->form && b->form))
    return no_shortcut(gang, op);
  return from_two_lanes(gang, op, evaluate, bytes, a, b, c);
}

INLINE const Op *left_shift(Gang *gang, const Op *op, Evaluate *evaluate, int bytes) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (a->form > FORM_AFFINE || b->form) return no_shortcut(gang, op);
  return from_two_lanes(gang, op, evaluate, bytes, a, b, a);
}

INLINE const Op *truncation(Gang *gang, const Op *op, Evaluate *evaluate, int bytes) {
  const Register *a = input(gang, op, 0);
  return a->form > FORM_AFFINE ? no_shortcut(gang, op)
                               : from_two_lanes(gang, op, evaluate, bytes, a, a, a);
}

// An affine value's first and last lanes, as numbers.
typedef struct Ends {
  i64 first, last;
} Ends;

// False if it wraps on the way, or is too large to work with.
INLINE bool find_ends(const Gang *gang, const Register *x, int bytes, bool is_signed, Ends *ends) {
  i64 first = bytes == 8 ? (i64)x->base : is_signed ? (i64)(i32)x->base : (i64)(u32)x->base;
  i64 last = (i64)((u64)first + (u64)((i64)x->stride * (gang->width - 1)));
  *ends = (Ends){first, last};
  if (bytes == 4) return last == (is_signed ? (i64)(i32)last : (i64)(u32)last);
  return (u64)first + (1ULL << 61) < 1ULL << 62 && (is_signed || (first | last) >= 0);
}

INLINE const Op *extension(Gang *gang, const Op *op, Evaluate *evaluate, bool is_signed) {
  const Register *a = input(gang, op, 0);
  Ends ends;
  if (a->form > FORM_AFFINE || !find_ends(gang, a, 4, is_signed, &ends))
    return no_shortcut(gang, op);
  return write_affine(gang, op, evaluate(a->base, 0, 0), a->stride);
}

INLINE const Op *indexing(Gang *gang, const Op *op, Evaluate *evaluate, bool is_signed) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1), *c = input(gang, op, 2);
  Ends ends;
  if (either_varies(a, b) || c->form || !find_ends(gang, b, 4, is_signed, &ends))
    return no_shortcut(gang, op);
  return from_two_lanes(gang, op, evaluate, 8, a, b, c);
}

// A quotient that is the same at both ends is the same between them.
INLINE const Op *quotient(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool is_signed) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (!(a->form | b->form)) return write_affine(gang, op, evaluate(a->base, b->base, 0), 0);
  Ends ends;
  if (a->form > FORM_AFFINE || b->form || !find_ends(gang, a, bytes, is_signed, &ends))
    return no_shortcut(gang, op);
  u64 first = evaluate((u64)ends.first, b->base, 0);
  if (first != evaluate((u64)ends.last, b->base, 0)) return no_shortcut(gang, op);
  return write_affine(gang, op, first, 0);
}

// A remainder that climbs from end to end as far as its dividend does has not wrapped.
INLINE const Op *modulo(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool by_mask) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (!(a->form | b->form)) return write_affine(gang, op, evaluate(a->base, b->base, 0), 0);
  Ends ends;
  if (a->form > FORM_AFFINE || b->form || !find_ends(gang, a, bytes, true, &ends) ||
      (ends.first | ends.last) < 0 || (by_mask && b->base & (b->base + 1)))
    return no_shortcut(gang, op);
  u64 first = evaluate((u64)ends.first, b->base, 0);
  if (evaluate((u64)ends.last, b->base, 0) - first != (u64)(ends.last - ends.first))
    return no_shortcut(gang, op);
  return write_affine(gang, op, first, a->stride);
}

// The ends of a - b.
INLINE bool find_difference(const Gang *gang, const Op *op, int bytes, bool is_signed,
                            Ends *difference) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  Ends x, y;
  if (either_varies(a, b) || !find_ends(gang, a, bytes, is_signed, &x) ||
      !find_ends(gang, b, bytes, is_signed, &y))
    return false;
  *difference = (Ends){x.first - y.first, x.last - y.last};
  return true;
}

INLINE const Op *extreme(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool is_signed) {
  Ends difference;
  if (!find_difference(gang, op, bytes, is_signed, &difference) ||
      (difference.first < 0 && difference.last > 0) ||
      (difference.first > 0 && difference.last < 0))
    return no_shortcut(gang, op);
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  return from_two_lanes(gang, op, evaluate, bytes, a, b, a);
}

INLINE const Op *write_mask(Gang *gang, const Op *op, LaneMask bits) {
  gang_write_mask(gang, gang_register(gang, op->out[0]), bits);
  return op + 1;
}

// Finishes a comparison that all lanes agree on, and the branch after it if that is all that reads
// it.
INLINE const Op *write_truth(Gang *gang, const Op *op, bool truth) {
  if (op->immediate != FEEDS_BRANCH) return write_affine(gang, op, truth, 0);
  const Op *branch = op + 1;
  if (truth != (branch->immediate & 1)) return branch + 1;
  return branch->opcode == OP_loop ? go_round(gang, branch) : branch->target;
}

INLINE const Op *compare_uniform(Gang *gang, const Op *op, Evaluate *evaluate) {
  return write_truth(gang, op, evaluate(input(gang, op, 0)->base, input(gang, op, 1)->base, 0));
}

[[gnu::noinline]] static const Op *order_affine(Gang *gang, const Op *op, int bytes, bool is_signed,
                                                bool or_equal) {
  Ends difference;
  if (!find_difference(gang, op, bytes, is_signed, &difference)) return no_shortcut(gang, op);
  i64 start = difference.first - or_equal;
  bool first = start < 0;
  if (first == (difference.last - or_equal < 0)) return write_truth(gang, op, first);
  i64 step = (i64)input(gang, op, 0)->stride - input(gang, op, 1)->stride;
  LaneMask before_change =
      mask_below((unsigned)(first ? (step - 1 - start) / step : start / -step + 1));
  return write_mask(gang, op,
                    first ? before_change : mask_without(mask_below(GANG_LANES), before_change));
}

INLINE const Op *ordering(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool is_signed,
                          bool or_equal) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (!(a->form | b->form)) return compare_uniform(gang, op, evaluate);
  if (either_varies(a, b)) return no_shortcut(gang, op);
  // Mostly a thread's index is compared with a bound.
  if (b->form || a->stride != 1 || (a->base | b->base) >= SMALL_INDEX)
    return order_affine(gang, op, bytes, is_signed, or_equal);
  i64 count = (i64)(b->base - a->base) + or_equal;
  if (count <= 0 || count >= gang->width) return write_truth(gang, op, count > 0);
  return write_mask(gang, op, mask_below((unsigned)count));
}

INLINE const Op *equality(Gang *gang, const Op *op, Evaluate *evaluate, int bytes, bool equal) {
  if (!(input(gang, op, 0)->form | input(gang, op, 1)->form))
    return compare_uniform(gang, op, evaluate);
  Ends difference;
  if (!find_difference(gang, op, bytes, true, &difference)) return no_shortcut(gang, op);
  if ((difference.first < 0 && difference.last < 0) ||
      (difference.first > 0 && difference.last > 0))
    return write_truth(gang, op, !equal);
  if ((i64)input(gang, op, 0)->stride - input(gang, op, 1)->stride != 1)
    return no_shortcut(gang, op);
  LaneMask one = mask_xor(mask_below((unsigned)-difference.first),
                          mask_below((unsigned)(1 - difference.first)));
  return write_mask(gang, op, equal ? one : mask_xor(one, mask_below(GANG_LANES)));
}

INLINE const Op *logic(Gang *gang, const Op *op, Evaluate *evaluate,
                       LaneMask (*combine)(LaneMask, LaneMask)) {
  const Register *a = input(gang, op, 0), *b = input(gang, op, 1);
  if (!(a->form | b->form)) return compare_uniform(gang, op, evaluate);
  return write_mask(gang, op, combine(register_mask(a), register_mask(b)));
}

INLINE const Op *copy(Gang *gang, const Op *op, Register *source) {
  if (source->form <= FORM_AFFINE) return write_affine(gang, op, source->base, source->stride);
  if (source->register_class == CLASS_PREDICATE) return write_mask(gang, op, register_mask(source));
  Register *target = gang_register(gang, op->out[0]);
  if (source->form == FORM_WEIGHTED && !is_guarded(gang, target)) {
    register_set_weighted(target, source->base, register_weighting(source));
    return op + 1;
  }
  Lanes from = lanes_of(gang, source);
  if (is_guarded(gang, target)) {
    merge_result(gang, target, from);
    return op + 1;
  }
  FOR_EACH_BIT (warp, gang->active_warps) {
    U32xN *to =
        (U32xN *)((char *)target->lanes + warp * WARP_SIZE * class_bytes(target->register_class));
    for (int i = 0; i < WARP_CHUNKS; i++) to[i] = ((const U32xN *)warp_of(from, warp))[i];
    if (source->register_class == CLASS_64)
      for (int i = WARP_CHUNKS; i < 2 * WARP_CHUNKS; i++)
        to[i] = ((const U32xN *)warp_of(from, warp))[i];
  }
  register_set_view(target, target->lanes);
  return op + 1;
}

static const Op *shortcut_move(Gang *gang, const Op *op) {
  return copy(gang, op, input(gang, op, 0));
}

INLINE const Op *selection(Gang *gang, const Op *op, Evaluate *, int) {
  const Register *predicate = input(gang, op, 0);
  return predicate->form ? no_shortcut(gang, op)
                         : copy(gang, op, input(gang, op, predicate->base ? 1 : 2));
}

// SHORTCUT(operation, rule, the rule's further arguments)
#define SHORTCUTS_OF_WIDTH(width, bytes)                                                           \
  SHORTCUT(add_##width, sum, bytes, false)                                                         \
  SHORTCUT(sub_##width, sum, bytes, true)                                                          \
  SHORTCUT(mul_##width, product, bytes, false)                                                     \
  SHORTCUT(mad_##width, product, bytes, true)                                                      \
  SHORTCUT(shl_##width, left_shift, bytes)                                                         \
  SHORTCUT(lshr_##width, quotient, bytes, false)                                                   \
  SHORTCUT(ashr_##width, quotient, bytes, true)                                                    \
  SHORTCUT(udiv_##width, quotient, bytes, false)                                                   \
  SHORTCUT(sdiv_##width, quotient, bytes, true)                                                    \
  SHORTCUT(urem_##width, modulo, bytes, false)                                                     \
  SHORTCUT(srem_##width, modulo, bytes, false)                                                     \
  SHORTCUT(and_##width, modulo, bytes, true)                                                       \
  SHORTCUT(umin_##width, extreme, bytes, false)                                                    \
  SHORTCUT(umax_##width, extreme, bytes, false)                                                    \
  SHORTCUT(smin_##width, extreme, bytes, true)                                                     \
  SHORTCUT(smax_##width, extreme, bytes, true)                                                     \
  SHORTCUT(ult_##width, ordering, bytes, false, false)                                             \
  SHORTCUT(ule_##width, ordering, bytes, false, true)                                              \
  SHORTCUT(slt_##width, ordering, bytes, true, false)                                              \
  SHORTCUT(sle_##width, ordering, bytes, true, true)                                               \
  SHORTCUT(eq_##width, equality, bytes, true)                                                      \
  SHORTCUT(ne_##width, equality, bytes, false)                                                     \
  SHORTCUT(select_##width, selection, bytes)
#define SHORTCUTS                                                                                  \
  SHORTCUTS_OF_WIDTH(32, 4)                                                                        \
  SHORTCUTS_OF_WIDTH(64, 8)                                                                        \
  SHORTCUT(trunc, truncation, 4)                                                                   \
  SHORTCUT(zext, extension, false)                                                                 \
  SHORTCUT(sext, extension, true)                                                                  \
  SHORTCUT(index_unsigned, indexing, false)                                                        \
  SHORTCUT(index_signed, indexing, true)                                                           \
  SHORTCUT(and_p, logic, mask_and)                                                                 \
  SHORTCUT(or_p, logic, mask_or)                                                                   \
  SHORTCUT(xor_p, logic, mask_xor)

#define SHORTCUT(name, rule, ...)                                                                  \
  static const Op *shortcut_##name(Gang *gang, const Op *op) {                                     \
    return rule(gang, op, evaluate_##name, __VA_ARGS__);                                           \
  }
SHORTCUTS
#undef SHORTCUT

Handler *shortcut_handler(const Op *op) {
#define SHORTCUT(name, ...) [OP_##name] = shortcut_##name,
  static Handler *const HANDLERS[OPCODE_COUNT] = {[OP_move] = shortcut_move, SHORTCUTS};
  return HANDLERS[op->opcode];
}
