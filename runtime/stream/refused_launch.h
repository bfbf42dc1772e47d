// Launches that CUDA refused without the program noticing. <<<...>>> returns nothing, so on a GPU
// such a kernel silently never runs. They are warnings under --check and --strict.
#pragma once

#include "runtime/stream/operation.h"

// The caller holds the API lock.
void refused_launch_note(const KernelCall *call, size_t shared_bytes, cudaError_t error);

// The calling thread has looked at its last error.
void refused_launch_forgive(void);

void refused_launches_report(void);
