// Plain writes of two blocks that meet are a race, which the race check finds. Atomic updates are
// none, so they are let through only where no thread looks at the result during the round:
//
// - Integer updates of one kind come to the same in any order.
// - Others, such as sums of floats, are listed. When the round ends they are made again, in order.
#include "interp/exec/spread_write.h"

#include "interp/base/containers.h"
#include "interp/exec/access.h"
#include "interp/exec/ops/atomic.h"
#include "interp/memory/journal.h"

#include <sys/param.h>

// The ways in which an object is written are bits. The rest are for the integer updates.
enum { WRITTEN_PLAINLY = 1, WRITTEN_BY_LIST = 2, WAY_BITS = 24 };
enum { MOST_LISTED_IN_TURN = 1 << 20 };

typedef struct ListedUpdate {
  uint8_t *place;
  uint64_t operand;
  AtomicKind kind;
  uint8_t size;
} ListedUpdate;

static unsigned way_of(const Access *access) {
  static const AtomicKind COMMUTING[] = {ATOMIC_add, ATOMIC_and, ATOMIC_or,   ATOMIC_xor,
                                         ATOMIC_min, ATOMIC_max, ATOMIC_umin, ATOMIC_umax};
  if (!access->flags.atomic) return WRITTEN_PLAINLY;
  AtomicKind kind = access->op->access.atomic;
  for (unsigned i = 0; i < COUNT_OF(COMMUTING) && access->size >= 4; i++)
    if (COMMUTING[i] == (kind == ATOMIC_sub ? ATOMIC_add : kind))
      return 4U << (2 * i + (access->size == 8));
  return WRITTEN_BY_LIST;
}

static void add_way(Launch *launch, Object *object, unsigned way) {
  uint64_t old = __atomic_load_n(&object->ways_written, __ATOMIC_RELAXED), updated;
  do updated = (old >> WAY_BITS == launch->round ? old : launch->round << WAY_BITS) | way;
  while (updated != old && !__atomic_compare_exchange_n(&object->ways_written, &old, updated, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  // A plain write could be lost when the list is gone through.
  unsigned ways =
      updated & ((1U << WAY_BITS) - 1) & ~(updated & WRITTEN_BY_LIST ? 0 : WRITTEN_PLAINLY);
  if (ways & (ways - 1)) launch->needs_order = true;
}

static bool is_unseen_update(const Launch *launch, const Access *access) {
  return access->flags.discards && !access->flags.compares && access->order == ORDER_RELAXED &&
         access->size == access->op->access.size && !launch->has_strong_loads;
}

static void list_updates(const Gang *gang, const Access *access) {
  ListedUpdate **list = &gang->block->turn->updates;
  if (arrlen(*list) > MOST_LISTED_IN_TURN) gang->block->launch->needs_order = true;
  if (gang->block->launch->needs_order) return;
  FOR_EACH_LANE (lane, &access->lanes)
    arrput(*list,
           ((ListedUpdate){access->object->storage + access_offset(access, lane),
                           gang_input(gang, access->op, ACCESS_VALUE, lane),
                           atomic_kind_for(access->op, access->object), (uint8_t)access->size}));
}

// The host may be changing the bytes around those that are written, but no one else changes a
// device's. There the journal is given more than it needs, in pieces that it is quick to take.
static bool may_keep_more(const Object *object) {
  return object->kind == OBJECT_DEVICE && !object->is_lent;
}

static void keep_bytes(const Object *object, uint64_t start, uint64_t end) {
  if (may_keep_more(object)) {
    start = __builtin_align_down(start, CACHE_LINE);
    end = MIN(__builtin_align_up(end, CACHE_LINE), object->size);
  }
  journal_add(object->storage + start, end - start);
}

static void keep_old_bytes(const Access *access) {
  enum { MOST_BYTES_PER_LANE = 64 }; // to copy so many costs less than to keep one lane apart
  const Object *object = access->object;
  uint64_t span = access->extent.end - access->extent.start;
  if (may_keep_more(object) && span &&
      span <= (uint64_t)MOST_BYTES_PER_LANE * mask_count(&access->lanes))
    keep_bytes(object, access->extent.start, access->extent.end);
  else if (access_is_dense(access))
    for (LaneRange range = {}; access_next_range(access, &range);)
      keep_bytes(object, range.offset, range.offset + range_bytes(access, range));
  else
    FOR_EACH_LANE (lane, &access->lanes)
      keep_bytes(object, access_offset(access, lane), access_offset(access, lane) + access->size);
}

void spread_write_begin(const Gang *gang, const Access *access) {
  Launch *launch = gang->block->launch;
  if (access->flags.atomic ? !is_unseen_update(launch, access) : access->order != ORDER_PLAIN)
    launch->needs_order = true;
  unsigned way = way_of(access);
  add_way(launch, access->object, way);
  if (way == WRITTEN_BY_LIST) list_updates(gang, access);
  keep_old_bytes(access);
}

void spread_write_bytes(const Gang *gang, Object *object, uint64_t offset, uint64_t size) {
  add_way(gang->block->launch, object, WRITTEN_PLAINLY);
  journal_add(object->storage + offset, size);
}

void take_back_listed_updates(const SpreadTurn *turn) {
  const ListedUpdate *updates = turn->updates;
  for (size_t i = 0; i < arrlenu(updates); i++)
    if (!i || updates[i].place != updates[i - 1].place || updates[i].size != updates[i - 1].size)
      journal_restore(updates[i].place, updates[i].size);
}

void make_listed_updates(const SpreadTurn *turn) {
  for (size_t i = 0; i < arrlenu(turn->updates); i++) {
    ListedUpdate update = turn->updates[i];
    uint64_t old = load_bits(update.place, update.size);
    store_bits(update.place, update.size,
               atomic_result(update.kind, update.size, old, update.operand, 0));
  }
}

void free_listed_updates(SpreadTurn *turn) { arrfree(turn->updates); }
