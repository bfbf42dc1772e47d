// What a block of a spread launch does before it writes memory that other blocks can see.
#pragma once

#include "interp/exec/access_event.h"

static inline bool write_is_spread(const Gang *gang, const Object *object) {
  return gang->block->turn && object->kind < OBJECT_SHARED;
}

// Keeps the old bytes in the journal. The launch needs order if the result may depend on that.
void spread_write_begin(const Gang *gang, const Access *access);
// The same for a plain write by one lane.
void spread_write_bytes(const Gang *gang, Object *object, uint64_t offset, uint64_t size);

// To end a round that is kept: the first for all its turns, and then the second for each in order.
void take_back_listed_updates(const SpreadTurn *turn);
void make_listed_updates(const SpreadTurn *turn);
void free_listed_updates(SpreadTurn *turn);
