// The GPUs that cusim can stand for. All the devices of a process are of one kind.
#pragma once

#include <stdint.h>

enum { OLDEST_CAPABILITY = 75, DEFAULT_CAPABILITY = 80, FIRST_WITH_CLUSTERS = 90 };

typedef struct DevicePart {
  unsigned capability; // 86 for compute capability 8.6
  unsigned multiprocessor_threads, multiprocessor_blocks;
  unsigned multiprocessor_shared_bytes;
  unsigned block_shared_bytes; // the most that a kernel may ask for; the system reserves the rest
  unsigned shared_granule;     // a block takes its shared memory in pieces of this size
} DevicePart;

// Of the shared memory, for each block.
static inline unsigned part_reserved_bytes(const DevicePart *part) {
  return part->multiprocessor_shared_bytes - part->block_shared_bytes;
}

// What the compiler's options say of the parts that some code is for. Each is 0 if it is not known.
typedef struct CodeParts {
  uint16_t chosen; // the capability to simulate, unless --capability names one
  uint16_t oldest; // a part before this one has no code to run
} CodeParts;

// These two are thread-safe.
const DevicePart *device_part(void);
// A capability that the table lacks stands for the nearest one before it.
void device_part_choose(unsigned capability);

// For code that tells only its architecture, such as a file of LLVM IR.
CodeParts parts_of_architecture(unsigned architecture);

// Reads the value of --capability.
#define CAPABILITY_VALUES "7.5, 8.0, 8.6, 8.9 or 9.0"
bool parse_capability(const char *text, unsigned *capability);

// For printf: "8.6".
#define CAPABILITY_FORMAT "%u.%u"
#define CAPABILITY_FIELDS(capability) (capability) / 10, (capability) % 10
