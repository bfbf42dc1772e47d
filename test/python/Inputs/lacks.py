"""Asks for something that cusim lacks, by each way that reaches it."""

import ctypes

from cuda.bindings import driver, runtime
from cuda.core import CUDAError, Device, Program

cusim = ctypes.CDLL("libcuda.so.1")
handle = ctypes.c_void_p()


def show(status, *_):
    print(int(status), runtime.cudaGetErrorString(runtime.cudaError_t(801))[1].decode())


Device().set_current()
try:
    print(Device().resources.sm)
except CUDAError as error:
    print("cuda.core:", error)
try:
    Program(".version 8.0\n.target sm_80\n", "ptx").compile("cubin")
except Exception as error:
    print("linker:", *str(error).split())

show(*runtime.cudaIpcGetMemHandle(runtime.cudaMalloc(4)[1]))
shape = driver.CUDA_ARRAY_DESCRIPTOR()
shape.Width, shape.NumChannels, shape.Format = 4, 1, driver.CUarray_format.CU_AD_FORMAT_NV12
show(*driver.cuArrayCreate(shape))
channels = runtime.cudaChannelFormatDesc()
channels.f = runtime.cudaChannelFormatKind.cudaChannelFormatKindNV12
show(*runtime.cudaMallocArray(channels, 4, 4, 0))
show(cusim.cuGetExportTable(ctypes.byref(handle), bytes(16)))
show(ctypes.CDLL("./libforeign.so").launch_foreign())
show(*driver.cuModuleLoadData(b"CUSIMBC1\4" + bytes(7) + b"not IR at all"))

# Each host library has a status of its own.
show(cusim.curandCreateGenerator(ctypes.byref(handle), 200))
cusim.cublasCreate_v2(ctypes.byref(handle))
one, sizes = ctypes.byref(ctypes.c_float(1)), [ctypes.c_int64(n) for n in (2**31, 1)]
show(cusim.cublasSgemv_v2_64(handle, 0, *sizes, one, 0, sizes[0], 0, sizes[1], one, 0, sizes[1]))
for name in ("cublasInit", "cudnnCreate", "cusolverMgCreate", "ncclGetUniqueId"):
    show(cusim[name](ctypes.byref(handle)))
cusim.ncclGetErrorString.restype = ctypes.c_char_p
print(cusim.ncclGetErrorString(5))
