// The journal is a hash table of the host's pages. Each knows exactly which of its bytes are kept,
// since the others may belong to someone who changes them meanwhile.
#include "interp/memory/journal.h"

#include "interp/base/containers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum { PAGE_BYTES = 4096, LINE_BYTES = 64, BUCKETS = 1 << 16, MOST_SPARE_PAGES = 8192 };

typedef struct KeptPage {
  uint8_t *start;
  struct KeptPage *next_in_bucket;
  atomic_bool is_busy;                            // while a thread adds to it
  _Atomic uint64_t kept[PAGE_BYTES / LINE_BYTES]; // a bit for each byte
  uint8_t bytes[PAGE_BYTES];
} KeptPage;

bool journal_is_open;

static _Atomic(KeptPage *) buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // for adding a page
static KeptPage **pages; // stb_ds array: those in use, and then spare ones
static _Atomic size_t pages_in_use;

static _Atomic(KeptPage *) *bucket_of(const uint8_t *start) {
  return &buckets[(uintptr_t)start / PAGE_BYTES % BUCKETS];
}

static KeptPage *find_page(const uint8_t *start) {
  KeptPage *page = *bucket_of(start);
  while (page && page->start != start) page = page->next_in_bucket;
  return page;
}

static KeptPage *add_page(uint8_t *start) {
  pthread_mutex_lock(&lock);
  KeptPage *page = find_page(start);
  if (!page) {
    if (pages_in_use == arrlenu(pages)) arrput(pages, require_memory(malloc(sizeof *page)));
    page = pages[pages_in_use++];
    memset(page, 0, offsetof(KeptPage, bytes));
    page->start = start;
    page->next_in_bucket = *bucket_of(start);
    *bucket_of(start) = page;
  }
  pthread_mutex_unlock(&lock);
  return page;
}

// Copies the bytes of one line that have a bit.
static void copy_bytes(uint8_t *to, const uint8_t *from, uint64_t bits) {
  if (bits == UINT64_MAX) {
    memcpy(to, from, LINE_BYTES);
    return;
  }
  for (; bits; bits &= bits - 1) to[__builtin_ctzll(bits)] = from[__builtin_ctzll(bits)];
}

// Those from `first` up to `end` that the page lacks in this line.
static uint64_t missing_bits(KeptPage *page, size_t line, size_t first, size_t end) {
  size_t low = MAX(first, line * LINE_BYTES), count = MIN(end, (line + 1) * LINE_BYTES) - low;
  uint64_t wanted = UINT64_MAX >> (LINE_BYTES - count) << low % LINE_BYTES;
  return wanted & ~atomic_load_explicit(&page->kept[line], memory_order_acquire);
}

static void add_to_page(KeptPage *page, size_t first, size_t end) {
  size_t line = first / LINE_BYTES, end_line = howmany(end, LINE_BYTES);
  while (line < end_line && !missing_bits(page, line, first, end)) line++;
  if (line == end_line) return;
  while (atomic_exchange_explicit(&page->is_busy, true, memory_order_acquire)) sched_yield();
  for (; line < end_line; line++) {
    uint64_t bits = missing_bits(page, line, first, end);
    copy_bytes(page->bytes + line * LINE_BYTES, page->start + line * LINE_BYTES, bits);
    atomic_store_explicit(&page->kept[line], page->kept[line] | bits, memory_order_release);
  }
  atomic_store_explicit(&page->is_busy, false, memory_order_release);
}

void journal_add(const void *place, size_t size) {
  size_t first = (uintptr_t)place % PAGE_BYTES, end = first + size;
  for (uint8_t *start = (uint8_t *)place - first; first < end; start += PAGE_BYTES, first = 0) {
    size_t end_here = MIN(end, PAGE_BYTES);
    add_to_page(find_page(start) ?: add_page(start), first, end_here);
    end -= end_here;
  }
}

size_t journal_page_count(void) { return pages_in_use; }

void journal_open(void) { journal_is_open = true; }

void journal_restore(void *place, size_t size) {
  size_t first = (uintptr_t)place % PAGE_BYTES;
  memcpy(place, find_page((uint8_t *)place - first)->bytes + first, size);
}

void journal_close(bool undoes) {
  journal_is_open = false;
  for (size_t i = 0; i < pages_in_use; i++) {
    KeptPage *page = pages[i];
    atomic_store_explicit(bucket_of(page->start), nullptr, memory_order_relaxed);
    for (size_t at = 0; undoes && at < PAGE_BYTES; at += LINE_BYTES)
      copy_bytes(page->start + at, page->bytes + at, page->kept[at / LINE_BYTES]);
  }
  pages_in_use = 0;
  while (arrlen(pages) > MOST_SPARE_PAGES) free(arrpop(pages));
}
