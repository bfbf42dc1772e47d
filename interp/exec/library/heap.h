// The device heap, behind malloc, free, new and delete in device code. Each device has one.
#pragma once

#include "interp/exec/library/external.h"

ExternalFunction heap_allocate;         // (size)
ExternalFunction heap_allocate_aligned; // (size, alignment)
ExternalFunction heap_free;             // (pointer)

// Empties a device's heap, as a reset does. Returns its live objects, oldest first, in an stb_ds
// array: the caller frees both them and it.
Object **heap_take_all(unsigned device);
