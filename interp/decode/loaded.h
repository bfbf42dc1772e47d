// The inside of a module, for the rest of the decoder.
#pragma once

#include "interp/base/containers.h"
#include "interp/code/draft.h"
#include "interp/code/symbols.h"
#include "interp/coverage/counters.h"
#include "interp/decode/module.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <pthread.h>

// One register's worth of a value: a scalar, or 64 bits of a wide integer.
typedef struct Leaf {
  uint64_t offset; // in memory
  unsigned bits;
  ValueType type;
  AddressSpace space; // of a pointer
} Leaf;

// A function of the module that has a body. Arrays are stb_ds arrays.
typedef struct Definition {
  LLVMValueRef function;
  Kernel *kernel; // null for a device function
  bool address_taken;
  Function **decoded; // one for each mode that has been asked for
  // Known once it has been decoded:
  uint32_t *callees;
  bool calls_indirectly;
  LLVMValueRef *shared;
} Definition;

typedef struct Placement {
  Variable variable;
  uint64_t address; // generic; 0 if it could not be placed
} Placement;

typedef struct ScopeKey {
  LLVMValueRef node;
  LLVMMetadataRef inlined_at;
} ScopeKey;

// Arrays and maps are stb_ds's. The lock guards everything that is filled in on first use.
struct Module {
  pthread_mutex_t lock;
  LLVMContextRef context;
  LLVMModuleRef ir;
  LLVMTargetDataRef layout;
  PlaceVariable *place;
  void *place_context;
  Definition *definitions;
  struct {
    LLVMValueRef key;
    uint32_t value;
  } *definition_numbers; // index + 1
  Kernel **kernels;
  struct {
    LLVMValueRef key;
    Placement value;
  } *placements;
  uint32_t shared_slots_used;
  bool has_true_offsets; // see Program
  struct {
    LLVMTypeRef key;
    Leaf *value;
  } *leaves;
  const char **library_directories;
  struct {
    LLVMMetadataRef key;
    Site *value;
  } *sites;
  struct {
    LLVMValueRef key;
    CounterTable value;
  } *counter_tables; // null without --device-coverage
  // For the debugger.
  struct {
    LLVMValueRef key;
    const DebugType *value;
  } *debug_types;
  struct {
    ScopeKey key;
    DebugScope *value;
  } *scopes;
  DebugSymbol *globals;
  ExternalCall **external_calls;
  void **allocations; // see module_allocate
};

// module.c
void *module_allocate(Module *module, size_t size); // zeroed, and freed with the module
void *module_copy(Module *module, const void *data, size_t size);      // null if the size is 0
const char *readable_name(LLVMValueRef function);                      // demangled and interned
const char *string_attribute(LLVMValueRef function, const char *name); // null if it is absent
// The same for a parameter, counted from 1.
const char *string_attribute_at(LLVMValueRef function, unsigned index, const char *name);
Definition *find_definition(Module *module, const char *linkage_name); // with the lock held

// It saturates, so that what is too large stays so.
static inline uint32_t align_up(uint64_t offset, uint32_t alignment) {
  uint64_t aligned = (offset + alignment - 1) / alignment * alignment;
  return aligned < UINT32_MAX ? (uint32_t)aligned : UINT32_MAX;
}

// gpu_needs.c
GpuNeeds gpu_needs(Module *module, LLVMValueRef function);
bool call_may_become_jump(LLVMValueRef call); // so that on a GPU it takes no frame

// types.c
const Leaf *type_leaves(Module *module, LLVMTypeRef type); // an stb_ds array that the module keeps
RegisterClass leaf_class(const Leaf *leaf);
ValueType value_type_of(LLVMTypeRef type);
uint64_t function_signature(Module *module, LLVMTypeRef function_type);
uint64_t function_address(Module *module, LLVMValueRef function);

// variables.c
Variable describe_variable(Module *module, LLVMValueRef value, LLVMTypeRef type);
Placement place_variable(Module *module, LLVMValueRef global);

// packing.c: sets the address of each shared variable, and its gpu_offset if that is needed.
void place_shared_variables(Module *module, Program *program);

// counters.c
void read_counter_tables(Module *module);

// debug_info.c
const char *intern_counted(const char *text, size_t length);
// These two give null for what is absent, also if the node is.
LLVMValueRef node_operand(LLVMValueRef node, unsigned index);
const char *node_string(LLVMValueRef node, unsigned index);
SourceLocation scope_location(LLVMMetadataRef scope, unsigned line, unsigned column);
Site *site_at(Module *module, LLVMMetadataRef place);
void read_library_directories(Module *module);
bool is_library(const Module *module, SourceLocation location);
void read_memory_sources(const Module *module);
Site *site_of(Module *module, LLVMValueRef instruction); // shared by all at the same place
// The place that the frontend has attached under this name, or null.
Site *site_in_metadata(Module *module, LLVMValueRef instruction, const char *kind);
SourceLocation function_location(LLVMValueRef function);
// Sets the name and place of a variable, if the frontend recorded them.
void read_variable_origin(Module *module, LLVMValueRef value, Variable *variable);
LLVMValueRef attached_node(Module *module, LLVMValueRef value, const char *kind_name); // or null
// The text of each instruction, in order, in an stb_ds array of interned strings.
const char **instruction_texts(LLVMValueRef function);
const char *parameter_name(LLVMValueRef function, unsigned index);

// debug_types.c
const DebugType *read_debug_type(Module *module, LLVMValueRef node); // null is void
const DebugType *guess_debug_type(Module *module, LLVMTypeRef type);
// The number after some text in the node as LLVM prints it. False if the text is not there.
bool read_printed_number(LLVMValueRef node, const char *before, uint64_t *number);

// symbols.c
const DebugScope *scope_of_site(Module *module, Site *site);
DebugSymbol read_symbol(Module *module, LLVMValueRef variable);
DebugSymbol read_result_symbol(Module *module, LLVMValueRef subprogram);

// function.c
void decode_function(Module *module, Definition *definition, DecodeMode mode, Function *function);

static inline const char *value_name(LLVMValueRef value) {
  size_t length;
  return LLVMGetValueName2(value, &length);
}

// Of a function or a call. Index 0 is the result's, and the parameters' follow. Null if absent.
LLVMAttributeRef find_attribute(LLVMValueRef owner, unsigned index, const char *name);
// The type that a parameter passes by value through a pointer, or null.
LLVMTypeRef byval_type(LLVMValueRef function, unsigned index);
