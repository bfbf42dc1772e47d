// Work that may yet be undone must report nothing. What its thread would report only sets a flag.
#pragma once

// For the calling thread, until it gives null.
void tentative_begin(_Atomic bool *has_report);

// Call it when there is something to report. True if that must be dropped.
bool tentative_drops_report(void);
