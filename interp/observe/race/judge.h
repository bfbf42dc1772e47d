// Decides whether two conflicting accesses are a race, a doubtful habit or harmless. Every
// exception to the memory model that real programs need is here.
#pragma once

#include "interp/observe/race/batch.h"

// Judges one thread's access at this offset in the chunk against an earlier one of this class. What
// is worth a finding is held back in the batch, to be counted with the lanes that race alike.
Verdict judge_conflict(LaneBatch *batch, unsigned thread, unsigned offset,
                       AccessClass earlier_class, Stamp earlier);

// Reports what has been held back.
void report_pending_races(LaneBatch *batch);
