// cusim-run: compiles CUDA sources, through the cache, and runs them.
#include "frontend/run/run.h"

#include "frontend/clang/libraries.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/numbers.h"
#include "interp/base/option_table.h"
#include "interp/base/status.h"
#include "interp/base/words.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SEEDS = 1000000 };

static const char help[] = {
#embed "help.txt"
    , 0};

typedef enum CommandOption { EMIT_LLVM, EMIT_BYTECODE, DOCTOR, SETUP, EXPLORE, DAP } CommandOption;

static const OptionSyntax own_options[] = {
    [EMIT_LLVM] = {"--emit-llvm", NO_VALUE, "no value"},
    [EMIT_BYTECODE] = {"--emit-bytecode", NO_VALUE, "no value"},
    [DOCTOR] = {"--doctor", NO_VALUE, "no value"},
    [SETUP] = {"--setup", REQUIRED_VALUE, "cupy"},
    [EXPLORE] = {"--explore", REQUIRED_VALUE, "a number from 1 to 1000000"},
    [DAP] = {"--dap", NO_VALUE, "no value"},
};

static bool apply(void *target, size_t row, const char *value) {
  Invocation *request = target;
  switch ((CommandOption)row) {
  case EMIT_LLVM: request->emit_llvm = true; break;
  case EMIT_BYTECODE: request->emit_bytecode = true; break;
  case DOCTOR: request->doctor = true; break;
  case DAP: request->dap = true; break;
  case SETUP: return request->sets_up_cupy = !strcmp(value, "cupy");
  case EXPLORE: return parse_bounded(value, 1, MOST_SEEDS, &request->explore);
  }
  return true;
}

static int parse_word(Invocation *request, int count, char **words, const char **error) {
  char *message = nullptr;
  int taken = options_parse_one(&request->options, count, words, &message);
  for (int i = 0; i < taken; i++) words_add(&request->run_words, words[i]);
  bool is_for_scripts = taken || starts_with(*words, "--explore");
  if (!is_for_scripts && **words == '-' && !request->own_word) request->own_word = *words;
  OptionTable table = {own_options, COUNT_OF(own_options), apply};
  if (!taken) taken = option_table_parse(table, request, count, words, &message);
  if (!taken) taken = kernel_options_parse_one(&request->kernel, count, words, &message);
  *error = keep(message);
  return taken ? taken
               : flags_parse_one(&request->flags, count, (const char *const *)words, false, error);
}

bool parse_request(Invocation *request, int count, char **words) {
  *request = (Invocation){.options = options_default(), .flags = flags_default()};
  words_add_list(&request->command_line, (const char *const *)words);
  const char *inherited = getenv("CUSIM_OPTIONS"), *error;
  if (inherited && (error = keep(options_parse_text(&request->options, inherited))))
    return fail("CUSIM_OPTIONS: %s", error);
  if (inherited) split_quoted(inherited, &request->run_words);
  for (int next = 1, taken; next < count; next += taken) {
    if (!strcmp(words[next], "--")) {
      words_add_list(&request->program_arguments, (const char *const *)words + next + 1);
      break;
    }
    if (!strcmp(words[next], "--exec")) {
      next += next + 1 < count && !strcmp(words[next + 1], "--");
      words_add_list(&request->command, (const char *const *)words + next + 1);
      if (request->command.count) break;
      return fail("--exec takes a command; see cusim-run --help");
    }
    if ((taken = parse_word(request, count - next, words + next, &error)) < 0)
      return fail("%s; see cusim-run --help", error);
  }
  if (request->flags.goal != GOAL_PROGRAM || request->flags.output || request->flags.shared)
    return fail("cusim-run leaves no files behind; use cusim-nvcc to build");
  request->flags.capability = request->options.capability;
  request->flags.for_debugger = request->options.debugger;
  if (!request->flags.optimization) {
    request->flags.optimization = "2";
    // A CUDA call that ends a function would become a jump, and findings would lose its line.
    words_add(&request->flags.host, "-fno-optimize-sibling-calls");
  }
  return true;
}

static bool check_inputs(const Flags *flags) {
  if (!flags->inputs.count) return fail("no input files; see cusim-run --help");
  FOR_EACH_WORD (input, flags->inputs) {
    if (!flags_language_of(flags, input) && !is_device_module(input) && !is_linker_input(input))
      return fail(
          "%s is not a .cu, .cpp, .cc, .c, .py, .ll or .bc file (the program's own arguments "
          "go after --)",
          input);
    if (access(input, R_OK)) return fail("cannot read %s: %s", input, strerror(errno));
  }
  return true;
}

