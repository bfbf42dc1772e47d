// A set of an object's bytes.
#include "interp/observe/promises/byte_set.h"

#include "interp/base/containers.h"
#include "interp/memory/journal.h"

#include <sys/param.h>

enum { WORD_BITS = 64, PAGE_WORDS = 1024, PAGE_BITS = PAGE_WORDS * WORD_BITS };
enum { LINE_WORDS = 8 }; // go into the journal in one piece

static uint64_t page_count(const ByteSet *set) { return (set->object_size / PAGE_BITS) + 1; }

// The bits of the word that holds `start`, from there up to `end`.
static uint64_t word_mask(uint64_t start, uint64_t end) {
  return (end - start < WORD_BITS ? (1ULL << (end - start)) - 1 : ~0ULL) << start % WORD_BITS;
}

static uint64_t next_word(uint64_t offset) { return (offset | (WORD_BITS - 1)) + 1; }

// Makes a zeroed array if there is none yet, also when another thread tries the same.
static void *array_at(void **place, size_t count) {
  void *array = __atomic_load_n(place, __ATOMIC_ACQUIRE);
  if (array) return array;
  array = allocate_zeroed(count, sizeof(uint64_t));
  void *earlier = __sync_val_compare_and_swap(place, nullptr, array);
  if (earlier) free(array);
  return earlier ?: array;
}

static void set_bits(ByteSet *set, uint64_t start, uint64_t end) {
  void **pages = array_at((void **)&set->pages, page_count(set));
  for (; start < end; start = next_word(start)) {
    uint64_t *page = array_at(&pages[start / PAGE_BITS], PAGE_WORDS);
    uint64_t index = start % PAGE_BITS / WORD_BITS, bits = word_mask(start, end);
    if (!(bits & ~__atomic_load_n(&page[index], __ATOMIC_RELAXED))) continue;
    journal_keep(&page[index - index % LINE_WORDS], LINE_WORDS * sizeof *page);
    __atomic_fetch_or(&page[index], bits, __ATOMIC_SEQ_CST);
  }
}

void byte_set_add(ByteSet *set, uint64_t start, uint64_t end, bool is_alone) {
  if (is_alone && !set->run_end) set->run_start = set->run_end = start;
  if (is_alone && start >= set->run_start && start <= set->run_end)
    set->run_end = MAX(set->run_end, end);
  else
    set_bits(set, start, end);
}

uint64_t byte_set_find(const ByteSet *set, uint64_t start, uint64_t end) {
  if (start < set->run_end && set->run_start < end) end = MAX(start, set->run_start);
  uint64_t **pages = __atomic_load_n(&set->pages, __ATOMIC_ACQUIRE);
  for (; pages && start < end; start = next_word(start)) {
    const uint64_t *page = __atomic_load_n(&pages[start / PAGE_BITS], __ATOMIC_ACQUIRE);
    if (!page) {
      start |= PAGE_BITS - 1;
      continue;
    }
    uint64_t found = __atomic_load_n(&page[start % PAGE_BITS / WORD_BITS], __ATOMIC_SEQ_CST) &
                     word_mask(start, end);
    if (found) return (start / WORD_BITS * WORD_BITS) + (unsigned)__builtin_ctzll(found);
  }
  return end;
}

void byte_set_free(ByteSet *set) {
  for (uint64_t i = 0; set->pages && i < page_count(set); i++) free(set->pages[i]);
  free(set->pages);
}
