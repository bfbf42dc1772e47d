// Operations that read a thread's surroundings: special registers, parameters and the clock.
#include "interp/exec/ops/special.h"

#include "interp/base/containers.h"
#include "interp/base/run_clock.h"
#include "interp/exec/access.h"
#include "interp/exec/frame.h"
#include "interp/exec/registers.h"
#include "interp/exec/spin.h"

static const SpecialRegister BY_THREAD[] = {
    SPECIAL_THREAD_X, SPECIAL_THREAD_Y,        SPECIAL_THREAD_Z, SPECIAL_LANE,
    SPECIAL_WARP,     SPECIAL_JOINED_THREAD_X, SPECIAL_BLOCK_X};

// Nothing reads through this pointer. A grid_group keeps it in the bytes where a generic
// thread_group keeps its kind, so it has the bits that say "grid" there.
enum { GRID_WORKSPACE = 3 << 1 };

// A repeatable clock has no natural rate; this one lets a loop that waits on it end soon.
enum { TICKS_FOR_EACH_READ = 1000 };

static bool describes(const Register *form, const uint32_t *lanes, unsigned threads) {
  for (unsigned lane = 0; lane < threads; lane++)
    if (register_lane(form, lane) != lanes[lane]) return false;
  return true;
}

// Gives a register the simplest form that its lanes have.
static void choose_form(Register *special, unsigned threads) {
  const uint32_t *lanes = special->lanes;
  Weights weights = {};
  for (unsigned bit = 0; 1U << bit < threads; bit++)
    weights[bit] = (int32_t)(lanes[1U << bit] - lanes[0]);
  Weighting weighting = weighting_of(&weights);
  register_set_affine(special, lanes[0], weights[0]);
  if (!describes(special, lanes, threads)) register_set_weighted(special, lanes[0], &weighting);
  if (!describes(special, lanes, threads)) register_set_view(special, lanes);
}

Register *create_thread_registers(const Gang *gang, unsigned threads) {
  typedef struct Table {
    Register registers[SPECIAL_COUNT];
    struct {
      alignas(64) Weighting weighting;
      alignas(64) uint32_t lanes[GANG_LANES];
    } storage[COUNT_OF(BY_THREAD)];
  } Table;
  Table *table = allocate_aligned(alignof(Table), sizeof *table);
  for (unsigned lane = 0; lane < gang->width; lane++) {
    Dim3 thread = gang_thread(gang, lane);
    // For SPECIAL_BLOCK_X the table holds this, to be added to the first block's.
    uint32_t ordinal = (gang->first_thread + lane) / gang->block->thread_count;
    uint32_t values[] = {thread.x,
                         thread.y,
                         thread.z,
                         lane % WARP_SIZE,
                         (gang->first_thread + lane) / WARP_SIZE,
                         ordinal * gang->block->launch->block.x + thread.x,
                         ordinal};
    for (size_t i = 0; i < COUNT_OF(BY_THREAD); i++) table->storage[i].lanes[lane] = values[i];
  }
  for (size_t i = 0; i < COUNT_OF(BY_THREAD); i++) {
    Register *special = &table->registers[BY_THREAD[i]];
    *special = (Register){.register_class = CLASS_32, .lanes = table->storage[i].lanes};
    choose_form(special, threads);
  }
  return table->registers;
}

static uint32_t dim3_field(Dim3 value, unsigned axis) {
  return axis == 0 ? value.x : axis == 1 ? value.y : value.z;
}

static uint32_t cluster_constant(const Block *block, SpecialRegister which) {
  Dim3 shape = launch_cluster_shape(block->launch);
  if (which <= SPECIAL_CLUSTER_SIZE_Z) return dim3_field(shape, which - SPECIAL_CLUSTER_SIZE_X);
  if (which <= SPECIAL_CLUSTER_COUNT_Z) {
    unsigned axis = which - SPECIAL_CLUSTER_COUNT_X;
    return dim3_field(block->launch->grid, axis) / dim3_field(shape, axis);
  }
  if (which == SPECIAL_HAS_CLUSTERS) return block->launch->cluster.x != 0;
  if (which == SPECIAL_RANK_COUNT) return block->cluster_size;
  if (which == SPECIAL_RANK_BITS) return block_has_ranks(block) ? SHARED_RANK_BITS : 0;
  if (which == SPECIAL_RANK) return block->rank;
  unsigned axis = (which - SPECIAL_BLOCK_IN_CLUSTER_X) % 3;
  uint32_t place = dim3_field(block->position, axis), size = dim3_field(shape, axis);
  return which < SPECIAL_CLUSTER_X ? place % size : place / size;
}

