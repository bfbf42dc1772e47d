// Prints the text of findings and notices, and keeps it for a test runner.
#include "interp/report/console.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/status_line.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *untaken; // stb_ds array, with no closing zero
static pid_t holder;  // a child that is forked from it has no runner
static int users_stderr;

// One write keeps it whole among other threads' and processes' output.
static void print(const char *text, size_t length) {
  status_line_clear();
  if (length) fwrite(text, 1, length, stderr);
  fflush(stderr);
}

static void add(const char *text, bool is_shown) {
  size_t length = strlen(text);
  pthread_mutex_lock(&lock);
  if (length) memcpy(arraddnptr(untaken, length), text, length);
  if (is_shown && holder != getpid()) print(text, length);
  pthread_mutex_unlock(&lock);
}

void console_write(const char *text) { add(text, true); }
void console_keep(const char *text) { add(text, false); }

void console_hold(int descriptor) {
  pthread_mutex_lock(&lock);
  holder = getpid();
  users_stderr = descriptor;
  pthread_mutex_unlock(&lock);
}

char *console_take(void) {
  pthread_mutex_lock(&lock);
  char *taken = copy_string(untaken ?: "", arrlenu(untaken));
  arrfree(untaken);
  pthread_mutex_unlock(&lock);
  return taken;
}

void console_release(void) {
  pthread_mutex_lock(&lock);
  if (holder == getpid()) {
    dup2(users_stderr, STDERR_FILENO);
    print(untaken, arrlenu(untaken));
  }
  holder = 0;
  pthread_mutex_unlock(&lock);
}
