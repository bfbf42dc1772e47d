// The functions that report [unsupported]. Their parameters do not matter, so
// this file stays clear of NVIDIA's declarations.
#include "runtime/device/unsupported.h"

#define STUB(symbol, name)                                                                         \
  [[gnu::visibility("default")]] int symbol(void) {                                                \
    return report_unsupported(#name, "cusim has no support for " FEATURE);                         \
  }
#define UNSUPPORTED(name) STUB(name, name) STUB(name##_ptsz, name)
#include "runtime/api/unsupported.def"
