// All that is known while one source is repaired: its documents, its macros and what was refused.
#pragma once

#include "frontend/dialect/dialect.h"
#include "frontend/dialect/document.h"
#include "frontend/dialect/long_asm.h"

typedef struct MacroHistory MacroHistory;

struct Dialect {
  Pass *passes[PASS_COUNT];
  Diagnostic *errors[PASS_COUNT]; // of this round
  const char *host_errors;        // the same as the host's pass printed them; empty if it had none
  Document **documents;           // stb_ds array
  Words inputs;                   // the files that clang has read, as it names them
  MacroHistory *macros;           // null until they are asked for
  Words refusals;
  Copies cut; // of the files with long asm strings
};

// With its tokens. Null if the file cannot be read.
Document *find_document(Dialect *dialect, const char *path);

// Notes that the form at this offset of the document's text cannot be repaired, and why.
void add_refusal(Dialect *dialect, const Document *document, size_t offset, const char *form,
                 const char *reason);

// Writes the copies for a pass, and returns their overlay, or null. `texts` has one for each
// document, to use in place of its own, or is null.
const char *write_copies(Dialect *dialect, const Pass *pass, const MarkedText *texts);
