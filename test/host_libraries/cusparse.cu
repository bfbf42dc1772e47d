// cuSPARSE's products, solves and conversions, against the same operations on dense matrices.
// RUN: %conform %s -O0 -std=c++20 -lcusparse -lcublas
#include "sparse.cuh"

#define SPARSE(name) pick<T>(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name)
#define EXPECT_NEAR(a, b) EXPECT(near<T>(a, b))

template <> constexpr cudaDataType TYPE<__half> = CUDA_R_16F;
template <> constexpr cudaDataType TYPE<__nv_bfloat16> = CUDA_R_16BF;
template <> constexpr cudaDataType TYPE<int8_t> = CUDA_R_8I;
template <> constexpr cudaDataType TYPE<int> = CUDA_R_32I;

constexpr int M = 6, N = 3, K = 5;
constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE, TURNED = CUSPARSE_OPERATION_TRANSPOSE;
constexpr auto NARROW = CUSPARSE_INDEX_32I;
constexpr auto ZERO = CUSPARSE_INDEX_BASE_ZERO, ONE = CUSPARSE_INDEX_BASE_ONE;
constexpr cusparseFormat_t FORMATS[] = {CUSPARSE_FORMAT_CSR, CUSPARSE_FORMAT_CSC,
                                        CUSPARSE_FORMAT_COO};
cusparseHandle_t handle;
size_t bytes;

void *buffer() { return managed<char>(bytes + 1); }

template <class T> std::vector<cusparseOperation_t> operations() {
  if (is_complex<T>) return {PLAIN, TURNED, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE};
  return {PLAIN, TURNED};
}

// The other kind of matrix has indices of 64 bits that count from 1.
template <class T>
cusparseSpMatDescr_t describe(const Dense &a, cusparseFormat_t format, bool is_other = false) {
  Nonzeros parts(a, is_other, format == CUSPARSE_FORMAT_CSC);
  auto indices = [&](const std::vector<int> &list) {
    return is_other ? (void *)copy_of<int64_t>(list) : copy_of<int>(list);
  };
  auto width = is_other ? CUSPARSE_INDEX_64I : NARROW;
  auto base = is_other ? ONE : ZERO;
  cusparseSpMatDescr_t matrix;
  if (format == CUSPARSE_FORMAT_COO)
    OK(cusparseCreateCoo(&matrix, a.rows, a.columns, parts.count(), indices(parts.major),
                         indices(parts.minor), copy_of<T>(parts.values), width, base, TYPE<T>));
  else
    OK((format == CUSPARSE_FORMAT_CSR ? cusparseCreateCsr : cusparseCreateCsc)(
        &matrix, a.rows, a.columns, parts.count(), indices(parts.offsets), indices(parts.minor),
        copy_of<T>(parts.values), width, width, base, TYPE<T>));
  return matrix;
}

template <class T> struct Vector : Stored<T> {
  cusparseDnVecDescr_t descr;
  explicit Vector(const Dense &from, bool is_written = true) : Stored<T>(from, is_written) {
    OK(cusparseCreateDnVec(&descr, from.rows, this->data, TYPE<T>));
  }
  ~Vector() { OK(cusparseDestroyDnVec(descr)); }
};

