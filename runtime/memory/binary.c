// Loads each registered binary for a device when that device first needs it, and places its
// variables.
#include "runtime/memory/binary.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/text.h"
#include "interp/coverage/coverage.h"
#include "interp/decode/module.h"
#include "interp/memory/host_copies.h"
#include "interp/report/notice.h"
#include "interp/run/run.h"
#include "interp/sched/device.h"
#include "runtime/device/part_choice.h"
#include "runtime/device/unsupported.h"
#include "runtime/jit/image.h"
#include "runtime/memory/allocation.h"

#include <dlfcn.h>

enum { VARIABLE_ALIGNMENT = 256 };

typedef struct FatBinaryWrapper {
  int32_t magic, version;
  const char *data;
} FatBinaryWrapper;

typedef struct VariableSymbol {
  Binary *binary;
  void *shadow;
  const char *name;
  size_t size;
  Allocation *bound; // retained: of a managed variable, whose shadow now is its storage
} VariableSymbol;

// Arrays are stb_ds arrays.
struct DeviceCode {
  _Atomic unsigned references;
  Binary *binary;
  Device *device;
  Module *module;
  _Atomic bool has_variables; // of any kind
  Allocation **variables;     // retained; the managed ones are the binary's
  void **unused_storage;      // see place_variable
};

struct CUlib_st {
  _Atomic unsigned references; // the program's, and one for each DeviceCode
  const char *data;
  char *prepared_again; // with counters, or for the debugger; else null
  CodeParts parts;
  bool is_image; // loaded at run time, so the host has no copies of its variables
  KernelSymbol **kernels;
  VariableSymbol **variables;
  size_t constant_bytes;
  bool retired;
  HostStack unloaded_at;
  DeviceCode *loaded[]; // by device
};

static Binary **binaries;
static struct {
  const void *key;
  KernelSymbol *value;
} *kernels;
static struct {
  const void *key;
  VariableSymbol *value;
} *variables;

static Binary *add_binary(const char *data) {
  Binary *binary = allocate_zeroed(1, sizeof *binary + device_count() * sizeof(DeviceCode *));
  binary->references = 1;
  binary->data = data;
  arrput(binaries, binary);
  return binary;
}

static void free_variable(Allocation *variable, const Binary *binary) {
  allocation_free(variable, &binary->unloaded_at);
  allocation_release(variable);
}

static void binary_release(Binary *binary) {
  if (--binary->references) return;
  for (size_t i = 0; i < arrlenu(binary->kernels); i++) {
    free(binary->kernels[i]->staged);
    free(binary->kernels[i]);
  }
  for (size_t i = 0; i < arrlenu(binary->variables); i++) {
    if (binary->variables[i]->bound) free_variable(binary->variables[i]->bound, binary);
    free(binary->variables[i]);
  }
  arrfree(binary->kernels);
  arrfree(binary->variables);
  free(binary->prepared_again);
  if (binary->is_image) free((char *)binary->data);
  free(binary);
}

DeviceCode *device_code_retain(DeviceCode *code) {
  code->references++;
  return code;
}

void device_code_release(DeviceCode *code) {
  if (!code || --code->references) return;
  // The debugger's breakpoints and values point into it.
  if (code->module && !run_options()->debugger) module_free(code->module);
  for (size_t i = 0; i < arrlenu(code->variables); i++)
    free_variable(code->variables[i], code->binary);
  for (size_t i = 0; i < arrlenu(code->unused_storage); i++) free(code->unused_storage[i]);
  arrfree(code->variables);
  arrfree(code->unused_storage);
  binary_release(code->binary);
  free(code);
}

// A library unregisters its code both in dlclose and at exit, and after that a destructor may still
// launch its kernels. So its binary goes only once the library is seen to be gone: nothing is
// mapped there, or the same address is registered anew.
static void unload_closed_libraries(const char *new_data) {
  for (size_t i = arrlenu(binaries); i--;) {
    Binary *binary = binaries[i];
    if (binary->retired && (binary->data == new_data || !dladdr(binary->data, &(Dl_info){})))
      binary_unload(binary);
  }
}

Binary *binary_register(const void *wrapper) {
  const char *data = ((const FatBinaryWrapper *)wrapper)->data;
  if (arrlen(binaries) && arrlast(binaries)->data == data && !arrlast(binaries)->retired)
    return arrlast(binaries);
  unload_closed_libraries(data);
  return add_binary(data);
}

