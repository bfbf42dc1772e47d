// The end of a context, when it is destroyed, reset or released for the last time.
#pragma once

#include "runtime/device/context.h"

// Waits for its work and destroys what it owns. The last active context of a device also takes
// what they all share: variables, the device heap, peer access and any fault. The caller holds the
// API lock.
void context_end(Context *context);
