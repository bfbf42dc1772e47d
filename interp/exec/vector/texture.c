// The usual texture fetches, a warp at a time: one texture for all lanes, with one level and no
// cube faces. It does the plain handler's arithmetic in the same order, so the results are the
// same.
#include "interp/exec/ops/texture.h"
#include "interp/exec/access.h"
#include "interp/exec/vector/vector.h"

// Within this many texels of the origin, a coordinate in 256ths fits an integer.
static const f32 REACH = 0x1p22f;

typedef struct Sampler {
  Gang *gang;
  const Op *op;
  Texture texture;
  TextureFetch fetch;
  bool linear;
  const uint8_t *texels;
  u32 pitches[3]; // bytes, along each axis
} Sampler;

// Along one axis: the byte offsets of two neighbouring texels, and the weight of the second.
// The border's offset is negative.
typedef struct Spans {
  i32 offsets[2][WARP_SIZE];
  u32 weights[WARP_SIZE];
} Spans;

INLINE const u32 *warp_input(const Sampler *sampler, unsigned index, unsigned warp) {
  Register *source = gang_register(sampler->gang, op_input(sampler->op, index));
  return warp_of(lanes_of(sampler->gang, source), warp);
}

// The quotient may be one out either way.
INLINE i32 modulo(i32 index, i32 period) {
  i32 rest = index - (i32)__builtin_floorf((f32)index / (f32)period) * period;
  return rest < 0 ? rest + period : rest >= period ? rest - period : rest;
}

INLINE void place(const Sampler *sampler, unsigned axis, const i32 *indices, i32 step,
                  i32 *offsets) {
  i32 size = (i32)level_extent(sampler->texture.levels, axis);
  u32 pitch = sampler->pitches[axis];
  TextureAddressing mode = addressing_for(&sampler->texture, sampler->fetch, axis);
  if (mode == TEXTURE_WRAP || mode == TEXTURE_MIRROR) {
    i32 period = mode == TEXTURE_MIRROR ? 2 * size : size;
    FOR_WARP_LANES (i) {
      i32 index = modulo(indices[i] + step, period);
      offsets[i] = (i32)((u32)(index < size ? index : period - 1 - index) * pitch);
    }
    return;
  }
  FOR_WARP_LANES (i) {
    i32 index = indices[i] + step, nearest = index < 0 ? 0 : index < size ? index : size - 1;
    offsets[i] = mode == TEXTURE_BORDER && nearest != index ? -1 : (i32)((u32)nearest * pitch);
  }
}

// False if a lane's coordinate is out of reach.
static bool locate(const Sampler *sampler, unsigned axis, unsigned warp, Spans *spans) {
  const u32 *position = warp_input(sampler, TEXTURE_POSITION + axis, warp);
  i32 indices[WARP_SIZE], beyond[WARP_SIZE];
  if (sampler->fetch.integer_position) {
    place(sampler, axis, (const i32 *)position, 0, spans->offsets[0]);
    return true;
  }
  bool linear = sampler->linear, normalized = is_normalized(&sampler->texture, sampler->fetch);
  f32 scale = normalized ? (f32)level_extent(sampler->texture.levels, axis) : 1;
  FOR_WARP_LANES (i) {
    f32 coordinate = f32_of(position[i]) * scale;
    beyond[i] = __builtin_fabsf(coordinate) < REACH ? 0 : -1;
    f32 scaled = (beyond[i] ? 0 : coordinate) * 256, whole = __builtin_floorf(scaled);
    i32 fixed = (i32)whole + (linear ? (scaled - whole >= 0.5f) - 128 : 0);
    indices[i] = fixed >> 8;
    spans->weights[i] = fixed & 255;
  }
  place(sampler, axis, indices, 0, spans->offsets[0]);
  if (linear) place(sampler, axis, indices, 1, spans->offsets[1]);
  return !(sign_bits(beyond) & sampler->gang->active.warp[warp]);
}

INLINE void read_as(const Sampler *sampler, unsigned channel, unsigned bytes, const i32 *offsets,
                    u32 *values) {
  const uint8_t *first = sampler->texels + (size_t)channel * bytes;
  u32 stored[WARP_SIZE], border = border_channel(&sampler->texture, channel);
  for (unsigned i = 0; i < WARP_SIZE; i++)
    stored[i] = (u32)load_bits(first + (offsets[i] < 0 ? 0 : offsets[i]), bytes);
  FOR_WARP_LANES (i)
    values[i] = offsets[i] < 0 ? border : widen_channel(&sampler->texture, bytes, stored[i]);
}

static void read_channel(const Sampler *sampler, unsigned channel, const i32 *offsets,
                         u32 *values) {
  if (sampler->texture.channel_bytes == 4)
    read_as(sampler, channel, 4, offsets, values);
  else if (sampler->texture.channel_bytes == 2)
    read_as(sampler, channel, 2, offsets, values);
  else
    read_as(sampler, channel, 1, offsets, values);
}

