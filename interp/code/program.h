// Decoded kernels and functions, and what is known about their source.
#pragma once

#include "interp/base/dim3.h"
#include "interp/code/op.h"

#include <stdio.h>

// What the bytecode is for.
typedef enum DecodeMode : uint16_t {
  DECODE_PLAIN = 0,
  DECODE_REFERENCE = 1,     // no fusion; each operation runs for one thread at a time
  DECODE_ACCESSES = 2,      // observers get memory and synchronisation events
  DECODE_UNDEFINED = 4,     // values carry whether they are defined
  DECODE_INSTRUCTIONS = 8,  // no fusion; observers get an event for each IR instruction
  DECODE_MEMORY_RULES = 16, // probes for --check=memory
  DECODE_INTEGERS = 32,     // probes for --check=arithmetic
  DECODE_FLOATS = 64,       // probes for --check=float
  DECODE_STATEMENTS = 256,  // probes for the debugger
} DecodeMode;

// A variable in any address space.
typedef struct Variable {
  const char *name, *linkage_name;
  // Its parts, in an interned string; may be null. An array is [stride] and then its element's
  // shape. A structure is, for each member, (name offset size) with the member's shape before the
  // closing bracket. So `struct { int n; float v[3]; } a[8]` is "[16](n 0 4)(v 4 12[4])".
  const char *shape;
  SourceLocation declared;
  uint64_t size;
  uint32_t alignment, element_size;
  AddressSpace space;
  bool managed;
  bool dynamic;    // extern __shared__: the launch gives the size
  uint32_t slot;   // shared and local variables: see address.h
  uint32_t offset; // shared and local variables: in packed storage
  uint32_t
      gpu_offset;   // a kernel's static shared variables: where ptxas would put it, if that matters
  uint64_t address; // a kernel's shared variables: in a block of rank 0
  uint32_t origin; // in the detail of an OP_undefined: belongs to the check of uninitialised values
} Variable;

typedef struct RegisterInfo {
  RegisterClass register_class;
  uint8_t guard; // its bit in Op.live; GUARD_NONE if no waiting thread ever holds it
  bool constant;
  bool pinned;    // only the prologue assigns it
  bool followed;  // a wgmma may hold it, so an OP_touch_registers announces each other mention
  uint64_t value; // of a constant
} RegisterInfo;

enum { GUARD_NONE = 63 };

static inline bool register_is_fixed(const RegisterInfo *info) {
  return info->constant || info->pinned;
}

// What a function would need on a GPU. Unless ptxas has measured it, the frame's size is a lower
// bound, and the rest is 0.
typedef struct GpuNeeds {
  bool measured, knows_shared;
  uint32_t frame_bytes;
  uint32_t registers, shared_bytes; // of a kernel
} GpuNeeds;

// All arrays are stb_ds arrays.
typedef struct Function {
  const char *name;
  uint32_t index;     // within its module, the same in every mode
  uint64_t signature; // a hash of the register classes of its parameters and results
  Op *ops;
  uint32_t prologue_length; // a kernel's first operations, which run once for each launch
  RegisterInfo *registers;
  Operand *parameters;
  Variable *locals;
  uint32_t local_bytes;
  const struct RouteSummary *routes; // under DECODE_MEMORY_RULES
  struct DebugSymbol *symbols;       // under DECODE_STATEMENTS
  GpuNeeds on_gpu;
  DecodeMode mode;
  bool is_kernel;
  bool has_variables; // under DECODE_STATEMENTS: it was prepared for the debugger
  // For a kernel: whether a thread can tell who else is in its block, or in its warp.
  bool needs_block, needs_warp;
  bool bound; // whether the executor has filled in the handlers
} Function;

void function_print(const Function *function, FILE *out);
void function_free(Function *function);

typedef struct Parameter {
  uint32_t offset, size; // in the launch's parameter buffer
  ValueType type;        // VALUE_BYTES for a structure
  const char *name;      // as in the source; null if the IR does not say
  uint64_t element_size; // of what a pointer points to; 0 if the IR does not say
  // Of the array that it points to, or empty. "[8*5][4]" has two axes: a step along the first is 8
  // bytes times the value of parameter 5, and one along the second is 4 bytes.
  const char *strides;
} Parameter;

// A kernel with all that it can call, in one mode.
typedef struct Program {
  DecodeMode mode;
  Function *entry;
  Function **functions; // by Function.index; null where it is out of this kernel's reach
  uint32_t function_count;
  Variable *shared;      // stb_ds array; it includes the reserved area
  uint32_t shared_bytes; // of the static variables in packed storage
  bool has_true_offsets; // its shared addresses are laid out for sm_90: see address.h
  void *spare_blocks;    // belongs to the scheduler, as does the function that frees it
  void (*free_spare_blocks)(struct Program *program);
} Program;

// The static shared memory that counts against the device's limits.
static inline uint32_t program_shared_bytes(const Program *program) {
  const GpuNeeds *needs = &program->entry->on_gpu;
  return needs->knows_shared ? needs->shared_bytes : program->shared_bytes;
}

// What a kernel asks of the clusters of its launches.
typedef struct ClusterRules {
  Dim3 required;                             // in blocks; all 0 if any size will do
  uint32_t most_blocks;                      // from __launch_bounds__; 0 when it has none
  uint32_t must_be_set, allows_non_portable; // each is 0 or 1
} ClusterRules;

typedef struct Kernel {
  struct Module *module;
  const char *name; // such as "scale<float>"
  const char *linkage_name;
  bool is_numbas;
  SourceLocation declared;
  Parameter *parameters; // stb_ds array
  uint32_t parameter_bytes;
  uint32_t max_threads;             // from __launch_bounds__; 0 when it has none
  Dim3 required_block;              // from __block_size__; all 0 when it has none
  bool grid_counts_clusters;        // as __block_size__ has it
  ClusterRules declared_clusters;   // in the source
  ClusterRules clusters;            // with what cudaFuncSetAttribute has changed since
  bool is_for_one_chip;             // compiled for an architecture such as sm_90a
  bool is_tritons;                  // see ATTRIBUTE_TRITON
  Program **programs;               // stb_ds array: one for each mode that has been asked for
  _Atomic bool occupancy_was_asked; // so the program may size its grid to fill the device
} Kernel;
