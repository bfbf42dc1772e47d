// The observer behind --profile: charges each event to its kernel and its line of the user's code.
// Each worker counts for itself, and its counts are added up when the launch ends.
#include "interp/observe/profile/profile.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/profile/request.h"
#include "interp/report/output_path.h"

#include <errno.h>
#include <pthread.h>

typedef struct SiteCounts {
  const Site *key;
  LineProfile *value;
} SiteCounts;

// What one worker has counted in one launch.
typedef struct Tally {
  const Launch *launch;
  const WorkerStates *worker;
  KernelProfile *kernel;
  SiteCounts *sites;      // stb_ds map
  SiteCounts recent[256]; // some of those, by a hash of the site
  MemoryRequest reading, writing;
  LaneMask just_split; // a switch can split a warp several times, but is one branch
} Tally;

// A worker's state.
typedef struct LatestTally {
  uint64_t launch_id, generation;
  Tally *tally;
} LatestTally;

// Arrays are stb_ds arrays.
typedef struct Profiler {
  Observer observer;
  const char *path;
  FILE *out;
  KernelProfile **kernels;
  pthread_mutex_t lock; // for a worker that looks for its tally
  Tally **tallies;      // of the launches that have not ended
  uint64_t generation;  // goes up whenever some are freed
} Profiler;

static KernelProfile *find_kernel(Profiler *self, const Kernel *kernel) {
  for (ptrdiff_t i = 0; i < arrlen(self->kernels); i++)
    if (!strcmp(self->kernels[i]->linkage_name, kernel->linkage_name)) return self->kernels[i];
  KernelProfile *profile = allocate_zeroed(1, sizeof *profile);
  profile->name = format_string("%s", kernel->name);
  profile->linkage_name = format_string("%s", kernel->linkage_name);
  arrput(self->kernels, profile);
  return profile;
}

static Tally *find_tally(Profiler *self, const Block *block) {
  for (size_t i = 0; i < arrlenu(self->tallies); i++)
    if (self->tallies[i]->launch == block->launch && self->tallies[i]->worker == block->worker)
      return self->tallies[i];
  Tally *tally = arrput(self->tallies, allocate_zeroed(1, sizeof *tally));
  tally->launch = block->launch;
  tally->worker = block->worker;
  tally->kernel = find_kernel(self, block->launch->kernel);
  return tally;
}

static Tally *tally_of(Observer *observer, const Block *block) {
  LatestTally *latest = worker_state(observer, block);
  Profiler *self = (Profiler *)observer;
  if (latest->launch_id == block->launch->id && latest->generation == self->generation)
    return latest->tally;
  pthread_mutex_lock(&self->lock);
  *latest = (LatestTally){block->launch->id, self->generation, find_tally(self, block)};
  pthread_mutex_unlock(&self->lock);
  return latest->tally;
}

// Keeps the lines in source order.
static LineProfile *find_line(KernelProfile *kernel, SourceLocation location) {
  location.column = 0;
  if (!location.line) location = (SourceLocation){};
  size_t low = 0;
  for (size_t high = arrlenu(kernel->lines); low < high;) {
    size_t middle = (low + high) / 2;
    int order = compare_source_lines(location, kernel->lines[middle]->location);
    if (!order) return kernel->lines[middle];
    if (order < 0)
      high = middle;
    else
      low = middle + 1;
  }
  LineProfile *line = allocate_zeroed(1, sizeof *line);
  *line = (LineProfile){.location = location};
  arrins(kernel->lines, low, line);
  return line;
}

static Counts *counts_at(Tally *tally, const Gang *gang, const Op *op) {
  const Site *site = gang_user_site(gang, op);
  SiteCounts *recent = &tally->recent[(uintptr_t)site / sizeof *site % COUNT_OF(tally->recent)];
  if (recent->key == site) return &recent->value->counts;
  *recent = (SiteCounts){site, hmget(tally->sites, site)};
  if (!recent->value) {
    recent->value = allocate_zeroed(1, sizeof(LineProfile));
    recent->value->location = site->location;
    hmputs(tally->sites, *recent);
  }
  return &recent->value->counts;
}

