// The warnings for broken promises. One cause breaks a promise at many lines, so each launch
// reports only the first.
#pragma once

#include "interp/code/route.h"
#include "interp/exec/observer.h"

// What a warning is about, such as the names of two pointers, in either order.
typedef struct Cause {
  FindingKind kind;
  const void *one, *other;
} Cause;

// The causes that a launch has reported, in an stb_ds array.
typedef Cause *Causes;
bool causes_have(const Cause *causes, Cause cause);

// An access, and the lane and byte where it meets an earlier write.
typedef struct Clash {
  const Gang *gang;
  const Access *access;
  unsigned lane;
  uint64_t offset;
  const Site *write; // in the user's code
} Clash;

// `function` has the parameters. A null name stands for a pointer that has none.
typedef struct Aliases {
  const char *function, *written, *accessed, *promised;
} Aliases;

void warn_of_restrict(Clash clash, Aliases aliases);
void warn_of_read_only_load(Clash clash);
// `first` is the write through `array`, which the clash's write through `other` has replaced.
void warn_of_shared_alias(Clash clash, const Site *first, const PointerOrigin *array,
                          const PointerOrigin *other);
