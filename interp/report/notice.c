// Prints remarks on the run itself.
#include "interp/report/notice.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/console.h"
#include "interp/report/source.h"
#include "interp/report/tentative.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool is_new(const char *format) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static const char **printed; // stb_ds array
  pthread_mutex_lock(&lock);
  size_t index = 0;
  while (index < arrlenu(printed) && printed[index] != format) index++;
  bool absent = index == arrlenu(printed);
  if (absent) arrput(printed, format);
  pthread_mutex_unlock(&lock);
  return absent;
}

void notice(const char *message) {
  if (tentative_drops_report()) return;
  char *line = printable_text(format_string(NOTICE_PREFIX "%s ", message));
  line[strlen(line) - 1] = '\n';
  console_write(line);
  free(line);
}

void notice_once(const char *format, ...) {
  if (tentative_drops_report() || !is_new(format)) return;
  va_list arguments;
  va_start(arguments);
  char *message;
  int length = vasprintf(&message, format, arguments);
  va_end(arguments);
  notice(require_memory(length < 0 ? nullptr : message));
  free(message);
}
