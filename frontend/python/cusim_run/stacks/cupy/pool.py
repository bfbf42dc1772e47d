"""Gives each array an allocation of its own, of exactly its size, for --check.

CuPy's pool rounds sizes up and hands memory out again, which hides overruns and uninitialised
reads. It still gets each request, so that its counts, limits and hooks are what they are on a GPU,
but the block that it gives is not used.
"""

import collections
from typing import Any

# cudaFree waits for the device, and so hides races that the pool would leave. So the memory of
# dropped arrays is freed only once there is this much.
_MOST_DROPPED_ARRAYS, _MOST_DROPPED_BYTES = 4096, 256 << 20


class _Dropped:
    def __init__(self) -> None:
        self.memories: collections.deque[Any] = collections.deque()
        self.bytes = 0

    def add(self, memory: Any) -> None:
        self.memories.append(memory)
        self.bytes += memory.size

    def free_if_many(self) -> None:
        if len(self.memories) > _MOST_DROPPED_ARRAYS or self.bytes > _MOST_DROPPED_BYTES:
            self.bytes = 0
            self.memories.clear()


def separate_arrays(cuda: Any) -> None:
    dropped = _Dropped()
    in_graphs = []  # a graph may use these long after its capture has dropped them

    def drop(memory: Any) -> None:
        del memory.block
        dropped.add(memory)

    # Memory frees itself only when its last reference has gone, and `drop` makes another.
    kinds = {
        allocator: type(kind.__name__, (kind,), {"__del__": drop})
        for allocator, kind in [(None, cuda.Memory), (cuda.malloc_managed, cuda.ManagedMemory)]
    }

    class MemoryPool(cuda.MemoryPool):  # type: ignore[misc]
        def __init__(self, allocator: Any = None) -> None:
            super().__init__(allocator)
            self.kind = kinds.get(allocator)

        def malloc(self, size: int) -> Any:
            block = super().malloc(size)
            if not self.kind or not size:
                return block
            is_captured = cuda.get_current_stream().is_capturing()
            if not is_captured:
                dropped.free_if_many()
            memory = self.kind(size)
            memory.block = block
            if is_captured:
                in_graphs.append(memory)
            return cuda.MemoryPointer(memory, 0)

    cuda.MemoryPool = MemoryPool
