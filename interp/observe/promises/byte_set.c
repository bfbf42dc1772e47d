// A set of an object's bytes.
#include "interp/observe/promises/byte_set.h"

#include "interp/base/containers.h"

#include <sys/param.h>

enum { WORD_BITS = 64, PAGE_WORDS = 1024, PAGE_BITS = PAGE_WORDS * WORD_BITS };

static uint64_t page_count(const ByteSet *set) { return (set->object_size / PAGE_BITS) + 1; }

// The bits of the word that holds `start`, from there up to `end`.
static uint64_t word_mask(uint64_t start, uint64_t end) {
  return (end - start < WORD_BITS ? (1ULL << (end - start)) - 1 : ~0ULL) << start % WORD_BITS;
}

static uint64_t next_word(uint64_t offset) { return (offset | (WORD_BITS - 1)) + 1; }

static void set_bits(ByteSet *set, uint64_t start, uint64_t end) {
  if (!set->pages) set->pages = allocate_zeroed(page_count(set), sizeof *set->pages);
  for (; start < end; start = next_word(start)) {
    uint64_t **page = &set->pages[start / PAGE_BITS];
    if (!*page) *page = allocate_zeroed(PAGE_WORDS, sizeof **page);
    (*page)[start % PAGE_BITS / WORD_BITS] |= word_mask(start, end);
  }
}

void byte_set_add(ByteSet *set, uint64_t start, uint64_t end) {
  if (!set->run_end) set->run_start = set->run_end = start;
  if (start >= set->run_start && start <= set->run_end)
    set->run_end = MAX(set->run_end, end);
  else
    set_bits(set, start, end);
}

uint64_t byte_set_find(const ByteSet *set, uint64_t start, uint64_t end) {
  if (start < set->run_end && set->run_start < end) end = MAX(start, set->run_start);
  for (; set->pages && start < end; start = next_word(start)) {
    const uint64_t *page = set->pages[start / PAGE_BITS];
    uint64_t found = page ? page[start % PAGE_BITS / WORD_BITS] & word_mask(start, end) : 0;
    if (found) return (start / WORD_BITS * WORD_BITS) + (unsigned)__builtin_ctzll(found);
  }
  return end;
}

void byte_set_free(ByteSet *set) {
  for (uint64_t i = 0; set->pages && i < page_count(set); i++) free(set->pages[i]);
  free(set->pages);
}
