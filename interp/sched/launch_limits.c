// Tries a launch against each limit in turn.
#include "interp/sched/launch_limits.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/launch.h"
#include "interp/sched/device.h"

#include <inttypes.h>
#include <sys/param.h>

#define BROKEN(kind, advice, ...) ((BrokenLimit){kind, format_string(__VA_ARGS__), advice})

uint32_t most_block_threads(const Kernel *kernel, const Program *program) {
  uint32_t threads = MIN(MAX_BLOCK_THREADS, device_resident_warps(program) * WARP_SIZE);
  return kernel->max_threads ? MIN(threads, kernel->max_threads) : threads;
}

static BrokenLimit check_sizes(const char *name, Dim3 size, Dim3 most, const char *advice) {
  uint32_t sizes[] = {size.x, size.y, size.z}, limits[] = {most.x, most.y, most.z};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    if (!sizes[i])
      return BROKEN(LIMIT_OF_SHAPE,
                    "round a division up, as in (n + threads - 1) / threads, and skip the launch "
                    "when there is no work",
                    "%s.%c is 0", name, "xyz"[i]);
    if (sizes[i] > limits[i])
      return BROKEN(LIMIT_OF_SHAPE, advice, "%s.%c is %u, over the limit of %u", name, "xyz"[i],
                    sizes[i], limits[i]);
  }
  return (BrokenLimit){};
}

static const char FEWER_THREADS[] =
    "use smaller blocks and more of them; the grid comes first in <<<grid, block>>>";

static BrokenLimit check_grid(const LaunchRequest *request) {
  return check_sizes("gridDim", request->grid, (Dim3){INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT},
                     request->grid.x > INT32_MAX
                         ? "check whether the number of blocks is negative or has overflowed"
                         : "put the long dimension along x, or let each block loop over several");
}

static BrokenLimit check_block(const LaunchRequest *request) {
  return check_sizes(
      "blockDim", request->block, (Dim3){MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH},
      dim3_volume(request->block) > MAX_BLOCK_THREADS ? FEWER_THREADS
                                                      : "put the long dimension along x or y");
}

static BrokenLimit check_threads(const LaunchRequest *request) {
  uint64_t threads = dim3_volume(request->block);
  uint32_t bound = request->kernel->max_threads;
  if (threads > MAX_BLOCK_THREADS)
    return BROKEN(LIMIT_OF_SHAPE, FEWER_THREADS,
                  "a block has %" PRIu64 " threads, over the limit of %d", threads,
                  MAX_BLOCK_THREADS);
  if (bound && threads > bound)
    return BROKEN(LIMIT_OF_KERNEL, "use smaller blocks, or raise the kernel's __launch_bounds__",
                  "a block has %" PRIu64 " threads, over the kernel's __launch_bounds__ of %u",
                  threads, bound);
  return (BrokenLimit){};
}

static BrokenLimit check_shared(const LaunchRequest *request) {
  uint32_t fixed = program_shared_bytes(request->program), allowed = request->allowed_dynamic_bytes;
  uint64_t dynamic = request->dynamic_shared_bytes;
  unsigned most = device_part()->block_shared_bytes;
  if (dynamic > allowed && dynamic > most - MIN(fixed, most))
    return BROKEN(LIMIT_OF_KERNEL, "use smaller tiles, or keep a part of the data in global memory",
                  "a block has %" PRIu64 " bytes of dynamic shared memory and %u of static, over "
                  "the device's limit of %u in all",
                  dynamic, fixed, most);
  bool is_default = (uint64_t)allowed + fixed == BLOCK_SHARED_BYTES;
  if (dynamic > allowed && is_default)
    return BROKEN(LIMIT_OF_KERNEL,
                  "first call cudaFuncSetAttribute(kernel, "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)",
                  "a block has %" PRIu64 " bytes of dynamic shared memory and %u of static, over "
                  "the default limit of %d in all",
                  dynamic, fixed, BLOCK_SHARED_BYTES);
  if (dynamic > allowed)
    return BROKEN(LIMIT_OF_KERNEL, "give cudaFuncSetAttribute the size that the launch uses",
                  "a block has %" PRIu64 " bytes of dynamic shared memory, over the kernel's "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize of %u",
                  dynamic, allowed);
  // Code for one chip, such as sm_90a, may declare all that the chip has.
  if (!request->kernel->is_for_one_chip) most = BLOCK_SHARED_BYTES;
  if (fixed > most)
    return BROKEN(LIMIT_OF_RESOURCES, "use an extern __shared__ array, which may be larger",
                  "a block has %u bytes of static shared memory, over the limit of %u", fixed,
                  most);
  return (BrokenLimit){};
}

static BrokenLimit check_thread_needs(const LaunchRequest *request) {
  GpuNeeds needs = request->program->entry->on_gpu;
  uint32_t most = most_block_threads(request->kernel, request->program);
  if (dim3_volume(request->block) > most)
    return BROKEN(
        LIMIT_OF_RESOURCES,
        "use smaller blocks, or give the kernel __launch_bounds__ with this block's size",
        "each thread needs %u registers, so a block's %d registers hold at most %u threads",
        needs.registers, MULTIPROCESSOR_REGISTERS, most);
  if (needs.measured && needs.frame_bytes > MAX_LOCAL_BYTES)
    return BROKEN(LIMIT_OF_KERNEL, "move the large local arrays to global memory",
                  "each thread needs %u bytes of local memory, over the limit of %u",
                  needs.frame_bytes, (unsigned)MAX_LOCAL_BYTES);
  return (BrokenLimit){};
}

static BrokenLimit check_residence(const LaunchRequest *request) {
  if (!request->cooperative) return (BrokenLimit){};
  unsigned each = device_resident_blocks(request->program, (uint32_t)dim3_volume(request->block),
                                         request->dynamic_shared_bytes);
  if (dim3_volume(request->grid) <= (uint64_t)each * DEVICE_MULTIPROCESSORS) return (BrokenLimit){};
  return BROKEN(
      LIMIT_OF_RESIDENCE,
      "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop over the work",
      "the grid has %" PRIu64 " blocks, and only %u such blocks fit on the device at once",
      dim3_volume(request->grid), each * DEVICE_MULTIPROCESSORS);
}

BrokenLimit find_broken_limit(const LaunchRequest *request) {
  static BrokenLimit (*const CHECKS[])(const LaunchRequest *) = {
      check_grid, check_block, check_threads, check_shared, check_thread_needs, check_residence};
  BrokenLimit broken = {};
  for (size_t i = 0; i < COUNT_OF(CHECKS) && !broken.kind; i++) broken = CHECKS[i](request);
  return broken;
}
