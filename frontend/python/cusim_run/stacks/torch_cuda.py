"""torch.cuda, for a CPU build of PyTorch.

PyTorch's own operations end before they return, and so does each of Triton's launches. So streams
and events have nothing to order.
"""

import contextlib
import ctypes
import functools
import sys
import time
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from cusim_run import library

_cusim = library.load()
_cusim.cudaGetErrorString.restype = ctypes.c_char_p

# Those of torch.cuda.get_device_properties, with their numbers in enum cudaDeviceAttr.
_ATTRIBUTES = {
    "max_threads_per_block": 1,
    "shared_memory_per_block": 8,
    "warp_size": 10,
    "clock_rate": 13,
    "multi_processor_count": 16,
    "is_integrated": 18,
    "memory_clock_rate": 36,
    "memory_bus_width": 37,
    "L2_cache_size": 38,
    "max_threads_per_multi_processor": 39,
    "major": 75,
    "minor": 76,
    "shared_memory_per_multiprocessor": 81,
    "regs_per_multiprocessor": 82,
    "is_multi_gpu_board": 84,
    "shared_memory_per_block_optin": 97,
}


def check(error: int) -> None:
    if error:
        raise RuntimeError(f"CUDA error: {_cusim.cudaGetErrorString(error).decode()}")


def _ask(function: Any, *arguments: int) -> int:
    answer = ctypes.c_int()
    check(function(ctypes.byref(answer), *arguments))
    return answer.value


def _refuse(what: str) -> NoReturn:
    raise NotImplementedError(f"cusim has no {what}: PyTorch's own operations run on the CPU")


def _nothing(*arguments: Any, **named: Any) -> None:
    pass


def current_device() -> int:
    return _ask(_cusim.cudaGetDevice)


def device_count() -> int:
    return _ask(_cusim.cudaGetDeviceCount)


def index_of(device: Any) -> int:
    index = torch.device(device).index if isinstance(device, str | torch.device) else device
    index = current_device() if index is None else int(getattr(index, "idx", index))
    if index >= device_count():
        raise RuntimeError(f"CUDA error: invalid device ordinal; try --devices {index + 1}")
    return index


def _exchange_device(device: Any) -> int:
    if (index := index_of(device)) < 0:
        return index
    previous = current_device()
    check(_cusim.cudaSetDevice(index))
    return previous


def synchronize(device: Any = None) -> None:
    with torch.cuda.device(index_of(device)):
        check(_cusim.cudaDeviceSynchronize())


def mem_get_info(device: Any = None) -> tuple[int, int]:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    with torch.cuda.device(index_of(device)):
        check(_cusim.cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total)))
    return free.value, total.value


@functools.cache
def _properties(index: int) -> SimpleNamespace:
    name = ctypes.create_string_buffer(256)
    values = {key: _ask(_cusim.cudaDeviceGetAttribute, n, index) for key, n in _ATTRIBUTES.items()}
    check(_cusim.cuDeviceGetName(name, len(name), index))
    return SimpleNamespace(name=name.value.decode(), total_memory=mem_get_info(index)[1], **values)


class Event:
    def __init__(self, *arguments: Any, **named: Any) -> None:
        self.seconds = 0.0

    def record(self, stream: Any = None) -> None:
        self.seconds = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        return (end.seconds - self.seconds) * 1000

    def query(self) -> bool:
        self.synchronize()
        return True

    def synchronize(self) -> None:
        synchronize()

    wait = _nothing


class Stream(contextlib.nullcontext[None]):
    cuda_stream = 0

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        super().__init__()
        self.device = torch.device("cuda", index_of(device))

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query, synchronize = Event.query, Event.synchronize
    wait_event = wait_stream = _nothing


_default_stream = functools.cache(Stream)


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __call__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator("cpu" if torch.device(device).type == "cuda" else device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch._C.Generator)


def _refuse_caller() -> NoReturn:
    """Whatever else needs the device asks PyTorch to start it first."""
    caller = sys._getframe(1)
    module = caller.f_globals.get("__name__", "")
    if module.startswith("torch."):
        _refuse(f"{module}.{caller.f_code.co_name}")
    _refuse(f'"cuda" device for the call at {caller.f_code.co_filename}:{caller.f_lineno}')


def install() -> None:
    generator = torch.default_generator
    vars(torch.cuda).update(
        is_available=lambda: True,
        is_bf16_supported=lambda including_emulation=True: True,
        is_current_stream_capturing=lambda: False,
        device_count=device_count,
        current_device=current_device,
        set_device=lambda device: _nothing(_exchange_device(device)),
        _exchange_device=_exchange_device,
        _maybe_exchange_device=_exchange_device,
        get_device_properties=lambda device=None: _properties(index_of(device)),
        mem_get_info=mem_get_info,
        synchronize=synchronize,
        Event=Event,
        Stream=Stream,
        stream=contextlib.nullcontext,
        set_stream=_nothing,
        current_stream=lambda device=None: _default_stream(index_of(device)),
        default_stream=lambda device=None: _default_stream(index_of(device)),
        manual_seed=generator.manual_seed,
        manual_seed_all=generator.manual_seed,
        initial_seed=generator.initial_seed,
        get_rng_state=lambda device="cuda": generator.get_state(),
        set_rng_state=lambda new_state, device="cuda": generator.set_state(new_state),
        init=_nothing,
        reset_peak_memory_stats=_nothing,
        CUDAGraph=lambda *_, **__: _refuse("torch.cuda.CUDAGraph"),
        _lazy_init=_refuse_caller,
    )
    vars(torch.cuda.nvtx).update(range_push=_nothing, range_pop=_nothing, mark=_nothing)
    torch.Generator = _AnyGenerator("Generator", (), {})

    # Left alone, it would change no tensor's type, and say nothing.
    enter_autocast = torch.autocast.__enter__
    torch.autocast.__enter__ = lambda self: (
        _refuse('torch.autocast("cuda")')
        if self.device == "cuda" and self._enabled
        else enter_autocast(self)
    )
