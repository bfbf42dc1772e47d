// Copies and fills, of one to three dimensions: checked when issued, done in their stream's turn.
#pragma once

#include "runtime/device/device.h"
#include "runtime/memory/loan.h"
#include "runtime/memory/routine.h"

typedef struct Copy {
  CopyParameters parameters; // as issued
  union {
    struct {
      Region to, from;
    };
    Region sides[2];
  };
  Extent size;     // its width is in bytes
  uint8_t *staged; // the source as it was when the copy was issued, or null
  Loan *loans[2];  // for each side, of a copy in a graph; or null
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

// The error for rows that do not fit the pitch of a side, such as "source".
cudaError_t copy_check_pitch(size_t start, size_t width, size_t pitch, const char *side);

// Reads the source now, so that the program may reuse it. False if too much is held already.
bool copy_stage(Copy *copy, const HostStack *issued_at);
// The copy is to be a node, which uses the host's memory each time that it runs.
void copy_borrow_for_graph(Copy *copy, const HostStack *issued_at);
void copy_clear(Copy *copy);

// These borrow their argument, so they are for running and not for cloning.
Routine copy_as_routine(Copy *copy);
Routine fill_as_routine(Fill *fill);

static inline size_t copy_bytes(const Copy *copy) {
  return copy->size.width * copy->size.height * copy->size.depth;
}

static inline bool extent_is_empty(Extent size) {
  return !size.width || !size.height || !size.depth;
}
