// Running other programs.
#pragma once

#include "interp/base/words.h"

#include <sys/types.h>

typedef struct Outcome {
  int status;         // as a shell gives it: 127 if it could not start, 128 + N after signal N
  const char *output; // stdout and stderr together
} Outcome;

// Runs it to its end with no input. Thread-safe.
Outcome run_captured(Words command);
// The same within a user's program: it keeps no memory, and leaves the signals as they are. Returns
// the status. The caller frees *output.
int run_command_line(const char *const *words, char **output);

int shell_status(int wait_status);

// The command line of a running process. It is empty if /proc does not tell.
Words command_of_process(pid_t process);
