// What the scheduler remembers about a program between launches.
#include "interp/base/containers.h"
#include "interp/sched/workers.h"

typedef struct ProgramMemo {
  Resident **spares; // stb_ds array, oldest first
  bool brief;
  SpreadMemo spread;
} ProgramMemo;

static void free_pool(Program *program) {
  ProgramMemo *pool = program->spare_blocks;
  for (size_t i = 0; i < arrlenu(pool->spares); i++) resident_destroy(pool->spares[i]);
  arrfree(pool->spares);
  free(pool);
}

static ProgramMemo *pool_of(const Program *program) {
  if (!program->spare_blocks) {
    ((Program *)program)->spare_blocks = allocate_zeroed(1, sizeof(ProgramMemo));
    ((Program *)program)->free_spare_blocks = free_pool;
  }
  return program->spare_blocks;
}

Resident *take_spare_block(const Program *program, const Launch *launch, bool seeded) {
  ProgramMemo *pool = pool_of(program);
  for (size_t i = arrlenu(pool->spares); i-- > 0;) {
    Resident *resident = pool->spares[i];
    if (!resident_fits(resident, launch, seeded)) continue;
    arrdel(pool->spares, i);
    return resident;
  }
  return nullptr;
}

void keep_spare_block(Resident *resident, unsigned most) {
  ProgramMemo *pool = pool_of(resident->block.program);
  arrput(pool->spares, resident);
  if (arrlenu(pool->spares) <= most) return;
  resident_destroy(pool->spares[0]);
  arrdel(pool->spares, 0);
}

SpreadMemo *program_spread_memo(const Program *program) { return &pool_of(program)->spread; }

bool program_is_brief(const Program *program) { return pool_of(program)->brief; }

void program_set_brief(const Program *program, bool brief) { pool_of(program)->brief = brief; }
