// Direct solvers for sparse systems. They store and factorise the whole band around the diagonal
// that holds the matrix's entries, which suits the matrices of grids and meshes.
#pragma once

#include "runtime/libraries/cusparse/sparse_matrix.h"

typedef enum BandMethod { BAND_CHOLESKY, BAND_LU, BAND_QR } BandMethod;

enum { MOST_BAND_ELEMENTS = 1 << 27 };

// It owns its arrays until it is cleared.
typedef struct BandSystem {
  BandMethod method;
  Matrix a;         // only its band exists
  int below, above; // how many diagonals the entries take on each side of the main one
  void *storage;    // as LAPACK has it; null if the band would pass the limit
  int storage_step;
  int64_t *places;   // where each row and column has been moved; null if none has
  void *list;        // pivots, or reflections' factors
  int first_failure; // from 1: the pivot that was not positive, or was zero
  bool is_factorised;
} BandSystem;

// Loads A - shift * I, in place of whatever the system held. Cholesky takes only the lower
// triangle. False after a finding, or if the band is too large.
bool band_load(Computation *run, BandSystem *system, BandMethod method, const SparseMatrix *a,
               Number shift);
void band_factorise(Computation *run, BandSystem *system);
// The first column whose pivot failed or is no larger than the tolerance, or -1.
int64_t band_zero_pivot(const BandSystem *system, double tolerance);
// For QR, x has the least residual.
void band_solve(Computation *run, const BandSystem *system, Matrix b, Matrix x);
void band_clear(BandSystem *system);

// The rows of a square matrix in the reverse Cuthill-McKee order, which narrows its band.
int64_t *narrowing_order(Computation *run, Entries entries, int64_t size);
