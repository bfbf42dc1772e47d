// Two files of device code for linking.cu to link.
__device__ float scaled(float value);

#ifdef KERNEL
extern "C" __global__ void apply(float *out, float value) { *out = scaled(value); }
#else
__device__ float factor = 0.5f;
__device__ float scaled(float value) { return value * factor; }
#endif
