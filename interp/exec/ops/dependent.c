// griddepcontrol. A dependent kernel starts only once its primaries have ended, which is one of the
// orders that CUDA allows. So only observers care when it could have started, and when it waits.
#include "interp/exec/observer.h"

const Op *execute_launch_dependents(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, dependency, gang, op);
  return op + 1;
}

const Op *execute_await_primaries(Gang *gang, const Op *op) {
  return execute_launch_dependents(gang, op);
}
