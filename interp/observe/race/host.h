// Races between host code and device work, in managed and pinned memory.
//
// Host code runs natively, so its accesses are caught by page protection. While no work runs, a
// page is closed if work that the host has not waited for used all its bytes: any fault there is a
// race, and a correct program's system calls never meet one. An object of one page is closed if
// any byte was used, and the faulting byte decides.
//
// All functions are thread-safe, and do nothing unless the race check is on.
#pragma once

#include "interp/exec/work_order.h"
#include "interp/memory/memory.h"

// For the runtime.

// The object starts a mapping of its own, which is readable and writable.
void host_guard_add(Object *object);
// No work is running, and the host has waited for what this clock holds. It is borrowed until the
// next call.
void host_guard_close(const VectorClock *clock);
// Work is about to start. Pages stay closed until it needs them, which keeps its cost from growing
// with the number of objects that it does not use.
void host_guard_begin_work(void);
// The running work is about to use this object.
void host_guard_lend(Object *object);

typedef enum OpeningReason {
  OTHERS_MAY_ACT,   // a callback, or a host thread that a kernel signals
  HOST_GOES_ON,     // although work is still running
  FAULTS_ARE_UNSEEN // the program has its own handler for SIGSEGV
} OpeningReason;

// Opens everything, for host code that cannot be checked. For the last two reasons a note says so,
// if that may hide a race.
void host_guard_open(OpeningReason reason);

// For the handler of SIGSEGV. True if the access should be tried again; any race has been reported.
bool host_guard_fault(Object *object, uint64_t address);

// For the detector.

struct History;
void host_guard_start(const struct History *history);
void host_guard_remove(Object *object);
// The stamps of the chunk at this offset are about to change, by this work.
void host_guard_note_use(Object *object, uint64_t offset, const WorkOrder *order);
// The host may learn by other means than the API that the work so far is done.
void host_guard_assume_awaited(void);
bool host_guard_has_closed_pages(void);
