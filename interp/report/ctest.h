// What cusim does for a project that CTest tests. CTest tells a test neither its name nor how it is
// judged, so these functions work from outside: by /proc, and by CTest's log.
#pragma once

#include "interp/report/test_case.h"

#include <jansson.h>

// For the end of a process that had a finding. PASS_REGULAR_EXPRESSION, WILL_FAIL and the skipping
// properties can turn any exit status into a pass, but not a death by a signal. So a process that
// CTest itself has started aborts here, if it may. Any other leaves a line in the log, and returns.
void ctest_fail_test(bool may_abort);

// What it takes to find this process's test in the log later; null if no CTest is above it.
json_t *ctest_describe_origin(void);

// Once CTest has ended: gives the test the name that CTest has for that origin, if its log tells.
void ctest_name_test(const json_t *origin, TestCase *test);
bool ctest_has_passed(const json_t *origin);
