// Races between host code and device work, in managed and pinned memory.
//
// Host code runs natively, so its accesses are caught by page protection. While no work runs, a
// page is closed if work that the host has not waited for used all its bytes: any fault there is a
// race, and a correct program's system calls never meet one. An object of one page is closed if
// any byte was used, and the faulting byte decides.
//
// All functions are thread-safe, and do nothing unless the race check is on.
#pragma once

#include "interp/memory/memory.h"

// For the runtime.

// The object starts a mapping of its own, which is readable and writable.
void host_guard_add(Object *object);
// No work is running, and the host has waited for what this clock holds: a tick for each timeline.
void host_guard_close(const uint64_t *ticks, size_t count);
// Work is about to start.
void host_guard_open(void);
// For the handler of SIGSEGV. True if the access should be tried again; any race has been reported.
bool host_guard_fault(Object *object, uint64_t address);
// Whether a kernel in flight has acted on what an atomic or volatile access read. One that has not
// cannot be waiting for the host.
bool host_guard_kernel_polls(void);

// For the detector.

struct History;
void host_guard_start(const struct History *history);
void host_guard_remove(Object *object);
// The stamps of the chunk at this offset are about to change.
void host_guard_note_use(Object *object, uint64_t offset);
// The host may learn by other means than the API that the work so far is done.
void host_guard_assume_awaited(void);
void host_guard_count_polling_kernels(int change);
