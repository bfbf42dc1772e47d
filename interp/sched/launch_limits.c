// Tries a launch against each limit in turn.
#include "interp/sched/launch_limits.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/address.h"
#include "interp/exec/launch.h"
#include "interp/sched/device.h"

#include <inttypes.h>
#include <sys/param.h>

#define BROKEN(kind, advice, ...) ((BrokenLimit){kind, format_string(__VA_ARGS__), advice})

uint32_t most_block_threads(const Kernel *kernel, const Program *program) {
  uint32_t threads = MIN(MAX_BLOCK_THREADS, device_resident_warps(program) * WARP_SIZE);
  return kernel->max_threads ? MIN(threads, kernel->max_threads) : threads;
}

static bool has_clusters(void) { return device_part()->capability >= FIRST_WITH_CLUSTERS; }

uint32_t most_cluster_blocks(const Kernel *kernel) {
  if (!has_clusters()) return 1;
  const ClusterRules *rules = &kernel->clusters;
  uint32_t blocks = rules->allows_non_portable ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
  return rules->most_blocks ? MIN(blocks, rules->most_blocks) : blocks;
}

static uint32_t saturating_product(uint32_t a, uint32_t b) {
  return MIN((uint64_t)a * b, UINT32_MAX);
}

LaunchShape complete_shape(const Kernel *kernel, LaunchShape given) {
  LaunchShape shape = given;
  if (dim3_is_zero(shape.cluster)) shape.cluster = kernel->clusters.required;
  if (kernel->required_block.x && dim3_equal(shape.block, (Dim3){1, 1, 1}))
    shape.block = kernel->required_block;
  if (kernel->grid_counts_clusters)
    shape.grid = (Dim3){saturating_product(given.grid.x, shape.cluster.x),
                        saturating_product(given.grid.y, shape.cluster.y),
                        saturating_product(given.grid.z, shape.cluster.z)};
  if (!has_clusters()) shape.cluster = (Dim3){};
  return shape;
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
  return check_sizes("gridDim", request->shape.grid,
                     (Dim3){INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT},
                     request->shape.grid.x > INT32_MAX
                         ? "check whether the number of blocks is negative or has overflowed"
                         : "put the long dimension along x, or let each block loop over several");
}

static BrokenLimit check_block(const LaunchRequest *request) {
  return check_sizes("blockDim", request->shape.block,
                     (Dim3){MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH},
                     dim3_volume(request->shape.block) > MAX_BLOCK_THREADS
                         ? FEWER_THREADS
                         : "put the long dimension along x or y");
}

