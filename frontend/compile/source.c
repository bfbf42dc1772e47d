// Compiles one source file. The host and device passes run side by side and are cached apart: the
// host's object holds a placeholder where object.c later puts the device code.
#include "frontend/compile/pass.h"

#include "frontend/system/files.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_REPAIRS = 12, PASS_STACK_BYTES = 64 << 20 };

typedef struct Job {
  Pass pass;
  CacheKey key;
  CacheEntry result;
  const char *diagnostics; // of a failure
} Job;

static bool start_pass(const Build *build, const char *source, Pass *pass) {
  *pass = (Pass){.build = build,
                 .source = source,
                 .contents = read_file(source),
                 .language = flags_language_of(&build->flags, source),
                 .relocatable = build->flags.relocatable};
  if (!pass->contents.data) return fail("cannot read %s: %s", source, strerror(errno));
  if (memchr(pass->contents.data, 0, pass->contents.size < 4 ? pass->contents.size : 4))
    return fail("%s is UTF-16, UTF-32 or no text at all; save it as UTF-8", source);
  Words includes = leading_includes(pass);
  FOR_EACH_WORD (name, includes)
    if (toolchain_needs_recent_cccl(&build->toolchain, name)) pass->recent_cccl = true;
  return true;
}

// `header` is the precompiled prelude, or null.
static Words source_command(const Pass *pass, const char *header) {
  Words command = clang_base_command(pass);
  clang_add_rest(pass, &command);
  if (header)
    words_add(&command, "-include-pch", header);
  else if (pass->language == LANGUAGE_CUDA)
    words_add(&command, "-include", "cusim/prelude.h");
  FOR_EACH_WORD (file, pass->build->flags.forced_includes) words_add(&command, "-include", file);
  if (pass->overlay) words_add(&command, "-ivfsoverlay", pass->overlay);
  // clang shortens an absolute path by what it has in common with this directory, after which it
  // leads nowhere from here. With "/." in front they have nothing in common.
  bool absolute = *pass->source == '/';
  FOR_EACH_WORD (directory, pass->build->flags.directories)
    absolute = absolute || *directory == '/';
  words_add(&command, text("-fdebug-compilation-dir=%s%s", absolute && pass->device ? "/." : "",
                           working_directory()));
  if (pass->language != LANGUAGE_CUDA) return command;

  // It tells this file's static kernels from another's, and must be the same in both passes.
  CacheKey unit = cache_key(text("%s/%s", working_directory(), pass->source));
  cache_key_add_words(&unit, pass->build->flags.macros);
  words_add(&command, text("-cuid=%s", cache_key_text(&unit)));
  if (!pass->device)
    words_add(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
              text("%s/cusim/precompiled.h", toolchain_headers(&pass->build->toolchain)));
  return command;
}

static CacheKey source_key(const Pass *pass) {
  CacheKey key = clang_key(pass, pass->source, source_command(pass, nullptr));
  cache_key_add(&key, pass->contents);
  cache_key_add_stamp(&key, "/proc/self/exe");
  if (!pass->device) return key;
  const Preparation *preparation = &pass->build->preparation;
  bool settings[] = {preparation->fuse_products, preparation->precise_square_root,
                     preparation->precise_division, preparation->fast_math};
  cache_key_add(&key, (Bytes){(char *)settings, sizeof settings});
  cache_key_add_stamp(&key, preparation->libdevice);
  return key;
}

static bool prepare_in_place(const Pass *pass, const char *path) {
  Bytes module = read_file(path), prepared;
  return prepare_modules(&pass->build->preparation, &module, 1, &prepared) &&
         write_file(path, prepared);
}

static void *run_job(void *argument) {
  Job *job = argument;
  Pass *pass = &job->pass;
  const char *output = cache_scratch_path(&pass->build->cache, "output");
  bool use_header = pass->language == LANGUAGE_CUDA, relocatable = pass->relocatable;
  for (int attempt = 0; attempt < MOST_REPAIRS; attempt++) {
    CacheEntry header = {};
    use_header = use_header && precompile(pass, &header);
    Words inputs = {}, command = source_command(pass, use_header ? header.path : nullptr);
    Outcome outcome = clang_run(pass, command, pass->source, output, &inputs);
    if (!outcome.status) {
      job->diagnostics = "";
      if (pass->device && !relocatable && !prepare_in_place(pass, output)) break;
      Words absent = shadowing_paths(pass, inputs);
      if (use_header) words_add_list(&inputs, header.inputs.items);
      words_add_list(&inputs, pass->originals.items);
      job->result = cache_store(&pass->build->cache, &job->key, output, inputs, absent);
      break;
    }
    job->diagnostics = outcome.output;
    if (repair_dialect(pass, outcome.output)) {
      if (pass->relocatable != relocatable) break;
    } else if (use_header &&
               (outcome.status != 1 || strstr(outcome.output, "precompiled") ||
                strstr(outcome.output, "PCH") || strstr(outcome.output, "AST file"))) {
      // A damaged header is made afresh by the next run.
      unlink(header.path);
      use_header = false;
    } else {
      break;
    }
  }
  return nullptr;
}

static void run_jobs(Job *host, Job *device) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // LLVM's passes recurse deeply on long functions.
  pthread_attr_setstacksize(&attributes, PASS_STACK_BYTES);
  bool started = device && !pthread_create(&thread, &attributes, run_job, device);
  pthread_attr_destroy(&attributes);
  if (host) run_job(host);
  if (started)
    pthread_join(thread, nullptr);
  else if (device)
    run_job(device);
}

// Returns the job if it has to be run.
static Job *look_up(Job *job) {
  job->key = source_key(&job->pass);
  if (cache_find(&job->pass.build->cache, &job->key, &job->result)) return nullptr;
  job->result = (CacheEntry){};
  return job;
}

static bool compile_passes(Pass pass, bool device_only, Compiled *compiled) {
  Job host = {.pass = pass}, device = {.pass = pass};
  device.pass.device = true;
  bool has_device = pass.language == LANGUAGE_CUDA;
  run_jobs(device_only ? nullptr : look_up(&host), has_device ? look_up(&device) : nullptr);
  if (!pass.relocatable && (host.pass.relocatable || device.pass.relocatable)) {
    pass.relocatable = true;
    return compile_passes(pass, device_only, compiled);
  }
  // Both passes parse all of the source, so either's errors are enough.
  Job *failed = has_device && !device.result.path   ? &device
                : !device_only && !host.result.path ? &host
                                                    : nullptr;
  if (failed) fputs(failed->diagnostics, stderr);
  *compiled = (Compiled){pass.source, host.result, device.result, has_device && pass.relocatable};
  return !failed;
}

bool compile_source(const Build *build, const char *source, bool device_only, Compiled *compiled) {
  Pass pass;
  return start_pass(build, source, &pass) && compile_passes(pass, device_only, compiled);
}

bool preprocess_source(const Build *build, const char *source, const char *output) {
  Pass pass;
  if (!start_pass(build, source, &pass)) return false;
  Words command = source_command(&pass, nullptr), inputs = {};
  words_add(&command, "-E");
  Outcome outcome = clang_run(&pass, command, source, output, &inputs);
  fputs(outcome.output, stderr);
  return !outcome.status;
}
