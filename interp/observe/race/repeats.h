// Reads that need no stamp, since an earlier block's stands for them.
//
// Say that a block has read a word and ended, and that it released nothing. Then no later write by
// its launch follows that read, and no other work follows it unless it follows the whole launch. So
// any write that races with a second read of the word by that launch also races with the first.
//
// A finding should rather name the latest read, and looking for repeats takes time. So this is done
// only once a launch has read an object many times, and only now and then unless it pays.
#pragma once

#include "interp/observe/race/order.h"

// For a plain read of memory that is not shared. If it has looked for repeats, it returns true and
// makes `rest` the access without them.
bool drop_repeats(const BlockState *block, const Access *access, Access *rest);
