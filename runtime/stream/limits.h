// The limits that a program may set, some of which a launch fixes. The caller holds the API lock.
#pragma once

#include "runtime/stream/operation.h"

// The host has issued this operation, of any kind, to run.
void limits_note_issue(const Operation *operation);

// In the current context.
cudaError_t limits_set(enum cudaLimit limit, size_t value);
