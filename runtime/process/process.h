// The start and the end of the run that this process is.
#pragma once

// A forked child reports nothing at its exit unless it has used CUDA itself. As on a GPU it cannot,
// and this returns false, if its parent had used it before.
bool process_note_use(void);
bool process_has_used_device(void);

// For an end that runs no destructors: lets the work in flight go on briefly, writes out all
// reports, and returns the status to end with. The caller may have interrupted a thread that holds
// a lock, so if this gets stuck the process ends anyway.
int process_conclude_suddenly(int program_status);
