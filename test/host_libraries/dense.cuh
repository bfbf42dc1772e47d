// Matrices as the definitions see them, and their copies on the device in each of BLAS's layouts.
#pragma once

#include "expect.cuh"

#include <complex>
#include <cublas_v2.h>
#include <functional>
#include <vector>

#define BLAS_OK(...) EXPECT_EQ((__VA_ARGS__), CUBLAS_STATUS_SUCCESS)
#define EXPECT_HOLDS(stored, ...) EXPECT((stored).holds(__VA_ARGS__))

using Value = std::complex<double>;
using Formula = std::function<Value(int, int)>;

template <class T>
constexpr bool is_complex = std::is_same_v<T, cuComplex> || std::is_same_v<T, cuDoubleComplex>;
template <class T>
constexpr bool is_double = std::is_same_v<T, double> || std::is_same_v<T, cuDoubleComplex>;
template <class T> using Real = std::conditional_t<is_double<T>, double, float>;

template <class T> T as(Value value) {
  if constexpr (is_complex<T>)
    return {Real<T>(value.real()), Real<T>(value.imag())};
  else
    return T(Real<T>(value.real()));
}

template <class T> Value value_of(T number) {
  if constexpr (is_complex<T>)
    return {number.x, number.y};
  else
    return Real<T>(number);
}

// Picks a function by its precision.
template <class T, class S, class D, class C, class Z> auto pick(S s, D d, C c, Z z) {
  return std::get<2 * is_complex<T> + is_double<T>>(std::tuple(s, d, c, z));
}
#define ANY(name) pick<T>(cublasS##name, cublasD##name, cublasC##name, cublasZ##name)
#define REAL_OR(real, complex)                                                                     \
  pick<T>(cublasS##real, cublasD##real, cublasC##complex, cublasZ##complex)

struct Dense {
  int rows, columns;
  std::vector<Value> values;

  Dense(int rows, int columns, Formula formula) : rows(rows), columns(columns) {
    for (int j = 0; j < columns; j++)
      for (int i = 0; i < rows; i++) values.push_back(formula(i, j));
  }
  Value operator()(int i, int j = 0) const { return values[i + j * rows]; }
  Dense mapped(Formula formula) const { return {rows, columns, formula}; }
};

inline Dense operator*(const Dense &a, const Dense &b) {
  return {a.rows, b.columns, [&](int i, int j) {
            Value sum = 0;
            for (int k = 0; k < a.columns; k++) sum += a(i, k) * b(k, j);
            return sum;
          }};
}
inline Dense operator*(Value factor, const Dense &a) {
  return a.mapped([&](int i, int j) { return factor * a(i, j); });
}
inline Dense operator+(const Dense &a, const Dense &b) {
  return a.mapped([&](int i, int j) { return a(i, j) + b(i, j); });
}
inline Dense op(int operation, const Dense &a) {
  if (operation == CUBLAS_OP_N) return a;
  return {a.columns, a.rows,
          [&](int i, int j) { return operation == CUBLAS_OP_C ? conj(a(j, i)) : a(j, i); }};
}

// Small whole numbers, which every type holds exactly.
template <class T> Dense sample(int rows, int columns = 1) {
  static unsigned state = 1;
  auto next = [] { return int((state = state * 1664525 + 1013904223) >> 24) % 7 - 3; };
  return {rows, columns, [&](int, int) {
            double real = next();
            return Value(real, is_complex<T> ? next() : 0);
          }};
}

// The index at which an element is stored, or -1 for one that is not.
using Layout = std::function<int(int, int)>;

inline Layout padded(int leading) {
  return [=](int i, int j) { return i + j * leading; };
}
inline Layout stepped(int length, int step) {
  return [=](int i, int) { return (step < 0 ? i + 1 - length : i) * step; };
}
inline Layout only(std::function<bool(int, int)> is_stored, Layout layout) {
  return [=](int i, int j) { return is_stored(i, j) ? layout(i, j) : -1; };
}

// The gaps of a layout either hold NaNs, which must stay and must spoil no result, or are never
// written, so that --check would notice if a call read them.
inline bool gaps_are_unwritten;

// The allocation ends with the last element, unless `room` asks for more.
template <class T> struct Stored {
  int rows, columns, size;
  Layout layout;
  T *data;

  Stored(const Dense &from, Layout layout, bool is_written = true, int room = 1)
      : rows(from.rows), columns(from.columns), size(room), layout(layout) {
    each([&](int, int, int at) { size = std::max(size, at + 1); });
    CUDA_OK(cudaMalloc(&data, size * sizeof(T)));
    if (!gaps_are_unwritten) CUDA_OK(cudaMemset(data, 0xff, size * sizeof(T)));
    if (is_written)
      each([&](int i, int j, int at) {
        T element = as<T>(from(i, j));
        CUDA_OK(cudaMemcpy(data + at, &element, sizeof element, cudaMemcpyDefault));
      });
  }
  explicit Stored(const Dense &from, bool is_written = true)
      : Stored(from, padded(from.rows), is_written) {}
  Stored(const Stored &) = delete;
  ~Stored() { CUDA_OK(cudaFree(data)); }
  operator T *() const { return data; }

  void each(std::function<void(int, int, int)> visit) const {
    for (int j = 0; j < columns; j++)
      for (int i = 0; i < rows; i++)
        if (layout(i, j) >= 0) visit(i, j, layout(i, j));
  }

  T at(int index) const {
    T element;
    CUDA_OK(cudaMemcpy(&element, data + index, sizeof element, cudaMemcpyDefault));
    return element;
  }

  Dense read() const {
    return {rows, columns,
            [&](int i, int j) { return layout(i, j) < 0 ? 0 : value_of(at(layout(i, j))); }};
  }

  bool holds(const Dense &expected, double tolerance = 0) const {
    bool agrees = true;
    std::vector<bool> is_gap(size, !gaps_are_unwritten);
    each([&](int i, int j, int index) {
      agrees &= abs(value_of(at(index)) - value_of(as<T>(expected(i, j)))) <= tolerance;
      is_gap[index] = false;
    });
    for (int index = 0; index < size; index++) {
      if (!is_gap[index]) continue;
      T element = at(index);
      for (size_t i = 0; i < sizeof element; i++) agrees &= ((unsigned char *)&element)[i] == 0xff;
    }
    return agrees;
  }
};

template <class T> bool near(const Dense &a, const Dense &b) {
  bool agrees = true;
  for (size_t i = 0; i < a.values.size(); i++)
    agrees &= abs(a.values[i] - b.values[i]) <= (is_double<T> ? 1e-11 : 1e-3);
  return agrees;
}

// An array of pointers on the device.
template <class T> T **pointers(std::vector<T *> items) {
  T **array = managed<T *>(items.size());
  CUDA_OK(cudaMemcpy(array, items.data(), items.size() * sizeof(T *), cudaMemcpyDefault));
  return array;
}

inline cublasHandle_t blas;
constexpr cublasOperation_t OPERATIONS[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
constexpr cublasFillMode_t TRIANGLES[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
constexpr cublasDiagType_t DIAGONALS[] = {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT};
constexpr cublasSideMode_t SIDES[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};

// Runs a generic lambda with a number of each precision, and with both kinds of gap.
template <class Test> int run_in_all_precisions(Test test) {
  BLAS_OK(cublasCreate(&blas));
  for (bool unwritten : {false, true}) {
    gaps_are_unwritten = unwritten;
    test(float{});
    test(double{});
    test(cuComplex{});
    test(cuDoubleComplex{});
  }
  BLAS_OK(cublasDestroy(blas));
  return finish();
}
