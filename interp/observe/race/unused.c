// The races that a block holds back, and the copies that they made.
#include "interp/observe/race/unused.h"

#include "interp/base/containers.h"
#include "interp/observe/race/cause.h"

// The threads that raced alike; of copies, at one time. Copies are held in the order of their
// times.
typedef struct HeldRace {
  Race race; // HARMLESS once it is reported
  uint32_t threads[MAX_BLOCK_WARPS];
} HeldRace;

static size_t first_copy_since(const BlockState *block, uint64_t time) {
  size_t low = 0, high = arrlenu(block->held_copies);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (stamp_time(block->held_copies[middle].race.current) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool are_alike(const Race *a, const Race *b) {
  return a->verdict == b->verdict && (uint16_t)a->earlier == (uint16_t)b->earlier &&
         (uint16_t)a->current == (uint16_t)b->current;
}

// Adds the race's thread to one that is alike, from `first` on.
static void hold(HeldRace **list, size_t first, const Race *race) {
  HeldRace *held = nullptr;
  for (size_t i = first; !held && i < arrlenu(*list); i++)
    if (are_alike(&(*list)[i].race, race)) held = &(*list)[i];
  if (!held) {
    arrput(*list, (HeldRace){.race = *race});
    held = &arrlast(*list);
  }
  unsigned thread = stamp_thread(race->current);
  held->threads[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
}

bool unused_hold(const LaneBatch *batch, const Race *race) {
  BlockState *block = batch->block;
  if (race->verdict != RACE || batch->access_class != PLAIN_READ ||
      batch->object->kind != OBJECT_SHARED)
    return false;
  if (batch->site.idioms & IDIOM_COPIES)
    hold(&block->held_copies, first_copy_since(block, block->now), race);
  else if (batch->site.idioms & IDIOM_USED_LATER)
    hold(&block->held_values, 0, race);
  return batch->site.idioms & (IDIOM_COPIES | IDIOM_USED_LATER);
}

static void report_held(HeldRace *held, Verdict verdict) {
  if (held->race.verdict == HARMLESS) return;
  uint64_t count = 0;
  for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++)
    count += (unsigned)__builtin_popcount(held->threads[warp]);
  held->race.verdict = verdict;
  race_report(&held->race, count);
  held->race.verdict = HARMLESS;
}

// What the thread copied at that time is used.
static void report_used(const BlockState *block, uint64_t time, unsigned thread) {
  const HeldRace *end = block->held_copies + arrlen(block->held_copies);
  for (HeldRace *held = block->held_copies + first_copy_since(block, time);
       held < end && stamp_time(held->race.current) == time; held++)
    if (held->threads[thread / WARP_SIZE] >> thread % WARP_SIZE & 1) report_held(held, RACE);
}

void unused_note_reads(const LaneBatch *batch) {
  const ShadowCells *writes = &batch->chunk->cells[PLAIN_WRITE];
  if (batch->site.kind == ACCESS_WRITE || batch->object->kind != OBJECT_SHARED || !writes->newest)
    return;
  FOR_EACH_PLACE (place, batch)
    FOR_EACH_CELL (index, place->offset, batch->size, writes->shift) {
      Stamp write = cell_stamp(batch->chunk->table, writes->newest[index]);
      if (stamp_site(batch->block->history, write)->idioms & IDIOM_COPIES)
        report_used(batch->block, stamp_time(write), stamp_thread(write));
    }
}

void unused_note_escape(const BlockState *block, const Gang *gang, const Access *access) {
  if (access->kind != ACCESS_WRITE || access->object->kind == OBJECT_SHARED ||
      !(access->idioms & IDIOM_COPIES))
    return;
  FOR_EACH_LANE (lane, &access->lanes) report_used(block, block->now, gang->first_thread + lane);
}

void unused_note_use(BlockState *block, const Gang *gang, const Op *probe) {
  for (size_t i = arrlenu(block->held_values); i--;) {
    HeldRace *held = &block->held_values[i];
    SourceLocation read = stamp_site(block->history, held->race.current)->location;
    SourceLocation used = gang_user_site(gang, probe)->location;
    uint32_t users = 0;
    FOR_EACH_BIT (warp, gang->active_warps)
      users |= gang->active.warp[warp] & held->threads[gang->first_thread / WARP_SIZE + warp];
    // A site loses its location when there are too many.
    if (!users || (read.file && (read.line != used.line || read.column != used.column))) continue;
    report_held(held, RACE);
    arrdel(block->held_values, i);
  }
}

static void report_all(HeldRace *list, Verdict verdict) {
  for (size_t i = 0; i < arrlenu(list); i++) report_held(&list[i], verdict);
  arrfree(list);
}

void unused_block_end(BlockState *block, bool was_cut_short) {
  report_all(block->held_copies, was_cut_short ? RACE : VALUE_UNUSED);
  report_all(block->held_values, was_cut_short ? RACE : VALUE_UNUSED);
}
