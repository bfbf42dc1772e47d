// Launches that CUDA refused without the program noticing. <<<...>>> returns nothing, so on a GPU
// such a kernel silently never runs. They are warnings under --check.
#pragma once

#include "runtime/stream/operation.h"

void unchecked_note_refusal(const KernelCall *call, size_t shared_bytes, cudaError_t error);

// The calling thread has looked at its last error.
void unchecked_forgive(void);

void unchecked_report(void);
