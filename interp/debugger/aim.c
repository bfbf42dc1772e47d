// Decides whether an event is one to stop at, and which blocks could have such an event.
#include "interp/debugger/session.h"

#include "interp/base/containers.h"

#include <sys/param.h>

// An unrolled loop has many statements for one scope, and they mostly follow each other.
static void find_in_function(DebuggedLaunch *launch, Point *point, const Function *function) {
  const DebugScope *last = nullptr;
  for (size_t i = 0; i < arrlenu(function->ops); i++) {
    const Statement *statement = statement_at(&function->ops[i]);
    if (!statement || statement->kind != STATEMENT_BEGINS || statement->site->scope == last ||
        !breakpoint_is_at(point, statement))
      continue;
    last = statement->site->scope;
    arrput(launch->breakpoints, ((PointInProgram){point, function, statement->site}));
  }
}

// Those of one point stand together.
static const PointInProgram *breakpoints_of(DebuggedLaunch *launch) {
  if (launch->points_version == points_version()) return launch->breakpoints;
  launch->points_version = points_version();
  arrfree(launch->breakpoints);
  Point **points = points_list();
  for (size_t i = 0; i < arrlenu(points); i++)
    for (size_t k = 0; !points[i]->is_disabled && k < launch->program->function_count; k++)
      if (launch->program->functions[k])
        find_in_function(launch, points[i], launch->program->functions[k]);
  return launch->breakpoints;
}

// A thread's aim is for one launch.
static AimKind aim_in(const Run *run) {
  bool applies = session.aim.kind == AIM_ANY_LINE || run->scene.launch->id == session.aimed_launch;
  return applies ? session.aim.kind : AIM_NOTHING;
}

static bool is_landmark(const DebuggedLaunch *launch, const Run *run, uint64_t block) {
  if (aim_in(run) != AIM_NOTHING && block == session.aim.thread.block) return true;
  return run == &launch->replay &&
         (block == session.aim.limit.block || block == launch->own.stop.moment.block ||
          block == launch->own.stop.thread.block);
}

bool aim_wants_block(DebuggedLaunch *launch, const Run *run, uint64_t block) {
  if (!block || session.wants_pause || aim_in(run) == AIM_ANY_LINE ||
      is_landmark(launch, run, block))
    return true;
  Point **points = points_list();
  for (size_t i = 0; session.aim.heeds_watchpoints && i < arrlenu(points); i++) {
    const Watch *watch = points[i]->is_disabled ? nullptr : points[i]->watch;
    if (watch && (watch_is_in_global_memory(watch) || block == watch->owner.block)) return true;
  }
  if (!session.aim.heeds_breakpoints || aim_in(run) != AIM_NOTHING) return false;
  const PointInProgram *places = breakpoints_of(launch);
  for (size_t i = 0; i < arrlenu(places); i++)
    if (point_may_hold_in_block(&places[i], run->scene.launch, block)) return true;
  return false;
}

static Stop stop_in_lane(const Run *run, StopReason reason, unsigned lane) {
  return (Stop){reason, run->now, .thread = thread_in_lane(run->scene.gang, lane)};
}

// GANG_LANES unless the thread is among those that are running.
static unsigned active_lane(const Scene *scene, ThreadId thread) {
  unsigned lane = lane_of_thread(scene->gang, thread);
  return lane < GANG_LANES && mask_has(&scene->gang->active, lane) ? lane : GANG_LANES;
}

static unsigned usual_lane(const Scene *scene) {
  unsigned lane = active_lane(scene, session.focus);
  return lane < GANG_LANES ? lane : mask_next(&scene->gang->active, 0);
}

// The thread in focus keeps it if it can. While one thread is followed, only that one counts.
static unsigned lane_at_breakpoint(const Run *run, const Point *point) {
  const Scene *scene = &run->scene;
  unsigned lane = active_lane(scene, session.focus);
  if (lane < GANG_LANES &&
      point_holds(point, running_thread(scene, lane), &session.condition_error))
    return lane;
  if ((aim_in(run) != AIM_NOTHING && aim_in(run) != AIM_ANY_LINE) ||
      !point_may_hold_in_gang(point, scene))
    return GANG_LANES;
  FOR_EACH_LANE (each, &scene->gang->active)
    if (point_holds(point, running_thread(scene, each), &session.condition_error)) return each;
  return GANG_LANES;
}

static bool meets_breakpoint(DebuggedLaunch *launch, const Run *run, const Statement *statement,
                             Stop *stop) {
  const PointInProgram *places = breakpoints_of(launch);
  for (size_t i = 0; i < arrlenu(places); i++) {
    const Point *point = places[i].point;
    if ((i && point == places[i - 1].point) || !breakpoint_is_at(point, statement)) continue;
    unsigned lane = lane_at_breakpoint(run, point);
    if (lane == GANG_LANES) continue;
    *stop = stop_in_lane(run, STOP_BREAKPOINT, lane);
    stop->point = point->number;
    return true;
  }
  return false;
}

// Each watchpoint must see the write, whichever of them stops.
static void meet_watchpoints(const Run *run, const Access *write, Stop *stop) {
  Point **points = points_list();
  for (size_t i = 0; i < arrlenu(points); i++) {
    if (!points[i]->watch || points[i]->is_disabled) continue;
    Change change;
    unsigned lane =
        watch_see_write(points[i]->watch, &run->scene, write, session.aim.looks_back, &change);
    if (lane == GANG_LANES || stop->reason ||
        !point_holds(points[i], running_thread(&run->scene, lane), &session.condition_error))
      continue;
    *stop = stop_in_lane(run, STOP_WATCHPOINT, lane);
    stop->point = points[i]->number;
    stop->change = change;
  }
}

