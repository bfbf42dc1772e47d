// The start and the end of a debugging session.
#include "interp/debugger/session.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/files.h"
#include "interp/base/numbers.h"
#include "interp/base/run_clock.h"
#include "interp/base/thread.h"
#include "interp/decode/module.h"
#include "interp/report/notice.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

Session session = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static pid_t owner;
static int dap_socket = -1;

// The first process to load cusim takes the socket. Those that it starts go without a debugger.
static void take_dap_socket(void) {
  const char *number = getenv(DAP_SOCKET_VARIABLE);
  unsigned socket;
  if (!number) return;
  if (parse_unsigned(number, 0, INT32_MAX, &socket) && !fcntl((int)socket, F_SETFD, FD_CLOEXEC))
    dap_socket = (int)socket;
  else
    session.is_detached = true;
  setenv(DAP_SOCKET_VARIABLE, "taken", true);
}

Observer *debugger_create(const Options *options) {
  session.options = options;
  owner = getpid();
  take_dap_socket();
  if (dap_socket < 0 && !session.is_detached) prompt_prepare();
  return make_observer(false);
}

void debugger_attach(Engine *engine, int (*conclude)(int status)) {
  static Observer *observers[2];
  if (session.is_detached) return;
  observers[0] = make_observer(true);
  session.engine = engine;
  session.replayer = engine_create_replayer(engine, observers);
  session.conclude = conclude;
}

void debugger_detach(void) {
  if (session.options) notice_once("the debugger does not follow a forked child");
  session.is_detached = true;
}

// The module serves only to place breakpoints before the program has loaded its own.
static void learn_code(const char *bitcode, size_t size) {
  char *error = nullptr;
  Module *module = module_load(bitcode, size, "the program", nullptr, nullptr, &error);
  if (module) breakpoints_learn(module);
  free(error);
}

static void learn_program(char *(*prepare)(Bytes code)) {
  Bytes file = load_file("/proc/self/exe");
  EmbeddedHeader header;
  for (char *at = file.data; at && (at = embedded_find_next(file, at, MAGIC_PREPARED, &header));) {
    char *image = prepare((Bytes){at, header.size});
    learn_code(image ?: at, image ? strlen(image) : header.size);
    free(image);
  }
  free(file.data);
}

static void *serve(void *) {
  session_lock();
  if (dap_socket >= 0)
    dap_serve(dap_socket);
  else
    prompt_serve();
  return nullptr;
}

static void open_session(Bytes code, char *(*prepare)(Bytes code)) {
  if (!session.options || session.is_detached) return;
  session_lock();
  bool is_first = !session.is_open;
  if (is_first) {
    session.is_open = true;
    run_clock_pause();
    if (!prepare)
      learn_code(code.data, code.size);
    else
      learn_program(prepare);
    thread_start_or_exit("debugger", serve);
  }
  while (!session.has_started) pthread_cond_wait(&session.changed, &session.lock);
  if (is_first) run_clock_resume();
  session_unlock();
}

void debugger_open_for_code(Bytes code) { open_session(code, nullptr); }

void debugger_open_for_program(char *(*prepare)(Bytes code)) { open_session((Bytes){}, prepare); }

void debugger_close(int status) {
  if (!session.options || session.is_detached || getpid() != owner) return;
  session_lock();
  if (session.has_started && !session.is_quitting && !session.run) {
    session.exit_status = status;
    session.is_running = false;
    session_wake();
    while (!session.has_said_goodbye) pthread_cond_wait(&session.changed, &session.lock);
  }
  session_unlock();
}

void session_say_goodbye(void) {
  session.has_said_goodbye = session.is_detached = true;
  session_wake();
  session_unlock();
}

void session_quit(void) {
  bool is_for_worker = !session.is_quitting && session.launch;
  session.is_quitting = true;
  session_wake();
  session_unlock();
  if (is_for_worker) pthread_exit(nullptr);
  int status = session.conclude(0);
  fflush(stdout);
  _exit(status);
}

void session_add_news(const char *format, ...) {
  char line[256], *earlier = session.news;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  session.news = format_string("%s%s\n", earlier ?: "", line);
  free(earlier);
}

void session_focus_on(ThreadId id) {
  session.focus = id;
  session.level = 0;
  session.moves++;
}

Thread session_thread(ThreadId id) {
  return session.run ? find_thread(&session.run->scene, id) : (Thread){};
}

void session_view(View *view) { view_open(view, session_thread(session.focus), session.level); }
