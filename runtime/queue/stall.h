// The queue's answers to the engine, for kernels that do not end. See EngineClient.
#pragma once

#include "interp/sched/engine.h"

StallVerdict work_judge_stall(const Stall *stall);
void work_note_long_wait(const char *kernel);
