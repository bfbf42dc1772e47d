// A local variable that is used after its life has ended gets a warning, and keeps its value.
// RUN: %cusim-run --check --expt-relaxed-constexpr %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=memory --reference --expt-relaxed-constexpr %s 2>%t.reference
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.reference
// RUN: %cusim-run --expt-relaxed-constexpr %s 2>&1 | count 0
// RUN: %conform %s --expt-relaxed-constexpr -- fixed
// RUN: %status 66 env ENDED_CALL=1 %cusim-run --check --expt-relaxed-constexpr %s -- fixed 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CALL
#include "Inputs/cases.cuh"

#include <algorithm>
#include <cstdlib>

struct Counter {
  int at;
  __device__ const int &operator*() const { return at; }
};
struct Backwards {
  Counter base;
  __device__ decltype(auto) operator*() const {
    Counter before{base.at - 1};
    return *before;
  }
};
__global__ void last(bool fixed) {
  Backwards it{{(int)threadIdx.x + 10}};
  // CHECK: :[[@LINE+3]]:{{.*}} warning: thread (0,0,0) reads before after its life has ended [use-after-scope]
  // CHECK: :[[@LINE-7]]: note: before is declared here
  // CHECK: :[[@LINE-7]]:{{.*}} note: its life ends after this
  int value = fixed ? it.base.at - 1 : *it;
  EXPECT_EQ(value, threadIdx.x + 9);
}
CASE(returned_reference) { last<<<1, 32>>>(fixed); }

// Only the lanes that took the address are at fault, and one finding covers both uses.
__global__ void after_block(int *out, bool fixed) {
  int outer = 0, *chosen = &outer;
  if (threadIdx.x >= 5) {
    int inner = 1;
    if (!fixed) chosen = &inner;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (5,0,0) writes inner after
  *chosen = 2;
  out[threadIdx.x] = *chosen;
}
CASE(block) { after_block<<<1, 32>>>(zeroed(32), fixed); }

__global__ void after_break(int *out, int count, bool fixed) {
  const int *found = out;
  for (int i = 0; i < count; i++) {
    int row[8];
    for (int k = 0; k < 8; k++) row[k] = i + k;
    if (row[count] < 5) continue;
    if (!fixed) found = &row[count];
    break;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads row after
  *out = *found;
}
CASE(array_left_by_break) { after_break<<<1, 1>>>(zeroed(), 4, fixed); }

__device__ int *address_of_parameter(int value) { return &value; }
__global__ void parameter(int *out, bool fixed) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads value after
  if (!fixed) *out = *address_of_parameter(*out);
}
CASE(returned_parameter) { parameter<<<1, 1>>>(zeroed(), fixed); }

template <bool by_value> __device__ auto make_scaler(int step) {
  int factor = step * 2;
  if constexpr (by_value)
    return [=](int x) { return x * factor; };
  else // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads factor after
    return [&](int x) { return x * factor; };
}
__global__ void scale(int *out, bool fixed) {
  *out = fixed ? make_scaler<true>(*out)(3) : make_scaler<false>(*out)(3);
}
CASE(lambda) { scale<<<1, 1>>>(zeroed(), fixed); }

struct View {
  const int *item;
  __device__ explicit View(const int &item) : item(&item) {}
};
__device__ const int &clamped(int x) { return std::min(x + 1, 7); }
__global__ void temporaries(int *out, int a, bool fixed) {
  const int &larger = std::max(a + 1, a * 2);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads a temporary after
  if (!fixed) out[0] = larger;
  View view(a + 1);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads a temporary after
  if (!fixed) out[1] = *view.item;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads a temporary after
  if (!fixed) out[2] = clamped(a);
}
CASE(temporary) { temporaries<<<1, 1>>>(zeroed(3), 3, fixed); }

template <int trips> __global__ void differences(int *out, bool fixed) {
  int kept = 0, *previous = &kept;
  for (int i = 0; i < (trips ? trips : out[0] + 3); i++) {
    int value = i * i;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} uses a pointer to value from an earlier trip of the loop
    out[1] += value - *previous;
    kept = value;
    if (!fixed) previous = &value;
  }
}
CASE(earlier_trip) {
  differences<3><<<1, 1>>>(zeroed(2), fixed);
  differences<0><<<1, 1>>>(zeroed(2), fixed);
}
// CHECK: the use-after-scope warning at {{.*}}:[[@LINE-9]]:{{.*}} occurred 4 times

// A call that was not inlined takes its variables with it.
__device__ __noinline__ int *address_of_local(int value) {
  int local = value;
  return &local;
}
// CALL: :[[@LINE+1]]:{{.*}} error: {{.*}} in no live local variable [use-after-scope]
__global__ void ended_call(int *out) { *out = *address_of_local(*out); }

// None of what follows uses a dead variable.
struct Adder {
  int *total;
  const int *amount;
  __device__ ~Adder() { *total += *amount; }
};
struct Pair {
  int items[2];
};
__device__ const int &same(const int &value) { return value; }
__device__ const int *pick(const int *from, const int &index) { return from + index; }
__device__ const int *pick(const int *from, const Adder &) { return from; }

__device__ Pair returned_from_block(int n) {
  for (;;) {
    Pair pair;
    for (int i = 0; i < n; i++) pair.items[i] = same(i);
    return pair;
  }
}

__device__ int with_destructors(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    int amounts[2] = {i, i};
    Adder first{&total, &amounts[i % 2]};
    if (i == 1) continue;
    Adder others[2] = {{&total, &amounts[i % 2]}, {&total, &amounts[i % 2]}};
    if (i == 2) break;
  }
  return total;
}

__device__ int with_jumps(int n) {
  int total = 0;
  for (int i = 0; i < n; i++) switch (i % 2) {
    case 0:
      int skipped[2];
      skipped[n % 2] = 1;
      total += same(skipped[n % 2]);
      break;
    case 1: skipped[n % 2] = 10; total += same(skipped[n % 2]);
    }
again: {
  int again[2] = {100, 100};
  total += same(again[n % 2]);
  if (total < 200) goto again;
}
  return total;
}

__global__ void alive(int two) {
  EXPECT_EQ(returned_from_block(two).items[1], 1);
  EXPECT_EQ(with_destructors(two + 2) + with_destructors(two), 7 + 1);
  EXPECT_EQ(with_jumps(two + 1) + with_jumps(two), 212 + 211);

  const Pair &extended = Pair{{two, two + 1}};
  int table[4] = {0, 1, 2, 3}, total = 0;
  const int *picked = pick(table, two + 1);
  const int *after_adding = pick(table, Adder{&total, &same(two + 3)});
  EXPECT_EQ(extended.items[two - 1] + *picked + *after_adding + total, 3 + 3 + 0 + 5);
  int larger = std::max(two + 1, two * 2);
  EXPECT_EQ(larger + *View(two + 1).item, 7);

  const int *current = table;
  for (int i = 0; i < two + (int)threadIdx.x % 3; i++) {
    int own[2] = {i, i};
    current = i % 2 ? own : table;
    EXPECT_EQ(current[two - 1], i % 2 ? i : 1);
    current = own;
    EXPECT_EQ(current[two - 1], i);
  }
}
CASE(still_alive) {
  alive<<<2, 64>>>(2);
  if (getenv("ENDED_CALL")) ended_call<<<1, 1>>>(zeroed());
}
