// clang's command line, and the list of the files that it read.
#include "frontend/clang/pass.h"

#include "frontend/clang/instrument.h"
#include "frontend/clang/toolkit.h"
#include "interp/base/attributes.h"
#include "interp/base/files.h"

#include <stdlib.h>
#include <string.h>

// Whether a library's header could be looking for it. Others leave the precompiled prelude shared.
static bool may_steer_headers(const char *macro) {
  const char *name = macro + strlen("-D");
  if (starts_with(name, "__CUDACC_") || starts_with(name, "__NVCC__")) return false;
  return *name == '_' || starts_with(name, "CUDA") || starts_with(name, "NDEBUG") ||
         starts_with(name, "NV_");
}

// What the host compiler is told about the language holds for device code too.
static bool concerns_device(const char *flag) {
  return ends_with(flag, "signed-char") || ends_with(flag, "short-enums") ||
         ends_with(flag, "short-wchar") || starts_with(flag, "-fpack-struct") ||
         starts_with(flag, "-ftemplate-") || starts_with(flag, "-fconstexpr-") ||
         starts_with(flag, "-stdlib=");
}

static void add_device_flags(const Pass *pass, Words *command) {
  // Optimisation is left to frontend/prepare.
  words_add(command, "--cuda-device-only", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes",
            "-Xclang", "-disable-lifetime-markers", "-fno-strict-float-cast-overflow",
            "-ffp-contract=off", "-g", "-fno-standalone-debug", "--cuda-noopt-device-debug",
            "-fno-discard-value-names", "-Xclang", "-no-emit-llvm-uselists");
  // Only so does clang tell signed arithmetic from unsigned. The preparation makes both wrap.
  words_add(command, "-fno-wrapv");
  // Without these, a kernel that is written for one chip may compile to nothing.
  const Flags *flags = pass->flags;
  if (flags_variant(flags) == 'a')
    words_add(command, text("-D__CUDA_ARCH_FEAT_SM%u_ALL", flags_architecture(flags)),
              text("-D__CUDA_ARCH_SPECIFIC__=%u0", flags_architecture(flags)));
  if (flags_variant(flags))
    words_add(command, text("-D__CUDA_ARCH_FAMILY_SPECIFIC__=%u0", flags_architecture(flags)));
  if (flags->flush_denormals) words_add(command, "-fgpu-flush-denormals-to-zero");
  // Made for HIP, this compiles the host's functions for the device too, and lets it call them.
  if (pass->may_call_host) words_add(command, "-Xclang", "--hipstdpar");
}

static void add_cuda_flags(const Pass *pass, Words *command) {
  const Flags *flags = pass->flags;
  // clang is kept from looking for a toolkit, so that wheels serve as well as one.
  words_add(command, "-x", "cuda", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent",
            "--no-offload-new-driver", "-Xclang", "-target-sdk-version=12.9", "-Xclang",
            "-fcuda-allow-variadic-functions",
            text("--cuda-gpu-arch=sm_%u", flags_architecture(flags)));
  // Only these two need a later PTX.
  bool is_newest = flags_architecture(flags) == 88 || flags_architecture(flags) == 110;
  words_add(command, is_newest ? "--cuda-feature=+ptx90" : "--cuda-feature=+ptx88");
  words_add(command, text("-D__CUDA_ARCH_LIST__=%u0", flags_architecture(flags)));
  if (pass->relocatable) words_add(command, "-fgpu-rdc");

  if (pass->device)
    add_device_flags(pass, command);
  else // build/object.c needs a section for each variable
    words_add(command, "--cuda-host-only", "-fdata-sections");
}

static void add_system_directories(const Pass *pass, Words *command) {
  const Toolchain *toolchain = pass->toolchain;
  // Host code has no prelude. It gets CUDA 12's forms as it does from another compiler.
  bool as_for_others = pass->language != LANGUAGE_CUDA && toolkit_installed_root_fits(toolchain);
  const char *cuda = as_for_others ? toolkit_installed_root(toolchain) : toolchain->cuda;
  words_add(command, "-isystem", text("%s/cusim/cuda12/search", toolchain_headers(toolchain)),
            "-isystem", text("%s/include", cuda), "-idirafter", toolchain_headers(toolchain));
  FOR_EACH_WORD (folder, toolchain->library_headers) words_add(command, "-idirafter", folder);
}

