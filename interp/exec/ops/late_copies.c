// Keeps late copies in queues: one for each thread and kind of group, and one for each mbarrier, in
// the block that owns it. The copies of a queue finish in the order in which they started.
#include "interp/exec/ops/late_copies.h"

#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/exec/observer.h"
#include "interp/exec/spin.h"

#include <string.h>

// To finish early is always legal, and this bounds the memory of a kernel that never waits.
enum { LONGEST_QUEUE = 256 };

typedef struct LateCopy {
  uint32_t group;     // how many its thread had committed before it
  Transfer *transfer; // null for a cp.async, which has the fields below
  uint8_t *to;
  uint8_t size, bytes[16];
} LateCopy;

typedef struct Queue {
  LateCopy *copies; // stb_ds array, oldest first
  uint32_t groups;  // committed so far
  uint64_t finished;
} Queue;

// A thread's copies that an mbarrier waits for: the first so many that its queue ever held.
typedef struct Attachment {
  Queue *queue;
  uint64_t count;
} Attachment;

typedef struct BarrierCopies {
  const uint8_t *key; // the mbarrier's storage
  Queue queue;
  Attachment *attachments; // stb_ds array
} BarrierCopies;

typedef struct LateCopies {
  BarrierCopies *barriers;         // stb_ds map
  Queue threads[][ASYNC_BULK + 1]; // by AsyncKind
} LateCopies;

static LateCopies *late_copies_of(Block *block) {
  if (!block->late)
    block->late =
        allocate_zeroed(1, sizeof(LateCopies) + block->thread_count * sizeof *block->late->threads);
  return block->late;
}

static Queue *thread_queue(const Gang *gang, unsigned lane, AsyncKind kind) {
  return &late_copies_of(gang->block)->threads[gang->first_thread + lane][kind];
}

static BarrierCopies *barrier_copies(ObjectPlace barrier) {
  LateCopies *late = late_copies_of(barrier.object->owner);
  const uint8_t *key = barrier.object->storage + barrier.offset;
  if (hmgeti(late->barriers, key) < 0) hmputs(late->barriers, (BarrierCopies){.key = key});
  return hmgetp(late->barriers, key);
}

// From now on the copy has its source's bytes to itself.
static void hold_source(Transfer *transfer) {
  if (transfer->held) return;
  transfer->held = reallocate(nullptr, transfer->shared_bytes + 1);
  if (transfer->source) memcpy(transfer->held, transfer->source, transfer->shared_bytes);
  transfer->source = transfer->held;
}

static void finish_and_free(Transfer *transfer) {
  transfer_finish(transfer);
  arrfree(transfer->pieces);
  free(transfer->held);
  free(transfer);
}

// Returns whether that is any.
static bool finish_oldest(Queue *queue, size_t count) {
  if (!count) return false;
  for (const LateCopy *copy = queue->copies; copy < queue->copies + count; copy++)
    if (copy->transfer)
      finish_and_free(copy->transfer);
    else
      memcpy(copy->to, copy->bytes, copy->size);
  arrdeln(queue->copies, 0, count);
  queue->finished += count;
  return true;
}

// That check lets several threads write the same bytes, which it can tell only if the first of them
// has already written.
static bool is_race_checked(const Block *block) {
  for (const Observer *const *each = block->observers; each && *each; each++)
    if ((*each)->kind == OBSERVER_RACE) return true;
  return false;
}

// A copy may not overtake those in its queue.
static bool draws_late(const Gang *gang, const Queue *queue, AsyncKind kind) {
  if (kind != ASYNC_SIGNALLING && is_race_checked(gang->block)) return false;
  return arrlen(queue->copies) || random_below(gang->block->random, 2);
}

static void enqueue(Queue *queue, LateCopy copy) {
  if (arrlen(queue->copies) == LONGEST_QUEUE) finish_oldest(queue, LONGEST_QUEUE / 2);
  copy.group = queue->groups;
  arrput(queue->copies, copy);
}

static Queue *queue_for(const Transfer *transfer) {
  const AsyncWork *work = &transfer->work;
  return work->barrier.object
             ? &barrier_copies(work->barrier)->queue
             : thread_queue(transfer->gang, mask_next(&work->lanes, 0), ASYNC_BULK);
}

