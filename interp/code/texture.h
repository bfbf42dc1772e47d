// What a texture or surface handle points to. The host fills it in; kernels only read it.
#pragma once

#include <stdint.h>

typedef enum TexelKind : uint8_t { TEXEL_SIGNED, TEXEL_UNSIGNED, TEXEL_FLOAT } TexelKind;

typedef enum TextureAddressing : uint8_t {
  TEXTURE_WRAP,
  TEXTURE_CLAMP,
  TEXTURE_MIRROR,
  TEXTURE_BORDER
} TextureAddressing;

typedef struct TextureLevel {
  uint64_t address;              // the device address of texel (0,0,0)
  uint32_t width, height, depth; // at least 1; depth counts layers, times 6 for a cubemap
  uint64_t row_pitch;            // bytes; a slice is height rows
} TextureLevel;

enum { TEXTURE_MAX_LEVELS = 17 };
static const uint32_t TEXTURE_MAGIC = 0x78657463;

// A handle is the device address of one of these, so a stale or wild handle is a memory fault.
typedef struct Texture {
  uint32_t magic;
  TexelKind kind;
  uint8_t channels, channel_bytes;
  bool linear_memory; // fetched by index: out of range reads as zero
  bool normalized_coordinates, read_as_normalized_float, srgb;
  bool linear_filter, linear_level_filter;
  bool seamless, anisotropic;
  TextureAddressing addressing[3];
  float border[4];
  float level_bias, min_level, max_level;
  uint32_t level_count;
  TextureLevel levels[TEXTURE_MAX_LEVELS];
} Texture;
