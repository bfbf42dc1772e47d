// cusim-run --dap: stands between an editor and the debugger, which is inside the program.
//
//     editor <-- stdin, stdout --> this <-- a socket --> cusim-run --debugger, and then the program
//                                       <-- two pipes -- their stdout and stderr
//
// So whatever the compiler or the program prints reaches the editor as an event, and cannot corrupt
// the protocol; and the editor hears of the program's end, however that comes about.
#include "frontend/run/run.h"

#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/debugger/debugger.h"
#include "interp/debugger/front/dap_message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EDITOR, PROGRAM_OUTPUT, PROGRAM_ERRORS, DEBUGGER, CHANNELS };

typedef struct Adapter {
  const Invocation *request;
  struct pollfd channels[CHANNELS]; // a closed one is negative
  DapReader from_editor, from_debugger;
  char *unsent[CHANNELS]; // stb_ds arrays: the start of a character that the program is printing
  json_t *early_requests; // those for the debugger that came before the program was known
  json_int_t sequence;
  pid_t child; // 0 before the start and after the end
  bool has_started, is_done;
} Adapter;

static void tell_editor(Adapter *adapter, json_t *message) {
  json_object_set_new(message, "seq", json_integer(++adapter->sequence));
  if (!dap_write(STDOUT_FILENO, message)) adapter->is_done = true;
}

static json_t *capabilities(void) {
  static const char *const SUPPORTED[] = {
      "supportsConfigurationDoneRequest", "supportsFunctionBreakpoints",
      "supportsConditionalBreakpoints",   "supportsDataBreakpoints",
      "supportsEvaluateForHovers",        "supportsStepBack",
      "supportsExceptionInfoRequest",     "supportsTerminateRequest"};
  json_t *body = json_object();
  for (size_t i = 0; i < COUNT_OF(SUPPORTED); i++)
    json_object_set_new(body, SUPPORTED[i], json_true());
  return body;
}

static bool names_program(const Invocation *request) {
  return request->flags.inputs.count || request->command.count;
}

static void add_strings(Words *words, const json_t *array) {
  for (size_t i = 0; i < json_array_size(array); i++)
    words_add(words, text("%s", json_string_value(json_array_get(array, i)) ?: ""));
}

// The same command line, with --debugger for --dap, and with what `launch` adds if it is not null.
static Words child_command(const Invocation *request, const json_t *launch) {
  Words command = {};
  bool has_replaced = false;
  FOR_EACH_WORD (word, request->command_line) {
    bool replaces = !has_replaced && !strcmp(word, "--dap");
    words_add(&command, replaces ? "--debugger" : word);
    has_replaced |= replaces;
  }
  if (!launch) return command;
  const char *program = text("%s", dap_string(launch, "program"));
  add_strings(&command, json_object_get(launch, "options"));
  if (flags_language_of(&request->flags, program) || is_device_module(program) ||
      ends_with(program, ".py"))
    words_add(&command, program, "--");
  else
    words_add(&command, "--exec", program);
  add_strings(&command, json_object_get(launch, "args"));
  return command;
}

[[noreturn]] static void become_program(Words command, const json_t *launch,
                                        const int ends[CHANNELS]) {
  setpgid(0, 0);
  signal(SIGPIPE, SIG_DFL);
  close(STDIN_FILENO);
  open("/dev/null", O_RDONLY); // which takes its place
  dup2(ends[PROGRAM_OUTPUT], STDOUT_FILENO);
  dup2(ends[PROGRAM_ERRORS], STDERR_FILENO);
  setenv(DAP_SOCKET_VARIABLE, text("%d", dup(ends[DEBUGGER])), true);
  const char *name, *folder = dap_string(launch, "cwd");
  json_t *value;
  json_object_foreach(json_object_get(launch, "env"), name, value)
      setenv(name, json_string_value(value) ?: "", true);
  if (*folder && chdir(folder)) {
    fail("cannot work in %s: %s", folder, strerror(errno));
  } else {
    execv(resolved_path("/proc/self/exe"), (char *const *)command.items);
    fail("cannot run cusim-run again: %s", strerror(errno));
  }
  _exit(STATUS_CANNOT_RUN);
}

static bool start_program(Adapter *adapter, const json_t *launch) {
  int ends[CHANNELS];
  for (int i = PROGRAM_OUTPUT; i < CHANNELS; i++) {
    int pair[2];
    if (i == DEBUGGER ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                      : pipe2(pair, O_CLOEXEC))
      return false;
    adapter->channels[i].fd = pair[0];
    ends[i] = pair[1];
  }
  pid_t child = fork();
  if (!child) become_program(child_command(adapter->request, launch), launch, ends);
  for (int i = PROGRAM_OUTPUT; i < CHANNELS; i++) close(ends[i]);
  if (child < 0) return false;
  setpgid(child, child);
  adapter->child = child;
  adapter->has_started = true;
  for (size_t i = 0; i < json_array_size(adapter->early_requests); i++)
    dap_write(adapter->channels[DEBUGGER].fd,
              json_incref(json_array_get(adapter->early_requests, i)));
  return true;
}

// These two return null, or why they refuse.
static const char *initialise(Adapter *adapter, const json_t *arguments) {
  if (json_is_false(json_object_get(arguments, "linesStartAt1")) ||
      !strcmp(dap_string(arguments, "pathFormat"), "uri"))
    return "cusim needs lines that start at 1, and paths that are no URIs";
  bool starts = names_program(adapter->request) && !adapter->has_started;
  return starts && !start_program(adapter, nullptr) ? strerror(errno) : nullptr;
}

