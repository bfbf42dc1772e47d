// Texture and surface objects. A handle is the device address of a Texture, which kernels sample.
#include "interp/code/texture.h"

#include "interp/base/containers.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/device/properties.h"
#include "runtime/device/unsupported.h"
#include "runtime/memory/array.h"
#include "runtime/stream/stream.h"

typedef struct cudaResourceDesc Resource;
typedef struct cudaTextureDesc Sampling;
typedef struct cudaResourceViewDesc ResourceView;

// What the object was made from, for the program to read back.
typedef struct Descriptors {
  Resource resource;
  Sampling sampling;
  ResourceView view;
  bool is_surface, has_view;
} Descriptors;

static cudaError_t set_format(Texture *texture, const ChannelFormat *format) {
  size_t bytes = channel_format_bytes(format);
  if (!bytes) return channel_format_check(format);
  texture->channel_bytes = (uint8_t)(format->x / 8);
  texture->channels = (uint8_t)(bytes / texture->channel_bytes);
  texture->kind = format->f == cudaChannelFormatKindSigned ? TEXEL_SIGNED : TEXEL_UNSIGNED;
  if (format->f == cudaChannelFormatKindFloat) texture->kind = TEXEL_FLOAT;
  return cudaSuccess;
}

static cudaError_t add_array(Texture *texture, const Array *array) {
  if (!handle_is(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
  if (texture->level_count == TEXTURE_MAX_LEVELS) return cudaErrorInvalidValue;
  Extent size = array_size(array);
  texture->levels[texture->level_count++] =
      (TextureLevel){array->allocation->object->address, (uint32_t)size.width,
                     (uint32_t)size.height, (uint32_t)size.depth, size.width * array->texel_bytes};
  return set_format(texture, &array->format);
}

static cudaError_t add_memory(Texture *texture, void *pointer, size_t width, size_t height,
                              size_t pitch) {
  if (!allocation_or_reservation_at(pointer) || !width || !height) return cudaErrorInvalidValue;
  if ((uint64_t)pointer % COMMON_PROPERTIES.textureAlignment)
    return call_fails(cudaErrorInvalidValue, "start the texture where an allocation starts",
                      "its memory is not aligned to %zu bytes", COMMON_PROPERTIES.textureAlignment);
  texture->levels[texture->level_count++] =
      (TextureLevel){(uint64_t)pointer, (uint32_t)width, (uint32_t)height, 1, pitch};
  return cudaSuccess;
}

static cudaError_t set_resource(Texture *texture, const Resource *resource) {
  cudaError_t error = cudaSuccess;
  switch (resource->resType) {
  case cudaResourceTypeArray: return add_array(texture, resource->res.array.array);
  case cudaResourceTypeMipmappedArray: {
    const Mipmap *mipmap = resource->res.mipmap.mipmap;
    if (!handle_is(mipmap, HANDLE_MIPMAP)) return cudaErrorInvalidResourceHandle;
    for (size_t i = 0; i < arrlenu(mipmap->levels) && !error; i++)
      error = add_array(texture, mipmap->levels[i]);
    return error;
  }
  case cudaResourceTypeLinear: {
    auto linear = resource->res.linear;
    if ((error = set_format(texture, &linear.desc))) return error;
    size_t width = linear.sizeInBytes / channel_format_bytes(&linear.desc);
    if (width > MAX_LINEAR_TEXELS) return cudaErrorInvalidValue;
    texture->linear_memory = true;
    return add_memory(texture, linear.devPtr, width, 1, linear.sizeInBytes);
  }
  case cudaResourceTypePitch2D: {
    auto pitched = resource->res.pitch2D;
    if ((error = set_format(texture, &pitched.desc))) return error;
    const int *limits = COMMON_PROPERTIES.maxTexture2DLinear;
    if (pitched.pitchInBytes % COMMON_PROPERTIES.texturePitchAlignment)
      return call_fails(cudaErrorInvalidValue, "allocate the rows with cudaMallocPitch",
                        "its pitch of %zu bytes is no multiple of %zu", pitched.pitchInBytes,
                        COMMON_PROPERTIES.texturePitchAlignment);
    if (pitched.width > (size_t)limits[0] || pitched.height > (size_t)limits[1] ||
        pitched.pitchInBytes > (size_t)limits[2] ||
        pitched.pitchInBytes < pitched.width * channel_format_bytes(&pitched.desc))
      return cudaErrorInvalidValue;
    return add_memory(texture, pitched.devPtr, pitched.width, pitched.height, pitched.pitchInBytes);
  }
  default: return cudaErrorInvalidValue;
  }
}

// The uncompressed view formats come in threes, of 1, 2 and 4 channels.
static cudaError_t set_view_format(Texture *texture, enum cudaResourceViewFormat format) {
  static const struct {
    TexelKind kind;
    uint8_t bytes;
  } families[] = {{TEXEL_UNSIGNED, 1}, {TEXEL_SIGNED, 1}, {TEXEL_UNSIGNED, 2}, {TEXEL_SIGNED, 2},
                  {TEXEL_UNSIGNED, 4}, {TEXEL_SIGNED, 4}, {TEXEL_FLOAT, 2},    {TEXEL_FLOAT, 4}};
  if (format == cudaResViewFormatNone) return cudaSuccess;
  unsigned index = format - cudaResViewFormatUnsignedChar1;
  if (index / 3 >= COUNT_OF(families))
    return report_unsupported("block-compressed textures", "use an uncompressed view format");
  unsigned texel_bytes = texture->channels * texture->channel_bytes;
  texture->kind = families[index / 3].kind;
  texture->channel_bytes = families[index / 3].bytes;
  texture->channels = (uint8_t)(1 << index % 3);
  return texture->channels * texture->channel_bytes == texel_bytes ? cudaSuccess
                                                                   : cudaErrorInvalidValue;
}

static cudaError_t set_view(Texture *texture, const Resource *resource, const ResourceView *view) {
  if (!view) return cudaSuccess;
  if (resource->resType > cudaResourceTypeMipmappedArray ||
      view->firstMipmapLevel > view->lastMipmapLevel ||
      view->lastMipmapLevel >= texture->level_count || view->firstLayer > view->lastLayer)
    return cudaErrorInvalidValue;
  const Array *array = resource->resType == cudaResourceTypeArray
                           ? resource->res.array.array
                           : resource->res.mipmap.mipmap->levels[0];
  uint64_t slices = array->flags & cudaArrayCubemap ? CUBE_FACES : 1;
  texture->level_count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
  for (uint32_t i = 0; i < texture->level_count; i++) {
    TextureLevel *level = &texture->levels[i];
    *level = texture->levels[view->firstMipmapLevel + i];
    if (!(array->flags & cudaArrayLayered)) continue;
    if ((view->lastLayer + 1ULL) * slices > level->depth) return cudaErrorInvalidValue;
    level->address += view->firstLayer * slices * level->height * level->row_pitch;
    level->depth = (uint32_t)((view->lastLayer - view->firstLayer + 1) * slices);
  }
  return set_view_format(texture, view->format);
}

static cudaError_t set_sampling(Texture *texture, const Sampling *sampling) {
  bool integer = texture->kind != TEXEL_FLOAT;
  bool normalizes = sampling->readMode == cudaReadModeNormalizedFloat;
  if (integer && normalizes && texture->channel_bytes == 4) return cudaErrorInvalidNormSetting;
  texture->read_as_normalized_float = integer && normalizes;
  texture->srgb = sampling->sRGB;
  if (texture->linear_memory) return cudaSuccess;

  texture->linear_filter = sampling->filterMode == cudaFilterModeLinear;
  texture->linear_level_filter = sampling->mipmapFilterMode == cudaFilterModeLinear;
  if (texture->linear_filter && integer && !normalizes) return cudaErrorInvalidFilterSetting;
  texture->normalized_coordinates = sampling->normalizedCoords;
  for (size_t i = 0; i < COUNT_OF(texture->addressing); i++) {
    enum cudaTextureAddressMode mode = sampling->addressMode[i];
    if ((unsigned)mode > cudaAddressModeBorder) return cudaErrorInvalidValue;
    static const TextureAddressing modes[] = {[cudaAddressModeWrap] = TEXTURE_WRAP,
                                              [cudaAddressModeClamp] = TEXTURE_CLAMP,
                                              [cudaAddressModeMirror] = TEXTURE_MIRROR,
                                              [cudaAddressModeBorder] = TEXTURE_BORDER};
    // Wrapping and mirroring exist only for normalised coordinates.
    bool applies = sampling->normalizedCoords || mode == cudaAddressModeBorder;
    applies &= !sampling->seamlessCubemap;
    texture->addressing[i] = applies ? modes[mode] : TEXTURE_CLAMP;
  }
  memcpy(texture->border, sampling->borderColor, sizeof texture->border);
  texture->seamless = sampling->seamlessCubemap;
  texture->anisotropic = sampling->maxAnisotropy > 1;
  texture->level_bias = sampling->mipmapLevelBias;
  texture->min_level = sampling->minMipmapLevelClamp;
  texture->max_level = sampling->maxMipmapLevelClamp;
  return cudaSuccess;
}

static cudaError_t publish(unsigned long long *handle, const Texture *texture,
                           Descriptors descriptors) {
  Allocation *allocation =
      allocation_create(ALLOCATION_DESCRIPTOR, device_current(), sizeof *texture, nullptr);
  if (!allocation) return cudaErrorMemoryAllocation;
  allocation->object->name = descriptors.is_surface ? "(a surface object)" : "(a texture object)";
  memcpy(allocation->object->storage, texture, sizeof *texture);
  allocation->details =
      memcpy(allocate_zeroed(1, sizeof descriptors), &descriptors, sizeof descriptors);
  *handle = allocation->object->address;
  return cudaSuccess;
}

static Allocation *find(unsigned long long handle, bool is_surface) {
  Allocation *allocation = allocation_at((void *)handle);
  bool found = allocation && allocation->kind == ALLOCATION_DESCRIPTOR &&
               allocation->object->address == handle && !allocation->free_is_queued &&
               ((Descriptors *)allocation->details)->is_surface == is_surface;
  return found ? allocation : nullptr;
}

// Programs destroy an object right after the launch that uses it, and GPUs let them.
static cudaError_t destroy(unsigned long long handle, bool is_surface) {
  if (!handle) return cudaSuccess;
  Allocation *allocation = find(handle, is_surface);
  if (!allocation) return cudaErrorInvalidValue;
  Operation operation = operation_begin(&FREE_OPERATION);
  operation.allocation = allocation_retain(allocation);
  allocation->free_is_queued = true;
  Task *task = task_create(&operation, 0);
  streams_submit_after_all(allocation->device, &task->work);
  work_release(&task->work);
  return cudaSuccess;
}

API(cudaCreateTextureObject, (cudaTextureObject_t *, handle), (const Resource *, resource),
    (const Sampling *, sampling), (const ResourceView *, view)) {
  if (!handle || !resource || !sampling) return cudaErrorInvalidValue;
  Texture texture = {.magic = TEXTURE_MAGIC};
  cudaError_t error = set_resource(&texture, resource) ?: set_view(&texture, resource, view);
  if (!error) error = set_sampling(&texture, sampling);
  Descriptors descriptors = {*resource, *sampling, view ? *view : (ResourceView){}, false, view};
  return error ?: publish(handle, &texture, descriptors);
}

API(cudaCreateSurfaceObject, (cudaSurfaceObject_t *, handle), (const Resource *, resource)) {
  if (!handle || !resource || resource->resType != cudaResourceTypeArray)
    return cudaErrorInvalidValue;
  Texture texture = {.magic = TEXTURE_MAGIC};
  return set_resource(&texture, resource)
             ?: publish(handle, &texture, (Descriptors){.resource = *resource, .is_surface = true});
}

API(cudaDestroyTextureObject, (cudaTextureObject_t, handle)) { return destroy(handle, false); }
API(cudaDestroySurfaceObject, (cudaSurfaceObject_t, handle)) { return destroy(handle, true); }

static const Descriptors *descriptors_of(unsigned long long handle, bool is_surface) {
  const Allocation *allocation = find(handle, is_surface);
  return allocation ? allocation->details : nullptr;
}

API(cudaGetTextureObjectResourceDesc, (Resource *, resource), (cudaTextureObject_t, handle)) {
  const Descriptors *given = descriptors_of(handle, false);
  return given ? API_RESULT(resource, given->resource) : cudaErrorInvalidValue;
}

API(cudaGetTextureObjectTextureDesc, (Sampling *, sampling), (cudaTextureObject_t, handle)) {
  const Descriptors *given = descriptors_of(handle, false);
  return given ? API_RESULT(sampling, given->sampling) : cudaErrorInvalidValue;
}

API(cudaGetTextureObjectResourceViewDesc, (ResourceView *, view), (cudaTextureObject_t, handle)) {
  const Descriptors *given = descriptors_of(handle, false);
  return given && given->has_view ? API_RESULT(view, given->view) : cudaErrorInvalidValue;
}

API(cudaGetSurfaceObjectResourceDesc, (Resource *, resource), (cudaSurfaceObject_t, handle)) {
  const Descriptors *given = descriptors_of(handle, true);
  return given ? API_RESULT(resource, given->resource) : cudaErrorInvalidValue;
}
