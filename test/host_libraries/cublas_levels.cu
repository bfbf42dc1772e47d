// Each routine of BLAS in four precisions, against its definition.
// RUN: %conform %s -lcublas
#include "dense.cuh"

constexpr int M = 5, N = 4, K = 3, LD = 7;
template <class T> const Value ALPHA = is_complex<T> ? Value(2, -1) : 2;
template <class T> const Value BETA = is_complex<T> ? Value(-3, 2) : -3;

template <class T> void level_1(int incx, int incy) {
  Dense x = sample<T>(M), y = sample<T>(M);
  Stored<T> dx(x, stepped(M, incx)), dy(y, stepped(M, incy)), fresh(y, stepped(M, incy), false);
  T alpha = as<T>(ALPHA<T>), number;
  BLAS_OK(REAL_OR(dot, dotu)(blas, M, dx, incx, dy, incy, &number));
  EXPECT(value_of(number) == (op(CUBLAS_OP_T, x) * y)(0));
  BLAS_OK(REAL_OR(dot_64, dotc_64)(blas, M, dx, incx, dy, incy, &number));
  EXPECT(value_of(number) == (op(CUBLAS_OP_C, x) * y)(0));
  BLAS_OK(ANY(copy)(blas, M, dx, incx, fresh, incy));
  EXPECT_HOLDS(fresh, x);
  BLAS_OK(ANY(axpy)(blas, M, &alpha, dx, incx, dy, incy));
  EXPECT_HOLDS(dy, y = ALPHA<T> * x + y);
  BLAS_OK(ANY(swap)(blas, M, dx, incx, dy, incy));
  std::swap(x, y);
  EXPECT(dx.holds(x) && dy.holds(y));

  Real<T> c = 3, s = 2, flags[][5] = {{-1, 2, 3, 4, 5}, {0, NAN, 3, 4, NAN}, {1, 2, NAN, NAN, 5}, {-2}};
  auto expect_mixed = [&](Value xx, Value xy, Value yx, Value yy) {
    std::tie(x, y) = std::pair(xx * x + xy * y, yx * x + yy * y);
    EXPECT(dx.holds(x) && dy.holds(y));
  };
  BLAS_OK(ANY(rot)(blas, M, dx, incx, dy, incy, &c, &alpha));
  expect_mixed(c, ALPHA<T>, -conj(ALPHA<T>), c);
  if constexpr (is_complex<T>) {
    BLAS_OK(pick<T>(0, 0, cublasCsrot, cublasZdrot)(blas, M, dx, incx, dy, incy, &c, &s));
    expect_mixed(c, s, -s, c);
  } else {
    const double matrices[][4] = {{2, 4, 3, 5}, {1, 4, 3, 1}, {2, 1, -1, 5}, {1, 0, 0, 1}};
    for (int i = 0; i < 4; i++) {
      BLAS_OK(pick<T>(cublasSrotm, cublasDrotm, 0, 0)(blas, M, dx, incx, dy, incy, flags[i]));
      expect_mixed(matrices[i][0], matrices[i][1], matrices[i][2], matrices[i][3]);
    }
  }
}

template <class T> void one_vector() {
  // The first of equal elements is the one that is found.
  Dense x(M, 1, [](int i, int) { return (is_complex<T> ? Value(1, -2) : -3) * ("21551"[i] - 48.0); });
  Stored<T> dx(x, stepped(M, 2));
  Real<T> size, half = 0.5;
  int index;
  int64_t wide_index = -1;
  auto nrm2 = pick<T>(cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2);
  BLAS_OK(nrm2(blas, M, dx, 2, &size));
  EXPECT(near<T>({1, 1, [&](int, int) { return size * size; }}, op(CUBLAS_OP_C, x) * x));
  BLAS_OK(nrm2(blas, M, dx, -2, &size));
  EXPECT_EQ(size, 0);
  BLAS_OK(pick<T>(cublasSasum, cublasDasum, cublasScasum, cublasDzasum)(blas, M, dx, 2, &size));
  EXPECT_EQ(size, 3 * 14);
  BLAS_OK(pick<T>(cublasIsamax, cublasIdamax, cublasIcamax, cublasIzamax)(blas, M, dx, 2, &index));
  BLAS_OK(pick<T>(cublasIsamin_64, cublasIdamin_64, cublasIcamin_64, cublasIzamin_64)(blas, M, dx, 2, &wide_index));
  EXPECT(index == 3 && wide_index == 2);
  T alpha = as<T>(ALPHA<T>);
  BLAS_OK(ANY(scal)(blas, M, &alpha, dx, 2));
  BLAS_OK(ANY(scal)(blas, -1, &alpha, dx, 2));
  BLAS_OK(pick<T>(cublasSscal, cublasDscal, cublasCsscal, cublasZdscal)(blas, M, &half, dx, 2));
  EXPECT_HOLDS(dx, 0.5 * ALPHA<T> * x);
}

