// Races whose value is never used. Reductions often end like this:
//
//     if (lane != 0) slot[lane] = slot[0];
//
// Some of those lanes took no part and have not waited for lane 0, so their reads race. But nothing
// looks at their slots again, and the program is right whatever they read.
//
// So a racing read of shared memory is held back in two cases. It becomes an error as soon as its
// value is used, and otherwise a warning when the block ends.
//
// - The value is only stored (IDIOM_COPIES). It is used if the copy goes anywhere but shared
//   memory, or is read there. The copies are known by their stamps, which have the read's thread
//   and time.
// - The value waits in a register (IDIOM_USED_LATER), as in `sum = slot[0]; if (!lane) *out = sum`.
//   A probe tells of each use.
#pragma once

#include "interp/observe/race/batch.h"

// Holds the race back, if it is of that sort.
bool unused_hold(const LaneBatch *batch, const Race *race);

// For a block that holds copies: these report the ones whose copies are read, or let out.
void unused_note_reads(const LaneBatch *batch);
void unused_note_escape(const BlockState *block, const Gang *gang, const Access *access);

// The active lanes use the value of the load that the probe stands for.
void unused_note_use(BlockState *block, const Gang *gang, const Op *probe);

// A block that was cut short might yet have used the values.
void unused_block_end(BlockState *block, bool was_cut_short);
