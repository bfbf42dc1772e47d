// Shuffles, votes, matches, reductions and the barriers that reduce.
// RUN: %conform %s
#include "expect.cuh"

constexpr unsigned everyone = ~0U;

template <typename T> __device__ T value_of(int lane) {
  return T(lane * 3 - 7) * T(sizeof(T) == 8 ? 0x100000001 : 1);
}

template <typename T> __global__ void shuffles() {
  int lane = threadIdx.x % 32;
  T own = value_of<T>(lane);
  for (int width = 1; width <= 32; width *= 2) {
    int first = lane / width * width, place = lane % width;
    for (int n = 0; n < 32; n += 3) {
      EXPECT_EQ(__shfl_sync(everyone, own, n + lane, width),
                value_of<T>(first + (n + lane) % width));
      EXPECT_EQ(__shfl_up_sync(everyone, own, n, width), value_of<T>(place >= n ? lane - n : lane));
      EXPECT_EQ(__shfl_down_sync(everyone, own, n, width),
                value_of<T>(place + n < width ? lane + n : lane));
      // A lane may read from an earlier segment, but not a later one.
      EXPECT_EQ(__shfl_xor_sync(everyone, own, n, width),
                value_of<T>((lane ^ n) < first + width ? lane ^ n : lane));
    }
  }
}

__global__ void votes() {
  int lane = threadIdx.x % 32, equal;
  EXPECT_EQ(__ballot_sync(everyone, lane % 4 == 1), 0x22222222U);
  EXPECT(__all_sync(everyone, lane < 32) && !__all_sync(everyone, lane < 31));
  EXPECT(__any_sync(everyone, lane == 9) && !__any_sync(everyone, lane < 0));
  EXPECT(__uni_sync(everyone, 0) && __uni_sync(everyone, 1) && !__uni_sync(everyone, lane));
  EXPECT_EQ(__match_any_sync(everyone, lane / 8), 0xffU << lane / 8 * 8);
  EXPECT_EQ(__match_any_sync(everyone, (long long)(lane % 2) << 40), 0x55555555U << lane % 2);
  EXPECT(__match_all_sync(everyone, 1.5f, &equal) == everyone && equal);
  EXPECT(__match_all_sync(everyone, (long long)lane << 32, &equal) == 0 && !equal);

  unsigned half = lane < 16 ? 0xffff : 0xffff0000;
  EXPECT_EQ(__ballot_sync(half, 1), half);
  EXPECT_EQ(__reduce_add_sync(half, lane), lane < 16 ? 120 : 376);
  EXPECT(__reduce_min_sync(everyone, lane - 5) == -5 &&
         __reduce_max_sync(everyone, lane - 5) == 26);
  EXPECT(__reduce_min_sync(everyone, lane - 5U) == 0 &&
         __reduce_max_sync(everyone, lane - 5U) == everyone);
  EXPECT_EQ(__reduce_and_sync(everyone, lane | 64U), 64U);
  EXPECT_EQ(__reduce_or_sync(half, 1U << lane), half);
  EXPECT_EQ(__reduce_xor_sync(everyone, lane + 1U), 32U);
}

__global__ void barriers() {
  __shared__ int cells[80];
  int n = threadIdx.x;
  cells[n] = n;
  EXPECT_EQ(__syncthreads_count(n % 3 == 0), 27);
  EXPECT_EQ(cells[79 - n], 79 - n);
  EXPECT(__syncthreads_and(n < 80) && !__syncthreads_and(n < 79));
  EXPECT(__syncthreads_or(n == 79) && !__syncthreads_or(n == 80));
  cells[n] = -n;
  __syncwarp(n < 64 ? everyone : 0xffff);
  EXPECT_EQ(cells[n ^ 5], -(n ^ 5));

  long long before = clock64();
  __nanosleep(2000);
  EXPECT(clock64() > before && warpSize == 32);
}

// Lanes that do not exist, or have ended, are not in the result.
__global__ void match_in_partial_warp() {
  int equal;
  EXPECT(__match_all_sync(everyone, 5, &equal) == 0x3f && equal);
}

int main() {
  shuffles<int><<<1, 64>>>();
  shuffles<float><<<1, 32>>>();
  shuffles<long long><<<1, 32>>>();
  shuffles<double><<<1, 32>>>();
  votes<<<1, 64>>>();
  match_in_partial_warp<<<1, 6>>>();
  barriers<<<2, 80>>>();
  return finish();
}
