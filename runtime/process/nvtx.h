// NVTX ranges and marks, which show in a trace.
#pragma once

// Makes NVTX, a header-only library inside the program, choose cusim as its tool.
void nvtx_attach(void);