static bool is_aimed_access(const Scene *scene, const Access *access, unsigned lane) {
  const Aim *aim = &session.aim;
  if (!access || !mask_has(&access->lanes, lane)) return false;
  SourceLocation place = gang_user_location(scene->gang, access->op);
  return aim->address - access->object->address - access_offset(access, lane) < access->size &&
         place.line == aim->place.line && place.column == aim->place.column;
}

// For an event of the thread that is followed.
static StopReason judge_thread(const Scene *scene, const Access *access, unsigned lane) {
  Aim *aim = &session.aim;
  const Statement *statement = statement_at(scene->op);
  if (aim->kind == AIM_ACCESS)
    return is_aimed_access(scene, access, lane) ? STOP_EARLIER_ACCESS : STOP_NONE;
  if (scene->op->opcode == OP_exit && !aim->looks_back) {
    if (aim->kind == AIM_LINE) return STOP_THREAD_END;
    session_add_news("[Thread " DIM3_FORMAT " has ended]",
                     DIM3_FIELDS(gang_thread(scene->gang, lane)));
    aim->kind = AIM_ANY_LINE;
  }
  if (!statement || statement->kind == STATEMENT_ASSIGNS) return STOP_NONE;
  uint64_t depth = call_depth(scene->gang->frame, statement->site->scope);
  if (aim->kind == AIM_RETURN) return depth < aim->depth ? STOP_RETURN : STOP_NONE;
  if (statement->kind == STATEMENT_RETURNED) {
    // So `next` out of f does not go into the g of `f() + g()`.
    if (aim->depth != UINT64_MAX && !aim->looks_back) aim->depth = MIN(aim->depth, depth);
    return STOP_NONE;
  }
  SourceLocation place = statement->site->location;
  bool is_there = aim->kind == AIM_LINE ? !aim->place.file || (place.line == aim->place.line &&
                                                               place.file == aim->place.file)
                                        : depth <= aim->depth;
  return is_there ? STOP_STEP : STOP_NONE;
}

static Footprint *footprint_at(Run *run, uint64_t index) {
  return &run->trail[index % TRAIL_LENGTH];
}

// Any step back that could end at `earlier` would end at `later` first.
static bool hides(const Footprint *later, const Footprint *earlier) {
  return later->moment.block == earlier->moment.block &&
         later->first_thread == earlier->first_thread && later->depth <= earlier->depth &&
         mask_is_empty(mask_without(earlier->lanes, later->lanes));
}

// What the last footprint hides is dropped, so that a long call leaves its caller's line in reach.
static void add_footprint(Run *run, const Statement *statement) {
  for (; run->footprints - run->oldest_footprint > 1; run->footprints--) {
    Footprint *last = footprint_at(run, run->footprints - 1),
              *before = footprint_at(run, run->footprints - 2);
    if (!hides(last, before)) break;
    *before = *last;
  }
  const Gang *gang = run->scene.gang;
  *footprint_at(run, run->footprints++) = (Footprint){
      run->now, gang->first_thread, gang->active, call_depth(gang->frame, statement->site->scope)};
  run->oldest_footprint += run->footprints - run->oldest_footprint > TRAIL_LENGTH;
}

Moment trail_find(const Run *run, ThreadId thread, uint64_t depth, bool includes_now) {
  uint64_t threads = dim3_volume(run->scene.launch->block);
  for (uint64_t i = run->footprints; i-- > run->oldest_footprint;) {
    const Footprint *each = &run->trail[i % TRAIL_LENGTH];
    uint64_t lane =
        (thread.block - each->moment.block) * threads + thread.thread - each->first_thread;
    if (lane < GANG_LANES && mask_has(&each->lanes, (unsigned)lane) && each->depth <= depth &&
        (includes_now || !same_moment(each->moment, run->now)))
      return each->moment;
  }
  return (Moment){};
}

Stop aim_judge(DebuggedLaunch *launch, Run *run, const Access *access) {
  Aim *aim = &session.aim;
  const Scene *scene = &run->scene;
  const Statement *statement = statement_at(scene->op);
  bool begins_line = statement && statement->kind == STATEMENT_BEGINS;
  if (begins_line) add_footprint(run, statement);
  AimKind kind = aim_in(run);
  unsigned lane =
      kind == AIM_NOTHING || kind == AIM_ANY_LINE ? GANG_LANES : active_lane(scene, aim->thread);
  Stop stop = {};
  if (begins_line && lane < GANG_LANES && aim->skips_line) {
    aim->skips_line = false;
    return stop;
  }
  if (access && access->kind != ACCESS_READ && aim->heeds_watchpoints)
    meet_watchpoints(run, access, &stop);
  if (stop.reason ||
      (begins_line && aim->heeds_breakpoints && meets_breakpoint(launch, run, statement, &stop)))
    return stop;
  StopReason reason = lane < GANG_LANES ? judge_thread(scene, access, lane) : STOP_NONE;
  if (reason) return stop_in_lane(run, reason, lane);
  if (kind == AIM_ANY_LINE && begins_line) return stop_in_lane(run, STOP_STEP, usual_lane(scene));
  if (session.wants_pause && !aim->limit.tick && !aim->looks_back && scene->op->opcode != OP_exit)
    return stop_in_lane(run, STOP_PAUSE, usual_lane(scene));
  return stop;
}
