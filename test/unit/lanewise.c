// Each pure operation's vector handler, in each instruction set that this processor has, gives what
// the operation does for one lane. It leaves the idle lanes of a guarded register alone, and never
// computes on their subnormals, which would cost Intel's processors a hundred cycles each.
// RUN: %unit
#include "interp/base/containers.h"
#include "interp/code/evaluate.h"
#include "interp/exec/registers.h"
#include "interp/exec/vector/handlers.h"

#include <fenv.h>

static u64 next_random(void) {
  static u64 state = 1;
  state ^= state << 13, state ^= state >> 7;
  return state ^= state << 17;
}

// Of any size and sign, often at or beside a power of two.
static u64 any_bits(void) {
  u64 power = 1ULL << next_random() % 64;
  u64 size =
      next_random() % 2 ? next_random() & (power | (power - 1)) : power + next_random() % 3 - 1;
  return next_random() % 2 ? size : next_random() % 2 ? -size : __builtin_bswap64(size);
}

// Three inputs and an output.
static Register registers[4];
static alignas(64) u64 storage[4][WARP_SIZE + GANG_LANES], scratch[GANG_LANES];
static u64 values[4][GANG_LANES];
static Gang gang = {.registers = (char *)registers, .width = GANG_LANES, .scratch = scratch};

static void load_register(unsigned k, RegisterClass register_class, bool uniform) {
  static const u64 KEPT[] = {
      [CLASS_PREDICATE] = 1, [CLASS_32] = UINT32_MAX, [CLASS_64] = UINT64_MAX};
  for (unsigned lane = 0; lane < GANG_LANES; lane++)
    values[k][lane] = values[k][uniform ? 0 : lane] & KEPT[register_class];
  registers[k] = (Register){.base = values[k][0],
                            .register_class = register_class,
                            .guard = (uint8_t)k,
                            .lanes = storage[k] + WARP_SIZE};
  LaneMask all = mask_below(GANG_LANES);
  if (!uniform) register_write_lanes(&registers[k], GANG_LANES, &all, values[k]);
}

static void run(const InstructionSet *set, Opcode opcode, unsigned output) {
  const OpcodeInfo *info = &OPCODE_INFO[opcode];
  Op op = {.opcode = opcode,
           .out = {output * OPERAND_SCALE},
           .in = {0, OPERAND_SCALE, 2 * OPERAND_SCALE},
           .output_count = 1,
           .input_count = info->input_count};
  set->choose_handler(nullptr, &op, DECODE_PLAIN)(&gang, &op);
}

// Which of two NaNs a double keeps is the compiler's choice.
static bool agree(const OpcodeInfo *info, u64 got, u64 wanted) {
  return got == wanted || (strstr(info->name, "f64") && info->output == CLASS_64 &&
                           __builtin_isnan(f64_of(got)) && __builtin_isnan(f64_of(wanted)));
}

// An operation whose name ends in _rounded takes only valid modes and formats.
static bool takes_any_bits(Opcode opcode) { return !strstr(OPCODE_INFO[opcode].name, "_rounded"); }

static bool computes_right(const InstructionSet *set, Opcode opcode) {
  const OpcodeInfo *info = &OPCODE_INFO[opcode];
  bool are_small = next_random() % 3 == 0; // but for one lane, at times
  for (unsigned k = 0; k < 4; k++) {
    for (unsigned lane = 0; lane < GANG_LANES; lane++)
      values[k][lane] = are_small ? (u32)any_bits() : any_bits();
    if (next_random() % 4 == 0) values[k][next_random() % GANG_LANES] = any_bits();
    load_register(k, k < 3 ? info->inputs[k] : info->output, next_random() % 3 == 0);
  }
  unsigned output = info->output == info->inputs[0] && next_random() % 2 ? 0 : 3;
  gang.guarded = next_random() % 2 << output;
  run(set, opcode, output);
  for (unsigned lane = 0; lane < GANG_LANES; lane++) {
    bool active = mask_has(&gang.active, lane);
    u64 wanted = active ? EVALUATORS[opcode](values[0][lane], values[1][lane], values[2][lane])
                        : values[output][lane];
    if ((active || gang.guarded) && !agree(info, register_lane(&registers[output], lane), wanted))
      return false;
  }
  return true;
}

