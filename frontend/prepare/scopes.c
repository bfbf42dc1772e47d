// Marks where the life of each of the user's pinned variables ends, for the check of dead locals.
// clang's own markers are off (see pins.c), so the ends are worked out from the debug information:
// a variable has ended at the first statement that lies outside the block that declares it.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/notes.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { SCOPE_PARENT = 1, MOST_BLOCKS_SEARCHED = 1024 };

static bool is_marker(LLVMValueRef instruction, const char *which) {
  return starts_with(callee_name(instruction), which);
}

bool ends_life(LLVMValueRef instruction) { return is_marker(instruction, "llvm.lifetime.end"); }
bool starts_life(LLVMValueRef instruction) { return is_marker(instruction, "llvm.lifetime.start"); }

void build_end_of_life(const Unit *unit, LLVMValueRef variable) {
  build_intrinsic(unit, "llvm.lifetime.end", LLVMTypeOf(variable), &variable, 1);
}

// A search backward from the accesses to one variable, which stops at the start of its life.
typedef struct Search {
  InstructionOrder *order;
  LLVMValueRef *markers; // stb_ds array
  struct {
    LLVMBasicBlockRef key;
  } *seen;
  bool in_doubt; // the answer where the search finds neither a start nor an end
} Search;

// From an instruction of the block, or from its end if that is null.
static bool finds_end(Search *search, LLVMBasicBlockRef block, LLVMValueRef from) {
  LLVMValueRef last = nullptr;
  for (size_t i = 0; i < arrlenu(search->markers); i++) {
    LLVMValueRef marker = search->markers[i];
    if (LLVMGetInstructionParent(marker) == block &&
        (!from || comes_before(search->order, marker, from)) &&
        (!last || comes_before(search->order, last, marker)))
      last = marker;
  }
  if (last) return ends_life(last);
  if (hmgeti(search->seen, block) >= 0) return false;
  if (!LLVMGetPreviousBasicBlock(block) || hmlen(search->seen) == MOST_BLOCKS_SEARCHED)
    return search->in_doubt;
  hmputs(search->seen, ((typeof(*search->seen)){block}));
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block))
    if (LLVMIsAInstruction(LLVMGetUser(use)) &&
        finds_end(search, LLVMGetInstructionParent(LLVMGetUser(use)), nullptr))
      return true;
  return false;
}

bool may_be_dead_at(InstructionOrder **order, LLVMValueRef variable, const LLVMValueRef *places,
                    bool in_doubt) {
  Search search = {.in_doubt = in_doubt};
  bool has_end = false, found = false;
  FOR_EACH_USE (use, variable) {
    has_end |= ends_life(LLVMGetUser(use));
    if (ends_life(LLVMGetUser(use)) || starts_life(LLVMGetUser(use)))
      arrput(search.markers, LLVMGetUser(use));
  }
  if (has_end && !*order) *order = order_instructions(function_of(variable));
  search.order = *order;
  for (size_t i = 0; has_end && !found && i < arrlenu(places); i++)
    found = finds_end(&search, LLVMGetInstructionParent(places[i]), places[i]);
  arrfree(search.markers);
  hmfree(search.seen);
  return found;
}

static LLVMMetadataRef scope_of(LLVMValueRef instruction) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  return location && LLVMDILocationGetLine(location) ? LLVMDILocationGetScope(location) : nullptr;
}

static bool is_function_scope(LLVMMetadataRef scope) {
  return LLVMGetMetadataKind(scope) == LLVMDISubprogramMetadataKind;
}

bool lies_outside(const Unit *unit, LLVMValueRef instruction, LLVMValueRef start) {
  LLVMMetadataRef scope = scope_of(instruction), wanted = scope_of(start);
  while (scope && scope != wanted && !is_function_scope(scope))
    scope = LLVMValueAsMetadata(
        LLVMGetOperand(LLVMMetadataAsValue(unit->context, scope), SCOPE_PARENT));
  return scope && scope != wanted;
}

bool calls_special_member(LLVMValueRef instruction, char letter) {
  for (const char *at = callee_name(instruction); (at = strchr(at, letter)); at++)
    if ((at[1] == '1' || at[1] == '2') && at[2] && strchr("EIB", at[2])) return true;
  return false;
}

// clang places a block's destructors outside it, and the flags and branches that lead to them.
static bool is_part_of_statement(LLVMValueRef instruction) {
  if (LLVMIsACallInst(instruction))
    return !calls_special_member(instruction, 'D') && !ends_life(instruction) &&
           !is_note(instruction, NOTE_COUNT);
  if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction)) return false;
  const char *name = name_of(LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? 1 : 0));
  return !starts_with(name, "cleanup.") && !starts_with(name, "nrvo");
}

