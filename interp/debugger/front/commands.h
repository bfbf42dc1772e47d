// gdb's and cuda-gdb's commands, and the words in which they answer. The prompt reads them from the
// user, and an editor's console can send them too.
#pragma once

#include "interp/debugger/session.h"

// A command gets the rest of its line. It returns null, or a message that the caller frees.
typedef char *CommandFunction(char *arguments, FILE *out);

// commands.c. *repeats says whether an empty line should run it again.
char *command_run(const char *line, FILE *out, bool *repeats);
// Cuts the first word off the text.
char *take_word(char **text);

// point_commands.c
CommandFunction command_break, command_temporary_break, command_watch, command_condition,
    command_delete, command_enable, command_disable, command_list_points;

// inspect_commands.c
CommandFunction command_print, command_whatis, command_locals, command_arguments, command_backtrace,
    command_frame, command_up, command_down, command_list, command_threads;

// describe.c
void write_source_line(SourceLocation location, FILE *out);
void write_place(SourceLocation location, FILE *out); // "file:line"
void write_call(View *view, FILE *out);               // "function (arguments) at file:line"
const char *thread_state_text(ThreadState state);
// The news, and why the program has stopped.
void write_stop_reason(FILE *out);
// The focus, the call and the line, as far as they differ from those that were last shown.
// They follow the number of a breakpoint, unless that is 0.
void write_position(unsigned breakpoint, FILE *out);
