// Finds dominators by iteration: a block's nearest is where the ancestors of its predecessors meet.
#include "frontend/prepare/dominators.h"

#include "interp/base/containers.h"

#include <stdint.h>

static const size_t UNKNOWN = SIZE_MAX;

static void number_blocks(DominatorTree *tree, LLVMValueRef function) {
  typedef struct OpenBlock {
    LLVMBasicBlockRef block;
    unsigned successors_seen;
  } OpenBlock;
  size_t number = LLVMCountBasicBlocks(function);
  arrsetlen(tree->nodes, number);
  OpenBlock *stack = nullptr;
  arrput(stack, ((OpenBlock){LLVMGetEntryBasicBlock(function), 0}));
  while (arrlen(stack)) {
    OpenBlock *top = &arrlast(stack);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(top->block);
    if (top->successors_seen == LLVMGetNumSuccessors(terminator)) {
      tree->nodes[--number] = (DominatorNode){.block = top->block, .parent = UNKNOWN, .count = 1};
      hmput(tree->numbers, top->block, number);
      (void)arrpop(stack);
      continue;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, top->successors_seen++);
    if (hmgeti(tree->numbers, next) >= 0) continue;
    hmput(tree->numbers, next, UNKNOWN);
    arrput(stack, ((OpenBlock){next, 0}));
  }
  arrfree(stack);
}

static void link_predecessors(DominatorTree *tree) {
  for (size_t i = 0; i < arrlenu(tree->nodes); i++) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(tree->nodes[i].block);
    for (unsigned k = 0; k < LLVMGetNumSuccessors(terminator); k++) {
      size_t successor = number_of_block(tree, LLVMGetSuccessor(terminator, k));
      arrput(tree->nodes[successor].predecessors, i);
    }
  }
}

// Taking the last predecessor first, this climbs the tree only once, even for a block with many.
static size_t common_ancestor(const DominatorNode *nodes, const size_t *predecessors) {
  size_t common = UNKNOWN;
  for (size_t k = arrlenu(predecessors); k-- > 0;) {
    size_t other = predecessors[k];
    if (nodes[other].parent == UNKNOWN) continue;
    if (common == UNKNOWN) common = other;
    while (common != other) {
      size_t *later = common > other ? &common : &other;
      *later = nodes[*later].parent;
    }
  }
  return common;
}

static void find_parents(DominatorNode *nodes) {
  nodes->parent = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 1; i < arrlenu(nodes); i++) {
      size_t parent = common_ancestor(nodes, nodes[i].predecessors);
      changed |= parent != nodes[i].parent;
      nodes[i].parent = parent;
    }
  }
}

static void order_subtrees(DominatorNode *nodes) {
  for (size_t i = arrlenu(nodes); i-- > 1;) nodes[nodes[i].parent].count += nodes[i].count;
  size_t *given = allocate_zeroed(arrlenu(nodes), sizeof *given); // to its children so far
  for (size_t i = 1; i < arrlenu(nodes); i++) {
    size_t parent = nodes[i].parent;
    nodes[i].first = nodes[parent].first + 1 + given[parent];
    given[parent] += nodes[i].count;
  }
  free(given);
}

static void find_frontiers(DominatorNode *nodes) {
  for (size_t join = 0; join < arrlenu(nodes); join++)
    for (size_t k = 0; k < arrlenu(nodes[join].predecessors); k++)
      for (size_t i = nodes[join].predecessors[k]; i != nodes[join].parent; i = nodes[i].parent) {
        if (nodes[i].frontier && arrlast(nodes[i].frontier) == join) break;
        arrput(nodes[i].frontier, join);
      }
}

DominatorTree find_dominators(LLVMValueRef function) {
  DominatorTree tree = {};
  number_blocks(&tree, function);
  link_predecessors(&tree);
  find_parents(tree.nodes);
  order_subtrees(tree.nodes);
  find_frontiers(tree.nodes);
  return tree;
}

void free_dominators(DominatorTree *tree) {
  for (size_t i = 0; i < arrlenu(tree->nodes); i++) {
    arrfree(tree->nodes[i].predecessors);
    arrfree(tree->nodes[i].frontier);
  }
  arrfree(tree->nodes);
  hmfree(tree->numbers);
}

size_t number_of_block(DominatorTree *tree, LLVMBasicBlockRef block) {
  return hmget(tree->numbers, block);
}

bool dominates(const DominatorTree *tree, size_t a, size_t b) {
  return tree->nodes[b].first - tree->nodes[a].first < tree->nodes[a].count;
}
