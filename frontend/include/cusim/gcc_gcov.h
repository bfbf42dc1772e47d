// Included before host code that is built with --coverage, in C or C++. It hands clang's counters
// to GCC's libgcov, which the project links and which writes, merges and resets them as it does its
// own.
//
// clang's code calls llvm_gcov_init at start-up, with a function that is meant to write the
// counters out by calling llvm_gcda_*. Here that function is run at once, to learn where the
// counters are.
#pragma clang system_header

// How many kinds of counter this GCC has. The first is that of arcs.
#if __CUSIM_GCC >= 15
#define __CUSIM_GCOV_KINDS 10
#elif __CUSIM_GCC >= 10 && __CUSIM_GCC <= 13
#define __CUSIM_GCOV_KINDS 8
#else
#define __CUSIM_GCOV_KINDS 9
#endif

// libgcov's gcov_fn_info and gcov_info.
struct __cusim_gcov_function {
  struct __cusim_gcov_object *object;
  unsigned number, lines_checksum, arcs_checksum;
  struct {
    unsigned count;
    long *counters;
  } arcs;
};
static struct __cusim_gcov_object {
  unsigned version;
  struct __cusim_gcov_object *next;
  unsigned stamp;
#if __CUSIM_GCC >= 12
  unsigned checksum;
#endif
  const char *path;
  void (*merge[__CUSIM_GCOV_KINDS])(long *, unsigned);
  unsigned function_count;
  struct __cusim_gcov_function **functions;
} __cusim_gcov;

void __cusim_gcov_init(struct __cusim_gcov_object *) __asm__("__gcov_init");
void __cusim_gcov_exit(void) __asm__("__gcov_exit");
void __cusim_gcov_dump(void) __asm__("__gcov_dump");
void __cusim_gcov_reset(void) __asm__("__gcov_reset");
void __cusim_gcov_add(long *, unsigned) __asm__("__gcov_merge_add");

// Defines a function for clang's code to call. It is this object's own, and is not counted itself.
#define __CUSIM_GCOV(name, parameters)                                                             \
  static void __cusim_##name parameters __asm__(#name);                                            \
  __attribute__((used, nodebug)) static void __cusim_##name parameters

__CUSIM_GCOV(llvm_gcov_init, (void (*describe)(void), void (*reset)(void))) { describe(); }

__CUSIM_GCOV(llvm_gcda_start_file, (const char *path, unsigned version, unsigned stamp)) {
  __cusim_gcov.version = __CUSIM_GCOV_VERSION;
  __cusim_gcov.stamp = stamp;
#if __CUSIM_GCC >= 12
  __cusim_gcov.checksum = stamp;
#endif
  __cusim_gcov.path = path;
  __cusim_gcov.merge[0] = __cusim_gcov_add;
}

__CUSIM_GCOV(llvm_gcda_emit_function, (unsigned number, unsigned lines, unsigned arcs)) {
  unsigned count = __cusim_gcov.function_count++;
  struct __cusim_gcov_function *function =
      (struct __cusim_gcov_function *)__builtin_calloc(1, sizeof *function);
  function->object = &__cusim_gcov;
  function->number = number;
  function->lines_checksum = lines;
  function->arcs_checksum = arcs;
  // The array doubles at each power of two.
  if (!(count & (count - 1)))
    __cusim_gcov.functions = (struct __cusim_gcov_function **)__builtin_realloc(
        __cusim_gcov.functions, (2 * count + 1) * sizeof function);
  __cusim_gcov.functions[count] = function;
}

__CUSIM_GCOV(llvm_gcda_emit_arcs, (unsigned count, long *counters)) {
  struct __cusim_gcov_function *function = __cusim_gcov.functions[__cusim_gcov.function_count - 1];
  function->arcs.count = count;
  function->arcs.counters = counters;
}

__CUSIM_GCOV(llvm_gcda_summary_info, (void)) {}
__CUSIM_GCOV(llvm_gcda_end_file, (void)) { __cusim_gcov_init(&__cusim_gcov); }

// Called before and after an exec.
__CUSIM_GCOV(llvm_writeout_files, (void)) { __cusim_gcov_dump(); }
__CUSIM_GCOV(llvm_reset_counters, (void)) { __cusim_gcov_reset(); }

__attribute__((destructor(100), nodebug)) static void __cusim_gcov_finish(void) {
  __cusim_gcov_exit();
}
