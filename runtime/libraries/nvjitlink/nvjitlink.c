// nvJitLink. It needs no device, and so takes no lock. An input's contents tell its kind, and the
// linked "cubin" and "PTX" are one image. It keeps every kernel and variable, which is allowed.
#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/jit/link.h"

typedef enum Result {
  SUCCESS = 0,
  UNRECOGNIZED_OPTION = 1,
  MISSING_ARCH = 2,
  INVALID_INPUT = 3,
  INTERNAL = 6,
  NULL_INPUT = 10,
  INCOMPATIBLE_OPTIONS = 11,
  INCORRECT_INPUT_TYPE = 12,
  UNSUPPORTED_ARCH = 17,
} Result;

enum { INPUT_CUBIN = 1, INPUT_LIBRARY = 6, INPUT_INDEX = 7, INPUT_ANY = 10 };

typedef struct Linker {
  Link link;
  bool optimizes, makes_ptx; // -lto and -ptx
} Linker;

// What follows the prefix, or null.
static const char *after(const char *option, const char *prefix) {
  return starts_with(option, prefix) ? option + strlen(prefix) : nullptr;
}

// Those that change no result. One that ends in = takes a value.
static bool is_harmless(const char *option) {
  static const char *const HARMLESS[] = {"-O0",
                                         "-O3",
                                         "-g",
                                         "-lineinfo",
                                         "-time",
                                         "-verbose",
                                         "-no-cache",
                                         "-maxrregcount=",
                                         "-kernels-used=",
                                         "-variables-used=",
                                         "-optimize-unused-variables",
                                         "-split-compile=",
                                         "-split-compile-extended=",
                                         "-jump-table-density=",
                                         "-device-stack-protector",
                                         "-Xptxas=",
                                         "-Xnvvm="};
  for (size_t i = 0; i < COUNT_OF(HARMLESS); i++)
    if (ends_with(HARMLESS[i], "=") ? starts_with(option, HARMLESS[i])
                                    : !strcmp(option, HARMLESS[i]))
      return true;
  return false;
}

// Without -lto the inputs are finished code, whose arithmetic these options cannot change.
static bool take_arithmetic(Linker *linker, const char *option) {
  static const struct {
    const char *own, *nvcc;
  } NAMES[] = {{"-ftz=", "-ftz"},
               {"-fma=", "-fmad"},
               {"-prec-div=", "-prec-div"},
               {"-prec-sqrt=", "-prec-sqrt"}};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    const char *value = after(after(option, "-Xnvvm=") ?: option, NAMES[i].own);
    if (!value) continue;
    bool is_on = !strcmp(value, "1") || !strcmp(value, "true");
    if (linker->optimizes)
      link_add_option(&linker->link, "%s=%s", NAMES[i].nvcc, is_on ? "true" : "false");
    return true;
  }
  return false;
}

static Result refuse(Linker *linker, Result result, const char *reason, const char *subject) {
  link_fail(&linker->link, "%s: %s", subject, reason);
  return result;
}

static Result take_architecture(Linker *linker, const char *option) {
  enum { OLDEST = 75 };
  if (!option) return refuse(linker, MISSING_ARCH, "this option is required", "-arch");
  const char *virtual = after(option, "-arch=compute_");
  long number = strtol(virtual ?: after(option, "-arch=sm_") ?: "", nullptr, 10);
  if (number <= 0) return refuse(linker, UNRECOGNIZED_OPTION, "no such architecture", option);
  if (number < OLDEST) return refuse(linker, UNSUPPORTED_ARCH, "CUDA 13 has dropped it", option);
  if (virtual && !linker->makes_ptx)
    return refuse(linker, INCOMPATIBLE_OPTIONS, "it needs -ptx", option);
  link_add_option(&linker->link, "%s", option);
  return SUCCESS;
}

static bool is_given(const char *wanted, uint32_t count, const char *const *options) {
  for (uint32_t i = 0; i < count; i++)
    if (options[i] && !strcmp(options[i], wanted)) return true;
  return false;
}

// The handle exists after a bad option too, so that the program can read the log.
EXPORT Result nvJitLinkCreate(Linker **handle, uint32_t count, const char *const *options) {
  if (!handle || (count && !options)) return NULL_INPUT;
  Linker *linker = *handle = allocate_zeroed(1, sizeof *linker);
  linker->optimizes = is_given("-lto", count, options);
  linker->makes_ptx = is_given("-ptx", count, options);
  linker->link.allows_undefined = linker->makes_ptx || is_given("-r", count, options);
  const char *architecture = nullptr;
  for (uint32_t i = 0; i < count; i++) {
    const char *option = options[i];
    if (!option) return NULL_INPUT;
    if (starts_with(option, "-arch="))
      architecture = option;
    else if (!strcmp(option, "-r"))
      link_add_option(&linker->link, "-rdc=true");
    else if (!take_arithmetic(linker, option) && !is_harmless(option) &&
             !is_given(option, 2, (const char *[]){"-lto", "-ptx"}))
      return refuse(linker, UNRECOGNIZED_OPTION, "unrecognized option", option);
  }
  if (linker->makes_ptx && !linker->optimizes)
    return refuse(linker, INCOMPATIBLE_OPTIONS, "it needs -lto", "-ptx");
  return take_architecture(linker, architecture);
}

