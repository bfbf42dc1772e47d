// Scripts pick these answers apart by line number and by pattern, so they have the form of nvcc's.
#include "frontend/nvcc/probes.h"

#include "frontend/clang/toolkit.h"
#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

static void print_version(const Toolchain *toolchain, bool as_nvcc) {
  static const char banner[] = "nvcc: NVIDIA (R) Cuda compiler driver";
  // CMake looks for the banner. Some scripts take the first number for the release.
  if (as_nvcc)
    printf("%s\nThis is cusim-nvcc, which stands in for it\n", banner);
  else
    printf("cusim-nvcc " CUSIM_VERSION "\nStands in for %s\n", banner);
  unsigned version = toolchain_cuda_version(toolchain);
  printf("Built for a simulated GPU\n"
         "Cuda compilation tools, release %1$s, V%1$s.0\n"
         "Build cuda_%1$s.r%1$s/cusim." CUSIM_VERSION "\n",
         text("%u.%u", version / 1000, version % 1000 / 10));
}

static const unsigned known[] = {75, 80, 86, 87, 88, 89, 90, 100, 110, 103, 120, 121};

const char *architectures_help(void) {
  const char *help = "\nAllowed values for --gpu-architecture:\n  'all','all-major','native'";
  for (size_t i = 0; i < COUNT_OF(known); i++)
    help = text("%1$s,%2$s'compute_%3$u','sm_%3$u'", help, i % 4 ? "" : "\n  ", known[i]);
  return text("%s\n", help);
}

static void print_architectures(const Flags *flags) {
  for (size_t i = 0; i < COUNT_OF(known); i++) {
    if (flags->list_architectures && flags->list_codes)
      printf("arch=compute_%1$u,code=sm_%1$u\n", known[i]);
    else
      printf("%s_%u\n", flags->list_codes ? "sm" : "compute", known[i]);
  }
}

// As in `nvcc .c -Xcompiler --version`, where the source need not exist.
static bool ask_host_compiler(const Build *build) {
  Words questions = split_at("--version -dumpversion -dumpfullversion -dumpmachine", " ");
  FOR_EACH_WORD (flag, build->flags.host) {
    if (!words_contain(questions, flag) && !starts_with(flag, "-print-")) continue;
    Words command = {};
    words_add(&command, build->toolchain.clang,
              strcmp(flag, "-dumpfullversion") ? flag : "-dumpversion");
    toolchain_add_system(&build->toolchain, &command);
    words_add(&command, "-Qunused-arguments");
    Outcome outcome = run_captured(command);
    if (!outcome.status) return fputs(outcome.output, stdout) >= 0;
  }
  return false;
}

bool answer_probe(const Build *build, bool as_nvcc) {
  const Flags *flags = &build->flags;
  if (flags->version)
    print_version(&build->toolchain, as_nvcc);
  else if (flags->list_architectures || flags->list_codes)
    print_architectures(flags);
  else
    return ask_host_compiler(build);
  return true;
}

// A build that the cache serves runs no compiler, so an empty library stands in for it.
void print_host_settings(const Build *build) {
  Words command = {};
  words_add(&command, build->toolchain.clang, "--driver-mode=g++", "-v", "-shared", "-x", "c++",
            "/dev/null", "-o", cache_scratch_path(&build->cache, "empty.so"));
  toolchain_add_system(&build->toolchain, &command);
  fputs(run_captured(command).output, stderr);
}

// CMake links CUDA targets with this. As under nvcc it is GCC's driver where there is one, which
// has the runtime libraries that sanitizers and coverage need.
static const char *host_linker(const Flags *flags, const char *root) {
  const char *compiler = flags_host_compiler(flags), *gcc = strstr(basename(compiler), "gcc");
  Words command = {};
  words_add(&command, gcc ? text("%.*sg++%s", (int)(gcc - compiler), compiler, gcc + 3) : compiler);
  const char *linker = join_quoted(command);
  words_add(&command, "--version");
  if (!strstr(run_captured(command).output, "Free Software Foundation")) return "clang++";
  return strcmp(linker, "g++") ? linker : text("\"%s/bin/cusim-link-cuda\"", root);
}

bool print_nvcc_settings(const Build *build) {
  const char *root = toolkit_root(&build->toolchain);
  if (!root) return false;
  struct utsname system;
  uname(&system);
  const char *libraries = text("\"-L%s/lib64\"", root);
  fprintf(stderr,
          "#$ _HERE_=%1$s/bin\n"
          "#$ _THERE_=%1$s/bin\n"
          "#$ _TARGET_DIR_=targets/%5$s-linux\n"
          "#$ TOP=%1$s\n"
          "#$ NVVMIR_LIBRARY_DIR=%1$s/nvvm/libdevice\n"
          "#$ LD_LIBRARY_PATH=%1$s/lib64\n"
          "#$ PATH=%1$s/bin:%2$s\n"
          "#$ INCLUDES=\"-I%1$s/include\"\n"
          "#$ SYSTEM_INCLUDES=\"-isystem\" \"%1$s/include/cccl\"\n"
          "#$ LIBRARIES=%3$s\n"
          "#$ cusim -arch compute_%4$u\n"
          "#$ %6$s %3$s -lcudadevrt -lcudart_static -lrt -lpthread -ldl\n",
          root, directory_of(build->toolchain.clang), libraries, flags_architecture(&build->flags),
          system.machine, host_linker(&build->flags, root));
  return true;
}
