// Loads and stores that follow a plan.
#include "interp/base/containers.h"
#include "interp/exec/spin.h"
#include "interp/exec/vector/plan.h"

// Above this many, reading for idle lanes too is quicker than finding the active ones.
enum { FEW_LANES = 10 };

// ThreadSanitizer does not see a vector's access, and would take what an idle lane reads and
// discards for a race. Under it, each active lane makes its own access and no other lane makes any.
enum { LANE_BY_LANE = __has_feature(thread_sanitizer) };

INLINE u64 read_place(const Plan *plan, const uint8_t *place, unsigned size) {
  if (size < 8 || !plan->second_word) return load_bits(place, size);
  return load_bits(place, 4) | load_bits(place + plan->second_word, 4) << 32;
}

INLINE void write_place(const Plan *plan, uint8_t *place, unsigned size, u64 value) {
  if (size < 8 || !plan->second_word) {
    store_bits(place, size, value);
    return;
  }
  store_bits(place, 4, value);
  store_bits(place + plan->second_word, 4, value >> 32);
}

INLINE void load_chunk(void *lanes, unsigned i, const uint8_t *from, unsigned size) {
  if (size == 8)
    *(U64xN *)((u64 *)lanes + i) = *(const U64xN *)from;
  else if (size == 4)
    *(U32xN *)((u32 *)lanes + i) = *(const U32xN *)from;
  else if (size == 2)
    *(U32xN *)((u32 *)lanes + i) = __builtin_convertvector(*(const U16xN *)from, U32xN);
  else
    *(U32xN *)((u32 *)lanes + i) = __builtin_convertvector(*(const U8xN *)from, U32xN);
}

INLINE void store_chunk(uint8_t *to, const void *lanes, unsigned i, unsigned size) {
  const U32xN *narrow = (const U32xN *)((const u32 *)lanes + i);
  if (size == 8)
    *(U64xN *)to = *(const U64xN *)((const u64 *)lanes + i);
  else if (size == 4)
    *(U32xN *)to = *narrow;
  else if (size == 2)
    *(U16xN *)to = __builtin_convertvector(*narrow, U16xN);
  else
    *(U8xN *)to = __builtin_convertvector(*narrow, U8xN);
}

INLINE void load_strided(const Gang *gang, const Plan *plan, void *result, unsigned size) {
  unsigned whole = plan->idle_lanes_fit ? gang->active_warps : gang->whole_warps;
  FOR_EACH_BIT (warp, gang->active_warps) {
    void *to = warp_lanes(result, warp, size);
    const uint8_t *from = (const uint8_t *)(plan->start + (u64)(plan->stride * (warp * WARP_SIZE)));
    if (LANE_BY_LANE || !(whole >> warp & 1)) {
      FOR_EACH_BIT (i, gang->active.warp[warp])
        set_lane(to, i, size, read_place(plan, plan_place(plan, warp * WARP_SIZE + i), size));
    } else if (plan->stride == size) {
      for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) load_chunk(to, i, from + i * size, size);
    } else if (size == 8 && plan->second_word) {
      FOR_WARP_LANES (i) set_lane(to, i, size, read_place(plan, from + i * 4, size));
    } else {
      NOT_VECTORISED
      for (unsigned i = 0; i < WARP_SIZE; i++)
        set_lane(to, i, size, load_bits(from + plan->stride * i, size));
    }
  }
}

INLINE void load_indexed(const Gang *gang, const Plan *plan, void *result, unsigned size) {
  unsigned contiguous = LANE_BY_LANE ? 0 : plan->contiguous_warps;
  unsigned broadcast = LANE_BY_LANE ? 0 : plan->broadcast_warps;
  FOR_EACH_BIT (warp, gang->active_warps) {
    void *to = warp_lanes(result, warp, size);
    const i32 *indices = plan->indices + warp * WARP_SIZE;
#define PLACE(i) ((uint8_t *)(plan->start + (u64)(indices[i] * plan->stride)))
    if (contiguous >> warp & 1) {
      for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) load_chunk(to, i, PLACE(i), size);
    } else if (broadcast >> warp & 1) {
      for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
        if (size == 8)
          *(U64xN *)((u64 *)to + i) = load_bits(PLACE(i), size);
        else
          *(U32xN *)((u32 *)to + i) = (u32)load_bits(PLACE(i), size);
      }
    } else if (!LANE_BY_LANE && __builtin_popcount(gang->active.warp[warp]) > FEW_LANES) {
      NOT_VECTORISED
      for (unsigned i = 0; i < WARP_SIZE; i++)
        set_lane(to, i, size, read_place(plan, PLACE(i), size));
    } else {
      FOR_EACH_BIT (i, gang->active.warp[warp])
        set_lane(to, i, size, read_place(plan, PLACE(i), size));
    }
  }
}

