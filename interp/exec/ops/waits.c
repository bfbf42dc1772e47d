// Remembers who has passed each mbarrier since its phase last changed.
#include "interp/exec/ops/waits.h"

#include "interp/base/containers.h"
#include "interp/exec/frame.h"

size_t wait_calling_lines(const Wait *wait, SourceLocation lines[MOST_CALLERS], size_t *count) {
  const Op *op = wait->op;
  lines[0] = op->site->location;
  *count = 0;
  for (const Frame *frame = wait->frame; frame; op = frame->call, frame = frame->caller)
    for (const Site *site = op->site; site && *count < MOST_CALLERS; site = site->inlined_at) {
      bool is_new = true;
      for (size_t i = 0; i < *count; i++)
        is_new &= lines[i].file != site->location.file || lines[i].line != site->location.line;
      if (site->has_user_location && is_new) lines[(*count)++] = site->location;
    }
  return *count > 1 && !wait->op->site->in_library;
}

// The lanes of a warp that have passed at one place in the source.
typedef struct Pass {
  SourceLocation location;
  uint32_t lanes;
} Pass;

typedef struct Passes {
  uint64_t key; // the mbarrier's address
  Pass by_warp[MAX_BLOCK_WARPS];
} Passes;

typedef struct BlockWaits {
  Passes *passes; // stb_ds map
  StaleWait stale;
} BlockWaits;

const StaleWait *block_stale_wait(const Block *block) {
  return block->waits && block->waits->stale.place.object ? &block->waits->stale : nullptr;
}

void waits_note_pass(Gang *gang, LaneMask lanes, Wait wait) {
  Block *block = gang->block;
  if ((!block->random && !block->observers) || block_stale_wait(block)) return;
  if (!block->waits) block->waits = allocate_zeroed(1, sizeof(BlockWaits));
  uint64_t key = object_place_address(wait.place);
  if (hmgeti(block->waits->passes, key) < 0) hmputs(block->waits->passes, ((Passes){.key = key}));
  Pass *passes = hmgetp(block->waits->passes, key)->by_warp + gang->first_thread / WARP_SIZE;
  SourceLocation lines[MOST_CALLERS];
  size_t count;
  SourceLocation here = lines[wait_calling_lines(&wait, lines, &count)];
  FOR_EACH_BIT (warp, gang->active_warps) {
    Pass *pass = &passes[warp];
    if (!lanes.warp[warp]) continue;
    if (pass->location.file != here.file || pass->location.line != here.line)
      *pass = (Pass){.location = here};
    if (pass->lanes & lanes.warp[warp]) block->waits->stale = (StaleWait){here, wait.place};
    pass->lanes |= lanes.warp[warp];
  }
}

void waits_note_new_phase(ObjectPlace place) {
  BlockWaits *waits = ((Block *)place.object->owner)->waits;
  if (waits) (void)hmdel(waits->passes, object_place_address(place));
}

void waits_end_block(Block *block) {
  hmfree(block->waits->passes);
  free(block->waits);
  block->waits = nullptr;
}
