// Puts in the probes that show where threads meet (see code/meeting.h), and counts the trips of
// the loops around them.
//
// Trips mean something only in a counted loop, such as the first of these. In the second, threads
// rightly go round different numbers of times between two barriers.
//
//     for (k = 0; k < n; k++) { if (skip) continue; __syncthreads(); }
//     while (k < n) { if (!try_claim()) continue; __syncthreads(); k++; }
#include "interp/base/text.h"
#include "interp/code/meeting.h"
#include "interp/decode/decoder.h"

typedef struct Loop {
  struct Loop *outer;
  LLVMBasicBlockRef header;
  size_t first, end; // places in the layout
  bool has_meeting;
  // Only for a counted loop that threads may meet in:
  CountedLoop *counted;
  Value trip;
} Loop;

typedef struct Position {
  size_t place;
  Loop *loop; // the innermost
} Position;

typedef struct CountedLoops {
  Loop *loops; // with room for all, so that none moves
  size_t loop_count;
  struct {
    LLVMBasicBlockRef key;
    Position value;
  } *positions;
} CountedLoops;

static Loop *loop_around(CountedLoops *all, LLVMValueRef instruction) {
  return hmget(all->positions, LLVMGetInstructionParent(instruction)).loop;
}

static bool contains(CountedLoops *all, const Loop *loop, LLVMBasicBlockRef block) {
  Position position = hmget(all->positions, block);
  return position.loop && position.place >= loop->first && position.place < loop->end;
}

// The search back from a loop's exit for the one counter that decides it.
typedef struct Search {
  CountedLoops *all;
  const Loop *loop;
  LLVMValueRef counter;
  int steps_left;
} Search;

// Each arm of a branch may have its own k + 1.
static bool compute_alike(LLVMValueRef a, LLVMValueRef b) {
  if (a == b) return true;
  if (!LLVMIsABinaryOperator(a) || opcode_of(a) != opcode_of(b)) return false;
  return LLVMGetOperand(a, 0) == LLVMGetOperand(b, 0) &&
         LLVMGetOperand(a, 1) == LLVMGetOperand(b, 1);
}

// What a phi takes from within the loop, if that is the same on every path. Else null.
static LLVMValueRef only_incoming(const Search *search, LLVMValueRef phi) {
  LLVMValueRef only = nullptr;
  for (unsigned k = 0; k < LLVMCountIncoming(phi); k++) {
    if (!contains(search->all, search->loop, LLVMGetIncomingBlock(phi, k))) continue;
    if (only && !compute_alike(only, LLVMGetIncomingValue(phi, k))) return nullptr;
    only = LLVMGetIncomingValue(phi, k);
  }
  return only;
}

// A plain load may fetch the bound, or the next node of a list.
static bool only_computes(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return !LLVMGetVolatile(instruction) &&
           LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
  if (LLVMIsACallInst(instruction)) {
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    return LLVMIsAFunction(callee) &&
           find_attribute(callee, LLVMAttributeFunctionIndex, "speculatable");
  }
  return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
         LLVMIsACmpInst(instruction) || LLVMIsAGetElementPtrInst(instruction) ||
         LLVMIsASelectInst(instruction);
}

static bool follows_counter(Search *search, LLVMValueRef value) {
  if (!value || search->steps_left-- < 0) return false;
  if (!LLVMIsAInstruction(value)) return true;
  LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
  if (!contains(search->all, search->loop, block)) return true;
  if (LLVMIsAPHINode(value)) {
    if (block == search->loop->header) {
      if (search->counter) return search->counter == value;
      search->counter = value;
    }
    return follows_counter(search, only_incoming(search, value));
  }
  if (!only_computes(value)) return false;
  for (int k = 0; k < LLVMGetNumOperands(value); k++)
    if (!follows_counter(search, LLVMGetOperand(value, (unsigned)k))) return false;
  return true;
}

static bool leaves_by_counter(CountedLoops *all, const Loop *loop, LLVMValueRef terminator) {
  enum { MOST_STEPS = 64 };
  if (!LLVMIsABranchInst(terminator) || !LLVMIsConditional(terminator)) return false;
  if (contains(all, loop, LLVMGetSuccessor(terminator, 0)) &&
      contains(all, loop, LLVMGetSuccessor(terminator, 1)))
    return false;
  Search search = {all, loop, nullptr, MOST_STEPS};
  return follows_counter(&search, LLVMGetCondition(terminator)) && search.counter;
}

// The barrier of __syncthreads() or of a cooperative group's sync(), which all threads take part
// in. Named barriers pair up different trips on purpose, between producers and consumers.
static bool is_block_barrier(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction)) return false;
  const char *name = value_name(LLVMGetCalledValue(instruction));
  return starts_with(name, "llvm.nvvm.barrier.cta.") && ends_with(name, ".all");
}

static bool may_meet(Decoder *decoder, LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction)) return false;
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  if (!LLVMIsAFunction(callee)) return !LLVMIsAInlineAsm(callee);
  return is_block_barrier(instruction) || hmget(decoder->module->definition_numbers, callee);
}

