// Running other programs.
#include "interp/base/command.h"

#include "interp/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

Outcome run_captured(Words command) {
  if (getenv("CUSIM_VERBOSE")) fprintf(stderr, "+ %s\n", join_quoted(command));
  signal(SIGCHLD, SIG_DFL); // while it is ignored, as a parent may leave it, no status is kept
  int output = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child;
  int error = posix_spawnp(&child, command.items[0], &actions, nullptr,
                           (char *const *)command.items, environ);
  posix_spawn_file_actions_destroy(&actions);
  Outcome outcome = {127, text("cannot run %s: %s\n", command.items[0], strerror(error))};
  if (!error) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    const char *printed = read_file(text("/proc/self/fd/%d", output)).data;
    outcome = (Outcome){shell_status(status), printed ? printed : ""};
    if (WIFSIGNALED(status))
      outcome.output =
          text("%s%s: %s\n", outcome.output, command.items[0], strsignal(WTERMSIG(status)));
  }
  close(output);
  return outcome;
}
