// Loads a module, and lists its kernels and functions.
#include "interp/base/attributes.h"
#include "interp/base/embedded.h"
#include "interp/base/numbers.h"
#include "interp/base/origin.h"
#include "interp/base/text.h"
#include "interp/decode/loaded.h"
#include "interp/report/sanitizer_filter.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <string.h>

const char *string_attribute_at(LLVMValueRef function, unsigned index, const char *name) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, index, name, (unsigned)strlen(name));
  unsigned length;
  return attribute ? LLVMGetStringAttributeValue(attribute, &length) : nullptr;
}

const char *string_attribute(LLVMValueRef function, const char *name) {
  return string_attribute_at(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, name);
}

// Of an attribute such as "64,2". All 0 if it is absent.
static Dim3 sizes_attribute(LLVMValueRef function, const char *name) {
  Dim3 sizes;
  const char *value = string_attribute(function, name);
  return value && parse_dim3(value, 1, &sizes) ? sizes : (Dim3){};
}

static void describe_shape(Kernel *kernel, LLVMValueRef function) {
  kernel->required_block = sizes_attribute(function, "nvvm.reqntid");
  kernel->max_threads = (uint32_t)(dim3_volume(kernel->required_block)
                                       ?: dim3_volume(sizes_attribute(function, "nvvm.maxntid")));
  kernel->grid_counts_clusters = string_attribute(function, "nvvm.blocksareclusters");
  // An empty __cluster_dims__ gives sizes of 0, and leaves them to the launch.
  ClusterRules rules = {.required = sizes_attribute(function, "nvvm.cluster_dim"),
                        .most_blocks = sizes_attribute(function, "nvvm.maxclusterrank").x,
                        .must_be_set = string_attribute(function, "nvvm.cluster_dim") != nullptr};
  if (kernel->grid_counts_clusters && !rules.required.x) rules.required = (Dim3){1, 1, 1};
  kernel->clusters = kernel->declared_clusters = rules;
}

static Parameter describe_parameter(Module *module, LLVMValueRef function, unsigned index,
                                    uint32_t offset) {
  LLVMTypeRef by_value = byval_type(function, index);
  LLVMTypeRef type = by_value ? by_value : LLVMTypeOf(LLVMGetParam(function, index));
  LLVMAttributeRef aligned = find_attribute(function, index + 1, "align");
  uint32_t alignment = by_value && aligned ? (uint32_t)LLVMGetEnumAttributeValue(aligned)
                                           : LLVMABIAlignmentOfType(module->layout, type);
  const char *element_size = string_attribute_at(function, index + 1, "cusim.element_size");
  const char *strides = string_attribute_at(function, index + 1, "cusim.strides");
  return (Parameter){.offset = align_up(offset, alignment),
                     .size = (uint32_t)LLVMABISizeOfType(module->layout, type),
                     .type = by_value ? VALUE_BYTES : value_type_of(type),
                     .name = parameter_name(function, index),
                     .element_size = strtoull(element_size ?: "", nullptr, 10),
                     .strides = intern_string(strides ?: "")};
}

const char *readable_name(LLVMValueRef function) {
  const char *in_source = string_attribute(function, ATTRIBUTE_PYTHON_NAME);
  if (in_source) return intern_string(in_source);
  char *name = demangle_name(value_name(function), false);
  const char *interned = intern_string(name);
  free(name);
  return interned;
}

static Kernel *describe_kernel(Module *module, LLVMValueRef function) {
  Kernel *kernel = allocate_zeroed(1, sizeof *kernel);
  *kernel = (Kernel){.module = module,
                     .name = readable_name(function),
                     .linkage_name = intern_string(value_name(function)),
                     .is_numbas = string_attribute(function, ATTRIBUTE_PYTHON_NAME) != nullptr,
                     .declared = function_location(function)};
  sanitizer_filter_learn(kernel->name, kernel->linkage_name);
  describe_shape(kernel, function);
  kernel->is_tritons = string_attribute(function, ATTRIBUTE_TRITON);
  kernel->is_for_one_chip = ends_with(string_attribute(function, ATTRIBUTE_TARGET) ?: "", "a");
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    Parameter parameter = describe_parameter(module, function, i, kernel->parameter_bytes);
    kernel->parameter_bytes = parameter.offset + parameter.size;
    arrput(kernel->parameters, parameter);
  }
  return kernel;
}

static bool is_address_taken(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsACallInst(user) ||
        use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
      return true;
  }
  return false;
}

static void list_definitions(Module *module) {
  for (LLVMValueRef function = LLVMGetFirstFunction(module->ir); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMIsDeclaration(function)) continue;
    Definition definition = {.function = function};
    if (LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv) {
      definition.kernel = describe_kernel(module, function);
      arrput(module->kernels, definition.kernel);
    } else {
      definition.address_taken = is_address_taken(function);
    }
    arrput(module->definitions, definition);
    hmput(module->definition_numbers, function, (uint32_t)arrlen(module->definitions));
  }
}

static void ignore_diagnostic(LLVMDiagnosticInfoRef, void *) {}

static char *parse(Module *module, const void *bytes, size_t size, const char *name) {
  LLVMContextSetDiagnosticHandler(module->context, ignore_diagnostic, nullptr);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, name);
  char *message = nullptr, *error = nullptr;
  bool failed = LLVMParseIRInContext2(module->context, buffer, &module->ir, &message);
  LLVMDisposeMemoryBuffer(buffer);
  // What the frontend prepared has been verified.
  if (!failed && !LLVMGetNamedMetadataNumOperands(module->ir, PREPARED_MARK))
    failed = LLVMVerifyModule(module->ir, LLVMReturnStatusAction, &message);
  if (failed) {
    size_t length = strlen(message);
    while (length && message[length - 1] == '\n') length--;
    error = format_string("%s is not valid LLVM IR: %.*s", name, (int)length, message);
  } else if (*LLVMGetTarget(module->ir) && strncmp(LLVMGetTarget(module->ir), "nvptx64", 7) != 0) {
    error = format_string("%s is for the target %s, not nvptx64", name, LLVMGetTarget(module->ir));
  }
  LLVMDisposeMessage(message);
  return error;
}

