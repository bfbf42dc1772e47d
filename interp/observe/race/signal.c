// Keeps what is published at each word: with the block, with its cluster, and in the word's chunk,
// as far as the scope of the write reaches.
#include "interp/observe/race/signal.h"

#include "interp/base/containers.h"

// Of the block or its cluster; null if that scope has none, or the signal does not reach so far.
static WordPublication **map_of(BlockState *block, const Signal *signal, FenceScope scope) {
  if (scope == FENCE_BLOCK) return &block->published;
  return block->cluster && signal->scope >= SCOPE_CLUSTER ? &block->cluster->published : nullptr;
}

bool order_may_signal(const BlockState *block, const Signal *signal) {
  if (signal->scope == SCOPE_THREAD) return false;
  if (signal->writes && (block->has_fenced || order_releases(signal->order))) return true;
  return (signal->reads || signal->replaces) && (signal->chunk->published || block->published ||
                                                 (block->cluster && block->cluster->published));
}

static size_t word_in_chunk(const Signal *signal) { return signal->offset % CHUNK_BYTES / 4; }
static uint64_t word_address(const Signal *signal) {
  return (signal->object->address + signal->offset) / 4;
}

static Publication find_in(WordPublication **map, const Signal *signal) {
  return map && *map ? hmget(*map, word_address(signal)) : (Publication){};
}

static void subscribe(BlockState *block, unsigned thread, const Signal *signal) {
  for (FenceScope scope = 0; scope < FENCE_SCOPE_COUNT; scope++) {
    Publication found = {};
    if (scope != FENCE_DEVICE)
      found = find_in(map_of(block, signal, scope), signal);
    else if (signal->chunk->published && signal->scope >= SCOPE_DEVICE)
      found = signal->chunk->published[word_in_chunk(signal)];
    if (found.released)
      order_accept(block, thread / WARP_SIZE, 1U << thread % WARP_SIZE, &found, signal->order,
                   scope);
  }
}

static void escape(World *world, const Publication *publication) {
  sparse_clock_join(&world->escaped, publication->released);
  sparse_clock_join(&world->escaped, publication->carried[RELAYED]);
}

static void publish_in(WordPublication **map, const Signal *signal, const Publication *offer) {
  Publication there = find_in(map, signal);
  if (!map || (!there.released && !offer->released)) return;
  if (signal->replaces) publication_clear(&there);
  publication_join(&there, offer);
  hmput(*map, word_address(signal), there);
}

static void publish(BlockState *block, unsigned thread, const Signal *signal) {
  Publication offers[FENCE_SCOPE_COUNT] = {};
  order_offer(block, thread, signal->order, offers);
  ObjectKind kind = signal->object->kind;
  for (FenceScope scope = 0; scope < FENCE_DEVICE; scope++)
    publish_in(map_of(block, signal, scope), signal, &offers[scope]);
  if (signal->replaces && signal->chunk->published)
    publication_clear(&signal->chunk->published[word_in_chunk(signal)]);
  if (offers[FENCE_DEVICE].released && signal->scope >= SCOPE_DEVICE && kind != OBJECT_SHARED) {
    block->work->has_released = true;
    publication_join(&chunk_published(signal->chunk)[word_in_chunk(signal)], &offers[FENCE_DEVICE]);
    if (signal->scope == SCOPE_SYSTEM && (kind == OBJECT_PINNED || kind == OBJECT_MANAGED))
      escape(block->work->world, &offers[FENCE_DEVICE]);
  }
  offers_clear(offers);
}

void order_signal(BlockState *block, unsigned thread, const Signal *signal) {
  if (signal->reads) subscribe(block, thread, signal);
  if (signal->writes) publish(block, thread, signal);
}

void order_note_foreign_flag(BlockState *block, const Signal *signal) {
  if (signal->chunk->published)
    escape(block->work->world, &signal->chunk->published[word_in_chunk(signal)]);
}
