// cusim-run --explore: runs a program under many seeds, several at a time, and groups the runs by
// their outcome: the status, what was printed, and the sites of the findings.
#include "frontend/run/run.h"

#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/report/notice.h"
#include "interp/report/write_suppressions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHOWN_OUTCOMES = 20, SHOWN_LINES = 6, SHOWN_COLUMNS = 200 };

typedef struct SeededRun {
  pid_t process; // 0 while this slot is free
  uint64_t seed;
  const char *output, *errors;
} SeededRun;

typedef struct OutcomeGroup {
  char *key;
  uint64_t runs, seed; // the lowest
  int status;
  const char *output, *findings;
} OutcomeGroup;

// A warning, or a note of cusim's on the run. Neither is part of an outcome.
typedef struct RunRemark {
  char *key;
  uint64_t runs, seed; // the lowest
  const char *line;    // as that run printed it
} RunRemark;

typedef struct Exploration {
  const Invocation *request;
  const char *program, *input;
  Words arguments;
  OutcomeGroup *groups; // stb_ds string map
  RunRemark *remarks;   // likewise
} Exploration;

// Every run reads the same input. A pipe is not read, since it may never end.
static const char *shared_input(void) {
  struct stat status;
  bool is_file = !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode);
  return is_file ? text("/proc/%d/fd/0", getpid()) : "/dev/null";
}

static bool start(const Exploration *exploration, SeededRun *run) {
  setenv(
      "CUSIM_OPTIONS",
      text("%s --jobs 1 --seed %" PRIu64, join_quoted(exploration->request->run_words), run->seed),
      true);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int replace = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, exploration->input, O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, run->output, replace, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, run->errors, replace, 0600);
  int error = posix_spawnp(&run->process, exploration->program, &actions, nullptr,
                           (char *const *)exploration->arguments.items, environ);
  posix_spawn_file_actions_destroy(&actions);
  return !error || fail("cannot run %s: %s", exploration->arguments.items[0], strerror(error));
}

// The threads that a finding names vary with the schedule, so only its place and kind count. Null
// unless the line opens a finding with this label.
static const char *finding_site(const char *line, const char *label) {
  const char *message = strstr(line, label), *kind = strrchr(line, '[');
  if (!message || !kind || !ends_with(line, "]")) return nullptr;
  return text("%.*s%s", (int)(message - line), line, kind);
}

static const char *collect_findings(Words lines, CacheKey *key) {
  Words sites = {};
  const char *findings = "";
  FOR_EACH_WORD (line, lines) {
    const char *site = finding_site(line, ": error: ");
    if (!site) continue;
    words_add(&sites, site);
    findings = text("%s%s\n", findings, line);
  }
  cache_key_add_words(key, words_sorted(sites));
  return findings;
}

static void collect_remarks(Exploration *exploration, Words lines, uint64_t seed) {
  Words seen = {};
  FOR_EACH_WORD (line, lines) {
    const char *key = finding_site(line, ": warning: ") ?: strstr(line, NOTICE_PREFIX);
    if (!key || words_contain(seen, key)) continue;
    words_add(&seen, key);
    RunRemark remark = {(char *)key, 1, seed, line},
              *known = shgetp_null(exploration->remarks, key);
    if (known) remark.runs += known->runs;
    if (known && known->seed < seed)
      known->runs++;
    else
      shputs(exploration->remarks, remark);
  }
}

static void record(Exploration *exploration, const SeededRun *run, int status) {
  Bytes output = read_file(run->output), errors = read_file(run->errors);
  CacheKey key = cache_key(text("status %d", status));
  cache_key_add(&key, output);
  Words lines = split_at(errors.data ?: "", "\n");
  const char *findings = collect_findings(lines, &key);
  collect_remarks(exploration, lines, run->seed);
  if (!*findings && status && errors.data) findings = errors.data;
  OutcomeGroup outcome = {(char *)cache_key_text(&key),   1,       run->seed, status,
                          output.data ? output.data : "", findings};
  OutcomeGroup *known = shgetp_null(exploration->groups, outcome.key);
  if (known) outcome.runs += known->runs;
  if (known && known->seed < run->seed)
    known->runs++;
  else
    shputs(exploration->groups, outcome);
}

static bool run_all(const Cache *cache, Exploration *exploration) {
  const Invocation *request = exploration->request;
  uint64_t first = request->options.seeded ? request->options.seed : 1, started = 0;
  unsigned slots = request->options.jobs, running = 0;
  signal(SIGCHLD, SIG_DFL); // as in run_captured
  SeededRun *runs = keep(allocate_zeroed(slots, sizeof *runs));
  for (bool healthy = true;;) {
    for (SeededRun *run = runs; healthy && run < runs + slots && started < request->explore;
         run++) {
      if (run->process) continue;
      if (!run->output) run->output = cache_scratch_path(cache, "stdout");
      if (!run->errors) run->errors = cache_scratch_path(cache, "stderr");
      run->seed = first + started++;
      running += healthy = start(exploration, run);
    }
    if (!running) return healthy;
    int status;
    pid_t ended = wait(&status);
    if (ended < 0 && errno != EINTR) return fail("cannot wait for a run: %s", strerror(errno));
    for (SeededRun *run = runs; run < runs + slots; run++) {
      if (run->process != ended) continue;
      record(exploration, run, shell_status(status));
      run->process = 0;
      running--;
    }
  }
}

