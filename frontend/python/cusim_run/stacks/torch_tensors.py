"""Makes PyTorch's CPU tensors pass for a device's.

Every tensor stays on the CPU, where PyTorch computes with it. But its storage records a *place*:
the index of a device, or HOST. A mode, which sees each call of PyTorch's, answers x.device from
that, hands it on to results, and copies where a GPU would.

A kernel needs a device address. So x.data_ptr() lends the storage to cusim, for the rest of its
life. Nothing is copied, and the address also works from a table of pointers.
"""

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils import _device as default_device

from cusim_run import library
from cusim_run.stacks import torch_cuda

HOST = -1
Tensor = torch.Tensor
_cusim = library.load()
_checks_init = library.is_checking("init")


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)


def _record_of(tensor: Any) -> Any:
    """A dictionary of what is known of its storage, which its views share."""
    try:
        return vars(tensor.untyped_storage() if tensor.is_cpu else tensor)
    except (NotImplementedError, RuntimeError):  # it is sparse, or a wrapper, and has none
        return vars(tensor)


def _named_place(device: Any) -> int | None:
    if isinstance(device, int):
        return device
    if not isinstance(device, str | torch.device):
        return None
    device = torch.device(device)
    return torch_cuda.index_of(device) if device.type == "cuda" else HOST


class _Loan:
    def __init__(self, storage: Any) -> None:
        self.range = storage.data_ptr(), storage.nbytes()
        address = ctypes.c_void_p()
        host, size = ctypes.c_void_p(self.range[0]), ctypes.c_size_t(self.range[1])
        torch_cuda.check(_cusim.cusimLendMemory(ctypes.byref(address), host, size))
        self.shift = (address.value or 0) - self.range[0]
        weakref.finalize(self, _cusim.cudaFree, address).atexit = False


def _device_address(tensor: Any) -> int:
    if not (address := tensor.data_ptr()):
        return 0
    storage = tensor.untyped_storage()
    loan = vars(storage).get("cusim_loan")
    if not loan or loan.range != (storage.data_ptr(), storage.nbytes()):  # resize_ moves it
        loan = storage.cusim_loan = _Loan(storage)
    return int(address + loan.shift)


def _in_single_precision(function: Any, dtype: Any, *arguments: Any, **named: Any) -> Any:
    def widen(value: Any) -> Any:
        return value.float() if isinstance(value, Tensor) else value

    return function(*map(widen, arguments), **{key: widen(named[key]) for key in named}).to(dtype)


# What a tensor in a device's place answers.
_ANSWERS: dict[Any, Callable[[Any, int], Any]] = {
    Tensor.device.__get__: lambda _, place: torch.device("cuda", place),
    Tensor.is_cuda.__get__: lambda *_: True,
    Tensor.is_cpu.__get__: lambda *_: False,
    Tensor.get_device: lambda _, place: place,
    Tensor.data_ptr: lambda tensor, _: _device_address(tensor),
    Tensor.record_stream: lambda *_: None,
}
# On 16-bit floats, the CPU adds up these in 16 bits, or very slowly. A GPU adds them in 32.
_SUMS = {
    *(getattr(owner, name) for owner in (torch, Tensor) for name in ("matmul", "mm", "bmm")),
    Tensor.__matmul__,
    torch.layer_norm,
    torch.nn.functional.layer_norm,
    torch.nn.functional.linear,
}
_EMPTY = {torch.empty, torch.empty_like, torch.empty_strided, Tensor.new_empty}
# These give back what is already on the CPU, where a move to or from a device must copy it.
_MOVES = {Tensor.to, Tensor.cpu, Tensor.type_as, torch.as_tensor, torch.asarray}


class Places(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, unknown: int = HOST) -> None:
        """`unknown` is the place of a tensor that was made out of the mode's sight."""
        super().__init__()
        self.unknown = unknown

    def place_of(self, tensor: Any) -> int:
        return int(_record_of(tensor).setdefault("cusim_place", self.unknown))

    def take_target(self, function: Any, arguments: list[Any], named: dict[str, Any]) -> int | None:
        """The place that a call asks for, if any. A device gives way to the CPU in the call."""
        if function is Tensor.cpu:
            return HOST
        if function in (Tensor.to, Tensor.type_as) and len(arguments) > 1:
            if isinstance(arguments[1], Tensor):
                return self.place_of(arguments[1])
            if (place := _named_place(arguments[1])) is not None:
                arguments[1] = arguments[1] if place == HOST else "cpu"
                return place
        device = named.get("device")
        if device is None and function in default_device._device_constructors():
            device = default_device.CURRENT_DEVICE
        if (place := _named_place(device)) not in (None, HOST):
            named["device"] = "cpu"
        return place

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        arguments, named = list(args), dict(kwargs or {})
        if function in _ANSWERS and (place := self.place_of(args[0])) != HOST:
            return _ANSWERS[function](args[0], place)
        if function is torch._C._nn._parse_to:  # Module.to asks it what its arguments mean
            return function(*arguments, **named)
        if function is Tensor.cuda:
            device = arguments[1] if len(arguments) > 1 else named.get("device")
            function, arguments[1:], named["device"] = Tensor.to, [], torch_cuda.index_of(device)
        if function is Tensor.pin_memory:
            function = Tensor.clone
        named.pop("pin_memory", None)
        target = self.take_target(function, arguments, named)
        inputs = list(_tensors_in([arguments, *named.values()]))
        highest = max(map(self.place_of, inputs), default=HOST)
        place = highest if target is None else target
        if function in _SUMS and place != HOST and named.get("out") is None:
            dtypes = {each.dtype for each in inputs}
            if dtypes in ({torch.half}, {torch.bfloat16}):
                function = functools.partial(_in_single_precision, function, *dtypes)

        result = function(*arguments, **named)
        if target is not None and function in _MOVES and result.is_cpu:
            is_numpys = not inputs and target != HOST
            if is_numpys or _record_of(result).get("cusim_place", target) != target:
                result = result.clone()
        for tensor in _tensors_in(result):
            _record_of(tensor).setdefault("cusim_place", place if tensor.is_cpu else HOST)
        if _checks_init and function in _EMPTY and place != HOST and "out" not in named:
            storage = result.untyped_storage()
            _cusim.cusimMarkUnwritten(
                ctypes.c_void_p(storage.data_ptr()), ctypes.c_size_t(storage.nbytes())
            )
        return result


class Launching(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """While a kernel is launched, the host's tensors have device addresses too."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if function is not Tensor.data_ptr:
            return function(*args, **kwargs or {})
        with torch._C.DisableTorchFunction():
            return _device_address(args[0])


def _restore(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    storage.cusim_place = torch_cuda.index_of(location)
    return storage


def install() -> None:
    # A mode is off while it handles a call, such as backward(), and belongs to one thread.
    run_backward = torch.autograd._engine_run_backward
    run_thread = vars(threading.Thread)["_bootstrap_inner"]

    def run_backward_with_places(outputs: Any, *arguments: Any, **named: Any) -> Any:
        with Places(max(map(Places().place_of, _tensors_in(outputs)), default=HOST)):
            return run_backward(outputs, *arguments, **named)

    def run_thread_with_places(thread: threading.Thread) -> None:
        with Places():
            run_thread(thread)

    torch.autograd._engine_run_backward = run_backward_with_places
    threading.Thread._bootstrap_inner = run_thread_with_places  # type: ignore[attr-defined]
    torch.serialization.register_package(1, lambda _: None, _restore)  # for torch.load
    Places().__enter__()
