// Where a report, a trace or a profile goes.
#pragma once

// The file that an option names, from anywhere, since the program may change its directory. %p
// stands for the process id and %% for a percent sign. The caller frees it.
char *output_path(const char *pattern);
