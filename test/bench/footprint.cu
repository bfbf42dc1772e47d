// Writes all of an array and reads it back, and prints how far the process's peak memory rose, over
// the array's size. The array itself counts. The arguments are a pattern and the size in KiB.
// RUN: %cusim-run --check %s -- contiguous 40
// RUN: %cusim-run --check %s -- scattered 40
// RUN: %cusim-run --check %s -- managed 40
// RUN: %cusim-run --check %s -- updated 40
// RUN: %cusim-run --check %s -- read-twice 40
#include "harness.cuh"

// Steps of 1, or of a prime that is larger than n, visit each element once.
__device__ size_t place(size_t step, size_t n) {
  return (blockIdx.x * size_t(BLOCK) + threadIdx.x) * step % n;
}

template <class T> __global__ void write_all(T *array, size_t step, size_t n) {
  array[place(step, n)] = T(place(step, n));
}

template <class T> __global__ void read_all(const T *array, size_t step, size_t n, int *wrong) {
  if (array[place(step, n)] != T(place(step, n))) atomicAdd(wrong, 1);
}

template <class T> __global__ void update_all(T *array, size_t step, size_t n) {
  array[place(step, n)] |= T(place(step, n));
}

// Each thread reads its own element, and that of its neighbour in the block.
template <class T> __global__ void read_twice(const T *array, size_t step, size_t n, int *wrong) {
  size_t own = place(step, n), other = (blockIdx.x * size_t(BLOCK) + (threadIdx.x ^ 1)) * step % n;
  if (array[own] != T(own) || array[other] != T(other)) atomicAdd(wrong, 1);
}

template <class T> static bool visit(size_t step, size_t kib, const char *pattern) {
  size_t n = kib * 1024 / sizeof(T);
  bool is_managed = !strcmp(pattern, "managed");
  DeviceArray<int> wrong{std::vector<int>(1)};
  T *array;
  check(is_managed ? cudaMallocManaged(&array, n * sizeof(T)) : cudaMalloc(&array, n * sizeof(T)));
  write_all<<<n / BLOCK, BLOCK>>>(array, step, n);
  if (!strcmp(pattern, "updated")) update_all<<<n / BLOCK, BLOCK>>>(array, step, n);
  auto *read = strcmp(pattern, "read-twice") ? read_all<T> : read_twice<T>;
  read<<<n / BLOCK, BLOCK>>>(array, step, n, wrong.data());
  check(cudaFree(array));
  return !wrong.download()[0];
}

static long status_kib(const char *format) {
  FILE *status = fopen("/proc/self/status", "r");
  long kib = 0;
  for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, format, &kib);
  fclose(status);
  return kib;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  auto run = [&](size_t kib) {
    if (!strcmp(argv[1], "contiguous")) return visit<unsigned>(1, kib, argv[1]);
    return visit<unsigned char>(2654435761u, kib, argv[1]);
  };
  bool right = run(1); // so that decoding the kernels is not counted
  long before = status_kib("VmRSS: %ld"), kib = atol(argv[2]);
  right &= run(kib);
  printf("ratio=%.2f\n", double(status_kib("VmHWM: %ld") - before) / kib);
  return !right;
}
