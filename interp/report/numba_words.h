// Findings speak of CUDA C++. For a kernel of Numba's, this puts in what Python calls those things.
#pragma once

// The caller frees the result.
char *in_numba_words(const char *text);
