// The front of --debugger: reads commands from the terminal, with libedit, or from a pipe or a
// file.
#include "interp/debugger/front/commands.h"

#include "interp/base/containers.h"
#include "interp/base/thread.h"
#include "interp/report/notice.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

static const char PROMPT[] = "(cusim) ";

// libedit is loaded only when a person is typing. Its names are also GNU readline's, which the
// program may be using, so it must not be linked.
static struct {
  char *(*read_line)(const char *prompt);
  int (*add_history)(const char *line);
} editor;

static void load_editor(void) {
  void *library = dlopen(LINE_EDITOR_LIBRARY, RTLD_NOW);
  if (!library) return notice_once("lines cannot be edited: %s", dlerror());
  editor.read_line = (typeof(editor.read_line))dlsym(library, "readline");
  editor.add_history = (typeof(editor.add_history))dlsym(library, "add_history");
  // Its handlers would end the editing of a line at Ctrl-C.
  *(int *)dlsym(library, "rl_catch_signals") = 0;
}

// Host code cannot be stopped, so there the second one ends the program.
static void on_interrupt(int number) {
  if (!session.is_running || !atomic_exchange(&session.wants_pause, true)) return;
  signal(number, SIG_DFL);
  raise(number);
}

void prompt_prepare(void) {
  if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) load_editor();
}

// A byte at a time, so that what follows a command is left for the program to read.
static char *read_plain_line(void) {
  char *bytes = nullptr, byte;
  ssize_t count;
  while ((count = read(STDIN_FILENO, &byte, 1)) < 0 ? errno == EINTR : count && byte != '\n')
    if (count > 0 && byte != '\r') arrput(bytes, byte ?: ' ');
  size_t skipped = arrlen(bytes) >= 3 && !memcmp(bytes, BYTE_ORDER_MARK, 3) ? 3 : 0;
  char *line = bytes || count > 0
                   ? copy_string(bytes ? bytes + skipped : "", arrlenu(bytes) - skipped)
                   : nullptr;
  arrfree(bytes);
  return line;
}

// Null at the end of the input. A script's commands are echoed, so that its transcript can be read.
static char *read_command(FILE *out) {
  if (editor.read_line) {
    fflush(out);
    char *line = editor.read_line(PROMPT);
    if (line && *line) editor.add_history(line);
    return line;
  }
  fputs(PROMPT, out);
  fflush(out);
  char *line = read_plain_line();
  if (line && !isatty(STDIN_FILENO)) fprintf(out, "%s\n", printable_text(line));
  return line;
}

void prompt_serve(void) {
  // The program may be holding stdout's lock, or have closed it.
  static FILE *out;
  out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w") ?: stderr;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
            nullptr);
  char *repeated = nullptr;
  while (session.stop.reason != STOP_EXIT) {
    char *line = read_command(out);
    fflush(out);
    if (!line) {
      fputs("quit\n", out);
      fflush(out);
      session_quit();
    }
    if (!*line && repeated && isatty(STDIN_FILENO)) {
      free(line);
      line = repeated;
    } else {
      free(repeated);
    }
    bool repeats;
    char *error = command_run(line, out, &repeats);
    if (error) fprintf(out, "error: %s\n", printable_text(error));
    free(error);
    repeated = repeats ? line : nullptr;
    if (!repeats) free(line);
  }
  free(repeated);
  fflush(out);
  session_say_goodbye();
}
