// Arrays of indices that a program gives to a library: pivots, permutations and sparse patterns.
#pragma once

#include "runtime/libraries/matrix.h"

// Reads a vector of indices, each of which must be one of `count` values that start at `base`.
// Returns a copy that counts from 0, in scratch memory; or null, after a finding.
int64_t *indices_read(Computation *run, Matrix array, int base, int64_t count);
// The reverse. False if this or an earlier use was refused.
bool indices_write(Computation *run, Matrix array, int base, const int64_t *indices);

// False, after a finding, if one of the indices from `first` up to `end` is less than the last.
bool indices_ascend(Computation *run, const char *name, const int64_t *indices, int64_t first,
                    int64_t end);

// Like matrix_use, for only the rows that are listed. They may repeat, and be in any order.
bool matrix_use_rows(Computation *run, Matrix *matrix, MatrixUse use, const int64_t *rows,
                     int64_t count);
