// mma.sync, ldmatrix, stmatrix and movmatrix. Fragments are laid out by the ISA's formulas for each
// shape, and the numbers are small enough that every product is exact.
// RUN: %conform %s -arch=sm_90
#include "expect.cuh"

#include <stdint.h>

struct Place {
  int row, column;
};
// Of element i, in the lane of that group (lane / 4) and position within it (lane % 4).
using Layout = Place (*)(int group, int position, int i);

enum Kind { BIT, NIBBLE, BYTE, INT, E4M3, HALF, BFLOAT, FLOAT, DOUBLE };
constexpr int widths[] = {1, 4, 8, 32, 8, 16, 16, 32, 64};

struct Registers {
  union {
    uint32_t r[8];
    double d[4];
  };
};

static uint64_t encode(Kind kind, int number) {
  if (kind <= INT) return uint64_t(number) & ((1ULL << widths[kind]) - 1);
  float single = number;
  double wide = number;
  uint32_t bits;
  uint64_t wide_bits;
  memcpy(&bits, &single, 4);
  memcpy(&wide_bits, &wide, 8);
  uint32_t sign = bits >> 31, size = bits & 0x7fffffff;
  if (kind == HALF) return number ? sign << 15 | (size - (112 << 23)) >> 13 : 0;
  if (kind == E4M3) return number ? sign << 7 | (size - (120 << 23)) >> 20 : 0;
  return kind == BFLOAT ? bits >> 16 : kind == FLOAT ? bits : wide_bits;
}

template <typename F> void spread(Registers *lanes, Kind kind, int count, Layout layout, F value) {
  memset(lanes, 0, 32 * sizeof *lanes);
  for (int lane = 0; lane < 32; lane++)
    for (int i = 0; i < count; i++) {
      Place place = layout(lane / 4, lane % 4, i);
      int bit = i * widths[kind];
      ((uint64_t *)&lanes[lane])[bit / 64] |= encode(kind, value(place.row, place.column))
                                              << bit % 64;
    }
}

static Place sums(int g, int t, int i) { return {g + i / 2 * 8, 2 * t + i % 2}; }

struct Product {
  int m, k;
  Kind input, output;
  Layout a, b, c = sums;
  int products = 1; // stacked: row r of a belongs with the columns from r / 8 * 8 of b
};

static void check(int line, void (*kernel)(Registers *), Product p) {
  auto a = [&](int row, int k) {
    return p.input == BIT ? (row * 3 + k * k / 5) % 2 : (row * 3 + k * k) % 7 - 3;
  };
  auto b = [&](int k, int column) {
    return p.input == BIT ? (k / 3 + column * k / 7) % 2 : (k * 5 + column * column) % 5 - 2;
  };
  auto c = [](int row, int column) { return row - 2 * column; };
  auto d = [&](int row, int column) {
    int sum = c(row, column), first = p.products > 1 ? row / 8 * 8 : 0;
    for (int k = 0; k < p.k; k++)
      sum += p.input == BIT ? a(row, k) ^ b(k, column) : a(row, k) * b(k, first + column);
    return sum;
  };
  Registers *lanes = managed<Registers>(5 * 32);
  spread(lanes, p.input, p.products * p.m * p.k / 32, p.a, a);
  spread(lanes + 32, p.input, p.products * 8 * p.k / 32, p.b, b);
  spread(lanes + 64, p.output, p.products * p.m * 8 / 32, p.c, c);
  spread(lanes + 128, p.output, p.products * p.m * 8 / 32, p.c, d);
  kernel<<<1, 32>>>(lanes);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(memcmp(lanes + 96, lanes + 128, 32 * sizeof *lanes) ? line : 0, 0);
}

