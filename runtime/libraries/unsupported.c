// Every function of the host libraries links. One that no other file defines reports [unsupported].
#include "runtime/device/unsupported.h"

#define F(symbol)                                                                                  \
  [[gnu::weak, gnu::visibility("default")]] void symbol(void) {                                    \
    end_as_unsupported(#symbol, "docs/supported.md lists the functions that work");                \
  }
#include "runtime/libraries/names.def"