// Each rotation must clear the second element of the vector that it was made for.
template <class T> void making_rotations() {
  Value a = is_complex<T> ? Value(0, 3) : 3, b = 4;
  T r = as<T>(a), z = as<T>(b), s;
  Real<T> c;
  BLAS_OK(ANY(rotg)(blas, &r, &z, &c, &s));
  EXPECT(abs(double(c) * b - conj(value_of(s)) * a) < 1e-5 && fabs(abs(value_of(r)) - 5) < 1e-5);
  if constexpr (!is_complex<T>) {
    T d1 = 2, d2 = 1, x1 = 3, y1 = 1, h[5];
    BLAS_OK(pick<T>(cublasSrotmg, cublasDrotmg, 0, 0)(blas, &d1, &d2, &x1, &y1, h));
    EXPECT(h[0] == 0 && fabs(h[2] * 3 + y1) < 1e-6 && fabs(d1 * x1 * x1 - 19) < 1e-5);
  }
}

Layout banded(int above) {
  return [=](int i, int j) { return above + i - j + j * LD; };
}

template <class T> void general_level_2(cublasOperation_t trans, Value beta_value) {
  T alpha = as<T>(ALPHA<T>), beta = as<T>(beta_value);
  auto in_band = [](int i, int j) { return j - i <= 1 && i - j <= 2; };
  Dense a = sample<T>(M, N), band = a.mapped([&](int i, int j) { return in_band(i, j) ? a(i, j) : 0; });
  Dense x = sample<T>(op(trans, a).columns), y = sample<T>(op(trans, a).rows);
  Stored<T> da(a, padded(LD)), dband(a, only(in_band, banded(1))), dx(x, stepped(x.rows, -2));
  Stored<T> dy(y, stepped(y.rows, 3), beta_value != 0.0), dz(y, beta_value != 0.0);
  BLAS_OK(ANY(gemv)(blas, trans, M, N, &alpha, da, LD, dx, -2, &beta, dy, 3));
  EXPECT_HOLDS(dy, ALPHA<T> * (op(trans, a) * x) + beta_value * y);
  BLAS_OK(ANY(gbmv)(blas, trans, M, N, 2, 1, &alpha, dband, LD, dx, -2, &beta, dz, 1));
  EXPECT_HOLDS(dz, ALPHA<T> * (op(trans, band) * x) + beta_value * y);

  Dense u = sample<T>(M), v = sample<T>(N);
  Stored<T> du(u, stepped(M, 2)), dv(v, stepped(N, -1));
  BLAS_OK(REAL_OR(ger, geru)(blas, M, N, &alpha, du, 2, dv, -1, da, LD));
  BLAS_OK(REAL_OR(ger, gerc)(blas, M, N, &alpha, du, 2, dv, -1, da, LD));
  EXPECT_HOLDS(da, a + ALPHA<T> * (u * (op(CUBLAS_OP_T, v) + op(CUBLAS_OP_C, v))));
}

// One triangle of a square matrix, within some distance of the diagonal, in BLAS's three layouts.
struct Triangle {
  bool is_upper, has_diagonal;
  int order, width;

  bool operator()(int i, int j) const {
    int distance = is_upper ? j - i : i - j;
    return distance >= !has_diagonal && distance <= width;
  }
  Layout full() const { return only(*this, padded(LD)); }
  Layout band() const { return only(*this, banded(is_upper ? width : 0)); }
  Layout packed() const {
    return only(*this, [*this](int i, int j) {
      return is_upper ? i + j * (j + 1) / 2 : i + (2 * order - j - 1) * j / 2;
    });
  }
  // Symmetric for CUBLAS_OP_T, and Hermitian for CUBLAS_OP_C.
  template <class T> Dense mirrored(int turn) const {
    Dense a = sample<T>(order, order);
    a = a.mapped([&](int i, int j) { return abs(i - j) <= width ? a(i, j) : 0; });
    return a + op(turn, a);
  }
  template <class T> Dense triangular() const {
    Dense a = sample<T>(order, order);
    return a.mapped([&](int i, int j) {
      return i == j ? (has_diagonal ? 4 : 1) : (*this)(i, j) ? a(i, j) : 0;
    });
  }
};

