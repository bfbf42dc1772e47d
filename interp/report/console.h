// Where the text of findings and notices goes: to stderr, and to a test runner that asks for it.
// All functions are thread-safe.
#pragma once

void console_write(const char *text);
void console_keep(const char *text); // only for console_take

// From now on text is only kept for console_take, since the runner hides stderr.
// `descriptor` is the stderr that the user does see.
void console_hold(int descriptor);

// What has been written since the last call. The caller frees it.
char *console_take(void);

// For the end of the run: makes that descriptor stderr, and prints what nobody has taken.
void console_release(void);