bool binary_exists(const void *pointer) {
  for (size_t i = 0; i < arrlenu(binaries); i++)
    if (binaries[i] == pointer) return true;
  return false;
}

void binary_add_kernel(Binary *binary, const void *stub, const char *name) {
  KernelSymbol *symbol =
      allocate_zeroed(1, sizeof *symbol + device_count() * sizeof(KernelInstance));
  *symbol = (KernelSymbol){.binary = binary, .name = name, .stub = stub};
  arrput(binary->kernels, symbol);
  const void *handle = symbol;
  if (stub) hmput(kernels, stub, symbol);
  hmput(kernels, handle, symbol);
}

void binary_add_variable(Binary *binary, void *shadow, const char *name, size_t size,
                         bool constant) {
  VariableSymbol *symbol = allocate_zeroed(1, sizeof *symbol);
  *symbol = (VariableSymbol){.binary = binary, .shadow = shadow, .name = name, .size = size};
  arrput(binary->variables, symbol);
  const void *key = shadow;
  if (!binary->is_image) hmput(variables, key, symbol);
  if (constant) binary->constant_bytes += size;
}

static VariableSymbol *managed_symbol(Binary *binary, const Variable *variable) {
  if (!variable->managed) return nullptr;
  for (size_t i = 0; i < arrlenu(binary->variables); i++)
    if (strcmp(binary->variables[i]->name, variable->linkage_name) == 0)
      return binary->variables[i];
  if (!binary->is_image) return nullptr;
  void *storage = memset(allocate_aligned(VARIABLE_ALIGNMENT, variable->size), 0, variable->size);
  binary_add_variable(binary, storage, intern_string(variable->linkage_name), variable->size,
                      false);
  return arrlast(binary->variables);
}

static uint64_t place_variable(void *context, const Variable *variable, uint8_t **storage) {
  DeviceCode *loaded = context;
  loaded->has_variables = true;
  VariableSymbol *managed = managed_symbol(loaded->binary, variable);
  Object *object = nullptr;
  if (managed && !managed->bound)
    object = memory_adopt(OBJECT_MANAGED, managed->shadow, variable->size);
  if (managed && !object) {
    // Another module has initialised it, and the program may have changed it since.
    *storage = allocate_zeroed(1, variable->size);
    arrput(loaded->unused_storage, *storage);
    return (uint64_t)managed->shadow;
  }
  if (!managed) {
    ObjectKind kind = variable->space == SPACE_CONSTANT ? OBJECT_CONSTANT : OBJECT_VARIABLE;
    object = memory_allocate(kind, variable->size);
    if (!object) return 0;
  }
  object->name = variable->name;
  object->declared = variable->declared;
  object->element_size = variable->element_size;
  object->shape = variable->shape;
  Allocation *allocation = allocation_retain(allocation_add_variable(loaded->device, object));
  if (managed)
    managed->bound = allocation;
  else
    arrput(loaded->variables, allocation);
  if (managed && loaded->binary->is_image) allocation->details = managed->shadow;
  *storage = object->storage;
  return object->address;
}

static bool is_bitcode(const char *data) { return data && starts_with(data, MAGIC_PREPARED); }

// The IR within the data, or null if it is code for a real GPU.
static const char *find_code(const char *data, size_t *size) {
  if (data && *data == ';') {
    *size = strlen(data);
    return data;
  }
  if (!data || !is_bitcode(data)) return nullptr;
  EmbeddedHeader header;
  memcpy(&header, data, sizeof header);
  *size = header.size;
  return data + sizeof header;
}

// Of the bitcode or text that the data holds.
static Origin origin_of(const char *data) {
  size_t size = 0;
  const char *code = find_code(data, &size);
  return find_origin((Bytes){(char *)code, size});
}

// If it cannot be given counters, the module says that it has none.
static const char *code_to_run(Binary *binary, size_t *size) {
  const char *code = find_code(binary->data, size);
  if (coverage_is_on() && !binary->prepared_again)
    binary->prepared_again = image_with_counters((Bytes){(char *)code, *size});
  if (run_options()->debugger && !binary->prepared_again)
    binary->prepared_again = image_for_debugger((Bytes){(char *)code, *size});
  return binary->prepared_again ? find_code(binary->prepared_again, size) : code;
}