static uint32_t block_constant(const Block *block, SpecialRegister which) {
  const Launch *launch = block->launch;
  switch (which) {
  case SPECIAL_BLOCK_SIZE_X: return launch->block.x;
  case SPECIAL_BLOCK_SIZE_Y: return launch->block.y;
  case SPECIAL_BLOCK_SIZE_Z: return launch->block.z;
  case SPECIAL_BLOCK_X: return block->position.x;
  case SPECIAL_JOINED_START_X: return block->position.x * launch->block.x;
  case SPECIAL_BLOCK_Y: return block->position.y;
  case SPECIAL_BLOCK_Z: return block->position.z;
  case SPECIAL_GRID_SIZE_X: return launch->grid.x;
  case SPECIAL_GRID_SIZE_Y: return launch->grid.y;
  case SPECIAL_GRID_SIZE_Z: return launch->grid.z;
  case SPECIAL_MULTIPROCESSOR: return (uint32_t)(block->index % block->multiprocessors);
  case SPECIAL_MULTIPROCESSOR_COUNT: return block->multiprocessors;
  case SPECIAL_GRID_ID: return (uint32_t)launch->id;
  case SPECIAL_DYNAMIC_SHARED_BYTES: return launch->dynamic_shared_bytes;
  case SPECIAL_TOTAL_SHARED_BYTES:
    return launch->dynamic_shared_bytes + block->program->shared_bytes;
  case SPECIAL_GRID_WORKSPACE: return launch->cooperative ? GRID_WORKSPACE : 0;
  case SPECIAL_ALL_SHARED_BYTES:
    return block_constant(block, SPECIAL_TOTAL_SHARED_BYTES) + RESERVED_SHARED_BYTES;
  default: return cluster_constant(block, which);
  }
}

[[gnu::noinline]] static const Op *read_joined_blocks(Gang *gang, const Op *op) {
  const Register *ordinals = &gang->thread_registers[SPECIAL_BLOCK_X];
  Register blocks = *ordinals;
  uint32_t lanes[GANG_LANES], first = gang->block->position.x;
  if (ordinals->form == FORM_VARYING) {
    for (unsigned lane = 0; lane < gang->width; lane++)
      lanes[lane] = first + ((const uint32_t *)ordinals->view)[lane];
    blocks.view = lanes;
  } else {
    blocks.base += first;
  }
  gang_copy_register(gang, gang_register(gang, op->out[0]), &blocks);
  return op + 1;
}

const Op *execute_special(Gang *gang, const Op *op) {
  SpecialRegister which = (SpecialRegister)op->immediate;
  Register *target = gang_register(gang, op->out[0]);
  if (which == SPECIAL_BLOCK_X && gang->block->joined > 1) return read_joined_blocks(gang, op);
  if (which > SPECIAL_THREAD_Z && which != SPECIAL_LANE && which != SPECIAL_WARP &&
      which != SPECIAL_JOINED_THREAD_X) {
    gang_write_uniform(gang, target, block_constant(gang->block, which));
    return op + 1;
  }
  const Register *source = &gang->thread_registers[which];
  if (source->form == FORM_VARYING && !is_guarded(gang, target))
    register_set_view(target, source->view);
  else
    gang_copy_register(gang, target, source);
  return op + 1;
}

const Op *execute_parameter(Gang *gang, const Op *op) {
  gang_write_uniform(gang, gang_register(gang, op->out[0]),
                     load_bits(gang->block->parameters.storage + op->immediate, op->access.size));
  return op + 1;
}

const Op *execute_shared_address(Gang *gang, const Op *op) {
  const Block *block = gang->block;
  size_t index = 0;
  while (block->program->shared[index].slot != op->immediate) index++;
  gang_write_uniform(gang, gang_register(gang, op->out[0]), block->shared[index].address);
  return op + 1;
}

const Op *execute_local_address(Gang *gang, const Op *op) {
  gang_output_uniform(gang, op, 0, gang->frame->locals[op->immediate].address);
  return op + 1;
}

const Op *execute_clock(Gang *gang, const Op *op) {
  uint64_t now =
      gang->block->clock ? *gang->block->clock += TICKS_FOR_EACH_READ : run_clock_nanoseconds();
  gang->spin->clock_reads++;
  gang_output_uniform(gang, op, 0, now);
  return op + 1;
}

const Op *execute_sleep(Gang *gang, const Op *op) {
  if (gang->block->clock)
    *gang->block->clock += gang_input(gang, op, 0, mask_next(&gang->active, 0));
  spin_note_sleep(gang);
  return op + 1;
}
