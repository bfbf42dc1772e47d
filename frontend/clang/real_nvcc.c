// Finds NVIDIA's nvcc, and runs it with the user's own options.
#include "frontend/clang/real_nvcc.h"

#include "frontend/clang/ptx_lines.h"
#include "frontend/clang/toolkit.h"
#include "frontend/clang/wheels.h"
#include "interp/base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Under --exec, and wherever a user has linked it, an nvcc may be cusim's or ccache's.
static bool is_real(const char *path) {
  const char *resolved = resolved_path(path);
  return resolved && !access(resolved, X_OK) && !strcmp(basename(resolved), "nvcc") &&
         !ends_with(resolved, "/cusim/toolkit/bin/nvcc");
}

static const char *chosen_nvcc(void) {
  const char *chosen = getenv("CUSIM_REAL_NVCC");
  return chosen && *chosen ? chosen : nullptr;
}

// nvcc looks for its other programs beside the path that it is run by, so links are resolved.
const char *real_nvcc_find(const Toolchain *toolchain) {
  if (chosen_nvcc()) return is_real(chosen_nvcc()) ? resolved_path(chosen_nvcc()) : nullptr;
  Words folders = {};
  if (toolchain->cuda) words_add(&folders, text("%s/bin", toolchain->cuda));
  words_add_list(&folders, split_at(getenv("PATH") ?: "", ":").items);
  words_add(&folders, "/usr/local/cuda/bin", "/opt/cuda/bin");
  FOR_EACH_WORD (folder, toolchain->library_headers)
    words_add(&folders, text("%s/" FETCHED_NVCC "/bin", folder));
  FOR_EACH_WORD (folder, folders)
    if (is_real(text("%s/nvcc", folder))) return resolved_path(text("%s/nvcc", folder));
  return nullptr;
}

const char *real_nvcc_obtain(const Toolchain *toolchain, const Cache *cache) {
  const char *nvcc = real_nvcc_find(toolchain);
  if (nvcc) return nvcc;
  if (chosen_nvcc()) {
    fail("--strict needs NVIDIA's nvcc, and CUSIM_REAL_NVCC, %s, is not that", chosen_nvcc());
    return nullptr;
  }
  return fetch_nvcc(toolchain, cache);
}

// The simulated GPU's, whose registers are wanted even if the user names only its PTX.
static void add_architecture(const Flags *flags, Words *command) {
  const char *name = flags_architecture_name(flags);
  words_add(command, text("-gencode=arch=compute_%s,code=sm_%s", name, name));
}

static void add_directories(const Pass *pass, Words *command) {
  const Toolchain *toolchain = pass->toolchain;
  FOR_EACH_WORD (directory, pass->flags->directories)
    if (!is_cuda_directory(toolchain, directory)) words_add(command, "-I", directory);
  FOR_EACH_WORD (directory, pass->flags->system_directories)
    if (!is_cuda_directory(toolchain, directory)) words_add(command, "-isystem", directory);
  if (pass->recent_cccl) words_add(command, "-I", toolchain->recent_cccl);
}

// These come after all of nvcc's own. The wheels' nvcc has no headers, and a toolkit may lack a
// library's.
static void add_last_directory(Words *command, const char *directory) {
  Words option = {};
  words_add(&option, text("-idirafter%s", directory));
  words_add(command, "-Xcompiler", join_quoted(option));
}

static Words base_command(const char *nvcc, const Pass *pass) {
  Words command = {};
  // cusim-nvcc has already taken the flags from these variables.
  words_add(&command, "env", "-u", "NVCC_PREPEND_FLAGS", "-u", "NVCC_APPEND_FLAGS", "-u",
            "CUSIM_OPTIONS", nvcc, "-c", "-x", "cu", "-Xptxas", "-v");
  add_directories(pass, &command);
  words_add_list(&command, pass->flags->for_nvcc.items);
  if (pass->flags->relocatable) words_add(&command, "-rdc=true");
  add_architecture(pass->flags, &command);
  add_last_directory(&command, text("%s/include", pass->toolchain->cuda));
  add_last_directory(&command, text("%s/include/cccl", pass->toolchain->cuda));
  FOR_EACH_WORD (folder, pass->toolchain->library_headers) add_last_directory(&command, folder);
  return command;
}

