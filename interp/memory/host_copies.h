// The host's copies of __device__ and __constant__ variables. A copy is there so that its address
// can name the variable in a call such as cudaMemcpyToSymbol. Host code that reads or writes the
// variable gets the copy, which the device never sees.
//
// To catch that, cusim-nvcc gives each copy pages of its own, and under --check they are closed.
// The first fault there is reported and opens them, so the program goes on as it would have.
//
// All functions are thread-safe.
#pragma once

#include "interp/memory/memory.h"

// Copies that are added from now on are closed.
void host_copies_watch(void);
// Opens all copies for good, because faults will no longer come to host_copy_fault.
void host_copies_give_up(void);

// `variable` is the device's, and need not last. Adding a copy again does nothing.
void host_copy_add(const void *owner, void *copy, const Object *variable);
void host_copies_remove(const void *owner);

// The name of the variable whose copy holds this address, or null.
const char *host_copy_name(uint64_t address);
// For the handler of SIGSEGV. True if the access should be tried again.
bool host_copy_fault(uint64_t address);
