// Sets of small numbers that share their parts. Liveness needs a set for each stretch of a
// function, and plain bit sets would take the square of its length, though neighbours differ in few
// members.
//
// A set is a binary tree whose leaves are words of 64 bits. Each distinct subtree is stored once,
// so two sets are equal just when their roots are, and work on two sets skips all that they share.
#pragma once

#include <stddef.h>
#include <stdint.h>

// At height 0 the bits themselves, and above that the places of its halves in SetForest.subtrees.
// 0 is the empty set.
typedef uint64_t NumberSet;

typedef struct SetForest {
  unsigned height;
  struct {
    NumberSet key;
  } *subtrees; // stb_ds map
} SetForest;

SetForest set_forest_for(size_t count); // of numbers, from 0
void set_forest_free(SetForest *forest);

bool set_has(const SetForest *forest, NumberSet set, uint32_t number);
NumberSet set_with(SetForest *forest, NumberSet set, uint32_t number, bool is_member);
NumberSet set_union(SetForest *forest, NumberSet a, NumberSet b);

// Appends to an stb_ds array the numbers that are in one of the sets and not in the other.
void set_list_differences(const SetForest *forest, NumberSet a, NumberSet b, uint32_t **numbers);
