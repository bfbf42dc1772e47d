// The operands of OP_bulk_copy, which stands for bulk copies, tensor copies, st.async and their
// reductions.
#pragma once

#include "interp/code/op.h"

typedef enum BulkForm : uint8_t {
  BULK_BYTES,    // cp.async.bulk
  BULK_TENSOR,   // cp.async.bulk.tensor
  BULK_REGISTERS // st.async
} BulkForm;

typedef enum BulkSpace : uint8_t {
  BULK_GLOBAL,
  BULK_OWN_SHARED,    // the running block's
  BULK_CLUSTER_SHARED // that of any block in its cluster
} BulkSpace;

// The immediate.
typedef struct BulkCopy {
  BulkForm form;
  BulkSpace to, from;
  bool multicast;
  bool reduces;
  AtomicKind atomic;    // of a tensor copy, as if its elements were unsigned integers
  uint8_t element_size; // of a reduction or a register; a tensor's map gives its own
  uint8_t count;        // of a tensor's coordinates, or of the registers
} BulkCopy;

static inline BulkCopy bulk_copy_of(const Op *op) {
  return __builtin_bit_cast(BulkCopy, op->immediate);
}

// The inputs. Addresses are generic, and inputs that a copy has no use for are 0.
enum {
  BULK_TO, // in a tensor copy, the address on the global side is that of the map
  BULK_FROM,
  BULK_BARRIER,
  BULK_BLOCKS, // a bit for each rank that a multicast goes to
  BULK_REST    // the size in bytes, or the coordinates, or the registers
};
