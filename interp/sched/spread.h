// Runs a watched launch on all cores, with the findings and the counts of a run on one.
//
// Under observers one worker runs the blocks in order, each to its end. Most blocks never hear from
// each other, and then the order makes no difference. So that worker may *spread* them over other
// threads for a *round* of some milliseconds, in the hope that these are such blocks. Each thread
// takes a *turn*, a few neighbouring blocks, at a time.
//
// Whatever would show the order sets Launch.needs_order: any finding, a race between blocks above
// all; an atomic whose result is used; a loop that waits; a call of the host. The round is then
// undone, and its blocks run again in order. So no result depends on when rounds begin and end, and
// the clock may decide that.
#pragma once

#include "interp/sched/workers.h"

// Whether its blocks are likely not to wait for each other, so that each can run to its end.
bool spread_suits(const Engine *engine, const Launch *launch, const Program *program);

// The same, and none has a loop that may wait. It needs no lock.
bool blocks_run_in_turn(const Engine *engine, const Launch *launch, const Program *program);

// Whether the worker should stop starting blocks in order. It needs no lock.
bool spread_is_due(const Grid *grid);

// Runs a round if one is due and can begin. The caller holds the engine's lock.
bool spread_try_round(Engine *engine, Grid *grid);