// Observers get offsets in the object, which for local memory only the plain handlers work out.
INLINE bool may_follow(const Plan *plan, bool observed) {
  return !observed || !plan->object->lanes;
}

static void notify(Gang *gang, const Op *op, AccessKind kind, Plan plan,
                   const LaneMask *unchanged) {
  uint64_t starts[GANG_LANES];
  Access access = access_by(gang, op, kind);
  access.object = plan.object;
  access.lanes = gang->active;
  access.unchanged = unchanged;
  if (plan.indices) {
    find_rows(gang, &plan, &access, starts);
  } else {
    starts[0] = plan.start - (uintptr_t)plan.object->storage;
    access.starts = starts;
    access.stride = plan.stride;
    access.row_shift = WHOLE_GANG;
  }
  NOTIFY(gang->block->observers, access, gang, &access);
}

INLINE bool is_contiguous(const Plan *plan, unsigned size) {
  return !plan->indices && plan->stride == size;
}

// Lets the result be memory itself, with no copy.
INLINE bool borrow(Gang *gang, const Op *op, const Plan *plan, unsigned size) {
  if (LANE_BY_LANE || size < 4 || !op->access.may_borrow || !is_contiguous(plan, size) ||
      !plan->idle_lanes_fit || !gang->may_borrow || op->access.alignment < size)
    return false;
  register_set_view(gang_register(gang, op->out[0]), (const void *)plan->start);
  return true;
}

// A loop that strides over the grid jumps too far for the processor's own prefetcher to follow.
INLINE void prefetch_next_trip(Gang *gang, const Op *op, const Plan *plan, unsigned size) {
  enum { CACHED_BYTES = 1 << 20, LINE = 64 };
  if (plan->object->size < CACHED_BYTES) return;

  uintptr_t *last = &gang->last_starts[(uintptr_t)op / sizeof *op % COUNT_OF(gang->last_starts)];
  uintptr_t next = 2 * plan->start - *last;
  *last = plan->start;
  _Pragma("nounroll") for (unsigned offset = 0; offset < gang->width * size; offset += LINE)
      __builtin_prefetch((const void *)(next + offset), 0, 2);
}

INLINE const Op *load_quickly(Gang *gang, const Op *op, unsigned size, Handler *otherwise) {
  Plan plan;
  if (!plan_quickly(gang, op, ACCESS_READ, size, &plan)) return otherwise(gang, op);
  if (!plan.stride) return write_affine(gang, op, load_bits((const void *)plan.start, size), 0);
  prefetch_next_trip(gang, op, &plan, size);
  if (borrow(gang, op, &plan, size)) return op + 1;
  Register *target = gang_register(gang, op->out[0]);
  if (is_guarded(gang, target)) return otherwise(gang, op);
  load_strided(gang, &plan, target->lanes, size);
  register_set_view(target, target->lanes);
  return op + 1;
}

INLINE const Op *load(Gang *gang, const Op *op, unsigned size, bool observed) {
  Plan plan;
  alignas(CHUNK_BYTES) i32 indices[GANG_LANES];
  if (!plan_access(gang, op, ACCESS_READ, size, &plan, indices) || !may_follow(&plan, observed))
    return execute_load(gang, op);
  if (observed) notify(gang, op, ACCESS_READ, plan, nullptr);
  if (!plan.indices && !plan.stride)
    return write_affine(gang, op, load_bits((const void *)plan.start, size), 0);
  if (is_contiguous(&plan, size)) prefetch_next_trip(gang, op, &plan, size);
  if (borrow(gang, op, &plan, size)) return op + 1;
  Register *target = gang_register(gang, op->out[0]);
  void *result = begin_result(gang, target);
  if (plan.indices)
    load_indexed(gang, &plan, result, size);
  else
    load_strided(gang, &plan, result, size);
  end_result(gang, target, result);
  return op + 1;
}

