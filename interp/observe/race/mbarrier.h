// What an mbarrier orders. Arrivals and finished copies add to what its present phase offers, and
// a wait picks up only the phases that have ended. So a copy that the byte count left out, or an
// arrival too many, orders nothing, however early it came.
#pragma once

#include "interp/observe/race/order.h"

void mbarrier_follow(BlockState *block, const Gang *gang, const MbarrierEvent *event);
// A copy that will signal the mbarrier passes on what its thread knew.
void mbarrier_follow_start(BlockState *block, unsigned thread, ObjectPlace barrier);
void mbarriers_free(BlockState *block);
