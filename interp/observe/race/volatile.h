// Volatile data that a flag or a lock is meant to guard, and does not.
//
// Volatile accesses never race to the letter, and lock-free code relies on that. So two that
// nothing orders are suspected only if the program itself shows that it wanted them ordered:
//
// - The writer then set a flag, and the reader saw that flag before it read. Only fences are
//   missing.
// - One of the two was made under a lock.
//
// Both can also happen by chance, so a suspicion is held until the launch ends. By then it is known
// whether the same read also comes before writes that do not wait for it, as a lock-free one does,
// and whether what looked like a lock was ever given back.
#pragma once

#include "interp/observe/race/batch.h"

// Call it before an access is stamped. Returns whether any of its threads holds a lock.
bool volatile_follow_access(BlockState *block, const Gang *gang, const Access *access);
// And this once it has its site.
void volatile_note_site(BlockState *block, const AccessSite *site, uint16_t number);

// The read that leaves the stamp `read` steers its thread, and sees the strong write `flag`.
void volatile_note_signal(BlockState *block, Stamp read, Stamp flag);

// Whether an atomic operation has signalled from the one access to the other.
bool volatile_follows_atomic(BlockState *block, Stamp earlier, Stamp current);

// For two volatile accesses that nothing orders, and that would pass as lock-free code.
void volatile_suspect(const LaneBatch *batch, unsigned offset, Ordering ordering, Stamp earlier,
                      Stamp current);

void volatile_block_end(BlockState *block);
// Reports the suspicions that still stand.
void volatile_work_end(WorkState *work);
