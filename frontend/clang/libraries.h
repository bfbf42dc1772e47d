// NVIDIA's libraries. A project may link them, but gets cusim instead, and is told of what it
// lacks.
#pragma once

#include "interp/base/words.h"

Words nvidia_libraries(void);             // such as "cublas"
bool is_nvidia_library(const char *word); // a path or a -l flag

// Prints an error for each of their functions that lld found undefined. False if there is none.
bool report_missing_functions(const char *printed);

// Prints an error if the header that clang did not find is of one that cusim lacks.
void report_missing_header(const char *printed);