Module *module_load(const void *bytes, size_t size, const char *name, PlaceVariable *place,
                    void *context, char **error) {
  Module *module = allocate_zeroed(1, sizeof *module);
  *module = (Module){.context = LLVMContextCreate(), .place = place, .place_context = context};
  pthread_mutex_init(&module->lock, nullptr);
  *error = parse(module, bytes, find_origin((Bytes){(char *)bytes, size}).prepared.size, name);
  if (*error) {
    module_free(module);
    return nullptr;
  }
  if (!*LLVMGetDataLayoutStr(module->ir))
    LLVMSetDataLayout(module->ir, "e-i64:64-i128:128-v16:16-v32:32-n16:32:64");
  module->layout = LLVMGetModuleDataLayout(module->ir);
  read_library_directories(module);
  read_memory_sources(module);
  list_definitions(module);
  read_counter_tables(module);
  return module;
}

void *module_allocate(Module *module, size_t size) {
  return arrput(module->allocations, allocate_zeroed(1, size));
}

void *module_copy(Module *module, const void *data, size_t size) {
  return size ? memcpy(module_allocate(module, size), data, size) : nullptr;
}

static void free_kernel(Kernel *kernel) {
  for (size_t i = 0; i < arrlenu(kernel->programs); i++) {
    Program *program = kernel->programs[i];
    if (program->free_spare_blocks) program->free_spare_blocks(program);
    free(program->functions);
    arrfree(program->shared);
    free(program);
  }
  arrfree(kernel->programs);
  arrfree(kernel->parameters);
  free(kernel);
}

static void free_definition(Definition *definition) {
  if (definition->kernel) free_kernel(definition->kernel);
  for (size_t i = 0; i < arrlenu(definition->decoded); i++) {
    function_free(definition->decoded[i]);
    free(definition->decoded[i]);
  }
  arrfree(definition->decoded);
  arrfree(definition->callees);
  arrfree(definition->shared);
}

void module_free(Module *module) {
  for (size_t i = 0; i < arrlenu(module->definitions); i++)
    free_definition(&module->definitions[i]);
  for (size_t i = 0; i < hmlenu(module->leaves); i++) arrfree(module->leaves[i].value);
  for (size_t i = 0; i < arrlenu(module->external_calls); i++) {
    ValueType *types = (ValueType *)module->external_calls[i]->types;
    arrfree(types);
    free(module->external_calls[i]);
  }
  arrfree(module->external_calls);
  while (arrlen(module->allocations)) free(arrpop(module->allocations));
  arrfree(module->allocations);
  arrfree(module->definitions);
  hmfree(module->definition_numbers);
  arrfree(module->kernels);
  hmfree(module->placements);
  hmfree(module->leaves);
  arrfree(module->library_directories);
  hmfree(module->sites);
  hmfree(module->counter_tables);
  hmfree(module->debug_types);
  hmfree(module->scopes);
  arrfree(module->globals);
  LLVMContextDispose(module->context);
  pthread_mutex_destroy(&module->lock);
  free(module);
}

unsigned module_architecture(const Module *module) {
  for (size_t i = 0; i < arrlenu(module->definitions); i++) {
    const Definition *definition = &module->definitions[i];
    const char *processor = string_attribute(definition->function, "target-cpu");
    if (definition->kernel && processor && strncmp(processor, "sm_", 3) == 0)
      return (unsigned)strtoul(processor + 3, nullptr, 10);
  }
  return 80;
}

size_t module_constant_bytes(Module *module) {
  size_t bytes = 0;
  pthread_mutex_lock(&module->lock);
  for (LLVMValueRef global = LLVMGetFirstGlobal(module->ir); global;
       global = LLVMGetNextGlobal(global))
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_CONSTANT &&
        !LLVMIsDeclaration(global))
      bytes += LLVMABISizeOfType(module->layout, LLVMGlobalGetValueType(global));
  pthread_mutex_unlock(&module->lock);
  return bytes;
}

size_t module_kernel_count(const Module *module) { return arrlenu(module->kernels); }

Kernel *module_kernel_at(Module *module, size_t index) { return module->kernels[index]; }

Definition *find_definition(Module *module, const char *linkage_name) {
  LLVMValueRef function = LLVMGetNamedFunction(module->ir, linkage_name);
  uint32_t number = hmget(module->definition_numbers, function);
  return number ? &module->definitions[number - 1] : nullptr;
}

Kernel *module_find_kernel(Module *module, const char *linkage_name) {
  pthread_mutex_lock(&module->lock);
  const Definition *definition = find_definition(module, linkage_name);
  pthread_mutex_unlock(&module->lock);
  return definition ? definition->kernel : nullptr;
}

Kernel *module_kernel_at_address(Module *module, uint64_t address) {
  uint64_t index = function_index_at(address);
  return index < arrlenu(module->definitions) ? module->definitions[index].kernel : nullptr;
}

uint64_t module_variable_address(Module *module, const char *linkage_name) {
  pthread_mutex_lock(&module->lock);
  LLVMValueRef global = LLVMGetNamedGlobal(module->ir, linkage_name);
  uint64_t address = global ? place_variable(module, global).address : 0;
  pthread_mutex_unlock(&module->lock);
  return address;
}
