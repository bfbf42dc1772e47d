// Asks Python for the user's line that has led to a call.
#include "runtime/device/python.h"

#include "interp/base/text.h"
#include "interp/report/source.h"

// From CPython's C API, as of 3.10. In any other process they are null.
#pragma clang attribute push([[gnu::weak]], apply_to = function)
typedef struct PyObject PyObject;
// NOLINTBEGIN(readability-identifier-naming)
int Py_IsInitialized(void);
void *PyGILState_GetThisThreadState(void);
int PyGILState_Check(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyGC_Disable(void);
int PyGC_Enable(void);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);
PyObject *PyThreadState_GetFrame(void *thread);
PyObject *PyFrame_GetBack(PyObject *frame);
PyObject *PyFrame_GetCode(PyObject *frame);
int PyFrame_GetLineNumber(PyObject *frame);
PyObject *PyObject_GetAttrString(PyObject *object, const char *name);
PyObject *PyUnicode_EncodeFSDefault(PyObject *string);
char *PyBytes_AsString(PyObject *bytes);
void Py_DecRef(PyObject *object);
// NOLINTEND(readability-identifier-naming)
#pragma clang attribute pop

static bool is_running;
static thread_local bool in_call;
static thread_local const SourceLocation *call_line;

// Null if the frame is a library's, or of code that has no file.
static const SourceLocation *users_line(PyObject *frame) {
  PyObject *code = PyFrame_GetCode(frame), *name = PyObject_GetAttrString(code, "co_filename");
  PyObject *encoded = name ? PyUnicode_EncodeFSDefault(name) : nullptr;
  const char *file = encoded ? PyBytes_AsString(encoded) : nullptr;
  const SourceLocation *found = nullptr;
  if (file && !starts_with(file, "<frozen ") && !source_is_in_library_folder(file))
    found = source_kept((SourceLocation){.file = intern_string(file),
                                         .line = (uint32_t)PyFrame_GetLineNumber(frame)});
  Py_DecRef(encoded);
  Py_DecRef(name);
  Py_DecRef(code);
  return found;
}

// No Python code may run meanwhile, as a collection of garbage would make it, since that might call
// CUDA. An exception that is on its way must be left as it is.
static const SourceLocation *search_frames(void) {
  void *thread = Py_IsInitialized() ? PyGILState_GetThisThreadState() : nullptr;
  if (!thread) return nullptr;
  int lock_state = PyGILState_Ensure(), was_collecting = PyGC_Disable();
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  const SourceLocation *found = nullptr;
  for (PyObject *frame = PyThreadState_GetFrame(thread), *caller; frame; frame = caller) {
    // Code in a string is the user's under `python -c`, but mostly a package has generated it.
    const SourceLocation *line = users_line(frame);
    bool has_file = line && !starts_with(line->file, "<string>");
    if (has_file || !found) found = line;
    caller = has_file ? nullptr : PyFrame_GetBack(frame);
    Py_DecRef(frame);
  }
  PyErr_Restore(type, value, traceback);
  if (was_collecting) PyGC_Enable();
  PyGILState_Release(lock_state);
  return found;
}

// Outside any call, host code has touched memory that the checks watch.
static const SourceLocation *current_line(void) {
  if (in_call) return call_line;
  return Py_IsInitialized() && PyGILState_Check() ? search_frames() : nullptr;
}

bool python_start(void) {
  is_running = PyGC_Disable && Py_IsInitialized();
  if (is_running) host_stack_follow_scripts(current_line);
  return is_running;
}

bool python_is_running(void) { return is_running; }

bool python_enter_call(void) {
  if (!is_running || in_call) return false;
  call_line = search_frames();
  return in_call = true;
}

void python_leave_call(void) {
  if (is_running) in_call = false;
}