void start_transfer(const Transfer *transfer) {
  Gang *gang = transfer->gang;
  spin_note_change(gang);
  Queue *queue = gang->block->random ? queue_for(transfer) : nullptr;
  if (!queue || !draws_late(gang, queue, transfer->work.kind)) {
    transfer_finish(transfer);
    return;
  }
  Transfer *kept = memcpy(reallocate(nullptr, sizeof *kept), transfer, sizeof *kept);
  kept->pieces = nullptr;
  for (size_t i = 0; i < arrlenu(transfer->pieces); i++) arrput(kept->pieces, transfer->pieces[i]);
  if (kept->source && !kept->work.from.object) hold_source(kept);
  enqueue(queue, (LateCopy){.transfer = kept});
}

bool start_small_copy(Gang *gang, unsigned lane, uint8_t *to, const void *bytes, size_t size) {
  bool differs = memcmp(to, bytes, size) != 0;
  Queue *queue = thread_queue(gang, lane, ASYNC_COPY);
  LateCopy copy = {.to = to, .size = (uint8_t)size};
  bool is_late = draws_late(gang, queue, ASYNC_COPY);
  memcpy(is_late ? copy.bytes : to, bytes, size);
  if (is_late) enqueue(queue, copy);
  return differs;
}

void late_copies_follow_groups(Gang *gang, const Op *op) {
  AsyncGroups awaited = groups_named_by(op->immediate);
  if (awaited.kind > ASYNC_BULK) return;
  FOR_EACH_LANE (lane, &gang->active) {
    Queue *queue = thread_queue(gang, lane, awaited.kind);
    if (op->opcode == OP_commit_group) {
      queue->groups++;
      continue;
    }
    size_t count = 0;
    while (count < arrlenu(queue->copies) &&
           queue->groups - queue->copies[count].group > awaited.pending)
      count++;
    if (awaited.only_reads)
      for (size_t i = 0; i < count; i++) hold_source(queue->copies[i].transfer);
    else if (finish_oldest(queue, count))
      spin_note_change(gang);
  }
}

void late_copies_attach(Gang *gang, unsigned lane, ObjectPlace barrier) {
  Queue *queue = thread_queue(gang, lane, ASYNC_COPY);
  if (!arrlen(queue->copies)) return;
  BarrierCopies *copies = barrier_copies(barrier);
  arrput(copies->attachments, ((Attachment){queue, queue->finished + arrlenu(queue->copies)}));
}

void late_copies_follow_test(Gang *gang, ObjectPlace barrier, bool passed) {
  BarrierCopies *copies = barrier_copies(barrier);
  bool moved = finish_oldest(&copies->queue, !passed && arrlen(copies->queue.copies));
  while (arrlen(copies->attachments)) {
    Attachment due = arrpop(copies->attachments);
    if (due.count > due.queue->finished)
      moved |= finish_oldest(due.queue, due.count - due.queue->finished);
  }
  if (moved) spin_note_change(gang);
}

static bool finish_queue(Queue *queue) {
  bool moved = finish_oldest(queue, arrlenu(queue->copies));
  arrfree(queue->copies);
  return moved;
}

static bool finish_block(Block *block) {
  LateCopies *late = block->late;
  bool moved = false;
  for (unsigned thread = 0; thread < block->thread_count; thread++)
    for (AsyncKind kind = ASYNC_COPY; kind <= ASYNC_BULK; kind++)
      moved |= finish_queue(&late->threads[thread][kind]);
  for (size_t i = 0; i < hmlenu(late->barriers); i++) {
    moved |= finish_queue(&late->barriers[i].queue);
    arrfree(late->barriers[i].attachments);
  }
  hmfree(late->barriers);
  free(late);
  block->late = nullptr;
  return moved;
}

bool late_copies_finish(const Block *block) {
  bool moved = false;
  for (unsigned rank = 0; block->random && rank < block->cluster_size; rank++)
    if (block->cluster[rank]->late) moved |= finish_block(block->cluster[rank]);
  return moved;
}
