// Moves the program forwards and backwards, for a front.
#include "interp/debugger/session.h"

#include "interp/base/containers.h"

#include <time.h>

static void await_stop(void) {
  enum { PATIENCE_NANOSECONDS = 20'000'000, SECOND = 1'000'000'000 };
  session_wake();
  while (session.is_running) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + PATIENCE_NANOSECONDS;
    until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    if (pthread_cond_timedwait(&session.changed, &session.lock, &until) && session.is_running &&
        session.while_running)
      session.while_running();
  }
}

static void resume(Run *run) {
  run->is_held = false;
  session.is_running = true;
  await_stop();
}

static void replay_finished(Launch *copy) {
  arrfree(copy->output);
  session_lock();
  Run *replay = &((DebuggedLaunch *)copy->recording)->replay;
  replay->has_ended = true;
  replay->stop = (Stop){};
  session.is_running = false;
  session_wake();
  session_unlock();
}

static void dismiss_replay(DebuggedLaunch *launch) {
  if (launch->replay.is_held) {
    recording_cancel_replay(&launch->copy);
    resume(&launch->replay);
  }
  session.run = &launch->own;
}

static void start_replay(DebuggedLaunch *launch, Aim aim) {
  dismiss_replay(launch);
  recording_rewind(&launch->recording);
  launch->copy = *launch->own.scene.launch;
  launch->copy.finished = replay_finished;
  launch->copy.call_external = nullptr;
  launch->last_blocks.is_known = false;
  arrfree(launch->replay.scene.blocks);
  launch->replay = (Run){.scene = {.launch = &launch->copy}};
  session.aim = aim;
  session.run = &launch->replay;
  session.is_running = true;
  // A worker that holds its engine's lock may want this one.
  session_unlock();
  engine_replay(session.replayer, &launch->copy, launch->clock);
  session_lock();
  await_stop();
}

static void arrive(Stop stop) {
  session.stop = stop;
  session_focus_on(stop.thread);
  session.wants_pause = false;
  Point *point = point_find(stop.point);
  if (point) point->hits++;
  if (point && point->is_temporary) point_delete(point);
}

// The replay has come to the frontier, or it has gone another way than the launch did.
static void return_to_frontier(DebuggedLaunch *launch) {
  bool was_due_to_end = launch->own.stop.reason == STOP_LAUNCH_END;
  if (launch->replay.has_ended && !was_due_to_end && !launch->recording.obstacle) {
    launch->recording.obstacle = "it did not repeat";
    session_add_news("[The launch did not repeat, so global memory may now be wrong. Has the host "
                     "changed managed memory meanwhile?]");
  }
  dismiss_replay(launch);
}

static void arrive_at_replay(DebuggedLaunch *launch, Stop stop) {
  if (!launch->replay.has_ended) return arrive(stop);
  return_to_frontier(launch);
  arrive(launch->own.stop);
}

static void go_to(DebuggedLaunch *launch, Stop stop) {
  start_replay(launch, (Aim){.limit = stop.moment});
  arrive_at_replay(launch, stop);
}

// The last stop that the aim would have made before the limit. Its reason is STOP_NONE if none.
static Stop look_back(DebuggedLaunch *launch, Aim aim, Moment limit, bool includes_limit) {
  aim.looks_back = true;
  aim.limit = limit;
  aim.includes_limit = includes_limit;
  start_replay(launch, aim);
  return launch->replay.found;
}

// The last time, before the latest race was reported, that its thread made that access.
static Stop find_access(DebuggedLaunch *launch, bool earlier) {
  const Finding *finding = &launch->race.finding;
  Aim aim = {AIM_ACCESS, launch->race.stop.thread, .address = finding->race.address,
             .place = earlier ? finding->partner : finding->location};
  if (earlier)
    aim.thread = thread_at_position(launch->own.scene.launch, finding->race.earlier_block,
                                    finding->race.earlier_thread);
  Stop stop = look_back(launch, aim, launch->race.stop.moment, true);
  if (stop.reason) return stop;
  session_add_news("[The access was not found again. This is where the race was reported]");
  return (Stop){STOP_STEP, launch->race.stop.moment, .thread = launch->race.stop.thread};
}

