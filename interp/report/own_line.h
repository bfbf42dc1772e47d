// A finding in a header, such as one of Kokkos's or CUTLASS's, also shows the line that led there
// from the program's own code. cusim cannot know whose a header is, so it goes by two signs: a file
// that was compiled is more the user's than one that was included, and of two headers, the one
// that lies nearer to the compiled file is.
#pragma once

#include "interp/report/finding.h"

#include <stddef.h>

// By its name: it is none that a compiler is given.
bool source_is_header(SourceLocation location);

// Higher for a place that is more surely the user's own, in code compiled from `source`.
size_t source_ownership(SourceLocation location, SourceLocation source);

// The location, with `caller` as its `reached_from`.
SourceLocation source_reached_from(SourceLocation location, SourceLocation caller);

// Adds a note for each `reached_from` of the finding and of its notes. Where the finding's own has
// none that is outside the headers, the launch stands in for it. A launch from Python is always
// noted.
void finding_add_own_lines(Finding *finding);
