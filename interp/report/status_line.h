// A passing line of text on the terminal, such as a progress display. Thread-safe.
#pragma once

// Whether stderr is a terminal that can show one.
bool status_line_possible(void);

void status_line_show(const char *text);

// Erases it, if there is one. Call this before writing anything that should stay.
void status_line_clear(void);
