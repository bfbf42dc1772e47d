// Accesses that are wider than the elements of their array, and that a GPU would find misaligned:
// the variables before a shared array push it off, or a cast hides the offset from the interpreter.
#pragma once

#include "interp/exec/access_event.h"

// Whether a GPU would put any of the program's shared variables where a vector access is
// misaligned.
bool may_push_off(const Program *program);
// For an access to shared memory.
void check_packing(const Gang *gang, const Access *access);
// The probe's inputs are an address and the alignment that it needs.
void check_cast(const Gang *gang, const Op *probe);
