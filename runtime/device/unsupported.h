// Ends the process, with status 125, when the program needs something that cusim lacks.
#pragma once

// Reports it at the calling host code. The advice may be null.
[[noreturn]] void end_as_unsupported(const char *what, const char *advice);

// For what a kernel needed, which has been reported. Returns at once: the process ends meanwhile.
void end_soon_as_unsupported(void);
