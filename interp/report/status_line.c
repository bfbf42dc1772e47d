// A passing line of text on the terminal, such as a progress display.
#include "interp/report/status_line.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static atomic_bool shown;

bool status_line_possible(void) {
  const char *terminal = getenv("TERM");
  return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

void status_line_show(const char *text) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  if (foreground > 0 && foreground != getpgrp()) return;
  // A line that wrapped could not be erased.
  struct winsize window = {};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) || window.ws_col < 2) window.ws_col = 80;
  dprintf(STDERR_FILENO, "%.*s\033[K\r", window.ws_col - 1, text);
  shown = true;
}

void status_line_clear(void) {
  if (shown && atomic_exchange(&shown, false)) dprintf(STDERR_FILENO, "\033[K");
}
