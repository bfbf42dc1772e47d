// Which accesses a cell keeps, of a class that many threads may make at once without a race.
//
// If threads 0 and 1 read a word and thread 1 then writes it, the newest read is its own, and only
// thread 0's shows the race. So besides the newest access, a cell keeps a concurrent one: an
// earlier access that does not happen before the newest, from the thread that is farthest away.
#pragma once

#include "interp/observe/race/order.h"

// Makes `own` the newest access of this cell, and keeps the one before it if that is the better
// concurrent one.
void record_in_cell(const BlockState *block, Chunk *chunk, AccessClass access_class, size_t index,
                    Cell own);
