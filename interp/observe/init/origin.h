// The places that undefined data comes from, and the findings that name them.
#pragma once

#include "interp/code/passes/undefined.h"
#include "interp/exec/observer.h"

// A zeroed one is ready for use. Origins are numbered from 1.
typedef struct Origins {
  struct UndefinedOrigin *all;
  struct UndefinedSource *sources;
  struct SourceNumber *numbers;
} Origins;

uint32_t origin_of_variable(Origins *origins, const Variable *variable);
uint32_t origin_of_absent_lane(Origins *origins, SourceLocation shuffle);
uint32_t origin_of_memory(Origins *origins, SourceLocation read, const Object *object,
                          uint64_t offset);
// A library's call has read this byte of one of its arguments.
uint32_t origin_of_argument(Origins *origins, const RoutineEvent *call, const Region *region,
                            uint64_t offset);

bool origin_is_variable(const Origins *origins, uint32_t origin);
bool origin_is_argument(const Origins *origins, uint32_t origin);

// Reports that what a library computed from undefined data reaches the host, through a copy or
// through the call that is named.
void report_undefined_result(const Origins *origins, uint32_t origin, const char *through,
                             const HostStack *issued_at);

// Reports that `count` lanes, of which this is the first, use undefined data.
void report_use(const Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                unsigned lane, Use use, unsigned count);

// Warns that undefined data is stored where the host reads it unseen.
void warn_of_store_for_host(const Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                            unsigned lane);

typedef struct UndefinedCopy {
  const Object *from;
  uint64_t first_undefined; // its offset there
  uint64_t undefined_bytes, bytes;
  const HostStack *issued_at;
} UndefinedCopy;

// The origin is that of the first undefined byte, or 0.
void warn_of_copy_to_host(const Origins *origins, uint32_t origin, const UndefinedCopy *copy);
