// Compiles source files. The host and device passes run side by side and are cached apart: the
// host's object holds a placeholder where object.c later puts the device code.
//
// A source that needs repairs (see dialect/dialect.h) is compiled in rounds, each with the same
// edits for both passes. Its products are cached under keys that include the diff of those edits,
// and a third entry, found by the keys of the unedited source, holds that diff.
#include "frontend/build/build.h"

#include "frontend/clang/instrument.h"
#include "frontend/clang/libraries.h"
#include "frontend/clang/real_nvcc.h"
#include "frontend/clang/wheels.h"
#include "frontend/dialect/dialect.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/parallel.h"
#include "interp/report/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ROUNDS = 64 };

typedef struct Job {
  const Build *build;
  const Dialect *dialect;
  Pass pass;
  bool wanted;
  CacheKey unedited_key, key;
  CacheEntry result;    // no path until there is one
  ClangAttempt attempt; // the latest that failed
  const char *errors;   // the same, as the user is to see them
} Job;

static bool start_pass(const Build *build, const char *source, Pass *pass) {
  *pass = (Pass){.toolchain = &build->toolchain,
                 .cache = &build->cache,
                 .flags = &build->flags,
                 .system_directories = build->preparation.system_directories,
                 .precompile_includes = build->precompile_includes,
                 .source = source,
                 .contents = read_file(source),
                 .language = flags_language_of(&build->flags, source),
                 .relocatable = build->flags.relocatable,
                 .old_cccl = build->toolchain.acts_as_cuda_12};
  if (!pass->contents.data) return fail("cannot read %s: %s", source, strerror(errno));
  if (!plain_text(pass->contents)) return fail("%s " NO_PLAIN_TEXT, source);
  Words includes = leading_includes(pass);
  FOR_EACH_WORD (name, includes)
    if (toolchain_needs_recent_cccl(&build->toolchain, name)) pass->recent_cccl = true;
  return true;
}

static CacheKey source_key(const Build *build, const Pass *pass) {
  CacheKey key = clang_key(pass, pass->source, clang_source_command(pass, "any prelude"));
  cache_key_add(&key, pass->contents);
  cache_key_add_tool(&build->cache, &key, "/proc/self/exe");
  // Code that is relocatable unasked is looked for first, so it must not be taken for any other.
  cache_key_add(&key, (Bytes){(char *)&build->flags.relocatable, sizeof(bool)});
  if (pass->device) add_preparation_to_key(build, &key);
  return key;
}

static bool prepare_in_place(const Build *build, const char *path) {
  Bytes prepared;
  return prepare_module(&build->preparation, read_file(path), &prepared) &&
         write_file(path, prepared);
}

// A precompiled header holds only for the text that it was made of.
static bool edits_library(const Job *job) {
  Words edited = dialect_edited_paths(job->dialect);
  FOR_EACH_WORD (path, edited)
    if (is_under_any(path, job->pass.system_directories) ||
        is_under_any(path, job->pass.flags->system_directories))
      return true;
  return false;
}

static bool edits_header(const Job *job) {
  Words edited = dialect_edited_paths(job->dialect);
  return edited.count > words_contain(edited, job->pass.source);
}

// Warnings have an entry of their own, which their product leads to.
static CacheKey warnings_key(const Job *job) {
  CacheKey key = job->key;
  cache_key_add(&key, (Bytes){(char *)job->result.path, strlen(job->result.path)});
  return key;
}

static void store_warnings(const Job *job, const char *printed) {
  if (!job->result.path || !job->pass.flags->is_for_nvrtc || !*printed) return;
  CacheKey key = warnings_key(job);
  const char *path = cache_scratch_path(job->pass.cache, "warnings");
  if (write_text_file(path, printed))
    cache_store(job->pass.cache, &key, path, (Words){}, (Words){});
}

static const char *cached_warnings(const Job *job) {
  if (!job->result.path || !job->pass.flags->is_for_nvrtc) return "";
  CacheKey key = warnings_key(job);
  CacheEntry entry;
  return cache_find(job->pass.cache, &key, &entry) ? read_file(entry.path).data ?: "" : "";
}

static void store_result(Job *job, const char *output, Words inputs, Words header_inputs) {
  const Pass *pass = &job->pass;
  job->attempt.printed = nullptr;
  job->errors = "";
  if (pass->device && !pass->relocatable && !prepare_in_place(job->build, output)) return;
  Words absent = shadowing_paths(pass, inputs);
  words_add_list(&inputs, header_inputs.items);
  words_add_list(&inputs, dialect_edited_paths(job->dialect).items);
  bool is_repeatable =
      pass->device || !(has_side_outputs(pass->flags) || assembly_reads_files(pass, inputs));
  job->result = is_repeatable ? cache_store(pass->cache, &job->key, output, inputs, absent)
                              : cache_store_once(pass->cache, output, inputs);
}

