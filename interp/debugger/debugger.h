// The debugger of --debugger and --dap, as the rest of cusim sees it. A process has one.
//
// It is an observer. To stop, it holds up the one worker inside an event, while a *front* (the
// prompt, or the Debug Adapter Protocol) talks to the user on a thread of its own. session.h says
// how it goes backwards.
#pragma once

#include "interp/base/text.h"
#include "interp/sched/engine.h"

// Names the socket on which `cusim-run --dap` passes on its client's messages.
#define DAP_SOCKET_VARIABLE "CUSIM_DAP_SOCKET"

// It must come first among the observers, so that it knows of an access before a check reports it.
Observer *debugger_create(const Options *options);
// `conclude` is for `quit`: it writes everything out, and returns the status to end with.
void debugger_attach(Engine *engine, int (*conclude)(int status));

// The rest do nothing in a run that has no debugger.

// Each starts the front, the first time, and returns when the user lets the program run. The second
// finds the code in the program's own file. `prepare` gives what will run in the place of each
// module, for the debugger to free; or null if that runs as it is.
void debugger_open_for_code(Bytes code);
void debugger_open_for_program(char *(*prepare)(Bytes code));
// Tells the user that the program has ended.
void debugger_close(int status);
// In a forked child, which has no front.
void debugger_detach(void);
