// How an access comes by its address: the parameter or variable that its pointer is based on, and
// what the source has promised of that. Under DECODE_MEMORY_RULES the decoder works this out for
// the check in observe/promises/. Names are interned, and all else lives as long as its module.
#pragma once

#include "interp/code/op.h"

// A __restrict__ parameter of a device function.
typedef struct Promise {
  const char *parameter, *function;
} Promise;

// How an access stands to the promises of one device function that it is in, inlined or not. An
// OP_probe whose detail is `call` begins each execution of that function.
typedef struct CallRoute {
  const void *call;
  const Promise *through; // it is based on this one; may be null
  const Promise **beside; // and surely on none of these
  size_t beside_count;
} CallRoute;

// Where a pointer comes from. Pointers of two different origins are not based on each other.
typedef struct PointerOrigin {
  const char *name; // null for all pointers that are read from memory
  enum : uint8_t { FROM_PARAMETER, FROM_VARIABLE, FROM_DYNAMIC_SHARED, FROM_MEMORY } kind;
  bool is_restrict;
  bool is_read, has_read_only_load; // in this function
  uint32_t parameter;               // its index
  uint64_t address;                 // of a variable
  // Of an extern __shared__ array:
  uint32_t element_size;
  const void *element_type;
} PointerOrigin;

typedef struct Route {
  const PointerOrigin
      *origin; // null if it is unknown, or one of several, or means nothing to the kernel
  const CallRoute *calls;
  size_t call_count;
  bool is_read_only_load; // __ldg or ld.global.nc
  bool writes_zeros;
} Route;

// Of one instruction. The two differ only for a copy.
typedef struct Routes {
  Route read, write;
} Routes;

// What a function's accesses have among them.
typedef struct RouteSummary {
  bool has_stray_load; // a read-only load whose route has no origin
  bool has_calls;      // a route may have a CallRoute
  const PointerOrigin **origins;
  size_t origin_count;
} RouteSummary;

static inline const Route *route_at(const Site *site, bool writes) {
  static const Route UNKNOWN = {};
  return !site->routes ? &UNKNOWN : writes ? &site->routes->write : &site->routes->read;
}
