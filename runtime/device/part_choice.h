// Which part the devices are: the one that --capability names, or else the newest that any of the
// program's code was compiled for. The caller holds the API lock.
#pragma once

#include "interp/base/part.h"

// Some code has been registered or loaded.
void part_choice_note_code(CodeParts code);

// The program has been told about its devices, so a later change of part gets a note. Thread-safe.
void part_choice_note_query(void);

// Whether the devices can run that code. If not, a note says why.
bool part_can_run(CodeParts code);
