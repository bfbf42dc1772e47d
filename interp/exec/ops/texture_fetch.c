// Samples a texture as the programming guide's "Texture Fetching" describes: the address modes,
// then a nearest or linear filter whose weights have eight bits, within and between mipmap levels.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/access.h"
#include "interp/exec/ops/texture.h"

#include <math.h>
#include <string.h>

// The bits of four channels: floats, unless the texture holds integers that are read as they are.
typedef u32 Texel __attribute__((ext_vector_type(4)));
typedef f32 Floats __attribute__((ext_vector_type(4)));
typedef f64 Doubles __attribute__((ext_vector_type(4)));

// The fetch of each lane in turn. A cubemap's becomes one on a face, which is a layer.
typedef struct Sample {
  Gang *gang;
  const Op *op;
  unsigned lane;
  const u64 (*inputs)[GANG_LANES]; // by TextureInput
  const Texture *texture;
  const Object *texels; // once a checked read has shown that they can be read directly
  TextureFetch fetch;
  unsigned dimensions;
  bool normalized;
  bool seamless; // a filter at the edge of a cube's face reaches onto the next
  f64 position[3];
  i32 offset[3];
  u32 slice;
  bool failed;
} Sample;

static f32 from_srgb(f32 value) {
  return value <= 0.04045f ? value / 12.92f : (f32)pow((value + 0.055) / 1.055, 2.4);
}

static u32 decode_channel(const Texture *texture, unsigned channel, u32 bits) {
  bits = widen_channel(texture, texture->channel_bytes, bits);
  bool is_colour = texture->srgb && texture->read_as_normalized_float && channel < 3;
  return is_colour ? f32_bits(from_srgb(f32_of(bits))) : bits;
}

// -1 stands for the border.
static i64 bring_inside(const Sample *sample, unsigned axis, i64 index, i64 size) {
  TextureAddressing mode = addressing_for(sample->texture, sample->fetch, axis);
  if (mode == TEXTURE_BORDER) return -1;
  if (mode == TEXTURE_CLAMP) return index < 0 ? 0 : size - 1;
  i64 period = mode == TEXTURE_MIRROR ? 2 * size : size;
  index = (index % period + period) % period;
  return index < size ? index : period - 1 - index;
}

static i64 apply_addressing(const Sample *sample, unsigned axis, i64 index, i64 size) {
  return index >= 0 && index < size ? index : bring_inside(sample, axis, index, size);
}

static const uint8_t *read_checked(Sample *sample, u64 address, size_t size, uint8_t *buffer) {
  Gang *gang = sample->gang;
  sample->failed =
      sample->failed || !gang_read(gang, sample->op, sample->lane, address, buffer, size);
  if (sample->failed) return memset(buffer, 0, size);
  if (!gang->block->observers) sample->texels = memory_find(address);
  return buffer;
}

[[gnu::always_inline]] static inline Texel read_texel(Sample *sample, const TextureLevel *level,
                                                      i64 x, i64 y, i64 z) {
  const Texture *texture = sample->texture;
  Texel texel = {};
  if ((x | y | z) < 0) {
    for (unsigned i = 0; i < texture->channels; i++) texel[i] = border_channel(texture, i);
    return texel;
  }
  size_t width = texture->channel_bytes, size = texture->channels * width;
  u64 address = row_address(level, (u64)y, (u64)z) + (u64)x * size;
  uint8_t buffer[sizeof texel];
  const Object *texels = sample->texels;
  const uint8_t *bytes = texels && object_holds(texels, address, size)
                             ? texels->storage + (address - texels->address)
                             : read_checked(sample, address, size, buffer);
#pragma unroll
  for (unsigned i = 0; i < 4; i++) {
    if (i == texture->channels) break;
    u32 bits = (u32)load_bits(bytes + i * width, (unsigned)width);
    texel[i] = width == 4 ? bits : decode_channel(texture, i, bits);
  }
  return texel;
}

// Splits a coordinate into a texel's index and, in 256ths, the weight of the next texel.
static i64 split_coordinate(f64 coordinate, bool linear, unsigned *weight) {
  if (!(fabs(coordinate) < 0x1p40))
    coordinate = isnan(coordinate) ? 0 : copysign(0x1p40, coordinate);
  f64 scaled = linear ? (coordinate - 0.5) * 256 + 0.5 : coordinate * 256;
  i64 fixed = (i64)scaled - ((f64)(i64)scaled > scaled);
  *weight = linear ? fixed & 255 : 0;
  return fixed >> 8;
}

// Along one axis: two neighbouring texels, and the weight of the second.
typedef struct TexelPair {
  i64 index[2];
  unsigned weight;
} TexelPair;