INLINE void store_warp(const Gang *gang, const Plan *plan, unsigned warp, const void *values,
                       unsigned size) {
  unsigned first = warp * WARP_SIZE;
  u32 mask = gang->active.warp[warp];
  bool contiguous = plan->indices ? plan->contiguous_warps >> warp & 1 : plan->stride == size;
  if (contiguous && !LANE_BY_LANE) {
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
      if ((mask >> i & WHOLE_CHUNK) != WHOLE_CHUNK) continue;
      store_chunk(plan_place(plan, first + i), values, i, size);
      mask &= ~((u32)WHOLE_CHUNK << i);
    }
  } else if (mask == UINT32_MAX) {
    NOT_VECTORISED
    for (unsigned i = 0; i < WARP_SIZE; i++)
      write_place(plan, plan_place(plan, first + i), size, get_lane(values, i, size));
    return;
  }
  FOR_EACH_BIT (i, mask)
    write_place(plan, plan_place(plan, first + i), size, get_lane(values, i, size));
}

INLINE void store_contiguous(const Gang *gang, uintptr_t start, Lanes values, unsigned size) {
  const Plan plan = {.start = start, .stride = size};
  unsigned whole = LANE_BY_LANE ? 0 : gang->whole_warps;
  FOR_EACH_BIT (warp, whole) {
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
      store_chunk(plan_place(&plan, warp * WARP_SIZE + i), warp_of(values, warp), i, size);
  }
  FOR_EACH_BIT (warp, gang->active_warps & ~whole)
    store_warp(gang, &plan, warp, warp_of(values, warp), size);
}

INLINE const Op *store_observed(Gang *gang, const Op *op, const Plan *plan, Lanes values,
                                unsigned size) {
  LaneMask unchanged = {};
  FOR_EACH_BIT (warp, gang->active_warps) {
    u32 same = 0;
    FOR_EACH_BIT (i, gang->active.warp[warp]) {
      uint8_t *place = plan_place(plan, warp * WARP_SIZE + i);
      u64 value = get_lane(warp_of(values, warp), i, size) & low_bits(size * 8);
      same |= (u32)(load_bits(place, size) == value) << i;
      store_bits(place, size, value);
    }
    unchanged.warp[warp] = same;
  }
  notify(gang, op, ACCESS_WRITE, *plan, &unchanged);
  bool is_news = gang->probing && !mask_is_empty(mask_without(gang->active, unchanged));
  return is_news ? spin_after_change(gang, op) : op + 1;
}

// A probe must hear of each store that changes memory. It goes on for as long as some of the gang's
// warps wait, as a producer does for its consumers.
INLINE bool would_change(const Gang *gang, const Plan *plan, Lanes values, unsigned size) {
  FOR_EACH_BIT (warp, gang->active_warps)
    FOR_EACH_BIT (i, gang->active.warp[warp])
      if (read_place(plan, plan_place(plan, warp * WARP_SIZE + i), size) !=
          (get_lane(warp_of(values, warp), i, size) & low_bits(size * 8)))
        return true;
  return false;
}

INLINE const Op *store(Gang *gang, const Op *op, unsigned size, bool observed) {
  Plan plan;
  alignas(CHUNK_BYTES) i32 indices[GANG_LANES];
  if (!plan_access(gang, op, ACCESS_WRITE, size, &plan, indices) || !may_follow(&plan, observed))
    return execute_store(gang, op);
  Register *source = gang_register(gang, op->in[ACCESS_VALUE]);
  if (observed) return store_observed(gang, op, &plan, lanes_of(gang, source), size);
  if (gang->probing && !would_change(gang, &plan, lanes_of(gang, source), size)) return op + 1;
  if (!plan.indices && !plan.stride) {
    store_bits((void *)plan.start, size, register_lane(source, last_active_lane(gang)));
  } else if (is_contiguous(&plan, size)) {
    store_contiguous(gang, plan.start, lanes_of(gang, source), size);
  } else {
    Lanes values = lanes_of(gang, source);
    FOR_EACH_BIT (warp, gang->active_warps)
      store_warp(gang, &plan, warp, warp_of(values, warp), size);
  }
  return gang->probing ? spin_after_change(gang, op) : op + 1;
}

