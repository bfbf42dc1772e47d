// NVTX ranges and marks, which show in a trace, and its annotations of pools, which are checked.
#pragma once

#include <stdint.h>

// Makes NVTX, a header-only library inside the program, choose cusim as its tool.
void nvtx_attach(void);

// The interned text of an nvtxMessageValue_t of this type, or null if it has none.
const char *nvtx_name(uint32_t type, const void *message);
