// The debugger's observer: it follows launches and their replays, and holds the worker up at a
// stop.
#include "interp/debugger/session.h"

#include "interp/base/containers.h"
#include "interp/base/run_clock.h"
#include "interp/decode/module.h"
#include "interp/sched/spread.h"

// In a smaller grid every block is watched, which costs little.
enum { MOST_BLOCKS_ALL_WATCHED = 64 };

static DebuggedLaunch *debugged(const Launch *launch) {
  return (DebuggedLaunch *)launch->recording;
}

static Run *run_of(const Launch *launch) {
  return launch_is_replay(launch) ? &debugged(launch)->replay : &debugged(launch)->own;
}

static void hold(DebuggedLaunch *launch, Run *run, Stop stop) {
  bool is_own = run == &launch->own;
  if (is_own) run_clock_pause();
  run->stop = stop;
  run->is_held = true;
  session.launch = launch;
  session.run = run;
  session.is_running = false;
  session_wake();
  while (run->is_held) {
    if (is_own && session.is_quitting) session_quit();
    pthread_cond_wait(&session.changed, &session.lock);
  }
  if (is_own) run_clock_resume();
  launch->last_blocks.is_known = false;
}

// Blocks may go unwatched if each runs to its end before the next begins. Then all that are
// resident at a stop are watched, and the order is the same whichever are.
static void choose_blocks(DebuggedLaunch *debugged, const Launch *launch) {
  const Options *options = session.options;
  DecodeMode mode = options->reference ? DECODE_REFERENCE : DECODE_PLAIN;
  debugged->program = kernel_program(launch->kernel, mode | engine_watched_mode(session.engine));
  debugged->recording.joined = 1;
  if (dim3_volume(launch->grid) <= MOST_BLOCKS_ALL_WATCHED || options->checks || options->profile)
    return;
  const Program *plain = kernel_program(launch->kernel, mode);
  debugged->skips_blocks = blocks_run_in_turn(session.engine, launch, plain);
  if (debugged->skips_blocks) debugged->recording.joined = joinable_blocks(launch, plain, false);
}

static void launch_submit(Observer *, Launch *launch) {
  if (session.is_detached) return;
  session_lock();
  DebuggedLaunch *debugged = arrput(session.launches, allocate_zeroed(1, sizeof *debugged));
  recording_begin(&debugged->recording, launch);
  debugged->own.scene.launch = launch;
  choose_blocks(debugged, launch);
  breakpoints_learn(launch->kernel->module);
  session_unlock();
}

// Blocks that are joined are watched together.
static bool wants_block(Observer *, const Launch *launch, Dim3 position) {
  DebuggedLaunch *each = debugged(launch);
  if (!each || !each->skips_blocks || each->recording.obstacle) return each;
  position.x -= position.x % each->recording.joined;
  uint64_t first = thread_at_position(launch, position, (Dim3){}).block;
  session_lock();
  if (!each->last_blocks.is_known || each->last_blocks.first != first) {
    bool is_wanted = false;
    for (unsigned i = 0;
         !is_wanted && i < each->recording.joined && position.x + i < launch->grid.x; i++)
      is_wanted = aim_wants_block(each, run_of(launch), first + i);
    each->last_blocks = (typeof(each->last_blocks)){first, true, is_wanted};
  }
  bool is_wanted = each->last_blocks.is_wanted;
  session_unlock();
  return is_wanted;
}

static DebuggedLaunch *launch_with_finding(const Finding *finding) {
  DebuggedLaunch *found = nullptr;
  for (size_t i = 0; i < arrlenu(session.launches); i++) {
    const Launch *launch = session.launches[i]->own.scene.launch;
    if (finding->launched_at == &launch->launched_at) return session.launches[i];
    if (!found && finding->kernel && !strcmp(finding->kernel, launch->kernel->name))
      found = session.launches[i];
  }
  return found;
}

static Stop stop_at_finding(Run *run, const Finding *finding) {
  Stop stop = {STOP_FINDING, run->now,
               .thread = thread_at_position(run->scene.launch, finding->block, finding->thread)};
  Gang *gang = find_thread(&run->scene, stop.thread).gang;
  if (finding->op && gang) {
    run->scene.gang = gang;
    run->scene.op = finding->op;
  }
  return stop;
}

static void hear_finding(const Finding *finding) {
  session_lock();
  DebuggedLaunch *launch = session.is_quitting ? nullptr : launch_with_finding(finding);
  if (launch && finding->has_thread) {
    Stop stop = stop_at_finding(&launch->own, finding);
    free(launch->latest.finding.message);
    launch->latest = (FindingStop){
        *finding, stop, .is_unseen = launch->skips_blocks && !arrlen(launch->own.scene.blocks)};
    launch->latest.finding.message = format_string("%s", finding->message);
    if (finding->race.address) launch->race = (FindingStop){*finding, .stop = stop};
    hold(launch, &launch->own, stop);
  }
  session_unlock();
}

static void hear_finding_again(const Finding *finding) {
  session_lock();
  DebuggedLaunch *launch = session.launch;
  const Finding *wanted = &launch->latest.finding;
  if (launch->own.stop.reason == STOP_FINDING && launch->latest.is_unseen && !launch->copy.fault &&
      finding->kind == wanted->kind && same_place(finding->location, wanted->location) &&
      dim3_equal(finding->block, wanted->block)) {
    launch->replay.is_at_frontier = true;
    hold(launch, &launch->replay, stop_at_finding(&launch->replay, finding));
  }
  session_unlock();
}

