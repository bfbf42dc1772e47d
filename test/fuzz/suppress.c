// Any suppression file is either refused or usable.
#include "interp/report/suppress.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Suppression *rules = nullptr;
  free(suppressions_parse(&rules, "input", (const char *)data, size));
  Finding finding = {
      .kind = FINDING_LIMIT, .location = {"src/a.cu", "/p", 3, 1, nullptr}, .kernel = "k<1>"};
  if (suppressions_match(rules, &finding)) abort();
  finding.kind = FINDING_DATA_RACE;
  suppressions_match(rules, &finding);
  suppressions_free(rules);
  return 0;
}
