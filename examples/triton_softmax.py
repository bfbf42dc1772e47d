"""A softmax of each row, whose store has lost its mask. Run it with --check."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(scores, shares, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    index = tl.program_id(0) * width + column
    score = tl.load(scores + index, mask=column < width, other=-float("inf"))
    weight = tl.exp(score - tl.max(score))
    tl.store(shares + index, weight / tl.sum(weight))  # needs mask=column < width


scores = torch.randn(8, 100, device="cuda")
shares = torch.empty_like(scores)
softmax[(8,)](scores, shares, 100, BLOCK=128)
print("agrees with PyTorch:", torch.allclose(shares, scores.softmax(1)))
