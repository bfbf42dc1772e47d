// Objects in device-visible memory. An object's address is separate from its storage, so that
// translating an address is also its bounds check. All functions are thread-safe.
#pragma once

#include "interp/code/subscripts.h"
#include "interp/report/finding.h"

#include <stddef.h>

typedef enum ObjectKind : uint8_t {
  OBJECT_DEVICE,   // allocated by the host; it faults when the host dereferences it
  OBJECT_HEAP,     // allocated by device code
  OBJECT_VARIABLE, // a __device__ variable, or a literal
  OBJECT_CONSTANT, // a __constant__ variable
  OBJECT_MANAGED,  // host memory that the device may use: the address is the storage
  OBJECT_PINNED,   // likewise
  OBJECT_SHARED,   // one for each block
  OBJECT_LOCAL,    // one for each call; see `lanes`
  OBJECT_PARAMETER
} ObjectKind;

enum {
  OBJECT_KIND_COUNT = OBJECT_PARAMETER + 1,
  // Sets with a bit for each kind.
  ALL_OBJECTS = (1 << OBJECT_KIND_COUNT) - 1,
  GLOBAL_OBJECTS = (1 << OBJECT_SHARED) - 1
};

enum {
  SHADOW_DEBUGGER,
  SHADOW_RACE,
  SHADOW_MEETINGS,
  SHADOW_MBARRIERS,
  SHADOW_INIT,
  SHADOW_HOST,
  SHADOW_BOUNDS,
  SHADOW_PROMISES,
  SHADOW_SCOPE,
  SHADOW_LIFETIME,
  SHADOW_COUNT
};

typedef struct Object {
  uint64_t address, size;
  uint8_t *storage; // null once freed
  ObjectKind kind;
  bool freed;
  bool has_fresh_pages; // managed or pinned memory that was mapped for it, and so is unwritten
  bool is_lent;         // its storage is the host's: see memory_lend
  // Local objects interleave the threads' copies by words: byte b of lane l is at
  // (b / 4 * lanes + l) * 4 + b % 4. 0 for other kinds.
  uint16_t lanes;
  uint32_t devices;        // a bit for each device whose kernels may use it
  uint32_t saved_for;      // the recording that has its old bytes, or 0: see exec/recording.h
  const char *name;        // null for an allocation
  uint32_t element_size;   // of a declared array; 0 when unknown
  const char *shape;       // see Variable.shape
  SourceLocation declared; // or where device code allocated it
  SourceLocation released; // where device code freed it
  HostStack allocated, freed_at;
  uint64_t ways_written;      // see exec/spread_write.c
  void *shadow[SHADOW_COUNT]; // each belongs to its observer
  void *owner;                // belongs to whoever made the object; of a shared one, its Block
} Object;

// Zeroed storage at a fresh, 256-byte aligned device address that every device may use.
// Null when there is no room.
Object *memory_allocate(ObjectKind kind, uint64_t size);

// The same over host memory, which stays the caller's. Unlike adopted memory it has guard space
// around it, and may overlap other objects. The address is aligned as `host` is, modulo 16.
Object *memory_lend(void *host, uint64_t size);

// An aligned 8 bytes of lent memory count as unwritten while they hold this. Each of its parts is a
// finite number in every format.
static const uint64_t UNWRITTEN_PATTERN = 0x3c5d4b273a694753;

// Lets the device use host memory, which stays the caller's. Null if it overlaps another object.
Object *memory_adopt(ObjectKind kind, void *host, uint64_t size);

// Releases the storage, which no kernel may be using. The record stays for a long while, so that a
// later use can be named; an adopted one stays until its range is adopted again.
void memory_free(Object *object);

// The object, live or freed, that holds this address or in whose guard space it lies. Else null.
Object *memory_find(uint64_t address);

// True for the range that memory_allocate draws from. Safe in a signal handler.
bool memory_is_device_address(uint64_t address);

static inline bool object_holds(const Object *object, uint64_t address, uint64_t size) {
  uint64_t offset = address - object->address;
  return !object->freed && offset <= object->size && size <= object->size - offset;
}

// Such as "partial[35]", or "byte 1024 of a device allocation". The caller frees both.
char *object_describe_place(const Object *object, int64_t offset);
// The same for one thread's access, with the indices that its source is likely to have used.
char *object_describe_access(const Object *object, int64_t offset, RowClue clue, Dim3 thread);
// Such as "the 256-byte shared array partial".
char *object_describe(const Object *object);

// Adds notes that show where the object was declared, allocated and freed.
void object_add_notes(const Object *object, Finding *finding);
