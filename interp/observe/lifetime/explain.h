// What the lifetime check remembers, and the findings that it makes of that.
#pragma once

#include "interp/exec/lifetime_event.h"

// A piece of work's place among all the others.
typedef struct Point {
  uint64_t number; // counts the points so far; 0 while its turn is yet to come
  uint64_t tick;
  uint32_t timeline;
  uint64_t stream;
  HostStack issued_at;
} Point;

typedef struct Awaited {
  Arrival arrival;
  Point point;
  bool is_graph_memory;
} Awaited;

// The first access that a piece of work makes to an object.
typedef struct ObjectUse {
  Point point;
  const char *name; // of the kernel or routine
  bool is_kernel, writes;
  SourceLocation location; // unknown unless it is in a kernel of the user's
} ObjectUse;

void report_early_use(const Object *object, const Awaited *awaited, const ObjectUse *use);
// With `may_be_signalled`, a flag in memory may have given the order that streams do not.
void report_early_free(const LifetimeEvent *event, const ObjectUse *use, bool may_be_signalled);
void report_free_before_allocation(const LifetimeEvent *event, const Awaited *awaited);
