// Which findings a suppression matches, and which files are refused.
// RUN: %unit
#undef NDEBUG
#include "interp/report/suppress.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool matches(const char *text) {
  Suppression *rules = nullptr;
  assert(!suppressions_parse(&rules, "rules", text, strlen(text)));
  bool found =
      suppressions_match(rules, &(Finding){.kind = FINDING_DATA_RACE,
                                           .location = {"src/my scan.cu", "/p", 14, 2, nullptr},
                                           .partner = {"/lib/tile.cuh", "/p", 7, 1, nullptr},
                                           .kernel = "lib::scan<float, 4>"});
  suppressions_free(rules);
  return found;
}

static bool refused(const char *text, const char *reason) {
  Suppression *rules = nullptr;
  char *error = suppressions_parse(&rules, "rules", text, strlen(text));
  bool found = error && strstr(error, reason);
  free(error);
  suppressions_free(rules);
  return found;
}

int main(void) {
  assert(matches("data-race") && matches("kind=data-*") && matches("*") && !matches("leak"));
  assert(!matches("") && !matches("version=1\n# data-race\n\n"));
  assert(matches("\xEF\xBB\xBFleak\r\ndata-race\r\n"));
  assert(matches("# old line ends\rleak\rdata-race\r"));
  assert(matches("kernel=lib::scan") && matches("kernel=\"lib::scan<float, 4>\""));
  assert(matches("kernel=*scan*") && matches("kernel=scan") && matches("kernel=scan<float*"));
  assert(!matches("kernel=can") && !matches("kernel=lib") && !matches("leak kernel=lib::scan"));
  assert(matches("at=\"my scan.cu\":14") && matches("at=src/*") && matches("at=/p/src/*.cu:10-14"));
  assert(!matches("at=scan.cu") && !matches("at=*.cu:15-20") && matches("at=tile.cuh:7"));

  assert(refused("leak\nrace", "rules:2: 'race' is no kind"));
  assert(refused("unsupported", "no kind") && refused("version=2", "version 1"));
  assert(refused("file=a.cu", "expected kind=") && refused("leak trap", "takes one kind"));
  assert(refused("at=a.cu:x", "FILE:LINE") && refused("at=a.cu:9-3", "FILE:LINE"));
  assert(refused("kernel=", "needs a value") && refused("kernel=\"a", "not closed"));
  return 0;
}
