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

// A page has 64 lines, and a line 64 bytes, so a word has a bit for each.
typedef struct KeptPage {
  uint8_t *start;
  struct KeptPage *next_in_bucket;
  atomic_bool is_busy; // while a thread adds to it
  _Atomic uint64_t whole_lines, partial_lines;
  uint64_t zero_lines; // whole ones that held only zeros, and so were not copied

  // These are not cleared when the page is taken.
  _Atomic uint64_t kept_bytes[PAGE_BYTES / LINE_BYTES]; // of each partial line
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
    memset(page, 0, offsetof(KeptPage, kept_bytes));
    page->start = start;
    page->next_in_bucket = *bucket_of(start);
    atomic_store_explicit(bucket_of(start), page, memory_order_release);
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

static bool is_zero_line(const uint8_t *line) {
  uint8_t bits = 0;
  for (size_t i = 0; i < LINE_BYTES; i++) bits |= line[i];
  return !bits;
}

static uint64_t bits_between(size_t first, size_t end) {
  return UINT64_MAX >> (64 - (end - first)) << first;
}

static uint64_t kept_bits(KeptPage *page, size_t line) {
  if (page->whole_lines >> line & 1) return UINT64_MAX;
  return page->partial_lines >> line & 1 ? page->kept_bytes[line] : 0;
}

// Of the page's bytes from `first` up to `end`, those that it lacks in this line.
static uint64_t missing_bits(KeptPage *page, size_t line, size_t first, size_t end) {
  size_t start = line * LINE_BYTES;
  return bits_between(MAX(first, start) - start, MIN(end - start, LINE_BYTES)) &
         ~kept_bits(page, line);
}

// The caller has made the page busy.
static void keep_lines(KeptPage *page, uint64_t lines, size_t first, size_t end) {
  uint64_t whole = page->whole_lines, partial = page->partial_lines;
  for (; lines; lines &= lines - 1) {
    size_t line = (size_t)__builtin_ctzll(lines);
    const uint8_t *from = page->start + line * LINE_BYTES;
    uint64_t bits = missing_bits(page, line, first, end), kept = kept_bits(page, line) | bits;
    if (bits == UINT64_MAX && is_zero_line(from))
      page->zero_lines |= 1ULL << line;
    else
      copy_bytes(page->bytes + line * LINE_BYTES, from, bits);
    if (kept != UINT64_MAX)
      atomic_store_explicit(&page->kept_bytes[line], kept, memory_order_release);
    *(kept == UINT64_MAX ? &whole : &partial) |= 1ULL << line;
  }
  atomic_store_explicit(&page->whole_lines, whole, memory_order_release);
  atomic_store_explicit(&page->partial_lines, partial, memory_order_release);
}

static void add_to_page(KeptPage *page, size_t first, size_t end) {
  uint64_t lines = bits_between(first / LINE_BYTES, howmany(end, LINE_BYTES)) & ~page->whole_lines;
  while (lines && !missing_bits(page, (size_t)__builtin_ctzll(lines), first, end))
    lines &= lines - 1;
  if (!lines) return;
  while (atomic_exchange_explicit(&page->is_busy, true, memory_order_acquire)) sched_yield();
  keep_lines(page, lines, first, end);
  atomic_store_explicit(&page->is_busy, false, memory_order_release);
}

// Makes `bytes` hold all that is kept.
static const uint8_t *old_bytes(KeptPage *page) {
  for (; page->zero_lines; page->zero_lines &= page->zero_lines - 1)
    memset(page->bytes + (size_t)__builtin_ctzll(page->zero_lines) * LINE_BYTES, 0, LINE_BYTES);
  return page->bytes;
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
  memcpy(place, old_bytes(find_page((uint8_t *)place - first)) + first, size);
}

void journal_close(bool undoes) {
  journal_is_open = false;
  for (size_t i = 0; i < pages_in_use; i++) {
    KeptPage *page = pages[i];
    atomic_store_explicit(bucket_of(page->start), nullptr, memory_order_relaxed);
    for (size_t at = 0; undoes && at < PAGE_BYTES; at += LINE_BYTES)
      copy_bytes(page->start + at, old_bytes(page) + at, kept_bits(page, at / LINE_BYTES));
  }
  pages_in_use = 0;
  while (arrlen(pages) > MOST_SPARE_PAGES) free(arrpop(pages));
}
