// Gathers accesses into memory requests.
#include "interp/observe/profile/request.h"

#include "interp/observe/profile/cost.h"

static uint64_t address_in(const Access *access, unsigned lane) {
  return access->object->address + access_offset(access, lane);
}

static void list_lanes(MemoryRequest *request, const Access *access) {
  if (!access->row_shift) {
    FOR_EACH_LANE (lane, &access->lanes) request->addresses[lane] = address_in(access, lane);
    return;
  }
  uint64_t stride = (uint64_t)access->stride;
  for (LaneRange range = {}; access_next_range(access, &range);) {
    uint64_t first = access->object->address + range.offset;
    for (size_t i = 0; i < range.count; i++)
      request->addresses[range.first + i] = first + i * stride;
  }
}

static void list_warp(MemoryRequest *request, unsigned warp) {
  for (unsigned lane = warp * WARP_SIZE; lane < (warp + 1) * WARP_SIZE; lane++)
    request->addresses[lane] = request->start + lane * request->stride;
}

void request_begin(MemoryRequest *request, const Gang *gang, const Access *access, Counts *counts) {
  request->gang = gang;
  request->op = access->op;
  request->counts = counts;
  request->shared = access->object->kind == OBJECT_SHARED;
  request->is_remote = is_remote_shared(gang->block, access->object);
  request->lanes = access->lanes;
  request->size = access->size;
  request->alignment = access->alignment < WIDEST_ACCESS ? access->alignment : WIDEST_ACCESS;
  request->is_listed = access->row_shift != WHOLE_GANG;
  if (request->is_listed) {
    list_lanes(request, access);
  } else {
    request->start = address_in(access, 0);
    request->stride = (uint64_t)access->stride;
  }
}

// Whether every lane goes on where it left off, within one aligned vector.
static bool widens(const MemoryRequest *request, const Access *access) {
  if (!access->alignment || request->size + access->size > request->alignment ||
      !mask_equals(request->lanes, access->lanes))
    return false;
  FOR_EACH_LANE (lane, &access->lanes) {
    uint64_t address =
        request->is_listed ? request->addresses[lane] : request->start + lane * request->stride;
    if (address_in(access, lane) != address + request->size) return false;
  }
  return true;
}

static bool adds_lanes(const MemoryRequest *request, const Access *access) {
  return request->op == access->op && request->size == access->size &&
         mask_is_empty(mask_and(request->lanes, access->lanes));
}

bool request_absorb(MemoryRequest *request, const Gang *gang, const Access *access) {
  if (request->gang != gang || request->shared != (access->object->kind == OBJECT_SHARED) ||
      request->is_remote != is_remote_shared(gang->block, access->object))
    return false;
  if (widens(request, access)) {
    request->size += access->size;
    return true;
  }
  if (!adds_lanes(request, access)) return false;
  for (unsigned warp = 0; !request->is_listed && warp < GANG_WARPS; warp++)
    if (request->lanes.warp[warp]) list_warp(request, warp);
  request->is_listed = true;
  request->lanes = mask_or(request->lanes, access->lanes);
  list_lanes(request, access);
  return true;
}

// Whether neighbouring lanes touch neighbouring elements, or the same, each in one instruction.
static bool is_dense(const MemoryRequest *request) {
  uint64_t size = request->size;
  return !request->is_listed && (!request->stride || request->stride == size) &&
         size <= WIDEST_ACCESS && __builtin_popcountll(size) == 1 && request->start % size == 0;
}

static void count_warp(MemoryRequest *request, unsigned warp) {
  // These go over the network between multiprocessors, whose costs are not published.
  if (request->is_remote) {
    request->counts->remote_shared_requests++;
    return;
  }
  uint32_t lanes = request->lanes.warp[warp];
  unsigned first = (unsigned)__builtin_ctz(lanes);
  unsigned last = WARP_SIZE - 1 - (unsigned)__builtin_clz(lanes);
  if (is_dense(request) && (unsigned)__builtin_popcount(lanes) == last - first + 1) {
    count_dense_request(request->counts, request->shared,
                        request->start + (warp * WARP_SIZE + first) * request->stride,
                        (last - first) * request->stride + request->size);
    return;
  }
  if (!request->is_listed) list_warp(request, warp);
  (request->shared ? count_shared_request : count_global_request)(
      request->counts, request->addresses + (size_t)warp * WARP_SIZE, lanes, request->size);
}

void request_count(MemoryRequest *request) {
  for (unsigned warp = 0; request->gang && warp < GANG_WARPS; warp++)
    if (request->lanes.warp[warp]) count_warp(request, warp);
  request->gang = nullptr;
}
