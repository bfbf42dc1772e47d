// The LU factorisation without pivoting, which NVIDIA's libraries have and LAPACK lacks.
#pragma once

#include "runtime/libraries/matrix.h"

// The matrix is column-major and has its data. Returns the number, from 1, of the first pivot that
// is zero; or 0.
int lu_without_pivoting(const Matrix *a);