static void note_parts(Binary *binary, CodeParts parts) {
  binary->parts = parts;
  part_choice_note_code(parts);
}

// Returns false if only its module can tell them.
static bool note_parts_in_header(Binary *binary) {
  EmbeddedHeader header = {};
  if (is_bitcode(binary->data)) memcpy(&header, binary->data, sizeof header);
  if (header.parts.chosen) note_parts(binary, header.parts);
  return header.parts.chosen;
}

static Module *refuse_code(const char *what, const char *advice) {
  (void)report_unsupported(what, advice);
  return nullptr;
}

// Null, in Python, if cusim does not support the code. That has been reported.
static Module *binary_module(Binary *binary, const Device *device) {
  DeviceCode *loaded = binary->loaded[device->index];
  if (loaded) return loaded->module;
  size_t size;
  const char *code = code_to_run(binary, &size);
  if (!code)
    return refuse_code("device code that was compiled for a real GPU",
                       "rebuild the program, its CUDA libraries and its modules with cusim-nvcc");
  loaded = binary->loaded[device->index] = allocate_zeroed(1, sizeof *loaded);
  *loaded = (DeviceCode){.references = 1, .binary = binary, .device = device_at(device->index)};
  binary->references++;
  char *error = nullptr;
  loaded->module = module_load(code, size, "the program", place_variable, loaded, &error);
  if (!loaded->module) {
    binary->loaded[device->index] = nullptr;
    device_code_release(loaded);
    return refuse_code(text("this device code: %s", (char *)keep(error)),
                       "rebuild the program with this version of cusim-nvcc");
  }
  if (!binary->parts.chosen)
    note_parts(binary, parts_of_architecture(module_architecture(loaded->module)));
  module_review(loaded->module, run_options());
  return loaded->module;
}

// Loading a module reviews it. All of a small program's are loaded for that, and a large one's
// others wait until they are used.
static void review_early(Binary *binary) {
  static size_t bytes_left = 1 << 20;
  size_t size = run_options()->checks ? origin_of(binary->data).prepared.size : SIZE_MAX;
  if (size > bytes_left) return;
  bytes_left -= size;
  binary_module(binary, device_at(0));
}

// The host may read a managed variable before its first API call, and only the module knows which
// variables those are and what they start with.
void binary_complete(Binary *binary) {
  if (!is_bitcode(binary->data)) return;
  // A program's files mostly share their architecture, so the first spares loading the rest.
  if (!note_parts_in_header(binary) && binary == binaries[0]) binary_module(binary, device_at(0));
  review_early(binary);
  if (coverage_is_on() && coverage_wants_tables(origin_of(binary->data)))
    binary_module(binary, device_at(0));
  for (size_t i = 0; i < arrlenu(binary->variables); i++) {
    const VariableSymbol *symbol = binary->variables[i];
    Module *module = binary_module(binary, device_at(0));
    if (!module) return;
    uint64_t address = module_variable_address(module, symbol->name);
    if (memory_is_device_address(address))
      host_copy_add(binary, symbol->shadow, memory_find(address));
  }
}

void binary_retire(Binary *binary) { binary->retired = true; }

cudaError_t binary_load(const char *image, size_t size, Binary **loaded) {
  char *prepared;
  cudaError_t error = image_prepare(image, size, &prepared);
  if (error) return error;
  Binary *binary = add_binary(prepared);
  binary->is_image = true;
  note_parts_in_header(binary);
  Module *module = binary_module(binary, device_current());
  if (!module || !part_can_run(binary->parts)) {
    binary_unload(binary);
    return module ? cudaErrorNoKernelImageForDevice : cudaErrorNotSupported;
  }
  for (size_t i = 0; i < module_kernel_count(module); i++)
    binary_add_kernel(binary, nullptr, module_kernel_at(module, i)->linkage_name);
  *loaded = binary;
  return cudaSuccess;
}

void binary_unload(Binary *binary) {
  // Another library may have been loaded at the same addresses since.
  for (size_t i = 0; i < arrlenu(binary->kernels); i++) {
    const void *handle = binary->kernels[i], *stub = binary->kernels[i]->stub;
    (void)hmdel(kernels, handle);
    if (hmget(kernels, stub) == handle) (void)hmdel(kernels, stub);
  }
  for (size_t i = 0; !binary->is_image && i < arrlenu(binary->variables); i++) {
    const void *shadow = binary->variables[i]->shadow;
    if (hmget(variables, shadow) == binary->variables[i]) (void)hmdel(variables, shadow);
  }
  size_t index = arrlenu(binaries) - 1;
  while (binaries[index] != binary) index--;
  arrdel(binaries, index);
  host_stack_capture(&binary->unloaded_at);
  for (int i = 0; i < device_count(); i++) device_code_release(binary->loaded[i]);
  binary_release(binary);
}

