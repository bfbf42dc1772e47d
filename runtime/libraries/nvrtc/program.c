// NVRTC's programs. They have nothing to do with a device or with each other, so no lock is taken.
#include "runtime/libraries/nvrtc/nvrtc.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "runtime/api/api.h"
#include "runtime/jit/jit.h"

#include <string.h>

typedef struct NameExpression {
  char *expression;
  char *lowered; // null until a compilation has succeeded
} NameExpression;

// It owns all that it points to. The arrays are stb_ds arrays.
typedef struct NvrtcProgram {
  JitFile *files; // the source, and then the headers
  NameExpression *names;
  int (*wants_to_cancel)(void *payload, void *reserved);
  void *payload;
  bool was_compiled, is_for_chip, is_link_time;
  JitResult result;
} NvrtcProgram;

static char *copy_of(const char *string) { return format_string("%s", string); }

static void add_file(NvrtcProgram *program, const char *name, const char *contents) {
  jit_add_file(&program->files, name, contents, strlen(contents), false);
}

static bool are_valid_headers(int count, const char *const *headers, const char *const *names) {
  if (count < 0 || (count && (!headers || !names))) return false;
  for (int i = 0; i < count; i++) {
    if (!headers[i] || !names[i]) return false;
    for (int earlier = 0; earlier < i; earlier++)
      if (!strcmp(names[earlier], names[i])) return false;
  }
  return true;
}

EXPORT NvrtcResult nvrtcCreateProgram(NvrtcProgram **program, const char *source, const char *name,
                                      int count, const char *const *headers,
                                      const char *const *header_names) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!source || !are_valid_headers(count, headers, header_names)) return NVRTC_ERROR_INVALID_INPUT;
  *program = allocate_zeroed(1, sizeof **program);
  add_file(*program, name && *name ? name : "default_program", source);
  for (int i = 0; i < count; i++) add_file(*program, header_names[i], headers[i]);
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcDestroyProgram(NvrtcProgram **handle) {
  if (!handle || !*handle) return NVRTC_ERROR_INVALID_PROGRAM;
  NvrtcProgram *program = *handle;
  jit_free_files(&program->files);
  for (ptrdiff_t i = 0; i < arrlen(program->names); i++) {
    free(program->names[i].expression);
    free(program->names[i].lowered);
  }
  arrfree(program->names);
  jit_result_free(&program->result);
  free(program);
  *handle = nullptr;
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcAddNameExpression(NvrtcProgram *program, const char *expression) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!expression) return NVRTC_ERROR_INVALID_INPUT;
  if (program->was_compiled) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  arrput(program->names, (NameExpression){.expression = copy_of(expression)});
  return NVRTC_SUCCESS;
}

EXPORT NvrtcResult nvrtcGetLoweredName(NvrtcProgram *program, const char *expression,
                                       const char **lowered) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!expression || !lowered) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->result.image.data) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  for (ptrdiff_t i = 0; i < arrlen(program->names); i++) {
    if (strcmp(program->names[i].expression, expression) != 0) continue;
    *lowered = program->names[i].lowered;
    return NVRTC_SUCCESS;
  }
  return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
}

EXPORT NvrtcResult nvrtcSetFlowCallback(NvrtcProgram *program, int (*callback)(void *, void *),
                                        void *payload) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!callback) return NVRTC_ERROR_INVALID_INPUT;
  program->wants_to_cancel = callback;
  program->payload = payload;
  return NVRTC_SUCCESS;
}

static bool is_cancelled(const NvrtcProgram *program) {
  return program->wants_to_cancel && program->wants_to_cancel(program->payload, nullptr) == 1;
}

static void read_lowered_names(NvrtcProgram *program) {
  const char *next = program->result.image.data;
  for (ptrdiff_t i = 0; i < arrlen(program->names); i++) {
    if (!(next = strstr(next, LOWERED_NAME_LINE))) return;
    next += strlen(LOWERED_NAME_LINE);
    free(program->names[i].lowered);
    program->names[i].lowered = copy_string(next, strcspn(next, "\n"));
  }
}

