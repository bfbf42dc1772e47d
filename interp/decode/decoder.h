// The state of decoding one function, and how the files of the decoder call each other.
#pragma once

#include "interp/base/notes.h"
#include "interp/code/arithmetic/core.h"
#include "interp/decode/loaded.h"
#include "interp/decode/ptx.h"

// The registers of an IR value, one for each Leaf of its type. The decoder owns the array.
typedef struct Parts {
  Value *values;
  size_t count;
} Parts;

// An integer of up to 128 bits, or the bits of a float or pointer.
typedef struct Number {
  Value low, high; // `high` only when it is wider than 64 bits
  unsigned width;
} Number;

typedef struct PureKey {
  Value opcode, inputs[3];
} PureKey;

typedef struct Router Router;

// Arrays and maps are stb_ds's.
typedef struct Decoder {
  Module *module;
  Definition *definition; // null for an initialiser
  DecodeMode mode;
  bool fuse;
  Draft *draft;
  struct {
    LLVMValueRef key;
    Parts value;
  } *parts;
  Value **arrays;
  struct {
    LLVMValueRef key;
  } *varying;
  struct {
    PureKey key;
    Value value;
  } *address_terms; // computed in the current basic block
  struct {
    LLVMValueRef key;
    uint32_t value;
  } *spare_bits;  // see spare_threads.c
  Router *router; // null unless the mode has DECODE_MEMORY_RULES
  struct {
    LLVMValueRef key;
    DraftOp value;
  } *held_probes; // see hazards.c
  PtxState *ptx;
  struct CountedLoops *counted_loops; // null unless observers watch
  struct Statements *statements;      // null unless the mode has DECODE_STATEMENTS
  uint32_t local_bytes;
  Value arena, arena_top; // 0 unless the function calls alloca()
} Decoder;

// values.c
Parts new_parts(Decoder *decoder, size_t count);
Parts new_registers(Decoder *decoder, LLVMTypeRef type);
Parts zero_parts(Decoder *decoder, LLVMTypeRef type);
Parts parts_of(Decoder *decoder, LLVMValueRef value);
Value register_of(Decoder *decoder, LLVMValueRef scalar);
void decoder_free(Decoder *decoder);
// A scalar counts as a vector of one element.
unsigned element_count(LLVMTypeRef type);
LLVMTypeRef element_type(LLVMTypeRef type);
unsigned element_width(Decoder *decoder, LLVMTypeRef type);
// A scalar stands for every element.
Number element_of(Decoder *decoder, LLVMValueRef value, unsigned index);
void set_element(Parts parts, unsigned index, Number number);
// Names what cusim lacks, and gives zeros of the value's type.
Parts unsupported_value(Decoder *decoder, LLVMValueRef value, const char *what);

static inline Number operand_element(Decoder *decoder, LLVMValueRef user, unsigned operand,
                                     unsigned index) {
  return element_of(decoder, LLVMGetOperand(user, operand), index);
}

// A leaf's register may be wider than the leaf.
static inline Number leaf_number(const Leaf *leaf, Value value) {
  return (Number){.low = value, .width = leaf_class(leaf) == CLASS_64 ? 64 : leaf->bits};
}

// integers.c
unsigned container_width(unsigned width); // 32, 64 or 128
Number integer_constant(Draft *draft, unsigned width, u128 value);
Number integer_resize(Draft *draft, Number x, unsigned width, bool is_signed);
Number integer_binary(Draft *draft, LLVMOpcode opcode, Number a, Number b);
Value integer_compare(Draft *draft, LLVMIntPredicate predicate, Number a, Number b);
Value integer_is_negative(Draft *draft, Number x);
// Of an LLVMAdd, LLVMSub or LLVMMul that gave this result.
Value integer_overflows(Draft *draft, LLVMOpcode opcode, Number a, Number b, Number result,
                        bool is_signed);
Number number_select(Draft *draft, Value predicate, Number a, Number b);
Number wide_operation(Draft *draft, WideOperation operation, Number a, Number b);

static inline Value leaf_register(Draft *draft, const Leaf *leaf, Number number) {
  return integer_resize(draft, number, leaf_number(leaf, 0).width, false).low;
}

// floats.c
// Applies the operation of the right width; a half or bfloat goes through single precision.
Number float_operation(Draft *draft, ValueType type, Opcode single, Opcode twice, Number a,
                       Number b);
Number float_fma(Draft *draft, ValueType type, Number a, Number b, Number c);
Value float_compare(Draft *draft, ValueType type, LLVMRealPredicate predicate, Number a, Number b);
Number float_convert(Draft *draft, Number x, ValueType from, ValueType to);
Number float_from_integer(Draft *draft, Number x, bool is_signed, ValueType to);
Number float_to_integer(Draft *draft, Number x, ValueType from, unsigned width, bool is_signed);

// expressions.c: instructions and constant expressions that only compute
Parts decode_expression(Decoder *decoder, LLVMValueRef value, LLVMOpcode opcode);
bool is_computable(Decoder *decoder, LLVMValueRef value); // whether its elements fit a Number

