// CuPy's own source for its random generators, with a faster way to seed them. A generator has
// hundreds of thousands of states, and CuPy's kernel would jump from the seed to each of them.
#define QUALIFIERS static __forceinline__ __host__ __device__ // for curand_kernel.h
#define init_curand_generator seed_on_device
#include "cupy_distributions.cu"
#undef init_curand_generator

#include <vector>

template <class State> static void seed_on_host(intptr_t to, uint64_t seed, ssize_t count, intptr_t stream) {
  std::vector<State> states(count);
  for (ssize_t i = 0; i < count; i++) {
    if (i) states[i] = states[i - 1];
    if (i) skipahead_sequence(1, &states[i]);
    else curand_init(seed, 0, 0, &states[i]);
  }
  cudaMemcpyAsync((void *)to, states.data(), count * sizeof(State), cudaMemcpyHostToDevice,
                  (cudaStream_t)stream);
}

void init_curand_generator(int generator, intptr_t states, uint64_t seed, ssize_t count,
                           intptr_t stream) {
  if (generator == CURAND_XOR_WOW) seed_on_host<curandState>(states, seed, count, stream);
  else seed_on_device(generator, states, seed, count, stream);
}