template <class T> void symmetric_level_2(cublasFillMode_t uplo) {
  T alpha = as<T>(ALPHA<T>), beta = as<T>(BETA<T>);
  Real<T> real = 2;
  Triangle whole = {uplo == CUBLAS_FILL_MODE_UPPER, true, M, M}, narrow = {whole.is_upper, true, M, 2};
  Dense s = whole.mirrored<T>(CUBLAS_OP_T), h = whole.mirrored<T>(CUBLAS_OP_C);
  Dense b = narrow.mirrored<T>(CUBLAS_OP_C), x = sample<T>(M), y = sample<T>(M);
  Stored<T> ds(s, whole.full()), dh(h, whole.full()), dp(h, whole.packed()), db(b, narrow.band());
  Stored<T> dx(x, stepped(M, -2)), dy(y);
  BLAS_OK(ANY(symv)(blas, uplo, M, &alpha, ds, LD, dx, -2, &beta, dy, 1));
  EXPECT_HOLDS(dy, y = ALPHA<T> * (s * x) + BETA<T> * y);
  BLAS_OK(REAL_OR(symv, hemv)(blas, uplo, M, &alpha, dh, LD, dx, -2, &beta, dy, 1));
  EXPECT_HOLDS(dy, y = ALPHA<T> * (h * x) + BETA<T> * y);
  BLAS_OK(REAL_OR(spmv, hpmv)(blas, uplo, M, &alpha, dp, dx, -2, &beta, dy, 1));
  EXPECT_HOLDS(dy, y = ALPHA<T> * (h * x) + BETA<T> * y);
  BLAS_OK(REAL_OR(sbmv, hbmv)(blas, uplo, M, 2, &alpha, db, LD, dx, -2, &beta, dy, 1));
  EXPECT_HOLDS(dy, y = ALPHA<T> * (b * x) + BETA<T> * y);

  BLAS_OK(ANY(syr)(blas, uplo, M, &alpha, dx, -2, ds, LD));
  BLAS_OK(ANY(syr2)(blas, uplo, M, &alpha, dx, -2, dy, 1, ds, LD));
  EXPECT_HOLDS(ds, s + ALPHA<T> * (x * op(CUBLAS_OP_T, x + y) + y * op(CUBLAS_OP_T, x)));
  BLAS_OK(REAL_OR(syr, her)(blas, uplo, M, &real, dx, -2, dh, LD));
  BLAS_OK(REAL_OR(spr, hpr)(blas, uplo, M, &real, dx, -2, dp));
  BLAS_OK(REAL_OR(syr2, her2)(blas, uplo, M, &alpha, dx, -2, dy, 1, dh, LD));
  BLAS_OK(REAL_OR(spr2, hpr2)(blas, uplo, M, &alpha, dx, -2, dy, 1, dp));
  Dense outer = ALPHA<T> * (x * op(CUBLAS_OP_C, y));
  h = h + 2 * (x * op(CUBLAS_OP_C, x)) + outer + op(CUBLAS_OP_C, outer);
  EXPECT(dh.holds(h) && dp.holds(h));

  Stored<T> unpacked(h, whole.full(), false), repacked(h, whole.packed(), false);
  BLAS_OK(ANY(tpttr)(blas, uplo, M, dp, unpacked, LD));
  BLAS_OK(ANY(trttp)(blas, uplo, M, unpacked, LD, repacked));
  EXPECT(unpacked.holds(h) && repacked.holds(h));
}

