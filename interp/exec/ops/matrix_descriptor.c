// The layouts that a matrix descriptor can name.
#include "interp/exec/ops/matrix_descriptor.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <inttypes.h>

// Memory is read in rows of `width` bytes, which come in groups of eight. A row belongs to one
// line; in a transposed operand, to one place along k.
typedef struct Layout {
  uint32_t start, width;
  uint32_t to_next_group, to_rest_of_row; // in bytes
  uint32_t base_offset; // the swizzle's pattern begins so many times 128 bytes past a multiple
} Layout;

static Layout layout_of(uint64_t descriptor, bool transposed) {
  enum { FIELD = 0x3fff };
  uint32_t leading = (descriptor >> 16 & FIELD) << 4, stride = (descriptor >> 32 & FIELD) << 4;
  uint32_t width = (uint32_t[]){PIECE_BYTES, 128, 64, 32}[descriptor >> 62];
  bool swaps = transposed && width == PIECE_BYTES;
  return (Layout){.start = (descriptor & FIELD) << 4,
                  .width = width,
                  .to_next_group = swaps ? leading : stride,
                  .to_rest_of_row = swaps ? stride : leading,
                  .base_offset = descriptor >> 49 & 7};
}

// From the start, before the swizzle.
static uint32_t distance_to(Layout layout, uint32_t row, uint32_t byte) {
  return row / 8 * layout.to_next_group + row % 8 * layout.width +
         (byte >> __builtin_ctz(layout.width)) * layout.to_rest_of_row +
         (byte & (layout.width - 1));
}

// Reorders the pieces within each 128 bytes.
static uint32_t swizzle(Layout layout, uint32_t place) {
  return place ^ ((place / 128 - layout.base_offset) * PIECE_BYTES & (layout.width - 1));
}

// Fills in all but the object. Returns the variable that the operand starts in, or null.
static Object *find_pieces(const Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                           uint64_t descriptor, SharedOperand *operand) {
  WarpgroupProduct product = warpgroup_product(op->immediate);
  bool transposed = operand->transposed = product.transposed[role];
  operand->lines = role == MATRIX_A ? WARP_ROWS : product.n;
  Layout layout = layout_of(descriptor, transposed);
  Object *object =
      layout.start < RESERVED_SHARED_BYTES ? nullptr : block_shared_at(gang->block, layout.start);
  uint32_t object_start = object ? object->address & SHARED_OFFSET_BITS : 0;
  unsigned rank = (gang->first_thread / WARP_SIZE + warp) % WARPGROUP_WARPS;
  unsigned first_line = role == MATRIX_A ? rank * WARP_ROWS : 0;
  // Each eight lines are laid out alike.
  uint32_t pattern[8 * LINE_PIECES], *offset = operand->offsets;
  for (unsigned i = 0; i < COUNT_OF(pattern); i++)
    pattern[i] = layout.start + (transposed ? distance_to(layout, i, 0)
                                            : distance_to(layout, i / 2, i % 2 * PIECE_BYTES));
  for (unsigned line = first_line, end = line + operand->lines; line < end; line += 8) {
    uint32_t skipped = transposed ? distance_to(layout, 0, 2 * line) : distance_to(layout, line, 0);
    for (unsigned i = 0; i < COUNT_OF(pattern); i++)
      *offset++ = (swizzle(layout, pattern[i] + skipped) & SHARED_OFFSET_BITS) - object_start;
  }
  return object;
}

static uint32_t farthest_piece(const SharedOperand *operand) {
  uint32_t farthest = 0;
  for (unsigned i = 0; i < operand->lines * LINE_PIECES; i++)
    if (operand->offsets[i] > farthest) farthest = operand->offsets[i];
  return farthest;
}

void locate_operand(const Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                    uint64_t descriptor, SharedOperand *operand) {
  Object *object = find_pieces(gang, op, warp, role, descriptor, operand);
  bool fits = object && (uint64_t)farthest_piece(operand) + PIECE_BYTES <= object->size;
  operand->object = fits ? object : nullptr;
}

bool report_stray_operand(Gang *gang, const Op *op, unsigned warp, MatrixRole role,
                          uint64_t descriptor) {
  SharedOperand operand;
  const Object *object = find_pieces(gang, op, warp, role, descriptor, &operand);
  Finding finding =
      gang_finding(gang, op, mask_next(&gang->active, warp * WARP_SIZE), FINDING_OUT_OF_BOUNDS);
  char *problem;
  if (object) {
    int32_t offset = (int32_t)farthest_piece(&operand);
    char *place = object_describe_place(object, offset), *whole = object_describe(object);
    problem = format_string("from %s, %s of %s", place,
                            offset < 0 ? "before the start" : "past the end", whole);
    free(place);
    free(whole);
    object_add_notes(object, &finding);
    finding.advice = "check the descriptor's address, strides and swizzle against the tile's "
                     "layout, and the instruction's shape against its size";
  } else {
    problem = format_string("from byte %" PRIu32 " of shared memory, which is in no variable",
                            layout_of(descriptor, false).start);
    finding.advice =
        "a descriptor's low 14 bits are (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4";
  }
  finding.message =
      format_string("the wgmma of thread " DIM3_FORMAT " reads its operand %c %s",
                    DIM3_FIELDS(finding.thread), role == MATRIX_A ? 'A' : 'B', problem);
  free(problem);
  finding_add_note(&finding, (SourceLocation){}, "its descriptor is 0x%016" PRIx64, descriptor);
  return gang_fail_unless_kept_going(gang, op, &finding, FAULT_ILLEGAL_ADDRESS);
}
