// Finds the description behind a texture or surface handle, answers questions about it, and turns a
// surface's coordinates into addresses.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/ops/texture.h"

const Texture *look_up_texture(Gang *gang, const Op *op, unsigned lane, uint64_t handle) {
  const Object *object = memory_find(handle);
  const Texture *texture = texture_in(object, handle);
  if (texture) return texture;
  bool destroyed = object && object->freed && object->address == handle;
  Finding finding =
      gang_finding(gang, op, lane, destroyed ? FINDING_USE_AFTER_FREE : FINDING_INVALID_ADDRESS);
  finding.message =
      format_string("thread " DIM3_FORMAT " uses the texture or surface object %#llx, which %s",
                    DIM3_FIELDS(finding.thread), (unsigned long long)handle,
                    destroyed ? "was destroyed" : "was never created");
  finding.advice = "check that creating the object succeeded, and destroy it only after the kernel";
  gang_fail(gang, op, &finding, FAULT_ILLEGAL_ADDRESS);
  return nullptr;
}

static uint32_t answer(const Texture *texture, TextureQuery query, uint64_t level_index) {
  const TextureLevel *level =
      &texture->levels[level_index < texture->level_count ? level_index : 0];
  switch (query) {
  case QUERY_WIDTH: return level->width;
  case QUERY_HEIGHT: return level->height;
  case QUERY_DEPTH: return level->depth;
  case QUERY_LEVEL_COUNT: return texture->level_count;
  case QUERY_NORMALIZED: return texture->normalized_coordinates;
  default: return texture->linear_filter;
  }
}

const Op *execute_texture_query(Gang *gang, const Op *op) {
  uint64_t answers[GANG_LANES];
  TextureFinder finder = {};
  FOR_EACH_LANE (lane, &gang->active) {
    const Texture *texture = find_texture(gang, op, lane, gang_input(gang, op, 0, lane), &finder);
    if (!texture) return nullptr;
    answers[lane] = answer(texture, (TextureQuery)op->immediate, gang_input(gang, op, 1, lane));
  }
  gang_output(gang, op, 0, answers);
  return op + 1;
}

static const Op *fail_on_surface(Gang *gang, const Op *op, unsigned lane, const int64_t place[3],
                                 const int64_t extent[3], bool misaligned) {
  Finding finding =
      gang_finding(gang, op, lane, misaligned ? FINDING_MISALIGNED : FINDING_OUT_OF_BOUNDS);
  finding.message = format_string("thread " DIM3_FORMAT " uses %u bytes at (%lld,%lld,%lld) of a "
                                  "surface of %lld bytes by %lld by %lld",
                                  DIM3_FIELDS(finding.thread),
                                  __builtin_bit_cast(SurfaceAccess, op->immediate).size,
                                  (long long)place[0], (long long)place[1], (long long)place[2],
                                  (long long)extent[0], (long long)extent[1], (long long)extent[2]);
  finding.advice = misaligned
                       ? "a surface's x coordinate counts bytes: multiply it by the element's size"
                       : "keep the coordinates in range, or pass another boundary mode";
  return gang_fail_unless_kept_going(gang, op, &finding,
                                     misaligned ? FAULT_MISALIGNED : FAULT_ILLEGAL_ADDRESS);
}

const Op *execute_surface_address(Gang *gang, const Op *op) {
  SurfaceAccess access = __builtin_bit_cast(SurfaceAccess, op->immediate);
  uint64_t addresses[GANG_LANES], in_range[GANG_LANES];
  TextureFinder finder = {};
  FOR_EACH_LANE (lane, &gang->active) {
    const Texture *surface = find_texture(gang, op, lane, gang_input(gang, op, 0, lane), &finder);
    if (!surface) return nullptr;
    const TextureLevel *level = surface->levels;
    int64_t extent[] = {(int64_t)level->width * surface->channels * surface->channel_bytes,
                        level->height, level->depth};
    int64_t place[3], nearest[3];
    in_range[lane] = true;
    for (size_t axis = 0; axis < 3; axis++) {
      int64_t step = axis ? 1 : access.size, last = (extent[axis] / step - 1) * step;
      place[axis] = (int32_t)gang_input(gang, op, 1 + axis, lane);
      nearest[axis] = place[axis] > last ? last : place[axis];
      if (nearest[axis] < 0) nearest[axis] = 0;
      in_range[lane] &= place[axis] >= 0 && place[axis] <= last;
    }
    bool misaligned = place[0] % access.size != 0;
    if (misaligned || (!in_range[lane] && access.boundary == BOUNDARY_TRAP)) {
      if (!fail_on_surface(gang, op, lane, place, extent, misaligned)) return nullptr;
      in_range[lane] = false;
    }
    addresses[lane] =
        row_address(level, (uint64_t)nearest[1], (uint64_t)nearest[2]) + (uint64_t)nearest[0];
  }
  gang_output(gang, op, 0, addresses);
  gang_output(gang, op, 1, in_range);
  return op + 1;
}
