// A set of an object's bytes: one run of them, and a bit for each of those outside the run. So a
// kernel that writes an array from one end to the other needs no bits at all.
#pragma once

#include <stdint.h>

// A zeroed one with its `object_size` set is empty.
typedef struct ByteSet {
  uint64_t object_size;
  uint64_t run_start, run_end;
  uint64_t **pages; // of bits; the table and each page are made when first needed
} ByteSet;

// Unless the caller is alone, others may add and find bytes meanwhile, and the journal can undo it.
void byte_set_add(ByteSet *set, uint64_t start, uint64_t end, bool is_alone);
// The first of these bytes that is in the set, or `end`.
uint64_t byte_set_find(const ByteSet *set, uint64_t start, uint64_t end);
void byte_set_free(ByteSet *set);
