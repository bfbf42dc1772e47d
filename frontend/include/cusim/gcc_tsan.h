// Included before host code that is built with -fsanitize=thread. clang calls these names, which
// the runtime library of GCC before 14 lacks. Every version watches the C library's functions.
__asm__(".set __tsan_memcpy, memcpy\n"
        ".set __tsan_memmove, memmove\n"
        ".set __tsan_memset, memset");