static void nest_loops(CountedLoops *all, const LaidBlock *order) {
  for (size_t k = 0; k < arrlenu(order); k++) all->loop_count += order[k].closes_loop;
  Loop *next = all->loops = allocate_zeroed(all->loop_count, sizeof *all->loops), *loop = nullptr;
  for (size_t k = arrlenu(order); k-- > 0;) {
    if (order[k].closes_loop) {
      *next = (Loop){.outer = loop, .header = order[k].block, .end = k};
      loop = next++;
    } else if (loop) {
      hmput(all->positions, order[k].block, ((Position){k, loop}));
      if (order[k].block != loop->header) continue;
      loop->first = k;
      loop = loop->outer;
    }
  }
}

static void mark_meetings(Decoder *decoder, LLVMBasicBlockRef block, Loop *innermost) {
  for (LLVMValueRef i = LLVMGetFirstInstruction(block); i && !innermost->has_meeting;
       i = LLVMGetNextInstruction(i))
    if (may_meet(decoder, i))
      for (Loop *loop = innermost; loop; loop = loop->outer) loop->has_meeting = true;
}

static const CountedLoop *innermost_counted(const Loop *loop) {
  while (loop && !loop->counted) loop = loop->outer;
  return loop ? loop->counted : nullptr;
}

static void count_if_it_counts(Decoder *decoder, Loop *loop, const LaidBlock *order) {
  for (size_t k = loop->end; k-- > loop->first && !loop->counted;) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(order[k].block);
    if (!leaves_by_counter(decoder->counted_loops, loop, terminator)) continue;
    loop->counted = module_allocate(decoder->module, sizeof *loop->counted);
    *loop->counted = (CountedLoop){innermost_counted(loop->outer),
                                   site_of(decoder->module, terminator)->location};
    loop->trip = draft_register(decoder->draft, CLASS_32);
  }
}

void find_counted_loops(Decoder *decoder, const LaidBlock *order) {
  if (!(decoder->mode & DECODE_ACCESSES)) return;
  CountedLoops *all = decoder->counted_loops = allocate_zeroed(1, sizeof *all);
  nest_loops(all, order);
  for (size_t k = 0; k < hmlenu(all->positions); k++)
    mark_meetings(decoder, all->positions[k].key, all->positions[k].value.loop);
  // An outer loop comes before those within it.
  for (Loop *loop = all->loops; loop < all->loops + all->loop_count; loop++)
    if (loop->has_meeting) count_if_it_counts(decoder, loop, order);
}

void free_counted_loops(Decoder *decoder) {
  if (!decoder->counted_loops) return;
  hmfree(decoder->counted_loops->positions);
  free(decoder->counted_loops->loops);
  free(decoder->counted_loops);
}

static void insert_probe(Decoder *decoder, size_t place, MeetingProbe probe, const Value *inputs,
                         size_t input_count) {
  draft_probe(decoder->draft, OBSERVER_MEETINGS, module_copy(decoder->module, &probe, sizeof probe),
              inputs, input_count);
  DraftOp op = arrpop(decoder->draft->ops);
  arrins(decoder->draft->ops, place, op);
}

void count_trips_on_edge(Decoder *decoder, LLVMValueRef terminator, LLVMBasicBlockRef to) {
  CountedLoops *all = decoder->counted_loops;
  if (!all) return;
  Draft *draft = decoder->draft;
  for (Loop *left = loop_around(all, terminator); left && !contains(all, left, to);
       left = left->outer) {
    if (!left->counted) continue;
    MeetingProbeKind kind =
        leaves_by_counter(all, left, terminator) ? PROBE_COUNTED_OUT : PROBE_BROKEN_OFF;
    insert_probe(decoder, arrlenu(draft->ops), (MeetingProbe){.kind = kind, .loop = left->counted},
                 &left->trip, 1);
  }
  for (Loop *loop = hmget(all->positions, to).loop; loop; loop = loop->outer) {
    if (!loop->counted) continue;
    if (!contains(all, loop, LLVMGetInstructionParent(terminator)))
      draft_move(draft, loop->trip, draft_u32(draft, 0));
    else if (to == loop->header)
      draft_move(draft, loop->trip, draft_pure(draft, OP_add_32, loop->trip, draft_u32(draft, 1)));
  }
}

static void probe_trips(Decoder *decoder, LLVMValueRef instruction, size_t place) {
  const Loop *innermost = loop_around(decoder->counted_loops, instruction);
  Value *trips = nullptr;
  for (const Loop *loop = innermost; loop; loop = loop->outer)
    if (loop->counted) arrins(trips, 0, loop->trip);
  insert_probe(decoder, place,
               (MeetingProbe){.kind = PROBE_TRIPS, .loop = innermost_counted(innermost)}, trips,
               arrlenu(trips));
  arrfree(trips);
}

void probe_meetings(Decoder *decoder, LLVMValueRef instruction, size_t start) {
  for (size_t i = start; decoder->counted_loops && i < arrlenu(decoder->draft->ops); i++) {
    DraftOp op = decoder->draft->ops[i];
    if (op.opcode == OP_call || (op.opcode == OP_barrier && is_block_barrier(instruction))) {
      probe_trips(decoder, instruction, i + 1);
    } else if ((op.opcode == OP_warp_sync || op.opcode == OP_shuffle) && op.detail) {
      MeetingProbeKind kind = op.opcode == OP_shuffle ? PROBE_WHOLE_EXCHANGE : PROBE_WHOLE_WARP;
      insert_probe(decoder, i + 1, (MeetingProbe){.kind = kind, .instruction = op.detail}, nullptr,
                   0);
      return;
    }
  }
}
