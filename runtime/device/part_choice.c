// Moves on to a newer part when code for one arrives, as a user with that code would have one.
#include "runtime/device/part_choice.h"

#include "interp/report/notice.h"
#include "interp/run/run.h"

static bool has_code;
static _Atomic bool was_queried;

void part_choice_note_code(CodeParts code) {
  unsigned present = device_part()->capability;
  // Only the first code can choose a part that is older than the default.
  bool is_open = !has_code && !was_queried;
  has_code = true;
  if (run_options()->capability || (code.chosen <= present && !is_open)) return;
  device_part_choose(code.chosen);
  if (was_queried && device_part()->capability != present)
    notice_once("the device had compute capability " CAPABILITY_FORMAT " when the program asked, "
                "and now has " CAPABILITY_FORMAT " for the code that was loaded since; "
                "--capability chooses it from the start",
                CAPABILITY_FIELDS(present), CAPABILITY_FIELDS(device_part()->capability));
}

void part_choice_note_query(void) { was_queried = true; }

bool part_can_run(CodeParts code) {
  unsigned chosen = run_options()->capability;
  if (!chosen || code.oldest <= chosen) return true;
  notice_once("code for sm_%u cannot run with --capability " CAPABILITY_FORMAT
              ", so its use fails with cudaErrorNoKernelImageForDevice",
              code.oldest, CAPABILITY_FIELDS(chosen));
  return false;
}
