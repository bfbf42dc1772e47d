"""Sorts with NumPy, in place of the Thrust that CuPy holds as machine code.

Both sort stably, put NaNs last, and order complex numbers by their real parts first.
"""

import importlib
import math
from collections.abc import Sequence
from typing import Any


def replace_thrust(thrust: Any) -> None:
    cupy: Any = importlib.import_module("cupy")
    numpy: Any = importlib.import_module("numpy")

    def array_at(address: int, shape: Sequence[int], dtype: Any) -> Any:
        size = math.prod(shape) * numpy.dtype(dtype).itemsize
        memory = cupy.cuda.UnownedMemory(address, size, None, cupy.cuda.get_device_id())
        return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0))

    def read_keys(keys: Any, refusal: type[Exception] = NotImplementedError) -> Any:
        if keys.dtype.char not in "?bBhHiIlLqQefdFD":
            raise refusal(f"Sorting arrays with dtype '{keys.dtype}' is not supported")
        if cupy.cuda.get_current_stream().is_capturing():
            raise NotImplementedError("cusim sorts on the host, so a graph cannot capture a sort")
        return keys.get()

    def sort(dtype: Any, data: int, _: int, shape: Sequence[int]) -> None:
        keys = array_at(data, shape, dtype)
        keys.set(numpy.sort(read_keys(keys), kind="stable"))

    def argsort(dtype: Any, indices: int, data: int, _: int, shape: Sequence[int]) -> None:
        keys = read_keys(array_at(data, shape, dtype))
        array_at(indices, shape, numpy.intp).set(numpy.argsort(keys, kind="stable"))

    def lexsort(dtype: Any, indices: int, data: int, key_count: int, length: int) -> None:
        keys = read_keys(array_at(data, (key_count, length), dtype), TypeError)
        array_at(indices, (length,), numpy.intp).set(numpy.lexsort(keys))

    thrust.sort, thrust.argsort, thrust.lexsort = sort, argsort, lexsort
