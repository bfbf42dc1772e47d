// The races that a block holds back, and the copies that they made.
#include "interp/observe/race/unused.h"

#include "interp/base/containers.h"
#include "interp/observe/race/cause.h"

// The threads that raced alike at one time. A block's are in the order of their times.
typedef struct HeldRace {
  Race race; // HARMLESS once it is reported
  uint32_t threads[MAX_BLOCK_WARPS];
} HeldRace;

// The first that is not before this time.
static HeldRace *find_held(const BlockState *block, uint64_t time) {
  size_t low = 0, high = arrlenu(block->held);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (stamp_time(block->held[middle].race.current) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return block->held + low;
}

static bool are_alike(const Race *a, const Race *b) {
  return a->verdict == b->verdict && (uint16_t)a->earlier == (uint16_t)b->earlier &&
         (uint16_t)a->current == (uint16_t)b->current;
}

bool unused_hold(const LaneBatch *batch, const Race *race) {
  BlockState *block = batch->block;
  if (race->verdict != RACE || batch->access_class != PLAIN_READ ||
      !(batch->site.idioms & IDIOM_COPIES) ||
      stamp_distance(block->history, race->earlier, race->current) > SAME_BLOCK)
    return false;
  size_t i = block->held ? (size_t)(find_held(block, block->now) - block->held) : 0;
  while (i < arrlenu(block->held) && !are_alike(&block->held[i].race, race)) i++;
  if (i == arrlenu(block->held)) arrput(block->held, (HeldRace){.race = *race});
  unsigned thread = stamp_thread(race->current);
  block->held[i].threads[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
  return true;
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
  const HeldRace *end = block->held + arrlen(block->held);
  for (HeldRace *held = find_held(block, time);
       held < end && stamp_time(held->race.current) == time; held++)
    if (held->threads[thread / WARP_SIZE] >> thread % WARP_SIZE & 1) report_held(held, RACE);
}

void unused_note_reads(const LaneBatch *batch) {
  const Stamp *writes = batch->chunk->cells[PLAIN_WRITE].newest;
  if (batch->site.kind == ACCESS_WRITE || batch->object->kind != OBJECT_SHARED || !writes) return;
  FOR_EACH_RANGE (range, batch)
    FOR_EACH_THREAD (thread, offset, range, batch)
      FOR_EACH_CELL (cell, offset, batch->size, batch->chunk->shifts[PLAIN_WRITE])
        if (stamp_site(batch->block->history, writes[cell])->idioms & IDIOM_COPIES)
          report_used(batch->block, stamp_time(writes[cell]), stamp_thread(writes[cell]));
}

void unused_note_escape(const BlockState *block, const Gang *gang, const Access *access) {
  if (access->kind != ACCESS_WRITE || access->object->kind == OBJECT_SHARED ||
      !(access->idioms & IDIOM_COPIES))
    return;
  FOR_EACH_LANE (lane, &access->lanes) report_used(block, block->now, gang->first_thread + lane);
}

void unused_block_end(BlockState *block, bool was_cut_short) {
  for (size_t i = 0; i < arrlenu(block->held); i++)
    report_held(&block->held[i], was_cut_short ? RACE : VALUE_UNUSED);
  arrfree(block->held);
}
