// The sums of mma, wmma and wgmma have the bits that each GPU gives. They are compared with a few
// worked examples, and with a model in integers on random inputs that favour the corners.
// RUN: %conform %s -O1 -arch=sm_80
// RUN: %conform %s -O1 -arch=sm_90a
// RUN: %cusim-run %s -O1 -arch=sm_75 && %cusim-run --reference %s -O1 -arch=sm_75
// RUN: %cusim-run %s -O1 -arch=sm_89 && %cusim-run --reference %s -O1 -arch=sm_89
// RUN: %cusim-run %s -O1 -arch=sm_80 --capability 8.6
#include "Inputs/sum_model.cuh"
#include "expect.cuh"

#include <initializer_list>

struct Lane {
  uint32_t a[4], b[4], c[8], d[8];
};

// Operands 0 to 7 are d, 8 to 11 are a, 12 to 15 are b, and 16 to 23 are c. 24 and 25 are metadata
// that keeps the odd places of each row, for narrow elements and for tf32.
#define KERNEL(name, since, text)                                                                  \
  __global__ void name(Lane *lanes) {                                                              \
    Lane &x = lanes[blockIdx.x * blockDim.x + threadIdx.x];                                        \
    if constexpr (ARCHITECTURE >= since)                                                           \
      asm volatile(text ";"                                                                        \
                   : "+r"(x.d[0]), "+r"(x.d[1]), "+r"(x.d[2]), "+r"(x.d[3]), "+r"(x.d[4]),         \
                     "+r"(x.d[5]), "+r"(x.d[6]), "+r"(x.d[7])                                      \
                   : "r"(x.a[0]), "r"(x.a[1]), "r"(x.a[2]), "r"(x.a[3]), "r"(x.b[0]), "r"(x.b[1]), \
                     "r"(x.b[2]), "r"(x.b[3]), "r"(x.c[0]), "r"(x.c[1]), "r"(x.c[2]), "r"(x.c[3]), \
                     "r"(x.c[4]), "r"(x.c[5]), "r"(x.c[6]), "r"(x.c[7]), "r"(0xdddddddd),          \
                     "r"(0xeeeeeeee));                                                             \
  }
#ifdef __CUDA_ARCH__
constexpr int ARCHITECTURE = __CUDA_ARCH__ / 10;
#else
constexpr int ARCHITECTURE = 0;
#endif
#define D2 " {%0,%1},"
#define D4 " {%0,%1,%2,%3},"
#define D8 " {%0,%1,%2,%3,%4,%5,%6,%7},"
#define A2 "{%8,%9},"
#define A4 "{%8,%9,%10,%11},"
#define B1 "{%12},"
#define B2 "{%12,%13},"
#define B4 "{%12,%13,%14,%15},"
#define A4_B4_TWICE "{%8,%9,%10,%11,%8,%9,%10,%11},{%12,%13,%14,%15,%12,%13,%14,%15},"
#define C2 "{%16,%17}"
#define C4 "{%16,%17,%18,%19}"
#define C8 "{%16,%17,%18,%19,%20,%21,%22,%23}"
#define MMA(shape) "mma.sync.aligned." shape ".row.col."
#define WMMA(shape) "wmma.mma.sync.aligned.row.col." shape "."
#define SPARSE(shape) "mma.sp::ordered_metadata.sync.aligned." shape ".row.col."
KERNEL(short_halves, 75, MMA("m16n8k8") "f32.f16.f16.f32" D4 A2 B1 C4)
KERNEL(quads, 75, MMA("m8n8k4") "f32.f16.f16.f32" D8 A2 B2 C8)
KERNEL(quads_in_halves, 75, MMA("m8n8k4") "f16.f16.f16.f16" D4 A2 B2 C4)
KERNEL(wmma_halves, 75, WMMA("m16n16k16") "f32.f32" D8 A4_B4_TWICE C8)
KERNEL(wmma_in_halves, 75, WMMA("m16n16k16") "f16.f16" D4 A4_B4_TWICE C4)
KERNEL(wmma_from_halves, 75, WMMA("m16n16k16") "f32.f16" D8 A4_B4_TWICE C4)
KERNEL(wmma_to_halves, 75, WMMA("m16n16k16") "f16.f32" D4 A4_B4_TWICE C8)
KERNEL(wmma_tf32, 80, WMMA("m16n16k8") "f32.tf32.tf32.f32" D8 A4 B4 C8)
KERNEL(halves, 80, MMA("m16n8k16") "f32.f16.f16.f32" D4 A4 B2 C4)
KERNEL(bfloats, 80, MMA("m16n8k16") "f32.bf16.bf16.f32" D4 A4 B2 C4)
KERNEL(tf32, 80, MMA("m16n8k8") "f32.tf32.tf32.f32" D4 A4 B2 C4)
KERNEL(short_tf32, 80, MMA("m16n8k4") "f32.tf32.tf32.f32" D4 A2 B1 C4)
KERNEL(bytes, 89, MMA("m16n8k32") "f32.e4m3.e5m2.f32" D4 A4 B2 C4)
KERNEL(short_bytes, 89, MMA("m16n8k16") "f32.e4m3.e4m3.f32" D4 A2 B1 C4)
KERNEL(bytes_in_halves, 89, MMA("m16n8k32") "f16.e5m2.e4m3.f16" D2 A4 B2 C2)
KERNEL(integers, 80, MMA("m16n8k32") "s32.u8.s8.s32" D4 A4 B2 C4)
KERNEL(saturated, 80, MMA("m16n8k32") "satfinite.s32.u8.s8.s32" D4 A4 B2 C4)
KERNEL(sparse_bfloats, 80, SPARSE("m16n8k32") "f32.bf16.bf16.f32" D4 A4 B4 C4 ",%24,0")
KERNEL(sparse_tf32, 80, SPARSE("m16n8k16") "f32.tf32.tf32.f32" D4 A4 B4 C4 ",%25,0")
KERNEL(sparse_bytes, 89, SPARSE("m16n8k64") "f32.e4m3.e4m3.f32" D4 A4 B4 C4 ",%24,0")