// A folder with the headers that come with cusim for programs to use. Its others bring back what
// CUDA 13 has dropped, and would hide an error.
static const char *offer_own_headers(const Pass *pass) {
  const char *folder = cache_scratch_path(pass->cache, "include");
  Words names = split_at("simulator.h cuda", " ");
  if (!make_directories(folder)) return nullptr;
  FOR_EACH_WORD (name, names)
    if (symlink(text("%s/%s", toolchain_headers(pass->toolchain), name),
                text("%s/%s", folder, name)))
      return nullptr;
  return folder;
}

// nvcc reaches the toolkit's headers by way of links, and the cache knows them by their folder.
static Words read_inputs(const Pass *pass, const char *list) {
  Words listed = read_dependency_file(list), inputs = {};
  FOR_EACH_WORD (path, listed) {
    const char *resolved = resolved_path(path);
    words_add(&inputs,
              resolved && is_under_any(resolved, pass->system_directories) ? resolved : path);
  }
  return inputs;
}

static bool is_statistic(const char *line) {
  return starts_with(line, "ptxas info") || strstr(line, " bytes stack frame, ");
}

// Only a second run, which keeps its PTX, can tell the source lines of ptxas's errors.
static const char *print_with_lines(const Pass *pass, Words command, const char *printed) {
  const char *folder = cache_scratch_path(pass->cache, "kept");
  if (!names_ptx_line(printed) || !make_directories(folder)) return printed;
  words_add(&command, "-lineinfo", "--keep", "--keep-dir", folder);
  const char *again = run_captured(command).output;
  return names_ptx_line(again) ? again : printed;
}

static const char *refusal(const Pass *pass, Words command, const char *printed) {
  Words lines = split_at(print_with_lines(pass, command, printed), "\n");
  const char *messages = "";
  FOR_EACH_WORD (line, lines)
    if (!is_statistic(line))
      messages = text("%s%s\n", messages, with_source_line(line, pass->system_directories));
  return text("%s%s: error: NVIDIA's nvcc refuses %s, with the messages above (--strict)\n",
              messages, program_invocation_short_name, pass->source);
}

static CacheKey report_key(const char *nvcc, const Pass *pass, Words command) {
  CacheKey key = clang_key(pass, "nvcc", command);
  Words context = {};
  // The PATH chooses the host compiler.
  words_add(&context, working_directory(), pass->source, getenv("NVCC_CCBIN") ?: "",
            find_on_path(flags_host_compiler(pass->flags)) ?: "");
  cache_key_add_words(&key, context);
  cache_key_add(&key, pass->contents);
  cache_key_add_tool(pass->cache, &key, nvcc);
  return key;
}

const char *real_nvcc_compile(const char *nvcc, const Pass *pass, CacheEntry *report) {
  Words command = base_command(nvcc, pass);
  CacheKey key = report_key(nvcc, pass, command);
  if (cache_find(pass->cache, &key, report)) return nullptr;

  const char *headers = offer_own_headers(pass);
  if (!headers) return text("cannot write in %s: %s\n", pass->cache->directory, strerror(errno));
  const char *list = cache_scratch_path(pass->cache, "inputs.d");
  const char *object = cache_scratch_path(pass->cache, "nvcc.o");
  add_last_directory(&command, headers);
  words_add(&command, "-MD", "-MF", list, "-o", object, pass->source);
  Outcome outcome = run_captured(command);
  unlink(object);
  if (outcome.status) return refusal(pass, command, outcome.output);

  const char *path = cache_scratch_path(pass->cache, "ptxas.txt");
  if (!write_text_file(path, outcome.output)) return "";
  Words inputs = read_inputs(pass, list);
  *report = cache_store(pass->cache, &key, path, inputs, shadowing_paths(pass, inputs));
  return nullptr;
}
