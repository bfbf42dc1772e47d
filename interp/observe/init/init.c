// Moves shadows between registers and memory, and checks the uses that only an access shows.
#include "interp/observe/init/init.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/exec/access.h"
#include "interp/observe/init/bits.h"
#include "interp/observe/init/checker.h"
#include "interp/observe/init/computed.h"
#include "interp/observe/init/host_pages.h"
#include "interp/observe/init/uses.h"

// The shadows of what a block's threads last read, until OP_shadow_loaded takes them. Other threads
// may run in between. It is made when the block first reads undefined data.
typedef struct Loaded {
  uint32_t pending[MAX_BLOCK_WARPS];
  uint32_t shadows[MAX_BLOCK_THREADS];
} Loaded;

static uint64_t place_of_lane(const Access *access, unsigned lane) {
  return contents_place(access->object, lane, access_offset(access, lane));
}

// Whether each range of lanes covers one span of places. Local objects have a copy for each lane.
static bool covers_spans(const Access *access) {
  return access_is_dense(access) && !access->object->lanes;
}

uint32_t read_shadow(Checker *checker, const Gang *gang, const Access *access,
                     const Contents *contents, unsigned lane) {
  uint64_t place = place_of_lane(access, lane);
  uint32_t shadow = 0;
  uint32_t origin = 0;
  uint64_t bits = 0;
  for (uint64_t i = 0; i < access->size; i++) {
    ByteState state = contents_state(contents, place + i);
    if (state == BYTE_DEFINED || (state == BYTE_UNWRITTEN && is_forgiven(access->object, access)))
      continue;
    bits |= (uint64_t)(uint8_t)~contents_defined_bits(contents, place + i) << i % 8 * 8;
    if (state == BYTE_COMPUTED) shadow = SHADOW_COMPUTED;
    if (origin) continue;
    origin = state != BYTE_UNWRITTEN
                 ? contents_origin(contents, place + i)
                 : origin_of_memory(&checker->origins, gang->block->launch,
                                    gang_user_location(gang, access->op), access->object,
                                    access_offset(access, lane) + i,
                                    looks_like_padding(access->object, contents, place + i));
  }
  return shadow_with_bits(&checker->origins, shadow | origin << SHADOW_ORIGIN_SHIFT, bits);
}

