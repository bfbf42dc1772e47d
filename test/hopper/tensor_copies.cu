// Tensor maps, and copies through them. Raw shared memory is compared with a model that places one
// element at a time.
// RUN: %conform %s -arch=compute_90a -code=sm_90a -lcuda
//
// RUN: %cusim-run %s -arch=compute_90a -code=sm_90a -lcuda -- interleaved 2>&1 | FileCheck %s --implicit-check-not=failed
// CHECK: note: NVIDIA does not say how a box lies in an interleaved tensor
//
// RUN: %status 125 %cusim-run %s -arch=compute_90a -code=sm_90a -lcuda -- im2col 2>&1 | grep 'tensor.3d.*im2col.*unsupported'
// RUN: %status 125 %cusim-run %s -arch=compute_90a -code=sm_90a -lcuda -- atom 2>&1 | grep 'SWIZZLE_128B_ATOM.*unsupported'
#include "Inputs/copies.cuh"

#include <cuda_fp16.h>
#include <vector>

constexpr int TILE = 4096, TENSOR = 1 << 15;
enum Action { LOAD, STORE, ADD, MIN };

struct Copy {
  Action action;
  int start[5];
  unsigned shift; // of the box in shared memory
};

#define TENSOR_OPERANDS(map, tile, barrier, c) \
  :: "l"(map), "r"(at(tile)), "r"(at(barrier)), "r"(c[0]), "r"(c[1]), "r"(c[2]), "r"(c[3]), "r"(c[4]), "l"(0ULL) : "memory"
#define FOR_RANK(n, list)                                                                          \
  if (rank == n && action == LOAD)                                                                 \
    asm volatile("cp.async.bulk.tensor." #n "d.shared::cta.global" SIGNALS ".L2::cache_hint [%1], [%0, {" list "}], [%2], %8;" \
                 TENSOR_OPERANDS(map, tile, barrier, c));                                          \
  if (rank == n && action == STORE)                                                                \
    asm volatile("cp.async.bulk.tensor." #n "d.global.shared::cta.tile.bulk_group [%0, {" list "}], [%1];" \
                 TENSOR_OPERANDS(map, tile, barrier, c));                                          \
  if (rank == n && action == ADD)                                                                  \
    asm volatile("cp.reduce.async.bulk.tensor." #n "d.global.shared::cta.add.bulk_group [%0, {" list "}], [%1];" \
                 TENSOR_OPERANDS(map, tile, barrier, c));                                          \
  if (rank == n && action == MIN)                                                                  \
    asm volatile("cp.reduce.async.bulk.tensor." #n "d.global.shared::cta.min.tile.bulk_group [%0, {" list "}], [%1];" \
                 TENSOR_OPERANDS(map, tile, barrier, c));

__device__ void start(const CUtensorMap *map, unsigned rank, Action action, const int *c, void *tile, uint64_t *barrier) {
  FOR_RANK(1, "%3")
  FOR_RANK(2, "%3, %4")
  FOR_RANK(3, "%3, %4, %5")
  FOR_RANK(4, "%3, %4, %5, %6")
  FOR_RANK(5, "%3, %4, %5, %6, %7")
}

// Shared memory starts as `raw`, and is written back there.
__global__ void run(const __grid_constant__ CUtensorMap map, unsigned rank, Copy copy, unsigned bytes, int4 *raw) {
  __shared__ alignas(1024) int4 tile[TILE / 16];
  __shared__ uint64_t barrier;
  tile[threadIdx.x] = raw[threadIdx.x];
  expect_bytes(&barrier, copy.action == LOAD ? bytes : 0);
  if (!threadIdx.x) {
    start(&map, rank, copy.action, copy.start, tile + copy.shift / 16, &barrier);
    await_stores();
  }
  await(&barrier);
  raw[threadIdx.x] = tile[threadIdx.x];
}

static uint8_t *tensor, *raw;

static void scramble(uint8_t *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) bytes[i] = uint8_t(rand());
}

template <typename T> static void reduce_as(Action action, uint8_t *to, const uint8_t *from) {
  T &a = *(T *)to, b = *(const T *)from;
  a = action == MIN ? (b < a ? b : a) : T(a + b);
}

