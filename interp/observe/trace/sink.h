// Where a trace goes: a stream of whole records that ends cleanly at a limit, a closed pipe or a
// full disk. Once it has ended, writing does nothing.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Sink {
  int descriptor;
  char *path;    // null for stderr
  char *pending; // stb_ds array
  uint64_t records, limit;
  bool at_limit; // a record was refused
  int failure;   // errno of the write that failed
} Sink;

// A null path is stderr, and a limit of 0 is none. Returns null, or a message to free.
char *sink_open(Sink *sink, const char *path, uint64_t limit);

static inline bool sink_ended(const Sink *sink) { return sink->at_limit || sink->failure; }

// Counts a record against the limit. Returns false if it must be left out.
bool sink_admit(Sink *sink);

void sink_write(Sink *sink, const char *text);
[[gnu::format(printf, 2, 3)]] void sink_print(Sink *sink, const char *format, ...);
void sink_write_json_string(Sink *sink, const char *text);

// Call it between records. Unless it is urgent, a little output may stay behind.
void sink_flush(Sink *sink, bool urgent);

// Returns false if output that somebody wanted was lost.
bool sink_close(Sink *sink);
