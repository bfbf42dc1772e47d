// Races whose value is never used. Reductions often end like this:
//
//     if (lane != 0) slot[lane] = slot[0];
//
// Some of those lanes took no part and have not waited for lane 0, so their reads race. But nothing
// looks at their slots again, and the program is right whatever they read.
//
// So a racing read whose value is only stored (IDIOM_COPIES) is held back. It is an error as soon as
// the copy goes anywhere but shared memory, or is read there. Otherwise it is a warning when the
// block ends. The copies are known by their stamps, which have the read's thread and time.
#pragma once

#include "interp/observe/race/batch.h"

// Holds the race back, if it is of that sort.
bool unused_hold(const LaneBatch *batch, const Race *race);

// For a block that holds races: these report the ones whose copies are read, or let out.
void unused_note_reads(const LaneBatch *batch);
void unused_note_escape(const BlockState *block, const Gang *gang, const Access *access);

// A block that was cut short might yet have used the copies.
void unused_block_end(BlockState *block, bool was_cut_short);
