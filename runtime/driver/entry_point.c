// The driver API: finding its functions by name.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "runtime/device/own_library.h"
#include "runtime/driver/driver.h"

// The functions whose parameters have changed, and their symbols before that.
static const struct {
  const char *name;
  int changed_in;
  const char *before;
} CHANGES[] = {
    {"cuCtxCreate", 11040, "_v2"},
    {"cuCtxCreate", 12050, "_v3"},
    {"cuCtxGetDevice", 13000, ""},
    {"cuCtxSynchronize", 13000, ""},
    {"cuGetProcAddress", 12000, ""},
    {"cuGraphAddDependencies", 12030, ""},
    {"cuGraphAddKernelNode", 12000, ""},
    {"cuGraphAddNode", 12030, ""},
    {"cuGraphExecKernelNodeSetParams", 12000, ""},
    {"cuGraphExecUpdate", 12000, ""},
    {"cuGraphGetEdges", 12030, ""},
    {"cuGraphKernelNodeGetParams", 12000, ""},
    {"cuGraphKernelNodeSetParams", 12000, ""},
    {"cuGraphNodeGetDependencies", 12030, ""},
    {"cuGraphNodeGetDependentNodes", 12030, ""},
    {"cuGraphRemoveDependencies", 12030, ""},
    {"cuMemAdvise", 12020, ""},
    {"cuMemPrefetchAsync", 12020, ""},
    {"cuMemcpyBatchAsync", 13000, ""},
    {"cuStreamBeginCapture", 10010, ""},
    {"cuStreamGetCaptureInfo", 11030, ""},
    {"cuStreamGetCaptureInfo", 12030, "_v2"},
    {"cuStreamGetCtx", 12050, ""},
    {"cuStreamUpdateCaptureDependencies", 12030, ""},
};

static void *find_symbol(const char *name, const char *version, const char *twin) {
  char *symbol = format_string("%s%s%s", name, version, twin);
  void *function = own_library_symbol(symbol);
  free(symbol);
  return function;
}

static const char *version_suffix(const char *name, int version) {
  for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
    if (strcmp(CHANGES[i].name, name) == 0 && version < CHANGES[i].changed_in)
      return CHANGES[i].before;
  static const char *const newest_first[] = {"_v4", "_v3", "_v2"};
  for (size_t i = 0; i < COUNT_OF(newest_first); i++)
    if (find_symbol(name, newest_first[i], "")) return newest_first[i];
  return "";
}

static void *find_entry_point(const char *name, int version, bool per_thread_default) {
  if (strncmp(name, "cu", 2) != 0 || name[2] < 'A' || name[2] > 'Z') return nullptr;
  const char *suffix = version_suffix(name, version);
  void *twin = nullptr;
  if (per_thread_default)
    twin = find_symbol(name, suffix, "_ptds") ?: find_symbol(name, suffix, "_ptsz");
  return twin ?: find_symbol(name, suffix, "");
}

DRIVER_BEFORE_INIT(cuGetProcAddress, (const char *, name), (void **, function), (int, version),
                   (cuuint64_t, flags), (CUdriverProcAddressQueryResult *, status)) {
  if (!name || !function || version > CUDA_VERSION ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
    return cudaErrorInvalidValue;
  *function =
      find_entry_point(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  if (status)
    *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return cudaSuccess;
}
