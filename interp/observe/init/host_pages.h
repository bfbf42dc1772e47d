// Which pages of managed and pinned memory the host may have written.
//
// Host code runs natively, and so do its system calls. But Linux gives a fresh mapping its pages
// only as they are first touched, and tells which it has given. A page that is still missing has
// been written by no one. Any other counts as written in full, since a zero that the host stored
// looks like one that was there.
//
// So the check must look before the device touches the pages itself. What it saw holds until the
// device next hears from the host: at a launch or a copy, or when a kernel reads a flag. To look
// after an access is safe, and only misses that page.
//
// Lent memory is seldom fresh. There, what counts as written is all but UNWRITTEN_PATTERN.
#pragma once

#include "interp/memory/memory.h"

// Defines the pages that have been touched. `period` grows whenever the device may have heard from
// the host, and starts at 1.
void host_pages_look(Object *object, uint64_t period);
// Whether that would do anything.
bool host_pages_need_look(Object *object, uint64_t period);
