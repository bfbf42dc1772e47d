// Blocks that wait for later ones must all be resident. cusim's device is small, so it admits more
// than it holds, and a fixed grid that suits a real GPU still ends. But a grid that is sized from
// the device's own figures grows with the device: if it does not fit here, it fits nowhere.
//
// Where a grid's size came from is a guess, so the finding is a warning.
#include "interp/sched/residency.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/sched/device.h"
#include "interp/sched/grid.h"

#include <inttypes.h>

static _Atomic bool size_was_asked;

void residency_note_size_query(void) { size_was_asked = true; }

// Many programs read the device's properties only to print them. So without an occupancy query the
// grid must also be so many blocks for each multiprocessor, with at most one over.
static bool seems_sized_from_device(const Grid *grid) {
  return size_was_asked &&
         (grid->launch->kernel->occupancy_was_asked || grid->blocks % DEVICE_MULTIPROCESSORS <= 1);
}

// Any host thread may release such a block at any time.
static bool uses_pinned_memory(const Block *block) {
  for (size_t i = 0; i < RECENT_HOST_OBJECTS && block->host_objects[i]; i++)
    if (block->host_objects[i]->kind == OBJECT_PINNED) return true;
  return false;
}

void residency_note_excess(Grid *grid) {
  if (!grid->judges_residency || grid->excess.kernel || !seems_sized_from_device(grid)) return;
  grid->excess = grid_locate(grid);
  for (size_t i = 0; i < arrlenu(grid->ready); i++)
    if (uses_pinned_memory(&grid->ready[i]->block)) grid->judges_residency = false;
}

void residency_judge(Grid *grid) {
  if (!grid->judges_residency || !grid->excess.kernel || grid->launch->fault) return;
  Finding finding = grid->excess;
  finding.kind = FINDING_DEADLOCK;
  finding.warning = true;
  if (finding_repeats(&finding)) return;
  finding.message = format_string(
      "threads wait for blocks that cannot start: %" PRIu64
      " blocks were launched, and the device holds %u at once (%u on each of %d multiprocessors)",
      grid->blocks, grid_most_blocks(grid), grid_most_blocks(grid) / DEVICE_MULTIPROCESSORS,
      DEVICE_MULTIPROCESSORS);
  finding.advice = "cusim let the rest in, but a GPU that is full hangs: launch no more than the "
                   "occupancy times the multiprocessors, which cudaLaunchCooperativeKernel checks";
  SourceLocation launched = host_stack_locate(&grid->launch->launched_at);
  if (launched.file) finding_add_note(&finding, launched, "the kernel is launched here");
  finding_report(&finding);
}