static BrokenLimit check_threads(const LaunchRequest *request) {
  uint64_t threads = dim3_volume(request->shape.block);
  uint32_t bound = request->kernel->max_threads;
  if (threads > MAX_BLOCK_THREADS)
    return BROKEN(LIMIT_OF_SHAPE, FEWER_THREADS,
                  "a block has %" PRIu64 " threads, over the limit of %d", threads,
                  MAX_BLOCK_THREADS);
  Dim3 required = request->kernel->required_block;
  if (required.x && !dim3_equal(request->shape.block, required))
    return BROKEN(LIMIT_OF_KERNEL, "give 1 for the block's size, which the kernel then fills in",
                  "blockDim is " DIM3_FORMAT ", and the kernel's __block_size__ is " DIM3_FORMAT,
                  DIM3_FIELDS(request->shape.block), DIM3_FIELDS(required));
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
  if (dim3_volume(request->shape.block) > most)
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

static BrokenLimit check_cluster_blocks(const Kernel *kernel, Dim3 cluster) {
  uint32_t blocks = saturating_product(saturating_product(cluster.x, cluster.y), cluster.z);
  uint32_t most = most_cluster_blocks(kernel);
  if (!blocks)
    return BROKEN(LIMIT_OF_CLUSTER, "give 1 for a dimension that is not used",
                  "a cluster has the size " DIM3_FORMAT, DIM3_FIELDS(cluster));
  if (blocks <= most) return (BrokenLimit){};
  if (!has_clusters())
    return BROKEN(LIMIT_OF_CLUSTER, "compile with -arch=sm_90, or run with --capability 9.0",
                  "a cluster has %u blocks, and compute capability " CAPABILITY_FORMAT
                  " has no clusters",
                  blocks, CAPABILITY_FIELDS(device_part()->capability));
  if (most == kernel->clusters.most_blocks)
    return BROKEN(LIMIT_OF_CLUSTER,
                  "use smaller clusters, or raise the third of the kernel's __launch_bounds__",
                  "a cluster has %u blocks, over the kernel's __launch_bounds__ of %u", blocks,
                  most);
  if (blocks <= MAX_CLUSTER_BLOCKS)
    return BROKEN(LIMIT_OF_CLUSTER,
                  "first call cudaFuncSetAttribute(kernel, "
                  "cudaFuncAttributeNonPortableClusterSizeAllowed, 1)",
                  "a cluster has %u blocks, over the portable limit of %u", blocks, most);
  return BROKEN(LIMIT_OF_CLUSTER, "use smaller clusters",
                "a cluster has %u blocks, over the limit of %d", blocks, (int)MAX_CLUSTER_BLOCKS);
}

BrokenLimit find_broken_cluster_limit(const Kernel *kernel, Dim3 given) {
  Dim3 required = kernel->clusters.required;
  if (!dim3_is_zero(given) && !dim3_is_zero(required) && !dim3_equal(given, required))
    return BROKEN(LIMIT_OF_CLUSTER, "leave the cluster's size out of the launch",
                  "a cluster has the size " DIM3_FORMAT ", and the kernel requires " DIM3_FORMAT,
                  DIM3_FIELDS(given), DIM3_FIELDS(required));
  Dim3 cluster = dim3_is_zero(given) ? required : given;
  if (!dim3_is_zero(cluster)) return check_cluster_blocks(kernel, cluster);
  if (!kernel->clusters.must_be_set) return (BrokenLimit){};
  return BROKEN(LIMIT_OF_CLUSTER,
                "launch it by cudaLaunchKernelEx, with cudaLaunchAttributeClusterDimension",
                "the kernel needs a cluster size, and none is given");
}

static BrokenLimit check_whole_clusters(const LaunchRequest *request) {
  Dim3 grid = request->shape.grid, cluster = request->shape.cluster;
  if (!cluster.x || !(grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z))
    return (BrokenLimit){};
  return BROKEN(LIMIT_OF_CLUSTER,
                "the grid counts blocks: round each of its sizes up to a multiple of the cluster's",
                "a grid of " DIM3_FORMAT " blocks cannot be divided into clusters of " DIM3_FORMAT,
                DIM3_FIELDS(grid), DIM3_FIELDS(cluster));
}

// A limit of cusim's own: the addresses of any more would need the bits that hold a block's rank.
static BrokenLimit check_cluster_variables(const LaunchRequest *request) {
  size_t count = arrlenu(request->program->shared);
  if (dim3_volume(request->shape.cluster) <= 1 || count <= MAX_CLUSTER_VARIABLES)
    return (BrokenLimit){};
  return BROKEN(LIMIT_OF_RESOURCES, "gather the variables into arrays or structures",
                "the kernel has %zu shared variables, and cusim allows %d in a cluster", count - 1,
                (int)MAX_CLUSTER_VARIABLES - 1);
}

static BrokenLimit check_residence(const LaunchRequest *request) {
  if (!request->cooperative) return (BrokenLimit){};
  LaunchShape shape = request->shape;
  unsigned each = device_resident_blocks(request->program, (uint32_t)dim3_volume(shape.block),
                                         request->dynamic_shared_bytes);
  unsigned cluster_blocks = dim3_volume(shape.cluster) ?: 1;
  unsigned most = device_resident_clusters(each, cluster_blocks) * cluster_blocks;
  if (dim3_volume(shape.grid) <= most) return (BrokenLimit){};
  return BROKEN(
      LIMIT_OF_RESIDENCE,
      cluster_blocks > 1 ? "size the grid by cudaOccupancyMaxActiveClusters, and loop over the work"
                         : "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor, and "
                           "loop over the work",
      "the grid has %" PRIu64 " blocks, and only %u such blocks fit on the device at once",
      dim3_volume(shape.grid), most);
}

BrokenLimit find_broken_limit(const LaunchRequest *request) {
  static BrokenLimit (*const CHECKS[])(const LaunchRequest *) = {
      check_grid,           check_block,    check_threads,
      check_whole_clusters, check_shared,   check_cluster_variables,
      check_thread_needs,   check_residence};
  BrokenLimit broken = find_broken_cluster_limit(request->kernel, request->shape.cluster);
  LaunchRequest complete = *request;
  complete.shape = complete_shape(request->kernel, request->shape);
  for (size_t i = 0; i < COUNT_OF(CHECKS) && !broken.kind; i++) broken = CHECKS[i](&complete);
  return broken;
}