static NvrtcResult compile(NvrtcProgram *program, NvrtcOptions *options) {
  program->was_compiled = true;
  program->is_for_chip = options->is_for_chip;
  program->is_link_time = options->is_link_time;
  for (ptrdiff_t i = 0; i < arrlen(program->names); i++)
    arrput(options->words, format_string("--name-expression=%s", program->names[i].expression));
  if (is_cancelled(program)) return NVRTC_ERROR_CANCELLED;
  program->result = jit_run(&(JitRequest){
      .job = "nvrtc", .options = (const char **)options->words, .files = program->files});
  if (!program->result.image.data) return NVRTC_ERROR_COMPILATION;
  read_lowered_names(program);
  if (!is_cancelled(program)) return NVRTC_SUCCESS;
  jit_result_free(&program->result);
  return NVRTC_ERROR_CANCELLED;
}

EXPORT NvrtcResult nvrtcCompileProgram(NvrtcProgram *program, int count, const char *const *given) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (count < 0 || (count && !given)) return NVRTC_ERROR_INVALID_INPUT;
  jit_result_free(&program->result);
  NvrtcOptions options;
  program->result.log = nvrtc_read_options(count, given, &options);
  NvrtcResult result =
      program->result.log ? NVRTC_ERROR_INVALID_OPTION : compile(program, &options);
  nvrtc_free_options(&options);
  return result;
}

// What a program holds after a compilation. Null is nothing at all, of size 0.
static const char *log_of(const NvrtcProgram *program) { return program->result.log ?: ""; }
static const char *ptx_of(const NvrtcProgram *program) {
  return program->is_link_time ? "" : program->result.image.data ?: "";
}
static const char *cubin_of(const NvrtcProgram *program) {
  return program->is_for_chip && !program->is_link_time ? program->result.image.data : nullptr;
}
static const char *link_time_ir_of(const NvrtcProgram *program) {
  return program->is_link_time ? program->result.image.data : nullptr;
}
static const char *optix_ir_of(const NvrtcProgram *) { return nullptr; }

// Even a cubin has a closing zero, since cuModuleLoadData is not told its size.
static size_t size_of(const char *product) { return product ? strlen(product) + 1 : 0; }

#define GETTERS(name, product_of)                                                                  \
  EXPORT NvrtcResult name##Size(const NvrtcProgram *program, size_t *size) {                       \
    if (!program) return NVRTC_ERROR_INVALID_PROGRAM;                                              \
    if (!size) return NVRTC_ERROR_INVALID_INPUT;                                                   \
    *size = size_of(product_of(program));                                                          \
    return NVRTC_SUCCESS;                                                                          \
  }                                                                                                \
  EXPORT NvrtcResult name(const NvrtcProgram *program, char *buffer) {                             \
    if (!program) return NVRTC_ERROR_INVALID_PROGRAM;                                              \
    const char *product = product_of(program);                                                     \
    if (product && !buffer) return NVRTC_ERROR_INVALID_INPUT;                                      \
    if (product) memcpy(buffer, product, size_of(product));                                        \
    return NVRTC_SUCCESS;                                                                          \
  }
GETTERS(nvrtcGetProgramLog, log_of)
GETTERS(nvrtcGetPTX, ptx_of)
GETTERS(nvrtcGetCUBIN, cubin_of)
GETTERS(nvrtcGetLTOIR, link_time_ir_of)
GETTERS(nvrtcGetNVVM, link_time_ir_of) // CUDA 12's other name for it
GETTERS(nvrtcGetOptiXIR, optix_ir_of)

// cusim precompiles headers as it sees fit, in its own cache.
EXPORT NvrtcResult nvrtcGetPCHCreateStatus(const NvrtcProgram *program) {
  return program ? NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED : NVRTC_ERROR_INVALID_PROGRAM;
}

EXPORT NvrtcResult nvrtcGetPCHHeapSizeRequired(const NvrtcProgram *program, size_t *size) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!size) return NVRTC_ERROR_INVALID_INPUT;
  *size = 0;
  return NVRTC_SUCCESS;
}