// A product and then a solve give the vector back.
template <class T> void triangular(cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag) {
  Triangle whole = {uplo == CUBLAS_FILL_MODE_UPPER, diag == CUBLAS_DIAG_NON_UNIT, M, M}, narrow = whole;
  narrow.width = 2;
  Dense a = whole.triangular<T>(), band = narrow.triangular<T>(), x = sample<T>(M);
  Stored<T> da(a, whole.full()), dp(a, whole.packed(), true, M * (M + 1) / 2), db(band, narrow.band());
  Stored<T> dx(x, stepped(M, 2));
  BLAS_OK(ANY(trmv)(blas, uplo, trans, diag, M, da, LD, dx, 2));
  EXPECT_HOLDS(dx, op(trans, a) * x);
  BLAS_OK(ANY(trsv)(blas, uplo, trans, diag, M, da, LD, dx, 2));
  BLAS_OK(ANY(tpmv)(blas, uplo, trans, diag, M, dp, dx, 2));
  EXPECT_HOLDS(dx, op(trans, a) * x);
  BLAS_OK(ANY(tpsv)(blas, uplo, trans, diag, M, dp, dx, 2));
  BLAS_OK(ANY(tbmv)(blas, uplo, trans, diag, M, 2, db, LD, dx, 2));
  EXPECT_HOLDS(dx, op(trans, band) * x);
  BLAS_OK(ANY(tbsv)(blas, uplo, trans, diag, M, 2, db, LD, dx, 2));
  EXPECT_HOLDS(dx, x);

  T alpha = as<T>(ALPHA<T>);
  for (cublasSideMode_t side : SIDES) {
    Dense b = side == CUBLAS_SIDE_LEFT ? sample<T>(M, N) : sample<T>(N, M);
    Stored<T> from(b, padded(LD)), to(b, padded(M), false), other(b, padded(M), false);
    T *products[] = {to.data, other.data};
    for (T *product : products)
      BLAS_OK(ANY(trmm)(blas, side, uplo, trans, diag, b.rows, b.columns, &alpha, da, LD, from, LD, product, M));
    EXPECT_HOLDS(to, ALPHA<T> * (side == CUBLAS_SIDE_LEFT ? op(trans, a) * b : b * op(trans, a)));
    BLAS_OK(ANY(trsmBatched)(blas, side, uplo, trans, diag, b.rows, b.columns, &alpha,
                             pointers<T>({da, da}), LD, pointers<T>({other, to}), M, 1));
    BLAS_OK(ANY(trsm)(blas, side, uplo, trans, diag, b.rows, b.columns, &alpha, da, LD, to, M));
    EXPECT(to.holds(ALPHA<T> * ALPHA<T> * b) && other.holds(ALPHA<T> * ALPHA<T> * b));
  }
}

template <class T> void symmetric_level_3(cublasFillMode_t uplo, bool is_turned, bool is_left) {
  T alpha = as<T>(ALPHA<T>), beta = as<T>(BETA<T>);
  Real<T> two = 2, three = 3;
  Triangle whole = {uplo == CUBLAS_FILL_MODE_UPPER, true, M, M};
  Dense s = whole.mirrored<T>(CUBLAS_OP_T), h = whole.mirrored<T>(CUBLAS_OP_C);
  Stored<T> ds(s, whole.full()), dh(h, whole.full());
  Dense b = sample<T>(is_left ? M : N, is_left ? N : M), c = sample<T>(b.rows, b.columns);
  Stored<T> db(b, padded(LD)), dc(c, padded(M));
  cublasSideMode_t side = SIDES[!is_left];
  BLAS_OK(ANY(symm)(blas, side, uplo, b.rows, b.columns, &alpha, ds, LD, db, LD, &beta, dc, M));
  EXPECT_HOLDS(dc, c = ALPHA<T> * (is_left ? s * b : b * s) + BETA<T> * c);
  BLAS_OK(REAL_OR(symm, hemm)(blas, side, uplo, b.rows, b.columns, &alpha, dh, LD, db, LD, &beta, dc, M));
  EXPECT_HOLDS(dc, ALPHA<T> * (is_left ? h * b : b * h) + BETA<T> * c);

  Dense u = sample<T>(M, K), v = sample<T>(M, K);
  cublasOperation_t t = OPERATIONS[is_turned], ct = OPERATIONS[2 * is_turned];
  Stored<T> ut(op(t, u), padded(LD)), vt(op(t, v), padded(LD)), uc(op(ct, u), padded(LD)), vc(op(ct, v), padded(LD));
  Dense uv = ALPHA<T> * (u * op(CUBLAS_OP_T, v)), uvh = ALPHA<T> * (u * op(CUBLAS_OP_C, v));
  BLAS_OK(ANY(syrk)(blas, uplo, t, M, K, &alpha, ut, LD, &beta, ds, LD));
  EXPECT_HOLDS(ds, s = ALPHA<T> * (u * op(CUBLAS_OP_T, u)) + BETA<T> * s);
  BLAS_OK(ANY(syr2k)(blas, uplo, t, M, K, &alpha, ut, LD, vt, LD, &beta, ds, LD));
  EXPECT_HOLDS(ds, s = uv + op(CUBLAS_OP_T, uv) + BETA<T> * s);
  BLAS_OK(ANY(syrkx)(blas, uplo, t, M, K, &alpha, ut, LD, vt, LD, &beta, ds, LD));
  EXPECT_HOLDS(ds, s = uv + BETA<T> * s);
  BLAS_OK(ANY(syrk)(blas, uplo, t, M, 0, &alpha, nullptr, LD, &beta, ds, LD));
  EXPECT_HOLDS(ds, BETA<T> * s);
  BLAS_OK(REAL_OR(syrk, herk)(blas, uplo, ct, M, K, &two, uc, LD, &three, dh, LD));
  EXPECT_HOLDS(dh, h = 2 * (u * op(CUBLAS_OP_C, u)) + 3 * h);
  BLAS_OK(REAL_OR(syr2k, her2k)(blas, uplo, ct, M, K, &alpha, uc, LD, vc, LD, &three, dh, LD));
  EXPECT_HOLDS(dh, h = uvh + op(CUBLAS_OP_C, uvh) + 3 * h);
  T real_alpha = as<T>(2);
  BLAS_OK(REAL_OR(syrkx, herkx)(blas, uplo, ct, M, K, &real_alpha, uc, LD, uc, LD, &three, dh, LD));
  EXPECT_HOLDS(dh, 2 * (u * op(CUBLAS_OP_C, u)) + 3 * h);
}

