// Adds what CUDA 12 had. The build makes the second header.
#include_next <cudaTypedefs.h>

#include "../cudaTypedefs.h"
