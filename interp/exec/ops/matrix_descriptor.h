// Finds the operands of a wgmma in shared memory, from their descriptors.
//
// An operand is read in pieces of 16 bytes. Pieces 2 i and 2 i + 1 are the halves of line i. In a
// transposed operand, piece 16 g + k has element k of each of the lines from 8 g to 8 g + 7. Either
// way, a warp's 16 rows of a are 32 pieces.
#pragma once

#include "interp/code/warpgroup.h"
#include "interp/exec/gang.h"

enum { PIECE_BYTES = 16, LINE_PIECES = LINE_BYTES / PIECE_BYTES };

// All of b, or one warp's rows of a.
typedef struct SharedOperand {
  Object *object; // the variable that it starts in; null if it does not lie within that
  bool transposed;
  unsigned lines;
  uint32_t offsets[MAX_COLUMNS * LINE_PIECES]; // of each piece, in the object
} SharedOperand;

// The warp is one of the gang's, and `op` has the immediate of OP_warpgroup_multiply.
void locate_operand(const Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                    uint64_t descriptor, SharedOperand *operand);

// Reports an operand that has no object. False if that has ended the launch.
bool report_stray_operand(Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                          uint64_t descriptor);

// All the lanes of a warp are meant to agree on descriptors, and on whether to add.
static inline uint64_t warp_input(const Gang *gang, const Op *op, size_t index, unsigned warp) {
  return gang_input(gang, op, index, mask_next(&gang->active, warp * WARP_SIZE));
}
