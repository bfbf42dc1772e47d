// A warp numbers its wgmmas from 1. They end in that order, so one number says which are over. Only
// a seed puts any off, and a gang is then one warp.
#include "interp/exec/ops/unfinished_products.h"

#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/exec/access.h"

typedef struct Mark {
  const Op *op; // null if there has been none
  uint64_t number;
} Mark;

// What a warp last did with a register. A copy of its value carries `sum` and `write` along.
typedef struct RegisterMarks {
  Mark sum;    // the wgmma that writes it, and its number
  Mark factor; // the wgmma that reads it as part of a, and its number
  Mark write;  // any other write, and how many fences came before it
} RegisterMarks;

typedef struct WarpProducts {
  uint64_t started, committed, awaited, fences;
  uint64_t *group_ends; // stb_ds array: the last number of each group that is not yet awaited
  StartedProduct *late; // stb_ds array: those that are put off, which are the newest
  struct {
    const Register *key;
    RegisterMarks value;
  } *registers;
} WarpProducts;

static bool keeps_account(const Block *block) { return block->random || block->observers; }

static WarpProducts *products_of(const Gang *gang, unsigned warp) {
  Block *block = gang->block;
  if (!block->products) block->products = allocate_zeroed(MAX_BLOCK_WARPS, sizeof(WarpProducts));
  return &block->products[gang->first_thread / WARP_SIZE + warp];
}

// Null for a register that the decoder does not follow. The pointer holds until the next call.
static RegisterMarks *marks_of(const Gang *gang, WarpProducts *products, Operand operand) {
  if (!gang->frame->function->registers[operand / OPERAND_SCALE].followed) return nullptr;
  const Register *key = gang_register(gang, operand);
  if (hmgeti(products->registers, key) < 0) hmput(products->registers, key, (RegisterMarks){});
  return &hmgetp(products->registers, key)->value;
}

static void finish_up_to(WarpProducts *products, uint64_t number) {
  uint64_t first = products->started + 1 - arrlenu(products->late);
  size_t count = 0;
  for (; count < arrlenu(products->late) && first + count <= number; count++)
    finish_product(&products->late[count]);
  if (count) arrdeln(products->late, 0, count);
}

// When one warp knows that a wgmma is over, it is over for all four.
static void finish_for_warpgroup(const Gang *gang, uint64_t number) {
  if (!gang->block->random) return;
  WarpProducts *first =
      &gang->block->products[gang->first_thread / WARPGROUP_THREADS * WARPGROUP_WARPS];
  for (unsigned i = 0; i < WARPGROUP_WARPS; i++) finish_up_to(first + i, number);
}

static void notify(Gang *gang, unsigned warp, RegisterRace race) {
  race.lane = mask_next(&gang->active, warp * WARP_SIZE);
  NOTIFY(gang->block->observers, register_race, gang, &race);
}

// `op` needs the wgmma that a mark names to be over. All then count as awaited, so that one missing
// wait is told once.
static void require_awaited(Gang *gang, const Op *op, unsigned warp, Mark mark,
                            RegisterRaceKind kind) {
  WarpProducts *products = products_of(gang, warp);
  if (mark.number <= products->awaited) return;
  notify(gang, warp,
         (RegisterRace){kind, op, mark.op, .is_uncommitted = mark.number > products->committed});
  products->awaited = products->started;
}

static void require_fence(Gang *gang, const Op *op, unsigned warp, const Op *write) {
  notify(gang, warp, (RegisterRace){.kind = RACE_NO_FENCE, .op = op, .earlier = write});
  products_of(gang, warp)->fences++;
}

static void note_start(Gang *gang, const Op *op, unsigned warp) {
  WarpProducts *products = products_of(gang, warp);
  Mark own = {op, products->started + 1};
  unsigned first_sum = op->input_count - op->output_count;
  bool adds = warp_input(gang, op, PRODUCT_ADDS, warp);
  if (!products->fences) require_fence(gang, op, warp, nullptr);
  for (unsigned k = PRODUCT_A; k < op->input_count; k++) {
    RegisterMarks *marks = marks_of(gang, products, op_input(op, k));
    if (!marks) continue;
    if (marks->write.op && marks->write.number == products->fences && (adds || k < first_sum))
      require_fence(gang, op, warp, marks->write.op);
    if (k >= first_sum) {
      *marks = (RegisterMarks){.sum = own};
      continue;
    }
    finish_for_warpgroup(gang, marks->sum.number);
    require_awaited(gang, op, warp, marks->sum, RACE_USES_SUM);
    if (warpgroup_product(op->immediate).a_is_fresh) marks->factor = own;
  }
  products->started++;
}

