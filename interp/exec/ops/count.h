// The counters of --device-coverage. It is inline so that each instruction set counts bits its way.
#pragma once

#include "interp/coverage/counters.h"
#include "interp/exec/observer.h"
#include "interp/exec/recording.h"
#include "interp/exec/registers.h"

#include <stdatomic.h>

static inline const Op *count_threads(Gang *gang, const Op *op) {
  if (launch_is_replay(gang->block->launch)) return op + 1;
  LaneMask lanes = gang->active;
  if (op->input_count) lanes = mask_and(lanes, register_mask(gang_register(gang, op->in[0])));
  WorkerStates *worker = gang->block->worker;
  if (!worker->tally || op->immediate >= worker->tally->size)
    worker->tally = counters_grow_tally(worker->tally);
  SlotCount *slot = &worker->tally->slots[op->immediate];
  _Atomic uint64_t *count = gang->block->launch->is_spread ? &slot->held : &slot->kept;
  uint64_t sum = atomic_load_explicit(count, memory_order_relaxed) + mask_count(&lanes);
  atomic_store_explicit(count, sum, memory_order_relaxed);
  return op + 1;
}
