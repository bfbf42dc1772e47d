// Texture references, which CUDA 12 dropped, on top of texture objects. The prelude includes this.
// A repair turns the declaration of one into that of a managed variable of this class.
#pragma once

namespace __cusim {
template <class T, cudaTextureReadMode> struct texel {
  typedef T type;
};
float normalized(int);
float1 normalized(char1), normalized(uchar1), normalized(short1), normalized(ushort1);
float2 normalized(char2), normalized(uchar2), normalized(short2), normalized(ushort2);
float4 normalized(char4), normalized(uchar4), normalized(short4), normalized(ushort4);
template <class T> struct texel<T, cudaReadModeNormalizedFloat> {
  typedef decltype(normalized(T())) type;
};

template <class T, int shape = cudaTextureType1D,
          cudaTextureReadMode mode = cudaReadModeElementType>
struct texture {
  int normalized = 0, sRGB = 0;
  cudaTextureFilterMode filterMode = cudaFilterModePoint;
  cudaTextureAddressMode addressMode[3] = {cudaAddressModeClamp, cudaAddressModeClamp,
                                           cudaAddressModeClamp};
  cudaChannelFormatDesc channelDesc = {};
  cudaTextureObject_t object = 0;

  cudaChannelFormatDesc format() const {
    return channelDesc.x ? channelDesc : cudaCreateChannelDesc<T>();
  }

  // A launch keeps the binding that it was made with, so those in flight must end first.
  cudaError_t bind(const cudaResourceDesc *resource) const {
    cudaTextureObject_t &handle = const_cast<texture *>(this)->object;
    cudaError_t error = cudaDeviceSynchronize();
    if (handle) cudaDestroyTextureObject(handle);
    handle = 0;
    if (error || !resource) return error;
    cudaTextureDesc sampling = {};
    for (int i = 0; i < 3; i++) sampling.addressMode[i] = addressMode[i];
    // Linear memory is never filtered, whatever the reference says.
    if (resource->resType != cudaResourceTypeLinear) {
      sampling.filterMode = filterMode;
      sampling.normalizedCoords = normalized;
    }
    sampling.readMode = mode;
    sampling.sRGB = sRGB;
    return cudaCreateTextureObject(&handle, resource, &sampling, nullptr);
  }
};

// Each call has one form that takes references and one that takes pointers.
template <class T> const T &referent(const T &value) { return value; }
template <class T> const T &referent(T *pointer) { return *pointer; }

// A texture starts at an aligned address. A caller that takes the offset adds it to each fetch, and
// so may bind any address: this moves the address back, and returns by how many bytes.
inline size_t align_texture(const void *&address, size_t *offset) {
  const size_t alignment = 512; // cudaDeviceProp::textureAlignment
  if (!offset) return 0;
  *offset = (size_t)address % alignment;
  address = (const char *)address - *offset;
  return *offset;
}
} // namespace __cusim

template <class Texture, class Format, class = decltype(__cusim::referent(Format()).f)>
cudaError_t cudaBindTexture(size_t *offset, const Texture &texture, const void *address,
                            const Format &format, size_t size = UINT_MAX) {
  CUdeviceptr start;
  size_t extent;
  if (!cuMemGetAddressRange(&start, &extent, (CUdeviceptr)address))
    size = min(size, extent - ((CUdeviceptr)address - start));
  size += __cusim::align_texture(address, offset);
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {const_cast<void *>(address), __cusim::referent(format), size};
  return __cusim::referent(texture).bind(&resource);
}
template <class Texture>
cudaError_t cudaBindTexture(size_t *offset, const Texture &texture, const void *address,
                            size_t size = UINT_MAX) {
  return cudaBindTexture(offset, texture, address, texture.format(), size);
}

template <class Texture, class Format>
cudaError_t cudaBindTexture2D(size_t *offset, const Texture &texture, const void *address,
                              const Format &format, size_t width, size_t height, size_t pitch) {
  cudaChannelFormatDesc texel = __cusim::referent(format);
  size_t texel_bits = texel.x + texel.y + texel.z + texel.w;
  size_t skipped = __cusim::align_texture(address, offset);
  if (texel_bits) width += skipped * 8 / texel_bits;
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {const_cast<void *>(address), texel, width, height, pitch};
  return __cusim::referent(texture).bind(&resource);
}
template <class Texture>
cudaError_t cudaBindTexture2D(size_t *offset, const Texture &texture, const void *address,
                              size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, texture, address, texture.format(), width, height, pitch);
}

// The array knows its own format.
template <class Texture, class... Format>
cudaError_t cudaBindTextureToArray(const Texture &texture, cudaArray_const_t array, Format...) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = const_cast<cudaArray_t>(array);
  return __cusim::referent(texture).bind(&resource);
}

template <class Texture> cudaError_t cudaUnbindTexture(const Texture &texture) {
  return __cusim::referent(texture).bind(nullptr);
}

#define __CUSIM_FETCH(name)                                                                        \
  template <class T, int shape, cudaTextureReadMode mode, class... Position>                       \
  __device__ typename __cusim::texel<T, mode>::type name(                                          \
      const __cusim::texture<T, shape, mode> &texture, Position... position) {                     \
    return name<typename __cusim::texel<T, mode>::type>(texture.object, position...);              \
  }
__CUSIM_FETCH(tex1Dfetch)
__CUSIM_FETCH(tex1D)
__CUSIM_FETCH(tex2D)
__CUSIM_FETCH(tex3D)
__CUSIM_FETCH(tex1DLayered)
__CUSIM_FETCH(tex2DLayered)
__CUSIM_FETCH(texCubemap)
__CUSIM_FETCH(texCubemapLayered)
#undef __CUSIM_FETCH