static unsigned element_bytes(const Tensor &t) {
  static const unsigned BYTES[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return t.interleave ? 8 << t.interleave : BYTES[t.type];
}

static void model_element(const Tensor &t, Action action, uint8_t *shared, uint8_t *global) {
  unsigned size = element_bytes(t);
  if (action == LOAD)
    for (unsigned i = 0; i < size; i++) shared[i] = global ? global[i] : !t.fill ? 0 : i % 2 ? 0x7f : 0xf7;
  else if (global && action == STORE)
    memcpy(global, shared, size);
  else if (global && t.type == CU_TENSOR_MAP_DATA_TYPE_UINT32)
    reduce_as<uint32_t>(action, global, shared);
  else if (global)
    t.type == CU_TENSOR_MAP_DATA_TYPE_INT32 ? reduce_as<int32_t>(action, global, shared)
                                            : reduce_as<int64_t>(action, global, shared);
}

// Returns the bytes that the copy counts. In the manual's tables, a line of 128 bytes has eight cells,
// and a cell's number is xored with the line's, modulo 2, 4 or 8.
static unsigned model(const Tensor &t, const Copy &copy, uint8_t *shared, uint8_t *global) {
  unsigned size = element_bytes(t), steps[5], counts[5], total = 1;
  for (unsigned d = 0; d < t.rank; d++) {
    steps[d] = d || t.interleave ? t.steps[d] : 1;
    total *= counts[d] = (t.box[d] + steps[d] - 1) / steps[d];
  }
  unsigned pitch = t.swizzle && !t.interleave ? 16 << t.swizzle : counts[0] * size;
  for (unsigned n = 0; n < total; n++) {
    bool inside = true;
    size_t offset = 0;
    for (unsigned d = 0, rest = n; d < t.rank; rest /= counts[d++]) {
      long index = copy.start[d] + long(rest % counts[d] * steps[d]);
      inside &= index >= 0 && index < long(t.sizes[d]);
      offset += index * (d ? t.strides[d - 1] : size);
    }
    Tensor part = t;
    if (size == 32) part.interleave = 1; // a cell at a time
    for (unsigned byte = 0; byte < size; byte += 16) {
      unsigned place = copy.shift + n / counts[0] * pitch + n % counts[0] * size + byte;
      unsigned line = place / 128, cell = place % 128 / 16 ^ line % (1 << t.swizzle);
      model_element(part, copy.action, shared + line * 128 + cell * 16 + place % 16,
                    inside ? global + offset + byte : nullptr);
    }
  }
  return total * size;
}

static void launch(const Tensor &t, Copy copy, unsigned bytes) {
  run<<<1, TILE / 16>>>(t.map(), t.rank, copy, bytes, (int4 *)raw);
  CUDA_OK(cudaDeviceSynchronize());
}

static void compare(const Tensor &t, Copy copy) {
  scramble(raw, TILE);
  std::vector<uint8_t> shared(raw, raw + TILE), global(tensor, tensor + TENSOR);
  launch(t, copy, model(t, copy, shared.data(), global.data()));
  EXPECT(!memcmp(shared.data(), raw, TILE));
  EXPECT(!memcmp(global.data(), tensor, TENSOR));
}

// Boxes of every rank, swizzle and size of element, which hang over any of the edges.
static void compare_random(int trial, int interleave) {
  Tensor t{tensor};
  Copy copy{Action(trial % 7 % 4 % (interleave ? 2 : 4)), {}, unsigned(rand() % 8 * 128)};
  t.type = copy.action >= ADD ? (int[]){2, 3, 5}[rand() % 3] : rand() % 11;
  t.rank = interleave ? 3 + trial % 3 : 1 + trial % 5;
  t.interleave = interleave;
  t.swizzle = interleave == 2 ? 1 : trial / 5 % 4;
  t.fill = t.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 && rand() % 2;
  int size = element_bytes(t), in_cell = interleave ? 1 : 16 / size, back = copy.action == LOAD;
  int cells = t.swizzle ? 1 << t.swizzle : 5, longest = (int[]){1, 20, 4, 2, 2}[t.rank - 1];
  t.box[0] = in_cell * (interleave ? 1 + rand() % 4 : rand() % 2 ? cells : 1 + rand() % cells);
  t.sizes[0] = 1 + rand() % (2 * t.box[0]);
  t.steps[0] = 1 + rand() % 2;
  copy.start[0] = in_cell * (rand() % 2 - rand() % 2 * back);
  uint64_t stride = (t.sizes[0] * size + 31) / 32 * 32;
  for (unsigned d = 1; d < t.rank; stride *= t.sizes[d++]) {
    t.strides[d - 1] = stride;
    t.steps[d] = rand() % 3 ? 1 : 2;
    t.box[d] = 1 + rand() % (longest * t.steps[d]);
    t.sizes[d] = 1 + longest / 2 + rand() % longest;
    copy.start[d] = rand() % 2 - rand() % 2 * back;
  }
  compare(t, copy);
}

// What the first element of the destination becomes.
template <typename T> static T first_after(Action action, int type, T in_tensor, T in_shared) {
  Tensor t{tensor, type, 1, {1}, {}, {16 / sizeof(T)}};
  *(T *)tensor = in_tensor, *(T *)raw = in_shared;
  launch(t, {action}, 16);
  return *(T *)(action == LOAD ? raw : tensor);
}

static void check_floats() {
  const uint32_t rounded[][2] = {{0x3f800fff, 0x3f800000}, {0x3f801000, 0x3f800000}, {0xbf801001, 0xbf802000},
                                 {0x3f803000, 0x3f804000}, {0x3fffffff, 0x40000000}, {0x7f800001, 0x7f800001}};
  for (auto &pair : rounded) EXPECT_EQ(first_after(LOAD, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, pair[0], 0U), pair[1]);
  EXPECT_EQ(first_after(ADD, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1.5f, 2.25f), 3.75f);
  EXPECT_EQ(first_after(ADD, CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, 0x1p-140f, 0x1p-140f), 0);
  EXPECT_EQ(float(first_after(ADD, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, half(1.5f), half(2.25f))), 3.75f);
  EXPECT_EQ(first_after<uint16_t>(MIN, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 0xbf80, 0xc000), 0xc000);
}

__constant__ CUtensorMap constant_map;

#define REPLACE(field, bits, operands) \
  "tensormap.replace.tile." #field ".shared::cta.b1024.b" #bits " [%0], " operands ";"

enum Source { CONSTANT, GLOBAL, EDITED, BUILT, EDITED_IN_PLACE };

// Loads 4 rows of 8 ints.
__global__ void through_map(Source source, CUtensorMap *map, const int *other, int *out) {
  __shared__ alignas(128) int tile[32], scratch[32];
  __shared__ uint64_t barrier;
  scratch[threadIdx.x] = source == EDITED ? ((int *)map)[threadIdx.x] : 0;
  __syncwarp();
  if (!threadIdx.x && source == EDITED) {
    // As CuTe does it: the address goes into an input that is the constant 0.
    const uint64_t address = 0;
    asm volatile("cvt.u64.u32 %0, %1;" :: "l"(address), "r"(at(scratch)));
    asm volatile(REPLACE(global_dim, 32, "1, 3") :: "l"(address) : "memory");
    asm volatile(REPLACE(global_stride, 64, "0, %1") :: "l"(address), "l"(64ULL) : "memory");
  }
  if (!threadIdx.x && source == BUILT)
    asm volatile(REPLACE(global_address, 64, "%1") REPLACE(rank, 32, "1") REPLACE(elemtype, 32, "3")
                 REPLACE(box_dim, 32, "0, 8") REPLACE(box_dim, 32, "1, 8")
                 REPLACE(global_dim, 32, "0, 7") REPLACE(global_dim, 32, "1, 8") REPLACE(global_stride, 64, "0, 32")
                 REPLACE(element_stride, 32, "0, 1") REPLACE(element_stride, 32, "1, 2")
                 REPLACE(interleave_layout, 32, "0") REPLACE(swizzle_mode, 32, "0") REPLACE(fill_mode, 32, "0")
                 :: "r"(at(scratch)), "l"(other) : "memory");
  __syncwarp();
  if (source == EDITED || source == BUILT)
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
                 :: "l"(map), "r"(at(scratch)) : "memory");
  if (threadIdx.x == 5 && source == EDITED_IN_PLACE)
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;"
                 "fence.proxy.tensormap::generic.release.gpu;" :: "l"(map), "l"(other) : "memory");
  expect_bytes(&barrier, sizeof tile);
  if (threadIdx.x == 5) {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" :: "l"(map) : "memory");
    load_box(tile, source == CONSTANT ? &constant_map : map, 0, 0, &barrier);
  }
  await(&barrier);
  out[threadIdx.x] = tile[threadIdx.x];
}

