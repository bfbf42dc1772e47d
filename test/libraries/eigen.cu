// Eigen's headers compile as they are, and its solvers give in a kernel what they give on the host.
// REQUIRES: all
// RUN: %conform %s -I/usr/include/eigen3 -I%build/conda/include/eigen3 --expt-relaxed-constexpr
#include "expect.cuh"

#include <Eigen/Dense>

using Eigen::Matrix3d, Eigen::Vector3d;

constexpr int threads = 32;

struct Solution {
  Matrix3d matrix, eigenvectors;
  Vector3d eigenvalues, solved;
};

__host__ __device__ Vector3d right_side() { return {1, -2, 3}; }

__host__ __device__ Solution solve(int index) {
  Matrix3d root;
  for (int i = 0; i < 9; i++) root(i) = (i * i + index * (i + 1)) % 7 - 3;
  Solution solution;
  solution.matrix = root.transpose() * root;
  solution.matrix.diagonal() += Vector3d(1, 2, 4);
  Eigen::SelfAdjointEigenSolver<Matrix3d> solver;
  solver.computeDirect(solution.matrix);
  solution.eigenvalues = solver.eigenvalues();
  solution.eigenvectors = solver.eigenvectors();
  solution.solved = solution.matrix.inverse() * right_side();
  return solution;
}

__global__ void solve_all(Solution *solutions, float *differences) {
  solutions[threadIdx.x] = solve(threadIdx.x);
  differences[threadIdx.x] = Eigen::half(threadIdx.x) - Eigen::half(0.5f);
}

int main() {
  Solution *solutions = managed<Solution>(threads);
  float *differences = managed<float>(threads);
  solve_all<<<1, threads>>>(solutions, differences);
  CUDA_OK(cudaDeviceSynchronize());
  for (int i = 0; i < threads; i++) {
    const Solution &got = solutions[i], host = solve(i);
    EXPECT(got.matrix == host.matrix);
    EXPECT(got.eigenvalues.isApprox(host.eigenvalues, 1e-10));
    EXPECT((got.matrix * got.eigenvectors)
               .isApprox(got.eigenvectors * got.eigenvalues.asDiagonal(), 1e-10));
    EXPECT(got.eigenvectors.isUnitary(1e-10));
    EXPECT((got.matrix * got.solved).isApprox(right_side(), 1e-10));
    EXPECT_EQ(differences[i], float(Eigen::half(i) - Eigen::half(0.5f)));
  }
  return finish();
}
