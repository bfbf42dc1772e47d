// The work that is left when the process ends. It runs on, so that its findings are not lost.
#pragma once

typedef enum DrainLength { DRAIN_BRIEFLY, DRAIN_AT_LENGTH } DrainLength;

// Waits for all work, unless that takes too much effort: then a note says so, and the rest is
// cancelled.
void work_drain(DrainLength length);

// A kernel has been cut short, so no more work is to run.
void work_cancel_all(void);

// While the process ends, the program's callbacks are dropped and so is cancelled work.
bool work_is_draining(void);
bool work_is_cancelled(void);
