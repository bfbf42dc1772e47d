// Suppression files: rules that leave out findings by kind, kernel or source location.
#pragma once

#include "interp/report/finding.h"

#include <stddef.h>

// A finding must match every part that is given. The strings are glob patterns, or null.
typedef struct Suppression {
  char *kind, *kernel, *file;
  uint32_t first_line, last_line;
} Suppression;

// These append to an stb_ds array. They return null, or a message that the caller frees.
char *suppressions_parse(Suppression **rules, const char *name, const char *text, size_t size);
char *suppressions_load(Suppression **rules, const char *path);

bool suppressions_match(const Suppression *rules, const Finding *finding);
void suppressions_free(Suppression *rules);
