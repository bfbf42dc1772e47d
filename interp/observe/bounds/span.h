// The record of pools, for the files of this folder. An object's bytes are divided into a tree of
// spans, in which the parts of a span never overlap:
//
//     object   |------------------------------------------------|
//     pools        |------------------------------------|
//     regions      |-- live --|    |-- freed --|-- live --|
#pragma once

#include "interp/memory/memory.h"

#include <pthread.h>

typedef enum SpanKind : uint8_t { SPAN_OBJECT, SPAN_POOL, SPAN_REGION } SpanKind;

typedef struct Span {
  uint64_t address, size;
  SpanKind kind;
  const char *name; // may be null
  struct Span *parent;
  void *parts; // a tree of tsearch's, by address
  // A region is live while it has holders and its pool has not been reset since it was added.
  unsigned holders;
  uint64_t resets;
  HostStack added_at, freed_at; // a pool's second is where it was last reset
} Span;

// Guards all spans.
extern pthread_mutex_t spans_lock;
extern _Atomic bool has_had_pools;

// The span of a whole object. Null unless it has had a pool.
static inline Span *object_span(const Object *object) {
  return __atomic_load_n(&object->shadow[SHADOW_BOUNDS], __ATOMIC_ACQUIRE);
}

static inline uint64_t span_end(const Span *span) { return span->address + span->size; }

static inline bool span_is_live(const Span *span) {
  return span->kind != SPAN_REGION || (span->holders && span->resets == span->parent->resets);
}

// The part of a span that holds an address. If there is none, the nearest on each side.
typedef struct Neighbours {
  Span *holder, *below, *above;
} Neighbours;

Neighbours span_look_up(const Span *span, uint64_t address);
// Frees the object's spans.
void forget_pools(Object *object);
