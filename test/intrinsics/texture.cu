// Texture fetches in each geometry, address mode, filter and read mode, and surfaces. The values
// follow from the programming guide's "Texture Fetching".
// RUN: %conform %s
#include "expect.cuh"

#include <cuda_fp16.h>
#include <vector>

using Texture = cudaTextureObject_t;

static std::vector<cudaArray_t> arrays;
static std::vector<Texture> textures;

// Texel (x, y, z) holds x + 10 y + 100 z, plus the base.
static void fill(cudaArray_t array, cudaExtent extent, float base = 0) {
  extent = make_cudaExtent(extent.width, extent.height ? extent.height : 1,
                           extent.depth ? extent.depth : 1);
  std::vector<float> texels;
  for (size_t z = 0; z < extent.depth; z++)
    for (size_t y = 0; y < extent.height; y++)
      for (size_t x = 0; x < extent.width; x++) texels.push_back(base + x + 10 * y + 100 * z);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(texels.data(), extent.width * 4, extent.width, extent.height);
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  CUDA_OK(cudaMemcpy3D(&copy));
}

static cudaResourceDesc array_of(size_t width, size_t height, size_t depth, unsigned flags = 0) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CUDA_OK(cudaMalloc3DArray(&resource.res.array.array, &format, {width, height, depth}, flags));
  arrays.push_back(resource.res.array.array);
  fill(arrays.back(), {width, height, depth});
  return resource;
}

template <typename T>
cudaResourceDesc linear_of(std::vector<T> texels, cudaChannelFormatDesc format) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  size_t size = texels.size() * sizeof(T);
  resource.res.linear = {memcpy(managed<T>(texels.size()), texels.data(), size), format, size};
  return resource;
}

static Texture texture_of(cudaResourceDesc resource, cudaTextureDesc description) {
  CUDA_OK(cudaCreateTextureObject(&textures.emplace_back(), &resource, &description, nullptr));
  return textures.back();
}

static cudaTextureDesc sampling(cudaTextureAddressMode mode, bool normalized, bool linear) {
  cudaTextureDesc description = {{mode, mode, mode},
                                 linear ? cudaFilterModeLinear : cudaFilterModePoint};
  description.normalizedCoords = normalized;
  description.borderColor[0] = -1;
  return description;
}

// The faces are 4 by 4. Face 0 is +x, whose left edge meets the right edge of face 4, +z, and whose
// top meets the right edge of face 2, +y.
__global__ void seams(Texture apart, Texture joined) {
  EXPECT_EQ(texCubemap<float>(apart, 1, 0.25f, 0.9999f), 10);
  EXPECT_EQ(texCubemap<float>(joined, 1, 0.25f, 0.9999f), (10 + 413) / 2.0f);
  EXPECT_EQ(texCubemap<float>(joined, 0.9999f, 0.25f, 1), (10 + 413) / 2.0f);
  EXPECT(fabsf(texCubemap<float>(joined, 1, 0.9999f, 0.9999f) - (0 + 403 + 233) / 3.0f) < 0.01f);
  EXPECT_EQ(texCubemap<float>(joined, 1, 0.25f, 0.25f), 11);
}

// Older PTX pads every vector of coordinates to four.
__global__ void padded(Texture line) {
  float value;
  asm("{ .reg .f32 g, b, a; tex.1d.v4.f32.f32 {%0, g, b, a}, [%1, {%2, %2, %2, %2}]; }"
      : "=f"(value)
      : "l"(line), "f"(2.5f));
  EXPECT_EQ(value, 2);
}

// PTX alone has these.
__global__ void queries(Texture volume, cudaSurfaceObject_t counts) {
  unsigned width, height, depth, normalized, columns;
  asm("txq.width.b32 %0, [%4]; txq.height.b32 %1, [%4]; txq.depth.b32 %2, [%4];"
      "txq.normalized_coords.b32 %3, [%4];"
      : "=r"(width), "=r"(height), "=r"(depth), "=r"(normalized)
      : "l"(volume));
  EXPECT(width == 4 && height == 3 && depth == 2 && normalized == 1);
  asm("suq.width.b32 %0, [%1];" : "=r"(columns) : "l"(counts));
  EXPECT_EQ(columns, 5);
  asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], %2;" ::"l"(counts), "r"(8), "r"(threadIdx.x));
}

