// The runtime API as device code sees it: launches from the device, and steering graphs.
#pragma once

#include "runtime/stream/operation.h"

// See Launch.call_external.
bool device_runtime_call(struct LaneCall *call, const char *name);

// Submits what the task's kernel queued. The kernel has ended.
void device_runtime_submit(Task *task);
