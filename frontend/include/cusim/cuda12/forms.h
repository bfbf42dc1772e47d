// How the headers here give a function its CUDA 12 form beside that of CUDA 13, in C and in C++.
//
// Most of the changed functions gained an argument. A macro of the function's name counts the
// arguments, and sends a call with the old number to a function here that adds the new one. Unlike
// an overload, that works in C and leaves `decltype(&function)` alone.
#pragma once
#pragma GCC system_header

// A template, so that a program's own stand-in for the old form is preferred.
#if __cplusplus >= 201103L
#define __CUSIM_OLD_FORM template <int = 0> static inline
#else
#define __CUSIM_OLD_FORM static __inline__
#endif

// Calls `old` if the number of arguments is from `least` to `most`, and otherwise `new`.
#define __CUSIM_BY_COUNT(least, most, old, new, ...)                                               \
  __CUSIM_NINTH(__VA_ARGS__, __CUSIM_COUNTS_##least##_##most(old, new))(__VA_ARGS__)
#define __CUSIM_NINTH(...) __CUSIM_PICK_NINTH(__VA_ARGS__)
#define __CUSIM_PICK_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
// The choice for 8 arguments, then for 7, and so on down to none.
#define __CUSIM_COUNTS_3_3(old, new) new, new, new, new, new, old, new, new, new
#define __CUSIM_COUNTS_3_4(old, new) new, new, new, new, old, old, new, new, new
#define __CUSIM_COUNTS_4_4(old, new) new, new, new, new, old, new, new, new, new
#define __CUSIM_COUNTS_5_5(old, new) new, new, new, old, new, new, new, new, new
#define __CUSIM_COUNTS_6_6(old, new) new, new, old, new, new, new, new, new, new
