// Loads each registered binary for a device when that device first needs it, and places its
// variables.
#include "runtime/memory/binary.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/text.h"
#include "interp/decode/module.h"
#include "interp/sched/device.h"
#include "runtime/device/unsupported.h"
#include "runtime/memory/allocation.h"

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
  bool bound; // a managed variable, whose shadow now is its storage
} VariableSymbol;

typedef struct LoadedBinary {
  Binary *binary;
  Device *device;
  Module *module;
  bool has_variables;
} LoadedBinary;

struct CUlib_st {
  const char *data;
  bool is_image; // loaded at run time, so the host has no copies of its variables
  KernelSymbol **kernels;
  VariableSymbol **variables;
  size_t constant_bytes;
  bool retired;
  LoadedBinary loaded[]; // by device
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
  Binary *binary = allocate_zeroed(1, sizeof *binary + device_count() * sizeof(LoadedBinary));
  binary->data = data;
  arrput(binaries, binary);
  return binary;
}

Binary *binary_register(const void *wrapper) {
  const char *data = ((const FatBinaryWrapper *)wrapper)->data;
  if (arrlen(binaries) && arrlast(binaries)->data == data && !arrlast(binaries)->retired)
    return arrlast(binaries);
  return add_binary(data);
}

void binary_add_kernel(Binary *binary, const void *stub, const char *name) {
  KernelSymbol *symbol =
      allocate_zeroed(1, sizeof *symbol + device_count() * sizeof(KernelInstance));
  *symbol = (KernelSymbol){binary, name};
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
  hmput(variables, key, symbol);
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
  LoadedBinary *loaded = context;
  VariableSymbol *managed = managed_symbol(loaded->binary, variable);
  Object *object = nullptr;
  if (managed && !managed->bound)
    object = memory_adopt(OBJECT_MANAGED, managed->shadow, variable->size);
  if (managed && !object) {
    // Another module has initialised it, and the program may have changed it since.
    *storage = keep(allocate_zeroed(1, variable->size));
    return (uint64_t)managed->shadow;
  }
  if (managed) {
    managed->bound = true;
  } else {
    ObjectKind kind = variable->space == SPACE_CONSTANT ? OBJECT_CONSTANT : OBJECT_VARIABLE;
    object = memory_allocate(kind, variable->size);
    if (!object) return 0;
    loaded->has_variables = true;
  }
  object->name = variable->name;
  object->declared = variable->declared;
  object->element_size = variable->element_size;
  allocation_add_variable(loaded->device, object);
  *storage = object->storage;
  return object->address;
}

static bool is_bitcode(const char *data) { return data && starts_with(data, MAGIC_PREPARED); }

// A listing of IR opens with a comment, and PTX has no comments of that kind.
static bool is_text(const char *data) { return data && *data == ';'; }

// The IR within the data. Ends the run if there is none.
static const char *find_code(const char *data, size_t *size) {
  if (is_text(data)) {
    *size = strlen(data);
    return data;
  }
  if (!is_bitcode(data))
    end_as_unsupported("device code that was compiled for a real GPU",
                       "rebuild the program, its CUDA libraries and its modules with cusim-nvcc");
  EmbeddedHeader header;
  memcpy(&header, data, sizeof header);
  *size = header.size;
  return data + sizeof header;
}

static Module *binary_module(Binary *binary, const Device *device) {
  LoadedBinary *loaded = &binary->loaded[device->index];
  if (loaded->module) return loaded->module;
  size_t size;
  const char *code = find_code(binary->data, &size);
  *loaded = (LoadedBinary){.binary = binary, .device = device_at(device->index)};
  char *error = nullptr;
  loaded->module = module_load(code, size, "the program", place_variable, loaded, &error);
  if (!loaded->module)
    end_as_unsupported(format_string("this device code: %s", error),
                       "rebuild the program with this version of cusim-nvcc");
  return loaded->module;
}

// The host may read a managed variable before its first API call, and only the module knows which
// variables those are and what they start with.
void binary_complete(Binary *binary) {
  if (!is_bitcode(binary->data)) return;
  for (size_t i = 0; i < arrlenu(binary->variables); i++)
    module_variable_address(binary_module(binary, device_at(0)), binary->variables[i]->name);
}

void binary_retire(Binary *binary) { binary->retired = true; }

Binary *binary_load(const char *image, size_t size) {
  if (size < sizeof(EmbeddedHeader)) return nullptr;
  size_t code_size, start = (size_t)(find_code(image, &code_size) - image);
  if (code_size > size - start) return nullptr;
  Binary *binary = add_binary(copy_string(image, start + code_size));
  binary->is_image = true;
  Module *module = binary_module(binary, device_current());
  for (size_t i = 0; i < module_kernel_count(module); i++)
    binary_add_kernel(binary, nullptr, module_kernel_at(module, i)->linkage_name);
  return binary;
}

// The modules stay, for work in flight.
void binary_unload(Binary *binary) {
  binary_retire(binary);
  for (size_t i = 0; i < arrlenu(binary->kernels); i++) {
    const void *handle = binary->kernels[i];
    (void)hmdel(kernels, handle);
  }
}

KernelSymbol *const *binary_kernels(const Binary *binary) { return binary->kernels; }

const Object *binary_variable(Binary *binary, const char *name) {
  uint64_t address = module_variable_address(binary_module(binary, device_current()), name);
  return address ? allocation_object_at(address) : nullptr;
}

KernelSymbol *kernel_symbol_find(const void *function) { return hmget(kernels, function); }

KernelInstance *kernel_instance(KernelSymbol *symbol, const Device *device) {
  KernelInstance *instance = &symbol->instances[device->index];
  if (instance->kernel) return instance;
  Kernel *kernel = module_find_kernel(binary_module(symbol->binary, device), symbol->name);
  if (!kernel) return nullptr;
  uint32_t shared = kernel_shared_bytes(kernel);
  int dynamic = shared < BLOCK_SHARED_BYTES ? BLOCK_SHARED_BYTES - (int)shared : 0;
  *instance = (KernelInstance){kernel, shared, dynamic, cudaSharedmemCarveoutDefault, 0};
  return instance;
}

size_t kernel_constant_bytes(const KernelSymbol *symbol) { return symbol->binary->constant_bytes; }

cudaError_t variable_find(const void *shadow, const Device *device, char **address, size_t *size) {
  const VariableSymbol *symbol = hmget(variables, shadow);
  if (!symbol) return cudaErrorInvalidSymbol;
  *address = (char *)module_variable_address(binary_module(symbol->binary, device), symbol->name);
  *size = symbol->size;
  return *address ? cudaSuccess : cudaErrorInvalidSymbol;
}

unsigned binaries_architecture(void) {
  // A program's files share their architecture, so one tells it without loading the rest.
  static unsigned architecture;
  for (size_t i = 0; !architecture && i < arrlenu(binaries); i++)
    if (!binaries[i]->retired && is_bitcode(binaries[i]->data))
      architecture = module_architecture(binary_module(binaries[i], device_at(0)));
  return architecture;
}

void binaries_reset(const Device *device) {
  static Module **superseded; // kept, for graphs may still name their kernels
  for (size_t i = 0; i < arrlenu(binaries); i++) {
    Binary *binary = binaries[i];
    LoadedBinary *loaded = &binary->loaded[device->index];
    if (loaded->has_variables && loaded->module) {
      arrput(superseded, loaded->module);
      loaded->module = nullptr;
    }
    for (size_t k = 0; k < arrlenu(binary->kernels); k++)
      binary->kernels[k]->instances[device->index].kernel = nullptr;
  }
}
