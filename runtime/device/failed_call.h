// Calls that fail without the program noticing: it discards the result, and does not ask for its
// last error afterwards. They are warnings under --check, made when the run ends.
//
// The code that refuses a call says why, since the error's name seldom does:
//
//     if (width > pitch)
//       return call_fails(cudaErrorInvalidPitchValue, "give both in bytes",
//                         "its rows of %zu bytes are wider than their pitch", width);
#pragma once

#include "interp/report/source.h"
#include "runtime/device/types.h"

// These are about the call that the thread is in, and return their first argument.

[[gnu::format(printf, 3, 4)]] cudaError_t call_fails(cudaError_t error, const char *advice,
                                                     const char *format, ...);
// The reason just given, such as a null pointer, may be the doing of an earlier failure. If one has
// gone unnoticed, only that one is reported.
cudaError_t call_may_fail_in_turn(cudaError_t error);
// It needs no warning: it has a finding of its own, or does no harm.
cudaError_t call_fails_quietly(cudaError_t error);
// Both of the first two, for a parameter or a handle such as "stream".
cudaError_t call_is_given_null(cudaError_t error, const char *what);

// Adds a note to the reason just given.
void call_failure_add_note(const HostStack *place, const char *text);
// Whether the call, failing so, is taken for the doing of an earlier failure that is reported.
bool call_fails_in_turn(cudaError_t error);

// The call returns to the program. The name is that of its error, in the API that was called.
void call_returns(cudaError_t error, const char *error_name);

// The calling thread has looked at its last error.
void failed_calls_forgive(void);
// From now on, destructors may well release what has already gone with its context.
void failed_calls_note_context_end(void);
void failed_calls_report(void);
