// For counts.cu. Under this name lcov 2 would take the lambda for a part of `idle`, so that has no
// record as a function.
#pragma once

template <class F> __global__ void each(F work) { // = 6, each 6
  work(threadIdx.x);                              // = 6
}

__global__ void idle() {} // = 0

inline void clear(int *out) {
  each<<<1, 6>>>([=] __device__(int i) { // = 6, {lambda()}::operator() 6
    out[i] = 0;                          // = 6
  });
}
