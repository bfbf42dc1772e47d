// CUDA 12 had this header. What remains of it comes with the runtime's.
#include <cuda_runtime.h>
