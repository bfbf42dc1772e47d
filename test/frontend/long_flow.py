"""Prints a program with one very long function of random control flow, and one of many calls.

Usage: long_flow.py SEED

The preparation treats such functions in its own way. The host runs them too, and must agree.
"""

import random
import sys


def statements(choice: random.Random, names: list[str], count: int, depth: int) -> str:
    names, lines = names[:], []
    for _ in range(count):
        # Mostly recent variables, so that each has few assignments.
        a, b, c = (choice.choice(names[-choice.choice([4, 40]) :]) for _ in range(3))
        new = f"v{depth}_{len(names)}"
        test = f"({a} ^ {b}) % 3"
        kind = choice.randrange(8 if depth < 3 else 3)
        first, second = (
            statements(choice, names, 2, depth + 1) if kind > 2 else "" for _ in range(2)
        )
        turn = f"turn{depth}"
        lines.append(
            [
                f"unsigned {new} = {test} ? {b} * 5 + 1 : {c} + 7;",
                f"{a} += {b} ^ {c} >> 3; {b} = {a} * 3 + 1; {a} ^= {b} >> 5;",
                f"unsigned {new}; if ({test}) {new} = {c} + 1; else {new} = {a} * 9;",
                f"if ({test}) {{ {first} }}",
                f"if ({test} && {c} & 4) {{ {first} }} else {{ {second} }}",
                f"for (unsigned {turn} = {a} % 3; {turn}--;) {{ {{ {first} }} if ({test}) continue;"
                f" {{ {second} }} if ({c} & 8) break; }}",
                f"switch ({test}) {{ case 0: {{ {first} }} case 1: {c}++; break;"
                f" default: {{ {second} }} }}",
                f"if ({a} % 997 == 0) return {b};",
            ][kind]
        )
        if kind in (0, 2):
            names.append(new)
        lines.append(f"sum = sum * 31 + {choice.choice(names[-6:])};")
    return "\n".join(lines)


def main(seed: int) -> None:
    choice = random.Random(seed)
    calls = "\n".join(
        f"unsigned v{n} = halve(v{n - 1} + v{choice.randrange(n)});" for n in range(1, 700)
    )
    print(f"""#include "expect.cuh"
__host__ __device__ unsigned flow(unsigned x) {{
  unsigned sum = 0, y = x * 7 + 3;
  {statements(choice, ["x", "y"], 250, 0)}
  return sum;
}}
__host__ __device__ inline unsigned halve(unsigned x) {{
  if (x & 1) return 3 * x + 1;
  return x / 2;
}}
__host__ __device__ unsigned calls(unsigned v0) {{
  for (unsigned turn = v0 % 3; turn--;) {{
    {calls}
    v0 = v699;
  }}
  return v0;
}}
__global__ void kernel(uint2 *out) {{
  out[threadIdx.x] = {{flow(threadIdx.x), calls(threadIdx.x)}};
}}
int main() {{
  uint2 *out = managed<uint2>(64);
  kernel<<<1, 64>>>(out);
  CUDA_OK(cudaDeviceSynchronize());
  for (unsigned i = 0; i < 64; i++) EXPECT(out[i].x == flow(i) && out[i].y == calls(i));
  return finish();
}}""")


if __name__ == "__main__":
    main(int(sys.argv[1]))