static unsigned wanted_objects(Observer *, const Program *) {
  return (GLOBAL_OBJECTS & ~(1 << OBJECT_CONSTANT)) | 1 << OBJECT_SHARED;
}

static void access(Observer *observer, Gang *gang, const Access *access) {
  if (access->flags.of_function || access->work) return;
  Tally *tally = tally_of(observer, gang->block);
  bool reads = access->kind == ACCESS_READ && !access->flags.atomic;
  MemoryRequest *request = reads ? &tally->reading : &tally->writing;
  if (request_absorb(request, gang, access)) return;
  request_count(request);
  request_begin(request, gang, access, counts_at(tally, gang, access->op));
}

static void count_requests(Tally *tally) {
  request_count(&tally->reading);
  request_count(&tally->writing);
}

static bool is_branch(const Site *site) {
  const char *name = site->opcode_name;
  return name && (!strcmp(name, "br") || !strcmp(name, "switch"));
}

static void instruction(Observer *observer, Gang *gang, const Op *op) {
  Tally *tally = tally_of(observer, gang->block);
  Counts *counts = counts_at(tally, gang, op);
  unsigned warps = (unsigned)__builtin_popcount(gang->active_warps);
  counts->instructions += warps;
  counts->active_lanes += mask_count(&gang->active);
  tally->reading.op = tally->writing.op = nullptr;
  if (!is_branch(op->site)) return;
  if (op->input_count) counts->branches += warps;
  tally->just_split = (LaneMask){};
  count_requests(tally);
}

static void diverge(Observer *observer, Gang *gang, const Op *op, const LaneMask *taken) {
  Tally *tally = tally_of(observer, gang->block);
  // The decoder also branches within one instruction, as for a predicate in inline PTX.
  if (!is_branch(op->site)) return;
  FOR_EACH_BIT (warp, gang->active_warps) {
    uint32_t active = gang->active.warp[warp], leaving = active & taken->warp[warp];
    if (!leaving || leaving == active || active & tally->just_split.warp[warp]) continue;
    tally->just_split.warp[warp] = active;
    counts_at(tally, gang, op)->divergent_branches++;
  }
}

static void barrier_arrive(Observer *observer, Gang *gang, const Op *op,
                           [[maybe_unused]] unsigned barrier) {
  Tally *tally = tally_of(observer, gang->block);
  count_requests(tally);
  if (!(op->immediate & BARRIER_ARRIVE_ONLY))
    counts_at(tally, gang, op)->barrier_waits += (unsigned)__builtin_popcount(gang->active_warps);
}

static unsigned count_warps(const LaneMask *lanes) {
  unsigned count = 0;
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) count += lanes->warp[warp] != 0;
  return count;
}

static void cluster_barrier(Observer *observer, Gang *gang, const Op *op, ClusterStep step,
                            const LaneMask *lanes) {
  if (step == CLUSTER_PASS)
    counts_at(tally_of(observer, gang->block), gang, op)->barrier_waits += count_warps(lanes);
}

static void mbarrier(Observer *observer, Gang *gang, const MbarrierEvent *event) {
  if (event->action == MBARRIER_PASS)
    counts_at(tally_of(observer, gang->block), gang, event->op)->mbarrier_waits +=
        count_warps(&event->lanes);
}

// Other hardware than a warp's makes the accesses of such work, so they are no requests.
static void async_begin(Observer *observer, Gang *gang, AsyncWork *work) {
  Counts *counts = counts_at(tally_of(observer, gang->block), gang, work->op);
  if (work->kind != ASYNC_PRODUCT) {
    counts->bulk_copies++;
    counts->bulk_bytes += work->bytes;
    return;
  }
  FOR_EACH_BIT (warp, gang->active_warps)
    counts->products += (gang->first_thread / WARP_SIZE + warp) % WARPGROUP_WARPS == 0;
}