static void hand_to_thread(Gang *gang, unsigned lane, uint32_t shadow) {
  void **slot = &gang->block->shadow[SHADOW_INIT];
  if (!*slot) *slot = allocate_zeroed(1, sizeof(Loaded));
  Loaded *loaded = *slot;
  unsigned thread = gang->first_thread + lane;
  loaded->pending[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
  loaded->shadows[thread] = shadow;
}

static bool spans_are_defined(const Access *access, const Contents *contents) {
  for (LaneRange range = {}; access_next_range(access, &range);)
    if (!contents_are_defined(contents, range.offset, range_bytes(access, range))) return false;
  return true;
}

static void load(Checker *checker, Gang *gang, const Access *access, Contents *contents) {
  if (!access->flags.of_register && !access->flags.prints) return;
  if (access->alignment > contents->vector_bytes) contents->vector_bytes = access->alignment;
  if (covers_spans(access) && spans_are_defined(access, contents)) return;
  const Access copy = *access; // which can stay in registers
  uint64_t lane_step = contents_place(access->object, 1, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t place = lane * lane_step + access_offset(&copy, lane);
      if (contents_are_defined(contents, place, copy.size)) continue;
      uint32_t shadow = read_shadow(checker, gang, access, contents, lane);
      if (!shadow) continue;
      if (access->flags.prints)
        report_use(&checker->origins, origin_in(shadow), gang, access->op, lane, USE_PRINT, 1);
      else
        hand_to_thread(gang, lane, shadow);
    }
}

static void define(const Access *access, Contents *contents) {
  if (covers_spans(access)) {
    for (LaneRange range = {}; access_next_range(access, &range);)
      contents_set(contents, range.offset, range_bytes(access, range), BYTE_DEFINED, 0);
    return;
  }
  // Even so, neighbouring lanes often write neighbouring bytes, which are then defined together.
  uint64_t start = 0;
  uint64_t end = 0;
  const Access copy = *access; // which can stay in registers
  uint64_t lane_step = contents_place(access->object, 1, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, access->lanes.warp[warp]) {
      unsigned lane = warp * WARP_SIZE + bit;
      uint64_t place = lane * lane_step + access_offset(&copy, lane);
      if (place != end) {
        contents_set(contents, start, end - start, BYTE_DEFINED, 0);
        start = place;
      }
      end = place + copy.size;
    }
  contents_set(contents, start, end - start, BYTE_DEFINED, 0);
}

// As in `words[i] |= bit`, which only defines more of what is there.
static bool is_masked_in_place(const Checker *checker, const Object *object, uint32_t shadow) {
  if (!(shadow & SHADOW_MASKED)) return false;
  const UndefinedSource *source = origin_source(&checker->origins, origin_in(shadow));
  return source->kind == FROM_MEMORY &&
         (source->is_merged || source->object.address == object->address);
}

static void write_shadow(Checker *checker, Gang *gang, const Access *access, unsigned lane,
                         uint32_t shadow) {
  Object *object = access->object;
  uint32_t all = (1U << access->size) - 1;
  uint32_t bytes = shadow & all, origin = origin_in(shadow);
  bool is_result = shadow & SHADOW_COMPUTED && !is_masked_in_place(checker, object, shadow);
  if (bytes && is_result && !object_is_private(object)) {
    origin = judge_stored_result(checker, gang, access, lane, origin);
    if (!origin) bytes = 0;
  }
  if (bytes == all && access->size >= 4 && host_reads_unseen(object) &&
      !access->op->site->in_library && !access->flags.continues)
    warn_of_store_for_host(&checker->origins, origin, gang, access->op, lane);
  Contents *contents = contents_of(object);
  if (!contents) return;
  uint64_t place = place_of_lane(access, lane);
  ByteState state = is_result ? BYTE_COMPUTED : BYTE_COPIED;
  if (bytes == 0 || (bytes == all && !(shadow & SHADOW_BITS))) {
    contents_set(contents, place, access->size, bytes ? state : BYTE_DEFINED, origin);
    return;
  }
  uint64_t defined_bits = ~undefined_bits(&checker->origins, shadow);
  for (unsigned i = 0; i < access->size; i++) {
    contents_set(contents, place + i, 1, bytes >> i & 1 ? state : BYTE_DEFINED, origin);
    if (bytes >> i & 1) contents_define_bits(contents, place + i, (uint8_t)(defined_bits >> 8 * i));
  }
}

bool all_defined(const Register *shadows, const LaneMask *lanes) {
  if (shadows->form == FORM_UNIFORM) return !register_lane(shadows, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++)
    FOR_EACH_BIT (bit, lanes->warp[warp]) {
      if (register_lane(shadows, warp * WARP_SIZE + bit)) return false;
    }
  return true;
}

// A shadow has room for 8 bytes. So 16 count as undefined only if all of them are, which also lets
// a structure's padding pass; and what is swapped in counts as defined.
static void swap_wide(Checker *checker, Gang *gang, const Access *access, unsigned lane) {
  Contents *contents = contents_of(access->object);
  if (!contents) return;
  uint64_t place = place_of_lane(access, lane);
  bool is_undefined = true;
  for (uint64_t i = 0; i < access->size; i++)
    is_undefined &= contents_state(contents, place + i) != BYTE_DEFINED;
  uint32_t old = is_undefined ? read_shadow(checker, gang, access, contents, lane) : 0;
  if (old && access->flags.compares && !object_is_private(access->object))
    report_use(&checker->origins, origin_in(old), gang, access->op, lane, USE_UPDATE, 1);
  else if (old)
    hand_to_thread(gang, lane, old);
  contents_set(contents, place, access->size, BYTE_DEFINED, 0);
}

static void update(Checker *checker, Gang *gang, const Access *access, unsigned lane,
                   uint32_t operand) {
  const Contents *contents = contents_of(access->object);
  uint32_t old = contents ? read_shadow(checker, gang, access, contents, lane) : 0;
  AtomicKind kind = access->op->access.atomic;
  if (old && !operand && (kind == ATOMIC_and || kind == ATOMIC_or)) {
    ShadowedValue mask = {.value = gang_input(gang, access->op, ACCESS_VALUE, lane)};
    hand_to_thread(gang, lane, old);
    write_shadow(checker, gang, access, lane,
                 shadow_of_bitwise(&checker->origins, kind == ATOMIC_and ? OP_and_64 : OP_or_64,
                                   (ShadowedValue){.shadow = old}, mask));
    return;
  }
  // A narrow atomic is a loop of compare-and-swaps on the word around it.
  if (access->flags.compares && (old & SHADOW_BYTES) != (1U << access->size) - 1) old = operand = 0;
  if (old && !access->flags.exchanges && !object_is_private(access->object)) {
    report_use(&checker->origins, origin_in(old), gang, access->op, lane, USE_UPDATE, 1);
    old = 0;
  }
  if (old) hand_to_thread(gang, lane, old);
  write_shadow(checker, gang, access, lane,
               access->flags.exchanges ? operand : shadow_computed(old ? old : operand));
}

static void follow_access(Checker *checker, Gang *gang, const Access *access) {
  Contents *contents = contents_of(access->object);
  bool doubtful = contents && contents->doubtful_pages;
  if (access->kind == ACCESS_READ && !access->flags.atomic) {
    if (doubtful) load(checker, gang, access, contents);
    return;
  }
  const Register *shadows = access->shadows;
  bool defined = !shadows || all_defined(shadows, &access->lanes);
  if (defined && !doubtful) return;
  if (defined && !access->flags.atomic) {
    define(access, contents);
    return;
  }
  FOR_EACH_LANE (lane, &access->lanes) {
    uint32_t shadow = (uint32_t)register_lane(shadows, lane);
    if (!access->flags.atomic)
      write_shadow(checker, gang, access, lane, shadow);
    else if (access->size == 16)
      swap_wide(checker, gang, access, lane);
    else if (shadow || !contents ||
             !contents_are_defined(contents, place_of_lane(access, lane), access->size))
      update(checker, gang, access, lane, shadow);
  }
}

// A bulk reduction uses each byte that it updates. Returns whether its source now decides what they
// are, as in a copy: in shared memory an undefined byte stays so, and is reported when it is used.
static bool check_reduced(Checker *checker, Gang *gang, const Access *access) {
  const Contents *contents = contents_of(access->object);
  if (!contents) return true;
  unsigned lane = mask_next(&access->lanes, 0);
  uint64_t start = access_offset(access, lane), end = start + access->size;
  uint64_t undefined = contents_find(contents, start, end, false);
  if (undefined >= end) return true;
  if (object_is_private(access->object)) return false;
  Access byte = *access;
  byte.starts = &undefined;
  byte.size = 1;
  uint32_t shadow = read_shadow(checker, gang, &byte, contents, lane);
  if (shadow)
    report_use(&checker->origins, origin_in(shadow), gang, access->op, lane, USE_UPDATE, 1);
  return true;
}

// Whether the thread may learn by it that the host has written something.
static bool may_read_flag(const Access *access) {
  return access->order != ORDER_PLAIN && access->kind != ACCESS_WRITE && !access->flags.discards &&
         !object_is_private(access->object);
}

static void access(Observer *self, Gang *gang, const Access *access) {
  Checker *checker = (Checker *)self;
  // An mbarrier that was never initialised has a check of its own.
  if (access->flags.of_mbarrier && access->kind != ACCESS_WRITE) return;
  // The flag itself may have been written just now. An atomic needs its first value beforehand.
  if (may_read_flag(access) && !access->flags.atomic) checker->period++;
  if (access->object->has_fresh_pages || access->object->is_lent)
    host_pages_look(access->object, checker->period);
  if (access->kind != ACCESS_WRITE) note_results_are_read(checker, access->object);
  bool reduces = access->work && access->flags.atomic;
  if (reduces && !check_reduced(checker, gang, access)) return;
  if (access->flags.of_copy || reduces)
    follow_device_copy(checker, gang, access);
  else
    follow_access(checker, gang, access);
  if (may_read_flag(access)) checker->period++;
}

static void take_loaded(Gang *gang, const Op *op) {
  Loaded *loaded = gang->block->shadow[SHADOW_INIT];
  LaneMask undefined = {};
  FOR_EACH_BIT (warp, loaded ? gang->active_warps : 0) {
    uint32_t *pending = &loaded->pending[gang->first_thread / WARP_SIZE + warp];
    undefined.warp[warp] = *pending & gang->active.warp[warp];
    *pending &= ~undefined.warp[warp];
  }
  if (!loaded || mask_is_empty(undefined)) {
    gang_output_uniform(gang, op, 0, 0);
    return;
  }
  uint64_t shadows[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &undefined) shadows[lane] = loaded->shadows[gang->first_thread + lane];
  gang_output(gang, op, 0, shadows);
}

static void check_use(Checker *checker, const Gang *gang, const Op *op) {
  const Register *shadows = gang_register(gang, op->in[0]);
  if (all_defined(shadows, &gang->active)) return;
  LaneMask undefined = {};
  FOR_EACH_LANE (lane, &gang->active) {
    if (register_lane(shadows, lane)) mask_add(&undefined, lane);
  }
  unsigned lane = mask_next(&undefined, 0);
  report_use(&checker->origins, origin_in((uint32_t)register_lane(shadows, lane)), gang, op, lane,
             (Use)op->immediate, mask_count(&undefined));
}

static uint32_t bitwise_in_lane(Origins *origins, const Gang *gang, const Op *op, unsigned lane) {
  ShadowedValue a = {gang_input(gang, op, 2, lane), (uint32_t)gang_input(gang, op, 0, lane)};
  ShadowedValue b = {gang_input(gang, op, 3, lane), (uint32_t)gang_input(gang, op, 1, lane)};
  return a.shadow || b.shadow ? shadow_of_bitwise(origins, (Opcode)op->immediate, a, b) : 0;
}

static uint32_t choice_in_lane(Origins *origins, const Gang *gang, const Op *op, unsigned lane) {
  uint32_t origin = origin_in((uint32_t)gang_input(gang, op, 0, lane));
  if (!origin || use_is_excused(origins, origin, op, USE_BRANCH)) return 0;
  origin = origin_after_use(origins, origin, gang, op, lane, USE_BRANCH);
  return shadow_computed(origin << SHADOW_ORIGIN_SHIFT);
}

// For OP_shadow_bitwise and OP_shadow_choice.
static void derive_shadows(Origins *origins, Gang *gang, const Op *op) {
  bool is_bitwise = op->opcode == OP_shadow_bitwise;
  if (all_defined(gang_register(gang, op->in[0]), &gang->active) &&
      (!is_bitwise || all_defined(gang_register(gang, op->in[1]), &gang->active))) {
    gang_output_uniform(gang, op, 0, 0);
    return;
  }
  uint64_t shadows[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &gang->active)
    shadows[lane] = (is_bitwise ? bitwise_in_lane : choice_in_lane)(origins, gang, op, lane);
  gang_output(gang, op, 0, shadows);
}

static void shadow(Observer *self, Gang *gang, const Op *op) {
  Checker *checker = (Checker *)self;
  if (op->opcode == OP_shadow_loaded) {
    take_loaded(gang, op);
  } else if (op->opcode == OP_shadow_check) {
    check_use(checker, gang, op);
  } else if (op->opcode == OP_shadow_product) {
    follow_warpgroup_product(checker, gang, op);
  } else if (op->opcode != OP_shadow_new) {
    derive_shadows(&checker->origins, gang, op);
  } else {
    uint32_t origin = op->detail
                          ? origin_of_variable(&checker->origins, op->detail)
                          : origin_of_absent_lane(&checker->origins, gang_user_location(gang, op));
    gang_output_uniform(gang, op, 0, origin << SHADOW_ORIGIN_SHIFT | op->immediate);
  }
}

static void routine(Observer *self, const RoutineEvent *event) {
  Checker *checker = (Checker *)self;
  // A computation names its regions only as it runs, so the check could not look before.
  if (event->effect == ROUTINE_COMPUTES) checker->period++;
  for (size_t i = 0; i < event->region_count; i++) {
    const Region *region = &event->regions[i];
    if (!region->object) continue;
    host_pages_look(region->object, checker->period);
    if (region->is_read) note_results_are_read(checker, region->object);
  }
  if (event->effect == ROUTINE_COMPUTES)
    follow_computation(&checker->origins, event);
  else
    follow_copy_or_fill(checker, event);
  checker->period++;
}

static void launch_begin(Observer *self, Launch *) { ((Checker *)self)->period++; }

static void host_object_use(Observer *self, const Block *, Object *object) {
  host_pages_look(object, ((Checker *)self)->period);
}

static void routine_object_use(Observer *self, Object *object) {
  Checker *checker = (Checker *)self;
  host_pages_look(object, ++checker->period);
}

static void worker_end(Observer *, void *state) { free(state); }

static void block_end(Observer *, Block *block) {
  free(block->shadow[SHADOW_INIT]);
  block->shadow[SHADOW_INIT] = nullptr;
}

static void object_end(Observer *self, Object *object) {
  report_unread_result((Checker *)self, object);
  contents_free(object);
}

static void object_lent(Observer *self, Object *object) {
  Contents *contents = contents_of(object);
  if (contents) contents_define_all(contents);
  // The library may follow pointers to other objects.
  ((Checker *)self)->period++;
}

static bool finish(Observer *self) {
  Checker *checker = (Checker *)self;
  while (hmlen(checker->unread_results))
    report_unread_result(checker, checker->unread_results->key);
  return true;
}

Observer *init_observer_create(void) {
  Checker *checker = allocate_zeroed(1, sizeof *checker);
  checker->observer = (Observer){.kind = OBSERVER_INIT,
                                 .needs = DECODE_ACCESSES | DECODE_UNDEFINED,
                                 .worker_begin = create_copy_sources,
                                 .worker_end = worker_end,
                                 .launch_begin = launch_begin,
                                 .block_end = block_end,
                                 .host_object_use = host_object_use,
                                 .object_end = object_end,
                                 .object_lent = object_lent,
                                 .access = access,
                                 .shadow = shadow,
                                 .routine_object_use = routine_object_use,
                                 .routine = routine,
                                 .finish = finish};
  checker->period = 1;
  return &checker->observer;
}
