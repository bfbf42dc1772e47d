// Which memory the program's global, static and thread-local variables still lead to. As for
// LeakSanitizer, any aligned word that points into an object holds it.
#pragma once

#include "interp/memory/memory.h"

// Sets held[i] for each of the objects, an stb_ds array, to which there is a chain of pointers. It
// may go through the host's heap and through the objects themselves, and may also start at the
// device's variables, which are another stb_ds array. The caller holds the API lock.
void reachable_find(Object *const *objects, Object *const *device_variables, bool *held);