EXPORT Result nvJitLinkDestroy(Linker **handle) {
  if (!handle || !*handle) return NULL_INPUT;
  link_clear(&(*handle)->link);
  free(*handle);
  *handle = nullptr;
  return SUCCESS;
}

static Result check_input(Linker *linker, int type, const void *input) {
  if (!linker) return NULL_INPUT;
  if (!input) return INVALID_INPUT;
  if (linker->link.result.image.data) return INTERNAL;
  bool is_known = (type >= INPUT_CUBIN && type <= INPUT_INDEX) || type == INPUT_ANY;
  return is_known ? SUCCESS : refuse(linker, INCORRECT_INPUT_TYPE, "no such type", "an input");
}

EXPORT Result nvJitLinkAddData(Linker *linker, int type, const void *data, size_t size,
                               const char *name) {
  Result result = check_input(linker, type, size ? data : nullptr);
  if (!result) link_add_data(&linker->link, name, data, size, type == INPUT_LIBRARY);
  return result;
}

EXPORT Result nvJitLinkAddFile(Linker *linker, int type, const char *path) {
  return check_input(linker, type, path)
             ?: (link_add_file(&linker->link, path, type == INPUT_LIBRARY) ? SUCCESS
                                                                           : INVALID_INPUT);
}

EXPORT Result nvJitLinkComplete(Linker *linker) {
  if (!linker) return NULL_INPUT;
  return link_complete(&linker->link) ? SUCCESS : INTERNAL;
}

// Each of these finds one of the texts that a program can ask for. Null stands for no text at all.
static Result find_cubin(const Linker *linker, const char **found) {
  return (*found = linker->link.result.image.data) ? SUCCESS : INTERNAL;
}

static Result find_ptx(const Linker *linker, const char **found) {
  return linker->makes_ptx ? find_cubin(linker, found) : INVALID_INPUT;
}

static Result find_log(const Linker *linker, bool of_errors, const char **found) {
  const JitResult *result = &linker->link.result;
  *found = result->log && *result->log && of_errors == !result->image.data ? result->log : nullptr;
  return SUCCESS;
}

// A size counts the closing zero.
#define GETTERS(name, find)                                                                        \
  EXPORT Result nvJitLinkGet##name##Size(const Linker *linker, size_t *size) {                     \
    const char *found;                                                                             \
    Result result = linker && size ? (find) : NULL_INPUT;                                          \
    if (!result) *size = found ? strlen(found) + 1 : 0;                                            \
    return result;                                                                                 \
  }                                                                                                \
  EXPORT Result nvJitLinkGet##name(const Linker *linker, char *buffer) {                           \
    const char *found;                                                                             \
    Result result = linker && buffer ? (find) : NULL_INPUT;                                        \
    if (!result && found) memcpy(buffer, found, strlen(found) + 1);                                \
    return result;                                                                                 \
  }

GETTERS(LinkedCubin, find_cubin(linker, &found))
GETTERS(LinkedPtx, find_ptx(linker, &found))
GETTERS(ErrorLog, find_log(linker, true, &found))
GETTERS(InfoLog, find_log(linker, false, &found))

EXPORT Result nvJitLinkVersion(unsigned *major, unsigned *minor) {
  if (!major || !minor) return NULL_INPUT;
  *major = CUDART_VERSION / 1000;
  *minor = CUDART_VERSION % 1000 / 10;
  return SUCCESS;
}

// NVIDIA's header calls each function by a name that holds the header's own release.
#define ALIAS(name, release)                                                                       \
  EXPORT [[gnu::alias("nvJitLink" #name)]] typeof(nvJitLink##name) __nvJitLink##name##_##release;
// clang-format off
#define RELEASE(r)                                                                                 \
  ALIAS(Create, r) ALIAS(Destroy, r) ALIAS(AddData, r) ALIAS(AddFile, r) ALIAS(Complete, r)        \
  ALIAS(GetLinkedCubinSize, r) ALIAS(GetLinkedCubin, r) ALIAS(GetLinkedPtxSize, r)                 \
  ALIAS(GetLinkedPtx, r) ALIAS(GetErrorLogSize, r) ALIAS(GetErrorLog, r) ALIAS(GetInfoLogSize, r)  \
  ALIAS(GetInfoLog, r)
RELEASE(12_0) RELEASE(12_1) RELEASE(12_2) RELEASE(12_3) RELEASE(12_4) RELEASE(12_5) RELEASE(12_6)
RELEASE(12_8) RELEASE(12_9) RELEASE(13_0) RELEASE(13_1) RELEASE(13_2) RELEASE(13_3) RELEASE(13_4)
RELEASE(13_5)
