// The table that translates device addresses, open to the executor's hot path.
//
// Device addresses come from a reservation that the host cannot touch, so host code that follows
// one faults. It is cut into slots: usually 2^20 of 32 MiB each, and less under a limit on address
// space.
//
//                       44               25 24                    0
//                      +-------------------+-----------------------+
//     address - base   |       slot        |    within the slot    |
//                      +-------------------+-----------------------+
//
// Each object owns a run of slots that is far larger than itself, and starts in the middle of one.
// A large object also gets empty slots on both sides.
//
//     addresses   |    [a]    |           |     [bbbbb|bbb]       |           |
//     slots[]     |     a     |     b     |     b     |     b     |     b     |
//
// So one shift and one load find the object, also for an address that has strayed out of it.
#pragma once

#include "interp/memory/memory.h"

#include <stdatomic.h>

typedef struct SlotTable {
  uint64_t base;
  _Atomic uint64_t size; // 0 until the first allocation
  unsigned shift;
  Object *_Atomic *slots;
} SlotTable;

// A process has one address space.
[[gnu::visibility("hidden")]] extern SlotTable device_slots;

static inline Object *device_slot_object(uint64_t address) {
  uint64_t size = atomic_load_explicit(&device_slots.size, memory_order_acquire);
  if (!size || address - device_slots.base >= size) return nullptr;
  return atomic_load_explicit(
      &device_slots.slots[(address - device_slots.base) >> device_slots.shift],
      memory_order_acquire);
}

// adopted.c
Object *find_adopted(uint64_t address);
void release_adopted(Object *object);
