// Keeps the record of pools and their regions. Each change and each look-up costs the logarithm of
// their number. A freed region stays, to name a later use, until another takes any of its bytes.
#include "interp/observe/bounds/pool.h"

#include "interp/base/containers.h"
#include "interp/observe/bounds/span.h"
#include "interp/report/notice.h"

#include <search.h>

pthread_mutex_t spans_lock = PTHREAD_MUTEX_INITIALIZER;
_Atomic bool has_had_pools;

// Spans that overlap are equal. An empty one takes a byte, so that it can be found.
static int compare_spans(const void *left, const void *right) {
  const Span *a = left, *b = right;
  if (a->address < b->address) return b->address - a->address < a->size ? 0 : -1;
  return a->address > b->address && a->address - b->address >= b->size;
}

typedef struct Search {
  uint64_t address;
  Neighbours *found;
} Search;

// The way down the tree passes both neighbours of an address that no span holds.
static int compare_and_remember(const void *key, const void *node) {
  const Search *search = key;
  Span *span = (Span *)node;
  if (search->address < span->address) {
    search->found->above = span;
    return -1;
  }
  bool holds = search->address == span->address || search->address < span_end(span);
  *(holds ? &search->found->holder : &search->found->below) = span;
  return !holds;
}

Neighbours span_look_up(const Span *span, uint64_t address) {
  Neighbours found = {};
  tfind(&(Search){address, &found}, &span->parts, compare_and_remember);
  return found;
}

static void free_span(void *span) {
  tdestroy(((Span *)span)->parts, free_span);
  free(span);
}

static void remove_span(Span *span) {
  tdelete(span, &span->parent->parts, compare_spans);
  free_span(span);
}

void forget_pools(Object *object) {
  if (!object_span(object)) return;
  pthread_mutex_lock(&spans_lock);
  free_span(object_span(object));
  __atomic_store_n(&object->shadow[SHADOW_BOUNDS], nullptr, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&spans_lock);
}

static bool span_holds(const Span *span, uint64_t address, uint64_t size) {
  uint64_t offset = address - span->address;
  return offset <= span->size && size <= span->size - offset;
}

// The innermost live span that holds all of these bytes, or null.
static Span *innermost(uint64_t address, uint64_t size) {
  const Object *object = memory_find(address);
  Span *found = nullptr, *span = object ? object_span(object) : nullptr;
  while (span && span_is_live(span) && span_holds(span, address, size)) {
    found = span;
    span = span_look_up(span, address).holder;
  }
  return found;
}

static Span *enclosing(Span *span, SpanKind kind) {
  while (span && span->kind != kind) span = span->parent;
  return span;
}

// The innermost live one of this kind that begins at the address, or null.
static Span *span_at(uint64_t address, SpanKind kind) {
  Span *span = enclosing(innermost(address, 0), kind);
  return span && span->address == address ? span : nullptr;
}

// Adds a part in the place of any freed regions. False if something live is in its way.
static bool insert(Span *parent, Span *part) {
  part->parent = parent;
  for (Span *other;
       (other = *(Span **)require_memory(tsearch(part, &parent->parts, compare_spans))) != part;) {
    if (span_is_live(other)) return false;
    remove_span(other);
  }
  return true;
}

static Span *new_span(SpanKind kind, uint64_t address, uint64_t size) {
  Span *span = allocate_zeroed(1, sizeof *span);
  *span = (Span){.address = address, .size = size, .kind = kind, .holders = 1};
  host_stack_capture(&span->added_at);
  return span;
}

bool pool_begin(uint64_t address, uint64_t size, const char *name) {
  Object *object = memory_find(address);
  if (!object || !object_holds(object, address, size)) return false;
  Span *pool = new_span(SPAN_POOL, address, size);
  pool->name = name;
  has_had_pools = true;
  pthread_mutex_lock(&spans_lock);
  if (!object_span(object))
    __atomic_store_n(&object->shadow[SHADOW_BOUNDS],
                     new_span(SPAN_OBJECT, object->address, object->size), __ATOMIC_RELEASE);
  Span *parent = innermost(address, size);
  bool inserted = parent && insert(parent, pool);
  pthread_mutex_unlock(&spans_lock);
  if (!inserted) free(pool);
  return inserted;
}

void pool_end(uint64_t address) {
  pthread_mutex_lock(&spans_lock);
  Span *pool = span_at(address, SPAN_POOL);
  if (pool) remove_span(pool);
  pthread_mutex_unlock(&spans_lock);
}

void pool_reset(uint64_t address) {
  pthread_mutex_lock(&spans_lock);
  Span *pool = span_at(address, SPAN_POOL);
  if (pool) {
    pool->resets++;
    host_stack_capture(&pool->freed_at);
  }
  pthread_mutex_unlock(&spans_lock);
}

// Takes over the region. With regions that overlap, any finding about the pool might be false.
static void place_region(Span *pool, Span *region) {
  region->resets = pool->resets;
  if (span_holds(pool, region->address, region->size) && insert(pool, region)) return;
  notice_once("a region of a pool overlaps another or leaves the pool, so that pool is no longer "
              "checked");
  free_span(region);
  remove_span(pool);
}

static void resize(Span *region, uint64_t size) {
  tdelete(region, &region->parent->parts, compare_spans);
  region->size = size;
  place_region(region->parent, region);
}

// An allocator may give an empty region the same address as the next, and then frees both.
static void add_region(Span *pool, uint64_t address, uint64_t size) {
  Span *same = span_look_up(pool, address).holder;
  if (!same || same->address != address || !span_is_live(same)) {
    place_region(pool, new_span(SPAN_REGION, address, size));
    return;
  }
  same->holders++;
  if (!size) return;
  host_stack_capture(&same->added_at);
  resize(same, size);
}

void pool_add_region(uint64_t address, uint64_t size) {
  pthread_mutex_lock(&spans_lock);
  Span *pool = enclosing(innermost(address, 0), SPAN_POOL);
  if (pool) add_region(pool, address, size);
  pthread_mutex_unlock(&spans_lock);
}

void pool_resize_region(uint64_t address, uint64_t size) {
  pthread_mutex_lock(&spans_lock);
  Span *region = span_at(address, SPAN_REGION);
  if (region) resize(region, size);
  pthread_mutex_unlock(&spans_lock);
}

void pool_free_region(uint64_t address) {
  pthread_mutex_lock(&spans_lock);
  Span *region = span_at(address, SPAN_REGION);
  if (region && !--region->holders) host_stack_capture(&region->freed_at);
  pthread_mutex_unlock(&spans_lock);
}

bool pool_name_region(uint64_t address, const char *name) {
  pthread_mutex_lock(&spans_lock);
  Span *region = span_at(address, SPAN_REGION);
  if (region) region->name = name;
  pthread_mutex_unlock(&spans_lock);
  return region;
}
