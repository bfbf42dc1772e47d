// Reads that need no stamp, since an earlier block's stands for them.
//
// Say that a block has read a word and ended, and that it released nothing. Then no later write by
// its launch follows that read, and no other work follows it unless it follows the whole launch. So
// any write that races with a second read of the word by that launch also races with the first. The
// same goes for atomic updates whose results are not used.
//
// A finding should rather name the latest access, and looking for repeats takes time. So this is
// done only once a launch has used an object many times. From then on an access that is all repeats
// changes nothing. Other accesses lose the lanes that are repeats, while that pays.
#pragma once

#include "interp/observe/race/order.h"

// For an access that could be swept, is no plain write, and is not to shared memory. If it has
// looked for repeats, it returns true and makes `rest` the access without them.
bool drop_repeats(const BlockState *block, const Access *access, AccessClass access_class,
                  Access *rest);

// Whether drop_repeats will look at all of the block's accesses to this object, which has a shadow.
bool repeats_are_sought(const BlockState *block, const Object *object);

// Repeats are marked as they are found: a chunk when any access there would be one, and until then
// the words that scattered lanes touch. This says whether the marks cover the whole access. In a
// round of spread blocks, any thread may ask while another stamps the object.
bool is_known_repeat(const Access *access, uint32_t work, AccessClass access_class);
