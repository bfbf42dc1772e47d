// Captures the host's call stack. Unwinding costs more than a small launch does, so each thread
// remembers where on the stack it found the return addresses of its last few captures: if the same
// words are there again, so are the same calls.
#include "interp/base/containers.h"
#include "interp/report/source.h"

#include <unwind.h>

// The linker's bounds of the library that this code is in.
extern const char own_start[] __asm__("__ehdr_start"), own_end[] __asm__("etext");

enum { REMEMBERED_CAPTURES = 8, MOST_RETURNS = 20 };

typedef struct Return {
  const void *const *slot;
  const void *address;
} Return;

typedef struct KnownStack {
  const void *base; // the capturing frame; null if the capture cannot be recognised again
  const void *const *searched_to;
  Return returns[MOST_RETURNS];
  size_t return_count, frame_count;
  HostStack stack;
} KnownStack;

// The address was saved in the frame that ends at `top`.
[[clang::no_sanitize("address")]] static void
note_return(KnownStack *capture, const void *const *top, const void *address) {
  const void *const *slot = top - 1, *const *bottom = capture->searched_to;
  capture->searched_to = top;
  if (!capture->base || !address || !bottom) return;
  while (slot >= bottom && *slot != address) slot--;
  if (slot < bottom || capture->return_count == MOST_RETURNS)
    capture->base = nullptr;
  else
    capture->returns[capture->return_count++] = (Return){slot, address};
}

static _Unwind_Reason_Code capture_frame(struct _Unwind_Context *context, void *argument) {
  KnownStack *capture = argument;
  int interrupted = 0;
  const char *address = (const char *)_Unwind_GetIPInfo(context, &interrupted);
  if (interrupted) {
    *capture = (KnownStack){};
    address++; // as if it were a return address
  }
  note_return(capture, (const void *const *)_Unwind_GetCFA(context), address);
  if (address < own_start || address >= own_end)
    capture->stack.frames[capture->frame_count++] = (void *)address;
  return capture->frame_count < COUNT_OF(capture->stack.frames) ? _URC_NO_REASON
                                                                : _URC_END_OF_STACK;
}

[[clang::no_sanitize("address")]] static bool is_current(const KnownStack *capture,
                                                         const void *base) {
  if (capture->base != base) return false;
  for (size_t i = 0; i < capture->return_count; i++)
    if (*capture->returns[i].slot != capture->returns[i].address) return false;
  return true;
}

static const SourceLocation *(*script_line)(void);

void host_stack_follow_scripts(const SourceLocation *(*current_line)(void)) {
  script_line = current_line;
}

bool host_stack_follows_scripts(void) { return script_line; }

[[gnu::noinline]] static void capture_returns(HostStack *stack) {
  static thread_local KnownStack remembered[REMEMBERED_CAPTURES];
  static thread_local size_t captures;
  const void *base = __builtin_frame_address(0);
  for (size_t i = 0; i < REMEMBERED_CAPTURES; i++) {
    if (!is_current(&remembered[i], base)) continue;
    *stack = remembered[i].stack;
    return;
  }
  KnownStack capture = {.base = base};
  _Unwind_Backtrace(capture_frame, &capture);
  remembered[captures++ % REMEMBERED_CAPTURES] = capture;
  *stack = capture.stack;
}

void host_stack_capture(HostStack *stack) {
  capture_returns(stack);
  if (script_line) stack->script = script_line();
}
