// What happens when the program needs something that cusim lacks: a finding, and status 125.
#pragma once

// Reports it at the calling host code, and ends the process. In Python it returns
// cudaErrorNotSupported instead, which the call must pass on. The advice may be null.
[[nodiscard]] int report_unsupported(const char *what, const char *advice);

// The same, but it ends Python too.
[[noreturn]] void end_as_unsupported(const char *what, const char *advice);

// For what a kernel needed, which has been reported. Returns at once: the process ends meanwhile.
void end_soon_as_unsupported(void);
