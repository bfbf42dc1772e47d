// A timeline is not a stream but any chain of ordered work. Work continues the first timeline whose
// whole past it knows, so clocks grow with how much is unordered at once, however many streams and
// graphs come and go.
#include "runtime/queue/vector_clock.h"

#include "interp/base/containers.h"

static VectorClock latest_ticks;

static void raise_tick(VectorClock *clock, size_t timeline, uint64_t tick) {
  while (arrlenu(*clock) <= timeline) arrput(*clock, 0);
  if ((*clock)[timeline] < tick) (*clock)[timeline] = tick;
}

void vector_clock_join(VectorClock *clock, VectorClock other) {
  for (size_t timeline = arrlenu(other); timeline--;) raise_tick(clock, timeline, other[timeline]);
}

void vector_clock_include(VectorClock *clock, const WorkOrder *order) {
  if (order->tick) raise_tick(clock, order->timeline, order->tick);
}

void vector_clock_place(VectorClock clock, WorkOrder *order) {
  size_t known = arrlenu(clock), timeline = 0;
  while (timeline < known && clock[timeline] != latest_ticks[timeline]) timeline++;
  if (timeline == known) {
    timeline = arrlenu(latest_ticks);
    arrput(latest_ticks, 0);
  }
  order->timeline = (uint32_t)timeline;
  order->tick = ++latest_ticks[timeline];
  order->after = clock;
  order->after_count = (uint32_t)known;
}
