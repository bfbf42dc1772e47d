// Where programs written before CUDA 13 look for this part of NVTX.
#include <nvtx3/nvToolsExtCuda.h>
