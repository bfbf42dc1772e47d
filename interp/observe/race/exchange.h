// Reads that a shuffle or a vote has waited for.
//
//     v = cell[lane - 1];
//     v += __shfl_up_sync(~0u, v, 1);
//     cell[lane] = v;
//
// A shuffle orders no memory. But no lane leaves this one before all have given it the value that
// they read, so no write can overtake a read. In the same way, one lane may read a flag for its
// warp and pass the value on. The others then cannot look at the data before the flag was set.
#pragma once

#include "interp/observe/race/order.h"

// For a read that is strong, or whose value goes to a shuffle or a vote.
void exchange_note_read(BlockState *block, const Gang *gang, const Access *access);
// The active lanes have come out of such a shuffle or vote.
void exchange_note(BlockState *block, const Gang *gang, const Register *masks);
void exchanges_free(BlockState *block);

bool exchange_came_between(const BlockState *block, Stamp earlier, Stamp current);
// Whether another lane saw a flag that released the access, and gave its value to this thread.
bool exchange_passed_signal(const BlockState *block, Stamp earlier, unsigned thread);
