// libnvvm, which compiles NVVM IR. What it gives for PTX or LTO-IR is the same IR, linked but not
// yet prepared: see runtime/jit/jit.h. It is no use of CUDA, so it takes no lock and starts no
// device.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/jit/jit.h"

#include <fnmatch.h>
#include <string.h>

#define NVVM_RESULTS(X)                                                                            \
  X(NVVM_SUCCESS)                                                                                  \
  X(NVVM_ERROR_OUT_OF_MEMORY)                                                                      \
  X(NVVM_ERROR_PROGRAM_CREATION_FAILURE)                                                           \
  X(NVVM_ERROR_IR_VERSION_MISMATCH)                                                                \
  X(NVVM_ERROR_INVALID_INPUT)                                                                      \
  X(NVVM_ERROR_INVALID_PROGRAM)                                                                    \
  X(NVVM_ERROR_INVALID_IR)                                                                         \
  X(NVVM_ERROR_INVALID_OPTION)                                                                     \
  X(NVVM_ERROR_NO_MODULE_IN_PROGRAM)                                                               \
  X(NVVM_ERROR_COMPILATION)

#define AS_CONSTANT(name) name,
#define AS_TEXT(name) #name,
typedef enum NvvmResult { NVVM_RESULTS(AS_CONSTANT) } NvvmResult;

typedef struct NvvmProgram {
  JitRequest request; // it owns the files; the options are interned
  JitResult result;
  bool
      is_current; // the result is that of the request, as when a compilation follows a verification
} NvvmProgram;

static const struct {
  const char *name, *values; // the values are a shell pattern, with ksh's extensions
  const char *in_nvcc;       // null for an option that changes nothing but speed or the format
} OPTIONS[] = {
    {"-arch", "=compute_@(7[5-9]|[89][0-9]|1[0-9][0-9])?([af])", "-arch"},
    {"-ftz", "=[01]", "-ftz"},
    {"-fma", "=[01]", "-fmad"},
    {"-prec-div", "=[01]", "-prec-div"},
    {"-prec-sqrt", "=[01]", "-prec-sqrt"},
    {"-opt", "=[0-3]", nullptr},
    {"-g", "", nullptr},
    {"-generate-line-info", "", nullptr},
    {"-gen-lto", "", nullptr},
    {"-maxreg", "=+([0-9])", nullptr},
    {"-jump-table-density", "=+([0-9])", nullptr},
    {"-split-compile", "=+([0-9])", nullptr},
};

static size_t row_of(const char *option) {
  size_t row = 0;
  while (row < COUNT_OF(OPTIONS) &&
         (!starts_with(option, OPTIONS[row].name) ||
          fnmatch(OPTIONS[row].values, option + strlen(OPTIONS[row].name), FNM_EXTMATCH)))
    row++;
  return row;
}

static const char *in_nvcc(size_t row, const char *option) {
  const char *value = strchr(option, '=') + 1;
  if (!value[1]) value = *value == '1' ? "true" : "false";
  char *whole = format_string("%s=%s", OPTIONS[row].in_nvcc, value);
  const char *interned = intern_string(whole);
  free(whole);
  return interned;
}

// Adds to an stb_ds array. Returns null, or a message for the log that the caller frees.
static char *translate_options(int count, const char **options, const char ***translated) {
  bool is_given[COUNT_OF(OPTIONS)] = {};
  for (int i = 0; i < count; i++) {
    const char *option = options && options[i] ? options[i] : "(null)";
    size_t row = row_of(option);
    if (row == COUNT_OF(OPTIONS))
      return format_string("libnvvm : error: %s is an unsupported option", option);
    if (!OPTIONS[row].in_nvcc) continue;
    if (is_given[row])
      return format_string("libnvvm : error: %s defined more than once", OPTIONS[row].name);
    is_given[row] = true;
    arrput(*translated, in_nvcc(row, option));
  }
  arrput(*translated, intern_string("-rdc=true"));
  return nullptr;
}

static bool has_options(const JitRequest *request, const char **options) {
  return arrlen(options) == arrlen(request->options) &&
         !memcmp(options, request->options, arrlenu(options) * sizeof *options);
}

static NvvmResult compile(NvvmProgram *program, int count, const char **options,
                          NvvmResult failure) {
  if (!program) return NVVM_ERROR_INVALID_PROGRAM;
  if (!arrlen(program->request.files)) return NVVM_ERROR_NO_MODULE_IN_PROGRAM;
  const char **translated = nullptr;
  char *refusal = translate_options(count, options, &translated);
  bool is_known = !refusal && program->is_current && has_options(&program->request, translated);
  arrfree(program->request.options);
  program->request.options = translated;
  if (!is_known) {
    jit_result_free(&program->result);
    program->result = refusal ? (JitResult){.log = refusal} : jit_run(&program->request);
  }
  program->is_current = !refusal;
  return refusal ? NVVM_ERROR_INVALID_OPTION : program->result.image.data ? NVVM_SUCCESS : failure;
}

