// Every function of the driver API links. One that no other file defines reports [unsupported].
#include "runtime/process/process.h"

#define FUNCTION(symbol)                                                                           \
  [[gnu::weak, gnu::visibility("default")]] void symbol(void) {                                    \
    process_unsupported(#symbol, "use the runtime API, if it has a counterpart");                  \
  }
#include "driver_functions.def"
