// Driver entry point access.
#include "runtime/api/api.h"

#include <cuda.h>

API_ALWAYS_PTSZ(cudaGetDriverEntryPointByVersion, (const char *, name), (void **, function),
                (unsigned, version), (unsigned long long, flags),
                (enum cudaDriverEntryPointQueryResult *, status)) {
  if (!flags && host_thread()->per_thread_default) flags = cudaEnablePerThreadDefaultStream;
  return (cudaError_t)cuGetProcAddress(name, function, (int)version, flags,
                                       (CUdriverProcAddressQueryResult *)status);
}

API_ALWAYS_PTSZ(cudaGetDriverEntryPoint, (const char *, name), (void **, function),
                (unsigned long long, flags), (enum cudaDriverEntryPointQueryResult *, status)) {
  return do_cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}