Words clang_base_command(const Pass *pass) {
  const Flags *flags = pass->flags;
  Words command = {};
  // nvcc accepts much that clang calls an error by default, such as narrowing and `register`.
  words_add(&command, pass->toolchain->clang, "-c", "-Wno-everything", "-fno-crash-diagnostics",
            "-fmacro-backtrace-limit=0", "-ferror-limit=100");
  if (flags->is_for_nvrtc)
    words_add(&command, "-nostdlibinc");
  else
    toolchain_add_system(pass->toolchain, &command);
  // clang may assume nothing of a faulty program. That holds for the host too, where nvcc by
  // default does not optimise, so that a missing return or an overflow does no harm.
  words_add(&command, "-fno-strict-aliasing", "-fwrapv", "-fwrapv-pointer", "-fno-finite-loops",
            "-fno-strict-return", "-fno-delete-null-pointer-checks", "-Xclang",
            "-no-enable-noundef-analysis");
  if (pass->language == LANGUAGE_CUDA)
    add_cuda_flags(pass, &command);
  else
    words_add(&command, "-x", pass->language == LANGUAGE_C ? "c" : "c++");
  if (pass->language != LANGUAGE_C) {
    // nvcc passes -std on to a host compiler that keeps its own extensions.
    const char *standard =
        flags->standard && !pass->default_standard ? strstr(flags->standard, "++") : "++17";
    // The prelude needs this much.
    if (pass->language == LANGUAGE_CUDA && (ends_with(standard, "98") || ends_with(standard, "03")))
      standard = "++11";
    words_add(&command, text("-std=gnu%s", standard), "-Ulinux", "-Uunix");
  }
  if (!pass->device)
    words_add(&command, text("-O%s", flags->optimization ? flags->optimization : "0"), "-fPIC",
              flags->debug ? "-g" : "-gline-tables-only", "-gdwarf-4", "-gdwarf-aranges",
              "-fdebug-info-for-profiling"); // names inlined launch stubs, which findings skip
  FOR_EACH_WORD (flag, flags->host) {
    if (words_contain(pass->rejected_flags, flag) || !strcasecmp(flag, "-fPIC") ||
        !strcasecmp(flag, "-fPIE"))
      continue;
    if (!pass->device || concerns_device(flag))
      add_translated_host_flag(flags, flag, &command);
    else if (starts_with(flag, "-fopenmp"))
      words_add(&command, "-D_OPENMP=201511");
  }
  if (!pass->device) add_sanitizer_settings(flags, &command);
  if (flags->per_thread_stream) words_add(&command, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  if (flags->per_thread_stream && pass->language == LANGUAGE_CUDA)
    words_add(&command, "-fgpu-default-stream=per-thread");
  FOR_EACH_WORD (macro, flags->macros)
    if (may_steer_headers(macro)) words_add(&command, macro);
  if (pass->toolchain->acts_as_cuda_12) words_add(&command, "-DCUSIM_CUDA_VERSION=12");
  add_system_directories(pass, &command);
  return command;
}

void clang_add_rest(const Pass *pass, Words *command) {
  const Flags *flags = pass->flags;
  const Toolchain *toolchain = pass->toolchain;
  // Before the user's folders, since a project may bring its own CCCL.
  if (flags->is_for_nvrtc)
    words_add(command, "-nobuiltininc", "-I",
              text("%s/cusim/nvrtc/search", toolchain_headers(toolchain)));
  else if (pass->language == LANGUAGE_CUDA)
    words_add(command, "-D__NVCC__", "-I", text("%s/cusim/not_nvcc", toolchain_headers(toolchain)));
  // Were it always there, __has_include would find a GoogleTest that is not installed.
  if (!flags->is_for_nvrtc && has_installed_header(pass, "gtest/gtest.h"))
    words_add(command, "-I", text("%s/cusim/runners", toolchain_headers(toolchain)));
  FOR_EACH_WORD (macro, flags->macros)
    if (!may_steer_headers(macro)) words_add(command, macro);
  FOR_EACH_WORD (directory, flags->directories)
    if (!is_cuda_directory(toolchain, directory)) words_add(command, "-I", directory);
  FOR_EACH_WORD (directory, flags->system_directories)
    if (!is_cuda_directory(toolchain, directory)) words_add(command, "-isystem", directory);
  words_add(command, "-isystem",
            pass->recent_cccl ? toolchain->recent_cccl
            : pass->old_cccl  ? toolchain->old_cccl
                              : text("%s/include/cccl", toolchain->cuda));
  words_add_list(command, flags->for_headers.items);
}

Words clang_source_command(const Pass *pass, const char *header) {
  Words command = clang_base_command(pass);
  // First, so that it also applies to the files that another overlay leads to.
  if (pass->overlay) words_add(&command, "-ivfsoverlay", pass->overlay);
  clang_add_rest(pass, &command);
  words_add_list(&command, pass->flags->for_source.items);
  if (header)
    words_add(&command, "-include-pch", header);
  else if (pass->language == LANGUAGE_CUDA)
    words_add(&command, "-include", prelude_of(pass));
  FOR_EACH_WORD (file, pass->flags->forced_includes) words_add(&command, "-include", file);
  // The warning has the notes that say why an array's length is no constant. The error has none.
  if (pass->exact_places)
    words_add(&command, "-fdiagnostics-print-source-range-info", "-fno-caret-diagnostics",
              "-Xclang", "-fno-diagnostics-use-presumed-location", "-ferror-limit=0",
              "-Wvla-cxx-extension");
  // clang shortens an absolute path by what it has in common with this directory, after which it
  // leads nowhere from here. With "/." in front they have nothing in common.
  bool absolute = *pass->source == '/';
  FOR_EACH_WORD (directory, pass->flags->directories) absolute = absolute || *directory == '/';
  words_add(&command, text("-fdebug-compilation-dir=%s%s", absolute && pass->device ? "/." : "",
                           working_directory()));
  if (pass->language != LANGUAGE_CUDA) return command;
  // Else a class that only the host constructs would have no members.
  if (pass->device && (pass->flags->device_debug || pass->flags->for_debugger))
    words_add(&command, "-fstandalone-debug");

  // It tells this file's static kernels from another's, and must be the same in both passes.
  CacheKey unit = cache_key(text("%s/%s", working_directory(), pass->source));
  cache_key_add_words(&unit, pass->flags->macros);
  words_add(&command, text("-cuid=%s", cache_key_text(&unit)));
  if (pass->device)
    words_add(&command, "-Xclang", "-default-function-attr", "-Xclang",
              text(ATTRIBUTE_TARGET "=%s", flags_architecture_name(pass->flags)));
  else
    words_add(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
              text("%s/cusim/precompiled.h", toolchain_headers(pass->toolchain)));
  return command;
}

// What steers clang and shows in no command or file.
static void add_hidden_settings(const Flags *flags, CacheKey *key) {
  Words settings = {};
  words_add(&settings, getenv("SOURCE_DATE_EPOCH") ?: "", getenv("CCC_OVERRIDE_OPTIONS") ?: "");
  // A cache may be carried to a machine with another processor.
  FOR_EACH_WORD (flag, flags->host) {
    if (!ends_with(flag, "=native")) continue;
    Words lines = split_at(read_file("/proc/cpuinfo").data ?: "", "\n");
    FOR_EACH_WORD (line, lines)
      if (starts_with(line, "flags") || starts_with(line, "Features")) words_add(&settings, line);
    settings = words_sorted(settings);
  }
  cache_key_add_words(key, settings);
}

CacheKey clang_key(const Pass *pass, const char *kind, Words command) {
  CacheKey key = cache_key(kind);
  cache_key_add_tool(pass->cache, &key, pass->toolchain->clang);
  cache_key_add_words(&key, command);
  cache_key_add_words(&key, environment_directories(pass->language));
  cache_key_add_named_files(&key, pass->flags->host);
  add_hidden_settings(pass->flags, &key);
  return key;
}

// "target: a b\ c \<newline> d", as clang and lld write it. Only the first rule counts.
Words read_dependency_file(const char *path) {
  Words paths = {};
  char *rule = read_file(path).data, *next = rule ? strstr(rule, ": ") : nullptr;
  if (!next) return paths;
  for (next++; *next && *next != '\n';) {
    if (*next == ' ' || (*next == '\\' && next[1] == '\n')) {
      next += *next == ' ' ? 1 : 2;
      continue;
    }
    char *start = next, *end = next;
    for (; *next && *next != ' ' && *next != '\n'; *end++ = *next++)
      if ((*next == '\\' && (next[1] == ' ' || next[1] == '#')) || (*next == '$' && next[1] == '$'))
        next++;
    words_add(&paths, keep_bytes(start, end - start).data);
  }
  return paths;
}

Outcome clang_run(const Pass *pass, Words command, const char *input, const char *output,
                  Words *inputs) {
  const char *list = cache_scratch_path(pass->cache, "inputs.d");
  Words whole = {};
  words_add_list(&whole, command.items);
  words_add(&whole, "-Xclang", "-dependency-file", "-Xclang", list, "-Xclang", "-MT", "-Xclang",
            "inputs", "-Xclang", "-sys-header-deps", "-o", output, input);
  Outcome outcome = run_captured(whole);
  Words listed = read_dependency_file(list);
  FOR_EACH_WORD (path, listed)
    if (!starts_with(path, pass->cache->directory)) words_add(inputs, path);
  return outcome;
}

const char *clang_missing_header(const char *printed) {
  static const char before[] = "fatal error: '";
  const char *start = strstr(printed, before);
  if (!start) return nullptr;
  start += strlen(before);
  return keep_bytes(start, strcspn(start, "'")).data;
}

size_t clang_error_count(const char *printed) {
  if (strstr(printed, "fatal error: ")) return SIZE_MAX;
  size_t count = 0;
  for (const char *next = printed; (next = strstr(next, ": error: ")); next++) count++;
  return count;
}
