// cusim-run --exec: runs a command for which cusim is the CUDA toolkit and the driver, and answers
// for the findings of all the processes that it starts.
#include "frontend/run/run.h"

#include "interp/base/command.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/coverage/coverage.h"
#include "interp/report/gathering.h"
#include "interp/report/output_path.h"
#include "interp/run/overdue.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

// Returns the status that waitpid gives.
static int run_to_end(Words command) {
  sigset_t awaited, former;
  sigemptyset(&awaited);
  for (const int *number = (int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0}; *number; number++)
    sigaddset(&awaited, *number);
  signal(SIGCHLD, SIG_DFL); // while it is ignored, no status is kept
  sigprocmask(SIG_BLOCK, &awaited, &former);
  pid_t child = fork();
  if (!child) {
    sigprocmask(SIG_SETMASK, &former, nullptr);
    execvp(command.items[0], (char *const *)command.items);
  }
  if (child <= 0) fail("cannot run %s: %s", command.items[0], strerror(errno));
  if (!child) _exit(STATUS_CANNOT_RUN);
  int status = W_EXITCODE(STATUS_CANNOT_RUN, 0);
  while (child > 0 && !waitpid(child, &status, WNOHANG)) {
    siginfo_t sent;
    int number = sigwaitinfo(&awaited, &sent);
    // The terminal sends Ctrl-C to the command by itself.
    bool has_it = sent.si_code == SI_KERNEL && number != SIGHUP;
    if (number > 0 && number != SIGCHLD && !has_it) kill(child, number);
  }
  return status;
}

static const char *make_gathering_folder(void) {
  const char *temporary = resolved_path(temporary_folder()) ?: "/tmp";
  char *folder = keep(format_string("%s/cusim-findings-XXXXXX", temporary));
  if (mkdtemp(folder)) return folder;
  fail("cannot make a folder in %s: %s", temporary, strerror(errno));
  return nullptr;
}

int run_command(const Invocation *request) { return run_command_then(request, nullptr); }

int run_command_then(const Invocation *request, int (*conclude)(const Report *, int)) {
  Options options = request->options;
  // With %p each process writes a file of its own.
  for (ReportFormat format = 0; format < REPORT_FORMATS; format++)
    if (output_path_is_for_each_process(options.report_files[format]))
      options.report_files[format] = nullptr;
  if (output_path_is_for_each_process(options.new_suppressions_file))
    options.new_suppressions_file = nullptr;
  if (output_path_is_for_each_process(options.coverage_file)) options.coverage_file = nullptr;
  if (!offer_toolkit()) return STATUS_CANNOT_RUN;
  const char *error = keep(findings_start(&options) ?: coverage_start(options.coverage_file)),
             *folder;
  if (error) fail("%s", error);
  if (error || !(folder = make_gathering_folder())) return STATUS_CANNOT_RUN;
  pass_on_options(request->run_words);
  setenv(GATHERING_VARIABLE, folder, true);
  // A runner then only changes the variable, which is safer beside threads than adding it.
  setenv(TEST_VARIABLE, "", false);

  int ending = run_to_end(request->command);
  bool was_interrupted = WIFSIGNALED(ending) && asks_to_end(WTERMSIG(ending));
  const Report *report = findings_gather(folder, was_interrupted);
  remove_tree(folder);
  int status = findings_finish(shell_status(ending), !coverage_finish());
  if (conclude) status = conclude(report, status);
  if (was_interrupted) die_by_signal(WTERMSIG(ending));
  return status;
}