static bool blames_precompiled_header(Outcome outcome) {
  return outcome.status != 1 || strstr(outcome.output, "precompiled") ||
         strstr(outcome.output, "PCH") || strstr(outcome.output, "AST file");
}

// Runs clang until it succeeds, or until no other command could do better.
static void run_job(Job *job) {
  Pass *pass = &job->pass;
  // NVRTC's precompiled headers are also the user's own.
  if (pass->flags->is_for_nvrtc && edits_header(job)) pass->precompile_includes = false;
  const char *output = cache_scratch_path(pass->cache, "output");
  bool use_header = pass->language == LANGUAGE_CUDA && !edits_library(job);
  for (bool relocatable = pass->relocatable; pass->relocatable == relocatable;) {
    CacheEntry header = {};
    use_header = use_header && precompile(pass, &header);
    Words inputs = {}, command = clang_source_command(pass, use_header ? header.path : nullptr);
    Outcome outcome = pass->device ? clang_run(pass, command, pass->source, output, &inputs)
                                   : clang_run_instrumented(pass, command, output, &inputs);
    if (!outcome.status) {
      store_result(job, output, inputs, header.inputs);
      return store_warnings(job, outcome.output);
    }
    job->attempt = (ClangAttempt){pass, outcome.output, inputs};
    if (!pass->exact_places) job->errors = outcome.output;
    // clang takes this for a crash of its own.
    if (strstr(outcome.output, "output stream: No space left on device")) {
      job->errors = text("%s: error: cannot write in %s: No space left on device\n",
                         program_invocation_short_name, pass->cache->directory);
      return;
    }
    if (repair_command(pass, outcome.output)) continue;
    if (!use_header || !blames_precompiled_header(outcome)) return;
    // A damaged header is made afresh by the next run.
    unlink(header.path);
    use_header = false;
  }
}

static bool is_pending(const Job *job) { return job->wanted && !job->result.path; }

static void run_if_pending(void *jobs, size_t index) {
  Job *job = (Job *)jobs + index;
  if (is_pending(job)) run_job(job);
}

// Looks for the products of the source with this diff, which is empty for the source as it is.
// Returns whether all are there.
static bool look_up(Job jobs[PASS_COUNT], const char *diff) {
  for (Job *job = jobs; job < jobs + PASS_COUNT; job++) {
    job->key = job->unedited_key;
    cache_key_add(&job->key, (Bytes){(char *)diff, strlen(diff)});
    job->attempt = (ClangAttempt){.pass = &job->pass};
    if (!job->wanted || !cache_find(job->pass.cache, &job->key, &job->result))
      job->result = (CacheEntry){};
  }
  return !is_pending(&jobs[DEVICE_PASS]) && !is_pending(&jobs[HOST_PASS]);
}

static CacheKey diff_key(const Job jobs[PASS_COUNT]) {
  Words keys = {};
  for (const Job *job = jobs; job < jobs + PASS_COUNT; job++)
    if (job->wanted) words_add(&keys, cache_key_text(&job->unedited_key));
  CacheKey key = cache_key("repairs");
  cache_key_add_words(&key, keys);
  return key;
}

// Null unless the cache knows that the source needs repairs.
static const char *cached_diff(const Job jobs[PASS_COUNT]) {
  CacheKey key = diff_key(jobs);
  CacheEntry entry;
  return cache_find(jobs->pass.cache, &key, &entry) ? read_file(entry.path).data : nullptr;
}

static void store_diff(const Job jobs[PASS_COUNT], const char *diff) {
  CacheKey key = diff_key(jobs);
  const char *path = cache_scratch_path(jobs->pass.cache, "repairs.diff");
  if (write_text_file(path, diff))
    cache_store(jobs->pass.cache, &key, path, dialect_edited_paths(jobs->dialect), (Words){});
}

static void plan_jobs(const Build *build, Pass pass, bool device_only, Job jobs[PASS_COUNT]) {
  for (int i = 0; i < PASS_COUNT; i++) {
    pass.device = i == DEVICE_PASS;
    jobs[i] = (Job){.build = build, .pass = pass, .errors = ""};
    jobs[i].wanted = pass.device ? pass.language == LANGUAGE_CUDA : !device_only;
    if (jobs[i].wanted) jobs[i].unedited_key = source_key(build, &pass);
  }
}

static bool was_compiled(const Build *build, Pass pass, bool device_only) {
  Job jobs[PASS_COUNT];
  plan_jobs(build, pass, device_only, jobs);
  look_up(jobs, cached_diff(jobs) ?: "");
  return jobs[pass.language == LANGUAGE_CUDA ? DEVICE_PASS : HOST_PASS].result.path;
}

