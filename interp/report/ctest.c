// Finds the CTest above a process, and reads the log in which it lists its tests' commands.
#include "interp/report/ctest.h"

#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/json_text.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

// A test with a finding prints this and a process id, which so get into its entry of the log.
// frontend/toolkit/ctest.cmake looks for it too.
#define FAILURE_MARK "cusim: there is a finding in the test that CTest started as process "

static bool is_ctest(pid_t process) {
  const char *name = read_file(text("/proc/%d/comm", process)).data ?: "";
  return !strcmp(name, "ctest\n") || !strcmp(name, "ctest3\n");
}

static pid_t parent_of(pid_t process) {
  const char *field = strstr(read_file(text("/proc/%d/status", process)).data ?: "", "\nPPid:");
  return field ? (pid_t)strtol(field + strlen("\nPPid:"), nullptr, 10) : 0;
}

// This process or the nearest ancestor that a CTest has started; else 0.
static pid_t process_of_test(void) {
  for (pid_t process = getpid(), parent; (parent = parent_of(process)); process = parent)
    if (is_ctest(parent)) return process;
  return 0;
}

void ctest_fail_test(bool may_abort) {
  pid_t process = process_of_test();
  if (process) fprintf(stderr, FAILURE_MARK "%d\n", process);
  if (process != getpid() || !may_abort) return;
  fputs("cusim: aborting, since CTest may overrule an exit status\n", stderr);
  fcloseall();
  prctl(PR_SET_DUMPABLE, 0); // nothing has crashed, so a core file would only mislead
  signal(SIGABRT, SIG_DFL);
  abort();
}

// CTest keeps the log open as LastTest.log.tmp, and drops that ending when it is done.
static const char *log_of(pid_t ctest) {
  const char *log = nullptr;
  glob_t open_files = {};
  glob(text("/proc/%d/fd/*", ctest), GLOB_NOSORT, nullptr, &open_files);
  for (size_t i = 0; !log && i < open_files.gl_pathc; i++) {
    const char *path = resolved_path(open_files.gl_pathv[i]) ?: "";
    const char *name = strstr(path, "/Testing/Temporary/Last");
    if (name && strstr(name, ".log.tmp")) log = without_extension(path);
  }
  globfree(&open_files);
  return log;
}

// As the log spells it.
static const char *logged_command(pid_t process) {
  Words words = command_of_process(process);
  const char *command = "";
  FOR_EACH_WORD (word, words) command = text("%s \"%s\"", command, word);
  return command;
}

json_t *ctest_describe_origin(void) {
  pid_t process = process_of_test();
  const char *log = process ? log_of(parent_of(process)) : nullptr;
  if (!log) return nullptr;
  return json_pack("{si so so}", "process", process, "log", text_json(log), "command",
                   text_json(logged_command(process)));
}

typedef struct LogEntry {
  const char *name, *command;
  pid_t marked_process; // 0 if it has no FAILURE_MARK
  bool has_passed;
} LogEntry;

// Ends the text at the mark, and returns what follows that; null if there is no mark.
static char *cut_at(char *text, const char *mark) {
  char *at = text ? strstr(text, mark) : nullptr;
  if (!at) return nullptr;
  *at = 0;
  return at + strlen(mark);
}

// An entry has the lines `3/7 Test: NAME`, `Command: "WORD" "WORD"` and `Directory: PATH`, and then
// the test's output and its verdict.
static LogEntry *read_log(const char *path) {
  Bytes log = read_file(path);
  for (size_t i = 0; i < log.size; i++)
    if (!log.data[i]) log.data[i] = ' ';
  LogEntry *entries = nullptr;
  for (char *entry = log.data, *next; entry; entry = next) {
    next = cut_at(entry, "\" time elapsed: ");
    char *name = cut_at(entry, " Test: "), *command = cut_at(name, "\nCommand:");
    char *output = cut_at(command, "\nDirectory: "), *verdict = cut_at(output, "<end of output>\n");
    if (!verdict) continue;
    arrput(entries, ((LogEntry){name, command,
                                (pid_t)strtol(cut_at(output, FAILURE_MARK) ?: "", nullptr, 10),
                                strstr(verdict, "\nTest Passed.\n")}));
  }
  return entries;
}

static const LogEntry *entries_of(const char *path) {
  static struct {
    const char *key;
    LogEntry *value;
  } *logs;
  if (shgeti(logs, path) < 0) shput(logs, text("%s", path), nullptr);
  if (!shget(logs, path)) shgetp(logs, path)->value = read_log(path);
  return shget(logs, path);
}

static const char *program_of(const LogEntry *entry) {
  const char *start = entry->command + strspn(entry->command, " \"");
  return basename(keep_bytes(start, strcspn(start, "\"")).data);
}

// Its name is null if there is none.
static LogEntry find_entry(const json_t *origin) {
  LogEntry found = {};
  const char *log, *command;
  pid_t process;
  if (json_unpack((json_t *)origin, "{si ss ss}", "process", &process, "log", &log, "command",
                  &command))
    return found;
  const LogEntry *entries = entries_of(log);
  for (size_t i = 0; i < arrlenu(entries); i++) {
    LogEntry entry = entries[i];
    if (entry.marked_process == process) return entry;
    // A script's process has its interpreter before the command that CTest gave.
    if (entry.marked_process || !ends_with(command, entry.command)) continue;
    // Tests may differ only in their environments.
    if (found.name) entry.name = text("%s or %s", found.name, entry.name);
    found = entry;
  }
  return found;
}

void ctest_name_test(const json_t *origin, TestCase *test) {
  LogEntry entry = find_entry(origin);
  if (entry.name) *test = (TestCase){.program = program_of(&entry), .name = entry.name};
}

bool ctest_has_passed(const json_t *origin) { return find_entry(origin).has_passed; }
