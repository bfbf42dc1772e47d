// The places that undefined data comes from. A shadow has room for only a number, so all else that
// is known of such data is kept here too.
#pragma once

#include "interp/code/arithmetic/shadow.h"
#include "interp/code/passes/undefined.h"
#include "interp/exec/observer.h"
#include "interp/exec/place.h"

// Correct programs can read any amount of undefined data and drop it. Past these numbers, origins
// no longer say which offset, and then which object, was read. Only a finding that has lost by it
// brings a note, so that those programs stay silent.
enum { MAX_EXACT_ORIGINS = 1 << 16, MAX_EXACT_SOURCES = 1 << 12 };

typedef enum SourceKind { FROM_VARIABLE, FROM_ABSENT_LANE, FROM_MEMORY } SourceKind;

typedef struct UndefinedSource {
  SourceKind kind;
  SourceLocation location;
  Object object;        // a copy, since the data may outlive it; of a variable, only the name
  NamedPointer pointer; // the parameter that a kernel read it through
  bool is_merged;       // it also stands for other objects of this kind
  const char *call, *argument; // if a library read the memory
} UndefinedSource;

// A use that is harmless if its result is dropped. It is reported once that result is used.
typedef struct DeferredUse {
  Use use;
  Finding finding;       // where, and by which thread
  HostStack launched_at; // for the finding, which outlives the launch
} DeferredUse;

// It is a key of a map, so it has no padding.
typedef struct Origin {
  int64_t offset;      // or -1
  uint64_t bits;       // under SHADOW_BITS, the undefined ones
  uint32_t source;     // in Origins.sources
  uint32_t deferred;   // 1 + its place in Origins.deferred, or 0
  uint64_t is_padding; // the bytes look as if they were left unwritten on purpose
} Origin;

// A zeroed one is ready for use. Origins are numbered from 1. Arrays and maps are stb_ds's.
typedef struct Origins {
  struct KnownOrigin {
    Origin key;
  } *all;
  UndefinedSource *sources;
  struct SourceNumber *source_numbers;
  struct KnownUse *deferred;
  struct KnownCause *causes; // see uses.c
} Origins;

uint32_t origin_of_variable(Origins *origins, const Variable *variable);
uint32_t origin_of_absent_lane(Origins *origins, SourceLocation shuffle);
// The launch is null if a copy has read it.
uint32_t origin_of_memory(Origins *origins, const Launch *launch, SourceLocation read,
                          const Object *object, uint64_t offset, bool is_padding);
// A library's call has read this byte of one of its arguments.
uint32_t origin_of_argument(Origins *origins, const RoutineEvent *call, const Region *region,
                            uint64_t offset);

// The same origin with these undefined bits; 0 if there is no room for more origins.
uint32_t origin_with_bits(Origins *origins, uint32_t origin, uint64_t bits);
// The same origin with this use deferred, unless it has an earlier one.
uint32_t origin_after_use(Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                          unsigned lane, Use use);
// Null if there is none.
const DeferredUse *origin_deferred_use(const Origins *origins, uint32_t origin);

static inline uint32_t origin_in(uint32_t shadow) { return shadow >> SHADOW_ORIGIN_SHIFT; }

static inline const Origin *origin_details(const Origins *origins, uint32_t origin) {
  return &origins->all[origin - 1].key;
}

static inline const UndefinedSource *origin_source(const Origins *origins, uint32_t origin) {
  return &origins->sources[origin_details(origins, origin)->source];
}

// Managed or pinned memory, which drivers mostly hand out zeroed.
bool origin_is_host_memory(const Origins *origins, uint32_t origin);
