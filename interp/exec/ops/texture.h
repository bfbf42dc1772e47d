// What the operations on textures and on surfaces share.
#pragma once

#include "interp/code/arithmetic.h"
#include "interp/code/sampling.h"
#include "interp/code/texture.h"
#include "interp/exec/gang.h"

// The description behind a handle, given the object at that address, if any. Else null.
static inline const Texture *texture_in(const Object *object, uint64_t handle) {
  if (!object || handle % alignof(Texture) || !object_holds(object, handle, sizeof(Texture)))
    return nullptr;
  const Texture *texture = (const Texture *)(object->storage + (handle - object->address));
  return texture->magic == TEXTURE_MAGIC ? texture : nullptr;
}

// Null after reporting a handle that is stale or wild; the handler must then return null.
const Texture *look_up_texture(Gang *gang, const Op *op, unsigned lane, uint64_t handle);

// The last handle looked up, which the next lane nearly always shares.
typedef struct TextureFinder {
  uint64_t handle;
  const Texture *texture;
} TextureFinder;

static inline const Texture *find_texture(Gang *gang, const Op *op, unsigned lane, uint64_t handle,
                                          TextureFinder *finder) {
  if (!finder->texture || finder->handle != handle)
    *finder = (TextureFinder){handle, look_up_texture(gang, op, lane, handle)};
  return finder->texture;
}

static inline uint64_t row_address(const TextureLevel *level, uint64_t row, uint64_t slice) {
  return level->address + (slice * level->height + row) * level->row_pitch;
}

static inline u32 level_extent(const TextureLevel *level, unsigned axis) {
  return axis == 0 ? level->width : axis == 1 ? level->height : level->depth;
}

static inline bool reads_floats(const Texture *texture) {
  return texture->kind == TEXEL_FLOAT || texture->read_as_normalized_float;
}

static inline bool is_normalized(const Texture *texture, TextureFetch fetch) {
  if (fetch.integer_position || texture->linear_memory) return false;
  return texture->normalized_coordinates || texture->level_count > 1 || fetch.cubemap;
}

static inline bool filters_linearly(const Texture *texture, TextureFetch fetch) {
  return texture->linear_filter && reads_floats(texture) && !texture->linear_memory &&
         !fetch.integer_position;
}

// Wrapping and mirroring work on normalised coordinates only.
static inline TextureAddressing addressing_for(const Texture *texture, TextureFetch fetch,
                                               unsigned axis) {
  if (texture->linear_memory) return TEXTURE_BORDER;
  TextureAddressing mode = fetch.cubemap ? TEXTURE_CLAMP : texture->addressing[axis];
  return mode == TEXTURE_BORDER || is_normalized(texture, fetch) ? mode : TEXTURE_CLAMP;
}

// The border's floats stand for their bits when the texture is read as integers.
static inline u32 border_channel(const Texture *texture, unsigned channel) {
  return texture->linear_memory ? 0 : f32_bits(texture->border[channel]);
}

// What a fetch gives for a stored channel of that many bytes, before any sRGB conversion.
[[gnu::always_inline]] static inline u32 widen_channel(const Texture *texture, unsigned bytes,
                                                       u32 bits) {
  if (bytes == 4) return bits;
  if (texture->kind == TEXEL_FLOAT) return f32_bits(widen_f16(bits));
  bool is_signed = texture->kind == TEXEL_SIGNED;
  unsigned spare = 32 - 8 * bytes;
  i32 number = is_signed ? (i32)(bits << spare) >> spare : (i32)bits;
  if (!texture->read_as_normalized_float) return (u32)number;
  f32 value = (f32)number / (f32)(i32)(UINT32_MAX >> spare >> is_signed);
  return f32_bits(value < -1 ? -1 : value);
}

// Of one of two neighbours, when the second weighs so many 256ths.
static inline f32 weight_of(unsigned weight, unsigned side) {
  return (f32)(i32)(side ? weight : 256 - weight) / 256;
}
