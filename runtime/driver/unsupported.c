// Every function of the driver API links. One that no other file defines reports [unsupported].
#include "runtime/device/unsupported.h"

#define FUNCTION(symbol)                                                                           \
  [[gnu::weak, gnu::visibility("default")]] int symbol(void) {                                     \
    return report_unsupported(#symbol, "use the runtime API, if it has a counterpart");            \
  }
#include "driver_functions.def"
