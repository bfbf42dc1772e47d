// Undoing puts back exactly the bytes that were given to the journal, as they were when first
// given. RUN: %unit
#include "interp/memory/journal.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 3 * 4096, ROUNDS = 500, CHANGES = 12 };

static alignas(4096) uint8_t memory[BYTES];
static uint8_t wanted[BYTES];
static bool is_kept[BYTES];

static size_t below(size_t limit) { return (size_t)random() % limit; }

// Long stretches are zeros, which the journal does not copy.
static void fill(void) {
  for (size_t i = 0; i < BYTES; i++) memory[i] = i / 200 % 2 ? 0 : (uint8_t)random();
  memcpy(wanted, memory, BYTES);
  memset(is_kept, 0, BYTES);
}

// Some bytes are changed behind the journal's back, as the host may do, and must stay so.
static void change(void) {
  size_t start = below(BYTES), size = 1 + below(below(2) ? 100 : 5000);
  if (size > BYTES - start) size = BYTES - start;
  bool tells_journal = below(3);
  if (tells_journal) journal_keep(memory + start, size);
  for (size_t i = start; i < start + size; i++) {
    is_kept[i] |= tells_journal;
    memory[i] = (uint8_t)random();
    if (!is_kept[i]) wanted[i] = memory[i];
  }
}

static bool restores_one_byte(void) {
  size_t at = below(BYTES);
  if (!is_kept[at]) return true;
  journal_restore(memory + at, 1);
  return memory[at] == wanted[at];
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
    fill();
    journal_open();
    for (int i = 0; i < CHANGES; i++) change();
    if (!restores_one_byte()) return 1;
    bool undoes = round % 4;
    if (!undoes) memcpy(wanted, memory, BYTES);
    journal_close(undoes);
    if (memcmp(memory, wanted, BYTES) != 0) return 2;
  }
  return 0;
}
