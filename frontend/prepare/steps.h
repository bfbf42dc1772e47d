// The steps of the preparation, and what they share. prepare.c gives their order.
#pragma once

#include "frontend/prepare/prepare.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

typedef struct Unit {
  const Preparation *preparation;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
} Unit;

#define TIDY_BRANCHES "simplifycfg<no-speculate-blocks;no-simplify-cond-branch>"

#define FOR_EACH_FUNCTION(function, module)                                                        \
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                             \
       function = LLVMGetNextFunction(function))

// The body may erase the current instruction.
#define FOR_EACH_INSTRUCTION(instruction, function)                                                \
  for (LLVMValueRef instruction = first_instruction(function), following_;                         \
       instruction && (following_ = next_instruction(instruction), true);                          \
       instruction = following_)

#define FOR_EACH_USE(use, value)                                                                   \
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

// An stb_ds map from each of a function's instructions to its place among them.
typedef struct InstructionOrder {
  LLVMValueRef key;
  size_t value;
} InstructionOrder;

// ir.c
InstructionOrder *order_instructions(LLVMValueRef function); // the caller frees it
bool comes_before(InstructionOrder *order, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef instruction);
LLVMValueRef function_of(LLVMValueRef instruction);
const char *name_of(LLVMValueRef value);
const char *callee_name(LLVMValueRef instruction); // "" unless it is a direct call
bool is_kernel(LLVMValueRef function);
char *path_of_file(LLVMMetadataRef file);                     // the caller frees it
bool is_library_file(const Unit *unit, LLVMMetadataRef file); // true for null
bool is_library_function(const Unit *unit, LLVMValueRef function);
LLVMValueRef *calls_of(LLVMValueRef function); // an stb_ds array that the caller frees
// The same. Building before an instruction moves its records, so they must be listed first.
LLVMDbgRecordRef *records_before(LLVMValueRef instruction);
LLVMTypeRef type_passed_by_value(LLVMValueRef function, unsigned index); // null unless it is byval
LLVMValueRef declare(const Unit *unit, const char *name, LLVMTypeRef type);
LLVMValueRef build_call(const Unit *unit, LLVMValueRef callee, LLVMValueRef *arguments,
                        unsigned count);
LLVMValueRef build_intrinsic(const Unit *unit, const char *name, LLVMTypeRef overload,
                             LLVMValueRef *arguments, unsigned count);
void build_before(const Unit *unit, LLVMValueRef instruction); // takes its debug location too
void build_at_entry(const Unit *unit, LLVMValueRef function);
LLVMValueRef byte_address(const Unit *unit, LLVMValueRef base, uint64_t offset);
bool add_constant_offset(LLVMTargetDataRef layout, LLVMValueRef address,
                         uint64_t *offset); // a GEP's
void replace_instruction(LLVMValueRef instruction, LLVMValueRef value);
// All of the block's but the last.
void move_instructions(const Unit *unit, LLVMBasicBlockRef block, LLVMValueRef before);
LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef block);
void add_attribute(const Unit *unit, LLVMValueRef function, const char *name, uint64_t value);
const char *text_attribute(LLVMValueRef function, const char *name); // null if it is absent
void add_text_attribute(const Unit *unit, LLVMValueRef function, unsigned index, const char *name,
                        const char *value);
unsigned metadata_kind(const Unit *unit, const char *name);
LLVMMetadataRef metadata_text(const Unit *unit, const char *text);
LLVMMetadataRef global_metadata(const Unit *unit, LLVMValueRef global, const char *kind);
void tag_instruction(const Unit *unit, LLVMValueRef instruction, const char *tag);
bool has_tag(const Unit *unit, LLVMValueRef instruction, const char *tag);
void run_passes(const Unit *unit, LLVMValueRef function, const char *passes); // null: the module

// prepare.c: runs all the steps, over a module that has been linked with libdevice.
void prepare(const Unit *unit);

// foreign.c: brings another compiler's module into the form that the steps expect of clang's.
void adopt_foreign_module(const Unit *unit);
void drop_absent_results(const Unit *unit, LLVMValueRef function); // once it has been linked

// nvvm_meaning.c, nvvm_intrinsics.c, numba.c and iterators.c: its steps.
bool is_nvvm_ir(LLVMModuleRef module);
void apply_nvvm_meaning(const Unit *unit, LLVMValueRef function);
void mark_managed_variables(const Unit *unit);
void lower_nvvm_calls(const Unit *unit);
void read_numba_names(const Unit *unit, LLVMValueRef function);
Words numba_remark_in(LLVMValueRef instruction); // its words; none for any other instruction
void mirror_numba_variables(const Unit *unit, LLVMValueRef function); // numba_variables.c
bool is_inside_numba_operator(LLVMBasicBlockRef block);
bool join_iterator_tests(const Unit *unit, LLVMValueRef function); // true if there were any

// settings.c: a module that is left unprepared records how it is to be prepared.
void record_settings(const Unit *unit);
bool has_settings(LLVMModuleRef module);
void read_settings(LLVMModuleRef module, LinkGoal goal, Preparation *preparation);
const char *settings_text(const Preparation *preparation);
void apply_settings(const char *settings, LinkGoal goal, Preparation *preparation);

// origin.c: the second sets the options that the origin records, and returns its modules in an
// stb_ds array; null if the code has none.
Bytes with_origin(Bytes prepared, const Preparation *preparation, const DeviceModule *modules,
                  size_t count);
DeviceModule *read_origin(Bytes code, Preparation *preparation);

