// The list of each shared object, and when an access may join it.
#include "interp/observe/race/backlog.h"

#include "interp/observe/race/access.h"

#include <sys/param.h>

enum {
  MOST_COMPARED = 16,   // accesses, with which one that may conflict is compared
  MOST_BYTES = 4 << 20, // of a list
  ALL_CLASSES = (1 << ACCESS_CLASS_COUNT) - 1,
};

// An Access, and its site.
typedef struct Deferred {
  LaneMask lanes;
  uint32_t start, end; // all its bytes lie between these
  uint32_t starts;     // of its only row; or else the index of its rows' in Backlog.starts
  int32_t stride;
  uint16_t size, first_thread, site;
  uint8_t row_shift;
  uint8_t access_class;
} Deferred;

typedef struct Backlog {
  Object *object;
  Deferred *accesses;     // stb_ds array
  uint32_t *starts;       // stb_ds array
  uint8_t classes;        // a bit for the class of each of those accesses
  uint8_t barred;         // and for each class that may not join them
  uint64_t stamped_until; // the object's stamps are all earlier
} Backlog;

bool backlog_suits(const Program *program) {
  for (size_t i = 0; program->has_true_offsets && i < program->function_count; i++) {
    const Op *ops = program->functions[i] ? program->functions[i]->ops : nullptr;
    for (const Op *op = ops; op && op < ops + arrlen(ops); op++)
      if (op->opcode == OP_bulk_copy || op->opcode == OP_warpgroup_multiply) return false;
  }
  return true;
}

static Backlog *backlog_of(BlockState *state, const Block *block, const Object *object) {
  if (!state->work->has_backlogs) return nullptr;
  if (!state->backlogs) {
    state->backlog_count = (unsigned)arrlenu(block->shared);
    state->backlogs = reallocate(nullptr, state->backlog_count * sizeof(Backlog));
    for (unsigned i = 0; i < state->backlog_count; i++)
      state->backlogs[i] = (Backlog){.object = &block->shared[i]};
  }
  return &state->backlogs[object - block->shared];
}

static void empty(Backlog *backlog) {
  if (!backlog->classes) return;
  arrsetlen(backlog->accesses, 0);
  arrsetlen(backlog->starts, 0);
  backlog->classes = 0;
}

static void stamp_all(BlockState *block, Backlog *backlog) {
  backlog->stamped_until = block->now + 1;
  for (size_t i = 0; i < arrlenu(backlog->accesses); i++) {
    const Deferred *deferred = &backlog->accesses[i];
    uint64_t starts[GANG_LANES];
    unsigned rows = (mask_last(&deferred->lanes) >> deferred->row_shift) + 1;
    for (unsigned row = 0; row < rows; row++)
      starts[row] = (uint64_t)(int32_t)(deferred->row_shift == WHOLE_GANG
                                            ? deferred->starts
                                            : backlog->starts[deferred->starts + row]);
    Access access = {.object = backlog->object,
                     .size = deferred->size,
                     .lanes = deferred->lanes,
                     .starts = starts,
                     .stride = deferred->stride,
                     .row_shift = deferred->row_shift,
                     .flags.discards = true};
    check_stamps(block, &access, deferred->site, deferred->first_thread);
  }
  empty(backlog);
}

// Whether it is one row, in which no two threads touch the same byte.
static bool has_own_bytes(const Deferred *access) {
  return access->row_shift == WHOLE_GANG &&
         (abs(access->stride) >= access->size ||
          mask_next(&access->lanes, 0) == mask_last(&access->lanes));
}

// Whether any byte that both touch is touched by one thread alone.
static bool are_apart(const Deferred *a, const Deferred *b) {
  if (a->end <= b->start || b->end <= a->start) return true;
  return a->row_shift == WHOLE_GANG && b->row_shift == WHOLE_GANG && a->stride == b->stride &&
         a->size == b->size && abs(a->stride) >= a->size &&
         a->starts - (uint32_t)a->stride * a->first_thread ==
             b->starts - (uint32_t)b->stride * b->first_thread;
}

