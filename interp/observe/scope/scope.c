// Follows the lives of local variables, and warns of an access to a dead one.
#include "interp/observe/scope/scope.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/life.h"

// An object's shadow, from the first time that its life ends.
typedef struct Life {
  LaneMask dead;
  const Site *end; // the latest
} Life;

typedef struct ScopeChecker {
  Observer observer;
  // An stb_ds map from the end of a life to the first use after it, which later ones count for.
  struct {
    const Site *key;
    SourceLocation value;
  } *first_uses;
} ScopeChecker;

static bool end_repeats(ScopeChecker *checker, const Site *end, const Finding *finding) {
  if (hmgeti(checker->first_uses, end) < 0) hmput(checker->first_uses, end, finding->location);
  if (finding_repeats_cause(finding, hmget(checker->first_uses, end), finding->partner))
    return true;
  hmput(checker->first_uses, end, finding->location);
  return false;
}

// Only a temporary has no name.
static void report(ScopeChecker *checker, const Gang *gang, const Op *op, const Object *object,
                   LaneMask lanes, const char *verb, const char *when) {
  if (!blocks_are_in_order(gang->block)) return;
  const Life *life = object->shadow[SHADOW_SCOPE];
  Finding finding = gang_finding(gang, op, mask_next(&lanes, 0), FINDING_USE_AFTER_SCOPE);
  finding.warning = true;
  finding.count = mask_count(&lanes);
  if (end_repeats(checker, life->end, &finding)) return;
  const char *name = object->name ?: "a temporary";
  finding.message = format_string("thread " DIM3_FORMAT " %s %s %s", DIM3_FIELDS(finding.thread),
                                  verb, name, when);
  if (object->name) finding_add_note(&finding, object->declared, "%s is declared here", name);
  finding_add_note(&finding, life->end->location, "its life ends after this");
  finding.advice =
      object->name ? "keep or return the value, not a pointer or a reference to it; or declare "
                     "the variable where it outlives this use"
                   : "a temporary ends with its statement: keep the value, not a reference to it";
  finding_report(&finding);
}

static void check_stale_access(ScopeChecker *checker, const Gang *gang, const Op *op,
                               const Object *object) {
  LaneMask stale = {};
  FOR_EACH_LANE (lane, &gang->active) {
    if (gang_input(gang, op, LIFE_IS_STALE, lane)) mask_add(&stale, lane);
  }
  if (!mask_is_empty(stale))
    report(checker, gang, op, object, stale, "uses a pointer to",
           "from an earlier trip of the loop");
}

static void probe(Observer *self, Gang *gang, const Op *op) {
  unsigned lane = mask_next(&gang->active, 0);
  LifeEvent event = (LifeEvent)gang_input(gang, op, LIFE_EVENT, lane);
  Object *object = gang_find_object(gang, gang_input(gang, op, LIFE_VARIABLE, lane));
  if (!object) return;
  Life *life = object->shadow[SHADOW_SCOPE];
  if (event == LIFE_ENDS) {
    if (!life) life = object->shadow[SHADOW_SCOPE] = allocate_zeroed(1, sizeof *life);
    // A life may be marked as ending again, where its block or its function does.
    if (!mask_is_empty(mask_without(gang->active, life->dead))) life->end = op->site;
    life->dead = mask_or(life->dead, gang->active);
  } else if (life && event == LIFE_STARTS) {
    life->dead = mask_without(life->dead, gang->active);
  } else if (life) {
    check_stale_access((ScopeChecker *)self, gang, op, object);
  }
}

static unsigned wanted_objects(Observer *, const Program *) { return 1 << OBJECT_LOCAL; }

static void access(Observer *self, Gang *gang, const Access *access) {
  const Life *life = access->object->shadow[SHADOW_SCOPE];
  LaneMask dead = life ? mask_and(life->dead, access->lanes) : (LaneMask){};
  if (!mask_is_empty(dead))
    report((ScopeChecker *)self, gang, access->op, access->object, dead,
           access->kind == ACCESS_READ ? "reads" : "writes", "after its life has ended");
}

static void object_end(Observer *, Object *object) {
  free(object->shadow[SHADOW_SCOPE]);
  object->shadow[SHADOW_SCOPE] = nullptr;
}

Observer *scope_observer_create(void) {
  ScopeChecker *checker = allocate_zeroed(1, sizeof *checker);
  checker->observer = (Observer){.kind = OBSERVER_SCOPE,
                                 .needs = DECODE_ACCESSES | DECODE_MEMORY_RULES,
                                 .follows_joined_blocks = true,
                                 .wanted_objects = wanted_objects,
                                 .object_end = object_end,
                                 .access = access,
                                 .probe = probe};
  return &checker->observer;
}
