// Kernel mode's arguments, --print and --save. NumPy wrote the files in Inputs.
// DEFINE: %{run} = %cusim-run %s --kernel
// DEFINE: %{scale} = %{run} scale --grid 2 --block 4 --arg 6 --arg 2
#include <cstdio>

template <typename T> __global__ void scale(int n, T factor, T *values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= factor;
}
template __global__ void scale<float>(int, float, float *);

// RUN: %{scale} --arg 'f32[8]=iota' --print 2 | FileCheck %s --check-prefix=IOTA --match-full-lines
// IOTA: 0 2 4 6 8 10 6 7
// RUN: %{scale} --arg='f32[6]=0.1,-1,1e10,inf,nan,3' --print values --print 1 \
// RUN:   | FileCheck %s --check-prefix=LIST --match-full-lines
// LIST: 0.2 -2 2e+10 inf nan 6
// LIST-NEXT: 2
// RUN: %{scale} --arg 'f32[2,4]=1.5' --print 2 | FileCheck %s --check-prefix=ROWS --match-full-lines
// ROWS: 3 3 3 3
// ROWS-NEXT: 3 3 1.5 1.5

// Random reals are below 1, differ from each other, and repeat from run to run.
// RUN: %{run} scale --arg 0 --arg 1 --arg 'f32[100]=random' --print 2 | tr ' ' '\n' > %t.random
// RUN: %{run} scale --arg 0 --arg 1 --arg 'f32[100]=random' --print 2 | tr ' ' '\n' | diff - %t.random
// RUN: test "$(awk '$1 >= 0 && $1 < 1' %t.random | sort -u | wc -l)" -eq 100

// RUN: %{scale} --arg %S/Inputs/matrix.npy --save 2=%t.npy
// RUN: cmp %t.npy %S/Inputs/matrix_doubled.npy
// RUN: %{scale} --arg %S/Inputs/matrix_fortran_big_endian.npy --save 2=%t.npy
// RUN: cmp %t.npy %S/Inputs/matrix_doubled.npy

struct Pair {
  int first, second;
};

namespace demo {
__global__ void show(bool flag, signed char tiny, unsigned short small, long long large, double real,
                     Pair pair, const void *nothing, unsigned char *bytes) {
  printf("%d %d %u %lld %g %d %d %d\n", flag, tiny, small, large, real, pair.first, pair.second,
         nothing == nullptr);
  bytes[1] = 200;
}
} // namespace demo

// RUN: %{run} show --arg true --arg -128 --arg 0xffff --arg -5000000000 --arg 2.5 \
// RUN:   --arg 'i32[2]=3,4' --arg null --arg 'u8[3]' --print 7 \
// RUN:   | FileCheck %s --check-prefix=SCALARS --match-full-lines
// SCALARS: 1 -128 65535 -5000000000 2.5 3 4 1
// SCALARS-NEXT: 0 200 0

__constant__ int weights[2] = {10, 100};

extern "C" __global__ void reverse(int *values) {
  extern __shared__ int copy[];
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  copy[t] = values[t] * weights[t % 2];
  __syncthreads();
  values[t] = copy[3 - t];
}

// RUN: %{run} reverse --check --block 2,2 --shared 16 --arg 'i32[4]=3,1,4,2' --print 0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHARED --match-full-lines --implicit-check-not=:
// SHARED: 200 40 100 30
// RUN: %status 66 %{run} reverse --block 4 --shared 16 --arg 'i32[3]' --print 0 2>&1 >%t.out \
// RUN:   | FileCheck %s --check-prefix=FAULT
// RUN: test ! -s %t.out
// FAULT: arguments.cu:[[@LINE-11]]:{{[0-9]+}}: error: {{.*}}values[3]{{.*}} [out-of-bounds]

// Every mistake is named.
// DEFINE: %{refuses} = sh -c '"$@" 2>&1; test $? = 125 || echo wrong status' - %{run}
// RUN: head -c 140 %S/Inputs/matrix.npy > %t.short.npy
// RUN: cp %s %t.text.npy
// RUN: { %{refuses} scale --arg 1 --arg 2; \
// RUN:   %{refuses} scale --arg 2.5 --arg 2 --arg null; \
// RUN:   %{refuses} scale --arg 2147483648 --arg 2 --arg null; \
// RUN:   %{refuses} scale --arg 1 --arg 'f32[1]' --arg null; \
// RUN:   %{refuses} scale --arg 1 --arg 1e39 --arg null; \
// RUN:   for bad in 7 'i32[4]' 'float[4]' 'f32[4' 'f32[-4]' 'f32[4]=1,2' 'f32[4]=ones' \
// RUN:       'f32[99999999999]' %t.absent.npy %t.short.npy %t.text.npy %S/Inputs/complex.npy; do \
// RUN:     %{refuses} scale --arg 1 --arg 2 --arg "$bad"; \
// RUN:   done; \
// RUN:   for bad in --print=3 --save=0 --save=0=%t.absent/a.npy --block=1025 --block=0 \
// RUN:       --grid=1,65536 --shared=200000 '--cooperative --grid=100000'; do \
// RUN:     %{refuses} reverse --shared 16 --arg 'i32[4]' $bad; \
// RUN:   done; } | FileCheck %s --check-prefix=BAD --implicit-check-not='wrong status'
// BAD: scale<float>(int n, float factor, float *values) takes 3 arguments, but --arg gives 2
// BAD: '2.5' for argument 0 of scale<float> (int n): it is not a value of type i32
// BAD: '2147483648' {{.*}} not a value of type i32
// BAD: 'f32[1]' for argument 1 {{.*}} needs a number, not a buffer
// BAD: '1e39' {{.*}} not a value of type f32
// BAD: '7' for argument 2 {{.*}} needs a buffer such as 'f32[256]'
// BAD: 'i32[4]' {{.*}} its elements are i32, not f32
// BAD: 'float' is none of the types
// BAD: 'f32[4' {{.*}} a buffer is written as
// BAD: '-4' is not a length
// BAD: it has 4 elements, but 2 values are given
// BAD: 'ones' is not iota, random or a value of type f32
// BAD: larger than the limit
// BAD: absent.npy' {{.*}} No such file
// BAD: short.npy' {{.*}} holds 3 of its 6 elements
// BAD: text.npy' {{.*}} not a NumPy .npy file
// BAD: complex.npy' {{.*}} '<c8'
// BAD: --print 3: reverse has no such argument
// BAD: --save needs I=FILE.npy
// BAD: cannot write {{.*}}a.npy
// BAD: cannot be launched: {{.*}}over the limit of 1024
// BAD: --block takes X[,Y,Z], each at least 1, not '0'
// BAD: cannot be launched: gridDim.y is {{.*}} over the limit of 65535
// BAD: cannot be launched: {{.*}} shared memory {{.*}} the device's limit of 166912
// BAD: cannot be launched: {{.*}} only {{[0-9]+}} such blocks fit
