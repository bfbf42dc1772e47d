// Threads that help one caller at a time with a job, and sleep between jobs.
#pragma once

typedef void CrewJob(void *context, unsigned member);

// Calls the job as member 0, while helpers call it as members 1 to size - 1. One that has not begun
// by the time that the caller's call ends is left out. Returns when all calls have ended.
void crew_run(unsigned size, CrewJob *job, void *context);
