// Work that runs at once although its thread is capturing, and so is missing from the graph. It is
// a warning under --check. The caller holds the API lock.
//
// A program may also work in a second stream on purpose. That is taken for a mistake only if the
// work depends on memory that captured work uses, or if nothing else was captured.
#pragma once

#include "runtime/graph/capture.h"

// The operation is about to run in the stream, which is not capturing.
void escape_check_operation(const Stream *stream, const Operation *operation);
void escape_check_graph_launch(const Stream *stream);

// The capture ends; with a graph if `succeeded`.
void escape_end_capture(Capture *capture, bool succeeded);