static int run_program(Build *build, const Invocation *request, const Compiled *sources) {
  const char *program = link_cached(build, sources);
  if (!program) return STATUS_CANNOT_RUN;
  Words arguments = {};
  words_add(&arguments, without_extension(build->flags.inputs.items[0]));
  words_add_list(&arguments, request->program_arguments.items);
  if (request->explore) return explore(&build->cache, request, program, arguments);
  build_close(build);
  setenv("CUSIM_OPTIONS", join_quoted(request->run_words), true);
  execv(program, (char *const *)arguments.items);
  fail("cannot run %s: %s", program, strerror(errno));
  return STATUS_CANNOT_RUN;
}

static bool links_own_library(const Flags *flags) {
  FOR_EACH_WORD (word, flags->linker)
    if (!is_nvidia_library(word) && strcmp(word, "-lm") != 0) return true;
  return false;
}

static int compile_and_run(Build *build, const Invocation *request) {
  const Flags *flags = &build->flags;
  bool device_only = request->emit_llvm || request->emit_bytecode || request->kernel.given;
  FOR_EACH_WORD (input, flags->inputs) device_only = device_only || is_device_module(input);
  const Compiled *sources = compile_inputs(build, device_only);
  if (!sources) return STATUS_CANNOT_RUN;
  bool has_main = false;
  for (size_t i = 0; !device_only && i < flags->inputs.count; i++)
    // A library may hold it.
    has_main = has_main || !sources[i].host.path || object_defines(sources[i].host.path, "main") ||
               links_own_library(flags);
  return has_main ? run_program(build, request, sources) : run_module(build, request, sources);
}

static int explore_script(const Invocation *request) {
  Cache cache;
  if (!offer_toolkit() || !cache_open(&cache, (Words){})) return STATUS_CANNOT_RUN;
  int status = explore(&cache, request, request->command.items[0], request->command);
  cache_close(&cache);
  return status;
}

// `inputs` is 1 for a script, and 0 for a command.
static int serve_command(const Invocation *request, size_t inputs) {
  const Flags *flags = &request->flags;
  if (request->explore && !inputs)
    fail("--explore does not apply to a command; give it a source or a script, or use --seed");
  else if (request->own_word)
    fail("%s does not apply to a command or a script, which takes only the options of a run; give "
         "the compiler's in NVCC_APPEND_FLAGS",
         request->own_word);
  else if (flags->inputs.count > inputs)
    fail("%s is one file too many; arguments go after the command of --exec, or after --",
         flags->inputs.items[inputs]);
  else
    return request->explore ? explore_script(request) : run_command(request);
  return STATUS_CANNOT_RUN;
}

static int serve_script(Invocation request) {
  setenv("CUSIM_RUNS_SCRIPT", "1", true); // for cusim_run/stacks/torch.py
  words_add(&request.command, "python3", request.flags.inputs.items[0]);
  words_add_list(&request.command, request.program_arguments.items);
  return serve_command(&request, 1);
}

static int set_up_cupy(Invocation request) {
  if (request.command.count || request.flags.inputs.count) {
    fail("--setup is a step of its own; run the script after it");
    return STATUS_CANNOT_RUN;
  }
  words_add(&request.command, "python3", "-m", "cusim_run.stacks.cupy");
  return run_command(&request);
}

static int serve(const Invocation *request) {
  if (request->flags.help) return fputs(help, stdout) < 0;
  if (request->flags.version) return puts("cusim " CUSIM_VERSION) < 0;
  if (request->doctor) return diagnose_installation();
  if (request->dap) return serve_dap(request);
  if (request->explore && request->options.debugger) {
    fail("--debugger follows one run; give it the --seed that --explore has shown");
    return STATUS_CANNOT_RUN;
  }
  if (request->sets_up_cupy) return set_up_cupy(*request);
  if (request->command.count) return serve_command(request, 0);
  if (request->flags.inputs.count && ends_with(request->flags.inputs.items[0], ".py"))
    return serve_script(*request);
  Build build;
  if (!check_inputs(&request->flags) || !build_open(&build, &request->flags))
    return STATUS_CANNOT_RUN;
  build.precompile_includes = true;
  build.show_repairs = request->options.show_repairs;
  build.strict = request->options.strict;
  int status = compile_and_run(&build, request);
  build_close(&build);
  return status;
}

int main(int count, char **words) {
  if (count > 1 && !strcmp(words[1], "--as-compute-sanitizer"))
    return run_as_compute_sanitizer(words + 2);
  static Invocation request;
  return parse_request(&request, count, words) ? serve(&request) : STATUS_CANNOT_RUN;
}
