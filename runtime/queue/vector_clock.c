// A timeline is not a stream but any chain of ordered work. Work continues the first timeline whose
// whole past it knows, so there are only as many as pieces were unordered at once, however many
// streams and graphs come and go.
#include "runtime/queue/vector_clock.h"

#include "interp/base/containers.h"

#include <string.h>

static uint64_t *latest_ticks; // stb_ds array, by timeline

static VectorClock *make_node(unsigned level) {
  static uint64_t last_serial;
  VectorClock *node = reallocate(nullptr, sizeof *node);
  *node = (VectorClock){.level = level, .serial = ++last_serial, .references = 1};
  return node;
}

static VectorClock *retain(VectorClock *node) {
  if (node) node->references++;
  return node;
}

static void release(VectorClock *node) {
  if (!node || --node->references) return;
  for (unsigned n = 0; node->level && n < CLOCK_FANOUT; n++) release(node->children[n]);
  free(node);
}

// Many streams may each hold the same old clock, and join it with the same new one. Only the first
// of them need compare the two.
static VectorClock *choose_covering(VectorClock *covering, VectorClock *covered) {
  covered->covered_by = covering->serial;
  covering->covers = covered->serial;
  return retain(covering);
}

static bool is_known_to_cover(const VectorClock *a, const VectorClock *b) {
  return !b || a == b || (a && (b->covered_by == a->serial || a->covers == b->serial));
}

static VectorClock *join_ticks(VectorClock *a, VectorClock *b) {
  bool a_adds = false, b_adds = false;
  for (unsigned n = 0; n < CLOCK_FANOUT; n++) {
    a_adds |= a->ticks[n] > b->ticks[n];
    b_adds |= b->ticks[n] > a->ticks[n];
  }
  if (!a_adds) return choose_covering(b, a);
  if (!b_adds) return choose_covering(a, b);
  VectorClock *node = make_node(0);
  for (unsigned n = 0; n < CLOCK_FANOUT; n++)
    node->ticks[n] = a->ticks[n] > b->ticks[n] ? a->ticks[n] : b->ticks[n];
  return node;
}

// Returns a new reference: to `b` or `a` itself whenever that holds everything.
static VectorClock *join(VectorClock *a, VectorClock *b) {
  if (is_known_to_cover(b, a)) return retain(b);
  if (is_known_to_cover(a, b)) return retain(a);
  unsigned level = a->level > b->level ? a->level : b->level;
  if (!level) return join_ticks(a, b);
  VectorClock *children[CLOCK_FANOUT];
  bool is_a = true, is_b = true;
  for (unsigned n = 0; n < CLOCK_FANOUT; n++) {
    VectorClock *of_a = vector_clock_part(a, level, n), *of_b = vector_clock_part(b, level, n);
    children[n] = join(of_a, of_b);
    is_a &= children[n] == of_a;
    is_b &= children[n] == of_b;
  }
  if (is_a || is_b) {
    for (unsigned n = 0; n < CLOCK_FANOUT; n++) release(children[n]);
    return is_b ? choose_covering(b, a) : choose_covering(a, b);
  }
  VectorClock *node = make_node(level);
  memcpy(node->children, children, sizeof children);
  return node;
}

void vector_clock_join(VectorClock **clock, VectorClock *other) {
  if (!other || other == *clock) return;
  VectorClock *joined = join(*clock, other);
  release(*clock);
  *clock = joined;
}

static VectorClock *make_lone_tick(uint64_t timeline, uint64_t tick) {
  unsigned level = timeline ? (63 - (unsigned)__builtin_clzll(timeline)) / CLOCK_FANOUT_BITS : 0;
  VectorClock *node = make_node(level);
  uint64_t share = vector_clock_share(node);
  if (level)
    node->children[timeline / share] = make_lone_tick(timeline % share, tick);
  else
    node->ticks[timeline] = tick;
  return node;
}

void vector_clock_include(VectorClock **clock, const WorkOrder *order) {
  if (!order->tick) return;
  VectorClock *own = make_lone_tick(order->timeline, order->tick);
  vector_clock_join(clock, own);
  release(own);
}

void vector_clock_clear(VectorClock **clock) {
  release(*clock);
  *clock = nullptr;
}

// The first timeline whose latest tick the node, which starts at `first`, knows. Else -1.
static int64_t find_known_timeline(VectorClock *node, uint64_t first) {
  if (!node || node->is_outdated) return -1;
  for (unsigned n = 0; n < CLOCK_FANOUT; n++) {
    uint64_t start = first + n * vector_clock_share(node);
    int64_t found = node->level ? find_known_timeline(node->children[n], start)
                    : node->ticks[n] && node->ticks[n] == latest_ticks[start] ? (int64_t)start
                                                                              : -1;
    if (found >= 0) return found;
  }
  node->is_outdated = true;
  return -1;
}

void vector_clock_place(VectorClock *clock, WorkOrder *order) {
  int64_t timeline = find_known_timeline(clock, 0);
  if (timeline < 0) {
    timeline = arrlen(latest_ticks);
    arrput(latest_ticks, 0);
  }
  order->timeline = (uint32_t)timeline;
  order->tick = ++latest_ticks[timeline];
  order->after = clock;
}
