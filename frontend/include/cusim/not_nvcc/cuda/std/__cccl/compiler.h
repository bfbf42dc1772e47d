// CCCL must see the compiler for what it is, or it would use what only nvcc has.
#pragma clang system_header
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
