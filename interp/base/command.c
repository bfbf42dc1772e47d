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

Words command_of_process(pid_t process) {
  Words words = {};
  Bytes line = read_file(text("/proc/%d/cmdline", process));
  for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
    words_add(&words, line.data + at);
  return words;
}

static int start_captured(const char *const *words, int output, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  int error = posix_spawnp(child, words[0], &actions, nullptr, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int run_command_line(const char *const *words, char **output) {
  int captured = memfd_create("output", MFD_CLOEXEC), status = 0;
  pid_t child;
  int error = start_captured(words, captured, &child);
  while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (error) dprintf(captured, "cannot run %s: %s\n", words[0], strerror(error));
  if (WIFSIGNALED(status)) dprintf(captured, "%s: %s\n", words[0], strsignal(WTERMSIG(status)));
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", captured);
  *output = load_file(path).data ?: copy_string("", 0);
  close(captured);
  return error ? 127 : shell_status(status);
}

Outcome run_captured(Words command) {
  if (getenv("CUSIM_VERBOSE")) fprintf(stderr, "+ %s\n", join_quoted(command));
  signal(SIGCHLD, SIG_DFL); // while it is ignored, as a parent may leave it, no status is kept
  char *output;
  int status = run_command_line(command.items, &output);
  return (Outcome){status, keep(output)};
}
