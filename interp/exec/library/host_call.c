// Calls from device code to host libraries, through libffi. Pointer arguments and results are
// translated; pointers that are stored in memory are not.
#include "interp/exec/library/host_call.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/arithmetic/core.h"
#include "interp/exec/observer.h"

#include <dlfcn.h>
#include <ffi.h>
#include <pthread.h>
#include <unistd.h>

static void **libraries; // stb_ds array; fixed before the first launch

// A library need not be thread-safe.
static pthread_mutex_t call_lock = PTHREAD_MUTEX_INITIALIZER;

// An object that the host function may reach, and where it finds its bytes.
typedef struct Window {
  const Object *object;
  uint8_t *bytes; // a copy, for a local object
} Window;

char *host_library_open(const char *name) {
  // dlopen never looks in the working directory.
  bool here = !strchr(name, '/') && access(name, F_OK) == 0;
  char *path = format_string("%s%s", here ? "./" : "", name);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  free(path);
  if (!library) return format_string("--link-host: %s", dlerror());
  arrput(libraries, library);
  return nullptr;
}

void *host_library_find(const char *name) {
  void *function = nullptr;
  for (ptrdiff_t i = 0; !function && i < arrlen(libraries); i++)
    function = dlsym(libraries[i], name);
  return function;
}

static ffi_type *host_type(const ExternalCall *callee, size_t index) {
  bool is_signed = index < 64 && callee->sign_extended >> index & 1;
  switch (callee->types[index]) {
  case VALUE_BOOL: return &ffi_type_uint8;
  case VALUE_INT8: return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
  case VALUE_INT16: return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
  case VALUE_INT32: return &ffi_type_uint32;
  case VALUE_INT64: return &ffi_type_uint64;
  case VALUE_FLOAT: return &ffi_type_float;
  case VALUE_DOUBLE: return &ffi_type_double;
  case VALUE_POINTER: return &ffi_type_pointer;
  default: return nullptr;
  }
}

static bool fail_call(const LaneCall *call, const char *problem) {
  const ExternalCall *callee = call->op->detail;
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_UNSUPPORTED);
  finding.message = format_string("the call to the host function %s %s", callee->name, problem);
  finding.advice = "wrap it in a C function of integers, floats, doubles and pointers to data";
  gang_fail(call->gang, call->op, &finding, FAULT_UNSUPPORTED);
  return false;
}

static uint8_t *open_window(const LaneCall *call, Window **windows, const Object *object) {
  for (ptrdiff_t i = 0; i < arrlen(*windows); i++)
    if ((*windows)[i].object == object) return (*windows)[i].bytes;
  Window window = {object, object->storage};
  if (object->lanes) {
    window.bytes = allocate_aligned(64, object->size);
    for (uint64_t i = 0; i < object->size; i++) window.bytes[i] = *lane_byte(object, call->lane, i);
  }
  arrput(*windows, window);
  return window.bytes;
}

// An address in no object passes as it is: it may be a handle that the library gave out.
static bool translate_to_host(const LaneCall *call, Window **windows, uint64_t *pointer) {
  if (address_window(*pointer) == FUNCTION_WINDOW)
    return fail_call(call, "passes the address of a device function");
  const Object *object = *pointer ? gang_find_object(call->gang, *pointer) : nullptr;
  if (!object) return true;
  if (!object_holds(object, *pointer, 0)) {
    uint8_t byte;
    return gang_read(call->gang, call->op, call->lane, *pointer, &byte, 1);
  }
  *pointer = (uintptr_t)open_window(call, windows, object) + (*pointer - object->address);
  return true;
}

static uint64_t translate_to_device(const Window *windows, uint64_t pointer) {
  for (ptrdiff_t i = 0; i < arrlen(windows); i++) {
    uint64_t offset = pointer - (uintptr_t)windows[i].bytes;
    if (offset <= windows[i].object->size) return windows[i].object->address + offset;
  }
  return pointer;
}

static bool close_windows(const LaneCall *call, Window *windows, bool write_back) {
  for (ptrdiff_t i = 0; i < arrlen(windows); i++) {
    const Object *object = windows[i].object;
    if (!object->lanes) {
      NOTIFY(call->gang->block->observers, object_lent, (Object *)object);
      continue;
    }
    write_back = write_back && gang_write(call->gang, call->op, call->lane, object->address,
                                          windows[i].bytes, object->size);
    free(windows[i].bytes);
  }
  arrfree(windows);
  return write_back;
}

bool host_call(LaneCall *call, void *function) {
  const ExternalCall *callee = call->op->detail;
  unsigned outputs = call->op->output_count, count = call->op->input_count;
  ffi_type *result_type = outputs ? host_type(callee, 0) : &ffi_type_void, *types[count + 1];
  bool scalars = !callee->irregular && outputs <= 1 && result_type;
  for (unsigned i = 0; i < count; i++) {
    types[i] = host_type(callee, outputs + i);
    scalars = scalars && types[i];
  }
  ffi_cif interface;
  if (!scalars || ffi_prep_cif(&interface, FFI_DEFAULT_ABI, count, result_type, types) != FFI_OK)
    return fail_call(call, "has variable arguments, or a structure, vector or half by value");

  // On a little-endian host a narrow value begins where its register does.
  uint64_t values[count + 1], result = 0;
  void *arguments[count + 1];
  Window *windows = nullptr;
  for (unsigned i = 0; i < count; i++) {
    values[i] = call->arguments[i];
    arguments[i] = &values[i];
    if (types[i] == &ffi_type_pointer && !translate_to_host(call, &windows, &values[i]))
      return close_windows(call, windows, false);
  }
  pthread_mutex_lock(&call_lock);
  ffi_call(&interface, FFI_FN(function), &result, arguments);
  pthread_mutex_unlock(&call_lock);
  call->result = result_type == &ffi_type_pointer ? translate_to_device(windows, result)
                                                  : result & low_bits(result_type->size * 8);
  return close_windows(call, windows, true);
}
