// Which launches, blocks, threads and events a trace shows.
#include "interp/observe/trace/filter.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

static const struct {
  const char *name, *plural;
  unsigned events;
} EVENT_NAMES[] = {
    {"instruction", "instructions", SHOW_INSTRUCTIONS},
    {"memory", "memory", SHOW_MEMORY},
    {"divergence", "divergences", SHOW_DIVERGENCE},
    {"barrier", "barriers", SHOW_BARRIERS},
    {"async", "async", SHOW_ASYNC},
    {"launch", "launches", SHOW_LAUNCHES},
    {"copy", "copies", SHOW_COPIES},
    {"range", "ranges", SHOW_RANGES},
    {"all", "all", SHOW_ALL},
};

static unsigned events_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(EVENT_NAMES); i++)
    if (!strcmp(name, EVENT_NAMES[i].name) || !strcmp(name, EVENT_NAMES[i].plural))
      return EVENT_NAMES[i].events;
  return 0;
}

char *filter_start(Filter *filter, const Options *options) {
  *filter = (Filter){.options = options};
  char *list = format_string("%s", options->trace_events ?: "all"), *error = nullptr;
  for (char *rest = list; rest && !error;) {
    const char *name = strsep(&rest, ",");
    filter->events |= events_named(name);
    if (!events_named(name))
      error = format_string("--trace-events: '%s' is none of instruction, memory, divergence, "
                            "barrier, async, launch, copy, range and all",
                            name);
  }
  free(list);
  return error;
}

static bool kernel_matches(const char *pattern, const Kernel *kernel) {
  return !pattern || kernel_name_matches(pattern, kernel->name) ||
         kernel_name_matches(pattern, kernel->linkage_name);
}

static bool lies_within(Dim3 position, Dim3 size) {
  return position.x < size.x && position.y < size.y && position.z < size.z;
}

bool filter_passes_launch(Filter *filter, const Launch *launch) {
  const Options *options = filter->options;
  if (!kernel_matches(options->trace_kernel, launch->kernel)) return false;
  filter->matched |=
      (!options->trace_one_block || lies_within(options->trace_block, launch->grid)) &&
      (!options->trace_one_thread || lies_within(options->trace_thread, launch->block));
  return true;
}

bool filter_passes_block(Filter *filter, const Launch *launch, Dim3 position) {
  const Options *options = filter->options;
  return filter->events & SHOW_WARPS &&
         (!options->trace_one_block ||
          !memcmp(&position, &options->trace_block, sizeof position)) &&
         filter_passes_launch(filter, launch);
}

uint32_t filter_lanes(const Filter *filter, const Launch *launch, unsigned warp) {
  if (!filter->options->trace_one_thread) return UINT32_MAX;
  Dim3 thread = filter->options->trace_thread, size = launch->block;
  if (!lies_within(thread, size)) return 0;
  uint32_t index = (thread.z * size.y + thread.y) * size.x + thread.x;
  return index / WARP_SIZE == warp ? 1U << index % WARP_SIZE : 0;
}
