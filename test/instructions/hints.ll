; Intrinsics that only inform a compiler pass their operand on, and a restored stack is used again.
; RUN: %cusim-run %s --kernel hints --arg 'i64[4]' --arg 7 --print 0 | FileCheck %s
; RUN: %cusim-run %s --kernel hints --arg 'i64[4]' --arg 7 --print 0 --reference | FileCheck %s
; CHECK: 7{{,? +}}-1{{,? +}}0{{,? +}}1

define ptx_kernel void @hints(ptr %out, i64 %n) {
  %expected = call i64 @llvm.expect.i64(i64 %n, i64 0)
  store i64 %expected, ptr %out
  %most = call i64 @llvm.objectsize.i64.p0(ptr %out, i1 false, i1 false, i1 false)
  %second = getelementptr i64, ptr %out, i64 1
  store i64 %most, ptr %second
  %least = call i64 @llvm.objectsize.i64.p0(ptr %out, i1 true, i1 false, i1 false)
  %third = getelementptr i64, ptr %out, i64 2
  store i64 %least, ptr %third

  %mark = call ptr @llvm.stacksave.p0()
  %before = alloca i32, i64 %n
  call void @llvm.stackrestore.p0(ptr %mark)
  %after = alloca i32, i64 %n
  %same = icmp eq ptr %before, %after
  %flag = zext i1 %same to i64
  %fourth = getelementptr i64, ptr %out, i64 3
  store i64 %flag, ptr %fourth
  ret void
}
