// Numbers the counters and the slots, and adds up the workers' tallies.
#include "interp/coverage/counters.h"

#include "interp/base/containers.h"

#include <pthread.h>
#include <string.h>

// A slot is an earlier one and one more counter.
typedef struct Slot {
  size_t earlier, counter;
} Slot;

// Arrays and maps are stb_ds's.
static struct {
  pthread_mutex_t lock;
  struct {
    const char *key;
    CounterTable value;
  } *tables;
  size_t count;
  struct {
    Slot key;
  } *slots; // slot n is at index n - 1
  Tally **tallies;
} all = {.lock = PTHREAD_MUTEX_INITIALIZER};

CounterTable counters_add_table(const char *table) {
  pthread_mutex_lock(&all.lock);
  if (hmgeti(all.tables, table) < 0) {
    char *rows;
    size_t count = strtoull(table, &rows, 10);
    if (count > strlen(rows)) count = 0; // the rows name each, unless someone has edited the IR
    hmput(all.tables, table, ((CounterTable){rows, all.count, count}));
    all.count += count;
  }
  CounterTable known = hmget(all.tables, table);
  pthread_mutex_unlock(&all.lock);
  return known;
}

uint32_t counters_extend_slot(uint32_t slot, size_t counter) {
  typeof(*all.slots) extended = {{slot, counter}};
  pthread_mutex_lock(&all.lock);
  hmputs(all.slots, extended);
  slot = (uint32_t)hmgeti(all.slots, extended.key) + 1;
  pthread_mutex_unlock(&all.lock);
  return slot;
}

Tally *counters_grow_tally(Tally *tally) {
  pthread_mutex_lock(&all.lock);
  if (!tally) tally = arrput(all.tallies, allocate_zeroed(1, sizeof *tally));
  // With room to spare, which also keeps two workers' counts out of one cache line.
  size_t size = 2 * hmlenu(all.slots) + CACHE_LINE;
  tally->slots = reallocate(tally->slots, size * sizeof *tally->slots);
  memset(tally->slots + tally->size, 0, (size - tally->size) * sizeof *tally->slots);
  tally->size = size;
  pthread_mutex_unlock(&all.lock);
  return tally;
}

void counters_end_round(bool is_kept) {
  pthread_mutex_lock(&all.lock);
  for (size_t i = 0; i < arrlenu(all.tallies); i++)
    for (size_t k = 0; k < all.tallies[i]->size; k++) {
      SlotCount *count = &all.tallies[i]->slots[k];
      if (!count->held) continue;
      if (is_kept) count->kept += count->held;
      count->held = 0;
    }
  pthread_mutex_unlock(&all.lock);
}

void counters_read(CounterTable **tables, uint64_t **totals) {
  pthread_mutex_lock(&all.lock);
  for (size_t i = 0; i < hmlenu(all.tables); i++) arrput(*tables, all.tables[i].value);
  for (size_t i = 0; i < all.count; i++) arrput(*totals, 0);
  uint64_t *passed_on = allocate_zeroed(hmlenu(all.slots) + 1, sizeof *passed_on);
  for (size_t slot = hmlenu(all.slots); slot && *totals; slot--) {
    uint64_t count = passed_on[slot];
    for (size_t i = 0; i < arrlenu(all.tallies); i++)
      if (slot < all.tallies[i]->size)
        count += all.tallies[i]->slots[slot].kept + all.tallies[i]->slots[slot].held;
    (*totals)[all.slots[slot - 1].key.counter] += count;
    passed_on[all.slots[slot - 1].key.earlier] += count;
  }
  free(passed_on);
  pthread_mutex_unlock(&all.lock);
}
