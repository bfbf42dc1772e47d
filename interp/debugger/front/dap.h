// The front of --dap, within the program. `cusim-run --dap` stands between it and the editor, and
// answers the requests that start and end the program: see frontend/run/dap.c.
#pragma once

#include "interp/debugger/front/commands.h"
#include "interp/debugger/front/dap_message.h"

// It fills in the body of the response. It returns null, or a message that the caller frees.
typedef char *RequestFunction(const json_t *arguments, json_t *body);

// dap.c
void dap_send(json_t *message); // takes it over

// The editor's threads are those of the block in focus, numbered from 1.
static inline json_int_t dap_thread_number(ThreadId id) { return id.thread + 1; }
// False if there is no such thread.
bool dap_find_thread(json_int_t number, Thread *thread);

// dap_points.c
RequestFunction dap_set_breakpoints, dap_set_function_breakpoints, dap_data_breakpoint_info,
    dap_set_data_breakpoints;
// Tells the editor of the breakpoints that are no longer pending.
void dap_announce_breakpoints(void);

// dap_values.c
RequestFunction dap_threads, dap_stack_trace, dap_scopes, dap_variables, dap_evaluate, dap_source;
// The numbers of frames and of values hold until this is called.
void dap_forget_values(void);
// What to evaluate for a data breakpoint, and where. Null if there is no such frame or variable.
char *dap_name_value(const json_t *arguments, ThreadId *thread, unsigned *level);
