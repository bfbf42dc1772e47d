// Ordered accesses of 16 bytes, which no other worker may see half done.
#include "interp/exec/gang.h"

#include <pthread.h>

// They are rare, a few for each block in a scan's look-back, so one lock serves all addresses.
static pthread_mutex_t wide_lock = PTHREAD_MUTEX_INITIALIZER;

const Op *execute_load_128(Gang *gang, const Op *op) {
  uint64_t halves[2][GANG_LANES];
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t pair[2];
    pthread_mutex_lock(&wide_lock);
    bool done = gang_read(gang, op, lane, gang_input(gang, op, 0, lane), pair, sizeof pair);
    pthread_mutex_unlock(&wide_lock);
    if (!done) return nullptr;
    halves[0][lane] = pair[0];
    halves[1][lane] = pair[1];
  }
  gang_output(gang, op, 0, halves[0]);
  gang_output(gang, op, 1, halves[1]);
  return op + 1;
}

const Op *execute_store_128(Gang *gang, const Op *op) {
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t pair[] = {gang_input(gang, op, 1, lane), gang_input(gang, op, 2, lane)};
    pthread_mutex_lock(&wide_lock);
    bool done = gang_write(gang, op, lane, gang_input(gang, op, 0, lane), pair, sizeof pair);
    pthread_mutex_unlock(&wide_lock);
    if (!done) return nullptr;
  }
  return op + 1;
}
