; Intrinsics that CUDA's headers do not use, but clang's builtins and other compilers do. Each value
; is worked out by hand, as lane 5 sees it. A wrong one traps.
; RUN: %cusim-run %s --kernel intrinsics --grid 1 --block 32 --arg 'i32[2]=7,9' --print 0 | FileCheck %s
; RUN: %cusim-run %s --kernel intrinsics --grid 1 --block 32 --arg 'i32[2]=7,9' --print 0 --reference | FileCheck %s
; CHECK: 39{{[ ,]+}}9
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x i32] undef, align 16
@barrier = internal addrspace(3) global i64 undef, align 8

define void @expect(i32 %actual, i32 %expected) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %watched = icmp eq i32 %lane, 5
  %differs = icmp ne i32 %actual, %expected
  %wrong = and i1 %watched, %differs
  br i1 %wrong, label %fail, label %done
fail:
  call void @llvm.trap()
  unreachable
done:
  ret void
}

define void @expect_true(i1 %holds) {
  %number = zext i1 %holds to i32
  call void @expect(i32 %number, i32 1)
  ret void
}

define void @expect_halves(<2 x half> %actual, <2 x half> %expected) {
  %actual_bits = bitcast <2 x half> %actual to i32
  %expected_bits = bitcast <2 x half> %expected to i32
  call void @expect(i32 %actual_bits, i32 %expected_bits)
  ret void
}

define void @integers() {
  %left = call i32 @llvm.nvvm.fshl.clamp.i32(i32 1, i32 u0x80000000, i32 2)
  call void @expect(i32 %left, i32 6)
  %right = call i32 @llvm.nvvm.fshr.clamp.i32(i32 3, i32 9, i32 40)
  call void @expect(i32 %right, i32 3)
  %highest = call i32 @llvm.nvvm.flo.s.i64(i64 -9, i1 false)
  call void @expect(i32 %highest, i32 3)
  %shift = call i32 @llvm.nvvm.flo.u.i32(i32 9, i1 true)
  call void @expect(i32 %shift, i32 28)
  %dot = call i32 @llvm.nvvm.idp2a.s.u(i32 u0xffff0002, i32 u0x05040302, i1 true, i32 100)
  call void @expect(i32 %dot, i32 103)
  %four = call i32 @llvm.nvvm.idp4a.u.s(i32 u0x000080ff, i32 u0x000001ff, i32 0)
  call void @expect(i32 %four, i32 -127)
  %bytes = call i32 @llvm.nvvm.prmt.rc8(i32 u0x44332211, i32 2)
  call void @expect(i32 %bytes, i32 u0x33333333)
  %mask = call i32 @llvm.nvvm.bmsk.wrap(i32 36, i32 3)
  call void @expect(i32 %mask, i32 112)
  %extended = call i32 @llvm.nvvm.sext.clamp(i32 12, i32 4)
  call void @expect(i32 %extended, i32 -4)
  ret void
}

declare float @__nv_half2float(i16)

define void @halves() {
  %widened = call float @__nv_half2float(i16 u0xc100)
  %widened_bits = bitcast float %widened to i32
  call void @expect(i32 %widened_bits, i32 u0xc0200000)
  %pair = call <2 x half> @llvm.nvvm.ff2f16x2.rn(float 1.0, float -2.0)
  call void @expect_halves(<2 x half> %pair, <2 x half> <half -2.0, half 1.0>)
  %size = call <2 x half> @llvm.nvvm.fabs.v2f16(<2 x half> %pair)
  call void @expect_halves(<2 x half> %size, <2 x half> <half 2.0, half 1.0>)
  %power = call <2 x half> @llvm.nvvm.ex2.approx.v2f16(<2 x half> %pair)
  call void @expect_halves(<2 x half> %power, <2 x half> <half 0.25, half 2.0>)
  %fused = call <2 x half> @llvm.nvvm.fma.rn.relu.f16x2(<2 x half> %pair, <2 x half> %size, <2 x half> %power)
  call void @expect_halves(<2 x half> %fused, <2 x half> <half 0.0, half 3.0>)
  %least = call bfloat @llvm.nvvm.fmin.bf16(bfloat 3.0, bfloat -1.5)
  %is_least = fcmp oeq bfloat %least, -1.5
  call void @expect_true(i1 %is_least)
  ret void
}

define void @warps(i32 %lane) {
  %below = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  call void @expect(i32 %below, i32 31)
  %up = call { i32, i1 } @llvm.nvvm.shfl.sync.up.i32p(i32 -1, i32 %lane, i32 2, i32 0)
  %value = extractvalue { i32, i1 } %up, 0
  %in_range = extractvalue { i32, i1 } %up, 1
  call void @expect(i32 %value, i32 3)
  call void @expect_true(i1 %in_range)
  %across = call i32 @llvm.nvvm.shfl.bfly.i32(i32 %lane, i32 3, i32 31)
  call void @expect(i32 %across, i32 6)

  ; Word n of the tile holds n, and the rows are given in reverse: lane 5 gets word 1 of row 6.
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  store i32 %lane, ptr addrspace(3) %own
  call void @llvm.nvvm.barrier.cta.sync.count(i32 2, i32 32)
  %low = and i32 %lane, 7
  %reversed = xor i32 %low, 7
  %row = getelementptr [4 x i32], ptr addrspace(3) @tile, i32 %reversed
  %word = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %row)
  call void @expect(i32 %word, i32 25)

  ; Every element of a is -1 and of b 2, so each sum falls by 32.
  %sums = call { i32, i32 } @llvm.nvvm.mma.m8n8k16.row.col.s8.u8(i32 -1, i32 u0x02020202, i32 0, i32 %lane)
  %sum = extractvalue { i32, i32 } %sums, 1
  call void @expect(i32 %sum, i32 -27)
  ret void
}

define ptx_kernel void @intrinsics(ptr %words) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  call void @integers()
  call void @halves()
  call void @warps(i32 %lane)

  %pair = call <2 x i32> @llvm.nvvm.ldu.global.i.v2i32.p0(ptr %words, i32 8)
  %second = extractelement <2 x i32> %pair, i32 1
  call void @expect(i32 %second, i32 9)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 32)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @barrier)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %passed = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @barrier, i64 %state)
  call void @expect_true(i1 %passed)
  %old = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %words, i32 1)
  ret void
}