// Each bit of the corner picks a side along its axis.
static void find_corner(const Sampler *sampler, const Spans *spans, unsigned corner, unsigned warp,
                        i32 *offsets) {
  const u32 *layers = warp_input(sampler, TEXTURE_LAYER, warp);
  u32 last = sampler->texture.levels->depth - 1, pitch = sampler->pitches[2];
  FOR_WARP_LANES (i) offsets[i] = (i32)((layers[i] < last ? layers[i] : last) * pitch);
  for (unsigned axis = 0; axis < sampler->fetch.dimensions; axis++) {
    const i32 *along = spans[axis].offsets[corner >> axis & 1];
    FOR_WARP_LANES (i) offsets[i] = (offsets[i] | along[i]) < 0 ? -1 : offsets[i] + along[i];
  }
}

static void blend(const Sampler *sampler, const Spans *spans, unsigned warp,
                  u32 (*channels)[GANG_LANES]) {
  unsigned count = sampler->texture.channels;
  f64 sums[4][WARP_SIZE];
  memset(sums, 0, count * sizeof sums[0]);
  for (unsigned corner = 0; corner < 1U << sampler->fetch.dimensions; corner++) {
    i32 offsets[WARP_SIZE];
    f32 weights[WARP_SIZE]; // three weights of eight bits make a product that is exact
    find_corner(sampler, spans, corner, warp, offsets);
    FOR_WARP_LANES (i) weights[i] = 1;
    for (unsigned axis = 0; axis < sampler->fetch.dimensions; axis++)
      FOR_WARP_LANES (i) weights[i] *= weight_of(spans[axis].weights[i], corner >> axis & 1);
    for (unsigned channel = 0; channel < count; channel++) {
      u32 values[WARP_SIZE];
      read_channel(sampler, channel, offsets, values);
      FOR_WARP_LANES (i)
        sums[channel][i] += (f64)weights[i] * (weights[i] > 0 ? f32_of(values[i]) : 0);
    }
  }
  for (unsigned channel = 0; channel < count; channel++)
    FOR_WARP_LANES (i) channels[channel][warp * WARP_SIZE + i] = f32_bits((f32)sums[channel][i]);
}

static bool sample_warp(const Sampler *sampler, unsigned warp, u32 (*channels)[GANG_LANES]) {
  Spans spans[3];
  for (unsigned axis = 0; axis < sampler->fetch.dimensions; axis++)
    if (!locate(sampler, axis, warp, &spans[axis])) return false;
  if (sampler->linear) {
    blend(sampler, spans, warp, channels);
    return true;
  }
  i32 offsets[WARP_SIZE];
  find_corner(sampler, spans, 0, warp, offsets);
  for (unsigned channel = 0; channel < sampler->texture.channels; channel++)
    read_channel(sampler, channel, offsets, &channels[channel][(size_t)warp * WARP_SIZE]);
  return true;
}

// False unless every texel that any lane could ask for may be read without a check.
static bool prepare(Sampler *sampler) {
  Gang *gang = sampler->gang;
  const Register *handle = gang_register(gang, op_input(sampler->op, TEXTURE_HANDLE));
  if (handle->form != FORM_UNIFORM || gang->block->observers) return false;
  for (unsigned axis = 0; axis < 3; axis++) {
    const Register *offset = gang_register(gang, op_input(sampler->op, TEXTURE_OFFSET + axis));
    if (offset->form != FORM_UNIFORM || offset->base) return false;
  }
  const Texture *texture = texture_in(find_object_quickly(gang, handle->base), handle->base);
  if (!texture || texture->level_count > 1 || texture->srgb) return false;
  if (sampler->fetch.by_gradient && texture->anisotropic) return false;

  const TextureLevel *level = texture->levels;
  u32 texel_size = (u32)texture->channels * texture->channel_bytes;
  u64 size = row_address(level, level->height - 1, level->depth - 1) - level->address +
             (u64)level->width * texel_size;
  const Object *object = find_object_quickly(gang, level->address);
  if (!level->width || size > INT32_MAX || !object || !object_allows(gang, object, ACCESS_READ) ||
      !object_holds(object, level->address, size))
    return false;
  sampler->texture = *texture;
  sampler->linear = filters_linearly(texture, sampler->fetch);
  sampler->texels = object->storage + (level->address - object->address);
  sampler->pitches[0] = texel_size;
  sampler->pitches[1] = (u32)level->row_pitch;
  sampler->pitches[2] = (u32)level->row_pitch * level->height;
  return true;
}

static const Op *fetch_texels(Gang *gang, const Op *op) {
  Sampler sampler = {
      .gang = gang, .op = op, .fetch = __builtin_bit_cast(TextureFetch, op->immediate)};
  alignas(CHUNK_BYTES) u32 channels[4][GANG_LANES];
  if (!prepare(&sampler)) return execute_texture_fetch(gang, op);
  FOR_EACH_BIT (warp, gang->active_warps) {
    if (!sample_warp(&sampler, warp, channels)) return execute_texture_fetch(gang, op);
  }
  for (unsigned channel = 0; channel < 4; channel++) {
    Register *target = gang_register(gang, op_output(op, channel));
    if (channel >= sampler.texture.channels) {
      gang_write_uniform(gang, target, 0);
      continue;
    }
    void *result = begin_result(gang, target);
    memcpy(result, channels[channel], gang->width * sizeof(u32));
    end_result(gang, target, result);
  }
  return op + 1;
}

Handler *texture_handler(const Op *op) {
  if (op->opcode != OP_texture_fetch) return nullptr;
  TextureFetch fetch = __builtin_bit_cast(TextureFetch, op->immediate);
  return fetch.cubemap || fetch.gather ? nullptr : fetch_texels;
}
