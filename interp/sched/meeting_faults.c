// Puts into words how threads fail to meet at barriers and matrix instructions.
#include "interp/sched/meeting_faults.h"

#include "interp/base/text.h"

Finding arrival_finding(const Block *block, BarrierArrival arrival) {
  SourceLocation launched = arrival.site->has_user_location
                                ? (SourceLocation){}
                                : host_stack_locate(&block->launch->launched_at);
  return (Finding){.kind = FINDING_BARRIER_DIVERGENCE,
                   .location = launched.file ? launched : arrival.site->location,
                   .kernel = block->launch->kernel->name,
                   .is_in_numba = block->launch->kernel->is_numbas,
                   .launched_at = &block->launch->launched_at,
                   .has_thread = true,
                   .block = block->position,
                   .thread = dim3_position(block->launch->block, arrival.thread)};
}

static bool is_same_source(SourceLocation a, SourceLocation b) {
  return a.line && same_place(a, b);
}

static void explain_two_barriers(Finding *finding, Dim3 other) {
  finding->message = format_string(
      "thread " DIM3_FORMAT " waits at this barrier while thread " DIM3_FORMAT " waits at another",
      DIM3_FIELDS(finding->thread), DIM3_FIELDS(other));
  finding->advice =
      finding->warning
          ? "today's GPUs only count the warps that arrive, but CUDA asks that all reach the same "
            "__syncthreads(): move it out of the branch, or use a named barrier"
          : "all threads of a block must reach the same __syncthreads: move it out of the branch";
  finding_add_note(finding, finding->partner, "thread " DIM3_FORMAT " waits here",
                   DIM3_FIELDS(other));
}

static void explain_two_calls(Finding *finding, Dim3 other, const Site *call,
                              const Site *other_call) {
  finding->message = format_string("threads " DIM3_FORMAT " and " DIM3_FORMAT
                                   " meet at this barrier through different calls",
                                   DIM3_FIELDS(finding->thread), DIM3_FIELDS(other));
  finding->advice = "all threads of a block must make the same call of a function that has a "
                    "__syncthreads(): move the call out of the branch";
  finding_add_note(finding, call->location, "thread " DIM3_FORMAT " comes through this call",
                   DIM3_FIELDS(finding->thread));
  finding_add_note(finding, other_call->location, "thread " DIM3_FORMAT " comes through this one",
                   DIM3_FIELDS(other));
}

void explain_two_trips(Finding *finding, Dim3 other) {
  finding->message = format_string("threads " DIM3_FORMAT " and " DIM3_FORMAT
                                   " meet at this barrier in different trips of a loop",
                                   DIM3_FIELDS(finding->thread), DIM3_FIELDS(other));
  finding->advice = "every thread must reach the barrier in every trip: let the condition skip the "
                    "work, but not the __syncthreads()";
}

// One barrier in the source may be several in the code. Unrolling a loop makes copies that share
// their site, and inlining a function makes copies that share only their location.
void report_different_barriers(const Block *block, BarrierArrival one, BarrierArrival other,
                               bool warning) {
  Finding finding = arrival_finding(block, one);
  finding.warning = warning;
  finding.partner = other.site->location;
  if (finding_repeats(&finding)) return;
  Dim3 thread = dim3_position(block->launch->block, other.thread);
  const Site *a = one.call ?: one.site, *b = other.call ?: other.site;
  while (a && b && a != b && is_same_source(a->location, b->location)) {
    a = a->inlined_at;
    b = b->inlined_at;
  }
  if (!a || !b || !is_same_source(one.site->location, other.site->location))
    explain_two_barriers(&finding, thread);
  else if (a == b)
    explain_two_trips(&finding, thread);
  else
    explain_two_calls(&finding, thread, a, b);
  finding_report(&finding);
}

static bool report_bad_operands(const Gang *gang, const Op *op, unsigned lane, bool is_stuck) {
  uint32_t number = (uint32_t)gang_input(gang, op, BARRIER_NUMBER, lane);
  uint32_t count = (uint32_t)gang_input(gang, op, BARRIER_THREADS, lane);
  uint32_t threads = gang->block->thread_count;
  bool bad_number = number >= BARRIERS_IN_BLOCK;
  bool too_many = count > __builtin_align_up(threads, WARP_SIZE);
  bool lacks_count = !count && op->immediate & BARRIER_ARRIVE_ONLY;
  if (!bad_number && !too_many && !lacks_count && count % WARP_SIZE == 0) return false;
  Finding finding = gang_finding(gang, op, lane, FINDING_BARRIER_DIVERGENCE);
  // A count of just the block's threads can only mean all of its warps.
  finding.warning = !bad_number && count == threads;
  finding.ends_launch = is_stuck && !finding.warning;
  if (finding_repeats(&finding)) return !finding.warning;
  if (bad_number) {
    finding.message =
        format_string("thread " DIM3_FORMAT " names barrier %u, and a block has only 0 to %d",
                      DIM3_FIELDS(finding.thread), number, BARRIERS_IN_BLOCK - 1);
    finding.advice = "use fewer barriers, and leave barrier 0 to __syncthreads()";
  } else {
    finding.message =
        too_many ? format_string("barrier %u counts %u threads, and the block has only %u", number,
                                 count, threads)
        : lacks_count
            ? format_string("barrier %u counts 0 threads, which bar.arrive does not allow", number)
            : format_string("barrier %u counts %u threads, which is no multiple of %d", number,
                            count, WARP_SIZE);
    finding.advice =
        "a barrier counts whole warps: give 32 times the number of warps that take part";
  }
  finding_report(&finding);
  return !finding.warning;
}

bool report_bad_barrier(const Gang *gang, const Op *op, bool is_stuck) {
  bool warps_differ = gang_register(gang, op->in[BARRIER_NUMBER])->form |
                      gang_register(gang, op->in[BARRIER_THREADS])->form;
  FOR_EACH_BIT (warp, gang->active_warps) {
    unsigned lane = mask_next(&gang->active, warp * WARP_SIZE);
    if (report_bad_operands(gang, op, lane, is_stuck)) return true;
    if (!warps_differ) break;
  }
  return false;
}

Finding partial_warp_finding(const Gang *gang, const Op *op, const char *instruction) {
  unsigned warp = (unsigned)__builtin_ctz(gang->active_warps & ~gang->whole_warps);
  uint32_t present = gang->active.warp[warp];
  Finding finding =
      gang_finding(gang, op, mask_next(&gang->active, warp * WARP_SIZE), FINDING_WARP_MASK);
  bool is_short = gang->threads.warp[warp] != UINT32_MAX;
  finding.message = format_string(
      "%s needs all 32 lanes of a warp, and only %d of warp %u (mask 0x%08x) take part: %s",
      instruction, __builtin_popcount(present), gang->first_thread / WARP_SIZE + warp, present,
      is_short                            ? "the block ends within this warp"
      : gang->alive.warp[warp] != present ? "the others took another branch"
                                          : "the others exited without reaching it");
  finding.advice = is_short
                       ? "launch blocks whose number of threads is a multiple of 32"
                       : "each lane holds part of the matrices, so make the condition the same "
                         "for a whole warp, and pad the edges with zeros";
  return finding;
}