// addresses.c
void find_varying_values(Decoder *decoder, LLVMValueRef function);
Value decode_element_pointer(Decoder *decoder, LLVMValueRef value, unsigned element);
Address decode_address(Decoder *decoder, LLVMValueRef pointer);
Value generic_pointer(Decoder *decoder, LLVMValueRef pointer);
bool points_to_local(LLVMValueRef pointer);

// notes.c
const char *note_tag(LLVMValueRef value); // "" unless it is a note
void decode_note(Decoder *decoder, LLVMValueRef note);
uint32_t noted_alignment(LLVMValueRef value); // 0 unless it is a note of an alignment

// counters.c
void decode_count(Decoder *decoder, LLVMValueRef note);

// statements.c: the probes of code/symbols.h
void begin_statements(Decoder *decoder);
void probe_statement(Decoder *decoder, LLVMValueRef instruction); // before each instruction
void end_statements(Decoder *decoder, Function *function);

// formulas.c: see DebugSymbol.formula
const char *formula_of_variable(const Decoder *decoder, LLVMValueRef address);

// locals.c
Value new_local(Decoder *decoder, Variable variable);
bool alloca_is_dynamic(LLVMValueRef alloca);
void prepare_arena(Decoder *decoder, LLVMValueRef function);
Parts decode_alloca(Decoder *decoder, LLVMValueRef alloca);
Parts decode_stack_mark(Decoder *decoder, LLVMValueRef call, bool restore);
// A call of llvm.lifetime or of cusim.stale.
void decode_life_marker(Decoder *decoder, LLVMValueRef call, const char *name);

// access.c
Parts decode_access(Decoder *decoder, LLVMValueRef instruction, LLVMOpcode opcode);

Parts load_value(Decoder *decoder, Address address, MemoryAccess access, LLVMTypeRef type);
MemoryAccess plain_access(unsigned alignment);
// The piece of a wider access that starts `offset` bytes in.
MemoryAccess piece_of(MemoryAccess access, uint64_t offset, unsigned size);
Address displaced(Address address, uint64_t offset);
Value load_piece(Decoder *decoder, Address address, MemoryAccess access);
unsigned largest_piece(uint64_t bytes, unsigned limit); // a power of two

// copies.c
// One end of a block copy. For copy_bytes, the address is only a base.
typedef struct CopyEnd {
  Address address;
  unsigned alignment;
  bool local;
} CopyEnd;
void copy_bytes(Decoder *decoder, CopyEnd to, CopyEnd from, uint64_t size);
void decode_memory_intrinsic(Decoder *decoder, LLVMValueRef call, bool fill);

// routes.c
void begin_routes(Decoder *decoder);
// For the instruction whose operations begin at `start`.
void route_instruction(Decoder *decoder, LLVMValueRef instruction, size_t start);
const struct RouteSummary *end_routes(Decoder *decoder);

// calls.c
Parts decode_call(Decoder *decoder, LLVMValueRef call);
bool call_is_marker(LLVMValueRef call); // it only informs the compiler or the checks

// intrinsics.c: LLVM's own. The name has lost its "llvm.".
Parts decode_intrinsic(Decoder *decoder, LLVMValueRef call, const char *name);
bool name_has_stem(const char *name, const char *stem); // followed by a dot or by nothing

// events.c
// Gives the draft a site of the instruction's own, which has its text.
void describe_instruction(Decoder *decoder, const char *text);
// For the instruction whose operations begin at `start`. The result may be null.
void emit_event(Decoder *decoder, LLVMValueRef instruction, const Parts *result, size_t start);

// hazards.c: before and after each instruction, whose operations begin at `start`
void begin_hazards(Decoder *decoder, LLVMValueRef instruction);
void probe_hazards(Decoder *decoder, LLVMValueRef instruction, size_t start);

// spare_threads.c: the second comes before each call of the target's, and marks a load's site.
void find_spare_threads(Decoder *decoder, LLVMValueRef function);
void note_spare_threads(Decoder *decoder, LLVMValueRef call);

// layout.c
typedef struct LaidBlock {
  LLVMBasicBlockRef block;
  bool closes_loop; // not the block itself, but the one jump back to it
} LaidBlock;
// The reachable blocks in an stb_ds array: each loop is contiguous, and all else runs forward.
LaidBlock *lay_out_blocks(LLVMValueRef function);

// meetings.c: the probes of code/meeting.h
void find_counted_loops(Decoder *decoder, const LaidBlock *order);
void free_counted_loops(Decoder *decoder);
void count_trips_on_edge(Decoder *decoder, LLVMValueRef terminator, LLVMBasicBlockRef to);
// For the instruction whose operations begin at `start`.
void probe_meetings(Decoder *decoder, LLVMValueRef instruction, size_t start);

LLVMOpcode opcode_of(LLVMValueRef value); // 0 unless it is an instruction or constant expression
