// A stamp has 16 bits for its site. When those run out, the race check drops the locations of
// further sites, keeps what decides a race, and says so once.
// RUN: %unit 2>&1 | FileCheck %s --implicit-check-not=cusim:
#undef NDEBUG
#include "interp/observe/race/stamp.h"

#include <assert.h>
#include <stdio.h>

int main(void) {
  static History history;
  static SiteCache cache;
  history_start(&history);
  // CHECK: still exact
  // CHECK-NEXT: cusim: note: the race check has met 65000 places that touch memory
  for (uint32_t line = 1; line <= 70000; line++) {
    AccessSite site = {.location = {.file = "long.cu", .line = line},
                       .kind = line % 2 ? ACCESS_READ : ACCESS_WRITE};
    const AccessSite *kept = stamp_site(&history, history_site_number(&history, &cache, &site));
    assert(kept->kind == site.kind);
    assert(kept->location.line == (line < 65000 ? line : 0));
    if (line == 64999) fputs("still exact\n", stderr);
  }
  return 0;
}
