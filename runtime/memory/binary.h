// The device code that the program registers or loads, and its kernels and variables by their host
// addresses or names. The caller holds the API lock.
#pragma once

#include "runtime/device/context.h"

// A binary's code and variables on one device. It lives on after the binary is unloaded, while any
// launch or graph holds it. These two are thread-safe.
typedef struct DeviceCode DeviceCode;
DeviceCode *device_code_retain(DeviceCode *code);
void device_code_release(DeviceCode *code);

// What one device knows of a kernel.
typedef struct KernelInstance {
  Kernel *kernel;
  const Program *program; // the plain one
  DeviceCode *code;
  int max_dynamic_shared_bytes, shared_carveout, cluster_policy;
  unsigned set_as_function; // a bit for each attribute that cudaFuncSetAttribute has set
  uint64_t launched_in;     // the id of the context that last did so, or 0
} KernelInstance;

// With default attributes, for a block that may have this much shared memory in all. It has no
// code.
KernelInstance kernel_instance_of(Kernel *kernel, int shared_bytes_limit);

struct CUkern_st {
  Binary *binary;
  const char *name;
  const void *stub;            // null in an image
  struct StagedLaunch *staged; // for cuLaunchGrid, or null; freed with it
  KernelInstance instances[];  // by device
};

// Takes the wrapper that the compiler emits. The same code registered again is the same binary.
Binary *binary_register(const void *wrapper);
void binary_add_kernel(Binary *binary, const void *stub, const char *name);
void binary_add_variable(Binary *binary, void *shadow, const char *name, size_t size,
                         bool constant);
void binary_complete(Binary *binary);
// Its library may be unloaded, so its bytes are read only if the program names a part of it again.
void binary_retire(Binary *binary);

// Loads a copy of what image_prepare takes.
cudaError_t binary_load(const char *image, size_t size, Binary **loaded);
void binary_unload(Binary *binary);
// Retains its code on the device if that has variables, which other work may be using. Else null.
DeviceCode *binary_hold_variables(const Binary *binary, const Device *device);
// An stb_ds array, which stays the binary's.
KernelSymbol *const *binary_kernels(const Binary *binary);
// On the current device; null if there is none of that name.
const Object *binary_variable(Binary *binary, const char *name);

bool binary_exists(const void *pointer);

// By its host stub, or its cudaKernel_t or cudaFunction_t. Null if it is unknown.
KernelSymbol *kernel_symbol_find(const void *function);
// Loads its module on first use.
cudaError_t kernel_instance_find(const void *function, const Device *device,
                                 KernelInstance **found);
size_t kernel_constant_bytes(const KernelSymbol *symbol);
// An stb_ds array, for the caller to free.
Kernel **kernels_launched_in(const Context *context);

cudaError_t variable_find(const void *shadow, const Device *device, char **address, size_t *size);

// Makes the device's variables and kernel attributes start afresh.
void binaries_reset(const Device *device);
