// A __grid_constant__ parameter is not copied, even when its address is passed on.
// RUN: %conform %s
// RUN: %status 66 %cusim-run %s -- write 2>&1 | FileCheck %s
#include "expect.cuh"

struct alignas(64) Table {
  char tag;
  int values[40];
};

__device__ __noinline__ int look_up(const Table *table, int index) { return table->values[index]; }
// nvcc 13.0 crashes if this is inlined.
__device__ __noinline__ bool is_local(const void *address) { return __isLocal(address); }

__global__ void compare(int, const __grid_constant__ Table shared, Table own) {
  EXPECT(__isGridConstant(&shared) && (size_t)&shared % 64 == 0);
  EXPECT(!is_local(&shared));
#ifdef __clang__
  EXPECT(!__isLocal(&shared));
#endif
  EXPECT(__cvta_grid_constant_to_generic(__cvta_generic_to_grid_constant(&shared)) == &shared);
  own.values[threadIdx.x]++;
  EXPECT(!__isGridConstant(&own));
  EXPECT_EQ(look_up(&shared, threadIdx.x), 3 * (int)threadIdx.x);
  EXPECT_EQ(look_up(&own, threadIdx.x), 3 * (int)threadIdx.x + 1);
}

__global__ void change(const __grid_constant__ Table table) {
  // CHECK: grid_constant.cu:[[@LINE+1]]:{{.*}} error:
  const_cast<Table &>(table).values[threadIdx.x] = 0;
}

int main(int count, char **) {
  Table table;
  for (int i = 0; i < 40; i++) table.values[i] = 3 * i;
  if (count > 1) change<<<1, 1>>>(table);
  compare<<<2, 40>>>(0, table, table);
  return finish();
}
