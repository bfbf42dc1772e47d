// Keeps the states of bytes.
#include "interp/observe/init/contents.h"

#include "interp/base/containers.h"
#include "interp/code/address.h"
#include "interp/exec/launch.h"

#include <string.h>
#include <sys/param.h>

static size_t map_bytes(uint64_t size) {
  return roundup(howmany(size, MAP_WORD_BITS), MAP_LINE_WORDS) * sizeof(uint64_t);
}

static bool starts_undefined(const Object *object) {
  if (object->kind == OBJECT_SHARED) return !is_shared_in_slot(object, SHARED_SLOT_RESERVED);
  return object->kind == OBJECT_DEVICE || object->kind == OBJECT_HEAP ||
         object->kind == OBJECT_LOCAL || object->has_fresh_pages;
}

Contents *contents_create(Object *object) {
  if (!starts_undefined(object)) return nullptr;
  uint64_t size = object->lanes ? roundup(object->size, 4) * object->lanes : object->size;
  Contents *contents = allocate_zeroed(1, sizeof *contents + map_bytes(size));
  contents->size = size;
  contents->is_private = object_is_private(object);
  if (contents->is_private) return object->shadow[SHADOW_INIT] = contents;
  void *earlier = __sync_val_compare_and_swap(&object->shadow[SHADOW_INIT], nullptr, contents);
  if (earlier) free(contents);
  return earlier ?: contents;
}

void contents_free(Object *object) {
  Contents *contents = object->shadow[SHADOW_INIT];
  if (!contents) return;
  free(contents->words);
  free(contents->defined_bits);
  free(contents);
  object->shadow[SHADOW_INIT] = nullptr;
}

uint64_t contents_find(const Contents *contents, uint64_t place, uint64_t end, bool defined) {
  if (!contents_are_doubtful(contents)) return defined ? MIN(place, end) : end;
  uint64_t flip = defined ? 0 : UINT64_MAX, wanted = UINT64_MAX << place % MAP_WORD_BITS;
  if (place >= end) return end;
  for (place -= place % MAP_WORD_BITS; place < end; place += MAP_WORD_BITS, wanted = UINT64_MAX) {
    uint64_t found = (map_word(contents, place) ^ flip) & wanted;
    if (found) return MIN(place + (unsigned)__builtin_ctzll(found), end);
  }
  return end;
}

uint64_t contents_find_spoilt(const Contents *contents, uint64_t place, uint64_t end) {
  for (; contents->words && place < end; place = (place | 3) + 1) {
    unsigned rest = contents->words[place / 4].spoilt >> place % 4;
    if (rest) return MIN(place + (unsigned)__builtin_ctz(rest), end);
  }
  return end;
}

void contents_define_all(Contents *contents) {
  if (!contents_are_doubtful(contents)) return;
  contents_keep(contents);
  __atomic_store_n(&contents->map_is_stale, true, __ATOMIC_RELAXED);
  __atomic_store_n(&contents->defined_bytes, contents->size, __ATOMIC_RELAXED);
}

static void define(Contents *contents, uint64_t place, uint64_t end) {
  if (end - place == contents->size) contents_define_all(contents);
  if (!contents_are_doubtful(contents)) return;
  uint64_t added = 0;
  for (; place < end; place = next_map_word(place))
    added += map_add(contents, place, map_mask(place, end));
  contents_count_defined(contents, added);
}

static void undefine(Contents *contents, uint64_t place, uint64_t end) {
  if (contents->map_is_stale) {
    memset(contents->map, 0xff, map_bytes(contents->size));
    contents->defined_bytes = contents->size;
    contents->map_is_stale = false;
  }
  for (; place < end; place = next_map_word(place)) {
    uint64_t *word = &contents->map[place / MAP_WORD_BITS], lost = *word & map_mask(place, end);
    if (!lost) continue;
    contents->defined_bytes -= (unsigned)__builtin_popcountll(lost);
    *word &= ~lost;
  }
}

void contents_set(Contents *contents, uint64_t place, uint64_t size, ByteState state,
                  uint32_t origin) {
  uint64_t end = place + size;
  if (state == BYTE_DEFINED) {
    define(contents, place, end);
    return;
  }
  undefine(contents, place, end);
  if (contents->defined_bits) memset(contents->defined_bits + place, 0, size);
  if (!contents->words)
    contents->words = allocate_zeroed(howmany(contents->size, 4), sizeof(SpoiltWord));
  for (; place < end; place = (place | 3) + 1) {
    SpoiltWord *word = &contents->words[place / 4];
    unsigned bytes = ((1U << MIN(end - place, 4)) - 1) << place % 4;
    word->spoilt |= bytes;
    word->computed = state == BYTE_COMPUTED ? word->computed | bytes : word->computed & ~bytes;
    word->origin = origin;
  }
}

void contents_define_bits(Contents *contents, uint64_t place, uint8_t bits) {
  if (!bits) return;
  if (!contents->defined_bits) contents->defined_bits = allocate_zeroed(contents->size, 1);
  contents->defined_bits[place] = bits;
}

bool lane_is_defined(Object *object, unsigned lane, uint64_t offset, uint64_t size) {
  const Contents *contents = contents_of(object);
  for (uint64_t end = offset + size, run; offset < end; offset += run) {
    run = contents_run(object, offset, end - offset);
    if (!contents_are_defined(contents, contents_place(object, lane, offset), run)) return false;
  }
  return true;
}

void lane_set(Object *object, unsigned lane, uint64_t offset, uint64_t size, ByteState state,
              uint32_t origin) {
  Contents *contents = contents_of(object);
  for (uint64_t end = offset + size, run; offset < end; offset += run) {
    run = contents_run(object, offset, end - offset);
    contents_set(contents, contents_place(object, lane, offset), run, state, origin);
  }
}
