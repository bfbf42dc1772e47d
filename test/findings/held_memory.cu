// Memory that a global variable leads to at exit gets a warning. What is lost stays an error.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check %s -- lose 2>%t
// RUN: FileCheck %s --check-prefix=LOST --implicit-check-not=error: <%t
#include <map>
#include <memory>
#include <vector>

struct Pool {
  std::map<int, void *> blocks;
};

char *workspace;
std::vector<void *> buffers;
std::unique_ptr<Pool> pool;
thread_local void *own;
void **table;
cudaStream_t stream;
__device__ void *on_device, *from_kernel;

__global__ void allocate() { from_kernel = malloc(8); }

static void hold() {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a 64-byte device allocation is never freed, though a global variable holds it to the end [leak]
  cudaMalloc(&workspace, 64);
  workspace += 16;
  buffers.resize(5);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  for (void *&buffer : buffers) cudaMallocHost(&buffer, 8);
  pool.reset(new Pool);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  for (int i = 0; i < 20; i++) cudaMalloc(&pool->blocks[i], 8);
  static std::vector<void *> cache(1 << 16);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  cudaMalloc(&cache.back(), 8);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  cudaMalloc(&own, 8);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  cudaMallocManaged(&table, sizeof *table);
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  cudaMalloc(table, 8);
  void *memory;
  // CHECK: :[[@LINE+1]]:{{.*}} warning:
  cudaMalloc(&memory, 8);
  cudaMemcpyToSymbol(on_device, &memory, sizeof memory);
  // CHECK: warning: {{.*}} device heap allocation is never freed, though
  allocate<<<1, 1>>>();
}

static void lose() {
  // LOST: :[[@LINE+1]]:{{.*}} error: a 32-byte device allocation is never freed [leak]
  cudaMalloc(&workspace, 32);
  workspace = nullptr;
  std::vector<void *> local(8);
  // LOST: :[[@LINE+1]]:{{.*}} error:
  cudaMalloc(&local.back(), 8);
  // What cusim keeps for a stream is no pointer of the program's.
  cudaStreamCreate(&stream);
  cudaMemsetAsync(local.back(), 0, 8, stream);
  // Only the last of these is held.
  // LOST: :[[@LINE+1]]:{{.*}} error:
  for (int i = 0; i < 2; i++) cudaMalloc(&own, 8);
}

int main(int argc, char **) { argc > 1 ? lose() : hold(); }
