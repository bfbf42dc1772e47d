// Which bytes of an object are defined. A place is a byte's offset; in a local object, each lane's
// bytes follow those of the lane before.
#pragma once

#include "interp/memory/memory.h"

#include <string.h>

typedef enum ByteState : uint8_t {
  BYTE_UNWRITTEN,
  BYTE_DEFINED,
  BYTE_COPIED,  // from undefined data
  BYTE_COMPUTED // likewise
} ByteState;

enum { PAGE_BYTES = 4096 };

// With no states, its bytes are all defined or all unwritten.
typedef struct Page {
  ByteState *states;
  uint32_t *origins;     // for each word, of its copied or computed bytes; or null
  uint8_t *defined_bits; // for each copied or computed byte, those of its bits that are; or null
  uint16_t defined_bytes;
  bool defined;
} Page;

typedef struct Contents {
  uint64_t size, defined_bytes;
  uint64_t doubtful_pages; // those that are not wholly defined
  uint64_t last_look;      // see host_pages.h
  unsigned looks;
  uint8_t vector_bytes; // the largest alignment that a load from it has declared
  bool has_row_gaps; // a copy or a fill has written it in rows that are narrower than their pitch
  Page pages[];
} Contents;

// Null for an object that always counts as defined.
Contents *contents_of(Object *object);
void contents_free(Object *object);

static inline bool host_reads_unseen(const Object *object) {
  return object->kind == OBJECT_MANAGED || object->kind == OBJECT_PINNED;
}

static inline bool object_is_private(const Object *object) {
  return object->kind == OBJECT_SHARED || object->kind == OBJECT_LOCAL;
}

static inline uint64_t contents_place(const Object *object, unsigned lane, uint64_t offset) {
  return object->lanes ? lane * object->size + offset : offset;
}

static inline ByteState contents_state(const Contents *contents, uint64_t place) {
  const Page *page = &contents->pages[place / PAGE_BYTES];
  if (page->states) return page->states[place % PAGE_BYTES];
  return page->defined ? BYTE_DEFINED : BYTE_UNWRITTEN;
}

// Of a copied or computed byte.
static inline uint32_t contents_origin(const Contents *contents, uint64_t place) {
  return contents->pages[place / PAGE_BYTES].origins[place % PAGE_BYTES / 4];
}

// Of a byte that is not defined as a whole.
static inline uint8_t contents_defined_bits(const Contents *contents, uint64_t place) {
  const uint8_t *bits = contents->pages[place / PAGE_BYTES].defined_bits;
  return bits ? bits[place % PAGE_BYTES] : 0;
}

// The first place in [place, end) that is defined, or that is not; `end` if there is none.
uint64_t contents_find(const Contents *contents, uint64_t place, uint64_t end, bool defined);

static inline bool contents_are_defined(const Contents *contents, uint64_t place, uint64_t size) {
  static const ByteState WORD[] = {BYTE_DEFINED, BYTE_DEFINED, BYTE_DEFINED, BYTE_DEFINED};
  if (!size || place % PAGE_BYTES + size > PAGE_BYTES)
    return contents_find(contents, place, place + size, false) == place + size;
  const Page *page = &contents->pages[place / PAGE_BYTES];
  if (!page->states) return page->defined;
  const ByteState *states = page->states + place % PAGE_BYTES;
  if (size == sizeof WORD) return !memcmp(states, WORD, size);
  // The first is defined, and each of the others equals the one before it.
  return states[0] == BYTE_DEFINED && (size == 1 || !memcmp(states, states + 1, size - 1));
}

void contents_set(Contents *contents, uint64_t place, uint64_t size, ByteState state,
                  uint32_t origin);
// For a byte that has just been set as copied or computed.
void contents_define_bits(Contents *contents, uint64_t place, uint8_t bits);
void contents_define_all(Contents *contents);
