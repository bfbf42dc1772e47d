// Coverage needs counters that are put in before a module is prepared, and would slow a plain run.
// So prepared bitcode carries its *origin*, the modules that it was made of, and a run with
// --device-coverage has those prepared again. So does the debugger. No other run reads them.
//
//     | the prepared bitcode | a block's header | the modules, as a JitRequest | OriginFooter |
//
// To LLVM the last three are one block of a kind that it does not know, and passes over.
#pragma once

#include "interp/base/text.h"

#include <stdint.h>

#define ORIGIN_MAGIC "cusim:og"

enum { ORIGIN_HEADER_BYTES = 8, ORIGIN_DIGEST_BYTES = 32 };

typedef struct OriginFooter {
  uint32_t prepared_size, request_size;
  char digest[ORIGIN_DIGEST_BYTES]; // of the bitcode and the request, in hexadecimal digits
  char magic[8];
} OriginFooter;

typedef struct Origin {
  Bytes prepared;     // all of the code, if it has no origin
  Bytes request;      // null if it has none
  const char *digest; // the footer's
} Origin;

// The result points into the code.
Origin find_origin(Bytes code);
