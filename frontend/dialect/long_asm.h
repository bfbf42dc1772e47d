// Spares clang the asm strings that it is slow to read.
//
// For each %0 in an asm statement, clang lexes the whole string literal around it again, twice,
// even in a function that is never used. cuFFTDx has 90 MB of such strings, which would take
// minutes. So clang is given copies of these files, in which each long literal is cut into many
// short ones. Adjacent literals are joined again, so the statement is the same, and no line moves.
#pragma once

#include "frontend/clang/pass.h"

// The copies that clang is to read, each in place of the path at the same index.
typedef struct Copies {
  Words paths, copies;
} Copies;

// Looks through the source, and all that it may include from the user's folders.
Copies cut_long_asm(const Pass *pass);
