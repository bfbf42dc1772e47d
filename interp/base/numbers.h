// Whole numbers: reading them from the words of a command line, and rounding their quotients.
#pragma once

#include "interp/base/dim3.h"

// Reads all of `text` as a decimal or 0x number between the bounds.
bool parse_bounded(const char *text, uint64_t least, uint64_t most, uint64_t *value);
bool parse_unsigned(const char *text, unsigned least, unsigned most, unsigned *value);

// Reads X[,Y,Z]. No part is below `least`, which is also the value of those left out.
bool parse_dim3(const char *text, uint32_t least, Dim3 *value);

// Rounds towards minus infinity. The divisor is positive.
static inline int64_t divide_down(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}
