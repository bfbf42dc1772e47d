// Places in the user's source, for device code and for host code.
#pragma once

#include <stdint.h>

// The strings are borrowed and live until the process ends. A null file means "unknown".
typedef struct SourceLocation {
  const char *file;      // as the compiler was given it
  const char *directory; // what a relative file is relative to
  uint32_t line, column;
  const struct SourceLocation *reached_from; // of a place in a header: see own_line.h; or null
} SourceLocation;

// Whether the file, the line and the column agree.
bool same_place(SourceLocation a, SourceLocation b);

// Return addresses of a host call, innermost first, null-terminated when short.
typedef struct HostStack {
  void *frames[31];
  const SourceLocation *script; // the line of Python that led to the call, or null
} HostStack;

// In a process that a script drives, names what gives that line for the calling thread.
void host_stack_follow_scripts(const SourceLocation *(*current_line)(void));
bool host_stack_follows_scripts(void);

// Cheap enough to call for each allocation. It leaves out cusim's own frames. In a signal handler
// it starts at the interrupted instruction.
void host_stack_capture(HostStack *stack);

// The innermost place that is in the user's code, not in cusim or the toolkit's headers. Slow.
SourceLocation host_stack_locate(const HostStack *stack);

// A copy that lasts until the process ends. Equal places, with no `reached_from`, share one.
const SourceLocation *source_kept(SourceLocation location);

// Names a folder whose code is a library's, such as Numba's own. A finding passes over its lines,
// to the user's line that led there. Packages that are installed beneath it do not count.
void source_add_library_folder(const char *folder);
bool source_is_in_library_folder(const char *path);

// The file's path from anywhere. The caller frees it.
char *source_path(SourceLocation location);

// The path to show: from the working directory if the file lies under it and was not named by an
// absolute path, as Python names all of its files. The caller frees it.
char *source_shown_path(SourceLocation location);

// The text of that line without its line ending, or null. The caller frees it.
char *source_line_text(SourceLocation location);

// Blanks the control characters but tabs, since they could steer a terminal. Returns the same text.
char *printable_text(char *text);

// A readable form of a linkage name, such as "scale<float>". The caller frees it.
char *demangle_name(const char *linkage_name, bool with_parameters);

// Whether a shell pattern matches the name, with or without its namespaces and template arguments.
bool kernel_name_matches(const char *pattern, const char *name);
