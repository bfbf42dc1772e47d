"""PyTorch's "cuda" device answers as on a machine with two GPUs."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import torch
import triton

DEVICE = triton.runtime.driver.active.get_active_torch_device()


def test_each_spelling():
    host = torch.ones(2)
    made = [torch.ones(2, device=name) for name in ("cuda", "cuda:0", 0, torch.device("cuda"))]
    moved = [host.cuda(), host.cuda(0), host.to("cuda"), host.to(0), host.to(device=DEVICE)]
    like = [host.to(made[0]), host.type_as(made[0]), torch.as_tensor(host, device="cuda")]
    assert torch.device("cuda:0") == DEVICE and host.device.type == "cpu" and not host.is_cuda
    for x in made + moved + like:
        assert x.is_cuda and x.device == DEVICE and x.get_device() == 0 and not x.cpu().is_cuda


def test_results_follow_their_inputs():
    x = torch.rand(2, 3, device="cuda")
    for y in (2 * x, x[0], x.max(0).indices, torch.cat([x, x]), x.new_zeros(1), copy.deepcopy(x)):
        assert y.is_cuda
    assert not torch.empty_like(x, device="cpu").is_cuda and x.to("meta").is_meta
    assert not torch.from_numpy(numpy.ones((2, 3))).copy_(x).is_cuda


def test_only_a_move_copies():
    array = numpy.zeros(2)
    host = torch.from_numpy(array)
    x, y = host.cuda(), torch.as_tensor(array, device="cuda")
    back = x.cpu()
    x += 1
    y += 1
    assert not array.any() and not back.any()
    assert x.cuda() is x and x.to(DEVICE) is x and host.cpu() is host


def test_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda and not torch.ones(1, device="cpu").is_cuda
    torch.set_default_device("cuda")
    assert torch.nn.Linear(1, 1).weight.is_cuda and torch.get_default_device() == DEVICE
    torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return 2 * x

    @staticmethod
    def backward(context, slope):
        assert slope.is_cuda and not torch.ones(1).is_cuda
        return slope * torch.full((1,), 2, device="cuda")


@pytest.mark.parametrize("move", [lambda m: m.cuda(), lambda m: m.to(device="cuda")])
def test_training(move):
    model = move(torch.nn.Linear(1, 1, bias=False))
    before = model.weight.item()
    Double.apply(model(torch.ones(1).cuda())).sum().backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    assert model.weight.grad.is_cuda and model.weight.item() == pytest.approx(before - 2)
    assert not model.cpu().weight.is_cuda


def test_layer_norm_adds_in_floats():
    gain, bias = torch.ones(2, 2, dtype=torch.half, device="cuda").unbind()
    x = torch.ones(4096, 2).to(gain)
    torch.nn.functional.layer_norm(x, [2], gain, bias.requires_grad_()).sum().backward()
    assert bias.grad.tolist() == [4096, 4096]  # a sum of halves stops at 2048


def test_seeds():
    def draw(generator=None):
        return torch.rand(4, device="cuda", generator=generator)

    generator = torch.Generator(device="cuda")
    assert isinstance(generator, torch.Generator | None)
    assert draw(generator.manual_seed(1)).equal(draw(generator.manual_seed(1)))
    torch.cuda.manual_seed(2)
    first = draw()
    torch.cuda.manual_seed_all(2)
    assert draw().equal(first)


def test_threads_and_files():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(lambda: torch.ones(1, device="cuda").is_cuda).result()
    torch.save(torch.ones(1, pin_memory=True), file := io.BytesIO())
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cuda").is_cuda


def test_devices():
    assert torch.cuda.is_available() and torch.cuda.device_count() == 2
    properties = torch.cuda.get_device_properties(DEVICE)
    assert (properties.major, properties.minor) == torch.cuda.get_device_capability() == (8, 0)
    assert properties.name == torch.cuda.get_device_name() and properties.warp_size == 32
    with torch.cuda.device(1):
        assert torch.cuda.current_device() == torch.ones(1).cuda().device.index == 1
    assert torch.cuda.current_device() == 0
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.ones(1, device="cuda:2")


def test_streams_and_events():
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        start.record()
        end.record(stream)
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    assert stream.query() and start.elapsed_time(end) >= 0


def test_what_is_missing_is_named():
    with pytest.raises(NotImplementedError, match="CUDAGraph"):
        torch.cuda.CUDAGraph()
    with pytest.raises(NotImplementedError, match="autocast"), torch.autocast("cuda"):
        pass
    with pytest.raises(NotImplementedError, match="set_sync_debug_mode"):
        torch.cuda.set_sync_debug_mode(1)
