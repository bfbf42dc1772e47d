// Reads a running program's request, and gives it to its job.
#include "frontend/jit/jit.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"

#include <string.h>

static const struct {
  const char *name;
  bool (*run)(const JitRequest *request, const char **image);
} JOBS[] = {
    {"link", jit_link},
    {"nvrtc", jit_nvrtc},
};

static bool run_job(const JitRequest *request, const char **image) {
  for (size_t i = 0; i < COUNT_OF(JOBS); i++)
    if (!strcmp(JOBS[i].name, request->job)) return JOBS[i].run(request, image);
  return fail("there is no job called %s", request->job);
}

int serve_jit_request(const char *path) {
  JitRequest request;
  const char *image;
  bool served = (jit_request_read(read_file(path), &request) || fail("%s is no request", path)) &&
                run_job(&request, &image) && write_text_file(path, image);
  jit_request_free(&request);
  return served ? 0 : STATUS_CANNOT_RUN;
}
