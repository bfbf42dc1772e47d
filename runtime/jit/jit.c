// Hands a request to cusim-nvcc. The compiler keeps its memory until it ends, prints its errors and
// may crash on bad input, so it has a process of its own.
#include "runtime/jit/jit.h"

#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/files.h"
#include "interp/coverage/coverage.h"
#include "runtime/device/own_library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_request(const JitRequest *request, int descriptor) {
  FILE *file = fdopen(descriptor, "w");
  if (!file) return false;
  JitRequest whole = *request;
  whole.adds_counters = coverage_is_on();
  jit_request_write(&whole, file);
  bool written = !ferror(file);
  return !fclose(file) && written;
}

static JitResult run_compiler(const char *path) {
  char *compiler = format_string("%s/../bin/cusim-nvcc", own_library_folder());
  JitResult result = {};
  run_command_line((const char *[]){compiler, "--jit", path, nullptr}, &result.log);
  // A program that ignores SIGCHLD is told no status, so the file itself must show success.
  Bytes image = load_file(path);
  if (image.data && starts_with(image.data, IMAGE_HEADING))
    result.image = image;
  else
    free(image.data);
  free(compiler);
  return result;
}

JitResult jit_run(const JitRequest *request) {
  char *path = format_string("%s/cusim-jit-XXXXXX", temporary_folder());
  int descriptor = mkstemp(path);
  JitResult result =
      descriptor >= 0 && write_request(request, descriptor)
          ? run_compiler(path)
          : (JitResult){.log = format_string("cusim cannot write %s: %s\n", path, strerror(errno))};
  if (descriptor >= 0) unlink(path);
  free(path);
  return result;
}

void jit_result_free(JitResult *result) {
  free(result->image.data);
  free(result->log);
  *result = (JitResult){};
}

void jit_add_file(JitFile **files, const char *name, const void *data, size_t size, bool is_lazy) {
  arrput(*files, ((JitFile){format_string("%s", name), {copy_string(data, size), size}, is_lazy}));
}

void jit_free_files(JitFile **files) {
  for (ptrdiff_t i = 0; i < arrlen(*files); i++) {
    free((char *)(*files)[i].name);
    free((*files)[i].contents.data);
  }
  arrfree(*files);
}