static void check_queries(Texture volume) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
  cudaArray_t &array = resource.res.array.array;
  CUDA_OK(cudaMallocArray(&array, &format, 5, 0, cudaArraySurfaceLoadStore));
  arrays.push_back(array);
  unsigned counts[5] = {};
  CUDA_OK(cudaMemcpy2DToArray(array, 0, 0, counts, 20, 20, 1, cudaMemcpyHostToDevice));
  cudaSurfaceObject_t surface;
  CUDA_OK(cudaCreateSurfaceObject(&surface, &resource));
  queries<<<1, 10>>>(volume, surface);
  CUDA_OK(cudaMemcpy2DFromArray(counts, 20, array, 0, 0, 20, 1, cudaMemcpyDeviceToHost));
  EXPECT(counts[1] == 0 && counts[2] == 45 && counts[3] == 0);
  CUDA_OK(cudaDestroySurfaceObject(surface));
}

// By the sRGB standard's formula. Alpha stays linear.
__global__ void gamma_decoded(Texture colours) {
  float4 colour = tex1D<float4>(colours, 0.5f);
  EXPECT(fabsf(colour.x - 5 / 255.f / 12.92f) < 1e-4f && fabsf(colour.y - 0.21586f) < 2e-3f);
  EXPECT(colour.z == 1 && fabsf(colour.w - 128 / 255.f) < 1e-4f);
}

static void check_gamma(cudaTextureDesc description) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
  CUDA_OK(cudaMallocArray(&resource.res.array.array, &format, 1));
  arrays.push_back(resource.res.array.array);
  uchar4 colour = {5, 128, 255, 128};
  CUDA_OK(cudaMemcpy2DToArray(arrays.back(), 0, 0, &colour, 4, 4, 1, cudaMemcpyHostToDevice));
  description.sRGB = true;
  gamma_decoded<<<1, 1>>>(texture_of(resource, description));
}

__global__ void by_index(Texture pairs, Texture bytes, Texture halves) {
  short2 pair = tex1Dfetch<short2>(pairs, 1);
  EXPECT(pair.x == -3 && pair.y == 4);
  EXPECT(tex1Dfetch<short2>(pairs, 2).x == 0 && tex1Dfetch<short2>(pairs, -1).y == 0);
  float4 scaled = tex1Dfetch<float4>(bytes, 0);
  EXPECT(scaled.x == -1 && scaled.y == -1 && scaled.z == 0 && scaled.w == 1);
  EXPECT_EQ(tex1Dfetch<float>(halves, 1), -2.5f);
}

// The texture is four texels wide. Each thread fetches the centre of texel -8 to 7.
__global__ void address_modes(Texture clamp, Texture border, Texture wrap, Texture mirror) {
  const int mirrored[] = {0, 1, 2, 3, 3, 2, 1, 0};
  int i = int(threadIdx.x) - 8;
  float centre = i + 0.5f;
  EXPECT_EQ(tex1D<float>(clamp, centre), i < 0 ? 0 : i > 3 ? 3 : i);
  EXPECT_EQ(tex1D<float>(border, centre), i < 0 || i > 3 ? -1 : i);
  EXPECT_EQ(tex1D<float>(wrap, centre / 4), i & 3);
  EXPECT_EQ(tex1D<float>(mirror, centre / 4), mirrored[i & 7]);
}

__global__ void filters(Texture line, Texture plane, Texture volume, Texture wrapped) {
  EXPECT_EQ(tex1D<float>(line, 1.75f), 1.25f);
  EXPECT_EQ(tex1D<float>(line, 1.5f + 77.1f / 256), 1 + 77.0f / 256);
  EXPECT(tex1D<float>(line, 9) == 3 && tex1D<float>(line, 1e30f) == 3);
  EXPECT_EQ(tex2D<float>(plane, 1, 2.25f), 18);
  EXPECT_EQ(tex3D<float>(volume, 1.5f, 1, 0.75f), 31);
  EXPECT_EQ(tex1D<float>(wrapped, 0), 1.5f);
  float4 around = tex2Dgather<float4>(plane, 2, 1, 0);
  EXPECT(around.x == 11 && around.y == 12 && around.z == 2 && around.w == 1);
}

