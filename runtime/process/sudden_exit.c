// Keeps the findings, and their exit status, of a program that leaves without its exit handlers.
// Nothing can be registered for _exit, so the library defines it, ahead of the C library.
#include "runtime/process/sudden_exit.h"

#include "runtime/process/process.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// The linker sends cusim's own calls of _exit here.
[[noreturn]] void exit_directly(int status) __asm__("__wrap__exit");

void exit_directly(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

[[gnu::visibility("default")]] void _exit(int status) {
  exit_directly(process_conclude_suddenly(status));
}

[[gnu::visibility("default")]] void _Exit(int status) {
  exit_directly(process_conclude_suddenly(status));
}

// glibc gives the status to these handlers, as it does to those of on_exit.
static void handle_quick_exit(void *, int status) { _Exit(status); }

void sudden_exit_install_handler(void) { at_quick_exit((void (*)(void))handle_quick_exit); }
