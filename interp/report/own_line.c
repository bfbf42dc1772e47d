// Finds the user's own line behind a place in a header.
#include "interp/report/own_line.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/memory_source.h"

#include <string.h>

bool source_is_header(SourceLocation location) {
  static const char *const COMPILED[] = {".cu", ".cpp", ".cc", ".cxx", ".c", ".C", ".py"};
  if (source_is_in_memory(location)) return starts_with(location.directory, HEADER_FOLDER);
  for (size_t i = 0; location.file && i < COUNT_OF(COMPILED); i++)
    if (ends_with(location.file, COMPILED[i])) return false;
  return location.file != nullptr;
}

size_t source_ownership(SourceLocation location, SourceLocation source) {
  if (!source_is_header(location)) return location.file ? SIZE_MAX : 0;
  if (!source.file) return 0;
  char *path = source_path(location), *other = source_path(source);
  size_t common_folders = 0;
  for (size_t i = 0; path[i] && path[i] == other[i]; i++) common_folders += path[i] == '/';
  free(path);
  free(other);
  return common_folders;
}

// One copy is kept of each caller, so that locations can be compared as bytes.
SourceLocation source_reached_from(SourceLocation location, SourceLocation caller) {
  location.reached_from = source_kept(caller);
  return location;
}

static bool shows_line(const FindingNote *notes, SourceLocation location) {
  for (size_t i = 0; i < arrlenu(notes); i++) {
    SourceLocation shown = notes[i].location;
    if (shown.file && shown.line == location.line && !strcmp(shown.file, location.file))
      return true;
  }
  return false;
}

static void note_caller(Finding *finding, SourceLocation location) {
  if (location.reached_from && !shows_line(finding->notes, *location.reached_from))
    finding_add_note(finding, *location.reached_from, "that line is reached from here");
}

void finding_add_own_lines(Finding *finding) {
  FindingNote *given = finding->notes;
  finding->notes = nullptr;
  note_caller(finding, finding->location);
  for (size_t i = 0; i < arrlenu(given); i++) {
    arrput(finding->notes, given[i]);
    note_caller(finding, given[i].location);
  }
  arrfree(given);
  const SourceLocation *own = finding->location.reached_from ?: &finding->location;
  if (!finding->launched_at || !(source_is_header(*own) || finding->launched_at->script)) return;
  SourceLocation launch = host_stack_locate(finding->launched_at);
  if (launch.reached_from) launch = *launch.reached_from;
  if (launch.file && !same_place(launch, *own) && !shows_line(finding->notes, launch))
    finding_add_note(finding, launch, "the kernel is launched from here");
}
