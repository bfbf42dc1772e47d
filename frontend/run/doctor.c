// cusim-run --doctor: shows the toolchain, says how to mend what is missing, and tries it out.
#include "frontend/run/run.h"

#include "frontend/clang/real_nvcc.h"
#include "interp/base/command.h"
#include "interp/base/files.h"
#include "interp/base/status.h"

#include <stdio.h>
#include <string.h>

static const char trial[] = "__global__ void answer(int *out) { *out = 42; }\n"
                            "int main() {\n"
                            "  int *out;\n"
                            "  if (cudaMallocManaged(&out, sizeof *out)) return 1;\n"
                            "  answer<<<1, 1>>>(out);\n"
                            "  return cudaDeviceSynchronize() || *out != 42;\n"
                            "}\n";

static bool show(const char *part, const char *found, const char *remedy) {
  printf("%-14s %s\n", part, found ? found : text("MISSING: %s", remedy));
  return found;
}

static const char *if_present(const char *path) { return file_exists(path) ? path : nullptr; }

static const char *describe_clang(const char *clang) {
  Words command = {};
  words_add(&command, clang, "-dumpversion");
  const char *version = clang ? run_captured(command).output : "";
  if (!starts_with(version, CUSIM_LLVM_VERSION ".")) return nullptr;
  return text("%s (%.*s)", clang, (int)strcspn(version, "\n"), version);
}

static const char *describe_cuda(const Toolchain *toolchain) {
  if (!toolchain->cuda) return nullptr;
  unsigned version = toolchain_cuda_version(toolchain);
  return text("%s (%u.%u)", toolchain->cuda, version / 1000, version % 1000 / 10);
}

static bool try_program(void) {
  Build build;
  Flags flags = flags_default();
  if (!build_open(&build, &flags)) return false;
  show("cache", build.cache.directory, "");
  const char *source = cache_scratch_path(&build.cache, "trial.cu");
  Words command = {};
  words_add(&command, resolved_path("/proc/self/exe"), source);
  Outcome outcome = write_text_file(source, trial) ? run_captured(command) : (Outcome){1, ""};
  build_close(&build);
  show("trial program", outcome.status ? "FAILED" : "compiles and runs", "");
  fputs(outcome.output, stdout);
  return !outcome.status;
}

int diagnose_installation(void) {
  Toolchain toolchain = toolchain_find();
  show("cusim", text("%s (" CUSIM_VERSION ")", toolchain.prefix), "");
  bool healthy = show("runtime", if_present(toolchain_runtime(&toolchain)), "install cusim again");
  healthy &= show("headers", if_present(toolchain_headers(&toolchain)), "install cusim again");
  healthy &= show("clang", describe_clang(toolchain.clang),
                  "install clang-" CUSIM_LLVM_VERSION ", or set CUSIM_CLANG to its path");
  healthy &=
      show("lld", toolchain.clang ? if_present(toolchain_tool(&toolchain, "ld.lld")) : nullptr,
           "install lld-" CUSIM_LLVM_VERSION);
  healthy &= show("CUDA", describe_cuda(&toolchain), toolchain_cuda_remedy(&toolchain));
  show("g++", find_on_path("g++"), "host code needs its headers and libraries; install g++");
  show("recent CCCL", toolchain.recent_cccl,
       "only <cuda/launch> and its kin need it, and have pip fetch it; or set CUSIM_CCCL_ROOT to "
       "the include folder of CCCL 3.3 or later");
  show("nvcc", real_nvcc_find(&toolchain),
       "only --strict needs it, and has pip fetch it; or set CUSIM_REAL_NVCC to a toolkit's");
  return healthy && try_program() ? 0 : STATUS_CANNOT_RUN;
}
