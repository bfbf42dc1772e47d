// Runs one launch on the engine and waits for it, standing in for the CUDA runtime.
#pragma once

#include "frontend/kernel/argument.h"
#include "interp/decode/module.h"
#include "interp/sched/engine.h"

// For module_load; it needs no context.
PlaceVariable place_module_variable;

// Checks the launch's configuration against the device, and adds to it what the kernel's attributes
// say. Returns null, or a message to free.
char *single_launch_check(Launch *launch);

// Copies the arguments in, runs the launch, prints its output, and copies the buffers back. Returns
// null, or a message to free if it could not start.
char *single_launch_run(Engine *engine, Launch *launch, Argument *arguments);
