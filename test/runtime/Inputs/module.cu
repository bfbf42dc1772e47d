// Device code for driver.cu to load.
__device__ int factors[2] = {2, 3};
__managed__ int launches = 10;

extern "C" __global__ void scale(int *values, char which) {
  values[threadIdx.x] *= factors[which];
  if (!threadIdx.x) launches++;
}

extern "C" __global__ void sample(float *out, cudaTextureObject_t texture) {
  *out = tex2D<float>(texture, 2.5f, 1.5f);
}
