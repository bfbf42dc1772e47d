// CUDA arrays: rows of texels packed in one allocation. The caller holds the API lock.
#pragma once

#include "runtime/memory/allocation.h"

enum { CUBE_FACES = 6 };

struct cudaArray {
  Allocation *allocation;
  ChannelFormat format;
  Extent extent; // as it was asked for: an unused dimension is 0
  unsigned flags;
  size_t texel_bytes;
  bool is_level; // of a mipmap, which frees it
};

struct cudaMipmappedArray {
  Array **levels; // stb_ds array
};

// The bytes of one texel; 0 if arrays and textures cannot have this format.
size_t channel_format_bytes(const ChannelFormat *format);
// The error for a format that they cannot have.
cudaError_t channel_format_check(const ChannelFormat *format);

cudaError_t array_create(Array **array, const ChannelFormat *format, Extent extent, unsigned flags);
void array_destroy(Array *array);

cudaError_t mipmap_create(Mipmap **mipmap, const ChannelFormat *format, Extent extent,
                          unsigned levels, unsigned flags);
void mipmap_destroy(Mipmap *mipmap);

// With 1 for each unused dimension.
static inline Extent array_size(const Array *array) {
  return (Extent){array->extent.width, array->extent.height ?: 1, array->extent.depth ?: 1};
}
