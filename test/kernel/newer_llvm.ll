; The floating-point constants that newer LLVMs print are read. The expected bits are IEEE 754's.
; RUN: %cusim-run %s --kernel put --grid 1 --block 1 --arg 'u32[12]' --print 0 | tr -s ', \n' ' ' | FileCheck %s
; 0x3FC00000 0xFF800000 0x3DCCCCCD 0x7FC00000, then 0x7F800001 0xFFC00005
; CHECK: 1069547520 4286578688 1036831949 2143289344 2139095041 4290772997
; Two halves, 0x2E66 and 0x7C00; two bfloats, 0x3DCD and 0x4049; 0x3FB999999999999A; 0xFFF0000000000000
; CHECK-SAME: 2080386662 1078541773 2576980378 1069128089 0 4293918720
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @put(ptr %float) {
  %-inf = getelementptr float, ptr %float, i32 4
  %f0x3FC00000 = getelementptr float, ptr %float, i32 6
  %"float 0.1" = getelementptr float, ptr %float, i32 7
  %doubles = getelementptr float, ptr %float, i32 8
  store <4 x float> <float f0x3FC00000, float -inf, float 1.000000e-01, float +qnan>, ptr %float
  store <2 x float> <float +snan(0x1), float -nan(0x5)>, ptr %-inf
  store <2 x half> <half 9.997550e-02, half +inf>, ptr %f0x3FC00000
  store <2 x bfloat> <bfloat 1.000980e-01, bfloat f0x4049>, ptr %"float 0.1"
  store <2 x double> <double f0x3FB999999999999A, double -inf>, ptr %doubles
  ret void
}
