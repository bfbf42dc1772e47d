// wgmma in each type, layout and swizzle, against the host's product of small integers. Shared memory
// is laid out by the PTX manual's table of canonical layouts.
// RUN: %conform %s -arch=sm_90a
#include "Inputs/wgmma.cuh"
#include "expect.cuh"

#include <algorithm>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector>

enum Type { F16, BF16, TF32, E4M3, E5M2, S8, U8, B1, F32, S32 };
enum { IN_REGISTERS = 1, A_TRANSPOSED = 2, B_TRANSPOSED = 4, NEGATED = 8, SATURATES = 16 };
constexpr int B_START = 20 << 10, IMAGE_BYTES = 56 << 10;

static int bits_of(Type type) { return (int[]){16, 16, 32, 8, 8, 8, 8, 1, 32, 32}[type]; }

static uint32_t encode(Type type, int value) {
  switch (type) {
  case F16: return __half_as_ushort(__float2half(value));
  case BF16: return __bfloat16_as_ushort(__float2bfloat16(value));
  case TF32: return encode(F32, value) | 0x1fff * (value != 0); // which are cut off
  case E4M3: return __nv_fp8_e4m3(float(value)).__x;
  case E5M2: return __nv_fp8_e5m2(float(value)).__x;
  case F32: return __builtin_bit_cast(uint32_t, float(value));
  default: return type == S32 ? value : value & 0xff;
  }
}

static int draw(Type type) {
  static uint32_t state = 1;
  int bits = (state = state * 1664525 + 1013904223) >> 16;
  return type == B1 ? bits & 1 : type == U8 ? bits & 255 : type == S8 ? int8_t(bits) : bits % 9 - 4;
}

static void put(void *memory, size_t bit, Type type, int value) {
  static_cast<uint32_t *>(memory)[bit / 32] |= encode(type, value) << bit % 32;
}

// Two warpgroups share b. Each has its own a.
struct Problem {
  uint64_t a[2], b; // with addresses from the image's start
  int adds;
  uint32_t fragments[256][4], sums[256][128];
  uint4 image[IMAGE_BYTES / 16];
};

template <int COUNT, typename Start> __device__ void multiply(Problem *problem, Start start) {
  extern __shared__ __align__(1024) uint4 image[];
  for (int i = threadIdx.x; i < IMAGE_BYTES / 16; i += 256) image[i] = problem->image[i];
  publish();
  uint64_t origin = describe(__cvta_generic_to_shared(image), 0, 0);
  uint32_t fragment[4], d[COUNT];
  memcpy(fragment, problem->fragments[threadIdx.x], sizeof fragment);
  memcpy(d, problem->sums[threadIdx.x], sizeof d);
  FENCE();
  start(origin + problem->a[threadIdx.x / 128], origin + problem->b, problem->adds, fragment, d);
  COMMIT();
  WAIT(0);
  memcpy(problem->sums[threadIdx.x], d, sizeof d);
}

// A tile in shared memory, whose swizzle's pattern begins at `start`.
struct Tile {
  int start, width;
  bool transposed;
  int skipped; // bytes of each line that belong to earlier steps along k

  int leading() const { return width == 16 ? (transposed ? 128 : 144) : transposed ? 16 * width : 16; }
  int stride() const { return width == 16 ? (transposed ? 256 : 288) : 8 * width; }
  uint64_t descriptor() const {
    return describe(start + skipped, leading(), stride(), width, width > 16 ? start >> 7 & 7 : 0);
  }

  size_t bit_of(int line, int k, int bits) const {
    int t = 128 / bits, row = width / 16 * t, lbo = leading() * 8 / bits, sbo = stride() * 8 / bits;
    int index = !transposed ? line % 8 * row + line / 8 * sbo + k % t + k / t * (width == 16 ? lbo : t)
                : width == 16 ? line % t + line / t * sbo + k % 8 * t + k / 8 * lbo
                              : line % row + line / row * lbo + k % 8 * row + k / 8 * sbo;
    int byte = skipped + index * bits / 8;
    return (start + (byte ^ (byte >> 7 & (width / 16 - 1)) << 4)) * 8 + index * bits % 8;
  }
};

struct Form {
  const char *name;
  int n;
  Type d, a, b;
  int flags;
};

