// What the files of the job that stands in for NVRTC share.
#pragma once

#include "frontend/jit/jit.h"

// The variable whose value is a name expression is called this, and then its number.
#define NAME_VARIABLE "__cusim_name_"
// What the log calls the place of those expressions, as NVRTC's does.
#define NAME_FILE "__nv_name_map"

// A source or a header that the caller holds in memory.
typedef struct MemoryFile {
  const char *name; // the caller's
  Bytes contents;
  const char *path;       // of the copy that clang reads
  const char *debug_path; // see interp/report/memory_source.h
} MemoryFile;

typedef struct Program {
  Flags flags;
  Words name_expressions, pre_includes;
  Words diagnostic_options; // such as "--diag-error=177,550"
  bool searches_own_folder, is_for_link, adds_counters;
  MemoryFile
      *files; // stb_ds array: the headers, the source's leading #include lines if any, its rest
} Program;

// nvrtc_files.c: puts the request's files where clang finds them, and tells it how in build->flags.
bool lay_out_files(Build *build, const JitRequest *request, Program *program);

// nvrtc_log.c
void enable_warnings(const Program *program, Flags *flags);
// Prints clang's diagnostics in NVRTC's form. False if an option makes an error of a warning.
bool print_log(const Program *program, const char *printed);

// nvrtc_image.c: null after printing why not.
const char *make_image(const Build *build, const Program *program, const Compiled *compiled);