// The check waits with some races until it sees what becomes of the value.
static bool is_late_race(const DebuggedLaunch *launch) {
  const Finding *finding = &launch->latest.finding;
  Thread thread = find_thread(&launch->own.scene, launch->own.stop.thread);
  return finding->race.address &&
         (thread.state != THREAD_RUNNING ||
          !same_place(gang_user_location(thread.gang, thread.op), finding->location));
}

static void arrive_at_finding(DebuggedLaunch *launch) {
  session.aimed_launch = launch->own.scene.launch->id;
  launch->latest.is_late = !launch->recording.obstacle && is_late_race(launch);
  if (launch->latest.is_late) {
    Stop stop = find_access(launch, false);
    stop.reason = STOP_FINDING;
    go_to(launch, stop);
  } else if (launch->latest.is_unseen && !launch->recording.obstacle) {
    start_replay(launch, (Aim){});
    arrive_at_replay(launch, launch->replay.stop);
  } else {
    arrive(launch->own.stop);
  }
}

static void go_on_from_frontier(void) {
  if (session.run) {
    Run *own = session.run;
    session.run = nullptr;
    session.launch = nullptr;
    resume(own);
  } else {
    session.has_started = session.is_running = true;
    await_stop();
  }
  DebuggedLaunch *launch = session.launch;
  if (launch && launch->own.stop.reason == STOP_FINDING)
    arrive_at_finding(launch);
  else
    arrive(launch ? launch->own.stop : (Stop){.reason = STOP_EXIT});
}

static void refresh_watchpoints(void) {
  Point **points = points_list();
  for (size_t i = 0; session.run && i < arrlenu(points); i++)
    if (points[i]->watch) watch_refresh(points[i]->watch, &session.run->scene);
}

static void go_forwards(Aim aim) {
  DebuggedLaunch *launch = session.launch;
  session.aim = aim;
  refresh_watchpoints();
  if (!launch || session.run == &launch->own) return go_on_from_frontier();
  Run *replay = &launch->replay;
  bool has_seen_frontier = launch->latest.is_late || session.stop.reason == STOP_FINDING ||
                           (replay->is_at_frontier && session.stop.reason == STOP_LATER_ACCESS);
  if (!replay->is_at_frontier) {
    resume(replay);
    if (replay->stop.reason) return arrive(replay->stop);
  }
  bool has_gone_astray = replay->has_ended && launch->own.stop.reason != STOP_LAUNCH_END;
  return_to_frontier(launch);
  StopReason reason = launch->own.stop.reason;
  if (has_gone_astray || (reason == STOP_FINDING && !has_seen_frontier) ||
      (reason == STOP_LAUNCH_END && session.aim.kind != AIM_NOTHING))
    arrive(launch->own.stop);
  else
    go_on_from_frontier();
}

// A finding comes after the last event, and so does the end of the launch.
static bool is_past_last_event(void) {
  return session.stop.reason == STOP_FINDING || session.stop.reason == STOP_LAUNCH_END;
}

static void go_to_start(DebuggedLaunch *launch, Aim aim) {
  start_replay(launch, aim);
  Stop stop = launch->replay.stop;
  stop.reason = STOP_LAUNCH_START;
  if (!launch->replay.stop.reason)
    stop = (Stop){STOP_LAUNCH_START, launch->replay.now, .thread = session.focus};
  arrive_at_replay(launch, stop);
}

static void go_backwards(DebuggedLaunch *launch, Aim aim) {
  Stop stop = {STOP_STEP, .thread = aim.thread};
  if (aim.kind == AIM_STEP)
    stop.moment = trail_find(session.run, aim.thread, aim.depth, is_past_last_event());
  if (!stop.moment.tick) stop = look_back(launch, aim, session.stop.moment, is_past_last_event());
  if (stop.reason) return go_to(launch, stop);
  // A thread that has begun stays in focus, at its first line.
  bool has_begun = aim.kind == AIM_STEP &&
                   find_thread(&launch->replay.scene, aim.thread).state > THREAD_UNSTARTED;
  go_to_start(launch,
              has_begun ? (Aim){AIM_LINE, .thread = aim.thread} : (Aim){.kind = AIM_ANY_LINE});
}

