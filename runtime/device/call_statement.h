// Whether a program discards what a call returns, as its source text shows.
#pragma once

#include "interp/report/source.h"

// True if a statement at this place only calls the function, or gives the result to a variable that
// is plainly never read; and the next does not test a variable that the call sets. So it is false
// if the result is cast to void, if a macro makes the call, and if the source cannot be read. Slow.
bool call_result_is_discarded(SourceLocation location, const char *function);
