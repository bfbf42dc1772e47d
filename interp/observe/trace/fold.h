// A warp's values in one short line: "2.5" if all are equal, "0..124 by 4" for a progression,
// "x[0..31]" for addresses, and "{7 x16, 0..15}" for several runs.
#pragma once

#include "interp/observe/trace/event.h"

void fold_column(Sink *sink, const Column *column, uint32_t shown);

// Writes "(operands) -> result", and what the instruction read and wrote, each after two spaces.
void fold_instruction(Sink *sink, const WarpEvent *event);

// Such as "0-3,8".
void fold_lanes(Sink *sink, uint32_t lanes);