EXPORT NvvmResult nvvmCompileProgram(NvvmProgram *program, int count, const char **options) {
  return compile(program, count, options, NVVM_ERROR_COMPILATION);
}

EXPORT NvvmResult nvvmVerifyProgram(NvvmProgram *program, int count, const char **options) {
  return compile(program, count, options, NVVM_ERROR_INVALID_IR);
}

EXPORT NvvmResult nvvmCreateProgram(NvvmProgram **program) {
  if (!program) return NVVM_ERROR_INVALID_PROGRAM;
  *program = allocate_zeroed(1, sizeof **program);
  (*program)->request.job = "link";
  return NVVM_SUCCESS;
}

EXPORT NvvmResult nvvmDestroyProgram(NvvmProgram **program) {
  if (!program || !*program) return NVVM_ERROR_INVALID_PROGRAM;
  jit_free_files(&(*program)->request.files);
  jit_request_free(&(*program)->request);
  jit_result_free(&(*program)->result);
  free(*program);
  *program = nullptr;
  return NVVM_SUCCESS;
}

// The preparation links libdevice by itself, and reads only the functions that are called.
static bool is_libdevice(const char *buffer, size_t size) {
  static const char *const MARKS[] = {"BC\xC0\xDE", "__nv_cyl_bessel_i1f", "__nv_fast_fdividef"};
  for (size_t i = 0; i < COUNT_OF(MARKS); i++)
    if (!memmem(buffer, size, MARKS[i], strlen(MARKS[i]))) return false;
  return true;
}

static NvvmResult add_module(NvvmProgram *program, const char *buffer, size_t size,
                             const char *name, bool is_lazy) {
  if (!program) return NVVM_ERROR_INVALID_PROGRAM;
  if (!buffer) return NVVM_ERROR_INVALID_INPUT;
  if (is_lazy && is_libdevice(buffer, size)) return NVVM_SUCCESS;
  jit_add_file(&program->request.files, name && *name ? name : "<unnamed>", buffer, size, is_lazy);
  program->is_current = false;
  return NVVM_SUCCESS;
}

EXPORT NvvmResult nvvmAddModuleToProgram(NvvmProgram *program, const char *buffer, size_t size,
                                         const char *name) {
  return add_module(program, buffer, size, name, false);
}

EXPORT NvvmResult nvvmLazyAddModuleToProgram(NvvmProgram *program, const char *buffer, size_t size,
                                             const char *name) {
  return add_module(program, buffer, size, name, true);
}

static NvvmResult give_size(const char *text, size_t *size) {
  if (!size) return NVVM_ERROR_INVALID_INPUT;
  *size = strlen(text ?: "") + 1;
  return NVVM_SUCCESS;
}

static NvvmResult give_text(const char *text, char *buffer) {
  if (!buffer) return NVVM_ERROR_INVALID_INPUT;
  memcpy(buffer, text ?: "", strlen(text ?: "") + 1);
  return NVVM_SUCCESS;
}

EXPORT NvvmResult nvvmGetCompiledResultSize(NvvmProgram *program, size_t *size) {
  return program ? give_size(program->result.image.data, size) : NVVM_ERROR_INVALID_PROGRAM;
}

EXPORT NvvmResult nvvmGetCompiledResult(NvvmProgram *program, char *buffer) {
  return program ? give_text(program->result.image.data, buffer) : NVVM_ERROR_INVALID_PROGRAM;
}

EXPORT NvvmResult nvvmGetProgramLogSize(NvvmProgram *program, size_t *size) {
  return program ? give_size(program->result.log, size) : NVVM_ERROR_INVALID_PROGRAM;
}

EXPORT NvvmResult nvvmGetProgramLog(NvvmProgram *program, char *buffer) {
  return program ? give_text(program->result.log, buffer) : NVVM_ERROR_INVALID_PROGRAM;
}

// The versions are those of CUDA 13.0's library.
EXPORT NvvmResult nvvmVersion(int *major, int *minor) {
  if (major) *major = 2;
  if (minor) *minor = 0;
  return NVVM_SUCCESS;
}

EXPORT NvvmResult nvvmIRVersion(int *major, int *minor, int *debug_major, int *debug_minor) {
  if (debug_major) *debug_major = 3;
  if (debug_minor) *debug_minor = 2;
  return nvvmVersion(major, minor);
}

EXPORT const char *nvvmGetErrorString(NvvmResult result) {
  static const char *const NAMES[] = {NVVM_RESULTS(AS_TEXT)};
  return (unsigned)result < COUNT_OF(NAMES) ? NAMES[result] : "NVVM_ERROR not found";
}
