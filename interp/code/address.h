// The layout of the generic address space. An address only names a byte: the storage is elsewhere,
// and finding it is also the bounds check.
//
//     0x0000'0000'0000'0000  +------------------+
//                            | the host's       |  managed and pinned memory are among these
//     0x0000'2000'0000'0000  |  +------------+  |
//                            |  | device     |  |  cudaMalloc and variables: see memory/slots.h
//     0x0000'4000'0000'0000  |  +------------+  |
//                            +------------------+
//     0x0051'0000'0000'0000  | shared window    |  no host allocation can overlap a window
//     0x0052'0000'0000'0000  | local window     |
//     0x0053'0000'0000'0000  | parameter window |
//     0x0054'0000'0000'0000  | function window  |
//                            +------------------+
//
// The top 16 bits choose the window, and the window says what the rest means:
//
//                 63    48 47        32 31    24 23  18 17          4 3    0
//                +--------+------------+---------------+--------------------+
//     shared     | 0x0051 |     0      |     slot      |  0x10000 + offset  |
//                +--------+------------+--------+------+--------------------+
//     local      | 0x0052 |        slot         |     0x800000 + offset     |
//                +--------+---------------------+---------------------------+
//     parameter  | 0x0053 |                     offset                      |
//                +--------+------------------------------------------+------+
//     function   | 0x0054 |                index + 1                 |  0   |
//                +--------+------------------------------------------+------+
//
// Each shared or local variable has a slot that is far wider than itself, and starts well inside
// it. So an index that is too high or too low stays in the slot, and is blamed on the right
// variable. If `__shared__ float tile[64]` has slot 3, tile[2] is at 0x0051'0000'000d'0008 in every
// block. A local variable likewise has one address for all threads.
//
// Code for sm_90 needs more of a shared address. A matrix descriptor keeps only its low 18 bits, so
// those must be the variable's true place in the block's shared memory. And it names a block of the
// cluster. The slot makes room for both, and still catches an overrun into the next variable:
//
//                 63    48 47    32 31  28 27  24 23  18 17                0
//                +--------+--------+------+------+------+-------------------+
//     shared     | 0x0051 |   0    | slot | rank | slot |    true offset    |
//                +--------+--------+------+------+------+-------------------+
//
// True offsets differ from kernel to kernel, so there OP_shared_address looks an address up.
#pragma once

#include <stdint.h>

// The numbers are NVPTX's.
typedef enum AddressSpace : uint8_t {
  SPACE_GENERIC = 0,
  SPACE_GLOBAL = 1,
  SPACE_SHARED = 3,
  SPACE_CONSTANT = 4,
  SPACE_LOCAL = 5,
  SPACE_SHARED_CLUSTER = 7,
  SPACE_PARAMETER = 101
} AddressSpace;

static inline bool space_is_shared(AddressSpace space) {
  return space == SPACE_SHARED || space == SPACE_SHARED_CLUSTER;
}

enum : uint64_t {
  WINDOW_SHIFT = 48,
  // A shared-space address is the low 32 bits of the generic one. In the other spaces the two
  // are equal.
  SHARED_WINDOW = 0x51ULL << WINDOW_SHIFT,
  LOCAL_WINDOW = 0x52ULL << WINDOW_SHIFT,
  PARAMETER_WINDOW = 0x53ULL << WINDOW_SHIFT,
  FUNCTION_WINDOW = 0x54ULL << WINDOW_SHIFT,

  SHARED_SLOT_SHIFT = 18,
  SHARED_SLOT_COUNT = 1ULL << (32 - SHARED_SLOT_SHIFT),
  SHARED_SLOT_START = 1ULL << 16, // where the variable begins within its slot
  SHARED_SLOT_RESERVED = 1,       // the system's area, behind %reserved_smem_offset_1
  SHARED_SLOT_DYNAMIC = 2,        // every extern __shared__ array
  SHARED_SLOT_FIRST_STATIC = 3,
  RESERVED_SHARED_BYTES = 1024,
  SHARED_OFFSET_BITS = (1ULL << SHARED_SLOT_SHIFT) - 1,
  SHARED_RANK_SHIFT = 24,
  MAX_CLUSTER_BLOCKS = 16,
  MAX_CLUSTER_VARIABLES = SHARED_SLOT_COUNT / MAX_CLUSTER_BLOCKS,
  SHARED_RANK_BITS = (MAX_CLUSTER_BLOCKS - 1) << SHARED_RANK_SHIFT,

  LOCAL_SLOT_SHIFT = 24,
  LOCAL_SLOT_START = 1ULL << 23,
  MAX_LOCAL_BYTES = 512ULL * 1024, // in one thread
  FUNCTION_SHIFT = 4,
};

static inline uint64_t address_window(uint64_t address) {
  return address >> WINDOW_SHIFT << WINDOW_SHIFT;
}

static inline uint64_t shared_slot_address(uint64_t slot) {
  // The dynamic array may need nearly all of its slot.
  uint64_t start = slot == SHARED_SLOT_DYNAMIC ? SHARED_SLOT_START / 4 : SHARED_SLOT_START;
  return SHARED_WINDOW + (slot << SHARED_SLOT_SHIFT) + start;
}

// With the rank, where there is one. Huge for an address outside the shared window.
static inline uint64_t shared_slot_at(uint64_t address) {
  return (address - SHARED_WINDOW) >> SHARED_SLOT_SHIFT;
}

static inline unsigned shared_rank_at(uint64_t address) {
  return (address & SHARED_RANK_BITS) >> SHARED_RANK_SHIFT;
}

// The same place in the shared memory of the block that has this rank in the cluster.
static inline uint64_t shared_address_in_rank(uint64_t address, uint64_t rank) {
  return (address & ~SHARED_RANK_BITS) | rank << SHARED_RANK_SHIFT;
}

static inline uint64_t local_slot_address(uint64_t slot) {
  return LOCAL_WINDOW + (slot << LOCAL_SLOT_SHIFT) + LOCAL_SLOT_START;
}

// The index of the function at this address; a huge number if it is no function's.
static inline uint64_t function_index_at(uint64_t address) {
  return __builtin_rotateright64(address - FUNCTION_WINDOW, FUNCTION_SHIFT) - 1;
}