// The first warp's registers of b, one after the other, are the four core matrices of m64n16.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define WGMMA(name, text)                                                                          \
  __global__ void name(Lane *lanes) {                                                              \
    __shared__ alignas(128) uint32_t b[128];                                                       \
    Lane *first = lanes + blockIdx.x * 128, x = first[threadIdx.x];                                \
    b[threadIdx.x] = first[threadIdx.x % 32].b[threadIdx.x / 32];                                  \
    asm volatile("fence.proxy.async;" ::: "memory");                                               \
    __syncthreads();                                                                               \
    uint64_t descriptor = __cvta_generic_to_shared(b) % 0x40000 / 16 | 8 << 16 | 16ull << 32;      \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." text ";"                \
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"               \
                 : "+r"(x.c[0]), "+r"(x.c[1]), "+r"(x.c[2]), "+r"(x.c[3]), "+r"(x.c[4]),           \
                   "+r"(x.c[5]), "+r"(x.c[6]), "+r"(x.c[7])                                        \
                 : "r"(x.a[0]), "r"(x.a[1]), "r"(x.a[2]), "r"(x.a[3]), "l"(descriptor)             \
                 : "memory");                                                                      \
    for (int i = 0; i < 8; i++) first[threadIdx.x].d[i] = x.c[i];                                  \
  }
#else
#define WGMMA(name, text) __global__ void name(Lane *) {}
#endif
WGMMA(wgmma_bfloats, "m64n16k16.f32.bf16.bf16" D8 A4 "%12,1,1,1,0")
WGMMA(wgmma_in_halves, "m64n16k16.f16.f16.f16" D4 A4 "%12,1,1,1,0")
WGMMA(wgmma_tf32, "m64n16k8.f32.tf32.tf32" D8 A4 "%12,1,1,1")
WGMMA(wgmma_bytes, "m64n16k32.f32.e5m2.e4m3" D8 A4 "%12,1,1,1")
WGMMA(wgmma_bytes_in_halves, "m64n16k32.f16.e4m3.e5m2" D4 A4 "%12,1,1,1")

enum Kind { DENSE, HALF_KEPT, QUADS, WARPGROUP };
struct Product {
  Kind kind;
  int n, count; // of products in a sum
  Format a, b, c, d;
  int block, hopper_block;
};

static int capability, trials = 48; // an argument can ask for more trials

static uint32_t get(const uint32_t *registers, Format f, int index) {
  return registers[index * f.width / 32] >> index * f.width % 32 & ~0u >> (32 - f.width);
}

