// Overruns from one row or member array into the next. An address cannot show them, so the check
// goes by the source's subscripts, which probes bring: see code/subscripts.h.
#pragma once

#include "interp/exec/gang.h"

void check_subscripts(const Gang *gang, const Op *probe);
