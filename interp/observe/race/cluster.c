// The state that the blocks of a cluster share, and the findings about the life of shared memory.
#include "interp/observe/race/cluster.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/race/report.h"

void cluster_join(BlockState *state, const Block *block) {
  if (block->cluster_size == 1) return;
  // The blocks begin in the order of their ranks, before any runs.
  state->cluster = block->rank ? block_state_of(block->cluster[0])->cluster
                               : allocate_zeroed(1, sizeof(ClusterState));
  state->cluster->members++;
}

void cluster_leave(BlockState *block) {
  ClusterState *cluster = block->cluster;
  publication_clear(&block->own_cluster.arrived);
  publication_clear(&block->own_cluster.passed);
  if (!cluster || --cluster->members) return;
  publication_clear(&cluster->barrier.arrived);
  publication_clear(&cluster->barrier.passed);
  publications_free(&cluster->published);
  free(cluster);
}

static ClusterBarrier *barrier_of(BlockState *block) {
  return block->cluster ? &block->cluster->barrier : &block->own_cluster;
}

void cluster_arrive(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order) {
  Publication offers[FENCE_SCOPE_COUNT] = {};
  FOR_EACH_BIT (lane, lanes) order_offer(block, warp * WARP_SIZE + lane, order, offers);
  publication_join(&barrier_of(block)->arrived, &offers[fence_scope_of(block, SCOPE_CLUSTER)]);
  offers_clear(offers);
}

void cluster_complete(BlockState *block) {
  publication_join(&barrier_of(block)->passed, &barrier_of(block)->arrived);
}

void cluster_pass(BlockState *block, unsigned warp, uint32_t lanes, MemoryOrder order) {
  block->has_met_cluster = true;
  order_accept(block, warp, lanes, &barrier_of(block)->passed, order, FENCE_CLUSTER);
}

// A block that has polled a flag may have learned it that way.
void check_block_has_started(const BlockState *block, const Gang *gang, const Access *access) {
  if (block->has_met_cluster || block->phases_passed || block->has_polled) return;
  unsigned lane = mask_next(&access->lanes, 0);
  Finding finding = gang_finding(gang, access->op, lane, FINDING_USE_BEFORE_ALLOCATION);
  if (finding_repeats(&finding)) return;
  char *place = object_describe_place(access->object, (int64_t)access_offset(access, lane));
  finding.message = format_string("thread " DIM3_FORMAT
                                  " %s %s in the block of rank %u, which may not have started",
                                  DIM3_FIELDS(finding.thread), ACCESS_VERBS[access->kind], place,
                                  shared_rank_at(access->object->address));
  finding.advice = "call cluster.sync() before the first use of another block's shared memory";
  free(place);
  finding_report(&finding);
}

static void check_cells(const BlockState *block, const Object *object, uint64_t start,
                        const Chunk *chunk, AccessClass access_class, const Cell *cells) {
  const History *history = block->history;
  unsigned shift = chunk->cells[access_class].shift;
  for (unsigned cell = 0; cells && cell << shift < chunk->bytes; cell++) {
    Stamp stamp = cell_stamp(chunk->table, cells[cell]);
    const Epoch *epoch = stamp_epoch(history, stamp);
    if (!stamp || (cell && stamp == cell_stamp(chunk->table, cells[cell - 1])) ||
        (epoch->block == block->epoch.block && (!epoch->actor || block->has_raced_with_work)))
      continue;
    if (stamp_ordering(block, 0, stamp) == UNORDERED && !order_carries(block, 0, TOO_NARROW, stamp))
      report_use_past_end(block, object, start + (cell << shift), stamp);
  }
}

void check_uses_have_ended(BlockState *block, Object *object) {
  if (!object->shadow[SHADOW_RACE] || (!block->cluster && !block->actors)) return;
  order_pool_threads(block);
  for (uint64_t start = 0; start < object->size; start += CHUNK_BYTES) {
    const Chunk *chunk = shadow_chunk(object, start >> CHUNK_SHIFT);
    for (AccessClass each = 0; each < ACCESS_CLASS_COUNT; each++) {
      check_cells(block, object, start, chunk, each, chunk->cells[each].newest);
      if (each != PLAIN_WRITE)
        check_cells(block, object, start, chunk, each, chunk->cells[each].concurrent);
    }
  }
}