// Operands 0 to 7 are c and d, 8 to 11 are a, and 12 and 13 are b.
#define KERNEL(name, text)                                                                         \
  __global__ void name(Registers *lanes) {                                                         \
    Registers a = lanes[threadIdx.x], b = lanes[32 + threadIdx.x], c = lanes[64 + threadIdx.x];    \
    asm volatile("mma.sync.aligned." text ";"                                                      \
                 : "+r"(c.r[0]), "+r"(c.r[1]), "+r"(c.r[2]), "+r"(c.r[3]), "+r"(c.r[4]),           \
                   "+r"(c.r[5]), "+r"(c.r[6]), "+r"(c.r[7])                                        \
                 : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(b.r[0]), "r"(b.r[1]));  \
    lanes[96 + threadIdx.x] = c;                                                                   \
  }
#define FULL " {%0,%1,%2,%3}, {%8,%9,%10,%11}, {%12,%13}, {%0,%1,%2,%3}"
#define SHORT " {%0,%1,%2,%3}, {%8,%9}, {%12}, {%0,%1,%2,%3}"
KERNEL(halves, "m16n8k16.row.col.f32.f16.f16.f32" FULL)
KERNEL(only_halves, "m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%8,%9,%10,%11}, {%12,%13}, {%0,%1}")
KERNEL(bfloats, "m16n8k8.row.col.f32.bf16.bf16.f32" SHORT)
KERNEL(tensor_floats, "m16n8k8.row.col.f32.tf32.tf32.f32" FULL)
KERNEL(bytes, "m16n8k32.row.col.satfinite.s32.s8.s8.s32" FULL)
KERNEL(small_bytes, "m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%8}, {%12}, {%0,%1}")
KERNEL(small_floats, "m16n8k32.row.col.f32.e4m3.e4m3.f32" FULL)
KERNEL(nibbles, "m16n8k64.row.col.s32.s4.s4.s32" FULL)
KERNEL(bits, "m16n8k128.row.col.s32.b1.b1.s32.xor.popc" SHORT)
KERNEL(quads, "m8n8k4.row.col.f16.f16.f16.f16 {%0,%1,%2,%3}, {%8,%9}, {%12,%13}, {%0,%1,%2,%3}")
KERNEL(turned_quads, "m8n8k4.col.row.f32.f16.f16.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, {%12,%13},"
                     "{%0,%1,%2,%3,%4,%5,%6,%7}")

__global__ void doubles(Registers *lanes) {
  Registers c = lanes[64 + threadIdx.x];
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(c.d[0]), "+d"(c.d[1])
               : "d"(lanes[threadIdx.x].d[0]), "d"(lanes[32 + threadIdx.x].d[0]));
  lanes[96 + threadIdx.x] = c;
}

// Operands 0 to 3 are c and d, 4 to 7 are a, 8 to 11 are b, and 12 is the metadata.
#define SPARSE(name, text)                                                                         \
  __global__ void name(Registers *lanes) {                                                         \
    Registers a = lanes[threadIdx.x], b = lanes[32 + threadIdx.x], c = {};                         \
    asm volatile("mma.sp::ordered_metadata.sync.aligned." text ";"                                 \
                 : "+r"(c.r[0]), "+r"(c.r[1]), "+r"(c.r[2]), "+r"(c.r[3])                          \
                 : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(b.r[0]), "r"(b.r[1]),   \
                   "r"(b.r[2]), "r"(b.r[3]), "r"(lanes[64 + threadIdx.x].r[0]));                   \
    lanes[96 + threadIdx.x] = c;                                                                    \
  }
#define NARROW " {%0,%1,%2,%3}, {%4,%5}, {%8,%9}, {%0,%1,%2,%3}, %12, "
#define WIDE " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9,%10,%11}, {%0,%1,%2,%3}, %12, "
SPARSE(sparse_halves, "m16n8k16.row.col.f32.f16.f16.f32" NARROW "2")
SPARSE(sparse_bfloats, "m16n8k32.row.col.f32.bf16.bf16.f32" WIDE "1")
SPARSE(sparse_tensor_floats, "m16n8k16.row.col.f32.tf32.tf32.f32" WIDE "0")
SPARSE(sparse_bytes, "m16n8k32.row.col.s32.s8.s8.s32" NARROW "1")
SPARSE(sparse_nibbles, "m16n8k128.row.col.s32.s4.s4.s32" WIDE "0")

