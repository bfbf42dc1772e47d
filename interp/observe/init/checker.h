// The state of the check, and the rules that loads, stores and copies share.
#pragma once

#include "interp/observe/init/contents.h"
#include "interp/observe/init/host_pages.h"
#include "interp/observe/init/origin.h"

#include <pthread.h>

typedef struct Checker {
  Observer observer;
  Origins origins;
  pthread_mutex_t lock; // for adding an origin, which is all that a spread launch does with them
  uint64_t period;      // see host_pages.h
  // An stb_ds map: the origin of a deferred store, for each object that nothing has read since.
  struct {
    Object *key;
    uint32_t value;
  } *unread_results;
} Checker;

// Whether reading unwritten bytes gives a defined value.
static inline bool is_forgiven(const Object *object, const Access *access) {
  return access->op->site->in_library && !access->flags.atomic && object_is_private(object);
}

// Whether all that the access could read of the object gives a defined value.
static inline bool reads_as_defined(Object *object, const Access *access) {
  const Contents *contents = contents_of(object);
  return !contents_are_doubtful(contents) || (!contents->words && is_forgiven(object, access));
}

static inline void look_for_block(const Checker *checker, const Block *block, Object *object) {
  if (host_pages_need_look(object, checker->period) && blocks_are_in_order(block))
    host_pages_look(object, checker->period);
}

// accesses.c

// The Observer's `access`.
void follow_any_access(Observer *self, Gang *gang, const Access *access);
// Does the work of OP_shadow_loaded, in a block that has just read undefined data.
void take_loaded(Gang *gang, const Op *op);
// The shadow of what one lane reads.
uint32_t read_shadow(Checker *checker, const Gang *gang, const Access *access,
                     const Contents *contents, unsigned lane);
bool all_defined(const Register *shadows, const LaneMask *lanes);

// product.c

// Does the work of OP_shadow_product.
void follow_warpgroup_product(Checker *checker, Gang *gang, const Op *op);

// padding.c

// Whether an unwritten byte looks as if it was left so on purpose.
bool looks_like_padding(const Object *object, const Contents *contents, uint64_t place);
// A lane writes a result of undefined data to global memory. Returns the origin that the bytes now
// have; or 0 once it is reported, after which they count as defined.
uint32_t judge_stored_result(Checker *checker, const Gang *gang, const Access *access,
                             unsigned lane, uint32_t origin);
void note_results_are_read(Checker *checker, Object *object);
void report_unread_result(Checker *checker, Object *object);

// copies.c

// A worker's state is the source of each lane's copy, kept from its read until its write.
void *create_copy_sources(Observer *self);
void follow_device_copy(Checker *checker, Gang *gang, const Access *access);
void follow_copy_or_fill(Checker *checker, const RoutineEvent *event);
