"""Five everyday Triton kernels, with PyTorch's answers. test/python/triton.test checks them.

As a script it prints each one's CPU time: under cusim-run, or with TRITON_INTERPRET=1.
"""

import os
import sys
import time

import torch
import triton
import triton.language as tl

DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") else "cuda"


@triton.jit
def add_blocks(left, right, total, count, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < count
    tl.store(total + index, tl.load(left + index, inside) + tl.load(right + index, inside), inside)


def add(left, right):
    total = torch.empty_like(left)
    add_blocks[(triton.cdiv(left.numel(), 1024),)](left, right, total, left.numel(), BLOCK=1024)
    return total


@triton.jit
def softmax_rows(scores, shares, rows, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    inside = column < width
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        score = tl.load(scores + row * width + column, inside, other=-float("inf"))
        weight = tl.exp(score - tl.max(score, 0))
        tl.store(shares + row * width + column, weight / tl.sum(weight, 0), inside)


def softmax(scores):
    rows, width = scores.shape
    shares = torch.empty_like(scores)
    block = triton.next_power_of_2(width)
    softmax_rows[(min(rows, 216),)](scores, shares, rows, width, BLOCK=block, num_warps=8)
    return shares


@triton.jit
def multiply_tiles(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)
    depth = tl.arange(0, DEPTH)
    a_tile = a + (row % m)[:, None] * k + depth[None, :]
    b_tile = b + depth[:, None] * n + (column % n)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(tl.cdiv(k, DEPTH)):
        inside = depth < k - step * DEPTH
        left = tl.load(a_tile, inside[None, :], other=0.0)
        right = tl.load(b_tile, inside[:, None], other=0.0)
        total = tl.dot(left, right, total)
        a_tile += DEPTH
        b_tile += DEPTH * n
    inside = (row < m)[:, None] & (column < n)[None, :]
    tl.store(c + row[:, None] * n + column[None, :], total, inside)


def matmul(a, b, dtype=None):
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, dtype=dtype or a.dtype, device=a.device)
    multiply_tiles[triton.cdiv(m, 64), triton.cdiv(n, 64)](a, b, c, m, n, k, TILE=64, DEPTH=32)
    return c


@triton.jit
def normalise_row(x, gain, bias, y, means, scales, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    column = tl.arange(0, BLOCK)
    inside = column < width
    value = tl.load(x + row * width + column, inside, other=0.0).to(tl.float32)
    mean = tl.sum(value, 0) / width
    centred = tl.where(inside, value - mean, 0.0)
    scale = 1 / tl.sqrt(tl.sum(centred * centred, 0) / width + 1e-5)
    tl.store(means + row, mean)
    tl.store(scales + row, scale)
    result = centred * scale * tl.load(gain + column, inside) + tl.load(bias + column, inside)
    tl.store(y + row * width + column, result, inside)


@triton.jit
def normalise_row_backward(
    x, gain, means, scales, dy, dx, sums, locks, width, GROUPS: tl.constexpr, BLOCK: tl.constexpr
):
    """Each group of rows adds up its share of the gain's and the bias's gradients, under a lock."""
    row = tl.program_id(0)
    column = tl.arange(0, BLOCK)
    inside = column < width
    scale = tl.load(scales + row)
    value = tl.load(x + row * width + column, inside, other=0.0).to(tl.float32)
    normal = tl.where(inside, (value - tl.load(means + row)) * scale, 0.0)
    slope = tl.load(dy + row * width + column, inside, other=0.0).to(tl.float32)
    gained = slope * tl.load(gain + column, inside, other=0.0)
    common = normal * tl.sum(normal * gained, 0) + tl.sum(gained, 0)
    tl.store(dx + row * width + column, (gained - common / width) * scale, inside)

    lock = locks + 2 * (row % GROUPS)
    started = lock + 1
    shares = sums + row % GROUPS * 2 * width + column
    of_gain = slope * normal
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    if tl.load(started) == 0:
        tl.atomic_xchg(started, 1)
    else:
        of_gain += tl.load(shares, inside)
        slope += tl.load(shares + width, inside)
    tl.store(shares, of_gain, inside)
    tl.store(shares + width, slope, inside)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(context, x, gain, bias):
        rows, width = x.shape
        y = torch.empty_like(x)
        means, scales = torch.empty(2, rows, device=x.device)
        block = triton.next_power_of_2(width)
        normalise_row[(rows,)](x, gain, bias, y, means, scales, width, BLOCK=block)
        context.save_for_backward(x, gain, means, scales)
        return y

    @staticmethod
    def backward(context, dy):
        rows, width = dy.shape
        groups, block = 16, triton.next_power_of_2(width)
        dx = torch.empty_like(dy)
        sums = torch.zeros(groups, 2, width, device=DEVICE)
        locks = torch.zeros(groups, 2, dtype=torch.int32, device=dy.device)
        normalise_row_backward[(rows,)](
            *context.saved_tensors, dy, dx, sums, locks, width, GROUPS=groups, BLOCK=block
        )
        return dx, *sums.sum(0).to(dy.dtype)


@triton.jit
def head_rows(first, COUNT: tl.constexpr, length, WIDTH: tl.constexpr):
    """The numbers of some rows of this program's head, and the offsets of their elements."""
    row = tl.program_id(1) * length + first + tl.arange(0, COUNT)
    return row, row[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]


@triton.jit
def causal_scores(query, key, query_row, key_row, scale):
    """For powers of two."""
    score = tl.dot(query, tl.trans(key)) * (scale * 1.44269504)
    return tl.where(query_row[:, None] >= key_row[None, :], score, -1e6)


@triton.jit
def attend(q, k, v, out, logs, length, scale, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    first = tl.program_id(0) * BLOCK
    row, own = head_rows(first, BLOCK, length, WIDTH)
    query = tl.load(q + own)
    top = tl.full((BLOCK,), -float("inf"), tl.float32)
    mass = tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, first + BLOCK, BLOCK // 2):
        key_row, others = head_rows(start, BLOCK // 2, length, WIDTH)
        score = causal_scores(query, tl.load(k + others), row, key_row, scale)
        new_top = tl.maximum(top, tl.max(score, 1))
        weight = tl.exp2(score - new_top[:, None])
        decay = tl.exp2(top - new_top)
        mass = mass * decay + tl.sum(weight, 1)
        total = tl.dot(weight.to(query.dtype), tl.load(v + others), total * decay[:, None])
        top = new_top
    tl.store(out + own, total / mass[:, None])
    tl.store(logs + row, top + tl.log2(mass))


@triton.jit
def weights_and_slopes(query, key, value, slope, logs, drifts, row, key_row, scale):
    score = causal_scores(query, key, row, key_row, scale)
    weight = tl.exp2(score - tl.load(logs + row)[:, None])
    of_score = weight * (tl.dot(slope, tl.trans(value)) - tl.load(drifts + row)[:, None]) * scale
    return weight.to(query.dtype), of_score.to(query.dtype)


@triton.jit
def attend_backward(
    q, k, v, dout, logs, drifts, dq, dk, dv, length, scale, WIDTH: tl.constexpr, BLOCK: tl.constexpr
):
    """A program has a block of keys and values, and then the same block of queries."""
    first = tl.program_id(0) * BLOCK
    own_row, own = head_rows(first, BLOCK, length, WIDTH)
    key, value = tl.load(k + own), tl.load(v + own)
    of_key = tl.zeros((BLOCK, WIDTH), tl.float32)
    of_value = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(first, length, BLOCK // 2):
        row, others = head_rows(start, BLOCK // 2, length, WIDTH)
        queries, slopes = tl.load(q + others), tl.load(dout + others)
        weight, of_score = weights_and_slopes(
            queries, key, value, slopes, logs, drifts, row, own_row, scale
        )
        of_value = tl.dot(tl.trans(weight), slopes, of_value)
        of_key = tl.dot(tl.trans(of_score), queries, of_key)
    tl.store(dk + own, of_key)
    tl.store(dv + own, of_value)

    query, slope = tl.load(q + own), tl.load(dout + own)
    of_query = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, first + BLOCK, BLOCK // 2):
        row, others = head_rows(start, BLOCK // 2, length, WIDTH)
        keys = tl.load(k + others)
        _, of_score = weights_and_slopes(
            query, keys, tl.load(v + others), slope, logs, drifts, own_row, row, scale
        )
        of_query = tl.dot(of_score, keys, of_query)
    tl.store(dq + own, of_query)


class CausalAttention(torch.autograd.Function):
    @staticmethod
    def forward(context, q, k, v):
        heads, length, width = q.shape
        out, logs = torch.empty_like(q), torch.empty(heads, length, device=q.device)
        attend[length // 64, heads](q, k, v, out, logs, length, width**-0.5, width, BLOCK=64)
        context.save_for_backward(q, k, v, out, logs)
        return out

    @staticmethod
    def backward(context, dout):
        q, k, v, out, logs = context.saved_tensors
        heads, length, width = q.shape
        drifts = (out.float() * dout).sum(2)
        gradients = tuple(torch.empty_like(q) for _ in range(3))
        attend_backward[length // 64, heads](
            q, k, v, dout, logs, drifts, *gradients, length, width**-0.5, width, BLOCK=64
        )
        return gradients


def torch_layer_norm(x, gain, bias):
    return torch.nn.functional.layer_norm(x, gain.shape, gain, bias)


def torch_attention(q, k, v):
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)


# Each has our function, PyTorch's, the type of its inputs, and whether it has a backward pass.
KERNELS = {
    "add": (add, torch.add, torch.float32, False),
    "softmax": (softmax, lambda x: x.softmax(1), torch.float32, False),
    "matmul": (matmul, torch.matmul, torch.float16, False),
    "layer_norm": (LayerNorm.apply, torch_layer_norm, torch.float16, True),
    "attention": (CausalAttention.apply, torch_attention, torch.float16, True),
}

# The first three are those with which Triton's tutorials check their results. The others are a
# small transformer's: 1,024 features, and heads of 64.
TYPICAL_SHAPES = {
    "add": [(98432,)] * 2,
    "softmax": [(1823, 781)],
    "matmul": [(512, 512)] * 2,
    "layer_norm": [(512, 1024), (1024,), (1024,)],
    "attention": [(2, 512, 64)] * 3,
}


def results_of(function, inputs, backward):
    inputs = [each.detach().requires_grad_(backward) for each in inputs]
    result = function(*inputs)
    if not backward:
        return [result]
    return [result, *torch.autograd.grad(result, inputs, inputs[0].detach().flip(0))]


def check(name, shapes):
    """Compares a kernel's results with PyTorch's in double precision. Returns its CPU time."""
    ours, theirs, dtype, backward = KERNELS[name]
    torch.manual_seed(0)
    inputs = [torch.randn(shape, device=DEVICE).to(dtype) for shape in shapes]
    start = time.process_time()
    results = results_of(ours, inputs, backward)
    seconds = time.process_time() - start
    exact = results_of(theirs, [each.double() for each in inputs], backward)
    tolerance = 1e-6 if dtype == torch.float32 else 5e-3
    for result, expected in zip(results, exact, strict=True):
        torch.testing.assert_close(result.double(), expected, atol=tolerance, rtol=tolerance)
    return seconds


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or KERNELS:
        check(name, TYPICAL_SHAPES[name])  # which compiles it
        print(f"{name}={check(name, TYPICAL_SHAPES[name]):.6f}", flush=True)