DeviceCode *binary_hold_variables(const Binary *binary, const Device *device) {
  DeviceCode *code = binary->loaded[device->index];
  return code && code->has_variables ? device_code_retain(code) : nullptr;
}

KernelSymbol *const *binary_kernels(const Binary *binary) { return binary->kernels; }

const Object *binary_variable(Binary *binary, const char *name) {
  Module *module = binary_module(binary, device_current());
  uint64_t address = module ? module_variable_address(module, name) : 0;
  return address ? allocation_object_at(address) : nullptr;
}

KernelSymbol *kernel_symbol_find(const void *function) { return hmget(kernels, function); }

KernelInstance kernel_instance_of(Kernel *kernel, int shared_bytes_limit) {
  const Program *program = kernel_program(kernel, DECODE_PLAIN);
  if (program->entry->on_gpu.measured && !program->entry->on_gpu.registers)
    notice_once("ptxas names no kernel like %s, so its registers and stack are not a GPU's",
                kernel->name);
  uint32_t shared = program_shared_bytes(program);
  int dynamic = shared < (uint32_t)shared_bytes_limit ? shared_bytes_limit - (int)shared : 0;
  return (KernelInstance){.kernel = kernel,
                          .program = program,
                          .max_dynamic_shared_bytes = dynamic,
                          .shared_carveout = cudaSharedmemCarveoutDefault};
}

cudaError_t kernel_instance_find(const void *function, const Device *device,
                                 KernelInstance **found) {
  KernelSymbol *symbol = kernel_symbol_find(function);
  if (!symbol) return cudaErrorInvalidDeviceFunction;
  KernelInstance *instance = *found = &symbol->instances[device->index];
  if (instance->kernel) return cudaSuccess;
  Module *module = binary_module(symbol->binary, device);
  if (!module) return cudaErrorNotSupported;
  Kernel *kernel = module_find_kernel(module, symbol->name);
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  if (!part_can_run(symbol->binary->parts)) return cudaErrorNoKernelImageForDevice;
  *instance = kernel_instance_of(kernel, BLOCK_SHARED_BYTES);
  instance->code = symbol->binary->loaded[device->index];
  return cudaSuccess;
}

size_t kernel_constant_bytes(const KernelSymbol *symbol) { return symbol->binary->constant_bytes; }

Kernel **kernels_launched_in(const Context *context) {
  Kernel **found = nullptr;
  for (size_t i = 0; i < arrlenu(binaries); i++)
    for (size_t k = 0; k < arrlenu(binaries[i]->kernels); k++) {
      const KernelInstance *instance = &binaries[i]->kernels[k]->instances[context->device->index];
      if (instance->kernel && instance->launched_in == context->id) arrput(found, instance->kernel);
    }
  return found;
}

cudaError_t variable_find(const void *shadow, const Device *device, char **address, size_t *size) {
  const VariableSymbol *symbol = hmget(variables, shadow);
  if (!symbol) return cudaErrorInvalidSymbol;
  Module *module = binary_module(symbol->binary, device);
  if (!module) return cudaErrorNotSupported;
  *address = (char *)module_variable_address(module, symbol->name);
  *size = symbol->size;
  if (!part_can_run(symbol->binary->parts)) return cudaErrorNoKernelImageForDevice;
  return *address ? cudaSuccess : cudaErrorInvalidSymbol;
}

void binaries_reset(const Device *device) {
  for (size_t i = 0; i < arrlenu(binaries); i++) {
    Binary *binary = binaries[i];
    DeviceCode **loaded = &binary->loaded[device->index];
    for (size_t k = 0; k < arrlenu(binary->kernels); k++) {
      Kernel **kernel = &binary->kernels[k]->instances[device->index].kernel;
      if (*kernel) (*kernel)->clusters = (*kernel)->declared_clusters;
      *kernel = nullptr;
    }
    if (*loaded && (*loaded)->variables) {
      device_code_release(*loaded);
      *loaded = nullptr;
    }
  }
}