static void launch_begin(Observer *, Launch *launch) {
  if (!launch->recording) return;
  findings_listen(launch_is_replay(launch) ? hear_finding_again : hear_finding,
                  launch_is_replay(launch));
  session_lock();
  if (!launch_is_replay(launch)) debugged(launch)->clock = engine_clock(session.engine);
  Point **points = points_list();
  for (size_t i = 0; i < arrlenu(points); i++)
    if (points[i]->watch) watch_refresh(points[i]->watch, &run_of(launch)->scene);
  session_unlock();
}

static void end_watchpoints(const Launch *launch) {
  Point **points = points_list();
  for (size_t i = arrlenu(points); i--;) {
    Watch *watch = points[i]->watch;
    if (!watch || watch->launch_id != launch->id || watch_is_in_global_memory(watch)) continue;
    session_add_news("[Watchpoint %u is deleted, since its launch has ended]", points[i]->number);
    point_delete(points[i]);
  }
}

static void launch_retire(Observer *, Launch *launch) {
  DebuggedLaunch *ended = debugged(launch);
  if (!ended || launch_is_replay(launch)) return;
  session_lock();
  if (session.aim.kind != AIM_NOTHING && session.aimed_launch == launch->id)
    hold(ended, &ended->own, (Stop){STOP_LAUNCH_END, .thread = session.focus});
  end_watchpoints(launch);
  size_t index = 0;
  while (session.launches[index] != ended) index++;
  arrdel(session.launches, index);
  session_unlock();
  launch->recording = nullptr;
  recording_end(&ended->recording);
  arrfree(ended->own.scene.blocks);
  arrfree(ended->replay.scene.blocks);
  arrfree(ended->breakpoints);
  free(ended->latest.finding.message);
  free(ended);
}

static void block_begin(Observer *, Block *block) {
  if (block->launch->recording) arrput(run_of(block->launch)->scene.blocks, block);
}

static void block_end(Observer *, Block *block) {
  if (!block->launch->recording) return;
  Scene *scene = &run_of(block->launch)->scene;
  for (size_t i = arrlenu(scene->blocks); i--;)
    if (scene->blocks[i] == block) arrdel(scene->blocks, i);
}

static bool is_frontier(const DebuggedLaunch *launch, Moment moment) {
  return same_moment(launch->own.stop.moment, moment) &&
         !(launch->own.stop.reason == STOP_FINDING && launch->latest.is_unseen);
}

static void see_in_replay(DebuggedLaunch *launch, Stop stop) {
  Run *run = &launch->replay;
  const Aim *aim = &session.aim;
  bool is_at_limit = same_moment(run->now, aim->limit);
  if (aim->looks_back && stop.reason && (!is_at_limit || aim->includes_limit)) run->found = stop;
  run->is_at_frontier = is_frontier(launch, run->now);
  if (aim->looks_back) stop.reason = STOP_NONE;
  if (stop.reason || is_at_limit || run->is_at_frontier) hold(launch, run, stop);
}

static void see(Gang *gang, const Op *op, const Access *access) {
  Block *block = gang->block;
  DebuggedLaunch *launch = debugged(block->launch);
  if (!launch || block->launch->fault) return;
  Run *run = run_of(block->launch);
  session_lock();
  uint64_t *ticks = (uint64_t *)&block->shadow[SHADOW_DEBUGGER];
  run->now = (Moment){block->index, ++*ticks};
  run->scene.gang = gang;
  run->scene.op = op;
  Stop stop = aim_judge(launch, run, access);
  if (run == &launch->replay)
    see_in_replay(launch, stop);
  else if (stop.reason)
    hold(launch, run, stop);
  session_unlock();
}

static void probe(Observer *, Gang *gang, const Op *op) {
  uint64_t offsets[GANG_LANES];
  Access write;
  see(gang, op, assign_mirror(gang, op, offsets, &write) ? &write : nullptr);
}

static void see_access(Observer *, Gang *gang, const Access *access) {
  see(gang, access->op, access);
}
static void threads_exit(Observer *, Gang *gang, const Op *op) { see(gang, op, nullptr); }

// A replay runs the checks' bytecode without the checks.
static void give_defined(Observer *, Gang *gang, const Op *op) {
  for (size_t i = 0; i < op->output_count; i++) gang_output_uniform(gang, op, i, 0);
}

Observer *make_observer(bool for_replays) {
  Observer *observer = allocate_zeroed(1, sizeof *observer);
  *observer = (Observer){.kind = OBSERVER_DEBUGGER,
                         .needs = DECODE_STATEMENTS,
                         .wants_block = wants_block,
                         .launch_submit = for_replays ? nullptr : launch_submit,
                         .launch_begin = launch_begin,
                         .launch_retire = launch_retire,
                         .block_begin = block_begin,
                         .block_end = block_end,
                         .access = see_access,
                         .shadow = for_replays ? give_defined : nullptr,
                         .probe = probe,
                         .threads_exit = threads_exit};
  return observer;
}