__global__ void layers(Texture lines, Texture planes, Texture cube, Texture cubes) {
  EXPECT_EQ(tex1DLayered<float>(lines, 2.5f, 1), 102);
  EXPECT_EQ(tex2DLayered<float>(planes, 1.5f, 2.5f, 2), 221);
  EXPECT_EQ(tex2DLayered<float>(planes, 0.5f, 0.5f, 7), 200);
  // On each face of 4 by 4, the direction with s = 0.75 and t = -0.25 is texel (3, 1).
  const float s = 0.75f, t = -0.25f;
  const float3 directions[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                               {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
  for (int face = 0; face < 6; face++) {
    float3 d = directions[face];
    EXPECT_EQ(texCubemap<float>(cube, 2 * d.x, 2 * d.y, 2 * d.z), 100 * face + 13);
    EXPECT_EQ(texCubemapLayered<float>(cubes, d.x, d.y, d.z, 1), 100 * (6 + face) + 13);
  }
}

// The guide's formula for a linear filter, on a plane of 5 by 3.
static float expected_blend(cudaTextureAddressMode mode, float2 at) {
  const int sizes[] = {5, 3};
  float coordinates[] = {at.x * 5 - 0.5f, at.y * 3 - 0.5f}, sum = 0;
  for (int corner = 0; corner < 4; corner++) {
    float weight = 1, texel = 0;
    bool outside = false;
    for (int axis = 0; axis < 2; axis++) {
      int side = corner >> axis & 1, size = sizes[axis], i = floorf(coordinates[axis]) + side;
      float fraction = coordinates[axis] - floorf(coordinates[axis]);
      weight *= side ? fraction : 1 - fraction;
      outside |= i < 0 || i >= size;
      while (i < 0 || i >= size)
        i = mode == cudaAddressModeWrap     ? i + (i < 0 ? size : -size)
            : mode == cudaAddressModeMirror ? (i < 0 ? -1 - i : 2 * size - 1 - i)
                                            : (i < 0 ? 0 : size - 1);
      texel += axis ? 10 * i : i;
    }
    sum += weight * (outside && mode == cudaAddressModeBorder ? -1 : texel);
  }
  return sum;
}

__host__ __device__ float2 sweep_position(int i) {
  return {(i * 37 % 640 - 320) / 128.0f, (i * 11 % 384 - 128) / 128.0f};
}

__global__ void sweep(Texture plane, float *results) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 7) results[i] = tex2D<float>(plane, sweep_position(i).x, sweep_position(i).y);
}

static void check_sweeps() {
  cudaResourceDesc plane = array_of(5, 3, 0);
  float *results = managed<float>(1000);
  for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
    sweep<<<5, 200>>>(texture_of(plane, sampling(mode, true, true)), results);
    CUDA_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 1000; i++)
      EXPECT_EQ(results[i], i % 7 ? expected_blend(mode, sweep_position(i)) : 0);
  }
}

// Level n is 8 >> n texels each way, and its values start at 1000 n.
__global__ void levels(Texture nearest, Texture blended) {
  EXPECT_EQ(tex2D<float>(nearest, 0.9f, 0.3f), 27);
  EXPECT_EQ(tex2DLod<float>(nearest, 0.9f, 0.3f, 1.2f), 1013);
  EXPECT_EQ(tex2DLod<float>(nearest, 0.9f, 0.3f, 9), 2001);
  EXPECT_EQ(tex2DLod<float>(blended, 0.01f, 0.01f, 1.25f), 1250);
  EXPECT_EQ(tex2DGrad<float>(nearest, 0.01f, 0.01f, {0.25f, 0}, {0, 0.25f}), 1000);
}

static void check_levels() {
  cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CUDA_OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {8, 8, 0}, 3));
  for (unsigned n = 0; n < 3; n++) {
    cudaArray_t level;
    CUDA_OK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, n));
    fill(level, {8U >> n, 8U >> n, 0}, 1000 * n);
  }
  cudaTextureDesc nearest = sampling(cudaAddressModeClamp, true, false);
  nearest.maxMipmapLevelClamp = 2;
  cudaTextureDesc blended = nearest;
  blended.mipmapFilterMode = cudaFilterModeLinear;
  levels<<<1, 1>>>(texture_of(resource, nearest), texture_of(resource, blended));
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
}

__global__ void write_surfaces(cudaSurfaceObject_t plane, cudaSurfaceObject_t stack) {
  surf2Dwrite(make_float2(-1, -2), plane, 8, 0);
  surf2Dwrite(-3.0f, plane, 400, 1, cudaBoundaryModeClamp);
  surf2Dwrite(-4.0f, plane, 0, 3, cudaBoundaryModeZero);
  surf2DLayeredwrite(-5.0f, stack, 4, 2, 1);
}

__global__ void read_surfaces(cudaSurfaceObject_t plane, cudaSurfaceObject_t stack) {
  float4 row = surf2Dread<float4>(plane, 0, 0);
  EXPECT(row.x == 0 && row.y == 1 && row.z == -1 && row.w == -2);
  EXPECT_EQ(surf2Dread<float>(plane, 12, 1), -3);
  EXPECT_EQ(surf2Dread<float>(plane, -4, 9, cudaBoundaryModeClamp), 20);
  EXPECT_EQ(surf2Dread<float>(plane, 16, 2, cudaBoundaryModeZero), 0);
  EXPECT_EQ(surf2Dread<unsigned char>(plane, 7, 0), 0x3f);
  EXPECT_EQ(surf2DLayeredread<float>(stack, 4, 2, 1), -5);
  EXPECT_EQ(surf2DLayeredread<float>(stack, 4, 1, 1), 111);
}

