// Tells the forms of device code apart, and has the unprepared ones prepared.
#include "runtime/jit/image.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/coverage/coverage.h"
#include "interp/report/notice.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/unsupported.h"
#include "runtime/jit/jit.h"

#include <string.h>

static cudaError_t copy_bitcode(const char *image, size_t size, char **copy) {
  EmbeddedHeader header;
  if (size < sizeof header) return cudaErrorInvalidKernelImage;
  memcpy(&header, image, sizeof header);
  if (header.size > size - sizeof header) return cudaErrorInvalidKernelImage;
  *copy = copy_string(image, sizeof header + header.size);
  return cudaSuccess;
}

static cudaError_t refuse(char *what, const char *advice) {
  cudaError_t error = report_unsupported(what, advice);
  free(what);
  return error;
}

static JitResult run_link(Bytes image) {
  JitRequest request = {.job = "link"};
  arrput(request.files, ((JitFile){.name = "the image", .contents = image}));
  JitResult result = jit_run(&request);
  jit_request_free(&request);
  return result;
}

char *image_with_counters(Bytes code) {
  Origin origin = find_origin(code);
  char *shared = origin.digest ? coverage_find_image(origin).data : nullptr;
  if (shared || !origin.digest) return shared;
  JitResult result = run_link(code);
  if (result.image.data)
    coverage_share_image(origin, result.image);
  else
    notice_once("cannot add the counters of --device-coverage:\n%s", result.log);
  free(result.log);
  return result.image.data;
}

// The compiler learns of the debugger from CUSIM_OPTIONS.
char *image_for_debugger(Bytes code) {
  Origin origin = find_origin(code);
  if (!origin.digest ||
      memmem(origin.prepared.data, origin.prepared.size, DEBUGGER_MARK, strlen(DEBUGGER_MARK)))
    return nullptr;
  JitResult result = run_link(code);
  if (!result.image.data)
    notice_once("cannot prepare the program for the debugger:\n%s", result.log);
  free(result.log);
  return result.image.data;
}

static cudaError_t link_alone(Bytes image, char **prepared) {
  JitResult result = run_link(image);
  *prepared = result.image.data;
  cudaError_t error = cudaSuccess;
  // What does not even open as IR does is no device code at all.
  if (!*prepared && *image.data != ';')
    error = call_fails(cudaErrorInvalidKernelImage, GPU_CODE_ADVICE, "it is given no device code");
  else if (!*prepared)
    error = refuse(format_string("this device code: %s", result.log), nullptr);
  free(result.log);
  return error;
}

cudaError_t image_prepare(const char *image, size_t size, char **prepared) {
  if (starts_with(image, MAGIC_PREPARED)) return copy_bitcode(image, size, prepared);
  const char *kind = gpu_code_kind(image);
  if (kind)
    return refuse(format_string("%s that was compiled for a real GPU", kind), GPU_CODE_ADVICE);
  if (size == SIZE_MAX) size = strlen(image);
  if (!starts_with(image, IMAGE_HEADING) || !strstr(image, "\n!" PREPARED_MARK " = "))
    return link_alone((Bytes){(char *)image, size}, prepared);
  *prepared = copy_string(image, size);
  return cudaSuccess;
}
