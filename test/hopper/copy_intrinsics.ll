; The intrinsics for bulk and tensor copies take their operands in another order than PTX does. The
; kernel builds a map of 4 rows of 4 ints, with a box of one row.
; RUN: %cusim-run %s --capability 9.0 --kernel rows --arg 'i32[16]=iota' --arg 'i64[16]' --print 0 | FileCheck %s
; CHECK: 8{{,? +}}9{{,? +}}10{{,? +}}11{{,? +}}8{{,? +}}10{{,? +}}12{{,? +}}14{{,? +}}12{{,? +}}13{{,? +}}14{{,? +}}15{{,? +}}12{{,? +}}13

@tile = addrspace(3) global [96 x i32] undef, align 128
@barrier = addrspace(3) global i64 undef, align 8

define ptx_kernel void @rows(ptr %data, ptr %map) {
  %address = ptrtoint ptr %data to i64
  call void @llvm.nvvm.tensormap.replace.global.address.p0(ptr %map, i64 %address)
  call void @llvm.nvvm.tensormap.replace.rank.p0(ptr %map, i32 1)
  call void @llvm.nvvm.tensormap.replace.elemtype.p0(ptr %map, i32 3)
  call void @llvm.nvvm.tensormap.replace.swizzle.mode.p0(ptr %map, i32 0)
  call void @llvm.nvvm.tensormap.replace.global.stride.p0(ptr %map, i32 0, i64 16)
  call void @llvm.nvvm.tensormap.replace.global.dim.p0(ptr %map, i32 0, i32 4)
  call void @llvm.nvvm.tensormap.replace.global.dim.p0(ptr %map, i32 1, i32 4)
  call void @llvm.nvvm.tensormap.replace.box.dim.p0(ptr %map, i32 0, i32 4)
  call void @llvm.nvvm.tensormap.replace.box.dim.p0(ptr %map, i32 1, i32 1)
  call void @llvm.nvvm.tensormap.replace.element.stride.p0(ptr %map, i32 0, i32 1)
  call void @llvm.nvvm.tensormap.replace.element.stride.p0(ptr %map, i32 1, i32 1)
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 1)

  ; Rows 2, 1 and 3 go to the three parts of the tile. With no seed, they are there at once.
  %first = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  %second = getelementptr i32, ptr addrspace(3) @tile, i32 32
  %third = getelementptr i32, ptr addrspace(3) @tile, i32 64
  %third_in_cluster = getelementptr i32, ptr addrspace(7) %first, i32 64
  %global = addrspacecast ptr %data to ptr addrspace(1)
  %row_2 = getelementptr i32, ptr addrspace(1) %global, i32 8
  %row_3 = getelementptr i32, ptr addrspace(1) %global, i32 12
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(ptr addrspace(7) %first, ptr addrspace(3) @barrier, ptr %map, i32 0, i32 2, i16 1, i64 0, i1 true, i1 false, i32 0)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.2d(ptr addrspace(3) %second, ptr addrspace(3) @barrier, ptr %map, i32 0, i32 1, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %third_in_cluster, ptr addrspace(3) @barrier, ptr addrspace(1) %row_3, i32 16, i16 0, i64 0, i1 false, i1 true)

  call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.2d(ptr addrspace(3) @tile, ptr %map, i32 0, i32 0, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d(ptr addrspace(3) %second, ptr %map, i32 0, i32 1, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) %row_2, ptr addrspace(3) %third, i32 16, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}
