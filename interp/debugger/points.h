// Breakpoints and watchpoints, which share one list and one series of numbers.
#pragma once

#include "interp/debugger/view.h"
#include "interp/exec/access_event.h"

// Where a breakpoint has been found in some module. The strings are interned.
typedef struct BoundPlace {
  SourceLocation location;
  const char *function;
} BoundPlace;

// A watched value. It is watched for writes if it has an address.
typedef struct Watch {
  Datum place;
  uint8_t *bytes; // as they were last seen; null if they have not been
  // Of the thread that set it, to whose block or call the place may belong.
  uint64_t launch_id;
  ThreadId owner;
  const Variable *local;
  // Unless it was set with -l, it is evaluated again whenever that thread writes in that call.
  Expression *expression;
  const DebugScope *body;
  uint64_t depth;
} Watch;

typedef struct Point {
  unsigned number, hits;
  bool is_disabled, is_temporary;
  char *text; // a function, a file or a watched expression; null for a line of the kernels' file
  unsigned line;
  BoundPlace *places; // stb_ds array; while it is empty, a breakpoint is pending
  Watch *watch;       // null for a breakpoint
  char *condition_text;
  Expression *condition;
} Point;

// A breakpoint, and one of the scopes in which a kernel's threads can meet it.
typedef struct PointInProgram {
  Point *point;
  const Function *function;
  const Site *site;
} PointInProgram;

// The part of a watched value that a thread has written.
enum { MOST_CHANGED_BYTES = 64 };
typedef struct Change {
  uint64_t offset;
  uint8_t before[MOST_CHANGED_BYTES], after[MOST_CHANGED_BYTES];
} Change;

// points.c. Whatever returns `char *` gives null, or a message that the caller frees.
Point **points_list(void); // an stb_ds array
Point *point_find(unsigned number);
// Takes over the fields. If the condition, which may be null, is bad, it frees them.
char *point_add(Point fields, const char *condition, Point **added);
char *point_set_condition(Point *point, const char *condition);
void point_delete(Point *point);
// Counts the changes to the list, and to where its breakpoints are.
uint64_t points_version(void);
void points_note_change(void);

// conditions.c
// Whether the thread is to stop there. So it is if the condition fails, and then with *error set.
bool point_holds(const Point *point, Thread thread, char **error);
// False if no thread of the block, or none of those that are running, could meet the condition.
bool point_may_hold_in_block(const PointInProgram *place, const Launch *launch, uint64_t block);
bool point_may_hold_in_gang(const Point *point, const Scene *scene);

// breakpoints.c
void breakpoints_learn(struct Module *module);
// With a line of 0 the name is a function's. With no name, the line is in the kernels' file.
char *breakpoint_add(const char *function_or_file, unsigned line, const char *condition,
                     Point **added);
bool breakpoint_is_at(const Point *point, const Statement *statement);
// The first line of that function, or any of that file; or with null, of the first kernel. The file
// is null if there is none.
SourceLocation code_find_function(const char *name);
SourceLocation code_find_file(const char *name);

// watchpoints.c
char *watchpoint_add(View *view, const char *text, bool by_location, const char *condition,
                     Point **added);
// Reads what the place holds now, after a time in which it was not watched.
void watch_refresh(Watch *watch, const Scene *scene);
// The lane whose write has changed the value, or with `any_write` has touched it. Else GANG_LANES.
unsigned watch_see_write(Watch *watch, const Scene *scene, const Access *write, bool any_write,
                         Change *change);
bool watch_is_in_global_memory(const Watch *watch);
// The element or member at an offset, with its subscripts and names added to `label` if there is
// one.
const DebugType *watched_part(const DebugType *type, uint64_t *offset, FILE *label);
