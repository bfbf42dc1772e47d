// Moves simple local variables into registers, in a function with very many blocks. LLVM's own pass
// walks the rest of the function for each variable that is assigned twice, so a generated kernel
// with thousands of small ifs would take minutes. Here a variable costs what its accesses do.
//
// A load takes the value of the nearest store or phi that dominates it. Phis belong on the
// frontiers of the blocks that have a store or a phi, and are made only when a load needs them.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/dominators.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

enum {
  MANY_BLOCKS = 512,
  MOST_SITES = 64, // each load searches them all. LLVM takes the few variables that have more.
};

// A block that gives the variable a value.
typedef struct AssignmentSite {
  size_t block;
  LLVMValueRef *stores; // stb_ds array
  bool has_phi;
  LLVMValueRef phi; // null until it is needed
} AssignmentSite;

typedef struct Promotion {
  const Unit *unit;
  DominatorTree *tree;
  InstructionOrder *order;
  LLVMValueRef variable;
  AssignmentSite sites[MOST_SITES];
  size_t site_count;
} Promotion;

bool is_only_loaded_and_stored(LLVMValueRef variable) {
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return false;
  FOR_EACH_USE (use, variable) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsALoadInst(user) && !LLVMIsAStoreInst(user)) return false;
    LLVMValueRef value = LLVMIsALoadInst(user) ? user : LLVMGetOperand(user, 0);
    if (value == variable || LLVMTypeOf(value) != type || LLVMGetVolatile(user) ||
        LLVMGetOrdering(user) != LLVMAtomicOrderingNotAtomic)
      return false;
  }
  return true;
}

// Adds one if there is none yet. Null if there are too many.
static AssignmentSite *site_in(Promotion *promotion, size_t block) {
  for (size_t i = 0; i < promotion->site_count; i++)
    if (promotion->sites[i].block == block) return &promotion->sites[i];
  if (promotion->site_count == MOST_SITES) return nullptr;
  promotion->sites[promotion->site_count] = (AssignmentSite){.block = block};
  return &promotion->sites[promotion->site_count++];
}

static size_t block_of(Promotion *promotion, LLVMValueRef instruction) {
  return number_of_block(promotion->tree, LLVMGetInstructionParent(instruction));
}

static bool find_sites(Promotion *promotion) {
  FOR_EACH_USE (use, promotion->variable) {
    LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
    if (!store) continue;
    AssignmentSite *site = site_in(promotion, block_of(promotion, store));
    if (!site || arrlen(site->stores) == MOST_SITES) return false;
    arrput(site->stores, store);
  }
  for (size_t i = 0; i < promotion->site_count; i++) {
    const size_t *frontier = promotion->tree->nodes[promotion->sites[i].block].frontier;
    for (size_t k = 0; k < arrlenu(frontier); k++) {
      AssignmentSite *site = site_in(promotion, frontier[k]);
      if (!site) return false;
      site->has_phi = true;
    }
  }
  return true;
}

static LLVMValueRef value_in(Promotion *promotion, size_t block, LLVMValueRef before);

static LLVMValueRef phi_of(Promotion *promotion, AssignmentSite *site) {
  if (site->phi) return site->phi;
  const DominatorNode *nodes = promotion->tree->nodes, *node = &nodes[site->block];
  LLVMBuilderRef builder = promotion->unit->builder;
  LLVMPositionBuilderBeforeDbgRecords(builder, node->block, LLVMGetFirstInstruction(node->block));
  LLVMSetCurrentDebugLocation2(builder, nullptr);
  site->phi = LLVMBuildPhi(builder, LLVMGetAllocatedType(promotion->variable),
                           text("%s.0", name_of(promotion->variable)));
  for (size_t k = 0; k < arrlenu(node->predecessors); k++) {
    LLVMValueRef value = value_in(promotion, node->predecessors[k], nullptr);
    LLVMBasicBlockRef from = nodes[node->predecessors[k]].block;
    LLVMAddIncoming(site->phi, &value, &from, 1);
  }
  return site->phi;
}

// What the variable holds before an instruction of the block, or at its end if that is null.
static LLVMValueRef value_in(Promotion *promotion, size_t block, LLVMValueRef before) {
  AssignmentSite *nearest = nullptr;
  for (AssignmentSite *site = promotion->sites; site < promotion->sites + promotion->site_count;
       site++)
    if (dominates(promotion->tree, site->block, block) &&
        (!nearest || site->block > nearest->block))
      nearest = site;
  if (!nearest) return LLVMGetUndef(LLVMGetAllocatedType(promotion->variable));
  LLVMValueRef latest = nullptr;
  for (size_t i = 0; i < arrlenu(nearest->stores); i++) {
    LLVMValueRef store = nearest->stores[i];
    if (before && nearest->block == block && comes_before(promotion->order, before, store))
      continue;
    if (!latest || comes_before(promotion->order, latest, store)) latest = store;
  }
  if (latest) return LLVMGetOperand(latest, 0);
  if (nearest->has_phi) return phi_of(promotion, nearest);
  return block ? value_in(promotion, promotion->tree->nodes[block].parent, nullptr)
               : LLVMGetUndef(LLVMGetAllocatedType(promotion->variable));
}

static void promote(Promotion *promotion) {
  LLVMValueRef *accesses = nullptr;
  promotion->site_count = 0;
  if (find_sites(promotion))
    FOR_EACH_USE (use, promotion->variable) arrput(accesses, LLVMGetUser(use));
  for (size_t i = 0; i < arrlenu(accesses); i++)
    if (LLVMIsALoadInst(accesses[i]))
      LLVMReplaceAllUsesWith(accesses[i],
                             value_in(promotion, block_of(promotion, accesses[i]), accesses[i]));
  // The variable itself is left for LLVM to delete.
  for (size_t i = 0; i < arrlenu(accesses); i++) LLVMInstructionEraseFromParent(accesses[i]);
  for (size_t i = 0; i < promotion->site_count; i++) arrfree(promotion->sites[i].stores);
  arrfree(accesses);
}

void promote_in_long_function(const Unit *unit, LLVMValueRef function) {
  if (LLVMCountBasicBlocks(function) < MANY_BLOCKS) return;
  run_passes(unit, function, "unreachableblockelim");
  DominatorTree tree = find_dominators(function);
  Promotion promotion = {.unit = unit, .tree = &tree, .order = order_instructions(function)};
  for (LLVMValueRef next = first_instruction(function); next; next = LLVMGetNextInstruction(next)) {
    if (!LLVMIsAAllocaInst(next) || !is_only_loaded_and_stored(next)) continue;
    promotion.variable = next;
    promote(&promotion);
  }
  hmfree(promotion.order);
  free_dominators(&tree);
}
