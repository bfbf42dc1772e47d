// A block fills a tile, and a bulk copy takes it to global memory. Compile it with -arch=sm_90.
// It has a bug: the next round writes the tile again while the copy may still be reading it.
#include <cstdio>
#include <cuda/ptx>

namespace ptx = cuda::ptx;

__global__ void write_rows(int (*rows)[32]) {
  __shared__ alignas(16) int tile[32];
  for (int row = 0; row < 8; row++) {
    tile[threadIdx.x] = row;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, rows[row], tile, sizeof tile);
      ptx::cp_async_bulk_commit_group();
    }
    __syncthreads();
  }
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
}

int main() {
  int (*rows)[32];
  cudaMallocManaged(&rows, 8 * sizeof *rows);
  write_rows<<<1, 32>>>(rows);
  cudaDeviceSynchronize();
  for (int row = 0; row < 8; row++) printf("%d%c", rows[row][0], row < 7 ? ' ' : '\n');
  cudaFree(rows);
}
