// Moves shadows between registers and memory, and checks the uses that only an access shows.
#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/exec/access.h"
#include "interp/observe/init/bits.h"
#include "interp/observe/init/checker.h"
#include "interp/observe/init/spans.h"
#include "interp/observe/init/uses.h"

// The shadows of what a block's threads last read, until OP_shadow_loaded takes them. Other threads
// may run in between. A block has one only while some of them are undefined.
typedef struct Loaded {
  uint32_t pending[MAX_BLOCK_WARPS];
  uint32_t shadows[MAX_BLOCK_THREADS];
} Loaded;

static uint64_t place_of_byte(const Access *access, unsigned lane, uint64_t byte) {
  return contents_place(access->object, lane, access_offset(access, lane) + byte);
}

static bool reads_defined_bytes(const Access *access, unsigned lane) {
  return lane_is_defined(access->object, lane, access_offset(access, lane), access->size);
}

uint32_t read_shadow(Checker *checker, const Gang *gang, const Access *access,
                     const Contents *contents, unsigned lane) {
  uint32_t shadow = 0;
  uint32_t origin = 0;
  uint64_t bits = 0;
  for (uint64_t i = 0; i < access->size; i++) {
    uint64_t place = place_of_byte(access, lane, i);
    ByteState state = contents_state(contents, place);
    if (state == BYTE_DEFINED || (state == BYTE_UNWRITTEN && is_forgiven(access->object, access)))
      continue;
    if (!blocks_are_in_order(gang->block)) return 0;
    bits |= (uint64_t)(uint8_t)~contents_defined_bits(contents, place) << i % 8 * 8;
    if (state == BYTE_COMPUTED) shadow = SHADOW_COMPUTED;
    if (origin) continue;
    origin = state != BYTE_UNWRITTEN
                 ? contents_origin(contents, place)
                 : origin_of_memory(&checker->origins, gang->block->launch,
                                    gang_user_location(gang, access->op), access->object,
                                    access_offset(access, lane) + i,
                                    looks_like_padding(access->object, contents, place));
  }
  return shadow_with_bits(&checker->origins, shadow | origin << SHADOW_ORIGIN_SHIFT, bits);
}

static void hand_to_thread(Gang *gang, unsigned lane, uint32_t shadow) {
  void **slot = &gang->block->shadow[SHADOW_INIT];
  Loaded *loaded = *slot;
  if (!loaded) {
    *slot = loaded = reallocate(nullptr, sizeof *loaded);
    memset(loaded->pending, 0, sizeof loaded->pending);
  }
  unsigned thread = gang->first_thread + lane;
  loaded->pending[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
  loaded->shadows[thread] = shadow;
}

static void load(Checker *checker, Gang *gang, const Access *access, Contents *contents) {
  if (!access->flags.of_register && !access->flags.prints) return;
  if (access->alignment > __atomic_load_n(&contents->vector_bytes, __ATOMIC_RELAXED)) {
    contents_keep(contents);
    __atomic_fetch_max(&contents->vector_bytes, access->alignment, __ATOMIC_RELAXED);
  }
  if (reads_as_defined(access->object, access) || access_is_defined(access, contents)) return;
  FOR_EACH_LANE (lane, &access->lanes) {
    if (reads_defined_bytes(access, lane)) continue;
    uint32_t shadow = read_shadow(checker, gang, access, contents, lane);
    if (!shadow) continue;
    if (access->flags.prints)
      report_use(&checker->origins, origin_in(shadow), gang, access->op, lane, USE_PRINT, 1);
    else
      hand_to_thread(gang, lane, shadow);
  }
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
  uint64_t offset = access_offset(access, lane);
  ByteState state = is_result ? BYTE_COMPUTED : BYTE_COPIED;
  if (bytes == 0 || (bytes == all && !(shadow & SHADOW_BITS))) {
    lane_set(object, lane, offset, access->size, bytes ? state : BYTE_DEFINED, origin);
    return;
  }
  uint64_t defined_bits = ~undefined_bits(&checker->origins, shadow);
  for (unsigned i = 0, run; i < access->size; i += run) {
    bool is_undefined = bytes >> i & 1;
    run = (unsigned)__builtin_ctz(((is_undefined ? ~bytes : bytes) | ~all) >> i);
    lane_set(object, lane, offset + i, run, is_undefined ? state : BYTE_DEFINED, origin);
  }
  FOR_EACH_BIT (i, shadow & SHADOW_BITS ? bytes : 0)
    contents_define_bits(contents, place_of_byte(access, lane, i),
                         (uint8_t)(defined_bits >> 8 * i));
}

bool all_defined(const Register *shadows, const LaneMask *lanes) {
  if (shadows->form == FORM_UNIFORM) return !register_lane(shadows, 0);
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    // Mostly the idle lanes are defined too, which a loop of vector instructions finds out.
    uint32_t any = shadows->form != FORM_VARYING;
    if (!any && lanes->warp[warp])
      for (size_t i = 0; i < WARP_SIZE; i++)
        any |= ((const uint32_t *)shadows->view)[warp * WARP_SIZE + i];
    FOR_EACH_BIT (bit, any ? lanes->warp[warp] : 0)
      if (register_lane(shadows, warp * WARP_SIZE + bit)) return false;
  }
  return true;
}

