// Findings: how every part of cusim tells the user about a fault. All functions are thread-safe.
#pragma once

#include "interp/report/options.h"
#include "interp/report/source.h"

#include <stddef.h>

typedef enum FindingKind {
#define FINDING(name, spelling, summary) FINDING_##name,
#include "interp/report/findings.def"
  FINDING_KIND_COUNT
} FindingKind;

typedef struct FindingKindInfo {
  const char *spelling, *summary;
} FindingKindInfo;

extern const FindingKindInfo FINDING_KINDS[FINDING_KIND_COUNT];

// False for the kinds that say that cusim stopped, not that the program is wrong.
static inline bool finding_is_fault(FindingKind kind) { return kind < FINDING_UNSUPPORTED; }

typedef struct FindingNote {
  SourceLocation location; // may be unknown
  char *text;
} FindingNote;

// What the debugger needs to find the two accesses of a race again.
typedef struct RaceTrail {
  uint64_t address; // 0 if the finding is no race of a kernel's thread
  bool is_within_launch;
  Dim3 earlier_block, earlier_thread; // if it is; their access is at the finding's `partner`
} RaceTrail;

typedef struct Finding {
  FindingKind kind;
  bool warning; // doubtful code that works on GPUs: leaves the exit status alone
  SourceLocation location;
  SourceLocation partner;       // with kind and location, what makes two findings the same
  char *message;                // one line, with no full stop
  const char *advice;           // what to do about it
  const char *kernel;           // null for host code
  const HostStack *launched_at; // of that kernel, or null; read only while this is reported
  bool is_in_numba;             // so that the advice is worded for Python
  bool ends_launch;
  bool has_thread;
  Dim3 block, thread;
  const struct Op *op; // for the debugger; may be null
  RaceTrail race;
  uint64_t count;     // occurrences that this stands for; 0 means 1
  FindingNote *notes; // stb_ds array
  int process;        // the id of the process that it was gathered from; else 0
  size_t *tests;      // stb_ds array of those that met it, as indices into the report's
  bool is_past;       // it has not occurred since findings_next_period
} Finding;

// Whether it fails the run with status 66.
static inline bool finding_is_error(const Finding *finding) {
  return finding_is_fault(finding->kind) && !finding->warning;
}

// Loads the suppressions and remembers where reports go. Returns null, or a message to free.
char *findings_start(const Options *options);

// This process is the child of another that cusim runs, as in a death test. If it fails by itself
// it keeps its status, and it adds to its parent's report, unless the report's name holds %p. Call
// it before findings_start; or in a forked child, before findings_open_report.
void findings_join_parent(void);
// Returns null, or a message to free.
char *findings_open_report(const Options *options);

// Whether a launch goes on after a bad access or mask, as --keep-going asks.
bool findings_keep_going(void);

// True, after counting it, when this finding was reported before: its text need not be built.
bool finding_repeats(const Finding *finding);
// The same for a finding that has one cause with an earlier one at these places, and so counts for
// that. A suppressed finding stands for no other.
bool finding_repeats_cause(const Finding *finding, SourceLocation location, SourceLocation partner);

[[gnu::format(printf, 3, 4)]] void finding_add_note(Finding *finding, SourceLocation location,
                                                    const char *format, ...);

// Returns false if the finding has that test already.
bool finding_add_test(Finding *finding, size_t test);

// Prints it, unless it is suppressed or a repeat. Takes over the message and the notes.
void finding_report(Finding *finding);
// Frees the message and the notes of one that is not to be reported after all.
void finding_discard(Finding *finding);

// The debugger hears of each finding that the calling thread prints, just afterwards and without
// its notes. A thread that replays work only tells the debugger: it prints
// and counts nothing, and none of its findings is a repeat.
typedef void FindingListener(const Finding *finding);
void findings_listen(FindingListener *hear, bool replays);

// Whether two are one finding, met twice.
bool same_finding(const Finding *known, const Finding *finding);

// The process has used CUDA, and so counts as a test even if no runner names one.
void findings_note_use(void);
void findings_count_leak(uint64_t bytes);

// Findings are put down to this test from now on. See test_case_named.
void findings_begin_test(const char *program, const char *name);
// Ends it, and the period. Returns a line for each error that must fail it, or null. The caller
// frees that.
char *findings_end_test(void);

// For a test runner, between two tests. A finding that occurs again after this is printed again,
// and the limit on their number starts afresh. Returns how many errors the period had.
unsigned findings_next_period(void);

// The message and the advice of the latest [unsupported] finding, suppressed or not; or null.
const char *findings_latest_lack(void);

// For `cusim-run --exec`, once its command has ended: takes the findings of the processes under it
// for this one's, and returns them. See gathering.h.
const struct Report *findings_gather(const char *folder, bool was_interrupted);

// Prints the counts and writes the report file, once. Returns the status that the process should
// end with, given the program's own and whether a trace or a profile could not be written. Under
// --exec and CTest it may abort instead: see ctest.h.
int findings_finish(int program_status, bool output_lost);
// The same status, from the findings so far. Safe in a signal handler.
int findings_status(int program_status);
