// Calls from device code to the C functions of the libraries given with --link-host.
#pragma once

#include "interp/exec/library/external.h"

// Call it before any launch. Returns null, or a message that the caller frees.
char *host_library_open(const char *name);

// The function of that name in the first library that has one, or null.
void *host_library_find(const char *name);

// Returns false when it has ended the launch.
bool host_call(LaneCall *call, void *function);