static void check_sources() {
  int *numbers = managed<int>(1024), *out = managed<int>(32);
  for (int i = 0; i < 1024; i++) numbers[i] = i;
  Tensor t{numbers};
  t.box[0] = 8, t.box[1] = 4;
  CUtensorMap *map = managed<CUtensorMap>();
  for (Source source : {CONSTANT, GLOBAL, EDITED, BUILT, EDITED_IN_PLACE}) {
    *map = t.map();
    ((uint64_t *)map)[1] &= ~(1ULL << 21); // as CuTe does
    CUDA_OK(cudaMemcpyToSymbol(constant_map, map, sizeof *map));
    EXPECT_EQ(cuTensorMapReplaceAddress(map, numbers + 4), CUDA_SUCCESS);
    through_map<<<1, 32>>>(source, map, numbers + 512, out);
    CUDA_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 32; i++) {
      int row = i / 8, column = i % 8;
      const int expected[] = {32 * row + column, 4 + 32 * row + column, row < 3 ? 4 + 16 * row + column : 0,
                              column < 7 ? 512 + 16 * row + column : 0, 512 + 32 * row + column};
      EXPECT_EQ(out[i], expected[source]);
    }
  }
}

#define ENCODES_AS(result, ...)                                                                    \
  {                                                                                                \
    Tensor t{tensor};                                                                              \
    __VA_ARGS__;                                                                                   \
    EXPECT_EQ(t.encode(&map), result);                                                             \
  }