// Whether an earlier build found that the source needs relocatable code, unasked.
static bool was_relocatable(const Build *build, Pass pass, bool device_only) {
  pass.relocatable = true;
  return pass.language == LANGUAGE_CUDA && was_compiled(build, pass, device_only);
}

// Whether a pass has just found that it needs relocatable code. Both then start again.
static bool became_relocatable(const Job jobs[PASS_COUNT], const Pass *planned) {
  return !planned->relocatable &&
         (jobs[DEVICE_PASS].pass.relocatable || jobs[HOST_PASS].pass.relocatable);
}

// Compiles and repairs in turn. Returns the diff of the repairs.
static const char *compile_in_rounds(Job jobs[PASS_COUNT], Dialect *dialect) {
  const Pass planned = jobs->pass;
  const char *diff = "";
  jobs[DEVICE_PASS].dialect = jobs[HOST_PASS].dialect = dialect;
  for (int round = 1; !look_up(jobs, diff); round++) {
    if (round == 1) dialect_start(dialect, &jobs[DEVICE_PASS].pass, &jobs[HOST_PASS].pass);
    run_in_parallel(PASS_COUNT, PASS_COUNT, run_if_pending, jobs);
    ClangAttempt attempts[] = {jobs[DEVICE_PASS].attempt, jobs[HOST_PASS].attempt};
    if (round == MOST_ROUNDS || became_relocatable(jobs, &planned) ||
        !repair_source(dialect, attempts))
      break;
    diff = dialect_diff(dialect);
  }
  return diff;
}

// The errors that remain once the repairs are made, in clang's usual form, and what was refused.
static const char *remaining_errors(Job *job, const char *diff) {
  const char *printed = job->attempt.printed;
  // With no pass for the host, a plain mistake in a template is first taken for one that does not
  // matter. The first errors then say more than the last.
  if (*diff && printed && !(job->pass.flags->is_for_nvrtc && strstr(printed, TEMPLATE_IS_USED))) {
    Pass pass = job->pass;
    pass.exact_places = false;
    Words inputs = {};
    job->errors = clang_run(&pass, clang_source_command(&pass, nullptr), pass.source,
                            cache_scratch_path(pass.cache, "output"), &inputs)
                      .output;
  }
  return text("%s%s", job->errors, dialect_refusals(job->dialect));
}

// Returns null, or clang's errors.
static const char *compile_passes(const Build *build, Pass pass, bool device_only,
                                  Compiled *compiled) {
  pass.relocatable = pass.relocatable || was_relocatable(build, pass, device_only);
  Job jobs[PASS_COUNT], *device = &jobs[DEVICE_PASS], *host = &jobs[HOST_PASS];
  plan_jobs(build, pass, device_only, jobs);
  const char *diff = cached_diff(jobs), *errors = nullptr;
  if (!diff || !look_up(jobs, diff)) {
    Dialect *dialect = dialect_create();
    diff = compile_in_rounds(jobs, dialect);
    // Both passes parse all of the source, so either's errors are enough.
    Job *failed = is_pending(device) ? device : is_pending(host) ? host : nullptr;
    if (failed && !became_relocatable(jobs, &pass)) errors = remaining_errors(failed, diff);
    if (!failed && *diff) store_diff(jobs, diff);
    dialect_destroy(dialect);
  }
  if (became_relocatable(jobs, &pass)) {
    pass.relocatable = true;
    return compile_passes(build, pass, device_only, compiled);
  }
  *compiled = (Compiled){pass.source,    host->result,
                         device->result, device->wanted && pass.relocatable,
                         diff,           cached_warnings(device)};
  return errors;
}

// Whether the errors speak of Thrust, CUB or one of the names that CCCL 3 dropped from them.
static bool concerns_cccl(const char *errors) {
  Words signs = split_at("thrust THRUST_ cub:: 'cub' cub/ CUB_ InputIterator Int2Type", " ");
  FOR_EACH_WORD (sign, signs)
    if (strstr(errors, sign)) return true;
  return false;
}

// A source that does not compile with the toolkit's CCCL gets a second try with CCCL 2. If that
// fails too, the errors are those of the try that came closer.
static const char *compile_with_either_cccl(const Build *build, Pass pass, bool device_only,
                                            Compiled *compiled) {
  if (pass.old_cccl || pass.recent_cccl || !build->toolchain.old_cccl || build->flags.is_for_nvrtc)
    return compile_passes(build, pass, device_only, compiled);
  Pass old = pass;
  old.old_cccl = true;
  if (was_compiled(build, old, device_only) || was_relocatable(build, old, device_only))
    return compile_passes(build, old, device_only, compiled);
  const char *errors = compile_passes(build, pass, device_only, compiled);
  if (!errors || !concerns_cccl(errors)) return errors;
  const char *old_errors = compile_passes(build, old, device_only, compiled);
  return old_errors && clang_error_count(old_errors) >= clang_error_count(errors) ? errors
                                                                                  : old_errors;
}

