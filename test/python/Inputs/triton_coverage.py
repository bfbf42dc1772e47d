"""A program of Triton's is four warps, so each of its lines counts 128 threads."""

import torch
import triton
import triton.language as tl


@triton.jit
def halve(x):  # = 384, halve 384
    return x * 0.5  # = 384


@triton.jit
def never(out):  # = 0, never 0
    tl.store(out, 1.0)  # = 0


@triton.jit
def rows(values, out, steps, width: tl.constexpr):  # = 384, rows 384
    row = tl.program_id(0)  # = 384
    x = tl.load(values + row * width + tl.arange(0, width))  # = 384
    if row == 1:  # = 384 [128 256]
        x = x + 1  # = 128
    if row > 7:  # = 384 [0 384]
        x = x * 3  # = 0
    for _ in range(steps):  # = 2304 [1920 384]
        x = x * x  # = 1920
    tl.store(out + row, tl.sum(halve(x)))  # = 384


values, out = torch.ones(3, 128, device="cuda"), torch.zeros(3, device="cuda")
rows[(3,)](values, out, 5, 128)
assert out.tolist() == [64, 64 * 2.0**32, 64]