static void check(void (*kernel)(Problem *), Form form, int width, int shift, bool adds) {
  static Problem *problem = managed<Problem>();
  memset(problem, 0, sizeof *problem);
  int bits = bits_of(form.a), depth = 256 / bits, n = form.n, sum_bits = bits_of(form.d);
  auto tile = [&](int start, int flag) {
    bool transposed = form.flags & flag;
    return Tile{start + shift, width, transposed, transposed || width < 64 ? 0 : width - 32};
  };
  Tile left[] = {tile(0, A_TRANSPOSED), tile(B_START / 2, A_TRANSPOSED)};
  Tile right = tile(B_START, B_TRANSPOSED);
  problem->a[0] = left[0].descriptor();
  problem->a[1] = left[1].descriptor();
  problem->b = right.descriptor();
  problem->adds = adds;

  std::vector<int> a(128 * depth), b(n * depth);
  for (int k = 0, packed = 32 / bits; k < depth; k++) {
    for (int row = 0; row < 128; row++) {
      int value = a[row * depth + k] = draw(form.a), word = k / packed;
      uint32_t *fragment = problem->fragments[row / 16 * 32 + row % 8 * 4 + word % 4];
      if (form.flags & IN_REGISTERS)
        put(&fragment[word / 4 * 2 + row / 8 % 2], k % packed * bits, form.a, value);
      else
        put(problem->image, left[row / 64].bit_of(row % 64, k, bits), form.a, value);
    }
    for (int column = 0; column < n; column++)
      put(problem->image, right.bit_of(column, k, bits), form.b,
          b[column * depth + k] = draw(form.b));
  }

  std::vector<uint32_t> expected(256 * 128);
  for (int thread = 0; thread < 256; thread++)
    for (int i = 0; i < n / 2; i++) {
      int row = thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8;
      int column = i / 4 * 8 + thread % 4 * 2 + i % 2;
      int c = form.d != S32 || i > 1 ? draw(F32) : i ? INT32_MIN + 99 : INT32_MAX - 99;
      put(problem->sums[thread], i * sum_bits, form.d, c);
      int64_t sum = adds ? c : 0;
      for (int k = 0; k < depth; k++)
        sum += a[row * depth + k] * b[column * depth + k] * (form.flags & NEGATED ? -1 : 1);
      if (form.flags & SATURATES) sum = std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX);
      put(&expected[thread * 128], i * sum_bits, form.d, int(sum));
    }

  CUDA_OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, IMAGE_BYTES));
  kernel<<<1, 256, IMAGE_BYTES>>>(problem);
  CUDA_OK(cudaDeviceSynchronize());
  bool is_right = !memcmp(problem->sums, expected.data(), sizeof problem->sums);
  if (!is_right) printf("%s, width %d, shift %d\n", form.name, width, shift);
  EXPECT(is_right);
}

// FORM(kernel, n, accumulators, the types of d, a and b, flags, modifiers, operands)
#define FORMS(FORM)                                                                                \
  FORM(narrow, 8, 4, F32, F16, F16, 0, "m64n8k16.f32.f16.f16", "%0, %1, p, 1, 1, 0, 0")            \
  FORM(widest, 256, 128, F32, BF16, BF16, 0, "m64n256k16.f32.bf16.bf16", "%0, %1, p, -1, -1, 0, 0") \
  FORM(left_transposed, 24, 12, F32, BF16, BF16, A_TRANSPOSED | NEGATED, "m64n24k16.f32.bf16.bf16", \
       "%0, %1, p, -1, 1, 1, 0")                                                                   \
  FORM(both_transposed, 256, 64, F16, F16, F16, A_TRANSPOSED | B_TRANSPOSED,                       \
       "m64n256k16.f16.f16.f16", "%0, %1, p, 1, 1, 1, 1")                                          \
  FORM(held_halves, 24, 12, F32, F16, F16, IN_REGISTERS | B_TRANSPOSED | NEGATED,                  \
       "m64n24k16.f32.f16.f16", A_REGISTERS ", %1, p, 1, -1, 1")                                   \
  FORM(tf32, 24, 12, F32, TF32, TF32, 0, "m64n24k8.f32.tf32.tf32", "%0, %1, p, 1, 1")              \
  FORM(held_tf32, 8, 4, F32, TF32, TF32, IN_REGISTERS | NEGATED, "m64n8k8.f32.tf32.tf32",          \
       A_REGISTERS ", %1, p, -1, 1")                                                               \
  FORM(fp8, 24, 12, F32, E4M3, E5M2, 0, "m64n24k32.f32.e4m3.e5m2", "%0, %1, p, 1, 1")              \
  FORM(held_fp8, 8, 2, F16, E5M2, E4M3, IN_REGISTERS, "m64n8k32.f16.e5m2.e4m3",                    \
       A_REGISTERS ", %1, p, 1, 1")                                                                \
  FORM(wrapping, 48, 24, S32, S8, U8, 0, "m64n48k32.s32.s8.u8", "%0, %1, p")                       \
  FORM(saturating, 8, 4, S32, U8, S8, IN_REGISTERS | SATURATES, "m64n8k32.s32.u8.s8.satfinite",    \
       A_REGISTERS ", %1, p")                                                                      \
  FORM(bits, 24, 12, S32, B1, B1, 0, "m64n24k256.s32.b1.b1.and.popc", "%0, %1, p")                 \
  FORM(held_bits, 8, 4, S32, B1, B1, IN_REGISTERS, "m64n8k256.s32.b1.b1.and.popc",                 \
       A_REGISTERS ", %1, p")

#define DEFINE(kernel, n, count, d_type, a_type, b_type, flags, modifiers, operands)               \
  __global__ void kernel(Problem *problem) {                                                       \
    multiply<count>(problem, [](uint64_t a, uint64_t b, int adds, uint32_t *fragment,              \
                                uint32_t *d) { WGMMA(count, d, modifiers, operands); });           \
  }
FORMS(DEFINE)

#define CHECK(kernel, n, count, d, a, b, flags, ...)                                               \
  for (int width = 16; width <= 128; width *= 2)                                                   \
    check(kernel, {#kernel, n, d, a, b, flags}, width, 0, width != 32);

int main() {
  FORMS(CHECK)
  for (int width = 32; width <= 128; width *= 2) // with a base offset
    check(left_transposed, {"shifted", 24, F32, BF16, BF16, A_TRANSPOSED | NEGATED}, width, 384, true);
  return finish();
}
