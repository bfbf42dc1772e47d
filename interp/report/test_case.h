// The tests of a user's suite, to which findings are put down. A test runner names the test that it
// is in, and the processes that the test starts inherit the name. Any other process is one test.
#pragma once

#include <sys/types.h>

// Holds "PID/PROGRAM/NAME", with the runner's process id. The pytest plug-in sets it too.
#define TEST_VARIABLE "CUSIM_TEST"

// The strings last until the process ends.
typedef struct TestCase {
  const char *program, *name;
  bool is_unnamed; // no runner has named it, so the name is a command line
  pid_t runner;    // the process that named it; else 0
} TestCase;

// The test that TEST_VARIABLE names, or else this process.
TestCase test_case_of_process(void);

// A test that this process runs. A null program stands for its own.
TestCase test_case_named(const char *program, const char *name);

// Sets TEST_VARIABLE for the processes that are started from now on.
void test_case_hand_down(TestCase test);
