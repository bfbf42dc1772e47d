// The counters of --device-coverage in this process. All functions are thread-safe.
//
// The bytecode does not count into them. An OP_count adds its threads to one *slot*, which stands
// for all the counters that the decoder has merged there. Each worker has a tally of the slots.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct CounterTable {
  const char *rows; // see interp/base/coverage_table.h
  size_t first, count;
} CounterTable;

// Takes an interned table. Equal ones, as of a template's instances, share their counters.
CounterTable counters_add_table(const char *table);

// The slot that stands for this counter and for all those of `slot`. Slot 0 stands for none.
uint32_t counters_extend_slot(uint32_t slot, size_t counter);

// What a round of a spread launch counts is held back, since the round may be undone.
typedef struct SlotCount {
  _Atomic uint64_t kept, held; // only the worker writes them, but the run may end at any time
} SlotCount;

typedef struct Tally {
  SlotCount *slots;
  size_t size;
} Tally;

// Returns the worker's tally, or a new one for null, with room for all slots so far.
Tally *counters_grow_tally(Tally *tally);

// No worker may be counting.
void counters_end_round(bool is_kept);

// The tables, and what each counter has come to. The caller frees these two stb_ds arrays.
void counters_read(CounterTable **tables, uint64_t **totals);
