// A function under construction: a list of operations over any number of virtual registers.
// A register may be assigned more than once. The order of the list is the order of the bytecode,
// and threads that have parted meet again at the first place that both reach.
#pragma once

#include "interp/code/program.h"

typedef uint32_t Value; // a virtual register; 0 is none
typedef uint32_t Label; // 0 is none

typedef struct DraftOp {
  Opcode opcode;
  uint16_t output_count, input_count;
  uint32_t first_operand; // in Draft.operands: the outputs, then the inputs
  Label label;            // where a jump, branch or loop goes
  uint64_t immediate;
  MemoryAccess access;
  const void *detail;
  Site *site;
} DraftOp;

// Marks the place of DraftOp.label.
static const Opcode OP_label = OPCODE_COUNT;

// All arrays are stb_ds arrays.
typedef struct Draft {
  DraftOp *ops;
  Value *operands;
  RegisterInfo *values; // by Value
  Value *parameters;
  Variable *locals;
  Label label_count;
  Site *site; // given to each new operation
  struct DraftConstant *constants;
  bool is_plain;      // it is for DECODE_PLAIN
  bool pairs_halves;  // nothing needs to see the steps of arithmetic on halves
  bool probes_floats; // the PTX that is being lowered is subject to --check=float
} Draft;

static inline Value *draft_outputs(const Draft *draft, const DraftOp *op) {
  return draft->operands + op->first_operand;
}

static inline Value *draft_inputs(const Draft *draft, const DraftOp *op) {
  return draft_outputs(draft, op) + op->output_count;
}

static inline RegisterClass draft_class(const Draft *draft, Value value) {
  return draft->values[value].register_class;
}

// A zeroed Draft is ready for use.
Value draft_register(Draft *draft, RegisterClass register_class);
Value draft_constant(Draft *draft, RegisterClass register_class, uint64_t bits);
static inline Value draft_u32(Draft *draft, uint32_t n) {
  return draft_constant(draft, CLASS_32, n);
}
static inline Value draft_u64(Draft *draft, uint64_t n) {
  return draft_constant(draft, CLASS_64, n);
}

// Appends any operation. The pointer holds until the next one is appended.
DraftOp *draft_emit(Draft *draft, Opcode opcode, const Value *outputs, size_t output_count,
                    const Value *inputs, size_t input_count);

// Appends a pure operation with a new result: draft_pure(draft, OP_add_32, a, b).
#define draft_pure(draft, opcode, ...) draft_pure_of(draft, opcode, (Value[3]){__VA_ARGS__})
Value draft_pure_of(Draft *draft, Opcode opcode, const Value inputs[3]);

void draft_move(Draft *draft, Value to, Value from);
Value draft_select(Draft *draft, Value predicate, Value if_true, Value if_false); // of any class
// Does the operation on floats to pairs of halves or bfloats: see ops/halves.def. It gives 0 if
// that has no row. Checks follow each half on its own, so it also does for any but plain bytecode.
Value draft_on_halves(Draft *draft, Opcode of_floats, bool bfloat, const Value inputs[3]);
Value draft_special(Draft *draft, SpecialRegister which);
Value draft_shared_address(Draft *draft, uint32_t slot);

Label draft_label(Draft *draft);
void draft_place(Draft *draft, Label label);
// Either may go backward or forward. A branch falls through for the other threads.
void draft_jump(Draft *draft, Label target);
void draft_branch(Draft *draft, Value predicate, bool when, Label target);

// A generic address: base + (index + bias) * scale + offset. Only the base is required.
typedef struct Address {
  Value base, index, root;
  bool unsigned_index, global_only;
  int16_t bias;
  int32_t scale;
  int64_t offset;
} Address;

// Between the 64-bit generic form of an address and its 64-bit form in one space.
Value draft_to_generic(Draft *draft, Value address, AddressSpace from);
Value draft_from_generic(Draft *draft, Value address, AddressSpace to);

// Among the inputs of a load, store or atomic. The operand is what is stored, added or compared.
enum { BASE_INPUT, INDEX_INPUT, ROOT_INPUT, OPERAND_INPUT, HIGH_OPERAND_INPUT = 5 };

// The Address supplies the access's scale. An alignment of 0 stands for the size.
Value draft_load(Draft *draft, Address address, MemoryAccess access);
void draft_store(Draft *draft, Address address, MemoryAccess access, Value value);
Value draft_atomic(Draft *draft, Address address, MemoryAccess access, Value a,
                   Value b); // b may be 0
// An exchange or a compare-and-swap of 16 bytes. Each array has the low half first.
void draft_wide_atomic(Draft *draft, Address address, MemoryAccess access, const Value a[2],
                       const Value b[2], Value old[2]);
void draft_fence(Draft *draft, MemoryOrder order, MemoryScope scope);

// Appends an OP_probe, which shows the inputs and the detail to that observer.
DraftOp *draft_probe(Draft *draft, ObserverKind observer, const void *detail, const Value *inputs,
                     size_t count);

// Appends an instruction that reports what cusim lacks when a thread reaches it.
[[gnu::format(printf, 2, 3)]] void draft_unsupported(Draft *draft, const char *format, ...);

// Optimises as the mode allows, allocates registers and fills in the function. Frees the draft.
void draft_finish(Draft *draft, DecodeMode mode, Function *function);
void draft_free(Draft *draft);

// The detail of OP_external: a call to a function that the module only declares.
typedef struct ExternalCall {
  const char *name;
  const ValueType *types; // stb_ds array: of each output, then of each input
  uint64_t sign_extended; // a bit for each of those that is a narrow signed integer
  bool irregular;         // it is variadic, or passes an aggregate, a vector or an i128 by value
} ExternalCall;
