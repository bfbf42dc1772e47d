// Functions that device code calls but its module only declares.
#pragma once

#include "interp/code/draft.h"
#include "interp/exec/access.h"

// One lane's call. Every value is zero-extended.
typedef struct LaneCall {
  Gang *gang;
  const Op *op;
  unsigned lane;
  const uint64_t *arguments;
  uint64_t result;
} LaneCall;

// Returns false when it has ended the launch.
typedef bool ExternalFunction(LaneCall *call);

// A string of at most `limit` bytes from device memory, which the caller frees. Null when it could
// not be read, which has ended the launch.
char *lane_call_string(const LaneCall *call, uint64_t address, size_t limit);

// Whether the device's own library, or one given with --link-host, has a function of that name.
bool external_is_defined(const char *name);
