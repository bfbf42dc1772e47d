// Which bytes of an object are defined: a map with a bit for each. A place is a byte's offset in
// the object's storage, so in a local object the lanes' words are interleaved.
//
// Several workers may look at bytes and define them at once. All else needs the blocks in order.
#pragma once

#include "interp/memory/journal.h"
#include "interp/memory/memory.h"

typedef enum ByteState : uint8_t {
  BYTE_UNWRITTEN,
  BYTE_DEFINED,
  BYTE_COPIED,  // from undefined data
  BYTE_COMPUTED // likewise
} ByteState;

// Four bytes, some of which have been written with undefined data. The first two members have a bit
// for each byte, which counts only while the byte is not defined.
typedef struct SpoiltWord {
  uint32_t spoilt : 4, computed : 4, origin : 24;
} SpoiltWord;

// A map is made of whole lines, which go into the journal in one piece.
enum { MAP_WORD_BITS = 64, MAP_LINE_WORDS = 8 };

// The arrays are zeroed, so those of a large object take memory only where they are written.
typedef struct Contents {
  uint64_t size, defined_bytes;
  SpoiltWord *words;     // null until undefined data is written
  uint8_t *defined_bits; // for each copied or computed byte, those of its bits that are; or null
  uint64_t last_look;    // see host_pages.h
  unsigned looks;
  uint8_t vector_bytes; // the largest alignment that a load from it has declared
  bool has_row_gaps; // a copy or a fill has written it in rows that are narrower than their pitch
  bool has_unread_result; // see padding.c
  bool is_private;        // to one block
  bool map_is_stale;      // all bytes were defined in one step, which left the map as it was
  uint64_t map[];
} Contents;

// Call it before changing a member, in a launch that may be spread.
static inline void contents_keep(const Contents *contents) {
  if (!contents->is_private) journal_keep(contents, sizeof *contents);
}

Contents *contents_create(Object *object);
void contents_free(Object *object);

// Null for an object that always counts as defined.
static inline Contents *contents_of(Object *object) {
  return __atomic_load_n(&object->shadow[SHADOW_INIT], __ATOMIC_ACQUIRE) ?: contents_create(object);
}

static inline bool host_reads_unseen(const Object *object) {
  return object->kind == OBJECT_MANAGED || object->kind == OBJECT_PINNED;
}

static inline bool object_is_private(const Object *object) {
  return object->kind == OBJECT_SHARED || object->kind == OBJECT_LOCAL;
}

static inline uint64_t contents_place(const Object *object, unsigned lane, uint64_t offset) {
  return object->lanes ? (offset / 4 * object->lanes + lane) * 4 + offset % 4 : offset;
}

// How many of a lane's bytes, from this offset on, have neighbouring places.
static inline uint64_t contents_run(const Object *object, uint64_t offset, uint64_t size) {
  return object->lanes && 4 - offset % 4 < size ? 4 - offset % 4 : size;
}

// Whether there is any byte that is not defined. The contents may be null.
static inline bool contents_are_doubtful(const Contents *contents) {
  return contents && __atomic_load_n(&contents->defined_bytes, __ATOMIC_RELAXED) < contents->size;
}

static inline uint64_t map_word(const Contents *contents, uint64_t place) {
  return __atomic_load_n(&contents->map[place / MAP_WORD_BITS], __ATOMIC_RELAXED);
}

// The bits of the map's word for `place`, from there up to `end`.
static inline uint64_t map_mask(uint64_t place, uint64_t end) {
  uint64_t ones = end - place < MAP_WORD_BITS ? (1ULL << (end - place)) - 1 : UINT64_MAX;
  return ones << place % MAP_WORD_BITS;
}

static inline uint64_t next_map_word(uint64_t place) { return (place | (MAP_WORD_BITS - 1)) + 1; }

// For contents that are doubtful. It looks only at the pattern's bits of each word.
static inline bool map_has_all(const Contents *contents, uint64_t place, uint64_t end,
                               uint64_t pattern) {
  for (; place < end; place = next_map_word(place))
    if (map_mask(place, end) & pattern & ~map_word(contents, place)) return false;
  return true;
}

static inline bool contents_are_defined(const Contents *contents, uint64_t place, uint64_t size) {
  return !contents_are_doubtful(contents) || map_has_all(contents, place, place + size, UINT64_MAX);
}

static inline ByteState contents_state(const Contents *contents, uint64_t place) {
  if (contents_are_defined(contents, place, 1)) return BYTE_DEFINED;
  SpoiltWord word = contents->words ? contents->words[place / 4] : (SpoiltWord){};
  if (!(word.spoilt >> place % 4 & 1)) return BYTE_UNWRITTEN;
  return word.computed >> place % 4 & 1 ? BYTE_COMPUTED : BYTE_COPIED;
}

// Of a copied or computed byte.
static inline uint32_t contents_origin(const Contents *contents, uint64_t place) {
  return contents->words[place / 4].origin;
}

// Of a byte that is not defined as a whole.
static inline uint8_t contents_defined_bits(const Contents *contents, uint64_t place) {
  return contents->defined_bits ? contents->defined_bits[place] : 0;
}

// The first place in [place, end) that is defined, or that is not; `end` if there is none.
uint64_t contents_find(const Contents *contents, uint64_t place, uint64_t end, bool defined);
// Likewise the first that has been written with undefined data, now or earlier.
uint64_t contents_find_spoilt(const Contents *contents, uint64_t place, uint64_t end);

// Sets bits in the map's word for `place`, and returns how many were clear. The caller adds those
// up, for contents_count_defined.
static inline unsigned map_add(Contents *contents, uint64_t place, uint64_t bits) {
  uint64_t *word = &contents->map[place / MAP_WORD_BITS], old = map_word(contents, place);
  if (!(bits & ~old)) return 0;
  if (contents->is_private) {
    *word = old | bits;
  } else {
    journal_keep(word - place / MAP_WORD_BITS % MAP_LINE_WORDS, MAP_LINE_WORDS * sizeof *word);
    old = __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
  }
  bits &= ~old;
  return bits == UINT64_MAX ? MAP_WORD_BITS : (unsigned)__builtin_popcountll(bits);
}

static inline void contents_count_defined(Contents *contents, uint64_t bytes) {
  if (contents->is_private) {
    contents->defined_bytes += bytes;
  } else if (bytes) {
    contents_keep(contents);
    __atomic_fetch_add(&contents->defined_bytes, bytes, __ATOMIC_RELAXED);
  }
}

// The state is not BYTE_UNWRITTEN.
void contents_set(Contents *contents, uint64_t place, uint64_t size, ByteState state,
                  uint32_t origin);
// For a byte that has just been set as copied or computed.
void contents_define_bits(Contents *contents, uint64_t place, uint8_t bits);
void contents_define_all(Contents *contents);

// These two take offsets in the object. For the second, it must have contents.
bool lane_is_defined(Object *object, unsigned lane, uint64_t offset, uint64_t size);
void lane_set(Object *object, unsigned lane, uint64_t offset, uint64_t size, ByteState state,
              uint32_t origin);
