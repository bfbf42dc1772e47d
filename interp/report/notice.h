// Remarks on the run itself, such as that a check has had to give up. They are no findings: they
// go to stderr only, and leave the exit status alone. Thread-safe.
#pragma once

#define NOTICE_PREFIX "cusim: note: "

// Prints that prefix and the message, unless this format has been printed before.
[[gnu::format(printf, 1, 2)]] void notice_once(const char *format, ...);

// The same, each time that it is called.
void notice(const char *message);
