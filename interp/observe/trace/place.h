// Addresses as a name and an offset. Unlike the addresses, these are the same in every run.
#pragma once

#include "interp/exec/gang.h"

typedef struct NamedAddress {
  const Object *object; // null for host memory and functions
  const char *name;     // null when the address is best shown as a number
  uint32_t number;      // if it is not 0 it follows the name, as in "alloc2"
  int64_t offset;
  uint64_t element_size; // 0 when unknown
  bool is_remote;        // in the shared memory of another block of the cluster,
  uint32_t rank;         // whose rank follows the name, as in "tile@1"
} NamedAddress;

// Numbers the allocations that are alive. A zeroed one is ready for use.
typedef struct PlaceNames {
  struct {
    const Object *key;
    uint32_t value;
  } *numbers; // stb_ds map
  uint32_t allocations, heap_allocations;
} PlaceNames;

void place_names_add(PlaceNames *names, const Object *object);
void place_names_remove(PlaceNames *names, const Object *object);

// Within a launch an allocation goes by the name of the kernel parameter that points into it. The
// launch may be null, and so may the object, for host memory.
NamedAddress place_in_object(PlaceNames *names, const Launch *launch, const Object *object,
                             int64_t offset);
// The same for a thread of this block.
NamedAddress place_for_block(PlaceNames *names, const Block *block, const Object *object,
                             int64_t offset);
NamedAddress place_of_pointer(PlaceNames *names, const Gang *gang, uint64_t address);

// Gives the index if the place is the start of an element, and else its offset.
static inline bool place_index(const NamedAddress *place, int64_t *index) {
  int64_t size = (int64_t)place->element_size;
  *index = place->offset;
  if (!size) return false;
  int64_t quotient =
      size & (size - 1) ? place->offset / size : place->offset >> __builtin_ctzll(size);
  if (quotient * size != place->offset) return false;
  *index = quotient;
  return true;
}

typedef struct PlaceText {
  char text[160]; // a longer name is cut short
} PlaceText;

// Such as "partial" or "alloc2", and such as "partial[35]" or "x+12".
PlaceText place_object_text(const NamedAddress *place);
PlaceText place_text(const NamedAddress *place);

const char *place_space_name(const NamedAddress *place);
