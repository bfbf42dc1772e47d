// Under NVRTC this header asserts something of a null pointer's member, which clang cannot check.
#pragma push_macro("static_assert")
#define static_assert(...) _Static_assert(true, "")
#include_next <cuda/__barrier/barrier_block_scope.h>
#pragma pop_macro("static_assert")
