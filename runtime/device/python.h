// What differs when cusim is loaded into a running Python. Host places are then Python's lines, and
// what cusim lacks is an error code, from which the caller's package raises an exception.
#pragma once

// Call it once, when the library is loaded. Returns whether Python is running.
bool python_start(void);
bool python_is_running(void);

// These go round each call of the API. The first takes Python's global lock for a moment, so it
// must come before any lock of cusim's: another thread may be holding Python's and waiting for
// ours.
bool python_enter_call(void); // true unless the thread was in a call already
void python_leave_call(void);
