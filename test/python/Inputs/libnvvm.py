"""libnvvm, through NVIDIA's bindings. The statuses and the messages are the real library's."""

import ctypes

import numpy as np
from cuda import core
from cuda.bindings import driver, nvvm

KERNEL = """
@result = addrspace(1) global float -1.0
declare float @halve(float)
define void @run(float %x) {
  %half = call float @halve(float %x)
  store float %half, float addrspace(1)* @result
  ret void
}
!nvvm.annotations = !{!0, !1}
!0 = !{void (float)* @run, !"kernel", i32 1}
!1 = !{float addrspace(1)* @result, !"managed", i32 1}
"""
LIBRARY = """
define float @halve(float %x) {
  %half = fmul float %x, 0.5
  ret float %half
}
define void @unused() { ret void }
"""


def attempt(step, text, *options):
    """The status, the log and the result."""
    program, status = nvvm.create_program(), "SUCCESS"
    if text:
        nvvm.add_module_to_program(program, text.encode(), len(text), "own.ll")
        nvvm.lazy_add_module_to_program(program, LIBRARY.encode(), len(LIBRARY), "library.ll")
    try:
        step(program, len(options), list(options))
    except nvvm.nvvmError as error:
        status = nvvm.Result(error.status).name
    log = bytearray(nvvm.get_program_log_size(program))
    nvvm.get_program_log(program, log)
    result = bytearray(nvvm.get_compiled_result_size(program))
    nvvm.get_compiled_result(program, result)
    nvvm.destroy_program(program)
    return status, log.decode(), bytes(result)


def expect(status, message, *arguments):
    found, log, _ = attempt(*arguments)
    assert found == status and message in log, (found, log)


assert nvvm.version() == (2, 0) and nvvm.ir_version() == (2, 0, 3, 2)
assert nvvm.get_error_string(nvvm.Result.ERROR_INVALID_IR) == "NVVM_ERROR_INVALID_IR"
verify, build = nvvm.verify_program, nvvm.compile_program
expect("SUCCESS", "", verify, KERNEL, "-g", "-opt=0", "-arch=compute_90a", "-gen-lto")
expect("ERROR_NO_MODULE_IN_PROGRAM", "", build, None)
expect("ERROR_INVALID_IR", "own.ll:1:1", verify, "nonsense")
expect(
    "ERROR_COMPILATION", "reference their own", build, KERNEL.replace("e(float %x", "e(float %half")
)
expect("ERROR_INVALID_IR", "x86_64", verify, 'target triple = "x86_64-linux"')
expect("ERROR_INVALID_OPTION", "-ftz defined more than once", build, KERNEL, "-ftz=0", "-ftz=1")
for option in ("-made-up", "-ftz=2", "-fma", "-arch=sm_80", "-arch=compute_70"):
    expect("ERROR_INVALID_OPTION", f"{option} is an unsupported option", build, KERNEL, option)

device = core.Device()
device.set_current()
tiny = np.finfo(np.float32).smallest_normal
for flushes in (0, 1):
    image = attempt(build, KERNEL, f"-ftz={flushes}", "-fma=0", "-prec-div=0", "-prec-sqrt=0")[2]
    assert b"unused" not in image
    code = core.ObjectCode.from_ptx(image)
    config = core.LaunchConfig(grid=1, block=1)
    core.launch(device.default_stream, config, code.get_kernel("run"), tiny)
    device.sync()
    # The host reads the managed variable in place.
    address = driver.cuLibraryGetManaged(code.handle, b"result")[1]
    assert ctypes.c_float.from_address(int(address)).value == (0 if flushes else tiny / 2)