// counters.c: the first comes before all else. The second is for a note that leaves its branch.
void add_counters(const Unit *unit, bool is_clangs);
void count_only_if(const Unit *unit, LLVMValueRef note, LLVMValueRef condition, bool holds);

// newer_llvm.c: the same module, in text that our LLVM reads. Bitcode is left as it is.
Bytes respell_newer_llvm(Bytes module);

// libdevice.c
bool link_libdevice(const Unit *unit);
void link_only_if_used(LLVMModuleRef library);

// semantics.c: where clang's IR says something else than CUDA does.
void join_renamed_statics(LLVMModuleRef module);
void relax_atomic(const Unit *unit, LLVMValueRef atomic); // an atomicrmw or a cmpxchg
void relax_atomics(const Unit *unit);
void build_grid_barrier(const Unit *unit, const char *name);
void call_grid_barriers(const Unit *unit);
void drop_assumptions(const Unit *unit);
void keep_read_only_load(LLVMValueRef instruction);
void mark_undefined_constants(const Unit *unit, LLVMValueRef function);
void apply_annotations(const Unit *unit);
void keep_constants_settable(const Unit *unit);
void record_system_directories(const Unit *unit);

// variables.c: names, and the markers of uninitialised values.
LLVMMetadataRef variable_description(const Unit *unit, const char *name, LLVMMetadataRef file,
                                     unsigned line, const char *shape);
void describe_variables(const Unit *unit);
void drop_marker_stores(const Unit *unit, LLVMValueRef function);
void describe_markers(const Unit *unit);

// statements.c and mirrors.c, for the debugger. The second returns true if it freed any variable.
void note_for_debugger(const Unit *unit);
bool mirror_variables(const Unit *unit, LLVMValueRef function);

// parameters.c
void describe_parameters(const Unit *unit, LLVMValueRef kernel);

// subscripts.c: the first comes before LLVM's passes. The second drops the notes that unrolling
// has shown to be in range.
void keep_subscripts(const Unit *unit, LLVMValueRef function);
void drop_settled_subscripts(const Unit *unit);

// casts.c: before LLVM's passes.
void keep_alignments(const Unit *unit, LLVMValueRef function);

// pins.c: keeps in memory each local variable that an access might overrun.
void pin_variable(const Unit *unit, LLVMValueRef variable, bool is_fresh); // at the builder
void copy_struct_parameters(const Unit *unit, LLVMValueRef kernel);
bool release_safe_variables(const Unit *unit, LLVMValueRef function); // true if there were any
void remove_pins(const Unit *unit);

// accumulators.c: returns true if there may be loops to unroll.
bool unroll_around_accumulators(const Unit *unit, LLVMValueRef function);

// scopes.c, temporaries.c and stale_pointers.c: the evidence for the check of dead locals.
void pin_temporaries(const Unit *unit, LLVMValueRef function);
void mark_ends_of_lives(const Unit *unit, LLVMValueRef function);
bool starts_life(LLVMValueRef instruction);
bool ends_life(LLVMValueRef instruction);
void build_end_of_life(const Unit *unit, LLVMValueRef variable);
// Whether control may come from an end of the variable's life to one of these, an stb_ds array. The
// order is made when first needed. `in_doubt` is the answer if no marker is found within reach.
bool may_be_dead_at(InstructionOrder **order, LLVMValueRef variable, const LLVMValueRef *places,
                    bool in_doubt);
// Whether it is known to lie outside the block of the source in which this life starts.
bool lies_outside(const Unit *unit, LLVMValueRef instruction, LLVMValueRef start);
// By the letter in its mangled name: 'C' for a constructor and 'D' for a destructor.
bool calls_special_member(LLVMValueRef instruction, char letter);
void watch_outer_pointers(const Unit *unit, LLVMValueRef start);
void drop_needless_stale_calls(LLVMValueRef function);

// promote.c and long_blocks.c: these spare LLVM what it does slowly in a very long function.
bool is_only_loaded_and_stored(LLVMValueRef variable);
void promote_in_long_function(const Unit *unit, LLVMValueRef function);
void cut_long_blocks(const Unit *unit, LLVMValueRef function);

// positions.c: returns true if it made a local copy of one.
bool read_positions(const Unit *unit, LLVMValueRef function, bool copy_if_needed);

// conversions.c: the last comes after LLVM's passes, and the others before them.
void adopt_float_casts(const Unit *unit, LLVMValueRef function); // of another compiler's
void test_whole_bools(const Unit *unit, LLVMValueRef function);
void widen_float_casts(const Unit *unit, LLVMValueRef function);
void restore_float_casts(const Unit *unit, LLVMValueRef function);

// halves.c
// An asm statement such as {add.sat.f16x2 $0,$1,$2;}. One that names its rounding is never fused.
typedef struct HalfOperation {
  unsigned opcode; // an LLVMOpcode; 0 for any other value
  bool saturates;
  const char *type;
} HalfOperation;
HalfOperation half_operation(LLVMValueRef value);
LLVMValueRef build_half_negation(const Unit *unit, LLVMValueRef value);
LLVMValueRef build_half_fma(const Unit *unit, HalfOperation sum, LLVMValueRef operands[3]);

// fuse.c
void fuse_products(const Unit *unit, LLVMValueRef function);

// flush.c
void flush_denormals(const Unit *unit, LLVMValueRef function);

// flatten.c: returns true if it changed anything.
bool flatten_expressions(const Unit *unit, LLVMValueRef function);
