// A link that a program puts together call by call, through the driver or nvJitLink.
#pragma once

#include "runtime/jit/jit.h"

// It starts zeroed, and keeps copies of all that it is given. One thread uses it at a time.
typedef struct Link {
  JitRequest request;
  bool allows_undefined; // the result is no finished module
  JitResult result;      // after a failure, its log says why
} Link;

// An option of nvcc's.
[[gnu::format(printf, 2, 3)]] void link_add_option(Link *link, const char *format, ...);
// Of a library, the link takes only what is used. The name may be null.
void link_add_data(Link *link, const char *name, const void *data, size_t size, bool is_library);

// These return false after a failure.
bool link_add_file(Link *link, const char *path, bool is_library);
bool link_complete(Link *link);
[[gnu::format(printf, 2, 3)]] bool link_fail(Link *link, const char *format, ...);

void link_clear(Link *link);
