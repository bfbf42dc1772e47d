// Names tests, and hands their names from a runner to its children.
#include "interp/report/test_case.h"

#include "interp/base/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestCase test_case_of_process(void) {
  char *rest = (char *)text("%s", getenv(TEST_VARIABLE) ?: "");
  const char *runner = strsep(&rest, "/"), *program = strsep(&rest, "/");
  if (rest) return (TestCase){program, rest, .runner = (pid_t)strtol(runner, nullptr, 10)};

  Words command = command_of_process(getpid());
  program = text("%s", program_invocation_short_name);
  if (command.count) command.items[0] = program;
  return (TestCase){program, command.count ? join_quoted(command) : program, .is_unnamed = true};
}

TestCase test_case_named(const char *program, const char *name) {
  return (TestCase){intern_string(program ?: program_invocation_short_name), intern_string(name),
                    .runner = getpid()};
}

void test_case_hand_down(TestCase test) {
  char *value = format_string("%d/%s/%s", test.runner, test.program, test.name);
  setenv(TEST_VARIABLE, test.is_unnamed ? "" : value, true);
  free(value);
}
