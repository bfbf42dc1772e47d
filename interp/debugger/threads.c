// Reads the gangs, groups and frames of a stopped launch.
#include "interp/debugger/threads.h"

#include "interp/base/containers.h"
#include "interp/exec/groups.h"
#include "interp/sched/resident.h"

ThreadId thread_in_lane(const Gang *gang, unsigned lane) {
  unsigned number = gang->first_thread + lane, count = gang->block->thread_count;
  return (ThreadId){gang->block->index + number / count, number % count};
}

static uint64_t linear_index(Dim3 size, Dim3 position) {
  return ((uint64_t)position.z * size.y + position.y) * size.x + position.x;
}

ThreadId thread_at_position(const Launch *launch, Dim3 block, Dim3 thread) {
  return (ThreadId){linear_index(launch->grid, block),
                    (unsigned)linear_index(launch->block, thread)};
}

Dim3 block_position(const Launch *launch, ThreadId id) {
  return dim3_position(launch->grid, id.block);
}

Dim3 thread_position(const Launch *launch, ThreadId id) {
  return dim3_position(launch->block, id.thread);
}

unsigned lane_of_thread(const Gang *gang, ThreadId id) {
  const Block *block = gang->block;
  if (id.block - block->index >= block->joined) return GANG_LANES;
  uint64_t lane = (id.block - block->index) * block->thread_count + id.thread - gang->first_thread;
  return lane < gang->width ? (unsigned)lane : GANG_LANES;
}

Thread running_thread(const Scene *scene, unsigned lane) {
  Gang *gang = scene->gang;
  return (Thread){
      scene->launch, thread_in_lane(gang, lane), THREAD_RUNNING, gang, lane, gang->frame,
      scene->op};
}

// A thread that is about to begin a line is shown there, and not at what leads up to it.
static const Op *line_ahead(const Op *start) {
  for (const Op *op = start;; op = op->opcode == OP_jump ? op->target : op + 1) {
    const Statement *statement = statement_at(op);
    if (statement && statement->kind == STATEMENT_BEGINS) return op;
    bool passes = OPCODE_INFO[op->opcode].flags & (IS_PURE | IS_REMOVABLE) ||
                  op->opcode == OP_jump || op->opcode == OP_probe || op->opcode == OP_count;
    if (!passes) return start;
  }
}

static const Op *first_line(const Function *function) {
  for (const Op *op = function->ops; op < function->ops + arrlen(function->ops); op++)
    if (statement_at(op) && statement_at(op)->kind == STATEMENT_BEGINS) return op;
  return function->ops;
}

static void place_in_gang(const Scene *scene, Thread *thread) {
  static const ThreadState STATES[] = {[GROUP_READY] = THREAD_READY,
                                       [GROUP_YIELDED] = THREAD_SPINNING,
                                       [GROUP_AT_WARP_OPERATION] = THREAD_AT_WARP_OPERATION,
                                       [GROUP_AT_BARRIER] = THREAD_AT_BARRIER};
  const Gang *gang = thread->gang;
  thread->frame = gang->frame;
  thread->op = gang->next ?: scene->op;
  thread->state = gang == scene->gang && thread->op == scene->op ? THREAD_RUNNING : THREAD_READY;
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++)
    if (mask_has(&group->lanes, thread->lane)) {
      thread->frame = group->frame;
      thread->op = group->op;
      thread->state = STATES[group->state];
    }
  const Resident *resident = (const Resident *)gang->block;
  const Function *entry = gang->block->program->entry;
  bool is_ready = thread->state == THREAD_READY;
  if (is_ready && resident->spinning_gangs >> (gang - resident->gangs) & 1)
    thread->state = THREAD_SPINNING;
  else if (is_ready && !thread->frame->caller && thread->op <= first_line(entry))
    thread->state = THREAD_UNSTARTED;
  if (thread->state == THREAD_UNSTARTED) thread->op = first_line(entry);
  if (thread->state == THREAD_READY) thread->op = line_ahead(thread->op);
}

Thread find_thread(const Scene *scene, ThreadId id) {
  Thread thread = {scene->launch, id, .state = THREAD_ABSENT};
  for (size_t i = 0; i < arrlenu(scene->blocks); i++) {
    const Resident *resident = (const Resident *)scene->blocks[i];
    for (Gang *gang = resident->gangs; gang < resident->gangs + resident->gang_count; gang++) {
      if ((thread.lane = lane_of_thread(gang, id)) == GANG_LANES) continue;
      thread.gang = gang;
      thread.state = THREAD_ENDED;
      if (mask_has(&gang->alive, thread.lane)) place_in_gang(scene, &thread);
      return thread;
    }
  }
  return thread;
}

// An operation that has lost its place counts for the line before it.
static const Site *site_with_scope(const Function *function, const Op *op) {
  while (op > function->ops && op < function->ops + arrlen(function->ops) && !op->site->scope &&
         !op->site->in_library)
    op--;
  return op->site;
}

bool thread_call(const Thread *thread, unsigned level, Call *call) {
  const Op *op = thread->op;
  for (Frame *frame = thread->frame; frame; op = frame->call, frame = frame->caller)
    for (const Site *site = site_with_scope(frame->function, op); site && site->scope;
         site = site->scope->call) {
      *call = (Call){frame, site->scope, site->location};
      if (!level--) return true;
    }
  return false;
}

uint64_t call_depth(const Frame *frame, const DebugScope *scope) {
  return (uint64_t)frame->depth << 32 | scope->depth;
}

Object *thread_find_object(const Thread *thread, uint64_t address) {
  if (address_window(address) == SHARED_WINDOW || address_window(address) == PARAMETER_WINDOW)
    return thread->gang ? gang_find_object(thread->gang, address) : nullptr;
  if (address_window(address) != LOCAL_WINDOW) return memory_find(address);
  return thread->frame ? frame_find_local(thread->frame, address) : nullptr;
}