#define REFUSED(...) ENCODES_AS(CUDA_ERROR_INVALID_VALUE, __VA_ARGS__)
#define ACCEPTED(...) ENCODES_AS(CUDA_SUCCESS, __VA_ARGS__)

static void check_rules() {
  CUtensorMap map;
  REFUSED(t.rank = 0) REFUSED(t.rank = 6) REFUSED(t.type = 16) REFUSED(t.interleave = 3)
  REFUSED(t.swizzle = 7) REFUSED(t.promotion = 4) REFUSED(t.type = 7, t.fill = 2) REFUSED(t.fill = 1)
  REFUSED(t.address = tensor + 8) ACCEPTED(t.address = tensor + 16) ACCEPTED(t.address = nullptr)
  REFUSED(t.sizes[1] = 0) REFUSED(t.sizes[1] = (1ULL << 32) + 1) ACCEPTED(t.sizes[1] = 1ULL << 32)
  REFUSED(t.strides[0] = 136) REFUSED(t.strides[0] = 1ULL << 40) ACCEPTED(t.strides[0] = (1ULL << 40) - 16)
  REFUSED(t.box[1] = 0) REFUSED(t.box[1] = 257) ACCEPTED(t.box[1] = 256) REFUSED(t.box[0] = 6)
  REFUSED(t.steps[1] = 0) REFUSED(t.steps[1] = 9) ACCEPTED(t.steps[1] = 8)
  REFUSED(t.swizzle = 2) ACCEPTED(t.swizzle = 3) REFUSED(t.swizzle = 3, t.box[0] = 36)
  REFUSED(t.interleave = 1) ACCEPTED(t.interleave = 1, t.rank = 3) REFUSED(t.interleave = 2, t.rank = 3)
  ACCEPTED(t.interleave = 2, t.rank = 3, t.swizzle = 1)
  REFUSED(t.interleave = 2, t.rank = 3, t.swizzle = 1, t.address = tensor + 16)
  REFUSED(t.interleave = 2, t.rank = 3, t.swizzle = 1, t.strides[0] = 144)
  Tensor t{tensor};
  EXPECT_EQ(t.encode(nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(t.encode((CUtensorMap *)(raw + 32)), CUDA_ERROR_INVALID_VALUE);
  void *function = nullptr;
  CUDA_OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault));
  EXPECT_EQ(t.encode(&map, (decltype(cuTensorMapEncodeTiled) *)function), CUDA_SUCCESS);
  EXPECT_EQ(cuTensorMapReplaceAddress(&map, tensor + 8), CUDA_ERROR_INVALID_VALUE);
}

__global__ void store_columns(const CUtensorMap *map) {
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [%0, {0, 0, 0}], [%1];" :: "l"(map), "r"(0));
}

int main(int argc, char **argv) {
  tensor = managed<uint8_t>(TENSOR), raw = managed<uint8_t>(TILE);
  if (argc > 1 && !strcmp(argv[1], "im2col")) return store_columns<<<1, 1>>>(nullptr), finish();
  if (argc > 1 && !strcmp(argv[1], "atom")) {
    Tensor t{tensor};
    t.swizzle = 4;
    t.map();
  }
  scramble(tensor, TENSOR);
  for (int trial = 0; trial < 140; trial++) compare_random(trial, argc > 1 ? 1 + trial / 70 : 0);
  compare(Tensor{tensor}, {LOAD, {INT32_MIN, INT32_MAX}});
  check_floats();
  check_sources();
  check_rules();
  return finish();
}
