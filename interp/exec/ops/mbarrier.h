// The operations on mbarriers.
#pragma once

#include "interp/exec/access_event.h"

// The work is done: takes its bytes off those that its mbarrier waits for. The gang started it, but
// need not be running.
void mbarrier_complete_work(Gang *gang, const AsyncWork *work);

// To its word. It points into *place.
Access mbarrier_access(const Op *op, const ObjectPlace *place, LaneMask lanes, AccessKind kind);

Mbarrier mbarrier_at(ObjectPlace place);
// Such as "full[1]". The caller frees it.
char *mbarrier_name(ObjectPlace place);
