// Reads that a shuffle or a vote has waited for.
//
//     v = cell[lane - 1];
//     v += __shfl_up_sync(~0u, v, 1);
//     cell[lane] = v;
//
// A shuffle orders no memory. But no lane leaves this one before all have given it the value that
// they read, so no write can overtake a read.
#pragma once

#include "interp/observe/race/order.h"

// These lanes load a value that goes to a shuffle or a vote.
void exchange_note_loads(BlockState *block, const Gang *gang, const LaneMask *lanes);
// The active lanes have come out of that.
void exchange_note(BlockState *block, const Gang *gang, const Register *masks);

bool exchange_came_between(const BlockState *block, Stamp earlier, Stamp current);