static bool cannot_race(const Backlog *backlog, const Deferred *access) {
  if (access->access_class == PLAIN_WRITE && !has_own_bytes(access)) return false;
  unsigned conflicting = conflicting_classes(access->access_class) & backlog->classes;
  if (!conflicting) return true;
  if (arrlen(backlog->accesses) > MOST_COMPARED) return false;
  for (const Deferred *other = backlog->accesses; other <= &arrlast(backlog->accesses); other++)
    if (conflicting >> other->access_class & 1 && !are_apart(access, other)) return false;
  return true;
}

static void add_starts(Backlog *backlog, const Access *access, Deferred *deferred) {
  unsigned first = mask_next(&access->lanes, 0) >> access->row_shift;
  unsigned end = (mask_last(&access->lanes) >> access->row_shift) + 1;
  deferred->starts = (uint32_t)arrlenu(backlog->starts);
  uint32_t *to = arraddnptr(backlog->starts, end);
  const uint64_t *from = access->starts;
  for (unsigned row = first; row < end; row++) to[row] = (uint32_t)from[row];
}

static bool try_to_add(const BlockState *block, Backlog *backlog, const Access *access,
                       Deferred deferred) {
  size_t bytes =
      arrlenu(backlog->accesses) * sizeof(Deferred) + arrlenu(backlog->starts) * sizeof(uint32_t);
  if (backlog->stamped_until > block->synced || backlog->barred >> deferred.access_class & 1 ||
      bytes > MOST_BYTES || access->size > CHUNK_BYTES)
    return false;
  if (access->row_shift == WHOLE_GANG) {
    uint32_t first = (uint32_t)access_offset(access, mask_next(&access->lanes, 0));
    uint32_t last = (uint32_t)access_offset(access, mask_last(&access->lanes));
    deferred.start = MIN(first, last);
    deferred.end = MAX(first, last) + deferred.size;
    deferred.starts = (uint32_t)access->starts[0];
  }
  if (!cannot_race(backlog, &deferred)) return false;
  if (access->row_shift != WHOLE_GANG) add_starts(backlog, access, &deferred);
  if (!backlog->accesses) arrsetcap(backlog->accesses, MOST_COMPARED);
  arrput(backlog->accesses, deferred);
  backlog->classes |= (uint8_t)(1 << deferred.access_class);
  return true;
}

bool backlog_add(BlockState *block, const Gang *gang, const Access *access,
                 AccessClass access_class, uint16_t site) {
  Backlog *backlog = backlog_of(block, gang->block, access->object);
  if (!backlog) return false;
  Deferred deferred = {.lanes = access->lanes,
                       .end = (uint32_t)access->object->size,
                       .stride = (int32_t)access->stride,
                       .size = (uint16_t)access->size,
                       .first_thread = (uint16_t)gang->first_thread,
                       .site = site,
                       .row_shift = access->row_shift,
                       .access_class = (uint8_t)access_class};
  bool is_added = try_to_add(block, backlog, access, deferred);
  block->has_deferred |= is_added;
  if (!is_added) stamp_all(block, backlog);
  return is_added;
}

// No barrier orders a copy in flight, and strong accesses take note of the atomics after them.
void backlog_make_way(BlockState *state, const Block *block, const Object *object,
                      const AccessSite *site) {
  Backlog *backlog = backlog_of(state, block, object);
  if (!backlog) return;
  stamp_all(state, backlog);
  backlog->barred |= site->pattern == ASYNCHRONOUS ? ALL_CLASSES : 1 << STRONG_WRITE;
}

void backlog_drop(BlockState *block) {
  block->has_deferred = false;
  for (unsigned i = 0; i < block->backlog_count; i++) empty(&block->backlogs[i]);
}

void backlog_stamp(BlockState *block) {
  block->has_deferred = false;
  for (unsigned i = 0; i < block->backlog_count; i++)
    if (block->backlogs[i].classes) stamp_all(block, &block->backlogs[i]);
}

void backlog_free(BlockState *block) {
  for (unsigned i = 0; i < block->backlog_count; i++) {
    arrfree(block->backlogs[i].accesses);
    arrfree(block->backlogs[i].starts);
  }
  free(block->backlogs);
}