static bool has_met_subnormal(void) {
#if defined(__x86_64__)
  enum { DENORMAL_OPERAND = 2 };
  if (__builtin_ia32_stmxcsr() & DENORMAL_OPERAND) return true;
#endif
  return fetestexcept(FE_UNDERFLOW);
}

// The active lanes hold a number near 1, and the idle ones a subnormal, in any format.
static bool shuns_idle_lanes(const InstructionSet *set, Opcode opcode) {
  const OpcodeInfo *info = &OPCODE_INFO[opcode];
  // Comparisons take no longer for a subnormal.
  if (info->output == CLASS_PREDICATE) return true;
  for (unsigned k = 0; k < 3; k++) {
    for (unsigned lane = 0; lane < GANG_LANES; lane++)
      values[k][lane] = mask_has(&gang.active, lane) ? 0x3ff000003f803f80 : 0x30003;
    load_register(k, info->inputs[k], false);
  }
  load_register(3, info->output, true);
  gang.guarded = 0;
  fesetenv(FE_DFL_ENV);
  run(set, opcode, 3);
  return !has_met_subnormal();
}

static int check_set(const char *name, const InstructionSet *set) {
  enum { ROUNDS = 120 };
  int failures = 0;
  for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    if (!(OPCODE_INFO[opcode].flags & IS_PURE) || !takes_any_bits(opcode)) continue;
    const char *fault = shuns_idle_lanes(set, opcode) ? nullptr : "computes on idle lanes";
    for (int round = 0; round < ROUNDS; round++)
      if (!computes_right(set, opcode)) fault = "gives a wrong result";
    if (fault) fprintf(stderr, "%s: %s %s\n", name, OPCODE_INFO[opcode].name, fault);
    failures += fault != nullptr;
  }
  return failures;
}

// Doubles hold the product exactly. An addend of any size often meets a product that is a tie.
static int check_short_products(void) {
  int failures = 0;
  for (int round = 0; round < 1 << 19; round++) {
    bool bfloat = round % 2;
    f32 (*widen)(u32) = bfloat ? widen_bf16 : widen_f16;
    u32 a = (u32)next_random() & 0xffff, c = (u32)any_bits() & 0xffff;
    u32 b = (u32)next_random() & 0xffff << next_random() % 10 & 0xffff;
    u32 wanted = narrow_rounded(add_to_odd((f64)widen(a) * widen(b), widen(c)),
                                bfloat ? FORMAT_BF16 : FORMAT_F16, ROUND_NEAREST);
    if (EVALUATORS[bfloat ? OP_fma_bf16 : OP_fma_f16](a, b, c) != wanted && failures++ < 10)
      fprintf(stderr, "%s: %#x * %#x + %#x is not %#x\n", bfloat ? "bf16" : "f16", a, b, c, wanted);
  }
  return failures;
}

int main(void) {
  gang.active = (LaneMask){.warp = {UINT32_MAX, 0x55555555, 0, 1, 1U << 31, UINT32_MAX, 0xfff0, 0}};
  gang.active_warps = ~mask_warps_equal_to(gang.active, 0) & 0xff;
  gang.whole_warps = mask_warps_equal_to(gang.active, UINT32_MAX);
  int failures = check_short_products() + check_set("portable", &instruction_set_portable);
#if defined(__x86_64__)
  if (__builtin_cpu_supports("x86-64-v3")) failures += check_set("avx2", &instruction_set_avx2);
  if (__builtin_cpu_supports("x86-64-v4")) failures += check_set("avx512", &instruction_set_avx512);
#endif
  return failures != 0;
}
