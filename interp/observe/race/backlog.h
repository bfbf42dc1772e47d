// Accesses to shared memory that have been put off, and that will mostly never need stamps.
//
// After a __syncthreads(), nothing can race with what the block did before it. So while the
// accesses to a shared array plainly cannot race with each other, as when they all read, they are
// only noted in a list, and the barrier throws the list away. If another kind of access or of
// synchronisation comes first, they are stamped after all, just as they would have been at once.
#pragma once

#include "interp/observe/race/order.h"

// False if a barrier is not the end of the matter: a bulk copy or a wgmma may need a proxy fence
// after an access that it has ordered. Nor may the blocks of a cluster have backlogs.
bool backlog_suits(const Program *program);

// For an access to a shared object that would do no more than leave its stamps. False if it must
// leave them now; the object's backlog has then been stamped.
bool backlog_add(BlockState *block, const Gang *gang, const Access *access,
                 AccessClass access_class, uint16_t site);

// Comes before any other access to a shared object.
void backlog_make_way(BlockState *state, const Block *block, const Object *object,
                      const AccessSite *site);

// The block's clock is about to tick: for a barrier of all its threads, or for another reason.
void backlog_drop(BlockState *block);
void backlog_stamp(BlockState *block);

void backlog_free(BlockState *block);
