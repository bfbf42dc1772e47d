// The observer behind --profile: charges each event to its kernel and its line of the user's code.
#include "interp/observe/profile/profile.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/profile/request.h"
#include "interp/report/output_path.h"

#include <errno.h>

typedef struct Profiler {
  Observer observer;
  const char *path;
  FILE *out;
  KernelProfile **kernels; // stb_ds array
} Profiler;

// What the profiler keeps for each worker.
typedef struct Tally {
  Profiler *profiler;
  uint64_t launch_id;    // of the last event
  KernelProfile *kernel; // and its kernel
  MemoryRequest reading, writing;
  LaneMask just_split; // a switch can split a warp several times, but is one branch
} Tally;

static KernelProfile *find_kernel(Profiler *self, const Kernel *kernel) {
  for (ptrdiff_t i = 0; i < arrlen(self->kernels); i++)
    if (!strcmp(self->kernels[i]->linkage_name, kernel->linkage_name)) return self->kernels[i];
  KernelProfile *profile = allocate_zeroed(1, sizeof *profile);
  profile->name = format_string("%s", kernel->name);
  profile->linkage_name = format_string("%s", kernel->linkage_name);
  arrput(self->kernels, profile);
  return profile;
}

static KernelProfile *kernel_of(Tally *tally, const Launch *launch) {
  if (launch->id != tally->launch_id) tally->kernel = find_kernel(tally->profiler, launch->kernel);
  tally->launch_id = launch->id;
  return tally->kernel;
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
  *line = (LineProfile){.kernel = kernel, .location = location};
  arrins(kernel->lines, low, line);
  return line;
}

// Several kernels can share a function, so a site remembers only the last line that it charged.
static Counts *counts_at(Tally *tally, const Gang *gang, const Op *op) {
  KernelProfile *kernel = kernel_of(tally, gang->block->launch);
  Site *site = gang_user_site(gang, op);
  LineProfile *line = site->profile;
  if (!line || line->kernel != kernel) site->profile = line = find_line(kernel, site->location);
  return &line->counts;
}

static void access(Observer *observer, Gang *gang, const Access *access) {
  Tally *tally = worker_state(observer, gang->block);
  ObjectKind kind = access->object->kind;
  if (access->flags.of_function || access->work || kind == OBJECT_CONSTANT || kind > OBJECT_SHARED)
    return;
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
  Tally *tally = worker_state(observer, gang->block);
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
  Tally *tally = worker_state(observer, gang->block);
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
  Tally *tally = worker_state(observer, gang->block);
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
    counts_at(worker_state(observer, gang->block), gang, op)->barrier_waits += count_warps(lanes);
}

static void mbarrier(Observer *observer, Gang *gang, const MbarrierEvent *event) {
  if (event->action == MBARRIER_PASS)
    counts_at(worker_state(observer, gang->block), gang, event->op)->mbarrier_waits +=
        count_warps(&event->lanes);
}

// Other hardware than a warp's makes the accesses of such work, so they are no requests.
static void async_begin(Observer *observer, Gang *gang, AsyncWork *work) {
  Counts *counts = counts_at(worker_state(observer, gang->block), gang, work->op);
  if (work->kind != ASYNC_PRODUCT) {
    counts->bulk_copies++;
    counts->bulk_bytes += work->bytes;
    return;
  }
  FOR_EACH_BIT (warp, gang->active_warps)
    counts->products += (gang->first_thread / WARP_SIZE + warp) % WARPGROUP_WARPS == 0;
}

static void block_end(Observer *observer, Block *block) {
  count_requests(worker_state(observer, block));
}

static void *worker_begin(Observer *observer) {
  Tally *tally = allocate_zeroed(1, sizeof *tally);
  tally->profiler = (Profiler *)observer;
  return tally;
}

static void worker_end(Observer *, void *state) {
  count_requests(state);
  free(state);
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
  self->observer = (Observer){.kind = OBSERVER_PROFILE,
                              .needs = DECODE_INSTRUCTIONS | DECODE_ACCESSES,
                              .worker_begin = worker_begin,
                              .worker_end = worker_end,
                              .launch_begin = launch_begin,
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
