"""Correct Triton code. It gives PyTorch's answers, and has no findings."""

import pytest
import torch
import triton
import triton.language as tl
import triton_kernels
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor

IS_HOPPER = torch.cuda.get_device_capability() == (9, 0)
# Ragged, so that the masks matter.
SHAPES = {
    "add": [(3000,)] * 2,
    "softmax": [(5, 77)],
    "matmul": [(70, 80), (80, 96)],
    "layer_norm": [(40, 200), (200,), (200,)],
    "attention": [(2, 128, 32)] * 3,
}


@pytest.mark.parametrize("name", SHAPES)
def test_everyday_kernel(name):
    triton_kernels.check(name, SHAPES[name])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e5m2][: 1 + IS_HOPPER])
def test_narrow_product_is_exact(dtype):
    a, b = torch.randint(-4, 5, (2, 64, 64), device="cuda").float()
    assert triton_kernels.matmul(a.to(dtype), b.to(dtype), torch.float32).equal(a @ b)


@triton.jit
def narrow_each(wide, narrow):
    index = tl.arange(0, 1024)
    tl.store(narrow + index, tl.load(wide + index).to(narrow.dtype.element_ty))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn][: 1 + IS_HOPPER])
def test_narrowing_rounds_to_nearest_even(dtype):
    wide = torch.arange(-512, 512, device="cuda") * 0.515625
    narrow = torch.empty(1024, dtype=dtype, device="cuda")
    narrow_each[(1,)](wide, narrow)
    assert narrow.float().equal(wide.to(dtype).float())


@triton.jit
def square_less_one(x):
    value = tl.load(x)
    tl.store(x, value * value - 1)


@pytest.mark.parametrize("fuses", [False, True])
def test_fusion_follows_the_option(fuses):
    x = torch.tensor([1 + 2**-13], device="cuda")
    square_less_one[(1,)](x, enable_fp_fusion=fuses)
    assert x.item() == 2**-12 + fuses * 2**-26


@triton.jit
def power_and_square(x):
    tl.store(x, libdevice.exp2(tl.load(x)))
    tl.store(x + 1, tl.load(x + 1) * tl.load(x + 1))


@pytest.mark.parametrize("flushes", [False, True])
def test_only_libdevice_flushes_denormals(flushes):
    x = torch.tensor([-127, 2**-70], device="cuda")
    power_and_square[(1,)](x, enable_reflect_ftz=flushes)
    assert x.tolist() == [0 if flushes else 2**-127, 2**-140]


@triton.jit
def update_in_place(small, rows, counts, best, n):
    """Every block here is smaller than the program, so spare threads load copies."""
    index = tl.arange(0, 16)
    tl.store(small + index, tl.load(small + index) + 1)
    for step in range(n):
        row = tl.load(rows + index, index < 12, other=0.0)
        tl.store(rows + index, row - tl.max(row), index < 12)
        count = tl.load(counts + index)
        tl.store(counts + index, count + tl.sum(count))
        if tl.load(best) < step:
            tl.store(best, step)


def test_small_blocks_in_place():
    small, rows = torch.zeros(16), torch.arange(12.0).cuda()  # the host's tensors will do too
    counts, best = torch.ones(16, dtype=torch.int32).cuda(), torch.zeros(1).int().cuda()
    update_in_place[(1,)](small, rows, counts, best, 3)
    assert small.eq(1).all() and rows.equal(torch.arange(-11.0, 1).cuda())
    assert counts.eq(17**3).all() and best.item() == 2


@triton.jit
def sine_through_table(table):
    values = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32)) + tl.arange(0, 128)
    tl.store(values, libdevice.sin(tl.load(values)))


def test_pointers_in_a_tensor():
    tensors = [torch.rand(128, device="cuda") for _ in range(3)]
    expected = [each.sin() for each in tensors]
    sine_through_table[(3,)](torch.tensor([each.data_ptr() for each in tensors], device="cuda"))
    torch.testing.assert_close(tensors, expected)


@triton.jit
def transpose_tiles(source, target, rows):
    out = tl.make_tensor_descriptor(target, [32, rows], [rows, 1], [32, 32])
    first = tl.program_id(0) * 32
    out.store([0, first], source.load([first, 0]).T)


def test_descriptors_from_host_and_device():
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    source, target = torch.randn(48, 32, device="cuda"), torch.empty(32, 48, device="cuda")
    transpose_tiles[(2,)](TensorDescriptor.from_tensor(source, [32, 32]), target, 48)
    assert target.equal(source.T)


@triton.autotune([triton.Config({"STAGES": n}) for n in (64, 2, 3)], key=[])
@triton.jit
def count_runs(runs, x, total, n, STAGES: tl.constexpr):
    tl.atomic_add(runs, 1)
    index = tl.arange(0, 2048)
    summed = tl.zeros((2048,), tl.float32)
    for row in tl.range(n, num_stages=STAGES):
        summed += tl.load(x + row * 2048 + index)
    tl.store(total + index, summed)


def test_autotuner_runs_each_configuration_that_fits_once():
    runs, x = torch.zeros(1, device="cuda"), torch.ones(3, 2048, device="cuda")
    count_runs[(1,)](runs, x, x[2], 2)
    assert runs.item() == 2 + 1 and count_runs.best_config.kwargs == {"STAGES": 2}
    assert x[2].eq(2).all()


def test_benchmarks_run_once():
    runs = []
    assert triton.testing.do_bench(lambda: runs.append(1), rep=500) > 0
    assert len(triton.testing.do_bench_cudagraph(lambda: runs.append(2), quantiles=[0.5, 1])) == 2
    assert runs == [1, 2]


def test_tensor_that_grows():
    x = torch.ones(4, device="cuda")
    triton_kernels.add(x, x)
    x.resize_(3000).fill_(2)
    assert triton_kernels.add(x, x).eq(4).all()


def test_tensor_that_is_partly_written():
    x = torch.empty(6000, device="cuda")
    x[:3000] = 1
    assert triton_kernels.add(x[:3000], x[:3000]).eq(2).all()
    x[3000:] = 2
    assert triton_kernels.add(x[:3000], x[3000:]).eq(3).all()
