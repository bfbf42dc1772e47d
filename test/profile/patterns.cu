// Counts worked out by hand, for one warp that is launched twice.
// RUN: %cusim-run %s --profile=%t.json
// DEFINE: %{show} = %python %S/Inputs/show_counts.py %t.json
// RUN: %{show} global_requests global_sectors global_ideal_sectors | FileCheck %s --check-prefix=GLOBAL
// RUN: %{show} shared_requests bank_conflicts | FileCheck %s --check-prefix=SHARED
// RUN: %{show} branches divergent_branches | FileCheck %s --check-prefix=BRANCH

__global__ void global_patterns(float *a, float *b, double *reals, char *bytes, float4 *vectors) {
  int t = threadIdx.x;
  a[t] = 1;                          // GLOBAL: line [[@LINE]]: 2 8 8
  a[t + 1] = 1;                      // GLOBAL-NEXT: line [[@LINE]]: 2 10 8
  a[t * 2] = 1;                      // GLOBAL-NEXT: line [[@LINE]]: 2 16 8
  a[t * 7 % 32] = 1;                 // GLOBAL-NEXT: line [[@LINE]]: 2 8 8
  atomicAdd(a, 1);                   // GLOBAL-NEXT: line [[@LINE]]: 2 2 2
  (t % 2 ? a : b)[t] = 1;            // GLOBAL-NEXT: line [[@LINE]]: 2 16 8
  reals[t] = 1;                      // GLOBAL-NEXT: line [[@LINE]]: 2 16 16
  bytes[t] = 1;                      // GLOBAL-NEXT: line [[@LINE]]: 2 2 2
  float4 v = vectors[t];             // GLOBAL-NEXT: line [[@LINE]]: 2 32 32
  vectors[t] = {v.w, v.z, v.y, v.x}; // GLOBAL-NEXT: line [[@LINE]]: 2 32 32
  vectors[32 + t] = vectors[t];      // GLOBAL-NEXT: line [[@LINE]]: 4 64 64
  vectors[t].x = 1;                  // GLOBAL-NEXT: line [[@LINE]]: 2 32 8
}

__global__ void shared_patterns() {
  __shared__ float words[1024];
  __shared__ double reals[64];
  __shared__ char bytes[32];
  int t = threadIdx.x;
  words[t] = 1;          // SHARED: line [[@LINE]]: 2 0
  words[t * 2] = 1;      // SHARED-NEXT: line [[@LINE]]: 2 2
  words[t * 3] = 1;      // SHARED-NEXT: line [[@LINE]]: 2 0
  words[t * 8] = 1;      // SHARED-NEXT: line [[@LINE]]: 2 14
  words[5] = 1;          // SHARED-NEXT: line [[@LINE]]: 2 0
  words[t % 4 * 32] = 1; // SHARED-NEXT: line [[@LINE]]: 2 6
  bytes[t] = 1;          // SHARED-NEXT: line [[@LINE]]: 2 0
  reals[t] = 1;          // SHARED-NEXT: line [[@LINE]]: 2 0
  reals[t * 2] = 1;      // SHARED-NEXT: line [[@LINE]]: 2 4
}

// Of two warps, only the first is split by the second test.
__global__ void branches(float *a, int limit) {
  int t = threadIdx.x;
  if (t < 32) a[t] = 1;    // BRANCH: line [[@LINE]]: 4 0
  if (t < limit) a[t] = 2; // BRANCH-NEXT: line [[@LINE]]: 4 2
  if (t % 2) a[t] = 3;     // BRANCH-NEXT: line [[@LINE]]: 4 4
  switch (t % 4) {         // BRANCH-NEXT: line [[@LINE]]: 4 4
  case 0: a[t] = 4; break;
  case 1: a[t + 64] = 5; break;
  case 2: a[t + 128] = 6; break;
  }
}

// RUN: %cusim-run %s --profile=%t.html
// RUN: FileCheck %s --check-prefix=HTML --implicit-check-not='<script' --implicit-check-not=src= \
// RUN:   --implicit-check-not=http: --implicit-check-not=https: < %t.html
// HTML: <!DOCTYPE html>
// HTML: <h2>markup&#60;int&#62;
// HTML: --heat:100">{{.*}} /* &#60;/td&#62;&#60;script&#62;&#38; caf{{.+}} */</td>

template <typename T> __global__ void markup(T *a) {
  a[threadIdx.x] = 1; /* </td><script>& café */
}

int main() {
  char *memory, *other;
  cudaMalloc(&memory, 4096);
  cudaMalloc(&other, 4096);
  for (int launch = 0; launch < 2; launch++) {
    global_patterns<<<1, 32>>>((float *)memory, (float *)other, (double *)memory, memory,
                               (float4 *)memory);
    shared_patterns<<<1, 32>>>();
    branches<<<1, 64>>>((float *)memory, 20);
  }
  markup<<<1, 32>>>((int *)memory);
  return cudaDeviceSynchronize();
}
