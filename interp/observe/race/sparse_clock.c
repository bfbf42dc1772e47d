// Sparse vector clocks as big-endian Patricia tries.
#include "interp/observe/race/sparse_clock.h"

#include "interp/base/containers.h"

#include <string.h>

enum { LANES = 32 };

struct SparseClock {
  uint32_t references;
  uint32_t lanes; // of a leaf: those that have its one time; 0 when it has a time for each
  uint64_t key;   // of a branch: the bits above `bit` that its keys share
  uint64_t bit;   // of a branch: the highest in which its keys differ; 0 for a leaf
  union {
    SparseClock *child;
    uint64_t time;
  } slots[];
};

static SparseClock *make_node(uint64_t key, uint64_t bit, uint32_t lanes, size_t slots) {
  SparseClock *node = reallocate(nullptr, sizeof *node + slots * sizeof node->slots[0]);
  *node = (SparseClock){.references = 1, .lanes = lanes, .key = key, .bit = bit};
  return node;
}

static SparseClock *retain(SparseClock *node) {
  if (node) node->references++;
  return node;
}

void sparse_clock_release(SparseClock *node) {
  if (!node || --node->references) return;
  if (node->bit) {
    sparse_clock_release(node->slots[0].child);
    sparse_clock_release(node->slots[1].child);
  }
  free(node);
}

static uint64_t leaf_time(const SparseClock *leaf, unsigned lane) {
  if (!leaf->lanes) return leaf->slots[lane].time;
  return leaf->lanes >> lane & 1 ? leaf->slots[0].time : 0;
}

static SparseClock *make_leaf(uint64_t key, uint32_t lanes, uint64_t time) {
  SparseClock *leaf = make_node(key, 0, lanes, 1);
  leaf->slots[0].time = time;
  return leaf;
}

static SparseClock *join_leaves(SparseClock *a, SparseClock *b) {
  if (a->lanes && b->lanes) {
    uint64_t a_time = a->slots[0].time;
    uint64_t b_time = b->slots[0].time;
    if (a_time >= b_time && !(b->lanes & ~a->lanes)) return retain(a);
    if (b_time >= a_time && !(a->lanes & ~b->lanes)) return retain(b);
    if (a_time == b_time) return make_leaf(a->key, a->lanes | b->lanes, a_time);
  }
  uint64_t times[LANES];
  bool a_adds = false;
  bool b_adds = false;
  for (unsigned lane = 0; lane < LANES; lane++) {
    uint64_t a_time = leaf_time(a, lane);
    uint64_t b_time = leaf_time(b, lane);
    a_adds |= a_time > b_time;
    b_adds |= b_time > a_time;
    times[lane] = a_time > b_time ? a_time : b_time;
  }
  if (!b_adds) return retain(a);
  if (!a_adds) return retain(b);
  SparseClock *leaf = make_node(a->key, 0, 0, LANES);
  memcpy(leaf->slots, times, sizeof times);
  return leaf;
}

static uint64_t bits_above(uint64_t key, uint64_t bit) { return key & ~(bit | (bit - 1)); }

static bool spans(const SparseClock *branch, const SparseClock *node) {
  return branch->bit > node->bit && bits_above(node->key, branch->bit) == branch->key;
}

// Takes over the children.
static SparseClock *make_branch(uint64_t key, uint64_t bit, SparseClock *const children[2]) {
  SparseClock *branch = make_node(bits_above(key, bit), bit, 0, 2);
  branch->slots[0].child = children[0];
  branch->slots[1].child = children[1];
  return branch;
}

static bool has_children(const SparseClock *node, SparseClock *const children[2]) {
  return node->bit && node->slots[0].child == children[0] && node->slots[1].child == children[1];
}

// Returns a new reference: to `a` or `b` itself whenever it holds everything.
static SparseClock *join(SparseClock *a, SparseClock *b) {
  if (!a || !b || a == b) return retain(a ? a : b);
  SparseClock *children[2];
  const SparseClock *shape = a;
  if (a->bit == b->bit && a->key == b->key) {
    if (!a->bit) return join_leaves(a, b);
    for (int side = 0; side < 2; side++)
      children[side] = join(a->slots[side].child, b->slots[side].child);
  } else if (spans(a, b)) {
    bool side = b->key & a->bit;
    children[side] = join(a->slots[side].child, b);
    children[!side] = retain(a->slots[!side].child);
  } else if (spans(b, a)) {
    bool side = a->key & b->bit;
    children[side] = join(a, b->slots[side].child);
    children[!side] = retain(b->slots[!side].child);
    shape = b;
  } else {
    uint64_t bit = 1ULL << (63 - __builtin_clzll(a->key ^ b->key));
    bool side = a->key & bit;
    children[side] = retain(a);
    children[!side] = retain(b);
    return make_branch(a->key, bit, children);
  }
  SparseClock *same = has_children(a, children) ? a : b;
  if (!has_children(same, children)) return make_branch(shape->key, shape->bit, children);
  children[0]->references--;
  children[1]->references--;
  return retain(same);
}

void sparse_clock_join(SparseClock **into, SparseClock *other) {
  if (!other || other == *into) return;
  SparseClock *joined = join(*into, other);
  sparse_clock_release(*into);
  *into = joined;
}

void sparse_clock_add(SparseClock **into, uint64_t key, uint32_t lanes, uint64_t time) {
  if (!lanes || !time) return;
  SparseClock *leaf = make_leaf(key, lanes, time);
  sparse_clock_join(into, leaf);
  sparse_clock_release(leaf);
}

uint64_t sparse_clock_time(const SparseClock *clock, uint64_t key, unsigned lane) {
  while (clock && clock->bit) clock = clock->slots[(key & clock->bit) != 0].child;
  return clock && clock->key == key ? leaf_time(clock, lane) : 0;
}