// Of the variables of one block of the source.
typedef struct Scope {
  LLVMMetadataRef key;
  LLVMValueRef *starts; // stb_ds array
} Scope;

// A place that control reaches, and the last location in the scope on the way there.
typedef struct Visit {
  LLVMValueRef instruction;
  LLVMMetadataRef last_inside;
} Visit;

// Moves on to where the scope is left, or to the end of the basic block. True for the first.
static bool advance(const Unit *unit, const Scope *scope, Visit *visit) {
  for (;; visit->instruction = LLVMGetNextInstruction(visit->instruction)) {
    LLVMValueRef at = visit->instruction;
    bool is_outside = lies_outside(unit, at, scope->starts[0]);
    if (!is_outside && scope_of(at)) visit->last_inside = LLVMInstructionGetDebugLoc(at);
    if (LLVMIsAReturnInst(at) || (is_outside && is_part_of_statement(at))) return true;
    if (LLVMIsATerminatorInst(at) || (starts_life(at) && scope_of(at) == scope->key)) return false;
  }
}

static void end_scope(const Unit *unit, const Scope *scope) {
  Visit *pending = nullptr;
  struct {
    LLVMBasicBlockRef key;
  } *seen = nullptr;
  for (size_t i = 0; i < arrlenu(scope->starts); i++)
    arrput(pending, ((Visit){LLVMGetNextInstruction(scope->starts[i]),
                             LLVMInstructionGetDebugLoc(scope->starts[i])}));
  while (arrlen(pending)) {
    Visit visit = arrpop(pending);
    if (advance(unit, scope, &visit)) {
      LLVMPositionBuilderBefore(unit->builder, visit.instruction);
      LLVMSetCurrentDebugLocation2(unit->builder, visit.last_inside);
      for (size_t i = 0; i < arrlenu(scope->starts); i++)
        build_end_of_life(unit, LLVMGetOperand(scope->starts[i], 0));
      continue;
    }
    if (!LLVMIsATerminatorInst(visit.instruction)) continue;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(visit.instruction); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(visit.instruction, i);
      if (hmgeti(seen, next) >= 0) continue;
      hmputs(seen, ((typeof(*seen)){next}));
      arrput(pending, ((Visit){LLVMGetFirstInstruction(next), visit.last_inside}));
    }
  }
  arrfree(pending);
  hmfree(seen);
}

// Code that names a variable finds it alive. If the markers say otherwise, as when a goto or a
// case label skips the declaration, then the variable is not checked.
static void drop_doubtful_ends(InstructionOrder **order, LLVMValueRef variable) {
  LLVMValueRef *uses = nullptr, *ends = nullptr;
  FOR_EACH_USE (use, variable) {
    LLVMValueRef user = LLVMGetUser(use);
    if (ends_life(user))
      arrput(ends, user);
    else if (!starts_life(user) && !LLVMIsAPHINode(user))
      arrput(uses, user);
  }
  if (may_be_dead_at(order, variable, uses, true))
    while (arrlen(ends)) LLVMInstructionEraseFromParent(arrpop(ends));
  arrfree(uses);
  arrfree(ends);
}

void mark_ends_of_lives(const Unit *unit, LLVMValueRef function) {
  Scope *scopes = nullptr;
  LLVMValueRef *starts = nullptr;
  FOR_EACH_INSTRUCTION (start, function) {
    if (!starts_life(start)) continue;
    arrput(starts, start);
    if (!scope_of(start)) continue;
    if (hmgeti(scopes, scope_of(start)) < 0) hmputs(scopes, ((Scope){.key = scope_of(start)}));
    Scope *scope = hmgetp(scopes, scope_of(start));
    arrput(scope->starts, start);
  }
  for (size_t i = 0; i < hmlenu(scopes); i++) {
    if (!is_kernel(function) || !is_function_scope(scopes[i].key)) end_scope(unit, &scopes[i]);
    arrfree(scopes[i].starts);
  }
  InstructionOrder *order = nullptr;
  for (size_t i = 0; i < arrlenu(starts); i++)
    drop_doubtful_ends(&order, LLVMGetOperand(starts[i], 0));
  for (size_t i = 0; i < arrlenu(starts); i++) watch_outer_pointers(unit, starts[i]);
  hmfree(order);
  hmfree(scopes);
  arrfree(starts);
}
