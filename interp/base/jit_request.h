// A compilation that a running program asks for. The runtime has no compiler, so it writes the
// request to a file and runs `cusim-nvcc --jit FILE`, which puts the result in its place.
#pragma once

#include "interp/base/text.h"

#include <stdio.h>

typedef struct JitFile {
  const char *name; // for messages
  Bytes contents;
  bool is_lazy; // a library, of which a link takes only what is used
} JitFile;

// The arrays are stb_ds arrays. They borrow their strings and contents.
typedef struct JitRequest {
  const char *job; // a row of the table in frontend/jit/jit.c
  const char **options;
  JitFile *files;
  bool adds_counters; // for --device-coverage
} JitRequest;

void jit_request_write(const JitRequest *request, FILE *file);
// Points into the bytes. False if they are cut short.
bool jit_request_read(Bytes bytes, JitRequest *request);
// Frees the two arrays, and not what they point to.
void jit_request_free(JitRequest *request);
