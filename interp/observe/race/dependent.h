// Programmatic dependent launch: a kernel that may start before its primary has ended.
//
//     primary                                       dependent
//     a = 1;                                        x = a + b;     // both race
//     cudaTriggerProgrammaticLaunchCompletion();    cudaGridDependencySynchronize();
//     b = 2;                                        y = a + b;
//
// The dependent may start once each block of the primary has triggered or ended. So `b` may not be
// written yet, which is an error. `a` is, but only a fence makes it visible, which is a warning.
// In a chain of three, the first kernel may also be running still, unless the second waited for it
// before it triggered.
//
// The order of streams has the dependent follow them all, as later work does. So each dependent
// lists the kernels for which that is not to be believed, and a thread that waits adds those to its
// vector clock.
#pragma once

#include "interp/observe/race/explain.h"

void dependent_launch_begin(WorkState *work, Launch *launch);
void dependent_launch_end(WorkState *work);
void dependent_block_end(BlockState *block);

// OP_launch_dependents or OP_await_primaries.
void dependent_follow(BlockState *block, const Gang *gang, const Op *op);
// A fence that releases to the whole device.
void dependent_note_fence(BlockState *block, const Gang *gang);

// Comes before each access of a block that has triggered or waited. Sets the block's horizon for
// these lanes, and returns whether they are past the trigger.
bool dependent_note_access(BlockState *block, const Gang *gang);

// Whether the access, of other work, may not be over or visible when the block's launch starts.
bool dependent_overlaps(const BlockState *block, Stamp stamp);

// Whether a race with such an access deserves only a warning.
bool dependent_may_well_work(const BlockState *block, Stamp earlier);
// It has no advice if the race is of another kind.
Explanation dependent_explain(const Race *race);
