// Notices at once when the program takes over SIGSEGV, as some test frameworks do: a closed page
// would then look like a crash to it. So the library defines the two functions, ahead of the C
// library, and hands on to that by their other names.
#include "interp/memory/host_copies.h"

#include <signal.h>

// A sanitizer that cusim is built with must see cusim's own calls.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

int library_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("__sigaction");

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are reserved
[[gnu::visibility("default")]] int sigaction(int number, const struct sigaction *action,
                                             struct sigaction *previous) {
  if (number == SIGSEGV && action) host_copies_give_up();
  return library_sigaction(number, action, previous);
}

[[gnu::visibility("default")]] sighandler_t signal(int number, sighandler_t handler) {
  if (number == SIGSEGV) host_copies_give_up();
  return ssignal(number, handler);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
