// A routine, as a host library would issue one: it keeps its place in its stream, a graph captures
// it, and the checks and traces see what it reads and writes.
// RUN: for mode in --jobs=2 --check --seed=1 --seed=2; do env CUSIM_OPTIONS=$mode %unit fine 2>&1 \
// RUN:   | count 0 || exit; done

// RUN: %status 66 env CUSIM_OPTIONS=--check %unit race 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: scaleRows in stream 1 reads {{.*}} which a memset in stream 2 writes {{.*}}
// [data-race]

// RUN: %status 66 %unit pitch 2>&1 | FileCheck %s --check-prefix=PITCH
// PITCH: error: scaleRows reads 136 bytes at offset 0 of a 64-byte device allocation
// [out-of-bounds]

// RUN: env CUSIM_OPTIONS=--trace %unit fine 2>&1 | FileCheck %s --check-prefix=TRACE
// TRACE-COUNT-3: scaleRows
#include "runtime/graph/issue.h"
#include "runtime/queue/wait.h"

#include <string.h>

enum { ROWS = 2, COLUMNS = 2, PITCH = 8, CELLS = ROWS * PITCH };

static void scale(const Routine *routine) {
  const Region *to = &routine->regions[0], *from = &routine->regions[1];
  for (uint64_t row = 0; row < region_row_count(to); row++)
    for (int column = 0; column < COLUMNS; column++)
      ((int *)region_row(to, row))[column] =
          ((int *)region_row(from, row))[column] * *(int *)routine->arguments;
}

static Region matrix(int *cells, size_t pitch, bool is_written) {
  return (Region){.object = allocation_object_at((uint64_t)cells),
                  .address = (uint64_t)cells,
                  .width = COLUMNS * sizeof(int),
                  .height = ROWS,
                  .depth = 1,
                  .row_pitch = pitch * sizeof(int),
                  .is_read = !is_written,
                  .is_written = is_written};
}

static cudaError_t scale_rows(int *to, int *from, size_t from_pitch, int factor,
                              cudaStream_t stream) {
  Region regions[] = {matrix(to, PITCH, true), matrix(from, from_pitch, false)};
  api_lock();
  Operation operation = operation_for_routine(
      &(Routine){"scaleRows", ROUTINE_COMPUTES, regions, 2, scale, &factor, sizeof factor});
  cudaError_t error = stream_enqueue_on(stream, &operation);
  api_unlock();
  work_advance();
  return error;
}

int main(int, char **words) {
  int *in, *out, host[CELLS];
  cudaStream_t stream, other;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  for (int i = 0; i < CELLS; i++) host[i] = i;
  cudaError_t error = cudaMalloc((void **)&in, sizeof host) ?: cudaMalloc((void **)&out, sizeof host)
      ?: cudaStreamCreate(&stream) ?: cudaStreamCreate(&other)
      ?: cudaMemcpyAsync(in, host, sizeof host, cudaMemcpyDefault, stream);
  // The padding after a row is no part of the matrix, so only a write to the matrix itself races.
  bool races = !strcmp(words[1], "race");
  error = error ?: cudaStreamSynchronize(stream) ?: cudaMemsetAsync(in + (races ? 0 : COLUMNS), 0, 16, other)
      ?: scale_rows(out, in, strcmp(words[1], "pitch") ? PITCH : 4 * PITCH, 3, stream)
      ?: cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) ?: scale_rows(out, out, PITCH, 2, stream)
      ?: cudaStreamEndCapture(stream, &graph) ?: cudaGraphInstantiate(&exec, graph, 0) ?: cudaGraphDestroy(graph)
      ?: cudaGraphLaunch(exec, stream) ?: cudaGraphLaunch(exec, stream)
      ?: cudaMemcpy2D(host, COLUMNS * sizeof(int), out, PITCH * sizeof(int), COLUMNS * sizeof(int), ROWS, cudaMemcpyDefault)
      ?: cudaGraphExecDestroy(exec) ?: cudaFree(in) ?: cudaFree(out);
  static const int EXPECTED[] = {0, 1 * 12, PITCH * 12, (PITCH + 1) * 12};
  return error || memcmp(host, EXPECTED, sizeof EXPECTED) != 0;
}