static int by_frequency(const void *left, const void *right) {
  const OutcomeGroup *a = left, *b = right;
  if (a->runs != b->runs) return a->runs < b->runs ? 1 : -1;
  return a->seed < b->seed ? -1 : 1;
}

// Starts at the first line that is not also `other`'s.
static void show_lines(const char *printed, const char *other) {
  Words lines = split_at(printed, "\n"), others = split_at(other, "\n");
  size_t first = 0;
  while (first + SHOWN_LINES < lines.count && first < others.count &&
         !strcmp(lines.items[first], others.items[first]))
    first++;
  if (first) fprintf(stderr, "    (%zu lines as in another outcome)\n", first);
  for (size_t i = first; i < lines.count && i < first + SHOWN_LINES; i++)
    fprintf(stderr, "    %.*s\n", SHOWN_COLUMNS, lines.items[i]);
  if (lines.count > first + SHOWN_LINES)
    fprintf(stderr, "    (%zu more lines)\n", lines.count - first - SHOWN_LINES);
}

static const char *replay_command(const Invocation *request, uint64_t seed) {
  Words command = {}, given = request->command_line;
  words_add(&command, given.items[0], "--seed", text("%" PRIu64, seed));
  size_t i = 1;
  for (; i < given.count && strcmp(given.items[i], "--") != 0; i++) {
    const char *word = given.items[i];
    if (!strcmp(word, "--explore") || !strcmp(word, "--seed"))
      i++;
    else if (!starts_with(word, "--explore=") && !starts_with(word, "--seed="))
      words_add(&command, word);
  }
  words_add_list(&command, given.items + i);
  return join_quoted(command);
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

static int by_key(const void *left, const void *right) {
  return strverscmp(((const RunRemark *)left)->key, ((const RunRemark *)right)->key);
}

static void show_remarks(const Invocation *request, RunRemark *remarks, size_t count) {
  if (count) qsort(remarks, count, sizeof *remarks, by_key);
  for (const RunRemark *remark = remarks; count--; remark++)
    fprintf(stderr, "\nin %" PRIu64 " run%s:\n    %s\n  replay: %s\n", remark->runs,
            plural(remark->runs), remark->line, replay_command(request, remark->seed));
}

static int report(const Exploration *exploration) {
  const Invocation *request = exploration->request;
  OutcomeGroup *groups = exploration->groups;
  size_t count = shlenu(groups);
  qsort(groups, count, sizeof *groups, by_frequency);
  fprintf(stderr, "cusim: %" PRIu64 " run%s, %zu outcome%s\n", request->explore,
          plural(request->explore), count, plural(count));
  int status = 0;
  for (size_t i = 0; i < count; i++) {
    const OutcomeGroup *group = &groups[i];
    if (!status || group->status == STATUS_FINDINGS) status = group->status;
    if (i >= SHOWN_OUTCOMES) continue;
    fprintf(stderr, "\noutcome %zu: %" PRIu64 " run%s, status %d\n", i + 1, group->runs,
            plural(group->runs), group->status);
    show_lines(group->output, count > 1 ? groups[!i].output : "");
    show_lines(group->findings, "");
    fprintf(stderr, "  replay: %s\n", replay_command(request, group->seed));
  }
  if (count > SHOWN_OUTCOMES) fprintf(stderr, "\n(%zu more outcomes)\n", count - SHOWN_OUTCOMES);
  show_remarks(request, exploration->remarks, shlenu(exploration->remarks));
  // An outcome that depends on the schedule is itself a finding.
  bool varies = count > 1 && request->options.error_exitcode;
  return varies && status != STATUS_CANNOT_RUN ? request->options.error_exitcode : status;
}

int explore(const Cache *cache, const Invocation *request, const char *program, Words arguments) {
  const Options *options = &request->options;
  if (options_report_file(options) || options->trace || options->profile ||
      options->coverage_file) {
    fail("--explore cannot be combined with --report, --trace or --profile, nor with "
         "--device-coverage; add them to the command that replays an outcome");
    return STATUS_CANNOT_RUN;
  }
  const char *error = keep(new_suppressions_begin(options)); // all the runs add to one file
  if (error) {
    fail("%s", error);
    return STATUS_CANNOT_RUN;
  }
  Exploration exploration = {request, program, shared_input(), arguments, nullptr, nullptr};
  int status = run_all(cache, &exploration) ? report(&exploration) : STATUS_CANNOT_RUN;
  shfree(exploration.groups);
  shfree(exploration.remarks);
  return status;
}
