// Stands before GoogleTest's own header on the search path, so that a project's tests get cusim's
// listener with no edit.
#pragma once
#pragma GCC system_header

#include_next <gtest/gtest.h>

// Some releases of that header include themselves again, before their classes are complete. Those
// from before 1.10 lack what the listener needs.
#if defined(GTEST_TEST) && defined(TYPED_TEST_SUITE)
#include "../../googletest.h"
#endif
