"""Kernels that are wrong if the argument is 1, and right if it is 0."""

import sys

import torch
import triton
import triton.language as tl

WRONG = tl.constexpr(sys.argv[1] == "1")


@triton.jit
def wrong_mask(source, target, n):
    index = tl.program_id(0) * 128 + tl.arange(0, 128)
    # CHECK:      triton_faults.py:[[@LINE+2]]:{{.*}} reads source[1000], past the end {{.*}} [out-of-bounds]
    # CHECK:      help: check the mask
    value = tl.load(source + index, index < n + WRONG)
    tl.store(target + index, value, index < n)


@triton.jit
def add_up(values, totals):
    value = tl.load(values + tl.program_id(0))
    if WRONG:
        # CHECK:  triton_faults.py:[[@LINE+2]]:{{.*}} totals[3], which {{.*}} of block (0,0,0) {{.*}} [data-race]
        # CHECK:  help: each block is a program
        tl.store(totals + 3, tl.load(totals + 3) + value)
    else:
        tl.atomic_add(totals + 3, value)


@triton.jit
def take_ticket(counter, tickets):
    """Every thread uses the old count, so none of them is spare."""
    ticket = tl.load(counter)
    if not WRONG:
        tl.debug_barrier()
    # CHECK:      triton_faults.py:[[@LINE+2]]:{{.*}} writes counter[0], {{.*}} [data-race]
    # CHECK:      help: {{.*}}tl.debug_barrier()
    tl.store(counter, ticket + 1)
    tl.store(tickets + tl.arange(0, 128), ticket)


@triton.jit
def count_bins(bins, counts):
    place = counts + tl.load(bins + tl.arange(0, 16))
    if WRONG:
        # CHECK:  triton_faults.py:[[@LINE+1]]:{{.*}} error: {{.*}} counts[{{[0-7]}}], {{.*}} [data-race]
        tl.store(place, tl.load(place) + 1)
    else:
        tl.atomic_add(place, 1)


@triton.jit
def accumulate(total):
    index = tl.arange(0, 128)
    # CHECK:      triton_faults.py:[[@LINE+1]]:{{.*}} from total[0] [uninitialized]
    tl.store(total + index, tl.load(total + index) + 1)


@triton.jit
def follow(table):
    # CHECK:      triton_faults.py:[[@LINE+1]]:{{.*}} [use-after-free]
    tl.store(tl.load(table).to(tl.pointer_type(tl.float32)), 1.0)


@triton.jit
def insist(n):
    tl.device_print("n is", n)
    # ASSERT:     triton_faults.py:[[@LINE+1]]:5: {{.*}}n is too large{{.*}} [assert]
    tl.device_assert(n < 3, "n is too large")


torch.set_default_device("cuda")
# The view's elements count from its own start. Its storage ends where it does.
wrong_mask[(8,)](torch.ones(1024)[24:], torch.ones(1000), 1000)
add_up[(2,)](torch.ones(2), torch.zeros(4))
take_ticket[(1,)](torch.zeros(1), torch.zeros(128))
count_bins[(1,)](torch.arange(16) // 2, torch.zeros(8))
accumulate[(1,)](torch.empty(128) if WRONG else torch.zeros(128))
target = torch.ones(1)
table = torch.tensor([target.data_ptr()])
if WRONG:
    del target
# CHECK:          triton_faults.py:[[@LINE+1]]: note: the kernel is launched from here
follow[(1,)](table)
try:
    insist[(1,)](2 + WRONG.value, debug=True, num_warps=1)
except RuntimeError as error:
    # OUTPUT:     caught: CUDA error: device-side assert triggered
    print("caught:", error)
