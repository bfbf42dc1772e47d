// The table of commands, and those that move the program or the focus.
#include "interp/debugger/front/commands.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"

static const char BLANKS[] = " \t";

char *take_word(char **text) {
  char *word = *text, *end = word + strcspn(word, BLANKS);
  *text = end + strspn(end, BLANKS);
  *end = 0;
  return word;
}

static char *show_stop(char *refusal, FILE *out) {
  if (refusal) return refusal;
  fflush(stdout); // the program's
  write_stop_reason(out);
  write_position(session.stop.reason == STOP_BREAKPOINT ? session.stop.point : 0, out);
  return nullptr;
}

// A count repeats the move, until something else stops it.
static char *move(const char *arguments, Motion motion, bool backwards, FILE *out) {
  unsigned count = 1;
  if (*arguments && !parse_unsigned(arguments, 1, INT32_MAX, &count))
    return format_string("%s is no count", arguments);
  for (;;) {
    char *refusal = travel_refusal(motion, backwards);
    if (refusal) return refusal;
    travel(motion, backwards);
    show_stop(nullptr, out);
    fflush(out);
    StopReason reason = session.stop.reason;
    bool is_as_asked = motion == MOVE_CONTINUE
                           ? reason == STOP_BREAKPOINT || reason == STOP_WATCHPOINT
                           : reason == STOP_STEP || reason == STOP_RETURN;
    if (!--count || !is_as_asked) return nullptr;
  }
}

#define DEFINE_MOVE(name, motion, backwards)                                                       \
  static char *name(char *arguments, FILE *out) { return move(arguments, motion, backwards, out); }
DEFINE_MOVE(go_on, MOVE_CONTINUE, false)
DEFINE_MOVE(next, MOVE_NEXT, false)
DEFINE_MOVE(step, MOVE_STEP, false)
DEFINE_MOVE(finish, MOVE_FINISH, false)
DEFINE_MOVE(reverse_continue, MOVE_CONTINUE, true)
DEFINE_MOVE(reverse_next, MOVE_NEXT, true)
DEFINE_MOVE(reverse_step, MOVE_STEP, true)
DEFINE_MOVE(reverse_finish, MOVE_FINISH, true)

static char *begin(const char *arguments, Motion motion, FILE *out) {
  if (*arguments)
    return format_string("the program's arguments go on the command line that starts it");
  if (session.has_started)
    return format_string("the program is running, and cannot be started again; reverse-continue "
                         "goes back within the launch");
  travel(motion, false);
  return show_stop(nullptr, out);
}

static char *run(char *arguments, FILE *out) { return begin(arguments, MOVE_CONTINUE, out); }
static char *start(char *arguments, FILE *out) { return begin(arguments, MOVE_STEP, out); }

static char *race(char *arguments, FILE *out) {
  bool earlier =
      *arguments ? !strcmp(arguments, "earlier") : session.stop.reason != STOP_EARLIER_ACCESS;
  if (*arguments && !earlier && strcmp(arguments, "later") != 0)
    return format_string("race takes `earlier`, `later` or nothing");
  return show_stop(travel_to_race(earlier), out);
}

// Such as 5, 5,1 or (5, 1, 0).
static char *take_position(char **text, const char *what, Dim3 size, Dim3 *position) {
  size_t length = strspn(*text, "0123456789(), \t"), kept = 0;
  char *digits = allocate_zeroed(length + 1, 1);
  for (size_t i = 0; i < length; i++)
    if (!strchr("() \t", (*text)[i])) digits[kept++] = (*text)[i];
  *text += length;
  bool is_valid = !kept || (parse_dim3(digits, 0, position) && position->x < size.x &&
                            position->y < size.y && position->z < size.z);
  free(digits);
  return is_valid ? nullptr
                  : format_string("there is no such %s: the sizes are " DIM3_FORMAT, what,
                                  DIM3_FIELDS(size));
}

static char *cuda(char *arguments, FILE *out) {
  if (!session.run) return format_string("no kernel is stopped");
  const Launch *launch = session.run->scene.launch;
  Dim3 block = block_position(launch, session.focus),
       thread = thread_position(launch, session.focus);
  bool has_position = strpbrk(arguments, "0123456789");
  char *error = nullptr;
  while (*arguments && !error) {
    bool is_block = starts_with(arguments, "block");
    if (!is_block && !starts_with(arguments, "thread"))
      return format_string("cuda takes `block X[,Y,Z]`, `thread X[,Y,Z]` or both");
    const char *what = is_block ? "block" : "thread";
    arguments += strlen(what);
    error = take_position(&arguments, what, is_block ? launch->grid : launch->block,
                          is_block ? &block : &thread);
  }
  if (error) return error;
  if (!has_position) {
    fprintf(out, "block " DIM3_FORMAT ", thread " DIM3_FORMAT "\n", DIM3_FIELDS(block),
            DIM3_FIELDS(thread));
    return nullptr;
  }
  ThreadId id = thread_at_position(launch, block, thread);
  if (session_thread(id).state == THREAD_ABSENT) return show_stop(travel_to_thread(id), out);
  session_focus_on(id);
  write_position(0, out);
  return nullptr;
}

