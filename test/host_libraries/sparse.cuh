// Sparse copies on the device of the matrices of dense.cuh.
#pragma once

#define DISABLE_CUSPARSE_DEPRECATED
#define DISABLE_CUSOLVER_DEPRECATED
#include "dense.cuh"

#include <cusparse.h>

#define OK(...) EXPECT_EQ(int(__VA_ARGS__), 0)

template <class T> constexpr cudaDataType TYPE = CUDA_R_32F;
template <> constexpr cudaDataType TYPE<double> = CUDA_R_64F;
template <> constexpr cudaDataType TYPE<cuComplex> = CUDA_C_32F;
template <> constexpr cudaDataType TYPE<cuDoubleComplex> = CUDA_C_64F;

// In managed memory, so that the host can read it after a wait.
template <class T, class From> T *copy_of(const std::vector<From> &values) {
  T *copy = managed<T>(values.size() + 1);
  for (size_t i = 0; i < values.size(); i++)
    if constexpr (std::is_same_v<From, Value>)
      copy[i] = as<T>(values[i]);
    else
      copy[i] = values[i];
  return copy;
}

template <class T, class From> bool equals(const T *array, const std::vector<From> &expected) {
  CUDA_OK(cudaDeviceSynchronize());
  for (size_t i = 0; i < expected.size(); i++)
    if (value_of(array[i]) != Value(expected[i])) return false;
  return true;
}

// The nonzeros, by rows or else by columns.
struct Nonzeros {
  std::vector<int> offsets, major, minor;
  std::vector<Value> values;

  explicit Nonzeros(const Dense &matrix, int base = 0, bool by_columns = false) : offsets{base} {
    Dense a = op(by_columns, matrix);
    for (int i = 0; i < a.rows; i++) {
      for (int j = 0; j < a.columns; j++) {
        if (a(i, j) == 0.0) continue;
        major.push_back(i + base);
        minor.push_back(j + base);
        values.push_back(a(i, j));
      }
      offsets.push_back(values.size() + base);
    }
  }
  int count() const { return values.size(); }
};

// Its second row and its third column are empty.
template <class T> Dense sparse_sample(int rows, int columns) {
  Dense full = sample<T>(rows, columns);
  return full.mapped([&](int i, int j) { return i == 1 || j == 2 || i == j + 2 ? 0 : full(i, j); });
}

inline Dense identity(int n) {
  return {n, n, [](int i, int j) { return i == j; }};
}
