// Sanitizers and coverage for host code. nvcc leaves these to GCC, so a project links GCC's runtime
// libraries and reads the counts with GCC's gcov. clang's instrumentation is fitted to both.
#pragma once

#include "frontend/clang/pass.h"

bool is_instrumentation_flag(const char *flag);

// Adds what has, for clang, the meaning that one of the host's flags has for GCC.
void add_translated_host_flag(const Flags *flags, const char *flag, Words *command);

// Adds what must follow all of the host's flags.
void add_sanitizer_settings(const Flags *flags, Words *command);

// What a link needs in place of the instrumentation flags, before any other library.
Words instrumentation_libraries(const Flags *flags);

// Whether the host's flags ask for files beside the object, such as the .gcno of --coverage.
bool has_side_outputs(const Flags *flags);

// clang_run for a host pass, which also leaves such files where GCC would.
Outcome clang_run_instrumented(const Pass *pass, Words command, const char *output, Words *inputs);
