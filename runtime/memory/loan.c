// Watches the heap and the stack for the end of memory that is on loan, and sources for changes.
#include "runtime/memory/loan.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/report/notice.h"
#include "interp/run/run.h"
#include "runtime/memory/host_frames.h"
#include "runtime/memory/host_heap.h"
#include "runtime/queue/work.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

// Each of a thread's calls looks at those on the stack, and at the first bytes of each source that
// a copy may still be reading. So only the latest are watched.
enum { MOST_ON_STACK = 64, MOST_IN_USE = 16, SAMPLE_BYTES = 1024 };

struct Loan {
  uint64_t address, size; // of its first row
  bool is_written, is_for_graph;
  HostStack issued_at;
  pid_t thread; // whose stack it is on; else 0
  HostFrame frame;
  _Atomic unsigned references;

  // The lock guards these until it has ended.
  uint32_t timeline; // of the copy's latest run,
  uint64_t tick;     // or 0
  size_t sample;     // a hash of a source's first bytes at that run
  bool has_ended;
  HostStack freed_at;
};

// Any code may call free, whatever locks it holds, so no other lock is taken under this one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static thread_local bool holds_lock;
// stb_ds arrays of those that have not ended, each with a reference: by address, and by age.
static Loan **on_heap, **on_stack;
static Loan **in_use; // likewise, the sources whose copies have run lately
static _Atomic bool has_any_in_use;
static thread_local bool has_stack_loans;
static bool is_forked_child;

static void lock_loans(void) {
  pthread_mutex_lock(&lock);
  holds_lock = true;
}

static void unlock_loans(void) {
  holds_lock = false;
  pthread_mutex_unlock(&lock);
}

void loan_retain(Loan *loan) {
  if (loan) loan->references++;
}

void loan_release(Loan *loan) {
  if (loan && !--loan->references) free(loan);
}

static void report(const Loan *loan, bool is_running) {
  const char *verb = loan->is_written ? "writes" : "reads";
  Finding finding = {
      .kind = loan->thread ? FINDING_USE_AFTER_SCOPE : FINDING_USE_AFTER_FREE,
      .warning = loan->thread || is_running || !loan->is_for_graph,
      .location = host_stack_locate(&loan->issued_at),
      .message = format_string(
          "a copy in a %s %s %s %s", loan->is_for_graph ? "graph" : "batch", verb,
          loan->thread ? "a local variable, whose function returns" : "host memory that is freed",
          is_running ? "before the host has waited for the copy" : "before the copy runs"),
      .advice = loan->is_for_graph
                    ? "a graph keeps the address, not the bytes: keep the memory until the graph's "
                      "last launch has ended"
                    : "keep the memory until the stream has been synchronised; or for a source, "
                      "ask for cudaMemcpySrcAccessOrderDuringApiCall"};
  if (!loan->thread)
    finding_add_note(&finding, host_stack_locate(&loan->freed_at), "the memory is freed here");
  finding_report(&finding);
}

static bool is_running(const Loan *loan, const VectorClock *awaited) {
  return loan->tick > vector_clock_tick(awaited, loan->timeline);
}

// Takes over an stb_ds array of loans that have just ended.
static void conclude(Loan **ended) {
  if (!ended) return;
  VectorClock *awaited = work_host_clock();
  for (size_t i = 0; i < arrlenu(ended); i++) {
    if (is_running(ended[i], awaited)) report(ended[i], true);
    loan_release(ended[i]);
  }
  vector_clock_clear(&awaited);
  arrfree(ended);
}

// Stops watching those whose copies are over, and will never run again.
static void drop_finished(Loan ***loans) {
  VectorClock *awaited = work_host_clock();
  lock_loans();
  size_t kept = 0;
  for (size_t i = 0; i < arrlenu(*loans); i++) {
    Loan *loan = (*loans)[i];
    if (loan->references > 1 || is_running(loan, awaited))
      (*loans)[kept++] = loan;
    else
      loan_release(loan);
  }
  if (*loans) arrsetlen(*loans, kept);
  unlock_loans();
  vector_clock_clear(&awaited);
}

