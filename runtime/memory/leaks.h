// Memory that is still allocated when the program ends. It is an error if the program has lost it,
// and a warning if a global variable still leads to it. These take the API lock.
#pragma once

// The program has begun to exit, and the destructors of its globals are yet to run.
void leaks_note_what_is_held(void);
void leaks_report(void);