void products_note_start(Gang *gang, const Op *op) {
  if (!keeps_account(gang->block)) return;
  FOR_EACH_BIT (warp, gang->active_warps) note_start(gang, op, warp);
}

bool products_put_off(const StartedProduct *started) {
  enum { MOST_LATE = 64, PROMPT_ONE_IN = 4 };
  uint64_t *random = started->gang->block->random;
  if (!random) return false;
  WarpProducts *products = products_of(started->gang, 0);
  arrput(products->late, *started);
  if (!random_below(random, PROMPT_ONE_IN) || arrlen(products->late) == MOST_LATE)
    finish_up_to(products, products->started);
  return true;
}

const Op *execute_warpgroup_fence(Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, keeps_account(gang->block) ? gang->active_warps : 0)
    products_of(gang, warp)->fences++;
  return op + 1;
}

static void await_groups(Gang *gang, unsigned warp, size_t pending) {
  WarpProducts *products = products_of(gang, warp);
  if (arrlenu(products->group_ends) <= pending) return;
  size_t count = arrlenu(products->group_ends) - pending;
  uint64_t last = products->group_ends[count - 1];
  arrdeln(products->group_ends, 0, count);
  if (last > products->awaited) products->awaited = last;
  finish_for_warpgroup(gang, last);
}

void products_follow_groups(Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, keeps_account(gang->block) ? gang->active_warps : 0) {
    if (op->opcode == OP_await_groups) {
      await_groups(gang, warp, groups_named_by(op->immediate).pending);
      continue;
    }
    WarpProducts *products = products_of(gang, warp);
    products->committed = products->started;
    arrput(products->group_ends, products->started);
  }
}

// Whether it takes a variable to or from a place that nvcc would not have kept it in. Nothing is
// known of the value after that.
static bool is_spill(const Gang *gang, const Op *op, unsigned warp) {
  if (op->opcode == OP_load || op->opcode == OP_store)
    return address_window(warp_input(gang, op, ACCESS_BASE, warp)) == LOCAL_WINDOW;
  return op->opcode == OP_call || op->opcode == OP_return || op->opcode == OP_undefined;
}

static void touch(Gang *gang, const Op *op, unsigned warp) {
  WarpProducts *products = products_of(gang, warp);
  bool spills = is_spill(gang, op, warp), copies = opcode_only_copies(op->opcode);
  RegisterMarks result = {};
  if (!spills && !copies) result.write = (Mark){op, products->fences};
  for (unsigned k = 0; k < op->input_count; k++) {
    const RegisterMarks *marks = marks_of(gang, products, op_input(op, k));
    if (!marks) continue;
    finish_for_warpgroup(gang, marks->sum.number);
    if (!spills && !copies) require_awaited(gang, op, warp, marks->sum, RACE_USES_SUM);
    if (copies && marks->sum.number > result.sum.number) result.sum = marks->sum;
    if (copies && marks->write.number > result.write.number) result.write = marks->write;
  }
  for (unsigned k = 0; k < op->output_count; k++) {
    RegisterMarks *marks = marks_of(gang, products, op_output(op, k));
    if (!marks) continue;
    finish_for_warpgroup(gang, marks->sum.number);
    if (!spills && op->opcode != OP_move)
      require_awaited(gang, op, warp, marks->factor, RACE_REWRITES_FACTOR);
    *marks = result;
  }
}

const Op *execute_touch_registers(Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, gang->block->products ? gang->active_warps : 0) touch(gang, op + 1, warp);
  return op + 1;
}

void products_end_block(Block *block) {
  for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++) {
    arrfree(block->products[warp].group_ends);
    arrfree(block->products[warp].late);
    hmfree(block->products[warp].registers);
  }
  free(block->products);
  block->products = nullptr;
}
