; NVVM IR, which its data layout tells from LLVM's own. The expected values are those of the PTX
; that libnvvm makes of it.
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare {i32, i1} @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)
declare {i32, i1} @llvm.nvvm.vote.sync(i32, i32, i1)
declare {i32, i1} @llvm.nvvm.match.all.sync.i64(i32, i64)
declare void @llvm.nvvm.membar(i32)

; A shuffle and a vote take their mode as an operand. Only four lanes exist.
; RUN: %cusim-run --check %s --kernel modes --block 4 --arg i32[4] --print 0 \
; RUN:   | FileCheck %s --check-prefix=MODES
; MODES: 1501 1500 1503 1502
define ptx_kernel void @modes(i32* %out) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %pair = call {i32, i1} @llvm.nvvm.shfl.sync.i32(i32 15, i32 3, i32 %lane, i32 1, i32 31)
  %other = extractvalue {i32, i1} %pair, 0
  %vote = call {i32, i1} @llvm.nvvm.vote.sync(i32 15, i32 0, i1 true)
  %all = extractvalue {i32, i1} %vote, 1
  %match = call {i32, i1} @llvm.nvvm.match.all.sync.i64(i32 -1, i64 7)
  %lanes = extractvalue {i32, i1} %match, 0
  %hundreds = mul i32 %lanes, 100
  %sum = add i32 %hundreds, %other
  %value = select i1 %all, i32 %sum, i32 -1
  %place = getelementptr i32, i32* %out, i32 %lane
  store i32 %value, i32* %place
  ret void
}

; RUN: %status 125 %cusim-run %s --kernel no_such_mode 2>&1 | FileCheck %s --check-prefix=NO-MODE
; NO-MODE: llvm.nvvm.membar{{.*}} [unsupported]
define ptx_kernel void @no_such_mode() {
  call void @llvm.nvvm.membar(i32 3)
  ret void
}

; 1 / 0.1 rounds up to 10, so the remainder is 1 - 10 * 0.1, which is -2^-54 when fused. With the
; flags of fast math, 5 / 3 is 5 * (1 / 3), which is one place lower.
; RUN: %cusim-run %s --kernel arithmetic --arg f64[2] --arg 1 --arg 5 --print 0 \
; RUN:   | FileCheck %s --check-prefix=ARITHMETIC
; ARITHMETIC: -5.55111512312578{{[0-9]*}}e-17 1.6666666666666665
define ptx_kernel void @arithmetic(double* %out, double %one, double %five) {
  %remainder = frem double %one, 0.1
  store double %remainder, double* %out
  %quotient = fdiv fast double %five, 3.0
  %second = getelementptr double, double* %out, i32 1
  store double %quotient, double* %second
  ret void
}

; An atomic is relaxed whatever order it asks for, so only fences make it pass data on.
; DEFINE: %{pass} = %cusim-run --check %s --kernel pass --grid 2 --block 1 --arg 'i32[2]=0'
; RUN: %status 66 %{pass} --arg 0 2>&1 | FileCheck %s --check-prefix=UNFENCED
; UNFENCED: [data-race]
; RUN: %{pass} --arg 1 2>&1 | count 0
define void @fence_if(i1 %wanted) {
  br i1 %wanted, label %fence, label %end
fence:
  call void @llvm.nvvm.membar(i32 0)
  br label %end
end:
  ret void
}

define ptx_kernel void @pass(i32* %flag, i32 %fences) {
entry:
  %data = getelementptr i32, i32* %flag, i32 1
  %wanted = icmp ne i32 %fences, 0
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  br label %wait
wait:
  %turn = atomicrmw add i32* %flag, i32 0 seq_cst
  %is_mine = icmp eq i32 %turn, %block
  br i1 %is_mine, label %work, label %wait
work:
  call void @fence_if(i1 %wanted)
  store i32 %block, i32* %data
  call void @fence_if(i1 %wanted)
  %old = atomicrmw add i32* %flag, i32 1 seq_cst
  ret void
}

; A local array with no debug information keeps its overrun.
; RUN: %status 66 %cusim-run %s --kernel local 2>&1 | FileCheck %s --check-prefix=LOCAL
; LOCAL: byte 16 of a local array, past the end of its 16 bytes [out-of-bounds]
; RUN: sed 's/i32 4 ; past the end/i32 3/' %s > %t.ll
; RUN: %cusim-run --check %t.ll --kernel local 2>&1 | count 0
define ptx_kernel void @local() {
  %array = alloca i32, i64 4
  %element = getelementptr i32, i32* %array, i32 4 ; past the end
  store i32 1, i32* %element
  ret void
}

; A vector that is said to have only its elements' alignment needs no more.
; RUN: %cusim-run --check %s --kernel loose_vector 2>&1 | count 0
@row = internal addrspace(3) global [8 x float] undef, align 16
define ptx_kernel void @loose_vector() !dbg !3 {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = add i32 %lane, 1
  %second = getelementptr [8 x float], [8 x float] addrspace(3)* @row, i32 0, i32 %index
  %place = bitcast float addrspace(3)* %second to <4 x float> addrspace(3)*
  store <4 x float> zeroinitializer, <4 x float> addrspace(3)* %place, align 4
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "script.py", directory: "/")
!3 = distinct !DISubprogram(name: "loose_vector", file: !2, type: !DISubroutineType(types: !{}), unit: !1)
