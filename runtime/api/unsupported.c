// The functions that report [unsupported]. They never return, so their parameters do not matter,
// and this file stays clear of NVIDIA's declarations.
#include "runtime/device/unsupported.h"

#define STUB(symbol, name)                                                                         \
  [[gnu::visibility("default")]] void symbol(void) {                                               \
    end_as_unsupported(#name, "cusim has no support for " FEATURE);                                \
  }
#define UNSUPPORTED(name) STUB(name, name) STUB(name##_ptsz, name)
#include "runtime/api/unsupported.def"