static size_t count_on_heap_below(uint64_t address) {
  size_t low = 0, high = arrlenu(on_heap);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (on_heap[middle]->address < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool heap_has_loans_in(uint64_t address, size_t size) {
  lock_loans();
  size_t first = count_on_heap_below(address);
  bool found = first < arrlenu(on_heap) && on_heap[first]->address - address < size;
  unlock_loans();
  return found;
}

static void hear_of_free(uint64_t address, size_t size) {
  if (holds_lock || is_forked_child || !heap_has_loans_in(address, size)) return;
  HostStack stack;
  host_stack_capture(&stack);
  Loan **ended = nullptr;
  lock_loans();
  size_t first = count_on_heap_below(address), end = count_on_heap_below(address + size);
  for (size_t i = first; i < end; i++) {
    on_heap[i]->has_ended = true;
    on_heap[i]->freed_at = stack;
    arrput(ended, on_heap[i]);
  }
  arrdeln(on_heap, first, end - first);
  unlock_loans();
  conclude(ended);
}

// The child lacks the thread that may have held the lock, and can run no copy.
static void note_fork(void) { is_forked_child = true; }

static void watch_heap(void) {
  pthread_atfork(nullptr, nullptr, note_fork);
  if (!host_heap_watch(hear_of_free))
    notice_once("the program's allocator cannot be watched, so memory that is freed before a graph "
                "or a batch has copied it goes unnoticed");
}

static void add_to_heap(Loan *loan) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static size_t additions; // since the last sweep, which they pay for
  pthread_once(&once, watch_heap);
  lock_loans();
  size_t place = count_on_heap_below(loan->address + 1);
  arrins(on_heap, place, loan);
  bool is_due = ++additions > arrlenu(on_heap) / 2;
  if (is_due) additions = 0;
  unlock_loans();
  if (is_due) drop_finished(&on_heap);
}

// Takes over a reference. The caller holds the lock.
static void add_as_latest(Loan ***loans, Loan *loan, size_t most) {
  if (*loans && arrlenu(*loans) == most) {
    loan_release((*loans)[0]);
    arrdel(*loans, 0);
  }
  arrput(*loans, loan);
}

static void add_to_stack(Loan *loan, HostFrame frame) {
  loan->thread = gettid();
  loan->frame = frame;
  has_stack_loans = true;
  lock_loans();
  add_as_latest(&on_stack, loan, MOST_ON_STACK);
  unlock_loans();
}

Loan *loan_create(const Region *region, bool is_for_graph, const HostStack *issued_at) {
  if (!(run_options()->checks & CHECK_MEMORY) || region->object || !region_row_count(region))
    return nullptr;
  Loan *loan = allocate_zeroed(1, sizeof *loan);
  *loan = (Loan){region->address, region->width, region->is_written,
                 is_for_graph,    *issued_at,    .references = 2};
  HostFrames frames = {};
  if (thread_stack_holds(loan->address)) host_frames_capture(&frames);
  const HostFrame *frame = host_frame_holding(&frames, loan->address);
  if (frame)
    add_to_stack(loan, *frame);
  else
    add_to_heap(loan);
  return loan;
}

// The program may have unmapped the memory, so the kernel reads it.
static size_t take_sample(const Loan *loan) {
  uint8_t bytes[SAMPLE_BYTES] = {};
  size_t size = loan->size < sizeof bytes ? loan->size : sizeof bytes;
  process_vm_readv(getpid(), &(struct iovec){bytes, size}, 1,
                   &(struct iovec){(void *)loan->address, size}, 1, 0);
  return stbds_hash_bytes(bytes, size, 0);
}

void loan_use(Loan *loan, const WorkOrder *order) {
  if (!loan) return;
  lock_loans();
  bool has_ended = loan->has_ended;
  if (!has_ended) {
    loan->timeline = order->timeline;
    loan->tick = order->tick;
  }
  if (!has_ended && !loan->is_written) {
    loan->sample = take_sample(loan);
    loan_retain(loan);
    add_as_latest(&in_use, loan, MOST_IN_USE);
    has_any_in_use = true;
  }
  unlock_loans();
  if (has_ended) report(loan, false);
}

static void check_stack(void) {
  drop_finished(&on_stack);
  HostFrames frames;
  host_frames_capture(&frames);
  pid_t thread = gettid();
  Loan **ended = nullptr;
  has_stack_loans = false;
  lock_loans();
  for (size_t i = arrlenu(on_stack); i--;) {
    Loan *loan = on_stack[i];
    if (loan->thread != thread) continue;
    loan->has_ended = host_frame_has_returned(&frames, loan->frame);
    has_stack_loans |= !loan->has_ended;
    if (!loan->has_ended) continue;
    arrput(ended, loan);
    arrdel(on_stack, i);
  }
  unlock_loans();
  conclude(ended);
}

static void warn_of_change(const Loan *loan) {
  finding_report(&(Finding){
      .kind = FINDING_DATA_RACE,
      .warning = true,
      .location = host_stack_locate(&loan->issued_at),
      .message = format_string("a copy in a %s reads host memory that changes before the host has "
                               "waited for the copy",
                               loan->is_for_graph ? "graph" : "batch"),
      .advice = "unlike cudaMemcpyAsync, such a copy may read its source after the call has "
                "returned: synchronise the stream before you reuse the memory"});
}

static void check_sources(void) {
  VectorClock *awaited = work_host_clock();
  Loan **changed = nullptr;
  lock_loans();
  for (size_t i = arrlenu(in_use); i--;) {
    Loan *loan = in_use[i];
    if (loan->has_ended || !is_running(loan, awaited))
      loan_release(loan);
    else if (take_sample(loan) != loan->sample)
      arrput(changed, loan);
    else
      continue;
    arrdel(in_use, i);
  }
  has_any_in_use = arrlen(in_use);
  unlock_loans();
  vector_clock_clear(&awaited);
  for (size_t i = 0; i < arrlenu(changed); i++) {
    warn_of_change(changed[i]);
    loan_release(changed[i]);
  }
  arrfree(changed);
}

void loans_note_copy_to_host(void) {
  if (!has_any_in_use) return;
  lock_loans();
  while (arrlen(in_use)) loan_release(arrpop(in_use));
  unlock_loans();
}

void loans_check(void) {
  if (is_forked_child) return;
  if (has_stack_loans) check_stack();
  if (has_any_in_use) check_sources();
}
