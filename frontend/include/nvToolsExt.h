// Where programs written before CUDA 13 look for NVTX.
#pragma once

#include <nvtx3/nvToolsExt.h>
