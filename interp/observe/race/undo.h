// Puts an object's shadow back as it was before a round of spread blocks (spread.h) that is undone.
//
// Cells are copied before they are first stamped in the round, unless they all happen before the
// launch. Of those, undoing only erases what the round has stamped, since its blocks will run again
// and stamp the same cells. If a race sends them elsewhere then, those cells stay empty.
#pragma once

#include "interp/observe/race/shadow.h"

// False if the object was in the round already.
bool undo_begin(Object *object);
void undo_end(Object *object, bool is_kept);

// Whether the round may stamp more of the object.
bool undo_has_room(const Object *object);

// Comes before the round's first change to the cells.
void undo_save(Chunk *chunk, AccessClass access_class);
