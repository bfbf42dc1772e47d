// Collects the options and files of a link, and hands them to the compiler's job.
#include "runtime/jit/link.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/files.h"
#include "interp/exec/library/external.h"
#include "interp/report/notice.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void link_add_option(Link *link, const char *format, ...) {
  char option[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(option, sizeof option, format, values);
  va_end(values);
  arrput(link->request.options, intern_string(option));
}

bool link_fail(Link *link, const char *format, ...) {
  char reason[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(reason, sizeof reason, format, values);
  va_end(values);
  jit_result_free(&link->result);
  link->result.log = format_string("error: %s\n", reason);
  return false;
}

void link_add_data(Link *link, const char *name, const void *data, size_t size, bool is_library) {
  // Programs count the zero that ends a text.
  if (strnlen(data, size) + 1 == size) size--;
  jit_add_file(&link->request.files, name && *name ? name : "an input", data, size, is_library);
}

bool link_add_file(Link *link, const char *path, bool is_library) {
  Bytes contents = load_file(path);
  if (!contents.data) return link_fail(link, "cannot read %s: %s", path, strerror(errno));
  link_add_data(link, path, contents.data, contents.size, is_library);
  free(contents.data);
  return true;
}

// The compiler's and the runtime's own names are taken on trust.
static bool is_provided(const char *name) {
  return starts_with(name, "llvm.") || starts_with(name, "cusim.") || starts_with(name, "__") ||
         starts_with(name, "cuda") || external_is_defined(name);
}

// The name on a line of IR that only declares a function or a variable; else null.
static char *declared_name(const char *line) {
  const char *name = strchr(line, '@');
  if (!name || !(*line == '@' || starts_with(line, "declare "))) return nullptr;
  name += name[1] == '"' ? 2 : 1;
  size_t length = strcspn(name, "\"( ");
  // Dynamic shared memory, in address space 3, is never defined.
  if (*line == '@' && (!starts_with(name + length, " = external ") || strstr(line, "addrspace(3)")))
    return nullptr;
  return strstr(line, " extern_weak ") ? nullptr : copy_string(name, length);
}

// The compiler leaves a missing definition to the thread that needs it, but a linker must refuse
// it. Prepared code declares only what its kernels can reach.
static void refuse_undefined(Link *link) {
  char *lines = copy_string(link->result.image.data, link->result.image.size), *rest = lines;
  while (rest && link->result.image.data) {
    char *name = declared_name(strsep(&rest, "\n"));
    if (name && !is_provided(name)) link_fail(link, "Undefined reference to '%s'", name);
    free(name);
  }
  free(lines);
}

bool link_complete(Link *link) {
  jit_result_free(&link->result);
  link->request.job = "link";
  link->result = jit_run(&link->request);
  // Many programs never print the log, and a GPU would have taken this input.
  if (!link->result.image.data && strstr(link->result.log, GPU_CODE_ADVICE))
    notice_once("a link failed, as it was given code for a real GPU; " GPU_CODE_ADVICE);
  if (link->result.image.data && !link->allows_undefined) refuse_undefined(link);
  return link->result.image.data;
}

void link_clear(Link *link) {
  jit_free_files(&link->request.files);
  jit_request_free(&link->request);
  jit_result_free(&link->result);
}
