// Adds what CUDA 12 had.
#include_next <cufft.h>

#include "../cufft.h"
