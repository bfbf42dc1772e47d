// A device module: LLVM IR whose kernels are decoded to bytecode on first use.
#pragma once

#include "interp/code/program.h"
#include "interp/report/options.h"

#include <stdio.h>

typedef struct Module Module;

// Gives a variable its memory: returns the address and sets *storage. 0 when there is no room.
typedef uint64_t PlaceVariable(void *context, const Variable *variable, uint8_t **storage);

// Reads bitcode or textual IR; the bytes need not outlive the call. Returns null with *error set
// (the caller frees it) for bad input. Each device needs its own module.
Module *module_load(const void *bytes, size_t size, const char *name, PlaceVariable *place,
                    void *context, char **error);

// Under --check, warns of what nvcc would refuse. Under --strict, notes that nvcc has not seen it.
// Call it before any kernel of the module runs.
void module_review(Module *module, const Options *options);

// Frees the IR and the bytecode, but not the variables' memory. Source locations stay valid.
void module_free(Module *module);

// The architecture that it was compiled for, such as 80.
unsigned module_architecture(const Module *module);

size_t module_constant_bytes(Module *module);

size_t module_kernel_count(const Module *module);
Kernel *module_kernel_at(Module *module, size_t index);
Kernel *module_find_kernel(Module *module, const char *linkage_name);

// The kernel that a function address in device code stands for, or null.
Kernel *module_kernel_at_address(Module *module, uint64_t address);

// Places and initialises a variable if that is still to do. Returns its address; 0 if it is absent.
uint64_t module_variable_address(Module *module, const char *linkage_name);

// Decodes the kernel and all that it can call, once for each mode. Thread-safe. What cusim lacks
// becomes an instruction that reports it, so only a thread that gets there fails.
const Program *kernel_program(Kernel *kernel, DecodeMode mode);

// For the debugger. These are thread-safe, and what they give lives as long as the module.
// Where threads can stop, in an stb_ds array that the caller frees.
struct Statement *module_list_statements(Module *module);
// Its variables and constants outside local memory, in an stb_ds array.
const struct DebugSymbol *module_globals(Module *module);
// A structure, enumeration or typedef that the variables met so far use; or null.
const struct DebugType *module_find_type(Module *module, const char *name);
// Likewise an enumerator, with or without the name of its enumeration before it.
bool module_find_enumerator(Module *module, const char *name, const struct DebugType **type,
                            uint64_t *value);

void module_print_bytecode(Module *module, DecodeMode mode, FILE *out);
