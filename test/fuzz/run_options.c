// Fuzzes CUSIM_OPTIONS. What is accepted must lie within the options' bounds.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_string((const char *)data, size);
  Options options = {.jobs = 1, .devices = 1};
  char *error = options_parse_text(&options, text);
  if (!error &&
      (!options.jobs || !options.devices || !(options.timeout >= 0) || options.error_exitcode < 0 ||
       options.error_exitcode > 255 || options.checks > (CHECK_RACE | CHECK_INIT | CHECK_LEAK)))
    abort();
  options_free(&options);
  release_kept();
  free(error);
  free(text);
  return 0;
}
