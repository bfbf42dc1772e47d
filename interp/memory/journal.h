// Keeps what bytes held before they were first changed, so that the changes can be undone. There is
// one journal. While it is open, any number of threads may add to it at once.
#pragma once

#include <stddef.h>

extern bool journal_is_open;

void journal_add(const void *place, size_t size);

// Every thread must call this before it changes the bytes.
static inline void journal_keep(const void *place, size_t size) {
  if (journal_is_open) journal_add(place, size);
}

// How many pages of 4 KiB it has bytes of.
size_t journal_page_count(void);

// No other thread may be using the journal, or the bytes that are in it.
void journal_open(void);
// Puts back some bytes of one page, which it has kept.
void journal_restore(void *place, size_t size);
void journal_close(bool undoes);