INLINE const Op *store_quickly(Gang *gang, const Op *op, unsigned size, Handler *otherwise) {
  Plan plan;
  const Register *source = gang_register(gang, op->in[ACCESS_VALUE]);
  if (gang->probing || !plan_quickly(gang, op, ACCESS_WRITE, size, &plan))
    return otherwise(gang, op);
  if (!plan.stride && !source->form) {
    store_bits((void *)plan.start, size, source->base);
    return op + 1;
  }
  if (!source->view || !is_contiguous(&plan, size)) return otherwise(gang, op);
  store_contiguous(gang, plan.start, (Lanes){source->view, (size_t)source->step * WARP_SIZE}, size);
  return op + 1;
}

// Volatile and atomic accesses to memory that others see must each be one access, in order.
INLINE bool needs_order(const Gang *gang, const Op *op) {
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  return address_window(register_lane(root, first_active_lane(gang))) != SHARED_WINDOW;
}

#define DEFINE_HANDLERS(verb, size)                                                                \
  [[gnu::noinline]] static const Op *any_##verb##_##size(Gang *gang, const Op *op) {               \
    return verb(gang, op, size, false);                                                            \
  }                                                                                                \
  static const Op *verb##_##size(Gang *gang, const Op *op) {                                       \
    return verb##_quickly(gang, op, size, any_##verb##_##size);                                    \
  }                                                                                                \
  static const Op *observed_##verb##_##size(Gang *gang, const Op *op) {                            \
    return verb(gang, op, size, true);                                                             \
  }
DEFINE_HANDLERS(load, 1)
DEFINE_HANDLERS(store, 1)
DEFINE_HANDLERS(load, 2)
DEFINE_HANDLERS(store, 2)
DEFINE_HANDLERS(load, 4)
DEFINE_HANDLERS(store, 4)
DEFINE_HANDLERS(load, 8)
DEFINE_HANDLERS(store, 8)

const Op *load_words(Gang *gang, const Op *op) { return load_4(gang, op); }
const Op *store_words(Gang *gang, const Op *op) { return store_4(gang, op); }

// By whether it is observed, whether it stores, and the logarithm of its size.
static Handler *const TRANSFERS[2][2][4] = {
    {{load_1, load_2, load_4, load_8}, {store_1, store_2, store_4, store_8}},
    {{observed_load_1, observed_load_2, observed_load_4, observed_load_8},
     {observed_store_1, observed_store_2, observed_store_4, observed_store_8}}};

static Handler *transfer_handler(const Op *op, bool observed) {
  return TRANSFERS[observed][op->opcode == OP_store][__builtin_ctz(op->access.size)];
}

static const Op *ordered_transfer(Gang *gang, const Op *op) {
  if (!needs_order(gang, op)) return transfer_handler(op, gang->block->observers)(gang, op);
  if (op->opcode == OP_store) return execute_store(gang, op);
  // Mostly every lane polls one flag.
  Plan plan;
  alignas(CHUNK_BYTES) i32 indices[GANG_LANES];
  unsigned size = op->access.size;
  bool one_flag = !gang->block->observers && op->access.alignment >= size &&
                  !(gang_register(gang, op->in[ACCESS_BASE])->form |
                    gang_register(gang, op->in[ACCESS_INDEX])->form) &&
                  plan_access(gang, op, ACCESS_READ, size, &plan, indices) && !plan.object->lanes &&
                  !plan.indices;
  return one_flag ? write_affine(gang, op, load_ordered((const void *)plan.start, size), 0)
                  : execute_load(gang, op);
}

Handler *memory_handler(const Op *op, DecodeMode mode) {
  return op->access.order == ORDER_PLAIN ? transfer_handler(op, mode != 0) : ordered_transfer;
}
