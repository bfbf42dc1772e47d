"""Writes long asm statements, with text around them that a careless search would take for more.

Usage: long_asm.py FOLDER
"""

import sys
from pathlib import Path

# Uncut, clang would lex the statement twice for each of its operands, which takes minutes.
STEPS = 8000
SUMS = "add.u32 %0, %0, %1;" * STEPS
TEXT = "a;" * 4000

HEADER = f"""#pragma once
// It's not an asm("statement
#if 0
Nor is this one: asm(" can't
#endif
__device__ int raw_sum(int step) {{
  int sum = 1'000 + '"' - 34; /* asm( */
  asm volatile(R"ptx({SUMS}
                     {SUMS})ptx" : "+r"(sum) : "r"(step));
  return sum;
}}
__device__ int lane_plus(int step) {{
  int sum = 0;
  __asm__("{SUMS}\\
" "add.u32 %0, %0, %laneid;" : "+r"(sum) : "r"(step));
  return sum + __LINE__;
}}
"""

PROGRAM = f"""#include "expect.cuh"
#include <sums/long.cuh>
#include "include/sums/../sums/long.cuh"
#define SIZE_OF(...) sizeof #__VA_ARGS__
__global__ void check() {{
  EXPECT_EQ(raw_sum(2), 1000 + {4 * STEPS});
  EXPECT_EQ(lane_plus(3), {3 * STEPS} + threadIdx.x + 16);
}}
int main() {{
  size_t size = SIZE_OF(asm("{TEXT}"));
  EXPECT_EQ(size, {len(f'asm("{TEXT}")') + 1}u);
  check<<<1, 2>>>();
  return finish();
}}
"""

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "include/sums").mkdir(parents=True, exist_ok=True)
    (folder / "include/sums/long.cuh").write_text(HEADER, newline="\r\n")
    (folder / "program.cu").write_text(PROGRAM)
