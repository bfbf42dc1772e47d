// What one thread sees from within one call: the environment in which expressions are evaluated.
#pragma once

#include "interp/debugger/expression/expression.h"
#include "interp/debugger/threads.h"

typedef struct View {
  Environment environment; // first, so that a pointer to it is one to the View
  Thread thread;           // with no launch, there are only the history and literals
  Call call;               // its scope is null if the thread is in none
  Dim3 thread_index, block_index;
} View;

// A value that points into the view, such as threadIdx, lasts only as long as that.
void view_open(View *view, Thread thread, unsigned level);
// The same within that call. False if the thread is not in it.
bool view_open_in_call(View *view, Thread thread, Call call);

// Those in scope, innermost first, in an stb_ds array that the caller frees.
const DebugSymbol **view_list_symbols(const View *view, bool parameters);
const DebugSymbol *view_find_local(const View *view, const char *name); // or null
bool view_symbol(View *view, const DebugSymbol *symbol, Datum *datum);

// Null if the call's function has its variables; else why not, and how to get them.
const char *view_lack(const View *view);

// Parses and evaluates. False with a message in the environment.
bool view_evaluate(View *view, const char *text, Datum *datum);
// Keeps a copy of the value for `$1` and so on, and returns its number.
size_t history_add(View *view, Datum datum);

// These return text that the caller frees.
char *view_text(View *view, Datum datum, Style style);
// The expression for each lane of the thread's warp that is in the same call, folded as in a trace.
// Null with a message in the environment.
char *view_text_for_warp(View *view, const Scene *scene, const char *text);
