// Copies and fills, of one to three dimensions: checked when issued, done in their stream's turn.
#pragma once

#include "runtime/device/device.h"

// Rows of bytes in one object, or in ordinary host memory when that is null.
typedef struct Region {
  Object *object;
  uint64_t address, row_pitch, slice_pitch;
} Region;

typedef struct Copy {
  CopyParameters parameters; // as issued
  Region to, from;
  Extent size;     // its width is in bytes
  uint8_t *staged; // the source as it was when the copy was issued, or null
} Copy;

typedef struct Fill {
  Region to;
  Extent size; // its width is in bytes
  uint32_t value, element_bytes;
} Fill;

CopyParameters copy_linear(void *to, const void *from, size_t size, CopyKind kind);
CopyParameters copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, CopyKind kind);
cudaError_t copy_to_symbol(CopyParameters *parameters, const void *symbol, const void *from,
                           size_t size, size_t offset, CopyKind kind);
cudaError_t copy_from_symbol(CopyParameters *parameters, void *to, const void *symbol, size_t size,
                             size_t offset, CopyKind kind);

// These report a range that lies outside its object, or in freed memory, besides the error.
// The API lock is needed only for arrays.
cudaError_t copy_prepare(Copy *copy, const CopyParameters *parameters);
cudaError_t fill_prepare(Fill *fill, struct cudaPitchedPtr to, Extent size, uint32_t value,
                         uint32_t element_bytes);

// Reads the source now, so that the program may reuse it. False if too much is held already.
bool copy_stage(Copy *copy, const HostStack *issued_at);
void copy_clear(Copy *copy);

// Where the copy that this thread is doing was issued, or null. Safe in a signal handler.
const HostStack *copy_in_progress(void);

// False, after reporting it, if the memory has been freed meanwhile.
bool copy_run(Copy *copy, const WorkOrder *order, const HostStack *issued_at);
bool fill_run(Fill *fill, const WorkOrder *order, const HostStack *issued_at);

static inline bool extent_is_empty(Extent size) {
  return !size.width || !size.height || !size.depth;
}
