// Sets of small numbers that share their parts.
#include "interp/code/passes/number_set.h"

#include "interp/base/containers.h"

enum { LEAF_BITS = 64 };

SetForest set_forest_for(size_t count) {
  SetForest forest = {};
  while ((size_t)LEAF_BITS << forest.height < count) forest.height++;
  if (forest.height) hmputs(forest.subtrees, (typeof(*forest.subtrees)){0});
  return forest;
}

void set_forest_free(SetForest *forest) { hmfree(forest->subtrees); }

static NumberSet half_of(const SetForest *forest, NumberSet set, unsigned side) {
  return forest->subtrees[(uint32_t)(set >> (32 * side))].key;
}

static NumberSet with_half(SetForest *forest, NumberSet set, unsigned side, NumberSet half) {
  if (half == half_of(forest, set, side)) return set;
  ptrdiff_t place = hmgeti(forest->subtrees, half);
  if (place < 0) {
    place = hmlen(forest->subtrees);
    hmputs(forest->subtrees, (typeof(*forest->subtrees)){half});
  }
  return (set & ~((uint64_t)UINT32_MAX << (32 * side))) | ((uint64_t)place << (32 * side));
}

// Which half of a tree of this height holds the number.
static unsigned side_of(uint32_t number, unsigned height) {
  return (number / LEAF_BITS) >> (height - 1) & 1;
}

bool set_has(const SetForest *forest, NumberSet set, uint32_t number) {
  for (unsigned height = forest->height; height; height--)
    set = half_of(forest, set, side_of(number, height));
  return set >> (number % LEAF_BITS) & 1;
}

static NumberSet flip(SetForest *forest, NumberSet set, unsigned height, uint32_t number) {
  if (!height) return set ^ (1ULL << (number % LEAF_BITS));
  unsigned side = side_of(number, height);
  return with_half(forest, set, side, flip(forest, half_of(forest, set, side), height - 1, number));
}

NumberSet set_with(SetForest *forest, NumberSet set, uint32_t number, bool is_member) {
  return set_has(forest, set, number) == is_member ? set
                                                   : flip(forest, set, forest->height, number);
}

static NumberSet unite(SetForest *forest, NumberSet a, NumberSet b, unsigned height) {
  if (!height || !a || !b || a == b) return a | b;
  for (unsigned side = 0; side < 2; side++)
    a = with_half(forest, a, side,
                  unite(forest, half_of(forest, a, side), half_of(forest, b, side), height - 1));
  return a;
}

NumberSet set_union(SetForest *forest, NumberSet a, NumberSet b) {
  return unite(forest, a, b, forest->height);
}

// The trees hold the numbers from `first` on.
static void list_differences(const SetForest *forest, NumberSet a, NumberSet b, unsigned height,
                             uint32_t first, uint32_t **numbers) {
  for (uint64_t rest = height ? 0 : a ^ b; rest; rest &= rest - 1)
    arrput(*numbers, first + (uint32_t)__builtin_ctzll(rest));
  for (unsigned side = 0; height && a != b && side < 2; side++)
    list_differences(forest, half_of(forest, a, side), half_of(forest, b, side), height - 1,
                     first + (side * LEAF_BITS << (height - 1)), numbers);
}

void set_list_differences(const SetForest *forest, NumberSet a, NumberSet b, uint32_t **numbers) {
  list_differences(forest, a, b, forest->height, 0, numbers);
}
