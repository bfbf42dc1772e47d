"""Uses each part of cuda.core, and the runtime of cuda.bindings, and checks the results."""

import hashlib
import sys
from pathlib import Path

import numpy as np
from cuda import core
from cuda.bindings import nvjitlink, runtime
from cuda.core.utils import FileStreamProgramCache

KERNELS = """
extern "C" __global__ void increment(int *values) { values[threadIdx.x]++; }
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);
extern "C" __global__ void count_to_five(unsigned long long loop, int *count) {
  cudaGraphSetConditional(loop, ++*count < 5);
}
"""

device = core.Device()
device.set_current()
stream = device.create_stream()
module = core.Program(KERNELS, "c++").compile("cubin")
increment = module.get_kernel("increment")
one, four = (core.LaunchConfig(grid=1, block=threads) for threads in (1, 4))
pinned = core.LegacyPinnedMemoryResource().allocate(16)
seen = np.from_dlpack(pinned).view(np.int32)


def memory(configuration):
    kinds = core.PinnedMemoryResource(), core.ManagedMemoryResource()
    for resource in (device.memory_resource, *kinds):
        buffer = resource.allocate(16, stream=stream)
        if resource is kinds[1]:
            buffer.discard(stream=stream)
            buffer.discard_prefetch(device, stream=stream)
        buffer.fill(b"\5\0\0\0", stream=stream)
        core.launch(stream, configuration, increment, buffer)
        buffer.copy_to(pinned, stream=stream)
        stream.record().sync()
        assert list(seen) == [6] * 4
        buffer.close(stream)


def graphs():
    seen[:] = 0
    called = []
    builder = device.create_graph_builder().begin_building()
    core.launch(builder, four, increment, pinned)
    condition = builder.create_condition(default_value=1)
    body = builder.while_loop(condition).begin_building()
    core.launch(body, one, module.get_kernel("count_to_five"), condition, pinned)
    body.end_building()
    builder.callback(lambda: called.append(list(seen)))
    builder.end_building().complete().launch(stream)
    stream.sync()
    assert called == [[5, 1, 1, 1]]


def linking():
    options = core.ProgramOptions(link_time_optimization=True)
    sources = (
        '__device__ int f(int); extern "C" __global__ void k(int *out) { *out = f(3); }',
        "__device__ int f(int x) { return x * 7; }",
    )
    parts = [core.Program(source, "c++", options).compile("ltoir") for source in sources]
    options = core.LinkerOptions(link_time_optimization=True, max_register_count=32)
    linked = core.Linker(*parts, options=options).link("cubin")
    core.launch(stream, one, linked.get_kernel("k"), pinned)
    stream.sync()
    assert seen[0] == 21
    try:
        core.Linker(parts[0], options=options).link("cubin")
        raise AssertionError("f is missing")
    except nvjitlink.nvJitLinkError as error:
        assert "Undefined reference to '_Z1fi'" in str(error)


def runtime_shares_the_context():
    status, pointer = runtime.cudaMalloc(16)
    assert (status, *runtime.cudaMemset(pointer, 0, 16)) == (0, 0)
    core.launch(device.default_stream, four, increment, pointer)
    runtime.cudaMemcpy(seen, pointer, 16, runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost)
    assert list(seen) == [1] * 4
    assert runtime.cudaGetDeviceProperties(0)[1].name.decode() == device.to_system_device().name


def cache_is_apart_from_a_gpus():
    cache = FileStreamProgramCache("cache")
    cache[b"key"] = module
    assert cache[b"key"] == module.code
    digest = hashlib.sha256(b"key").hexdigest()
    assert not list(Path("cache").rglob(f"*{digest[2:]}"))


memory(core.LaunchConfig(grid=1, block=5) if "overrun" in sys.argv else four)
graphs()
linking()
runtime_shares_the_context()
cache_is_apart_from_a_gpus()
