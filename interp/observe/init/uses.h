// The findings about undefined data.
//
// Each variable or allocation gets one finding, at its first use, and later uses add to its count.
// What comes from managed or pinned memory gets only a warning, as it is mostly zero on a GPU.
#pragma once

#include "interp/observe/init/origin.h"

// Reports that `count` lanes, of which this is the first, use undefined data.
void report_use(Origins *origins, uint32_t origin, const Gang *gang, const Op *op, unsigned lane,
                Use use, unsigned count);

// Whether this use is never reported, although its results would be.
bool use_is_excused(const Origins *origins, uint32_t origin, const Op *op, Use use);

// Reports the origin's deferred use. The copy that takes its result to the host may be null.
void report_deferred_use(Origins *origins, uint32_t origin, const HostStack *copied_at);

// Reports that what a library computed from undefined data reaches the host, through a copy or
// through the call that is named.
void report_undefined_result(const Origins *origins, uint32_t origin, const char *through,
                             const HostStack *issued_at);

// Warns that undefined data is stored where the host reads it unseen.
void warn_of_store_for_host(Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                            unsigned lane);

typedef struct UndefinedCopy {
  const Object *from;
  uint64_t first_undefined; // its offset there
  uint64_t undefined_bytes, bytes;
  const HostStack *issued_at;
} UndefinedCopy;

// The origin is that of the first undefined byte, or 0.
void warn_of_copy_to_host(Origins *origins, uint32_t origin, const UndefinedCopy *copy);