static void put(uint32_t *registers, Format f, int index, uint32_t bits) {
  registers[index * f.width / 32] |= bits << index * f.width % 32;
}

static uint32_t expected_sum(const Product &p, const Number *a, const Number *b, Number c) {
  Format f = p.c.width == 16 && p.d.width == 16 ? F16 : F32;
  int block = capability == 90 ? p.hopper_block : p.block;
  bool widened = p.a.width == 8 && capability == 90 && p.kind != WARPGROUP;
  Number terms[32], zero = {};
  for (int i = 0; i < p.count; i++)
    if (widened)
      terms[(i & 2) / 2 * block + i / 4 * 2 + i % 2] = times(convert(F16, a[i]), convert(F16, b[i]));
    else
      terms[i] = times(a[i], b[i]);
  c = convert(f, c);
  if (widened) {
    c = plus(f, c, tensor_core(capability, f, false, block, terms, p.count, zero));
  } else if (p.kind == QUADS && capability >= 80 && f.width == 16) {
    c = plus(F32, plus(F32, c, plus(F32, terms[0], terms[1])), plus(F32, terms[2], terms[3]));
  } else if (p.kind == QUADS && capability >= 80) {
    for (int i = 0; i < 4; i++) zero = plus(F32, zero, terms[i]);
    c = plus(F32, c, zero);
  } else {
    c = tensor_core(capability, f, p.a.width == 8, block, terms, p.count, c);
  }
  return pack(p.d, c, true);
}

// A line of a or b is spread over four lanes, 16 bytes to a register. `step` is between registers.
static Number element(const Lane *four, bool of_b, Format f, int first, int step, int place) {
  int packed = 32 / f.width;
  const Lane &lane = four[place / packed % 4];
  return unpack(f, get((of_b ? lane.b : lane.a) + first + place / packed / 4 * step, f, place % packed));
}

static uint32_t expected_element(const Product &p, const Lane *warp, int lane, int i) {
  Number a[32], b[32];
  for (int k = 0; k < p.count; k++)
    if (p.kind == QUADS) {
      int row = p.d.width == 16 ? lane % 4 : lane % 2 + (i & 2);
      int column = p.d.width == 16 ? i : (i & 5) + (lane & 2);
      a[k] = unpack(F16, get(warp[(lane & 28) + row].a, F16, k));
      b[k] = unpack(F16, get(warp[(lane & 12) + column / 4 * 16 + column % 4].b, F16, k));
    } else {
      a[k] = element(warp + lane / 4 * 4, false, p.a, i / 2 % 2, 2, k);
      b[k] = element(warp + (lane % 4 * 2 + i % 2) * 4, true, p.b, i / 4 * 2, 1,
                     p.kind == HALF_KEPT ? 2 * k + 1 : k);
    }
  return expected_sum(p, a, b, unpack(p.c, get(warp[lane].c, p.c, i)));
}

static uint32_t random_below(uint32_t limit) {
  static uint64_t state;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 32) * limit >> 32;
}

static int one_of(std::initializer_list<int> choices) {
  return choices.begin()[random_below(choices.size())];
}

// What the numbers of one trial are like. The odds are out of 256.
struct Flavour {
  int spread, zero_odds, special_odds, negative_odds, full_odds;
  int digits = 24; // bits after the leading one
};

static uint32_t random_number(Format f, int centre, const Flavour &flavour) {
  auto chance = [](int odds) { return int(random_below(256)) < odds; };
  int top = 2 * f.bias() + 1, shift = f.fraction_bits + f.padding();
  int field = centre + f.bias() + int(random_below(2 * flavour.spread + 1)) - flavour.spread;
  field = field < 0 ? 0 : field >= top ? top - 1 : field;
  uint32_t fraction = chance(flavour.full_odds) ? (1u << shift) - 1 : random_below(1u << shift);
  if (flavour.digits < shift) fraction &= ~0u << (shift - flavour.digits);
  if (chance(flavour.zero_odds)) field = fraction = 0;
  if (chance(flavour.special_odds)) field = top, fraction *= chance(64);
  return uint32_t(chance(flavour.negative_odds)) << (f.width - 1) | field << shift | fraction;
}