// A row is cut into chunks of which half is kept, and four bits say which half. `chunks` gives the
// row and chunk of each four bits of the lanes that supply metadata, which start at `supplier`.
static void check_sparse(int line, void (*kernel)(Registers *), Product p, int supplier,
                         Layout chunks) {
  int chunk = p.input == FLOAT ? 2 : p.input == NIBBLE ? 8 : 4, kept = chunk / 2;
  auto choice = [&](int row, int index) {
    const int choices[] = {0b0100, 0b1110, 0b1000, 0b1100, 0b1001, 0b1101};
    return choices[(row * 5 + index * index + row / 8 * index) % 7 % (p.input == FLOAT ? 2 : 6)];
  };
  auto a = [](int row, int k) { return (row * 3 + k * k) % 7 - 3; };
  auto b = [](int k, int column) { return (k * k / 3 + column * k) % 5 - 2; };
  auto d = [&](int row, int column) {
    int sum = 0;
    for (int k = 0; k < p.k / 2; k++) {
      int bits = choice(row, k / kept), i = k % kept;
      int place = p.input == FLOAT    ? bits == 0b1110
                  : p.input == NIBBLE ? 2 * (bits >> i / 2 * 2 & 3) + i % 2
                                      : bits >> 2 * i & 3;
      sum += a(row, k) * b(k / kept * chunk + place, column);
    }
    return sum;
  };
  Registers *lanes = managed<Registers>(5 * 32);
  spread(lanes, p.input, 16 * p.k / 2 / 32, p.a, a);
  spread(lanes + 32, p.input, 8 * p.k / 32, p.b, b);
  spread(lanes + 128, p.output, 4, p.c, d);
  for (int g = 0; g < 8; g++)
    for (int t = 0; t < p.k / chunk / 4; t++)
      for (int i = 0; i < 8; i++) {
        Place place = chunks(g, t, i);
        lanes[64 + 4 * g + supplier + t].r[0] |= unsigned(choice(place.row, place.column)) << 4 * i;
      }
  kernel<<<1, 32>>>(lanes);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(memcmp(lanes + 96, lanes + 128, 32 * sizeof *lanes) ? line : 0, 0);
}

__device__ unsigned pair(int tile, int row, int column, bool transposed) {
  int first = tile * 64 + (transposed ? column * 8 + row : row * 8 + column);
  return first | (first + (transposed ? 8 : 1)) << 16;
}

__global__ void tiles() {
  // The rows are stored in reverse, so that only their addresses can put them in order.
  __shared__ alignas(16) uint16_t rows[32][8], copy[16][8];
  int lane = threadIdx.x, row = lane / 4, column = lane % 4 * 2;
  for (int i = 0; i < 8; i++) rows[31 - lane][i] = lane * 8 + i;
  __syncwarp();
  unsigned address = __cvta_generic_to_shared(rows[31 - lane]), r[4];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(address)
               : "memory");
  for (int tile = 0; tile < 4; tile++) EXPECT_EQ(r[tile], pair(tile, row, column, false));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(r[3]));
  EXPECT_EQ(r[3], pair(3, row, column, true));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0,%1}, [%2];"
               : "=r"(r[0]), "=r"(r[1])
               : "l"(rows[31 - lane])
               : "memory");
  for (int tile = 0; tile < 2; tile++) EXPECT_EQ(r[tile], pair(tile, row, column, true));
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.b16 [%2], {%0,%1};" ::"r"(r[0]), "r"(r[1]),
               "l"(copy[lane % 16])
               : "memory");
  __syncwarp();
  for (int i = 0; i < 8; i++) EXPECT_EQ(copy[lane % 16][i], lane % 16 * 8 + i);
}

