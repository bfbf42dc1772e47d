// Works out where a GPU has each shared variable of a kernel. Code for sm_90 gets addresses with
// those offsets. And since cusim aligns every variable well, only they show a vector access that
// the sizes of the other variables push off its alignment.
//
// The rules are those of nvcc 13.0 without -G, as its PTX and `-Xptxas -v` show them.
#include "interp/decode/decoder.h"

#include <sys/param.h>

// The alignment of the widest access at this very address. nvcc raises a variable's own to that.
static uint32_t alignment_at(LLVMValueRef address) {
  uint32_t widest = 1;
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    uint32_t alignment = noted_alignment(user);
    if (opcode_of(user) == LLVMAddrSpaceCast) {
      alignment = alignment_at(user);
    } else if (LLVMIsALoadInst(user) ||
               (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address)) {
      alignment = LLVMGetAlignment(user);
    } else if (LLVMIsAMemIntrinsic(user)) {
      LLVMAttributeRef aligned =
          find_attribute(user, LLVMGetOperand(user, 0) == address ? 1 : 2, "align");
      if (aligned) alignment = (uint32_t)LLVMGetEnumAttributeValue(aligned);
    }
    if (alignment > widest) widest = alignment;
  }
  return widest;
}

// As in `if ((size_t)p % 16 == 0)`, or an atomic on a byte that finds the word around it. Such code
// suits itself to wherever the variable is.
static bool looks_at_low_bits(LLVMValueRef address) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    switch (opcode_of(user)) {
    case LLVMAnd:
    case LLVMURem:
    case LLVMSRem: return true;
    case LLVMAddrSpaceCast:
    case LLVMGetElementPtr:
    case LLVMPtrToInt:
    case LLVMTrunc:
    case LLVMOr:
      if (looks_at_low_bits(user)) return true;
      break;
    default: break;
    }
  }
  return false;
}

typedef struct Declared {
  Variable *variable;
  LLVMValueRef global;
  size_t position; // among those of its line
} Declared;

// The module lists the variables of `__shared__ float a[5], b[5];` in that order.
static size_t earlier_on_its_line(Module *module, LLVMValueRef global) {
  Variable own = {};
  read_variable_origin(module, global, &own);
  for (size_t count = 0;; count++) {
    Variable earlier = {};
    global = LLVMGetPreviousGlobal(global);
    if (global) read_variable_origin(module, global, &earlier);
    if (!earlier.name || earlier.declared.line != own.declared.line) return count;
  }
}

static int compare_declarations(const void *left, const void *right) {
  const Declared *a = left, *b = right;
  uint32_t a_line = a->variable->declared.line, b_line = b->variable->declared.line;
  if (a_line != b_line) return a_line < b_line ? -1 : 1;
  return a->position < b->position ? -1 : a->position > b->position;
}

// A variable that a GPU has at an odd place is moved up a little, so that a wrong guess here faults
// no access. Its slot keeps it apart from the next.
enum { LEAST_ALIGNMENT = 16 };

static uint64_t true_address(uint64_t offset) {
  return SHARED_WINDOW + align_up(RESERVED_SHARED_BYTES + offset, LEAST_ALIGNMENT);
}

// ptxas packs a kernel's shared variables in the order of their declarations. Returns their end.
static uint64_t pack_as_ptxas_does(Module *module, Program *program) {
  Declared *all = nullptr;
  for (size_t i = 0; i < arrlenu(program->shared); i++) {
    Variable *variable = &program->shared[i];
    if (variable->slot < SHARED_SLOT_FIRST_STATIC) continue;
    LLVMValueRef global = LLVMGetNamedGlobal(module->ir, variable->linkage_name);
    arrput(all, ((Declared){variable, global, earlier_on_its_line(module, global)}));
  }
  if (all) qsort(all, arrlenu(all), sizeof *all, compare_declarations);
  uint64_t end = 0;
  for (size_t i = 0; i < arrlenu(all); i++) {
    Variable *variable = all[i].variable;
    variable->gpu_offset = align_up(end, MAX(variable->alignment, alignment_at(all[i].global)));
    end = variable->gpu_offset + variable->size;
    variable->address = true_address(variable->gpu_offset);
    if (looks_at_low_bits(all[i].global)) variable->gpu_offset = 0;
  }
  arrfree(all);
  return end;
}

static uint64_t bulk_of(const Variable *variable) {
  return variable->dynamic                        ? UINT64_MAX
         : variable->slot == SHARED_SLOT_RESERVED ? 0
                                                  : variable->size;
}

static int largest_first(const void *left, const void *right) {
  const Variable *a = *(Variable *const *)left, *b = *(Variable *const *)right;
  if (bulk_of(a) != bulk_of(b)) return bulk_of(a) > bulk_of(b) ? -1 : 1;
  return a < b ? -1 : 1;
}

// Outside a cluster a GPU's shared address has nothing above its offset, and some programs put it
// in a descriptor unmasked. So the variables that are likeliest to be operands get the lowest
// slots. The rank's bits are used last, by a kernel with over a thousand variables.
static void add_slots(Program *program) {
  enum { LOW_SLOTS = 1 << (SHARED_RANK_SHIFT - SHARED_SLOT_SHIFT), HIGH_SHIFT = 28 };
  Variable **order = nullptr;
  for (size_t i = 0; i < arrlenu(program->shared); i++) arrput(order, &program->shared[i]);
  if (order) qsort((void *)order, arrlenu(order), sizeof *order, largest_first);
  for (uint64_t i = 0; i < arrlenu(order); i++)
    order[i]->address |= i % LOW_SLOTS << SHARED_SLOT_SHIFT |
                         i % MAX_CLUSTER_VARIABLES / LOW_SLOTS << HIGH_SHIFT |
                         i / MAX_CLUSTER_VARIABLES << SHARED_RANK_SHIFT;
  arrfree(order);
}

void place_shared_variables(Module *module, Program *program) {
  bool needs_offsets = program->has_true_offsets || program->mode & DECODE_MEMORY_RULES;
  uint64_t end = needs_offsets ? pack_as_ptxas_does(module, program) : 0;
  for (size_t i = 0; i < arrlenu(program->shared); i++) {
    Variable *variable = &program->shared[i];
    if (!program->has_true_offsets)
      variable->address = shared_slot_address(variable->slot);
    else if (variable->dynamic)
      variable->address = true_address(align_up(end, variable->alignment));
    else if (variable->slot == SHARED_SLOT_RESERVED)
      variable->address = SHARED_WINDOW;
  }
  if (program->has_true_offsets) add_slots(program);
}
