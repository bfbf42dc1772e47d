// Exchanges and compare-and-swaps of 16 bytes.
// RUN: %status 66 %cusim-run --check %s -arch=sm_90 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -arch=sm_90 -- fixed
// RUN: %if recent-cccl %{ %cusim-run --check -I%build/share/cusim/cccl %s -arch=sm_90 -- fixed 2>&1 | count 0 %}
#include "../findings/Inputs/cases.cuh"

#include <cuda/atomic>

struct alignas(16) Pair {
  long long low, high;
};
struct alignas(16) Padded {
  long long low;
  int high;
};

// The guess is a plain load, as in the programming guide's loops.
__device__ void advance(Pair *pair) {
  for (Pair old = *pair, guess;;) {
    guess = old;
    old = atomicCAS(pair, guess, Pair{guess.low + 1, guess.high - 3});
    if (old.low == guess.low && old.high == guess.high) return;
  }
}

__global__ void count(Pair *pair, __int128 *sum) {
  __shared__ Pair own;
  if (threadIdx.x == 0) own = {};
  __syncthreads();
  advance(pair);
  advance(&own);
#if CCCL_VERSION >= 3001000 // before that, not even nvcc compiles this
  cuda::atomic_ref<__int128, cuda::thread_scope_device> total(*sum);
  for (__int128 old = total.load(cuda::memory_order_relaxed); !total.compare_exchange_weak(old, old + ~0ULL);) {}
#else
  for (__int128 old = 0, guess = 1; old != guess;) guess = old, old = atomicCAS(sum, guess, guess + ~0ULL);
#endif
  __syncthreads();
  EXPECT(own.low == blockDim.x && own.high == -3 * own.low);
}

__global__ void one_by_one(Pair *pair, Padded *padded, __int128 *whole) {
  Pair old = atomicExch(pair, Pair{1, 2});
  EXPECT(old.low == 0 && old.high == 0);
  // Either half that differs fails the comparison.
  atomicCAS_block(pair, Pair{1, 9}, Pair{5, 5});
  atomicCAS_system(pair, Pair{9, 2}, Pair{5, 5});
  old = atomicExch_block(pair, Pair{3, 4});
  EXPECT(old.low == 1 && old.high == 2);
  EXPECT_EQ(atomicExch_system(pair, old).high, 4);
  padded->low = padded->high = 6;
  EXPECT_EQ(atomicExch(padded, Padded{7, 8}).high, 6);

  __int128 big = (__int128)5 << 64 | 6, expected = 6;
  __nv_atomic_store_n(whole, big, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  EXPECT(!__nv_atomic_compare_exchange_n(whole, &expected, 1, false, __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE));
  EXPECT(__nv_atomic_compare_exchange_n(whole, &expected, -big, false, __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE));
  EXPECT(__nv_atomic_exchange_n(whole, big, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE) == -big);
  EXPECT(__nv_atomic_load_n(whole, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE) == big);
#if CCCL_VERSION >= 3001000
  EXPECT(cuda::atomic_ref<__int128>(*whole).exchange(0) == big);
#endif
}

CASE(results) {
  Pair *pair = managed<Pair>(1);
  __int128 *sum = managed<__int128>(1);
  count<<<8, 40>>>(pair, sum);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT(pair->low == 320 && pair->high == -960 && *sum == (__int128)~0ULL * 320);
  one_by_one<<<1, 1>>>(zeroed<Pair>(), unwritten<Padded>(1), zeroed<__int128>());
}

// Only the high half says who holds the lock.
__global__ void under_lock(Pair *lock, int *total, bool fixed) {
  while (atomicCAS(lock, Pair{}, Pair{0, 1}).high) {}
  __threadfence();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} total[0], which {{.*}} with no release fence between [data-race]
  *total += 1;
  if (fixed) __threadfence();
  atomicExch(lock, Pair{});
}

CASE(lock) { under_lock<<<2, 1>>>(zeroed<Pair>(), zeroed(), fixed); }
CASE(lock_within_warps) { under_lock<<<2, 40>>>(zeroed<Pair>(), zeroed(), true); }

__global__ void beside_store(Pair *pair, bool fixed) {
  if (blockIdx.x == 0) pair[fixed].high = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} atomically updates byte 8 of pair[0], which {{.*}} writes
  else atomicExch(pair, Pair{2, 2});
}

CASE(plain_store) { beside_store<<<2, 1>>>(zeroed<Pair>(2), fixed); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} with a scope too narrow to include both
__global__ void narrow(Pair *pair, bool fixed) { fixed ? atomicExch(pair, Pair{}) : atomicExch_block(pair, Pair{}); }

CASE(scope) { narrow<<<2, 1>>>(zeroed<Pair>(), fixed); }

__global__ void first_use(Pair *compared, Pair *swapped) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
  atomicCAS(compared, Pair{}, Pair{1, 1});
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
  if (atomicExch(swapped, Pair{}).high == 12345) printf("lucky\n");
  EXPECT_EQ(swapped->high, 0);
}

CASE(unwritten_memory) { first_use<<<1, 1>>>(fixed ? zeroed<Pair>() : unwritten<Pair>(1), fixed ? zeroed<Pair>() : unwritten<Pair>(1)); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [misaligned]
__global__ void at_offset(char *bytes) { atomicExch((Pair *)bytes, Pair{}); }

CASE(alignment) { at_offset<<<1, 1>>>(zeroed<char>(32) + (fixed ? 16 : 8)); }

__global__ void never_free(Pair *lock, long long expected) {
  // CHECK: :[[@LINE+1]]:{{.*}} [deadlock]
  while (atomicCAS(lock, Pair{0, expected}, Pair{1, 1}).high != expected) {}
}

CASE(spinning) { never_free<<<1, 1>>>(zeroed<Pair>(), !fixed); }
