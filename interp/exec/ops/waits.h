// What findings say of waits at mbarriers: the lines that they are called from, and whether one
// has the wrong parity.
#pragma once

#include "interp/exec/spin.h"

enum { MOST_CALLERS = 6 };

// Fills in the user's own lines that lead to a wait, innermost first. A wait is nearly always in a
// helper of its own, whose caller says more: so this returns the index of the line to show.
size_t wait_calling_lines(const Wait *wait, SourceLocation lines[MOST_CALLERS], size_t *count);

// A wait that has let a thread through the same phase twice. That thread may run on to the end, and
// leave others waiting for ever at an mbarrier that is used rightly.
typedef struct StaleWait {
  SourceLocation location;
  ObjectPlace place;
} StaleWait;

// Null if the block has had none. Only seeded and watched blocks look for one.
const StaleWait *block_stale_wait(const Block *block);

void waits_note_pass(Gang *gang, LaneMask lanes, Wait wait);
void waits_note_new_phase(ObjectPlace place);
void waits_end_block(Block *block);
