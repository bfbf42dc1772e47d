// An mbarrier is a barrier that lives in a 64-bit word of shared memory. It goes through phases. A
// phase ends when all its arrivals have been made, and all the bytes that it was told to expect
// have been written. A thread waits by asking, again and again, whether a phase has ended.
//
// PTX leaves the word's layout open. Here it is:
//
//        63      62     61           40 39         20 19          0
//     +--------+-------+---------------+-------------+-------------+
//     | parity | valid |     bytes     |  expected   |   pending   |
//     +--------+-------+---------------+-------------+-------------+
#pragma once

#include <stdint.h>

enum { MBARRIER_COUNT_BITS = 20, MBARRIER_MOST = (1 << MBARRIER_COUNT_BITS) - 1 };

typedef struct Mbarrier {
  uint64_t pending : MBARRIER_COUNT_BITS;  // arrivals that this phase still waits for
  uint64_t expected : MBARRIER_COUNT_BITS; // and that each later phase will
  int64_t bytes : 22;                      // below zero if they came before they were expected
  uint64_t is_valid : 1;                   // from mbarrier.init until mbarrier.inval
  uint64_t parity : 1;                     // of the present phase
} Mbarrier;

static_assert(sizeof(Mbarrier) == sizeof(uint64_t));

typedef enum MbarrierAction : uint8_t {
  MBARRIER_INITIALIZE,
  MBARRIER_INVALIDATE,
  MBARRIER_ARRIVE,
  MBARRIER_DROP,          // arrive, and take no part in later phases
  MBARRIER_ARRIVE_EARLY,  // .noComplete: arrive, with a promise not to be the last
  MBARRIER_COUNT_BYTES,   // expect_tx or complete_tx, with no arrival
  MBARRIER_FOLLOW_COPIES, // cp.async.mbarrier.arrive
  MBARRIER_PASS           // a wait that succeeds
} MbarrierAction;

// The inputs of OP_mbarrier, and of OP_mbarrier_test.
enum { MBARRIER_ADDRESS, MBARRIER_COUNT, MBARRIER_BYTES, MBARRIER_PARITY = MBARRIER_COUNT };
