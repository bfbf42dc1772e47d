// Orders a function's blocks so that running the earliest threads first makes them reconverge:
// every edge runs forward but for one jump at the end of each loop, and loops are contiguous.
// Irreducible control flow still runs correctly; its threads just meet later.
#include "interp/decode/decoder.h"

typedef struct FlowNode {
  LLVMBasicBlockRef block;
  size_t *predecessors; // stb_ds array
  size_t *members;      // of a loop's header: the other blocks of the loop, in order
  size_t mark;
  bool is_header, placed;
} FlowNode;

// Successors are visited last first, which keeps the source's order among the arms of a branch.
static FlowNode *reverse_postorder(LLVMValueRef function) {
  typedef struct Visit {
    LLVMBasicBlockRef block;
    unsigned successors_left;
  } Visit;
  struct {
    LLVMBasicBlockRef key;
    bool value;
  } *seen = nullptr;
  Visit *stack = nullptr;
  LLVMBasicBlockRef *finished = nullptr, next = LLVMGetEntryBasicBlock(function);
  do {
    if (next && !hmget(seen, next)) {
      hmput(seen, next, true);
      arrput(stack, ((Visit){next, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(next))}));
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): the entry block is pushed first
    Visit *top = &arrlast(stack);
    next = top->successors_left
               ? LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->successors_left)
               : nullptr;
    if (!next) arrput(finished, arrpop(stack).block);
  } while (arrlen(stack));
  FlowNode *nodes = nullptr;
  while (arrlen(finished)) arrput(nodes, (FlowNode){.block = arrpop(finished)});
  arrfree(finished);
  arrfree(stack);
  hmfree(seen);
  return nodes;
}

static void link_predecessors(FlowNode *nodes) {
  struct {
    LLVMBasicBlockRef key;
    size_t value;
  } *numbers = nullptr;
  for (size_t i = 0; i < arrlenu(nodes); i++) hmput(numbers, nodes[i].block, i);
  for (size_t i = 0; i < arrlenu(nodes); i++) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(nodes[i].block);
    for (unsigned k = 0; k < LLVMGetNumSuccessors(terminator); k++) {
      size_t successor = hmget(numbers, LLVMGetSuccessor(terminator, k));
      arrput(nodes[successor].predecessors, i);
      nodes[successor].is_header |= successor <= i;
    }
  }
  hmfree(numbers);
}

static void find_members(FlowNode *nodes, size_t header) {
  size_t *pending = nullptr, last = header;
  arrput(pending, header);
  while (arrlen(pending)) {
    const size_t *predecessors = nodes[arrpop(pending)].predecessors;
    for (size_t k = 0; k < arrlenu(predecessors); k++) {
      size_t member = predecessors[k];
      if (member <= header || nodes[member].mark == header) continue;
      nodes[member].mark = header;
      if (member > last) last = member;
      arrput(pending, member);
    }
  }
  arrfree(pending);
  for (size_t i = header + 1; i <= last; i++)
    if (nodes[i].mark == header) arrput(nodes[header].members, i);
}

static void place(FlowNode *nodes, size_t index, LaidBlock **order) {
  FlowNode *node = &nodes[index];
  if (node->placed) return;
  node->placed = true;
  arrput(*order, ((LaidBlock){node->block, false}));
  if (!node->is_header) return;
  find_members(nodes, index);
  for (size_t i = 0; i < arrlenu(node->members); i++) place(nodes, node->members[i], order);
  arrput(*order, ((LaidBlock){node->block, true}));
}

LaidBlock *lay_out_blocks(LLVMValueRef function) {
  FlowNode *nodes = reverse_postorder(function);
  link_predecessors(nodes);
  LaidBlock *order = nullptr;
  for (size_t i = 0; i < arrlenu(nodes); i++) place(nodes, i, &order);
  for (size_t i = 0; i < arrlenu(nodes); i++) {
    arrfree(nodes[i].predecessors);
    arrfree(nodes[i].members);
  }
  arrfree(nodes);
  return order;
}