// Four warps, which share b.
static void fill(const Product &p, Lane *lanes, int trial) {
  // Products of about 2^centre: at each end of the ranges of halves and floats, and ordinary.
  static const int NARROW[] = {0, -28, -24, -20, -14, -8, 8, 12, 28, 3, -3};
  static const int WIDE[] = {0, -250, -150, -140, -132, -126, -101, -99, 119, 124, 200};
  int centre = (p.a.exponent_bits == 8 ? WIDE : NARROW)[trial % 11];
  Flavour flavour = {one_of({0, 1, 3, 7, 20}), one_of({0, 0, 30, 200}), one_of({0, 0, 0, 2}),
                     one_of({0, 128, 128}), one_of({0, 0, 100})};
  int of_a = centre / 2 + one_of({0, 0, 0, 6, -p.a.bias()}), of_c = centre + one_of({-30, 0, 3, 14});
  int digits_of_c = 24;
  if (trial % 3 == 2) { // short numbers, whose sums are exact or only just not
    flavour.digits = random_below(7), flavour.spread = random_below(3), centre = one_of({0, 5, -8, -17});
    of_a = centre / 2, digits_of_c = random_below(24);
    of_c = centre - 2 * (flavour.digits + flavour.spread) + digits_of_c + one_of({-2, 0, 2, 4});
  }
  // The greatest sum that a block can have, which needs more than 32 bits on 9.0.
  if (trial == 0) flavour = {0, 0, 0, 0, 256}, of_a = of_c = 0;
  Flavour of_sums = flavour;
  of_sums.digits = digits_of_c;
  for (int lane = 0; lane < 128; lane++) {
    Lane &x = lanes[lane] = {};
    for (int i = 0; i < 128 / p.a.width; i++) {
      put(x.a, p.a, i, random_number(p.a, of_a, flavour));
      put(x.b, p.b, i,
          lane < 32 ? random_number(p.b, centre - of_a, flavour) : get(lanes[lane % 32].b, p.b, i));
    }
    for (int i = 0; i < 8; i++) put(x.c, p.c, i, random_number(p.c, of_c, of_sums));
  }
}

static void check(const char *name, void (*kernel)(Lane *), Product p) {
  static Lane *lanes = managed<Lane>(128 * trials);
  for (int trial = 0; trial < trials; trial++) fill(p, lanes + 128 * trial, trial);
  kernel<<<trials, 128>>>(lanes);
  CUDA_OK(cudaDeviceSynchronize());
  for (int lane = 0; lane < 128 * trials; lane++)
    for (int i = 0; i < p.n / 2; i++) {
      uint32_t expected = expected_element(p, lanes + lane / 32 * 32, lane % 32, i);
      if (get(lanes[lane].d, p.d, i) == expected) continue;
      printf("%s, thread %d, element %d:\n", name, lane, i);
      EXPECT_EQ(get(lanes[lane].d, p.d, i), expected);
      return;
    }
}

static void check_examples() {
  const float s = 0x1p-12f, h = 0x1p-13f, above_one = 0x1.000002p0f;
  const struct {
    float a[16], b[16], c, before_hopper, on_hopper;
  } CASES[] = {
      {{3 * s}, {s}, 1, above_one, above_one},       // the sum is truncated
      {{s, s, s, s}, {h, h, h, h}, 1, 1, above_one}, // small terms are dropped
      {{s, 0, 0, 0, 0, 0, 0, 0, s}, {s, 0, 0, 0, 0, 0, 0, 0, s}, 1, 1, above_one}, // blocks
      {{1, s}, {-1, h}, 1, 0, 0x1p-25f}, // what cancels has still set the exponent
      {{1.5f, 1.5f, s, s}, {1.5f, -1.5f, s, h}, 0, 0x1p-24f, 0x1.8p-24f}, // 2.25 has exponent 0
  };
  auto bits = [](float x) { return __builtin_bit_cast(uint32_t, x); };
  for (const auto &x : CASES) {
    Lane *lanes = managed<Lane>(32);
    for (int k = 0; k < 16; k++) {
      put(lanes[k / 2 % 4].a, F16, k / 8 * 4 + k % 2, pack(F16, unpack(F32, bits(x.a[k])), true));
      put(lanes[k / 2 % 4].b, F16, k / 8 * 2 + k % 2, pack(F16, unpack(F32, bits(x.b[k])), true));
    }
    lanes->c[0] = bits(x.c);
    halves<<<1, 32>>>(lanes);
    CUDA_OK(cudaDeviceSynchronize());
    EXPECT_EQ(lanes->d[0], bits(capability == 90 ? x.on_hopper : x.before_hopper));
  }
}