static void check_surfaces() {
  cudaResourceDesc resources[] = {array_of(4, 3, 0, cudaArraySurfaceLoadStore),
                                  array_of(4, 3, 2, cudaArraySurfaceLoadStore | cudaArrayLayered)};
  cudaSurfaceObject_t surfaces[2];
  for (int i = 0; i < 2; i++) CUDA_OK(cudaCreateSurfaceObject(&surfaces[i], &resources[i]));
  write_surfaces<<<1, 1>>>(surfaces[0], surfaces[1]);
  read_surfaces<<<1, 1>>>(surfaces[0], surfaces[1]);
  CUDA_OK(cudaDeviceSynchronize());
  for (cudaSurfaceObject_t surface : surfaces) CUDA_OK(cudaDestroySurfaceObject(surface));
}

static void check_alignment() {
  int alignment;
  char *memory;
  CUDA_OK(cudaDeviceGetAttribute(&alignment, cudaDevAttrTextureAlignment, 0));
  EXPECT_EQ(alignment, 512);
  CUDA_OK(cudaMalloc(&memory, 4096));
  cudaTextureDesc description = {};
  cudaResourceDesc line = {cudaResourceTypeLinear}, rows = {cudaResourceTypePitch2D};
  for (int offset : {0, 256, 512}) {
    line.res.linear = {memory + offset, cudaCreateChannelDesc<int>(), 512};
    rows.res.pitch2D = {memory + offset, cudaCreateChannelDesc<int>(), 4, 4, 32};
    for (const cudaResourceDesc &resource : {line, rows}) {
      Texture texture = 0;
      cudaCreateTextureObject(&texture, &resource, &description, nullptr);
      EXPECT_EQ(cudaGetLastError(), offset == 256 ? cudaErrorInvalidValue : cudaSuccess);
      CUDA_OK(cudaDestroyTextureObject(texture));
    }
  }
  CUDA_OK(cudaFree(memory));
}

int main() {
  cudaTextureDesc point = sampling(cudaAddressModeClamp, false, false), scaled = point;
  cudaTextureDesc linear = sampling(cudaAddressModeClamp, false, true);
  cudaTextureDesc unit = sampling(cudaAddressModeClamp, true, false);
  scaled.readMode = cudaReadModeNormalizedFloat;
  by_index<<<1, 1>>>(
      texture_of(linear_of<short2>({{1, 2}, {-3, 4}}, cudaCreateChannelDesc<short2>()), point),
      texture_of(linear_of<char4>({{-128, -127, 0, 127}}, cudaCreateChannelDesc<char4>()), scaled),
      texture_of(linear_of<half>({1.0f, -2.5f}, cudaCreateChannelDescHalf()), point));

  cudaResourceDesc line = array_of(4, 0, 0);
  address_modes<<<1, 16>>>(texture_of(line, point),
                           texture_of(line, sampling(cudaAddressModeBorder, false, false)),
                           texture_of(line, sampling(cudaAddressModeWrap, true, false)),
                           texture_of(line, sampling(cudaAddressModeMirror, true, false)));
  filters<<<1, 1>>>(texture_of(line, linear),
                    texture_of(array_of(4, 3, 0, cudaArrayTextureGather), linear),
                    texture_of(array_of(4, 3, 2), linear),
                    texture_of(line, sampling(cudaAddressModeWrap, true, true)));
  layers<<<1, 1>>>(texture_of(array_of(4, 0, 2, cudaArrayLayered), point),
                   texture_of(array_of(4, 3, 3, cudaArrayLayered), point),
                   texture_of(array_of(4, 4, 6, cudaArrayCubemap), unit),
                   texture_of(array_of(4, 4, 12, cudaArrayCubemap | cudaArrayLayered), unit));
  padded<<<1, 1>>>(texture_of(line, point));
  cudaResourceDesc cube = array_of(4, 4, 6, cudaArrayCubemap);
  cudaTextureDesc apart = sampling(cudaAddressModeClamp, true, true), joined = apart;
  joined.seamlessCubemap = true;
  seams<<<1, 1>>>(texture_of(cube, apart), texture_of(cube, joined));
  check_queries(texture_of(array_of(4, 3, 2), unit));
  check_gamma(scaled);
  check_sweeps();
  check_levels();
  check_surfaces();
  check_alignment();
  for (Texture texture : textures) CUDA_OK(cudaDestroyTextureObject(texture));
  for (cudaArray_t array : arrays) CUDA_OK(cudaFreeArray(array));
  return finish();
}
