// cuSOLVER's dense and sparse routines. Each result is held to its definition: factors multiply
// back to the matrix, and a solution satisfies its system.
// RUN: %conform %s -O0 -lcusolver -lcusparse -lcublas
#include "sparse.cuh"

#include <cusolverDn.h>
#include <cusolverSp.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>
#include <utility>

#define DN_OR(real, complex)                                                                       \
  pick<T>(cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, cusolverDnZ##complex)
#define DN(name) DN_OR(name, name)
#define SP(name) pick<T>(cusolverSpS##name, cusolverSpD##name, cusolverSpC##name, cusolverSpZ##name)
#define EXPECT_NEAR(a, b) EXPECT(near<T>(a, b))

constexpr int M = 6, N = 4, RHS = 2, LD = 8;
constexpr auto VECTORS = CUSOLVER_EIG_MODE_VECTOR;
cusolverDnHandle_t dn;
cusolverSpHandle_t sp;
cusolverDnParams_t params;
int *infos, length;
size_t on_device, on_host;

#define WORK managed<T>(length), length
#define BUFFERS managed<char>(on_device), on_device, managed<char>(on_host + 1), on_host

// Each is then spoilt, so that the next call must write it again.
int take_info(int item = 0) {
  CUDA_OK(cudaDeviceSynchronize());
  return std::exchange(infos[item], 99);
}
#define SOLVED(...) (OK(__VA_ARGS__), EXPECT_EQ(take_info(), 0))

Dense adjoint(const Dense &a) { return op(CUBLAS_OP_C, a); }
Dense corner(const Dense &a, int rows, int columns) {
  return {rows, columns, [&](int i, int j) { return a(i, j); }};
}
Dense upper(const Dense &a) {
  return a.mapped([&](int i, int j) { return i <= j ? a(i, j) : 0; });
}
Dense diagonal(const Dense &values, int rows, int columns) {
  return {rows, columns, [&](int i, int j) { return i == j ? values(i) : 0; }};
}
Layout stored_triangle(bool is_upper) {
  return only([=](int i, int j) { return i == j || (i < j) == is_upper; }, padded(LD));
}
template <class T> Dense positive_sample(int n) {
  Dense root = sample<T>(n, n);
  return root * adjoint(root) + 4.0 * identity(n);
}

// The wide forms are those of 64 bits.
template <class T, class Pivot>
void factor_lu(const Dense &a, Stored<T> &factors, Pivot *pivots, int expected_info = 0) {
  if constexpr (sizeof(Pivot) == 8) {
    OK(cusolverDnXgetrf_bufferSize(dn, params, a.rows, a.columns, TYPE<T>, factors, LD, TYPE<T>,
                                   &on_device, &on_host));
    OK(cusolverDnXgetrf(dn, params, a.rows, a.columns, TYPE<T>, factors, LD, pivots, TYPE<T>,
                        BUFFERS, infos));
  } else {
    OK(DN(getrf_bufferSize)(dn, a.rows, a.columns, factors, LD, &length));
    OK(DN(getrf)(dn, a.rows, a.columns, factors, LD, managed<T>(length), pivots, infos));
  }
  EXPECT_EQ(take_info(), expected_info);
  Dense both = factors.read(), swapped = a;
  for (int k = 0; pivots && k < N; k++)
    for (int j = 0; j < N; j++)
      std::swap(swapped.values[k + j * a.rows], swapped.values[pivots[k] - 1 + j * a.rows]);
  Dense lower = both.mapped([&](int i, int j) { return i > j ? both(i, j) : i == j; });
  EXPECT_NEAR(lower * corner(upper(both), N, N), swapped);
}

template <class T, class Pivot> void lu() {
  Pivot *pivots = managed<Pivot>(N);
  Dense tall = sparse_sample<T>(M, N) + diagonal(Dense(N, 1, [](int i, int) { return 9 * (i != 2); }), M, N);
  Stored<T> singular(tall, padded(LD));
  factor_lu(tall, singular, pivots, 3);
  for (bool has_pivots : {false, true}) {
    Dense sound = positive_sample<T>(N), x = sample<T>(N, RHS);
    Dense a = has_pivots ? sound.mapped([&](int i, int j) { return sound((i + 1) % N, j); }) : sound;
    Stored<T> factors(a, padded(LD));
    Pivot *given = has_pivots ? pivots : nullptr;
    factor_lu(a, factors, given);
    for (auto trans : OPERATIONS) {
      Stored<T> b(op(trans, a) * x, padded(LD));
      if constexpr (sizeof(Pivot) == 8)
        SOLVED(cusolverDnXgetrs(dn, params, trans, N, RHS, TYPE<T>, factors, LD, given,
                                TYPE<T>, b, LD, infos));
      else
        SOLVED(DN(getrs)(dn, trans, N, RHS, factors, LD, given, b, LD, infos));
      EXPECT_HOLDS(b, x, 1e-4);
    }
  }
}

template <class T> void cholesky(cublasFillMode_t uplo, bool is_wide) {
  Dense a = positive_sample<T>(N), x = sample<T>(N, RHS);
  Stored<T> factor(a, stored_triangle(uplo)), b(a * x, padded(LD));
  if (is_wide) {
    OK(cusolverDnXpotrf_bufferSize(dn, nullptr, uplo, N, TYPE<T>, factor, LD, TYPE<T>, &on_device,
                                   &on_host));
    SOLVED(cusolverDnXpotrf(dn, nullptr, uplo, N, TYPE<T>, factor, LD, TYPE<T>, BUFFERS, infos));
    SOLVED(cusolverDnXpotrs(dn, nullptr, uplo, N, RHS, TYPE<T>, factor, LD, TYPE<T>, b, LD,
                            infos));
  } else {
    OK(DN(potrf_bufferSize)(dn, uplo, N, factor, LD, &length));
    SOLVED(DN(potrf)(dn, uplo, N, factor, LD, WORK, infos));
    SOLVED(DN(potrs)(dn, uplo, N, RHS, factor, LD, b, LD, infos));
  }
  Dense lower = uplo ? adjoint(factor.read()) : factor.read();
  EXPECT_NEAR(lower * adjoint(lower), a);
  EXPECT_HOLDS(b, x, 1e-4);
  OK(DN(potri_bufferSize)(dn, uplo, N, factor, LD, &length));
  SOLVED(DN(potri)(dn, uplo, N, factor, LD, WORK, infos));
  Dense part = factor.read(), other = adjoint(part);
  EXPECT_NEAR(a * part.mapped([&](int i, int j) { return part(i, j) + (i == j ? 0 : other(i, j)); }),
              identity(N));

  // The second matrix of the batch has a third pivot that is negative.
  Stored<T> first(a, padded(LD)), side(a * corner(x, N, 1));
  Stored<T> second(a.mapped([&](int i, int j) { return i == 2 && j == 2 ? -1 : a(i, j); }), padded(LD));
  T **batch = pointers<T>({first, second});
  SOLVED(DN(potrfBatched)(dn, uplo, N, batch, LD, infos, 2));
  EXPECT_EQ(take_info(1), 3);
  SOLVED(DN(potrsBatched)(dn, uplo, N, 1, batch, LD, pointers<T>({side}), N, infos, 1));
  EXPECT_HOLDS(side, x, 1e-4);
}

template <class T> void qr(bool is_wide) {
  Dense a = sample<T>(M, N);
  Stored<T> factors(a, padded(LD)), tau(sample<T>(N), false);
  if (is_wide) {
    OK(cusolverDnXgeqrf_bufferSize(dn, params, M, N, TYPE<T>, factors, LD, TYPE<T>, tau, TYPE<T>,
                                   &on_device, &on_host));
    SOLVED(cusolverDnXgeqrf(dn, params, M, N, TYPE<T>, factors, LD, TYPE<T>, tau, TYPE<T>, BUFFERS,
                            infos));
  } else {
    OK(DN(geqrf_bufferSize)(dn, M, N, factors, LD, &length));
    SOLVED(DN(geqrf)(dn, M, N, factors, LD, tau, WORK, infos));
  }
  Dense r = upper(factors.read());
  // Q' A is R, and R' Q' is A'.
  auto trans = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  for (auto side : SIDES) {
    Stored<T> c(side ? adjoint(r) : a, padded(LD));
    OK(DN_OR(ormqr_bufferSize, unmqr_bufferSize)(dn, side, trans, c.rows, c.columns, N, factors, LD,
                                                 tau, c, LD, &length));
    SOLVED(DN_OR(ormqr, unmqr)(dn, side, trans, c.rows, c.columns, N, factors, LD, tau, c, LD, WORK,
                               infos));
    EXPECT_HOLDS(c, side ? adjoint(a) : r, 1e-4);
  }
  OK(DN_OR(orgqr_bufferSize, ungqr_bufferSize)(dn, M, N, N, factors, LD, tau, &length));
  SOLVED(DN_OR(orgqr, ungqr)(dn, M, N, N, factors, LD, tau, WORK, infos));
  Dense q = factors.read();
  EXPECT_NEAR(adjoint(q) * q, identity(N));
  EXPECT_NEAR(q * corner(r, N, N), a);
}

template <class T> void expect_eigen(const Dense &a, const Dense &vectors, const Dense &values) {
  EXPECT_NEAR(vectors * diagonal(values, N, N) * adjoint(vectors), a);
  EXPECT_NEAR(adjoint(vectors) * vectors, identity(N));
  for (int i = 1; i < N; i++) EXPECT(values(i - 1).real() <= values(i).real());
}

template <class T> void eigenvalues(cublasFillMode_t uplo) {
  Dense a = positive_sample<T>(N) + -20.0 * identity(N);
  syevjInfo_t jacobi;
  OK(cusolverDnCreateSyevjInfo(&jacobi));
  OK(cusolverDnXsyevjSetMaxSweeps(jacobi, 30));
  for (int form = 0; form < 3; form++) {
    Stored<T> v(a, stored_triangle(uplo));
    Stored<Real<T>> w(sample<T>(N), false);
    if (form == 0) {
      OK(DN_OR(syevd_bufferSize, heevd_bufferSize)(dn, VECTORS, uplo, N, v, LD, w, &length));
      SOLVED(DN_OR(syevd, heevd)(dn, VECTORS, uplo, N, v, LD, w, WORK, infos));
    } else if (form == 1) {
      OK(DN_OR(syevj_bufferSize, heevj_bufferSize)(dn, VECTORS, uplo, N, v, LD, w, &length, jacobi));
      SOLVED(DN_OR(syevj, heevj)(dn, VECTORS, uplo, N, v, LD, w, WORK, infos, jacobi));
    } else {
      OK(cusolverDnXsyevd_bufferSize(dn, params, VECTORS, uplo, N, TYPE<T>, v, LD, TYPE<Real<T>>, w,
                                     TYPE<T>, &on_device, &on_host));
      SOLVED(cusolverDnXsyevd(dn, params, VECTORS, uplo, N, TYPE<T>, v, LD, TYPE<Real<T>>, w,
                              TYPE<T>, BUFFERS, infos));
    }
    v.layout = padded(LD);
    expect_eigen<T>(a, v.read(), w.read());
    if (form) continue;

    Stored<T> batch(Dense(N, 2 * N, [&](int i, int j) { return a(i, j % N) * (j < N ? 1.0 : 2.0); }),
                    padded(LD));
    Stored<Real<T>> all(sample<T>(N, 2), false);
    auto none = CUSOLVER_EIG_MODE_NOVECTOR;
    OK(DN_OR(syevjBatched_bufferSize, heevjBatched_bufferSize)(dn, none, uplo, N, batch, LD, all,
                                                               &length, jacobi, 2));
    SOLVED(DN_OR(syevjBatched, heevjBatched)(dn, none, uplo, N, batch, LD, all, WORK, infos, jacobi, 2));
    EXPECT_EQ(take_info(1), 0);
    EXPECT_NEAR(all.read(), w.read() * Dense(1, 2, [](int, int j) { return j + 1; }));
  }
  OK(cusolverDnDestroySyevjInfo(jacobi));
}

// The matrix turns one plane, so even a real one has a pair of complex eigenvalues.
template <class T, class W> void general_eigenvalues() {
  Dense a = sample<T>(N, N) + Dense(N, N, [](int i, int j) { return i + j == 1 ? 20 * (i - j) : 0; });
  Stored<T> given(a, padded(LD)), right(a, padded(LD), false);
  Stored<W> w(sample<T>(N, is_complex<W> ? 1 : 2), false);
  auto call = [&](auto function, auto... last) {
    return function(dn, params, CUSOLVER_EIG_MODE_NOVECTOR, VECTORS, N, TYPE<T>, given, LD, TYPE<W>,
                    w, TYPE<T>, nullptr, 1, TYPE<T>, right, LD, TYPE<T>, last...);
  };
  OK(call(cusolverDnXgeev_bufferSize, &on_device, &on_host));
  SOLVED(call(cusolverDnXgeev, BUFFERS, infos));
  Dense parts = w.read(), stored = right.read();
  Dense values(N, 1, [&](int i, int) { return parts(i) + Value(0, is_complex<W> ? 0 : parts(i, 1).real()); });
  // For a real matrix, two columns hold the two parts of a pair of conjugate vectors.
  Dense v = stored.mapped([&](int i, int j) {
    if (is_complex<T> || values(j).imag() == 0) return stored(i, j);
    if (values(j).imag() > 0) return stored(i, j) + Value(0, 1) * stored(i, j + 1);
    return stored(i, j - 1) - Value(0, 1) * stored(i, j);
  });
  EXPECT_NEAR(a * v, v * diagonal(values, N, N));
  Value trace = 0;
  for (int j = 0; j < N; j++) {
    EXPECT(abs((adjoint(v) * v)(j, j) - 1.0) < 1e-4);
    trace += a(j, j) - values(j);
  }
  EXPECT(abs(trace) < 1e-3);
}

template <class T> void singular_values(int form) {
  bool is_jacobi = form >= 3;
  int m = form == 4 ? N : M, n = form == 4 ? M : N, width = form == 1 ? N : m;
  Dense a = sample<T>(m, n);
  Stored<T> given(a, padded(LD)), u(sample<T>(m, width), padded(LD), false);
  Stored<T> v(sample<T>(n, n), padded(LD), false);
  Stored<Real<T>> s(sample<T>(N), false);
  gesvdjInfo_t jacobi;
  OK(cusolverDnCreateGesvdjInfo(&jacobi));
  if (form < 2) {
    OK(DN(gesvd_bufferSize)(dn, m, n, &length));
    SOLVED(DN(gesvd)(dn, "AS"[form], 'A', m, n, given, LD, s, u, LD, v, LD, WORK, nullptr, infos));
  } else if (form == 2) {
    auto call = [&](auto step, auto... last) {
      return step(dn, params, 'A', 'S', m, n, TYPE<T>, given, LD, TYPE<Real<T>>, s, TYPE<T>, u, LD,
                  TYPE<T>, v, LD, TYPE<T>, last...);
    };
    OK(call(cusolverDnXgesvd_bufferSize, &on_device, &on_host));
    SOLVED(call(cusolverDnXgesvd, BUFFERS, infos));
  } else if (form == 3) {
    OK(DN(gesvdjBatched_bufferSize)(dn, VECTORS, m, n, given, LD, s, u, LD, v, LD, &length, jacobi, 1));
    SOLVED(DN(gesvdjBatched)(dn, VECTORS, m, n, given, LD, s, u, LD, v, LD, WORK, infos, jacobi, 1));
  } else {
    OK(DN(gesvdj_bufferSize)(dn, VECTORS, 0, m, n, given, LD, s, u, LD, v, LD, &length, jacobi));
    SOLVED(DN(gesvdj)(dn, VECTORS, 0, m, n, given, LD, s, u, LD, v, LD, WORK, infos, jacobi));
  }
  Dense left = u.read(), right = is_jacobi ? adjoint(v.read()) : v.read(), values = s.read();
  EXPECT_NEAR(left * diagonal(values, width, n) * right, a);
  EXPECT_NEAR(adjoint(left) * left, identity(width));
  EXPECT_NEAR(adjoint(right) * right, identity(n));
  for (int i = 1; i < N; i++) EXPECT(values(i - 1).real() >= values(i).real());
  OK(cusolverDnDestroyGesvdjInfo(jacobi));
}

// A matrix with no rows or no columns is no mistake, and needs no memory.
void empty() {
  using T = float;
  T *none = nullptr;
  length = 256;
  for (int m : {0, M}) {
    SOLVED(DN(getrf)(dn, m, 0, none, LD, managed<T>(length), managed<int>(), infos));
    SOLVED(DN(geqrf)(dn, m, 0, none, LD, none, WORK, infos));
    SOLVED(cusolverDnSorgqr(dn, m, 0, 0, none, LD, none, WORK, infos));
    SOLVED(cusolverDnSormqr(dn, CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 0, 0, none, LD, none, none, LD, WORK, infos));
    SOLVED(DN(gesvd)(dn, 'S', 'S', m, 0, none, LD, none, none, LD, none, LD, WORK, none, infos));
  }
  SOLVED(DN(getrs)(dn, CUBLAS_OP_N, 0, 1, none, 1, managed<int>(), none, 1, infos));
  SOLVED(DN(potrf)(dn, CUBLAS_FILL_MODE_LOWER, 0, none, 1, WORK, infos));
  SOLVED(DN(potrs)(dn, CUBLAS_FILL_MODE_LOWER, 0, 1, none, 1, none, 1, infos));
}

cusparseMatDescr_t descr; // counts from 1

// The arrays are managed, so they serve the functions for the host too.
template <class T> struct Csr {
  int count, *offsets, *columns;
  T *values;
  explicit Csr(const Dense &a) {
    Nonzeros parts(a, 1);
    count = parts.count();
    offsets = copy_of<int>(parts.offsets);
    columns = copy_of<int>(parts.minor);
    values = copy_of<T>(parts.values);
  }
};
#define PATTERN(csr) csr.count, descr, csr.offsets, csr.columns
#define WHOLE(csr) csr.count, descr, csr.values, csr.offsets, csr.columns

template <class T> Dense read(const T *x, int n) {
  CUDA_OK(cudaDeviceSynchronize());
  return {n, 1, [&](int i, int) { return value_of(x[i]); }};
}

template <class T> void sparse_solvers() {
  constexpr int n = 9;
  Dense full = sample<T>(n + 2, n), x = sample<T>(n);
  Dense tall = full.mapped([&](int i, int j) {
    return i == j + 1 ? 12 : i <= j + 2 && j <= i + 1 ? full(i, j) + Value(9 * (i == j)) : 0;
  });
  Dense square = corner(tall, n, n) + 9.0 * identity(n), positive = 0.01 * (adjoint(tall) * tall);
  T *found = managed<T>(n);
  int singularity;
  auto at_once = [&](auto solve, const Dense &a) {
    Csr<T> csr(a), broken(a.mapped([&](int i, int j) { return i == 4 || j == 4 ? 0 : a(i, j); }));
    T *b = copy_of<T>((a * x).values);
    OK(solve(sp, n, WHOLE(csr), b, 1e-6, 0, found, &singularity));
    EXPECT_EQ(singularity, -1);
    EXPECT_NEAR(read(found, n), x);
    OK(solve(sp, n, WHOLE(broken), b, 1e-6, 0, found, &singularity));
    EXPECT_EQ(singularity, 4);
  };
  at_once(SP(csrlsvchol), positive);
  at_once(SP(csrlsvcholHost), positive);
  at_once(SP(csrlsvqr), square);
  at_once(SP(csrlsvqrHost), square);
  at_once(SP(csrlsvluHost), square);

  Csr<T> lower(adjoint(upper(positive)));
  csrcholInfo_t chol;
  OK(cusolverSpCreateCsrcholInfo(&chol));
  OK(cusolverSpXcsrcholAnalysis(sp, n, PATTERN(lower), chol));
  OK(SP(csrcholBufferInfo)(sp, n, WHOLE(lower), chol, &on_host, &on_device));
  void *space = managed<char>(on_device);
  OK(SP(csrcholFactor)(sp, n, WHOLE(lower), chol, space));
  OK(SP(csrcholZeroPivot)(sp, chol, 1e-6, &singularity));
  EXPECT_EQ(singularity, -1);
  OK(SP(csrcholSolve)(sp, n, copy_of<T>((positive * x).values), found, chol, space));
  EXPECT_NEAR(read(found, n), x);
  OK(cusolverSpDestroyCsrcholInfo(chol));

  // The residual of least squares is orthogonal to the columns.
  Csr<T> csr(tall);
  Dense b = sample<T>(n + 2), shifted = tall + -2.0 * corner(identity(n + 2), n + 2, n);
  csrqrInfoHost_t qr;
  OK(cusolverSpCreateCsrqrInfoHost(&qr));
  OK(cusolverSpXcsrqrAnalysisHost(sp, n + 2, n, PATTERN(csr), qr));
  OK(SP(csrqrBufferInfoHost)(sp, n + 2, n, WHOLE(csr), qr, &on_host, &on_device));
  space = managed<char>(on_device);
  OK(SP(csrqrSetupHost)(sp, n + 2, n, WHOLE(csr), as<T>(2.0), qr));
  OK(SP(csrqrFactorHost)(sp, n + 2, n, csr.count, nullptr, nullptr, qr, space));
  OK(SP(csrqrSolveHost)(sp, n + 2, n, copy_of<T>(b.values), found, qr, space));
  EXPECT_NEAR(adjoint(shifted) * (shifted * read(found, n)), adjoint(shifted) * b);
  OK(cusolverSpDestroyCsrqrInfoHost(qr));

  // The batch's second matrix is twice its first.
  std::vector<Value> values = Nonzeros(tall).values, sides = (tall * x).values;
  for (int k = 0; k < csr.count; k++) values.push_back(2.0 * values[k]);
  for (int i = 0; i < n + 2; i++) sides.push_back(sides[i]);
  csr.values = copy_of<T>(values);
  found = managed<T>(2 * n);
  csrqrInfo_t batch;
  OK(cusolverSpCreateCsrqrInfo(&batch));
  OK(cusolverSpXcsrqrAnalysisBatched(sp, n + 2, n, PATTERN(csr), batch));
  OK(SP(csrqrBufferInfoBatched)(sp, n + 2, n, WHOLE(csr), 2, batch, &on_host, &on_device));
  OK(SP(csrqrsvBatched)(sp, n + 2, n, WHOLE(csr), copy_of<T>(sides), found, 2, batch,
                        managed<char>(on_device)));
  EXPECT_NEAR(read(found, n), x);
  EXPECT_NEAR(read(found + n, n), 0.5 * x);
  OK(cusolverSpDestroyCsrqrInfo(batch));
}

// A path whose nodes are numbered out of order becomes tridiagonal.
void orderings() {
  constexpr int n = 7;
  Dense a(n, n, [](int i, int j) { return abs((3 * i + 2) % n - (3 * j + 2) % n) <= 1 ? 1 + i * n + j : 0; });
  Csr<double> csr(a), lopsided(upper(a));
  int order[n], is_symmetric, *map = managed<int>(csr.count);
  for (auto *each : {&lopsided, &csr}) {
    OK(cusolverSpXcsrissymHost(sp, n, each->count, descr, each->offsets, each->offsets + 1,
                               each->columns, &is_symmetric));
    EXPECT_EQ(is_symmetric, each == &csr);
  }
  OK(cusolverSpXcsrsymrcmHost(sp, n, PATTERN(csr), order));
  for (int k = 0; k < csr.count; k++) map[k] = k;
  OK(cusolverSpXcsrperm_bufferSizeHost(sp, n, n, PATTERN(csr), order, order, &on_host));
  OK(cusolverSpXcsrpermHost(sp, n, n, PATTERN(csr), order, order, map, managed<char>(on_host)));
  Nonzeros expected(a.mapped([&](int i, int j) { return a(order[i], order[j]); }), 1);
  EXPECT(equals(csr.offsets, expected.offsets) && equals(csr.columns, expected.minor));
  for (int k = 0; k < csr.count; k++) {
    EXPECT(csr.values[map[k]] == expected.values[k]);
    EXPECT(abs(expected.major[k] - expected.minor[k]) <= 1);
  }
}

// A ring's last row reaches back to its first, so its band is full until it is reordered.
void ring() {
  constexpr int n = 20000;
  std::vector<int> offsets{1}, columns;
  std::vector<double> values, b, x(n);
  auto wanted = [](int i) { return (i + n) % n % 5; };
  for (int i = 0; i < n; i++) {
    for (int j : {i - 1, i, i + 1}) {
      columns.push_back((j + n) % n + 1);
      values.push_back(j == i ? 4 : -1);
    }
    offsets.push_back(columns.size() + 1);
    b.push_back(4 * wanted(i) - wanted(i - 1) - wanted(i + 1));
  }
  for (auto solve : {cusolverSpDcsrlsvcholHost, cusolverSpDcsrlsvluHost, cusolverSpDcsrlsvqrHost}) {
    int singularity, wrong = 0;
    OK(solve(sp, n, 3 * n, descr, values.data(), offsets.data(), columns.data(), b.data(), 1e-9, 1,
             x.data(), &singularity));
    for (int i = 0; i < n; i++) wrong += !(fabs(std::exchange(x[i], -1) - wanted(i)) < 1e-12);
    EXPECT(singularity == -1 && !wrong);
  }
}

int main() {
  infos = managed<int>(2);
  OK(cusolverDnCreate(&dn));
  OK(cusolverDnCreateParams(&params));
  OK(cusolverSpCreate(&sp));
  OK(cusparseCreateMatDescr(&descr));
  OK(cusparseSetMatIndexBase(descr, CUSPARSE_INDEX_BASE_ONE));
  empty();
  orderings();
  ring();
  return run_in_all_precisions([](auto number) {
    using T = decltype(number);
    lu<T, int>();
    lu<T, int64_t>();
    for (auto uplo : TRIANGLES) {
      cholesky<T>(uplo, gaps_are_unwritten);
      eigenvalues<T>(uplo);
    }
    general_eigenvalues<T, T>();
    general_eigenvalues<T, std::conditional_t<is_double<T>, cuDoubleComplex, cuComplex>>();
    qr<T>(gaps_are_unwritten);
    for (int form = 0; form < 5; form++) singular_values<T>(form);
    sparse_solvers<T>();
  });
}