static void block_end(Observer *observer, Block *block) {
  count_requests(tally_of(observer, block));
}

static void *worker_begin(Observer *) { return allocate_zeroed(1, sizeof(LatestTally)); }
static void worker_end(Observer *, void *state) { free(state); }

static void add_up(Tally *tally) {
  count_requests(tally);
  for (size_t i = 0; i < hmlenu(tally->sites); i++) {
    LineProfile *part = tally->sites[i].value, *line = find_line(tally->kernel, part->location);
#define COUNT(name) line->counts.name += part->counts.name;
#include "interp/observe/profile/counts.def"
  }
}

// Those of every launch, if that is null.
static void end_tallies(Observer *observer, Launch *launch, bool are_kept) {
  Profiler *self = (Profiler *)observer;
  self->generation++;
  for (size_t i = arrlenu(self->tallies); i--;) {
    Tally *tally = self->tallies[i];
    if (launch && tally->launch != launch) continue;
    if (are_kept) add_up(tally);
    for (size_t k = 0; k < hmlenu(tally->sites); k++) free(tally->sites[k].value);
    hmfree(tally->sites);
    free(tally);
    arrdelswap(self->tallies, i);
  }
}

static void keep_tallies(Observer *observer, Launch *launch) {
  end_tallies(observer, launch, true);
}

static void launch_begin(Observer *observer, Launch *launch) {
  KernelProfile *kernel = find_kernel((Profiler *)observer, launch->kernel);
  if (!kernel->launches++) kernel->script = launch->launched_at.script;
}

static ProfileWriter *choose_writer(const char *path) {
  const char *extension = path ? strrchr(path, '.') : nullptr;
  if (!extension) return profile_write_table;
  if (!strcasecmp(extension, ".json")) return profile_write_json;
  if (!strcasecmp(extension, ".html") || !strcasecmp(extension, ".htm")) return profile_write_html;
  return profile_write_table;
}

static char *failure_message(const char *path) {
  return format_string("cannot write the profile %s: %s", path, strerror(errno));
}

static bool finish(Observer *observer) {
  Profiler *self = (Profiler *)observer;
  keep_tallies(observer, nullptr);
  // What the program printed comes first on a terminal.
  fflush(stdout);
  choose_writer(self->path)(self->out, self->kernels);
  if (!self->path) return true;
  bool failed = ferror(self->out);
  if (fclose(self->out) == 0 && !failed) return true;
  char *message = failure_message(self->path);
  fprintf(stderr, "cusim: error: %s\n", message);
  free(message);
  return false;
}

Observer *profile_create(const Options *options, char **error) {
  // Opened now, so that a bad path costs no run.
  char *path = options->profile_file ? output_path(options->profile_file) : nullptr;
  FILE *out = path ? fopen(path, "we") : stderr;
  if (!out) {
    *error = failure_message(path);
    free(path);
    return nullptr;
  }
  Profiler *self = allocate_zeroed(1, sizeof *self);
  self->path = path;
  self->out = out;
  pthread_mutex_init(&self->lock, nullptr);
  self->observer = (Observer){.kind = OBSERVER_PROFILE,
                              .needs = DECODE_INSTRUCTIONS | DECODE_ACCESSES,
                              .wanted_objects = wanted_objects,
                              .worker_begin = worker_begin,
                              .worker_end = worker_end,
                              .launch_begin = launch_begin,
                              .launch_end = keep_tallies,
                              .round_begin = keep_tallies,
                              .round_end = end_tallies,
                              .block_end = block_end,
                              .access = access,
                              .instruction = instruction,
                              .diverge = diverge,
                              .barrier_arrive = barrier_arrive,
                              .cluster_barrier = cluster_barrier,
                              .mbarrier = mbarrier,
                              .async_begin = async_begin,
                              .finish = finish};
  return &self->observer;
}