// A shadow has room for 8 bytes. So 16 count as undefined only if all of them are, which also lets
// a structure's padding pass; and what is swapped in counts as defined.
static void swap_wide(Checker *checker, Gang *gang, const Access *access, unsigned lane) {
  Contents *contents = contents_of(access->object);
  if (!contents) return;
  bool is_undefined = true;
  for (uint64_t i = 0; i < access->size; i++)
    is_undefined &= contents_state(contents, place_of_byte(access, lane, i)) != BYTE_DEFINED;
  uint32_t old = is_undefined ? read_shadow(checker, gang, access, contents, lane) : 0;
  if (old && access->flags.compares && !object_is_private(access->object))
    report_use(&checker->origins, origin_in(old), gang, access->op, lane, USE_UPDATE, 1);
  else if (old)
    hand_to_thread(gang, lane, old);
  lane_set(access->object, lane, access_offset(access, lane), access->size, BYTE_DEFINED, 0);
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

static void follow_access(Checker *checker, Gang *gang, const Access *access, Contents *contents) {
  bool doubtful = contents_are_doubtful(contents);
  if (access->kind == ACCESS_READ && !access->flags.atomic) {
    if (doubtful) load(checker, gang, access, contents);
    return;
  }
  const Register *shadows = access->shadows;
  if (!shadows || all_defined(shadows, &access->lanes)) {
    if (doubtful && !access->flags.atomic) define_access(access, contents);
    if (!doubtful || !access->flags.atomic || access_is_defined(access, contents)) return;
  }
  if (!blocks_are_in_order(gang->block)) return;
  FOR_EACH_LANE (lane, &access->lanes) {
    uint32_t shadow = (uint32_t)register_lane(shadows, lane);
    if (!access->flags.atomic)
      write_shadow(checker, gang, access, lane, shadow);
    else if (access->size == 16)
      swap_wide(checker, gang, access, lane);
    else if (shadow || !contents || !reads_defined_bytes(access, lane))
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

void follow_any_access(Observer *self, Gang *gang, const Access *access) {
  Checker *checker = (Checker *)self;
  Object *object = access->object;
  // An mbarrier that was never initialised has a check of its own.
  if (access->flags.of_mbarrier && access->kind != ACCESS_WRITE) return;
  bool reads_flag = may_read_flag(access);
  if (reads_flag && !blocks_are_in_order(gang->block)) return;
  // The flag itself may have been written just now. An atomic needs its first value beforehand.
  if (reads_flag && !access->flags.atomic) checker->period++;
  if (object->has_fresh_pages || object->is_lent) look_for_block(checker, gang->block, object);
  Contents *contents = contents_of(object);
  if (contents && contents->has_unread_result && access->kind != ACCESS_WRITE &&
      blocks_are_in_order(gang->block))
    note_results_are_read(checker, object);
  bool reduces = access->work && access->flags.atomic;
  if (reduces && !check_reduced(checker, gang, access)) return;
  if (access->flags.of_copy || reduces)
    follow_device_copy(checker, gang, access);
  else
    follow_access(checker, gang, access, contents);
  if (reads_flag) checker->period++;
}

void take_loaded(Gang *gang, const Op *op) {
  Loaded *loaded = gang->block->shadow[SHADOW_INIT];
  LaneMask undefined = {};
  FOR_EACH_BIT (warp, gang->active_warps) {
    uint32_t *pending = &loaded->pending[gang->first_thread / WARP_SIZE + warp];
    undefined.warp[warp] = *pending & gang->active.warp[warp];
    *pending &= ~undefined.warp[warp];
  }
  if (mask_is_empty(undefined)) {
    gang_output_uniform(gang, op, 0, 0);
    return;
  }
  uint64_t shadows[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &undefined) shadows[lane] = loaded->shadows[gang->first_thread + lane];
  gang_output(gang, op, 0, shadows);
  uint32_t any = 0;
  for (size_t warp = 0; warp < MAX_BLOCK_WARPS; warp++) any |= loaded->pending[warp];
  if (any) return;
  free(loaded);
  gang->block->shadow[SHADOW_INIT] = nullptr;
}
