// Splitting a command line into words, and reading numbers from them.
#pragma once

#include "interp/base/dim3.h"

// Splits at white space, with a shell's quotes and backslashes but none of its expansions. Appends
// to *words, an stb_ds array; the caller frees each word. False when a quote is never closed.
bool split_shell_words(const char *text, char ***words);

// Reads all of `text` as a decimal or 0x number between the bounds.
bool parse_bounded(const char *text, uint64_t least, uint64_t most, uint64_t *value);
bool parse_unsigned(const char *text, unsigned least, unsigned most, unsigned *value);

// Reads X[,Y,Z]. No part is below `least`, which is also the value of those left out.
bool parse_dim3(const char *text, uint32_t least, Dim3 *value);
