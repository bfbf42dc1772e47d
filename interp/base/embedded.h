// The forms of device code that the frontend writes and the runtime reads.
#pragma once

#include "interp/base/part.h"
#include "interp/base/text.h"

// What the runtime loads: prepared bitcode.
#define MAGIC_PREPARED "CUSIMBC1"
// clang's own bitcode, which waits for the device link.
#define MAGIC_RELOCATABLE "CUSIMRD1"

// Opens an image: the IR text that stands in for PTX, a cubin or LTO-IR.
#define IMAGE_HEADING "; Not PTX: LLVM IR for cusim.\n"
// NVRTC's image ends with such a line for each name expression, in their order.
#define LOWERED_NAME_LINE "\n; lowered name: "
// The named metadata that only prepared IR has. It lists the folders of the libraries' headers.
#define PREPARED_MARK "cusim.system_directories"
// Named metadata of IR that is prepared for the debugger. It holds its own name, since a string of
// metadata can be found in bitcode without reading that.
#define DEBUGGER_MARK "cusim.for_debugger"

// Stands before bitcode.
typedef struct EmbeddedHeader {
  char magic[8];
  uint32_t size;   // of the bitcode that follows
  CodeParts parts; // zero in the objects of earlier releases
} EmbeddedHeader;

// The next bitcode from `from` on, in an object, an archive or a program, that has a header with
// this magic. Null if there is none.
char *embedded_find_next(Bytes file, const char *from, const char *magic, EmbeddedHeader *header);

// "PTX" or "machine code" if the data, which a zero byte follows, is what NVIDIA's compilers make.
// Else null.
const char *gpu_code_kind(const char *data);
#define GPU_CODE_ADVICE                                                                            \
  "cusim runs only LLVM IR: give it the CUDA source, through NVRTC or compiled by cusim-nvcc"
