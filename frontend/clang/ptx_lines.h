// ptxas names the lines of a PTX file that the user never sees. This finds the source's.
#pragma once

#include "interp/base/words.h"

bool names_ptx_line(const char *message);

// Turns "ptxas FILE.ptx, line 32; error   : TEXT" into "SOURCE:4: ptxas error   : TEXT", if FILE
// still exists and has line information. Else it returns the message as it is.
const char *with_source_line(const char *message, Words library_directories);
