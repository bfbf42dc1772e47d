// The .gcno files that describe an object's control flow to gcov.
#pragma once

#include "interp/base/text.h"

#include <stdint.h>

// Four characters that name a release of GCC, such as "B22*" for 12.2. gcov reads only its own.
typedef uint32_t GcovVersion;

GcovVersion gcov_version_of(Bytes notes); // 0 if they are none
unsigned gcov_major(GcovVersion version);

// Rewrites a file of clang's for GCC 9 or later. Returns false after printing why.
bool convert_gcov_notes(const char *path, GcovVersion version);
