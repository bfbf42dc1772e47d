// --device-coverage: one file for a process and all those under it.
//
// The first process with the option, which may be `cusim-run --exec`, makes a folder and names it
// in the environment. Each process leaves its counts there when it ends. The first then adds them
// up and writes the file.
#pragma once

#include "interp/base/origin.h"
#include "interp/report/source.h"

// `pattern` is the option's value, or null. Call it again in a forked child that is to count.
// Returns null, or a message that the caller frees.
char *coverage_start(const char *pattern);

bool coverage_is_on(void);

// A run's processes share the images with counters, so that few have to start the compiler. The
// caller frees the one that it finds. It is null if there is none yet.
Bytes coverage_find_image(Origin module);
void coverage_share_image(Origin module, Bytes image);

// Whether the module's tables must be added though it may never run. They need not be if an earlier
// process has done so. Else the caller must do it.
bool coverage_wants_tables(Origin module);

// The function there has no counters, so the user must be told.
void coverage_lacks_counters(SourceLocation function);

// As cusimDeclareFunction in cusim.h.
void coverage_declare_function(const char *path, const char *name, const unsigned *lines,
                               size_t count);

// Only the first call does anything. Returns false after printing why the counts could not be
// written.
bool coverage_finish(void);
