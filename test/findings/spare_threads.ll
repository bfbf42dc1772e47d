; In a kernel of Triton's, threads that load a copy of an element and never use it do not race.
; DEFINE: %{run} = %cusim-run --check --grid 1 --block 128 --arg 'i32[16]' --arg 'i32[128]'
; RUN: %{run} %s --kernel bump 2>&1 | count 0
; RUN: %status 66 %{run} %s --kernel bump_and_copy 2>&1 | FileCheck %s
; RUN: sed 's/ "cusim.triton"//' %s > %t.ll
; RUN: %status 66 %{run} %t.ll --kernel bump 2>&1 | FileCheck %s
; CHECK: writes counts[0], which thread {{.*}} reads with no barrier between [data-race]
target triple = "nvptx64-nvidia-cuda"

define internal i32 @add_one(ptr %counts, i32 %thread) alwaysinline {
  %index = and i32 %thread, 15
  %place = getelementptr i32, ptr %counts, i32 %index
  %old = call i32 asm sideeffect "ld.global.b32 $0, [$1];", "=r,l"(ptr %place)
  %new = add i32 %old, 1
  %copy = and i32 %thread, 112
  %is_first = icmp eq i32 %copy, 0
  call void asm sideeffect "@$2 st.global.b32 [$1], $0;", "r,l,b"(i32 %new, ptr %place, i1 %is_first)
  ret i32 %old
}

define ptx_kernel void @bump(ptr "cusim.name"="counts" "cusim.element_size"="4" %0, ptr %copies) "cusim.triton" {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call i32 @add_one(ptr %0, i32 %thread)
  ret void
}

define ptx_kernel void @bump_and_copy(ptr "cusim.element_size"="4" %counts, ptr %copies) "cusim.triton" {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %old = call i32 @add_one(ptr %counts, i32 %thread)
  %place = getelementptr i32, ptr %copies, i32 %thread
  store i32 %old, ptr %place
  ret void
}