// Fetches the library's header that the errors miss, unless it was `tried` before. Returns whether
// to compile again. If the fetch fails, its error replaces clang's.
static bool fetch_missing_header(const Build *build, const char **errors, Words *tried) {
  const char *header = *errors ? clang_missing_header(*errors) : nullptr;
  if (!header || !is_in_wheel(header) || words_contain(*tried, header)) return false;
  words_add(tried, header);
  *errors = fetch_header(&build->toolchain, &build->cache, header);
  return !*errors;
}

// The same for a header that only the recent CCCL may have. A mistyped one keeps clang's error.
// It changes the build's toolchain, so give it a copy that no other thread sees.
static bool fetch_missing_cccl(Build *build, const char **errors) {
  const char *header = *errors ? clang_missing_header(*errors) : nullptr;
  if (!header || !starts_with(header, "cuda/") || build->toolchain.recent_cccl) return false;
  const char *failure = fetch_recent_cccl(&build->toolchain, &build->cache, header);
  if (failure)
    *errors = text("%sA recent CCCL may have it, but could not be fetched:\n%s", *errors, failure);
  return !failure;
}

const char *compile_source(const Build *build, bool device_only, Compiled *compiled) {
  Pass pass;
  if (!start_pass(build, compiled->source, &pass)) return "";
  Words tried = {};
  const char *errors;
  do errors = compile_with_either_cccl(build, pass, device_only, compiled);
  while (fetch_missing_header(build, &errors, &tried));
  Build own = *build;
  if (fetch_missing_cccl(&own, &errors)) return compile_source(&own, device_only, compiled);
  if (errors && clang_missing_header(errors) && !file_exists("/usr/include/c++"))
    errors = text("%scusim: note: this system has no C++ headers; install g++\n", errors);
  if (pass.language != LANGUAGE_CUDA) return errors;
  if (!build->strict) return errors ?: annotate_oldest_architecture(build, &compiled->device);
  const char *refusal = consult_nvcc(build, pass, &compiled->device);
  return refusal ? text("%s%s", errors ?: "", refusal) : errors;
}

typedef struct Batch {
  const Build *build;
  bool device_only;
  Compiled *compiled;
  const char **errors;
} Batch;

static void compile_input(void *context, size_t index) {
  const Batch *batch = context;
  const char *input = batch->compiled[index].source = batch->build->flags.inputs.items[index];
  if (flags_language_of(&batch->build->flags, input))
    batch->errors[index] =
        compile_source(batch->build, batch->device_only, &batch->compiled[index]);
}

static bool has_cuda_source(const Flags *flags) {
  FOR_EACH_WORD (input, flags->inputs)
    if (flags_language_of(flags, input) == LANGUAGE_CUDA) return true;
  return false;
}

Compiled *compile_inputs(Build *build, bool device_only) {
  if (build->strict && has_cuda_source(&build->flags) &&
      !(build->real_nvcc = real_nvcc_obtain(&build->toolchain, &build->cache)))
    return nullptr;
  size_t count = build->flags.inputs.count;
  Batch batch = {build, device_only, keep(allocate_zeroed(count, sizeof(Compiled))),
                 keep(allocate_zeroed(count, sizeof(char *)))};
  run_in_parallel(count, (available_cores() + 1) / 2, compile_input, &batch);
  for (size_t i = 0; i < count; i++) {
    if (build->show_repairs && batch.compiled[i].repairs) fputs(batch.compiled[i].repairs, stderr);
    if (!batch.errors[i]) continue;
    fputs(batch.errors[i], stderr);
    report_missing_header(batch.errors[i]);
    return nullptr;
  }
  return batch.compiled;
}

bool preprocess_source(const Build *build, const char *source, const char *output) {
  Pass pass;
  if (!start_pass(build, source, &pass)) return false;
  Words command = clang_source_command(&pass, nullptr), inputs = {}, tried = {};
  words_add(&command, "-E");
  Outcome outcome;
  do outcome = clang_run(&pass, command, source, output, &inputs);
  while (fetch_missing_header(build, &outcome.output, &tried));
  Build own = *build;
  if (fetch_missing_cccl(&own, &outcome.output)) return preprocess_source(&own, source, output);
  fputs(outcome.output, stderr);
  return !outcome.status;
}