// What is multiplied by 0 is never written, and must not be read.
template <class T> void general_level_3(cublasOperation_t ta, cublasOperation_t tb, Value alpha_value, Value beta_value) {
  T alpha = as<T>(alpha_value), beta = as<T>(beta_value);
  bool has_alpha = alpha_value != 0.0, has_beta = beta_value != 0.0;
  for (int n : {1, N}) {
    Dense a = sample<T>(M, K), b = sample<T>(K, n), c = sample<T>(M, n);
    int ldb = op(tb, b).rows;
    Stored<T> da(op(ta, a), padded(LD), has_alpha), db(op(tb, b), has_alpha), dc(c, padded(LD), has_beta);
    BLAS_OK(ANY(gemm)(blas, ta, tb, M, n, K, &alpha, da, LD, db, ldb, &beta, dc, LD));
    EXPECT_HOLDS(dc, alpha_value * (a * b) + beta_value * c);
  }
  Dense a = sample<T>(M, N), b = sample<T>(M, N);
  Stored<T> da(op(ta, a), padded(LD), has_alpha), db(op(tb, b), padded(M), has_beta), dc(a, padded(LD), false);
  BLAS_OK(ANY(geam)(blas, ta, tb, M, N, &alpha, da, LD, &beta, db, M, dc, LD));
  EXPECT_HOLDS(dc, alpha_value * a + beta_value * b);
}

template <class T> void diagonal(cublasSideMode_t side) {
  Dense a = sample<T>(M, N), x = sample<T>(side == CUBLAS_SIDE_LEFT ? M : N);
  Stored<T> da(a, padded(LD)), dx(x, stepped(x.rows, -2)), dc(a, false);
  BLAS_OK(ANY(dgmm)(blas, side, M, N, da, LD, dx, -2, dc, M));
  EXPECT_HOLDS(dc, a.mapped([&](int i, int j) { return a(i, j) * x(side == CUBLAS_SIDE_LEFT ? i : j); }));
}

int main() {
  return run_in_all_precisions([](auto zero) {
    using T = decltype(zero);
    level_1<T>(1, 1);
    level_1<T>(-2, 3);
    one_vector<T>();
    making_rotations<T>();
    for (cublasSideMode_t side : SIDES) diagonal<T>(side);
    for (cublasOperation_t first : OPERATIONS) {
      for (Value beta : {BETA<T>, Value()}) {
        general_level_2<T>(first, beta);
        general_level_3<T>(first, first, 0, beta);
        for (cublasOperation_t second : OPERATIONS) general_level_3<T>(first, second, ALPHA<T>, beta);
      }
    }
    for (cublasFillMode_t uplo : TRIANGLES) {
      symmetric_level_2<T>(uplo);
      for (bool choice : {false, true}) symmetric_level_3<T>(uplo, choice, choice);
      for (cublasOperation_t trans : OPERATIONS)
        for (cublasDiagType_t diag : DIAGONALS) triangular<T>(uplo, trans, diag);
    }
  });
}