template <class T> struct Matrix : Stored<T> {
  static constexpr int LD = 8;
  cusparseDnMatDescr_t descr;
  Matrix(const Dense &from, bool by_rows, bool is_written = true)
      : Stored<T>(from, by_rows ? [](int i, int j) { return i * LD + j; } : padded(LD),
                  is_written) {
    OK(cusparseCreateDnMat(&descr, from.rows, from.columns, LD, this->data, TYPE<T>,
                           by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  }
  ~Matrix() { OK(cusparseDestroyDnMat(descr)); }
};

// The other kind also has a beta of 0, and dense operands that are stored by rows.
template <class A, class C = A, class T = A> void products(bool is_other) {
  Value alpha = is_complex<T> ? Value(2, -1) : 2.0, beta = is_other ? 0 : 3;
  T scalars[] = {as<T>(alpha), as<T>(beta)};
  for (auto format : FORMATS)
    for (auto opA : operations<T>()) {
      Dense stored = sparse_sample<T>(M, K), a = op(opA, stored);
      cusparseSpMatDescr_t matA = describe<A>(stored, format, is_other);
      Dense x = sample<T>(a.columns), y = sample<T>(a.rows);
      Vector<A> vecX(x);
      Vector<C> vecY(y, !is_other);
      auto by_vector = [&](auto step, auto last) {
        OK(step(handle, opA, scalars, matA, vecX.descr, scalars + 1, vecY.descr, TYPE<T>,
                CUSPARSE_SPMV_ALG_DEFAULT, last));
      };
      by_vector(cusparseSpMV_bufferSize, &bytes);
      by_vector(cusparseSpMV, buffer());
      EXPECT_HOLDS(vecY, alpha * (a * x) + beta * y);

      auto opB = cusparseOperation_t((opA + 1) % operations<T>().size());
      Dense b = sample<T>(a.columns, N), c = sample<T>(a.rows, N);
      Matrix<A> matB(op(opB, b), is_other);
      Matrix<C> matC(c, is_other, !is_other);
      auto by_matrix = [&](auto step, auto last) {
        OK(step(handle, opA, opB, scalars, matA, matB.descr, scalars + 1, matC.descr, TYPE<T>,
                CUSPARSE_SPMM_ALG_DEFAULT, last));
      };
      by_matrix(cusparseSpMM_bufferSize, &bytes);
      void *space = buffer();
      by_matrix(cusparseSpMM_preprocess, space);
      by_matrix(cusparseSpMM, space);
      EXPECT_HOLDS(matC, alpha * (a * b) + beta * c);
      OK(cusparseDestroySpMat(matA));
    }
}

template <class T> Dense expand(cusparseSpMatDescr_t matrix, const Dense &shape, bool by_rows) {
  Matrix<T> dense(shape, by_rows, false);
  auto alg = CUSPARSE_SPARSETODENSE_ALG_DEFAULT;
  OK(cusparseSparseToDense_bufferSize(handle, matrix, dense.descr, alg, &bytes));
  OK(cusparseSparseToDense(handle, matrix, dense.descr, alg, buffer()));
  return dense.read();
}

template <class T> void conversions(bool is_other) {
  Dense a = sparse_sample<T>(M, K);
  auto base = is_other ? ONE : ZERO;
  for (auto format : FORMATS) {
    EXPECT_NEAR(expand<T>(describe<T>(a, format, is_other), a, is_other), a);

    bool is_coo = format == CUSPARSE_FORMAT_COO, is_csc = format == CUSPARSE_FORMAT_CSC;
    Nonzeros expected(a, base, is_csc);
    int *first = managed<int>(M * K), *second = managed<int>(M * K);
    T *values = managed<T>(M * K);
    Matrix<T> dense(a, is_other);
    cusparseSpMatDescr_t found;
    OK(is_coo ? cusparseCreateCoo(&found, M, K, 0, nullptr, nullptr, nullptr, NARROW, base, TYPE<T>)
              : (is_csc ? cusparseCreateCsc : cusparseCreateCsr)(
                    &found, M, K, 0, first, nullptr, nullptr, NARROW, NARROW, base, TYPE<T>));
    auto alg = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT;
    OK(cusparseDenseToSparse_bufferSize(handle, dense.descr, found, alg, &bytes));
    void *space = buffer();
    OK(cusparseDenseToSparse_analysis(handle, dense.descr, found, alg, space));
    int64_t rows, columns, count;
    OK(cusparseSpMatGetSize(found, &rows, &columns, &count));
    EXPECT(rows == M && columns == K && count == expected.count());
    OK((is_coo   ? cusparseCooSetPointers
        : is_csc ? cusparseCscSetPointers
                 : cusparseCsrSetPointers)(found, first, second, values));
    OK(cusparseDenseToSparse_convert(handle, dense.descr, found, alg, space));
    EXPECT(equals(first, is_coo ? expected.major : expected.offsets));
    EXPECT(equals(second, expected.minor) && equals(values, expected.values));
  }

  Nonzeros csr(a, base), csc(a, base, true);
  int *offsets = managed<int>(K + 1), *rows = managed<int>(csr.count());
  T *values = managed<T>(csr.count());
  auto transpose = [&](auto step, auto last) {
    OK(step(handle, M, K, csr.count(), copy_of<T>(csr.values), copy_of<int>(csr.offsets),
            copy_of<int>(csr.minor), values, offsets, rows, TYPE<T>, cusparseAction_t(is_other),
            base, CUSPARSE_CSR2CSC_ALG1, last));
  };
  transpose(cusparseCsr2cscEx2_bufferSize, &bytes);
  transpose(cusparseCsr2cscEx2, buffer());
  EXPECT(equals(offsets, csc.offsets) && equals(rows, csc.minor));
  EXPECT(equals(values, is_other ? csc.values : std::vector<Value>(csr.count())));

  offsets = managed<int>(M + 1);
  OK(cusparseXcsr2coo(handle, copy_of<int>(csr.offsets), csr.count(), M, rows, base));
  OK(cusparseXcoo2csr(handle, rows, csr.count(), M, offsets, base));
  EXPECT(equals(rows, csr.major) && equals(offsets, csr.offsets));
}

// The stored matrix has both triangles and a diagonal, and the attributes say which count.
template <class T> void solves(bool is_other) {
  Dense stored = sparse_sample<T>(M, M) + 8.0 * identity(M);
  T alpha = as<T>(2.0);
  int turn = 0;
  for (auto fill : {CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER})
    for (auto opA : operations<T>()) {
      auto diagonal = cusparseDiagType_t(is_other);
      auto matA = describe<T>(stored, turn++ % 2 ? FORMATS[0] : FORMATS[2], is_other);
      OK(cusparseSpMatSetAttribute(matA, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
      OK(cusparseSpMatSetAttribute(matA, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
      Dense a = op(opA, stored.mapped([&](int i, int j) {
        return i == j && diagonal ? 1 : i == j || (i < j) == fill ? stored(i, j) : 0;
      }));
      Dense x = sample<T>(M), c = sample<T>(M, N);

      Vector<T> vecX(a * x), vecY(x, false);
      cusparseSpSVDescr_t for_vector;
      OK(cusparseSpSV_createDescr(&for_vector));
      auto by_vector = [&](auto step, auto... last) {
        OK(step(handle, opA, &alpha, matA, vecX.descr, vecY.descr, TYPE<T>,
                CUSPARSE_SPSV_ALG_DEFAULT, for_vector, last...));
      };
      by_vector(cusparseSpSV_bufferSize, &bytes);
      by_vector(cusparseSpSV_analysis, buffer());
      by_vector(cusparseSpSV_solve);
      EXPECT_NEAR(vecY.read(), 2.0 * x);
      if (!diagonal) {
        T *doubled = copy_of<T>(Nonzeros(2.0 * stored).values);
        OK(cusparseSpSV_updateMatrix(handle, for_vector, doubled, CUSPARSE_SPSV_UPDATE_GENERAL));
        by_vector(cusparseSpSV_solve);
        EXPECT_NEAR(vecY.read(), x);
        OK(cusparseSpSV_updateMatrix(handle, for_vector, copy_of<T>(std::vector<Value>(M, 16)),
                                     CUSPARSE_SPSV_UPDATE_DIAGONAL));
        by_vector(cusparseSpSV_solve);
        EXPECT_NEAR(a.mapped([&](int i, int j) { return i == j ? 8 : a(i, j); }) * vecY.read(),
                    a * x);
      }
      OK(cusparseSpSV_destroyDescr(for_vector));

      Matrix<T> matB(op(TURNED, a * c), is_other), matC(c, is_other, false);
      cusparseSpSMDescr_t for_matrix;
      OK(cusparseSpSM_createDescr(&for_matrix));
      auto by_matrix = [&](auto step, auto... last) {
        OK(step(handle, opA, TURNED, &alpha, matA, matB.descr, matC.descr, TYPE<T>,
                CUSPARSE_SPSM_ALG_DEFAULT, for_matrix, last...));
      };
      by_matrix(cusparseSpSM_bufferSize, &bytes);
      by_matrix(cusparseSpSM_analysis, buffer());
      by_matrix(cusparseSpSM_solve);
      EXPECT_NEAR(matC.read(), 2.0 * c);
      OK(cusparseSpSM_destroyDescr(for_matrix));
    }
}

template <class T> void sparse_results(bool is_other) {
  T scalars[] = {as<T>(2.0), as<T>(3.0), as<T>(0.0)};
  Dense a = sample<T>(M, N), b = sample<T>(N, K), c = sparse_sample<T>(M, K), full = a * b;
  Matrix<T> denseA(a, is_other), denseB(op(TURNED, b), is_other);
  auto matC = describe<T>(c, FORMATS[0], is_other);
  auto sampled = [&](auto step, auto last) {
    OK(step(handle, PLAIN, TURNED, scalars, denseA.descr, denseB.descr, scalars + 1, matC, TYPE<T>,
            CUSPARSE_SDDMM_ALG_DEFAULT, last));
  };
  sampled(cusparseSDDMM_bufferSize, &bytes);
  sampled(cusparseSDDMM, buffer());
  EXPECT_NEAR(expand<T>(matC, c, false), c.mapped([&](int i, int j) {
    return c(i, j) == 0.0 ? 0 : 2.0 * full(i, j) + 3.0 * c(i, j);
  }));

  a = sparse_sample<T>(M, N), b = sparse_sample<T>(N, K);
  auto pattern = [](const Dense &m) {
    return m.mapped([&](int i, int j) { return m(i, j) != 0.0; });
  };
  Nonzeros expected(pattern(a) * pattern(b));
  auto matA = describe<T>(a, FORMATS[0]), matB = describe<T>(b, FORMATS[0]);
  int *offsets = managed<int>(M + 1), *columns = managed<int>(expected.count());
  OK(cusparseCreateCsr(&matC, M, K, 0, offsets, nullptr, nullptr, NARROW, NARROW, ZERO, TYPE<T>));
  cusparseSpGEMMDescr_t state;
  OK(cusparseSpGEMM_createDescr(&state));
  auto multiply = [&](auto step, auto... last) {
    OK(step(handle, PLAIN, PLAIN, scalars, matA, matB, scalars + 2, matC, TYPE<T>,
            CUSPARSE_SPGEMM_DEFAULT, state, last...));
  };
  for (auto step : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
    multiply(step, &bytes, nullptr);
    multiply(step, &bytes, buffer());
  }
  int64_t size[3];
  OK(cusparseSpMatGetSize(matC, size, size + 1, size + 2));
  EXPECT_EQ(size[2], expected.count());
  OK(cusparseCsrSetPointers(matC, offsets, columns, managed<T>(expected.count())));
  multiply(cusparseSpGEMM_copy);
  EXPECT(equals(offsets, expected.offsets) && equals(columns, expected.minor));
  EXPECT_NEAR(expand<T>(matC, c, false), 2.0 * (a * b));
  OK(cusparseSpGEMM_destroyDescr(state));
}

template <class T> void vectors() {
  std::vector<int> places{1, 4, 5};
  Dense y = sample<T>(M), listed = sample<T>(3);
  Dense x(M, 1, [&](int i, int) { return i == 0 ? listed(0) : i == 3 || i == 4 ? listed(i - 2) : 0; });
  T *values = copy_of<T>(listed.values), scalars[] = {as<T>(2.0), as<T>(3.0)}, dot;
  cusparseSpVecDescr_t vecX;
  OK(cusparseCreateSpVec(&vecX, M, 3, copy_of<int>(places), values, NARROW, ONE, TYPE<T>));
  Vector<T> vecY(y);
  auto opX = is_complex<T> ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE : PLAIN;
  OK(cusparseSpVV_bufferSize(handle, opX, vecX, vecY.descr, &dot, TYPE<T>, &bytes));
  OK(cusparseSpVV(handle, opX, vecX, vecY.descr, &dot, TYPE<T>, buffer()));
  EXPECT(value_of(dot) == (op(CUBLAS_OP_C, x) * y)(0));
  OK(cusparseAxpby(handle, scalars, vecX, scalars + 1, vecY.descr));
  Dense sum = 2.0 * x + 3.0 * y;
  EXPECT_HOLDS(vecY, sum);
  OK(cusparseGather(handle, vecY.descr, vecX));
  EXPECT(equals(values, std::vector<Value>{sum(0), sum(3), sum(4)}));
  Vector<T> other(y);
  OK(cusparseScatter(handle, vecX, other.descr));
  EXPECT_HOLDS(other, y.mapped([&](int i, int) { return i == 0 || i == 3 || i == 4 ? sum(i) : y(i); }));
  OK(cusparseDestroySpVec(vecX));
}

// The product of incomplete factors equals the matrix wherever that has an entry.
template <class T, class Info>
void incomplete(bool is_cholesky, auto create, auto size, auto analyse, auto factorise, auto pivot) {
  Dense half = sparse_sample<T>(M, M), a = half + op(CUBLAS_OP_C, half) + 50.0 * identity(M);
  a = a.mapped([&](int i, int j) { return i + j == 7 ? 0 : a(i, j); });
  cusparseMatDescr_t descr;
  OK(cusparseCreateMatDescr(&descr));
  OK(cusparseSetMatIndexBase(descr, ONE));
  for (bool lacks_pivot : {false, true}) {
    Nonzeros parts(a.mapped([&](int i, int j) { return lacks_pivot && i == 2 && j == 2 ? 0 : a(i, j); }), 1);
    T *values = copy_of<T>(parts.values);
    int *offsets = copy_of<int>(parts.offsets), *columns = copy_of<int>(parts.minor), room, place;
    Info info;
    OK(create(&info));
    OK(size(handle, M, parts.count(), descr, values, offsets, columns, info, &room));
    void *space = managed<char>(room);
    auto policy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
    OK(analyse(handle, M, parts.count(), descr, values, offsets, columns, info, policy, space));
    EXPECT_EQ(pivot(handle, info, &place), lacks_pivot ? CUSPARSE_STATUS_ZERO_PIVOT : 0);
    EXPECT_EQ(place, lacks_pivot ? 3 : -1);
    if (lacks_pivot) break;
    OK(factorise(handle, M, parts.count(), descr, values, offsets, columns, info, policy, space));
    OK(pivot(handle, info, &place));
    Dense lower = Value(!is_cholesky) * identity(M), upper = 0.0 * identity(M);
    for (int k = 0; k < parts.count(); k++) {
      int i = parts.major[k] - 1, j = parts.minor[k] - 1;
      (j < i + is_cholesky ? lower : upper).values[i + j * M] = value_of(values[k]);
    }
    Dense product = lower * (is_cholesky ? op(CUBLAS_OP_C, lower) : upper);
    EXPECT_NEAR(a.mapped([&](int i, int j) { return a(i, j) == 0.0 ? 0 : product(i, j); }), a);
  }
  OK(cusparseDestroyMatDescr(descr));
}

void sorts() {
  std::vector<int> columns{2, 0, 1, 1, 0};
  int *rows = copy_of<int>(std::vector{2, 0, 2, 0, 1}), *cols = copy_of<int>(columns);
  int *p = managed<int>(5);
  OK(cusparseXcoosort_bufferSizeExt(handle, 3, 3, 5, rows, cols, &bytes));
  OK(cusparseCreateIdentityPermutation(handle, 5, p));
  OK(cusparseXcoosortByRow(handle, 3, 3, 5, rows, cols, p, buffer()));
  EXPECT(equals(rows, std::vector{0, 0, 1, 2, 2}) && equals(cols, std::vector{0, 1, 0, 1, 2}));
  EXPECT(equals(p, std::vector{1, 3, 4, 2, 0}));
  OK(cusparseXcoosortByColumn(handle, 3, 3, 5, rows, cols, p, buffer()));
  EXPECT(equals(cols, std::vector{0, 0, 1, 1, 2}) && equals(p, std::vector{1, 4, 3, 2, 0}));

  cusparseMatDescr_t descr;
  OK(cusparseCreateMatDescr(&descr));
  for (auto sort : {cusparseXcsrsort, cusparseXcscsort}) {
    int *offsets = copy_of<int>(std::vector{0, 3, 3, 5});
    cols = copy_of<int>(columns);
    OK(cusparseXcsrsort_bufferSizeExt(handle, 3, 3, 5, offsets, cols, &bytes));
    OK(cusparseCreateIdentityPermutation(handle, 5, p));
    OK(sort(handle, 3, 3, 5, descr, offsets, cols, p, buffer()));
    EXPECT(equals(cols, std::vector{0, 1, 2, 0, 1}) && equals(p, std::vector{1, 2, 0, 4, 3}));
  }
}

// Two matrices share their offsets and one B. The graph keeps what the descriptors said, and reads
// alpha each time that it runs. It also gives the host a dot product.
void batch_in_graph() {
  float *scalars = copy_of<float>(std::vector{1, 0}), *c = managed<float>(4);
  cusparseSpMatDescr_t matA;
  cusparseConstDnMatDescr_t matB;
  cusparseDnMatDescr_t matC;
  OK(cusparseCreateCsr(&matA, 2, 2, 2, copy_of<int>(std::vector{0, 1, 2}),
                       copy_of<int>(std::vector{0, 1, 1, 0}), copy_of<float>(std::vector{1, 2, 3, 4}),
                       NARROW, NARROW, ZERO, CUDA_R_32F));
  OK(cusparseCsrSetStridedBatch(matA, 2, 0, 2));
  OK(cusparseCreateConstDnMat(&matB, 2, 1, 2, copy_of<float>(std::vector{10, 100}), CUDA_R_32F,
                              CUSPARSE_ORDER_COL));
  OK(cusparseCreateDnMat(&matC, 2, 1, 2, c, CUDA_R_32F, CUSPARSE_ORDER_COL));
  OK(cusparseDnMatSetStridedBatch(matC, 2, 2));
  cudaStream_t stream;
  CUDA_OK(cudaStreamCreate(&stream));
  OK(cusparseSetStream(handle, stream));
  auto multiply = [&](auto step, auto last) {
    OK(step(handle, PLAIN, PLAIN, scalars, matA, matB, scalars + 1, matC, CUDA_R_32F,
            CUSPARSE_SPMM_ALG_DEFAULT, last));
  };
  multiply(cusparseSpMM_bufferSize, &bytes);
  void *space = buffer();
  cusparseSpVecDescr_t last_one;
  cusparseDnVecDescr_t all;
  float dot = 0;
  OK(cusparseCreateSpVec(&last_one, 4, 1, copy_of<int>(std::vector{3}), copy_of<float>(std::vector{1}), NARROW, ZERO, CUDA_R_32F));
  OK(cusparseCreateDnVec(&all, 4, c, CUDA_R_32F));
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_DEVICE));
  multiply(cusparseSpMM, space);
  OK(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_HOST));
  OK(cusparseSpVV(handle, PLAIN, last_one, all, &dot, CUDA_R_32F, space));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  OK(cusparseDestroySpMat(matA));
  CUDA_OK(cudaGraphInstantiate(&runnable, graph));
  EXPECT(equals(c, std::vector{0, 0, 0, 0}));
  for (int k : {1, 2}) {
    scalars[0] = k;
    CUDA_OK(cudaGraphLaunch(runnable, stream));
    EXPECT(equals(c, std::vector{10 * k, 200 * k, 300 * k, 40 * k}));
    EXPECT_EQ(dot, 40 * k);
  }
}

// With no entries, a matrix needs no arrays, and a product only scales y.
void empty() {
  float scalars[] = {1, 2};
  Dense y = sample<float>(M);
  Vector<float> vecX(sample<float>(K), false), vecY(y);
  cusparseSpMatDescr_t matA;
  OK(cusparseCreateCsr(&matA, M, K, 0, nullptr, nullptr, nullptr, NARROW, NARROW, ZERO, CUDA_R_32F));
  OK(cusparseSpMV(handle, PLAIN, scalars, matA, vecX.descr, scalars + 1, vecY.descr, CUDA_R_32F,
                  CUSPARSE_SPMV_ALG_DEFAULT, buffer()));
  EXPECT_HOLDS(vecY, 2.0 * y);
  int *offsets = managed<int>(3);
  OK(cusparseXcoo2csr(handle, nullptr, 0, 2, offsets, ONE));
  EXPECT(equals(offsets, std::vector{1, 1, 1}));
}

// A sum keeps the entries that cancel, and compressing then drops those and the other small ones.
template <class T> void sum_and_compress(bool is_other) {
  Dense a = sparse_sample<T>(M, K), b = op(TURNED, sparse_sample<T>(K, M));
  Value alpha = is_complex<T> ? Value(2, -1) : 2.0, beta = -2;
  Dense sum = alpha * a + beta * b;
  Nonzeros left(a, is_other), right(b, is_other);
  Nonzeros pattern(a.mapped([&](int i, int j) { return a(i, j) != 0.0 || b(i, j) != 0.0; }), is_other);
  Nonzeros large(sum.mapped([&](int i, int j) { return abs(sum(i, j)) > 2 ? sum(i, j) : 0; }), is_other);
  cusparseMatDescr_t descr;
  OK(cusparseCreateMatDescr(&descr));
  OK(cusparseSetMatIndexBase(descr, is_other ? ONE : ZERO));
  OK(cusparseSetPointerMode(handle, cusparsePointerMode_t(is_other)));
  int on_host, *count = is_other ? managed<int>(1) : &on_host;
  T *scalars = copy_of<T>(std::vector{alpha, beta}), *values = managed<T>(pattern.count());
  int *offsets = managed<int>(M + 1), *columns = managed<int>(pattern.count());
  auto add = [&](auto step, auto last) {
    OK(step(handle, M, K, scalars, descr, left.count(), copy_of<T>(left.values),
            copy_of<int>(left.offsets), copy_of<int>(left.minor), scalars + 1, descr, right.count(),
            copy_of<T>(right.values), copy_of<int>(right.offsets), copy_of<int>(right.minor), descr,
            values, offsets, columns, last));
  };
  add(SPARSE(csrgeam2_bufferSizeExt), &bytes);
  OK(cusparseXcsrgeam2Nnz(handle, M, K, descr, left.count(), copy_of<int>(left.offsets),
                          copy_of<int>(left.minor), descr, right.count(), copy_of<int>(right.offsets),
                          copy_of<int>(right.minor), descr, offsets, count, buffer()));
  EXPECT(equals(offsets, pattern.offsets) && *count == pattern.count());
  add(SPARSE(csrgeam2), buffer());
  EXPECT(equals(columns, pattern.minor));
  for (int k = 0; k < pattern.count(); k++)
    EXPECT(value_of(values[k]) == sum(pattern.major[k] - is_other, pattern.minor[k] - is_other));

  int *in_rows = managed<int>(M), *new_offsets = managed<int>(M + 1);
  int *new_columns = managed<int>(large.count());
  T *new_values = managed<T>(large.count());
  OK(SPARSE(nnz_compress)(handle, M, descr, values, offsets, in_rows, count, as<T>(2)));
  OK(SPARSE(csr2csr_compress)(handle, M, K, descr, values, columns, offsets, pattern.count(), in_rows,
                              new_values, new_columns, new_offsets, as<T>(2)));
  EXPECT(equals(new_offsets, large.offsets) && equals(new_columns, large.minor));
  EXPECT(equals(new_values, large.values) && *count == large.count());
  for (int i = 0; i < M; i++) EXPECT_EQ(in_rows[i], large.offsets[i + 1] - large.offsets[i]);
  OK(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_HOST));
  OK(cusparseDestroyMatDescr(descr));
}

void descriptors() {
  int *p = managed<int>(9);
  cusparseConstSpMatDescr_t csc;
  OK(cusparseCreateConstCsc(&csc, 2, 3, 4, p, p + 2, p + 4, NARROW, NARROW, ONE, CUDA_R_16F));
  int64_t sizes[3];
  const void *arrays[3];
  cusparseIndexType_t widths[2];
  cusparseIndexBase_t base;
  cudaDataType type;
  cusparseFormat_t format;
  OK(cusparseConstCscGet(csc, sizes, sizes + 1, sizes + 2, arrays, arrays + 1, arrays + 2, widths,
                         widths + 1, &base, &type));
  OK(cusparseSpMatGetFormat(csc, &format));
  EXPECT(equals(sizes, std::vector{2, 3, 4}) && format == CUSPARSE_FORMAT_CSC);
  EXPECT(arrays[0] == p && arrays[1] == p + 2 && arrays[2] == p + 4);
  EXPECT(widths[0] == NARROW && widths[1] == NARROW && base == ONE && type == CUDA_R_16F);
  cusparseDnMatDescr_t dense;
  cusparseOrder_t order;
  OK(cusparseCreateDnMat(&dense, 2, 3, 4, nullptr, CUDA_R_32F, CUSPARSE_ORDER_ROW));
  OK(cusparseDnMatSetValues(dense, p));
  OK(cusparseConstDnMatGet(dense, sizes, sizes + 1, sizes + 2, arrays, &type, &order));
  EXPECT(equals(sizes, std::vector{2, 3, 4}) && arrays[0] == p && order == CUSPARSE_ORDER_ROW);
  OK(cusparseDestroySpMat(nullptr));
  EXPECT(!strcmp(cusparseGetErrorName(CUSPARSE_STATUS_ZERO_PIVOT), "CUSPARSE_STATUS_ZERO_PIVOT"));
}

template <class T> void in_precision(bool is_other) {
  products<T>(is_other);
  conversions<T>(is_other);
  solves<T>(is_other);
  sparse_results<T>(is_other);
  sum_and_compress<T>(is_other);
  vectors<T>();
  incomplete<T, csrilu02Info_t>(false, cusparseCreateCsrilu02Info, SPARSE(csrilu02_bufferSize),
                                SPARSE(csrilu02_analysis), SPARSE(csrilu02),
                                cusparseXcsrilu02_zeroPivot);
  incomplete<T, csric02Info_t>(true, cusparseCreateCsric02Info, SPARSE(csric02_bufferSize),
                               SPARSE(csric02_analysis), SPARSE(csric02),
                               cusparseXcsric02_zeroPivot);
}

int main() {
  OK(cusparseCreate(&handle));
  for (bool is_other : {false, true}) {
    gaps_are_unwritten = is_other;
    in_precision<float>(is_other);
    in_precision<double>(is_other);
    in_precision<cuComplex>(is_other);
    in_precision<cuDoubleComplex>(is_other);
  }
  products<__half, __half, float>(false);
  products<__nv_bfloat16, float, float>(true);
  products<int8_t, int, int>(false);
  sorts();
  empty();
  descriptors();
  batch_in_graph();
  OK(cusparseDestroy(handle));
  return finish();
}