[[gnu::always_inline]] static inline TexelPair
locate(const Sample *sample, const TextureLevel *level, unsigned axis, bool linear) {
  if (axis >= sample->dimensions) return (TexelPair){.index = {axis == 2 ? sample->slice : 0}};
  u32 size = level_extent(level, axis);
  f64 coordinate = sample->position[axis];
  if (sample->normalized) coordinate = (f32)(coordinate * size);
  TexelPair span = {};
  i64 first = split_coordinate(coordinate, linear, &span.weight) + sample->offset[axis];
  if (linear && sample->seamless) return (TexelPair){{first, first + 1}, span.weight};
  span.index[0] = apply_addressing(sample, axis, first, size);
  if (linear) span.index[1] = apply_addressing(sample, axis, first + 1, size);
  return span;
}

#define AS_DOUBLES(texel) __builtin_convertvector(__builtin_bit_cast(Floats, texel), Doubles)
#define AS_TEXEL(doubles) __builtin_bit_cast(Texel, __builtin_convertvector(doubles, Floats))

typedef struct FacePoint {
  unsigned face;
  f64 s, t; // from 0 to 1
} FacePoint;

// The largest coordinate picks the face, and the other two the place on it.
static FacePoint project_onto_face(const f64 direction[3]) {
  f64 x = direction[0], y = direction[1], z = direction[2];
  unsigned axis = fabs(x) > fabs(y) && fabs(x) > fabs(z) ? 0 : fabs(y) > fabs(z) ? 1 : 2;
  f64 major = direction[axis], sign = major < 0 ? -1 : 1;
  f64 s = axis == 0 ? -sign * z : axis == 1 ? x : sign * x, t = axis == 1 ? sign * z : -y;
  return (FacePoint){2 * axis + (major < 0), (s / fabs(major) + 1) / 2, (t / fabs(major) + 1) / 2};
}

