// The edits that make clang accept what nvcc does.
#pragma once

#include "frontend/dialect/diagnostics.h"
#include "frontend/dialect/document.h"

// Only a warning in nvcc.
#define HOST_CALL_ERROR "reference to __host__ function * in __host__ __device__ function"

// Adds the edits that answer a diagnostic in this document, if any do.
void repair_diagnostic(Document *document, const Diagnostic *diagnostic);

// For a document with any error, since the ones that these cause say nothing of use.
void repair_chevrons(Document *document);

// For each of the user's documents, when something that should be a constant is none.
void repair_real_constants(Document *document);
