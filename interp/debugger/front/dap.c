// Serves an editor's requests, and tells it where the program stops.
#include "interp/debugger/front/dap.h"

#include "interp/base/containers.h"
#include "interp/report/json_text.h"

#include <poll.h>
#include <unistd.h>

// What an editor's console puts before a command of the prompt's, as for gdb.
static const char COMMAND_PREFIX[] = "-exec ";

static int client;
static DapReader reader;
static bool stops_on_entry;

void dap_send(json_t *message) { dap_write(client, message); }

bool dap_find_thread(json_int_t number, Thread *thread) {
  if (!session.run || number < 1 ||
      (uint64_t)number > dim3_volume(session.run->scene.launch->block))
    return false;
  *thread = session_thread((ThreadId){session.focus.block, (unsigned)number - 1});
  return true;
}

static const char *reason_name(void) {
  const Point *point = point_find(session.stop.point);
  switch (session.stop.reason) {
  case STOP_BREAKPOINT: return point && !point->line ? "function breakpoint" : "breakpoint";
  case STOP_WATCHPOINT: return "data breakpoint";
  case STOP_FINDING: return "exception";
  case STOP_PAUSE: return "pause";
  case STOP_LAUNCH_START: return "entry";
  default: return "step";
  }
}

static void announce_stop(const char *words) {
  dap_forget_values();
  dap_announce_breakpoints();
  if (session.stop.reason == STOP_EXIT) return;
  json_t *body = json_pack("{ss sI sb}", "reason", reason_name(), "threadId",
                           dap_thread_number(session.focus), "allThreadsStopped", true);
  if (*words) json_object_set_new(body, "text", text_json(words));
  dap_send(dap_event("stopped", body));
}

typedef struct Move {
  const char *command;
  Motion motion;
  bool backwards;
} Move;

static const Move MOVES[] = {{"configurationDone", MOVE_CONTINUE, false},
                             {"continue", MOVE_CONTINUE, false},
                             {"next", MOVE_NEXT, false},
                             {"stepIn", MOVE_STEP, false},
                             {"stepOut", MOVE_FINISH, false},
                             {"stepBack", MOVE_NEXT, true},
                             {"reverseContinue", MOVE_CONTINUE, true}};

// The response must come before the program runs.
static char *serve_move(const json_t *request, Move move) {
  Thread thread;
  if (dap_find_thread(dap_number(json_object_get(request, "arguments"), "threadId"), &thread))
    session_focus_on(thread.id);
  char *refusal = travel_refusal(move.motion, move.backwards);
  if (refusal) return refusal;
  dap_send(dap_response(request, !strcmp(move.command, "continue")
                                     ? json_pack("{sb}", "allThreadsContinued", true)
                                     : nullptr));
  travel(stops_on_entry && !session.has_started ? MOVE_STEP : move.motion, move.backwards);
  fflush(stdout); // the program's
  Bytes words;
  FILE *out = require_memory(open_memstream(&words.data, &words.size));
  write_stop_reason(out);
  fclose(out);
  if (words.size) dap_send(dap_output("console", words.data));
  announce_stop(words.data);
  free(words.data);
  return nullptr;
}

static char *serve_command(const json_t *request, const char *line) {
  Bytes answer;
  FILE *out = require_memory(open_memstream(&answer.data, &answer.size));
  uint64_t moves = session.moves;
  bool repeats;
  char *error = command_run(line, out, &repeats);
  fclose(out);
  if (!error)
    dap_send(dap_response(
        request, json_pack("{so si}", "result", text_json(answer.data), "variablesReference", 0)));
  if (moves != session.moves) announce_stop("");
  free(answer.data);
  return error;
}

static char *pause_program(const json_t *, json_t *) {
  session.wants_pause = session.is_running;
  return nullptr;
}

// Findings always stop the program.
static char *set_exception_breakpoints(const json_t *, json_t *) { return nullptr; }

static char *exception_info(const json_t *, json_t *body) {
  if (session.stop.reason != STOP_FINDING) return format_string("it has not stopped at a finding");
  const Finding *finding = &session.launch->latest.finding;
  json_object_update_new(body, json_pack("{ss so ss}", "exceptionId",
                                         FINDING_KINDS[finding->kind].spelling, "description",
                                         text_json(finding->message), "breakMode", "always"));
  return nullptr;
}

static const struct {
  const char *command;
  RequestFunction *function;
  bool needs_stop;
} REQUESTS[] = {{"setBreakpoints", dap_set_breakpoints, false},
                {"setFunctionBreakpoints", dap_set_function_breakpoints, false},
                {"setExceptionBreakpoints", set_exception_breakpoints, false},
                {"setDataBreakpoints", dap_set_data_breakpoints, true},
                {"dataBreakpointInfo", dap_data_breakpoint_info, true},
                {"pause", pause_program, false},
                {"threads", dap_threads, false},
                {"source", dap_source, false},
                {"stackTrace", dap_stack_trace, true},
                {"scopes", dap_scopes, true},
                {"variables", dap_variables, true},
                {"evaluate", dap_evaluate, true},
                {"exceptionInfo", exception_info, true}};

// Returns null if it has responded.
static char *dispatch(const json_t *request) {
  const char *command = dap_string(request, "command");
  const json_t *arguments = json_object_get(request, "arguments");
  if (!strcmp(command, "launch")) { // cusim-run has responded
    stops_on_entry = json_is_true(json_object_get(arguments, "stopOnEntry"));
    return nullptr;
  }
  const char *expression = dap_string(arguments, "expression");
  if (!strcmp(command, "evaluate") && starts_with(expression, COMMAND_PREFIX) &&
      !session.is_running)
    return serve_command(request, expression + strlen(COMMAND_PREFIX));
  for (size_t i = 0; i < COUNT_OF(MOVES); i++)
    if (!strcmp(command, MOVES[i].command))
      return session.is_running ? format_string("the program is running")
                                : serve_move(request, MOVES[i]);
  for (size_t i = 0; i < COUNT_OF(REQUESTS); i++) {
    if (strcmp(command, REQUESTS[i].command) != 0) continue;
    if (REQUESTS[i].needs_stop && session.is_running)
      return format_string("the program is running");
    json_t *body = json_object();
    char *error = REQUESTS[i].function(arguments, body);
    if (!error) dap_send(dap_response(request, json_incref(body)));
    json_decref(body);
    return error;
  }
  return format_string("cusim does not support the request '%.60s'", command);
}

// False if there is none yet.
static bool serve_request(bool waits) {
  json_t *request = dap_reader_take(&reader);
  if (!request) {
    if (poll(&(struct pollfd){client, POLLIN, 0}, 1, waits ? -1 : 0) <= 0) return false;
    if (dap_reader_fill(&reader, client)) return true;
    // The editor has gone. A worker that is running cannot be asked to end the process.
    if (session.is_running) _exit(findings_status(0));
    session_quit();
  }
  char *error = dispatch(request);
  if (error) dap_send(dap_refusal(request, error));
  free(error);
  json_decref(request);
  return true;
}

static void serve_while_running(void) {
  while (serve_request(false)) {
  }
}

void dap_serve(int socket) {
  client = socket;
  session.while_running = serve_while_running;
  dap_send(dap_event("initialized", nullptr));
  while (session.stop.reason != STOP_EXIT) serve_request(true);
  session_say_goodbye();
}