static const char *launch(Adapter *adapter, const json_t *arguments) {
  if (json_is_true(json_object_get(arguments, "noDebug")))
    return "to run without the debugger, use cusim-run";
  if (names_program(adapter->request)) {
    bool has_more = json_array_size(json_object_get(arguments, "args")) ||
                    json_array_size(json_object_get(arguments, "options")) ||
                    json_object_size(json_object_get(arguments, "env"));
    return has_more ? "the command line of cusim-run --dap names the program, so its options and "
                      "arguments go there too"
                    : nullptr;
  }
  if (adapter->has_started) return "the program has been launched already";
  if (!*dap_string(arguments, "program"))
    return "`program` must name a source, a script or an executable";
  return start_program(adapter, arguments) ? nullptr : strerror(errno);
}

static void serve_request(Adapter *adapter, json_t *request) {
  const char *command = dap_string(request, "command"), *refusal = nullptr;
  const json_t *arguments = json_object_get(request, "arguments");
  bool is_initial = !strcmp(command, "initialize");
  if (is_initial) {
    refusal = initialise(adapter, arguments);
  } else if (!strcmp(command, "launch")) {
    refusal = launch(adapter, arguments);
    if (!refusal) dap_write(adapter->channels[DEBUGGER].fd, json_incref(request));
  } else if (!strcmp(command, "disconnect") || !strcmp(command, "terminate")) {
    if (adapter->child) kill(-adapter->child, SIGTERM);
    adapter->is_done |= !strcmp(command, "disconnect");
  } else if (!*command || !strcmp(command, "attach")) {
    refusal = *command ? "cusim can only launch a program" : "this is no request";
  } else if (!adapter->has_started) {
    return (void)json_array_append(adapter->early_requests, request);
  } else if (adapter->child && dap_write(adapter->channels[DEBUGGER].fd, json_incref(request))) {
    return;
  } else {
    refusal = "the program has ended";
  }
  tell_editor(adapter, refusal ? dap_refusal(request, refusal)
                               : dap_response(request, is_initial ? capabilities() : nullptr));
}

// How many of the last bytes begin a UTF-8 character that is not complete.
static size_t unfinished_bytes(const char *bytes, size_t size) {
  for (size_t back = 1; back <= size && back < 4; back++) {
    unsigned length = (unsigned)__builtin_clz(~((unsigned)(uint8_t)bytes[size - back] << 24));
    if (length != 1) return length > back ? back : 0;
  }
  return 0;
}

static bool pass_on_output(Adapter *adapter, int channel) {
  char bytes[1 << 16], **unsent = &adapter->unsent[channel];
  ssize_t count = read(adapter->channels[channel].fd, bytes, sizeof bytes);
  for (ssize_t i = 0; i < count; i++) arrput(*unsent, bytes[i] ?: ' ');
  size_t size = arrlenu(*unsent) - (count > 0 ? unfinished_bytes(*unsent, arrlenu(*unsent)) : 0);
  if (!size) return count > 0;
  char *output = copy_string(*unsent, size);
  tell_editor(adapter, dap_output(channel == PROGRAM_OUTPUT ? "stdout" : "stderr", output));
  free(output);
  arrdeln(*unsent, 0, size);
  return count > 0;
}

// False once it is closed.
static bool serve_channel(Adapter *adapter, int channel) {
  if (channel != EDITOR && channel != DEBUGGER) return pass_on_output(adapter, channel);
  DapReader *reader = channel == EDITOR ? &adapter->from_editor : &adapter->from_debugger;
  bool is_open = dap_reader_fill(reader, adapter->channels[channel].fd);
  for (json_t *message; !adapter->is_done && (message = dap_reader_take(reader));
       json_decref(message))
    if (channel == EDITOR)
      serve_request(adapter, message);
    else
      tell_editor(adapter, json_incref(message));
  return is_open && !reader->failure;
}

// Returns whether there was anything to read.
static bool serve_channels(Adapter *adapter, int milliseconds) {
  if (poll(adapter->channels, CHANNELS, milliseconds) <= 0) return false;
  for (int i = 0; i < CHANNELS; i++) {
    if (!adapter->channels[i].revents || serve_channel(adapter, i)) continue;
    close(adapter->channels[i].fd);
    adapter->channels[i].fd = -1;
    adapter->is_done |= i == EDITOR;
  }
  return true;
}

// A process that the program has started may keep its pipes open, so their end says nothing.
static void look_for_exit(Adapter *adapter) {
  enum { MOST_LAST_READS = 64 };
  int status;
  if (!adapter->child || waitpid(adapter->child, &status, WNOHANG) <= 0) return;
  adapter->child = 0;
  for (int i = 0; i < MOST_LAST_READS && serve_channels(adapter, 0); i++) {
  }
  tell_editor(adapter, dap_event("exited", json_pack("{si}", "exitCode", shell_status(status))));
  tell_editor(adapter, dap_event("terminated", nullptr));
}

int serve_dap(const Invocation *request) {
  enum { EXIT_LOOK_MILLISECONDS = 50 };
  Adapter adapter = {request, .early_requests = json_array()};
  for (int i = 0; i < CHANNELS; i++)
    adapter.channels[i] = (struct pollfd){i == EDITOR ? STDIN_FILENO : -1, POLLIN, 0};
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL); // while it is ignored, no status is kept
  while (!adapter.is_done) {
    serve_channels(&adapter, adapter.child ? EXIT_LOOK_MILLISECONDS : -1);
    look_for_exit(&adapter);
  }
  if (adapter.child) kill(-adapter.child, SIGTERM);
  const char *failure = adapter.from_editor.failure;
  json_decref(adapter.early_requests);
  dap_reader_free(&adapter.from_editor);
  dap_reader_free(&adapter.from_debugger);
  for (int i = 0; i < CHANNELS; i++) arrfree(adapter.unsent[i]);
  if (failure) fail("%s", failure);
  return failure ? STATUS_CANNOT_RUN : 0;
}
