// The dominators of a function's blocks, which LLVM's C interface does not offer. A block dominates
// another if every path from the entry to the other goes through it.
#pragma once

#include <llvm-c/Core.h>
#include <stddef.h>

// Blocks are numbered in reverse postorder, so a block's dominators have lower numbers.
typedef struct DominatorNode {
  LLVMBasicBlockRef block;
  size_t *predecessors; // stb_ds array, with one for each edge
  size_t *frontier;     // stb_ds array: where paths through this block first meet paths around it
  size_t parent;        // the nearest dominator
  size_t first, count;  // it and the blocks that it dominates, in a preorder of the tree
} DominatorNode;

typedef struct DominatorTree {
  DominatorNode *nodes; // stb_ds array
  struct {
    LLVMBasicBlockRef key;
    size_t value;
  } *numbers;
} DominatorTree;

// Every block must be reachable.
DominatorTree find_dominators(LLVMValueRef function);
void free_dominators(DominatorTree *tree);

size_t number_of_block(DominatorTree *tree, LLVMBasicBlockRef block);
bool dominates(const DominatorTree *tree, size_t a, size_t b); // a block dominates itself too
