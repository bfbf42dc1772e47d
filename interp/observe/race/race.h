// The race check, which finds accesses that nothing orders, whatever order they happened to run in.
//
// THE MODEL
//
// It follows the chapter "Memory Consistency Model" of NVIDIA's PTX ISA. Two accesses conflict if
// they touch the same byte and at least one writes. They race unless one happens before the other,
// or both are strong (atomic or volatile) and each has a scope that includes the other's thread.
// "Happens before" comes from program order, barriers, a release that an acquire reads, and the
// order of streams. judge.c adds the exceptions that real programs and libraries rely on.
//
// Each access leaves a stamp, which says who made it and when, in the shadow of its bytes. A later
// access that conflicts with the stamp asks whether the stamp happens before it. As in FastTrack
// (Flanagan and Freund, PLDI 2009), a past access is thus one thread and one time, not a whole
// vector clock. Here the threads of a block also share one clock, so a barrier costs one tick, and
// only fences, atomics and barriers of some threads need vector clocks.
//
// AN EXAMPLE
//
//     tile[t] = t;           // A
//     __syncthreads();
//     x = tile[63 - t];      // B
//
// The block's clock starts at, say, 256. At A, thread 63 stamps tile[63] with (time 256, thread 63,
// site A). The barrier ticks the clock to 257, and the block notes that all its threads met at 257.
// At B, thread 0 reads tile[63] and finds that stamp. It is this block's, and 256 is before 257, so
// the write happens before the read.
//
// Without the barrier, the threads have not met since 256. The stamp is not thread 0's own, no
// __syncwarp covers it, and thread 0 has acquired no vector clock that holds it. That is a race,
// and the two stamps name both lines and both threads, although the read got the right value.
//
// INVARIANTS
//
// 1. A time belongs to one block, and a block's times only grow. So a stamp's time tells its block
//    and its launch, and stays meaningful after they have ended.
// 2. Whatever orders a thread's accesses before another's ticks the clock first. So "before time T"
//    never takes in an access that was made after the synchronisation.
// 3. A vector clock is never changed, only replaced by a later one. So threads and words
//    share them.
// 4. No access covers part of a cell that it stamps: cells are split first. So a stamp is true of
//    every byte of its cell, and neighbouring bytes never race.
// 5. The shadow may forget an access, but never invents one. So its limits can hide a race, and do
//    not make up an access to blame.
//
// WHAT IT MISSES
//
// - A race with an access that the shadow has dropped. For each byte it keeps the last plain write,
//   and two accesses of each other class: see record.h and repeats.h.
// - A race that only another input, or another order of taking a lock, would bring about.
// - What judge.c lets pass, and the host accesses that host.h cannot catch. docs/findings.md lists
//   them.
//
// THE FILES
//
//     race.c          the observer, which passes each event on
//     site.c          what kind of access it is
//     access.c        sends an access down the first of the next four ways that will take it
//     backlog.c       puts off accesses to shared memory, which a barrier may make needless
//     repeats.c       leaves out reads of what an earlier block has read
//     sweep.c         checks and stamps many lanes at once, as long as nothing is amiss
//     batch.c         finds the stamps that each lane conflicts with, and leaves its own
//     record.c        which two of many reads a cell keeps
//     order.c         whether a stamp happens before a thread's next access
//     judge.c         whether a conflict that nothing orders is an error, a warning or harmless
//     volatile.c      volatile data that a flag or a lock fails to guard
//     exchange.c      reads that a shuffle or a vote has waited for
//     unused.c        races whose value is never used
//     cause.c         which races are one finding
//     explain.c       what the two accesses lack
//     report.c        the finding
//     signal.c        what flags order
//     mbarrier.c      what the phases of mbarriers order
//     cluster.c       the barrier of a cluster, and the life of shared memory
//     flight.c        cp.async
//     async.c         bulk copies, wgmma and proxy fences
//     dependent.c     kernels that may start before the one before them has ended
//     spread.c        blocks that run side by side; with undo.c, if they turn out to need order
//     host.c          host code, in managed and pinned memory
//     stamp.c, cell.c, shadow.c, cell_pool.c, packing.c, sparse_clock.c: the data that they use
#pragma once

#include "interp/exec/observer.h"

Observer *race_observer_create(const Options *options);
