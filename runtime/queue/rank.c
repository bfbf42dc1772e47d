// Gives each piece of work its place in the schedule.
#include "interp/base/random.h"
#include "runtime/queue/queue.h"

static uint64_t last_rank, submissions;

static void give_rank(Work *work, uint64_t rank) {
  work->rank = rank;
  queue.ranked_unfinished++;
  offer(work);
}

void rank_submitted(Work *work) {
  if (work->parent || !queue.seeded) {
    give_rank(work, work->parent ? work->parent->rank : ++last_rank);
    return;
  }
  // Starting afresh keeps a draw that the host's pauses or polls caused from changing later ones.
  // The complement keeps these sequences apart from those of the launches.
  queue.random = random_sequence(~queue.seed, ++submissions);
  queue.unranked_signallers += work->may_signal_host;
  if (!work->unranked_earlier) arrput(queue.rankable, work);
}

bool rank_next(void) {
  if (!arrlen(queue.rankable)) return false;
  size_t index = random_below(&queue.random, arrlenu(queue.rankable));
  Work *work = queue.rankable[index];
  arrdelswap(queue.rankable, index);
  queue.unranked_signallers -= work->may_signal_host;
  give_rank(work, ++last_rank);
  for (size_t i = 0; i < dependent_count(work); i++) {
    Work *dependent = dependent_at(work, i);
    if (--dependent->unranked_earlier == 0) arrput(queue.rankable, dependent);
  }
  return true;
}

void rank_all(void) {
  while (rank_next()) {
  }
}

bool rank_by_chance(unsigned in_four) {
  return arrlen(queue.rankable) && random_below(&queue.random, 4) < in_four && rank_next();
}
