// Checks the shapes and formats of arrays and mipmaps, and allocates them.
#include "runtime/memory/array.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/device/properties.h"
#include "runtime/device/unsupported.h"

size_t channel_format_bytes(const ChannelFormat *format) {
  int bits = format->x;
  bool one = !format->y && !format->z && !format->w;
  bool two = format->y == bits && !format->z && !format->w;
  bool four = format->y == bits && format->z == bits && format->w == bits;
  bool known_width =
      bits == 16 || bits == 32 || (bits == 8 && format->f != cudaChannelFormatKindFloat);
  if (format->f >= cudaChannelFormatKindNone || !known_width || !(one || two || four)) return 0;
  return (size_t)(format->x + format->y + format->z + format->w) / 8;
}

cudaError_t channel_format_check(const ChannelFormat *format) {
  if (format->f > cudaChannelFormatKindNone)
    return report_unsupported("planar, normalised or block-compressed channel formats",
                              "use a signed, unsigned or float format");
  return channel_format_bytes(format) ? cudaSuccess : cudaErrorInvalidChannelDescriptor;
}

static bool fits(Extent extent, int width, int height, int depth) {
  return extent.width <= (size_t)width && extent.height <= (size_t)height &&
         extent.depth <= (size_t)depth;
}

static bool is_valid_shape(Extent extent, unsigned flags) {
  const struct cudaDeviceProp *limits = &COMMON_PROPERTIES;
  bool layered = flags & cudaArrayLayered;
  if (!extent.width) return false;
  if (flags & cudaArrayTextureGather)
    return extent.height && !(flags & (cudaArrayLayered | cudaArrayCubemap)) &&
           fits(extent, limits->maxTexture2DGather[0], limits->maxTexture2DGather[1], 0);
  if (flags & cudaArrayCubemap)
    return extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0 &&
           fits(extent, limits->maxTextureCubemap, limits->maxTextureCubemap,
                layered ? limits->maxTextureCubemapLayered[1] * CUBE_FACES : CUBE_FACES);
  const int *layers = limits->maxTexture2DLayered, *volume = limits->maxTexture3D;
  if (layered) return extent.depth && fits(extent, layers[0], layers[1], layers[2]);
  if (extent.depth) return extent.height && fits(extent, volume[0], volume[1], volume[2]);
  return fits(extent, limits->maxTexture2D[0], limits->maxTexture2D[1], 0);
}

cudaError_t array_create(Array **array, const ChannelFormat *format, Extent extent,
                         unsigned flags) {
  unsigned known = cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                   cudaArrayTextureGather | cudaArrayColorAttachment;
  if (flags & (cudaArraySparse | cudaArrayDeferredMapping)) return cudaErrorNotSupported;
  if (!array || !format || (flags & ~known)) return cudaErrorInvalidValue;
  Array made = {.format = *format, .extent = extent, .flags = flags};
  made.texel_bytes = channel_format_bytes(format);
  if (!made.texel_bytes) return channel_format_check(format);
  if (!is_valid_shape(extent, flags)) return cudaErrorInvalidValue;
  Extent size = array_size(&made);
  uint64_t bytes = size.width * size.height * size.depth * made.texel_bytes;
  made.allocation = allocation_create(ALLOCATION_ARRAY, device_current(), bytes, nullptr);
  if (!made.allocation) return cudaErrorMemoryAllocation;
  *array = allocate_zeroed(1, sizeof made);
  **array = made;
  handle_add(*array, HANDLE_ARRAY, device_current()->index);
  return cudaSuccess;
}

void array_destroy(Array *array) {
  HostStack stack;
  host_stack_capture(&stack);
  handle_remove(array);
  allocation_free(array->allocation, &stack);
  free(array);
}

static size_t halve(size_t size) { return size > 1 ? size / 2 : size; }

cudaError_t mipmap_create(Mipmap **mipmap, const ChannelFormat *format, Extent extent,
                          unsigned levels, unsigned flags) {
  if (!mipmap) return cudaErrorInvalidValue;
  Mipmap *made = allocate_zeroed(1, sizeof *made);
  bool depth_shrinks = !(flags & (cudaArrayLayered | cudaArrayCubemap));
  for (;;) {
    Array *level;
    cudaError_t error = array_create(&level, format, extent, flags);
    if (error) {
      mipmap_destroy(made);
      return error;
    }
    level->is_level = true;
    arrput(made->levels, level);
    bool smallest =
        extent.width <= 1 && extent.height <= 1 && (!depth_shrinks || extent.depth <= 1);
    if (smallest || arrlenu(made->levels) >= levels) break;
    extent = (Extent){halve(extent.width), halve(extent.height),
                      depth_shrinks ? halve(extent.depth) : extent.depth};
  }
  handle_add(made, HANDLE_MIPMAP, device_current()->index);
  *mipmap = made;
  return cudaSuccess;
}

void mipmap_destroy(Mipmap *mipmap) {
  for (size_t i = 0; i < arrlenu(mipmap->levels); i++) array_destroy(mipmap->levels[i]);
  arrfree(mipmap->levels);
  handle_remove(mipmap);
  free(mipmap);
}