// Even columns add 32 * 255 * 127 to the greatest integer, and odd ones 32 * 255 * -128 to the least.
static void check_integers(void (*kernel)(Lane *), uint32_t even, uint32_t odd) {
  Lane *lanes = managed<Lane>(32);
  for (int lane = 0; lane < 32; lane++) {
    uint32_t b = lane / 4 % 2 ? 0x80808080 : 0x7f7f7f7f;
    lanes[lane] = {{~0u, ~0u, ~0u, ~0u}, {b, b}, {0x7fffffff, 0x80000000}};
  }
  kernel<<<1, 32>>>(lanes);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(lanes->d[0], even);
  EXPECT_EQ(lanes->d[1], odd);
}

#define CHECK(kernel, ...) check(#kernel, kernel, Product{__VA_ARGS__})

int main(int argc, char **argv) {
  if (argc > 1) trials = atoi(argv[1]);
  cudaDeviceProp properties;
  CUDA_OK(cudaGetDeviceProperties(&properties, 0));
  capability = properties.major * 10 + properties.minor;
  CHECK(short_halves, DENSE, 8, 8, F16, F16, F32, F32, 8, 8);
  CHECK(quads, QUADS, 16, 4, F16, F16, F32, F32, 4);
  CHECK(quads_in_halves, QUADS, 16, 4, F16, F16, F16, F16, 4);
  CHECK(wmma_halves, DENSE, 16, 16, F16, F16, F32, F32, 8, 16);
  CHECK(wmma_in_halves, DENSE, 16, 16, F16, F16, F16, F16, 8, 16);
  CHECK(wmma_from_halves, DENSE, 16, 16, F16, F16, F16, F32, 8, 16);
  CHECK(wmma_to_halves, DENSE, 16, 16, F16, F16, F32, F16, 8, 16);
  if (capability < 80) return finish();
  check_examples();
  check_integers(integers, 0x7fffffffu + 32 * 255 * 127, 0x80000000u - 32 * 255 * 128);
  check_integers(saturated, 0x7fffffff, 0x80000000);
  CHECK(wmma_tf32, DENSE, 16, 8, TF32, TF32, F32, F32, 4, 4);
  CHECK(bfloats, DENSE, 8, 16, BF16, BF16, F32, F32, 8, 16);
  CHECK(tf32, DENSE, 8, 8, TF32, TF32, F32, F32, 4, 8);
  CHECK(short_tf32, DENSE, 8, 4, TF32, TF32, F32, F32, 4, 4);
  CHECK(sparse_bfloats, HALF_KEPT, 8, 16, BF16, BF16, F32, F32, 8, 16);
  CHECK(sparse_tf32, HALF_KEPT, 8, 8, TF32, TF32, F32, F32, 4, 8);
  if (capability < 89) return finish();
  CHECK(bytes, DENSE, 8, 32, E4M3, E5M2, F32, F32, 16, 16);
  CHECK(short_bytes, DENSE, 8, 16, E4M3, E4M3, F32, F32, 16, 8);
  CHECK(bytes_in_halves, DENSE, 8, 32, E5M2, E4M3, F16, F16, 16, 16);
  CHECK(sparse_bytes, HALF_KEPT, 8, 32, E4M3, E4M3, F32, F32, 16, 16);
  if (capability < 90) return finish();
  CHECK(wgmma_bfloats, WARPGROUP, 16, 16, BF16, BF16, F32, F32, 0, 16);
  CHECK(wgmma_in_halves, WARPGROUP, 16, 16, F16, F16, F16, F16, 0, 16);
  CHECK(wgmma_tf32, WARPGROUP, 16, 8, TF32, TF32, F32, F32, 0, 8);
  CHECK(wgmma_bytes, WARPGROUP, 16, 32, E5M2, E4M3, F32, F32, 0, 32);
  CHECK(wgmma_bytes_in_halves, WARPGROUP, 16, 32, E4M3, E5M2, F16, F16, 0, 32);
  return finish();
}