static char *refuse_to_go_back(void) {
  if (!session.launch) return format_string("no kernel is stopped");
  const char *obstacle = session.launch->recording.obstacle;
  if (!obstacle && !session.launch->own.now.tick) obstacle = "none of its lines has run";
  return obstacle ? format_string("this launch cannot be run backwards, since %s", obstacle)
                  : nullptr;
}

static void begin_travel(void) {
  free(session.condition_error);
  session.condition_error = nullptr;
  session.wants_pause = false;
  if (session.run) session.aimed_launch = session.run->scene.launch->id;
}

char *travel_refusal(Motion motion, bool backwards) {
  if (!session.run && motion != MOVE_CONTINUE) return format_string("no kernel is stopped");
  Thread thread = session_thread(session.focus);
  Call caller;
  if (motion == MOVE_FINISH && !thread_call(&thread, session.level + 1, &caller))
    return format_string("this is the thread's outermost call");
  return backwards ? refuse_to_go_back() : nullptr;
}

void travel(Motion motion, bool backwards) {
  Thread thread = session_thread(session.focus);
  Call call;
  bool is_in_call = thread_call(&thread, session.level, &call);
  Aim aim = {motion == MOVE_CONTINUE ? AIM_NOTHING : AIM_STEP, session.focus,
             .depth = is_in_call && motion != MOVE_STEP ? call_depth(call.frame, call.scope)
                                                        : UINT64_MAX};
  aim.heeds_breakpoints = aim.heeds_watchpoints = !backwards || motion == MOVE_CONTINUE;
  begin_travel();
  if (backwards) {
    aim.depth -= motion == MOVE_FINISH;
    return go_backwards(session.launch, aim);
  }
  if (motion == MOVE_FINISH) aim.kind = AIM_RETURN;
  if (motion != MOVE_CONTINUE && !thread.frame) aim.kind = AIM_ANY_LINE;
  const Statement *ahead =
      thread.frame && thread.state != THREAD_RUNNING ? statement_at(thread.op) : nullptr;
  aim.skips_line = ahead && ahead->kind == STATEMENT_BEGINS;
  go_forwards(aim);
}

char *travel_to_thread(ThreadId id) {
  View view;
  session_view(&view);
  Aim aim = {AIM_LINE, id, .place = view.call.location};
  DebuggedLaunch *launch = session.launch;
  bool is_behind = session.stop.reason == STOP_LAUNCH_END || id.block < session.run->now.block;
  char *refusal = refuse_to_go_back();
  if (refusal && is_behind) return refusal;
  // Blocks that do not run in turn may end in any order.
  bool starts_again = !refusal && (is_behind || !launch->skips_blocks);
  free(refusal);
  begin_travel();
  if (starts_again) {
    start_replay(launch, aim);
    if (launch->replay.stop.reason || launch->replay.has_ended) {
      arrive_at_replay(launch, launch->replay.stop);
      return nullptr;
    }
    aim = session.aim;
  }
  go_forwards(aim);
  return nullptr;
}

char *travel_to_race(bool earlier) {
  DebuggedLaunch *launch = session.launch;
  if (!launch || !launch->race.stop.reason)
    return format_string("this launch has had no race so far%s",
                         session.options->checks & CHECK_RACE ? "" : "; --check looks for them");
  if (earlier && !launch->race.finding.race.is_within_launch)
    return format_string(
        "the other access was made by other work, which has ended; set a breakpoint "
        "on its line, and start again");
  char *refusal = refuse_to_go_back();
  if (refusal) return refusal;
  begin_travel();
  Stop stop = find_access(launch, earlier);
  if (stop.reason == STOP_EARLIER_ACCESS && !earlier) stop.reason = STOP_LATER_ACCESS;
  go_to(launch, stop);
  return nullptr;
}
