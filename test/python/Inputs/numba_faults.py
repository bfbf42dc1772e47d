"""Faulty kernels. Give the package, and `slip`: 1 for the faults, 0 for their twins."""

import sys

import numpy as np

if sys.argv[1] == "mlir":
    from numba_cuda_mlir import cuda
else:
    from numba import cuda

slip = int(sys.argv[2])


def zeros(*shape, order="C"):
    return cuda.to_device(np.zeros(shape, np.float32, order))


def make_race():
    @cuda.jit
    def transpose(out, slip):
        tile = cuda.shared.array((8, 8), np.float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        tile[y, x] = x
        if not slip:
            cuda.syncthreads()
        if x == 3 and y == 4:
            out[0] = tile[x, y]

    return transpose


# CHECK: numba_faults.py:{{24|28}}: error: {{.*}} tile[3][4], {{.*}} [data-race]
# CHECK: in kernel transpose,
# CHECK: numba_faults.py:{{24|28}}: note:
# CHECK: numba_faults.py:22: note: the 256-byte shared array tile is declared here
# CHECK: numba_faults.py:[[@LINE+2]]: note: the kernel is launched from here
# CHECK: help: put cuda.syncthreads() between the two
make_race()[1, (8, 8)](zeros(1), slip)
cuda.synchronize()


@cuda.jit(device=True)
def put(array, index):
    array[index] = 1


@cuda.jit
def overruns(vector, matrix, columns, slip):
    row = cuda.shared.array(16, np.float32)
    own = cuda.local.array(4, np.float32)
    for i in range(4):
        own[i] = i
    # CHECK: numba_faults.py:45: error: {{.*}} writes vector[10], {{.*}} [out-of-bounds]
    # CHECK: in kernel overruns,
    put(vector, 9 + slip)
    # CHECK: numba_faults.py:[[@LINE+1]]: error: {{.*}} writes matrix[3][2], {{.*}} [out-of-bounds]
    matrix[2 + slip, 2] = 1
    # CHECK: numba_faults.py:[[@LINE+1]]: error: {{.*}} writes columns[1][5], {{.*}} [out-of-bounds]
    columns[1, 4 + slip] = 1
    # CHECK: numba_faults.py:[[@LINE+1]]: error: {{.*}} writes row[16], {{.*}} [out-of-bounds]
    row[15 + slip] = 1
    # CHECK: numba_faults.py:[[@LINE+2]]: error: {{.*}} writes own[4], {{.*}} [out-of-bounds]
    # CHECK: numba_faults.py:51: note: the 16-byte local array own is declared here
    own[3 + SLIP] = 1
    # CHECK: numba_faults.py:[[@LINE+1]]: warning: {{.*}} writes matrix[0][5], past the end of its row
    matrix[0, 4 + slip] = own[0]
    # CHECK: numba_faults.py:[[@LINE+1]]: warning: {{.*}} writes matrix[1][-6], before the start
    matrix[1, -5 - slip] = 1


SLIP = slip  # a constant to the compiler, which would delete a store that is out of bounds
overruns[1, 1](zeros(10), zeros(3, 5), zeros(3, 5, order="F"), slip)
cuda.synchronize()


@cuda.jit
def strided(every_other, slip):
    # CHECK: numba_faults.py:[[@LINE+1]]: error: {{.*}} writes every_other[4], {{.*}} [out-of-bounds]
    every_other[3 + slip] = 1


strided[1, 1](zeros(8)[::2], slip)
cuda.synchronize()


@cuda.jit
def total(values, out):
    # CHECK: numba_faults.py:[[@LINE+1]]: error: {{.*}} values[2] [uninitialized]
    out[0] = max(values[0], values[1]) + values[2]


values = cuda.device_array(3, np.float32)
values[: 3 - slip].copy_to_device(np.ones(3 - slip, np.float32))
total[1, 1](values, zeros(1))
cuda.synchronize()
