// See "halves" in ../prelude.h.
#pragma push_macro("__CUDACC_VER_MAJOR__")
#define __CUDACC_VER_MAJOR__ 11
#include_next <cuda_fp16.h>
#pragma pop_macro("__CUDACC_VER_MAJOR__")
