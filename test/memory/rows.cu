// Loads and stores in blocks of two and three dimensions, at x * a + y * b + z * c for steps that
// make rows contiguous, sparse, repeated or reversed.
// RUN: %conform %s
#include "expect.cuh"

#include <stdint.h>
#include <vector>

constexpr int middle = 4000, cells = 2 * middle;

__host__ __device__ int place(int3 steps, int x, int y, int z) {
  return middle + x * steps.x + y * steps.y + z * steps.z;
}

// Three results for each thread: of a value that is used once, twice, and by a choice.
template <typename T> __global__ void read(const T *in, int3 steps, bool chosen, T *out) {
  int at = place(steps, threadIdx.x, threadIdx.y, threadIdx.z);
  int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  T once = in[at] + T(thread), twice = in[at + 1], candidate = in[at + 5];
  T choice = chosen ? candidate : T(9);
  out[3 * thread] = once;
  out[3 * thread + 1] = twice * T(3) - twice;
  out[3 * thread + 2] = choice;
}

template <typename T> __global__ void write(int3 steps, int width, T *out) {
  int at = place(steps, threadIdx.x, threadIdx.y, threadIdx.z);
  if (int(threadIdx.x) < width) out[at] = T(at % 200 + 1);
}

template <typename T> void check() {
  T *in = managed<T>(cells), *out = managed<T>(cells);
  for (int i = 0; i < cells; i++) in[i] = T(i % 53 + i / 53);
  for (dim3 block : {dim3(32, 8), dim3(16, 16), dim3(64, 3), dim3(8, 4, 6), dim3(4, 16)})
    for (int3 steps : {int3{1, 70, 500}, {1, 0, 0}, {0, 3, 40}, {1, -70, 300}, {2, 130, 530},
                       {3, 200, 0}, {4, 0, 1}, {-1, 64, 256}, {17, 1, 200}}) {
      read<<<1, block>>>(in, steps, true, out);
      CUDA_OK(cudaDeviceSynchronize());
      std::vector<T> written(cells);
      int wrong = 0, thread = 0, width = steps.y < 0 ? 3 : block.x, distinct = 0;
      for (int z = 0; z < int(block.z); z++)
        for (int y = 0; y < int(block.y); y++)
          for (int x = 0; x < int(block.x); x++, thread++) {
            int at = place(steps, x, y, z);
            wrong += out[3 * thread] != T(in[at] + T(thread));
            wrong += out[3 * thread + 1] != T(2 * in[at + 1]) || out[3 * thread + 2] != in[at + 5];
            if (x >= width) continue;
            distinct += !written[at];
            written[at] = T(at % 200 + 1);
          }
      EXPECT_EQ(wrong, 0);
      if (distinct != width * int(block.y * block.z)) continue; // the stores would race
      memset(out, 0, cells * sizeof(T));
      write<<<1, block>>>(steps, width, out);
      CUDA_OK(cudaDeviceSynchronize());
      EXPECT(memcmp(out, written.data(), cells * sizeof(T)) == 0);
    }
}

int main() {
  check<uint8_t>();
  check<uint16_t>();
  check<float>();
  check<uint64_t>();
  return finish();
}