#define AT(...) [](int g, int t, int i) { return Place{__VA_ARGS__}; }
#define CHECK(kernel, ...) check(__LINE__, kernel, Product{__VA_ARGS__})

int main() {
  Layout a_halves = AT(g + (i & 2) * 4, 2 * t + (i & 1) + (i & 4) * 2);
  Layout b_halves = AT(2 * t + (i & 1) + (i & 2) * 4, g);
  Layout a_bytes = AT(g + (i & 4) * 2, 4 * t + (i & 3) + (i & 8) * 2);
  Layout b_bytes = AT(4 * t + (i & 3) + (i & 4) * 4, g);
  CHECK(halves, 16, 16, HALF, FLOAT, a_halves, b_halves);
  CHECK(only_halves, 16, 16, HALF, HALF, a_halves, b_halves);
  CHECK(bfloats, 16, 8, BFLOAT, FLOAT, a_halves, b_halves);
  CHECK(tensor_floats, 16, 8, FLOAT, FLOAT, AT(g + (i & 1) * 8, t + (i & 2) * 2), AT(t + 4 * i, g));
  CHECK(bytes, 16, 32, BYTE, INT, a_bytes, b_bytes);
  CHECK(small_bytes, 8, 16, BYTE, INT, a_bytes, b_bytes);
  CHECK(small_floats, 16, 32, E4M3, FLOAT, a_bytes, b_bytes);
  CHECK(nibbles, 16, 64, NIBBLE, INT, AT(g + (i & 8), 8 * t + (i & 7) + (i & 16) * 2),
        AT(8 * t + (i & 7) + (i & 8) * 4, g));
  CHECK(bits, 16, 128, BIT, INT, AT(g + i / 32 * 8, 32 * t + i % 32), AT(32 * t + i, g));
  CHECK(doubles, 8, 4, DOUBLE, DOUBLE, AT(g, t + i), AT(t + i, g));
  // Groups g and g + 4 share a product, and the second has its last four rows.
  CHECK(quads, 8, 4, HALF, HALF, AT(g % 4 * 8 + (g & 4) + t, i), AT(i, g % 4 * 8 + (g & 4) + t),
        AT(g % 4 * 8 + (g & 4) + t, i), 4);
  CHECK(turned_quads, 8, 4, HALF, FLOAT, AT(g % 4 * 8 + (g & 4) + i, t),
        AT(t, g % 4 * 8 + (g & 4) + i),
        AT(g % 4 * 8 + (g & 4) + (t & 1) + (i & 2), (i & 4) + (t & 2) + (i & 1)), 4);

  Layout two_rows = AT(g + i / 4 * 8, 4 * t + i % 4), one_row = AT(g + t % 2 * 8, t / 2 * 8 + i);
  Layout long_halves = AT(2 * t + (i & 1) + i / 2 * 8, g);
  check_sparse(__LINE__, sparse_halves, {16, 16, HALF, FLOAT, a_halves, long_halves}, 2, two_rows);
  check_sparse(__LINE__, sparse_bfloats, {16, 32, BFLOAT, FLOAT, a_halves, long_halves}, 2, two_rows);
  check_sparse(__LINE__, sparse_tensor_floats,
               {16, 16, FLOAT, FLOAT, AT(g + (i & 1) * 8, t + (i & 2) * 2), AT(t + 4 * i, g)}, 0, two_rows);
  check_sparse(__LINE__, sparse_bytes, {16, 32, BYTE, INT, a_bytes, b_bytes}, 2, one_row);
  check_sparse(__LINE__, sparse_nibbles,
               {16, 128, NIBBLE, INT, AT(g + (i & 8), 8 * t + (i & 7) + (i & 16) * 2),
                AT(8 * t + (i & 7) + i / 8 * 32, g)}, 0, one_row);
  tiles<<<1, 32>>>();
  return finish();
}
