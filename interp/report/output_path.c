// Where a report, a trace or a profile goes.
#include "interp/report/output_path.h"

#include "interp/base/containers.h"
#include "interp/report/source.h"

#include <stdio.h>
#include <unistd.h>

char *output_path(const char *pattern) {
  enum { LONGEST_ID = sizeof "2147483647" };
  char *name = allocate_zeroed(strlen(pattern) + 1, LONGEST_ID), *to = name;
  for (const char *at = pattern; *at; at++) {
    bool is_id = at[0] == '%' && at[1] == 'p';
    if (is_id || (at[0] == '%' && at[1] == '%')) at++;
    if (is_id)
      to += snprintf(to, LONGEST_ID, "%d", getpid());
    else
      *to++ = *at;
  }
  // A forked child's files go beside its parent's, wherever the program has moved to since.
  static char *directory;
  if (!directory) directory = getcwd(nullptr, 0);
  char *path = source_path((SourceLocation){.file = name, .directory = directory});
  free(name);
  return path;
}

bool output_path_is_for_each_process(const char *pattern) {
  for (const char *at = pattern; at && (at = strchr(at, '%')) && at[1]; at += 2)
    if (at[1] == 'p') return true;
  return false;
}
