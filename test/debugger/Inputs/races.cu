// Races that the check reports at different times. The argument chooses one.
#include <cstring>

__global__ void in_loop(char *bytes) {
  for (int i = 0; i < 4; i++)
    bytes[blockIdx.x * 2 + i] = 1 + blockIdx.x;
}

// The race is reported only once the copy that it has made is used.
__global__ void copied(int *out) {
  __shared__ int first[64], second[64];
  int t = threadIdx.x;
  first[t] = t + 100;
  second[t] = first[63 - t];
  __syncthreads();
  out[t] = second[t] + 1;
}

__global__ void fill(int *out) { out[threadIdx.x] = 1; }
__global__ void add(int *out) { out[threadIdx.x] += 2; }

int main(int, char **words) {
  int *data;
  cudaStream_t streams[2];
  for (auto &stream : streams) cudaStreamCreate(&stream);
  cudaMalloc(&data, 64 * sizeof(int));
  if (!strcmp(words[1], "in_loop")) in_loop<<<2, 1>>>((char *)data);
  if (!strcmp(words[1], "copied")) copied<<<1, 64>>>(data);
  if (!strcmp(words[1], "streams")) fill<<<1, 1, 0, streams[0]>>>(data), add<<<1, 1, 0, streams[1]>>>(data);
  cudaDeviceSynchronize();
  for (auto &stream : streams) cudaStreamDestroy(stream);
  cudaFree(data);
}
