// Every function of the host libraries links. One that no other file defines reports [unsupported].
#include "runtime/device/unsupported.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <stdint.h>
#include <string.h>

// The library's own status for what it does not support, or the nearest that it has.
static intptr_t status_for(const char *symbol) {
  static const struct {
    const char *library;
    int status;
  } STATUSES[] = {{"cublas", 15},  {"cudnn", 3000},  {"cufft", 16}, {"curand", 204},
                  {"cusolver", 9}, {"cusparse", 10}, {"nccl", 5},   {"nvml", 3}};
  size_t i = 0;
  while (i + 1 < COUNT_OF(STATUSES) && !strstr(symbol, STATUSES[i].library)) i++;
  return STATUSES[i].status;
}

// Only in Python does it return. A few functions give a text or a version, and not a status.
static intptr_t refuse(const char *symbol) {
  (void)report_unsupported(symbol, "docs/supported.md lists the functions that work");
  if (ends_with(symbol, "GetErrorString") || ends_with(symbol, "ncclGetLastError"))
    return (intptr_t)"cusim does not support this library";
  return starts_with(symbol, "cudnnGet") && ends_with(symbol, "Version") ? 0 : status_for(symbol);
}

#define F(symbol)                                                                                  \
  [[gnu::weak, gnu::visibility("default")]] intptr_t symbol(void) { return refuse(#symbol); }
#include "runtime/libraries/names.def"
