// Where a report, a trace or a profile goes.
#pragma once

// The file that an option names, from anywhere, since the program may change its directory. %p
// stands for the process id and %% for a percent sign. The caller frees it.
char *output_path(const char *pattern);

// Whether the pattern, which may be null, holds %p.
bool output_path_is_for_each_process(const char *pattern);