static char *info(char *arguments, FILE *out) {
  static const struct {
    const char *name;
    CommandFunction *function;
  } TOPICS[] = {{"locals", command_locals},           {"args", command_arguments},
                {"breakpoints", command_list_points}, {"watchpoints", command_list_points},
                {"cuda threads", command_threads},    {"threads", command_threads}};
  for (size_t i = 0; *arguments && i < COUNT_OF(TOPICS); i++)
    if (starts_with(TOPICS[i].name, arguments)) return TOPICS[i].function(arguments, out);
  return format_string("info takes locals, args, breakpoints or cuda threads");
}

static char *quit(char *, FILE *out) {
  fflush(out);
  session_quit();
}

static CommandFunction help;

typedef struct Command {
  const char *name, *alias;
  CommandFunction *function;
  bool repeats;
  const char *help;
} Command;

// clang-format off
static const Command COMMANDS[] = {
    {"break", "b", command_break, false, "[FILE:]LINE or FUNCTION, [if CONDITION]: stop there"},
    {"tbreak", "tb", command_temporary_break, false, "the same, once"},
    {"watch", "", command_watch, false, "[-l] EXPRESSION [if CONDITION]: stop at a write to it"},
    {"condition", "", command_condition, false, "NUMBER [CONDITION]: change or drop the condition"},
    {"delete", "d", command_delete, false, "[NUMBER]...: these breakpoints and watchpoints, or all"},
    {"disable", "", command_disable, false, "[NUMBER]...: likewise, until enable"},
    {"enable", "", command_enable, false, "[NUMBER]..."},
    {"run", "r", run, false, "start the program"},
    {"start", "", start, false, "the same, and stop at the first line of a kernel"},
    {"continue", "c", go_on, true, "[COUNT]: go on to a breakpoint, a watchpoint or a finding"},
    {"next", "n", next, true, "[COUNT]: to the thread's next line"},
    {"step", "s", step, true, "[COUNT]: the same, but into calls"},
    {"finish", "fin", finish, true, "to the return of the function"},
    {"reverse-continue", "rc", reverse_continue, true, "back to the last breakpoint or watched write"},
    {"reverse-next", "rn", reverse_next, true, "back to the thread's last line"},
    {"reverse-step", "rs", reverse_step, true, "the same, but into calls"},
    {"reverse-finish", "", reverse_finish, true, "back to the line that made this call"},
    {"race", "", race, false, "[earlier|later]: to the other access of the latest race"},
    {"cuda", "", cuda, false, "[block X[,Y,Z]] [thread X[,Y,Z]]: change or show the focus"},
    {"print", "p", command_print, false, "[/x|/t|/d] EXPRESSION; with /w, for each lane of the warp"},
    {"whatis", "", command_whatis, false, "EXPRESSION: its type"},
    {"info", "i", info, false, "locals, args, breakpoints or cuda threads"},
    {"backtrace", "bt", command_backtrace, false, "[COUNT]: the thread's calls"},
    {"where", "", command_backtrace, false, "the same"},
    {"frame", "f", command_frame, false, "[NUMBER]: select or show one of them"},
    {"up", "", command_up, true, "[COUNT]: select the caller"},
    {"down", "", command_down, true, "[COUNT]: select the callee"},
    {"list", "l", command_list, true, "[[FILE:]LINE[,LAST] or FUNCTION]: show the source"},
    {"help", "h", help, false, "show this list"},
    {"quit", "q", quit, false, "end the program"}};
// clang-format on

static char *help(char *, FILE *out) {
  for (const Command *each = COMMANDS; each < COMMANDS + COUNT_OF(COMMANDS); each++)
    fprintf(out, "%-16s %-3s  %s\n", each->name, each->alias, each->help);
  return nullptr;
}

// By its name, its alias, or a start of its name that no other has.
static char *find_command(const char *word, const Command **found) {
  unsigned matches = 0;
  for (const Command *each = COMMANDS; each < COMMANDS + COUNT_OF(COMMANDS); each++) {
    if (!starts_with(each->name, word) && strcmp(each->alias, word) != 0) continue;
    *found = each;
    if (!strcmp(each->name, word) || !strcmp(each->alias, word)) return nullptr;
    matches++;
  }
  if (matches == 1) return nullptr;
  return format_string("%s '%.40s'; `help` lists them",
                       matches ? "several commands start with" : "there is no command", word);
}

char *command_run(const char *line, FILE *out, bool *repeats) {
  line += strspn(line, BLANKS);
  size_t length = strlen(line), word_length = strcspn(line + !!*line, " \t/") + !!*line;
  while (length && strchr(" \t\r\n", line[length - 1])) length--;
  *repeats = false;
  if (!length || *line == '#') return nullptr;
  char *copy = copy_string(line, length);
  char *word = copy_string(copy, word_length < length ? word_length : length);
  char *arguments = copy + strlen(word);
  arguments += strspn(arguments, BLANKS);
  const Command *command = COMMANDS;
  char *error = find_command(word, &command);
  *repeats = !error && command->repeats && !*arguments;
  if (!error) error = command->function(arguments, out);
  free(word);
  free(copy);
  return error;
}