// A texel of a cube's face, or one just past an edge. Past a corner there is none, and the mean of
// the three that meet there stands for it.
static Texel read_around_cube(Sample *sample, const TextureLevel *level, i64 x, i64 y) {
  i64 size = level->width;
  i64 inner_x = apply_addressing(sample, 0, x, size),
      inner_y = apply_addressing(sample, 1, y, size);
  if (x != inner_x && y != inner_y)
    return AS_TEXEL((AS_DOUBLES(read_around_cube(sample, level, inner_x, y)) +
                     AS_DOUBLES(read_around_cube(sample, level, x, inner_y)) +
                     AS_DOUBLES(read_around_cube(sample, level, inner_x, inner_y))) /
                    3);
  f64 s = (f64)(2 * x + 1) / (f64)size - 1, t = (f64)(2 * y + 1) / (f64)size - 1;
  f64 directions[6][3] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                          {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
  FacePoint point = project_onto_face(directions[sample->slice % 6]);
  return read_texel(sample, level, (i64)(point.s * (f64)size), (i64)(point.t * (f64)size),
                    sample->slice / 6 * 6 + point.face);
}

[[gnu::always_inline]] static inline Texel read_neighbour(Sample *sample, const TextureLevel *level,
                                                          i64 x, i64 y, i64 z) {
  return sample->seamless ? read_around_cube(sample, level, x, y)
                          : read_texel(sample, level, x, y, z);
}

static Texel filter_level(Sample *sample, const TextureLevel *level) {
  bool linear = filters_linearly(sample->texture, sample->fetch);
  TexelPair x = locate(sample, level, 0, linear), y = locate(sample, level, 1, linear);
  TexelPair z = locate(sample, level, 2, linear);
  if (!linear) return read_texel(sample, level, x.index[0], y.index[0], z.index[0]);
  Doubles sums = 0;
  for (unsigned k = 0; k <= !!z.weight; k++)
    for (unsigned j = 0; j <= !!y.weight; j++)
      for (unsigned i = 0; i <= !!x.weight; i++)
        sums += (f64)weight_of(x.weight, i) * weight_of(y.weight, j) * weight_of(z.weight, k) *
                AS_DOUBLES(read_neighbour(sample, level, x.index[i], y.index[j], z.index[k]));
  return AS_TEXEL(sums);
}

// The order is counter-clockwise from the lower left, where rows count downward.
static Texel gather(Sample *sample) {
  const TextureLevel *level = sample->texture->levels;
  TexelPair x = locate(sample, level, 0, true), y = locate(sample, level, 1, true);
  Texel gathered = {};
  for (unsigned i = 0; i < 4; i++)
    gathered[i] = read_neighbour(sample, level, x.index[i == 1 || i == 2], y.index[i < 2],
                                 sample->slice)[sample->fetch.gathered_channel];
  return gathered;
}

static f32 float_input(const Sample *sample, unsigned index) {
  return f32_of(sample->inputs[index][sample->lane]);
}

// The logarithm of how many texels the longer gradient spans.
static f64 level_from_gradients(const Sample *sample) {
  const TextureLevel *base = sample->texture->levels;
  f64 longest = 0, major = 0;
  for (unsigned axis = 0; axis < 3; axis++)
    major = fmax(major, fabs(float_input(sample, TEXTURE_POSITION + axis)));
  for (unsigned first = TEXTURE_GRADIENT_X; first <= TEXTURE_GRADIENT_Y; first += 3) {
    f64 square = 0;
    for (unsigned axis = 0; axis < sample->fetch.dimensions; axis++) {
      f64 scale = sample->fetch.cubemap ? base->width / (2 * major)
                  : sample->normalized  ? level_extent(base, axis)
                                        : 1;
      f64 span = float_input(sample, first + axis) * scale;
      square += span * span;
    }
    longest = fmax(longest, square);
  }
  return log2(longest) / 2;
}

static Texel filter_levels(Sample *sample) {
  const Texture *texture = sample->texture;
  if (texture->level_count <= 1) return filter_level(sample, texture->levels);
  f64 level =
      sample->fetch.by_gradient ? level_from_gradients(sample) : float_input(sample, TEXTURE_LEVEL);
  level = fmin(fmax(level + texture->level_bias, texture->min_level), texture->max_level);
  level = fmin(fmax(level, 0), texture->level_count - 1);
  unsigned weight;
  i64 first =
      split_coordinate(level + 0.5, texture->linear_level_filter && reads_floats(texture), &weight);
  Texel finer = filter_level(sample, &texture->levels[first]);
  if (!weight) return finer;
  Texel coarser = filter_level(sample, &texture->levels[first + 1]);
  return AS_TEXEL((f64)weight_of(weight, 0) * AS_DOUBLES(finer) +
                  (f64)weight_of(weight, 1) * AS_DOUBLES(coarser));
}

static void read_position(Sample *sample) {
  const Texture *texture = sample->texture;
  TextureFetch fetch = sample->fetch;
  sample->slice = 0;
  sample->dimensions = fetch.dimensions;
  sample->normalized = is_normalized(texture, fetch);
  for (unsigned axis = 0; axis < fetch.dimensions; axis++) {
    u64 bits = sample->inputs[TEXTURE_POSITION + axis][sample->lane];
    sample->position[axis] = fetch.integer_position ? (f64)i32_of(bits) : f32_of(bits);
    sample->offset[axis] = i32_of(sample->inputs[TEXTURE_OFFSET + axis][sample->lane]);
  }
  u32 faces = fetch.cubemap ? 6 : 1;
  if (fetch.layered && texture->levels->depth >= faces) {
    u32 layers = texture->levels->depth / faces;
    u32 layer = (u32)sample->inputs[TEXTURE_LAYER][sample->lane];
    sample->slice = (layer < layers ? layer : layers - 1) * faces;
  }
  sample->seamless = fetch.cubemap && texture->seamless;
  if (!fetch.cubemap) return;
  FacePoint point = project_onto_face(sample->position);
  sample->position[0] = point.s;
  sample->position[1] = point.t;
  sample->slice += point.face;
  sample->dimensions = 2;
}

// NVIDIA does not say which texels its filter takes.
static const Op *refuse_anisotropy(const Sample *sample) {
  Finding finding = gang_finding(sample->gang, sample->op, sample->lane, FINDING_UNSUPPORTED);
  finding.message = format_string("cusim does not support anisotropic texture filtering");
  finding.advice = "set the texture's maxAnisotropy to 1";
  return gang_fail(sample->gang, sample->op, &finding, FAULT_UNSUPPORTED);
}

const Op *execute_texture_fetch(Gang *gang, const Op *op) {
  u64 inputs[TEXTURE_INPUT_COUNT][GANG_LANES], channels[4][GANG_LANES];
  for (unsigned i = 0; i < op->input_count; i++) gang_read_lanes(gang, op_input(op, i), inputs[i]);
  TextureFinder finder = {};
  Sample sample = {.gang = gang,
                   .op = op,
                   .inputs = inputs,
                   .fetch = __builtin_bit_cast(TextureFetch, op->immediate)};
  FOR_EACH_BIT (warp, gang->active_warps)
    FOR_EACH_BIT (bit, gang->active.warp[warp]) {
      unsigned lane = sample.lane = warp * WARP_SIZE + bit;
      sample.texture = find_texture(gang, op, lane, inputs[TEXTURE_HANDLE][lane], &finder);
      if (!sample.texture) return nullptr;
      if (sample.fetch.by_gradient && sample.texture->anisotropic)
        return refuse_anisotropy(&sample);
      read_position(&sample);
      Texel texel = sample.fetch.gather ? gather(&sample) : filter_levels(&sample);
      if (sample.failed) return nullptr;
      for (unsigned i = 0; i < 4; i++) channels[i][lane] = texel[i];
    }
  for (unsigned i = 0; i < 4; i++) gang_output(gang, op, i, channels[i]);
  return op + 1;
}
