// Finds the toolchain. The environment comes first, then what was installed with cusim, then what
// the build used, then the usual places: so an installed tree works wherever it is moved.
#include "frontend/clang/toolchain.h"

#include "interp/base/files.h"
#include "interp/base/words.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BUNDLED_CLANG "/cusim/llvm/bin/clang" // see cmake/bundle.py

const char *find_on_path(const char *name) {
  const char *path = getenv("PATH");
  Words directories = split_at(path ? path : "", ":");
  FOR_EACH_WORD (directory, directories)
    if (!access(text("%s/%s", directory, name), X_OK))
      return resolved_path(text("%s/%s", directory, name));
  return nullptr;
}

// CUDART_VERSION, or 0.
static unsigned cuda_version_in(const char *root) {
  static const char definition[] = "#define CUDART_VERSION";
  const char *header = read_file(text("%s/include/cuda_runtime_api.h", root)).data;
  const char *found = header ? strstr(header, definition) : nullptr;
  return found ? strtoul(found + strlen(definition), nullptr, 10) : 0;
}

static bool is_cuda_root(const char *root) {
  return file_exists(text("%s/include/crt/host_config.h", root)) &&
         file_exists(text("%s/include/curand_mtgp32_kernel.h", root)) &&
         file_exists(text("%s/include/cccl", root)) &&
         file_exists(text("%s/nvvm/libdevice/libdevice.10.bc", root));
}

static bool is_cccl_root(const char *root) { return file_exists(text("%s/cuda/launch", root)); }

static bool is_old_cccl_root(const char *root) {
  return file_exists(text("%s/cub/iterator/counting_input_iterator.cuh", root));
}

// A variable that is set is never passed over: a mistake in it must not go unseen.
static const char *choose(const char *variable, Words candidates, bool (*is_good)(const char *)) {
  const char *chosen = getenv(variable);
  if (chosen && *chosen) return is_good(chosen) ? resolved_path(chosen) : nullptr;
  FOR_EACH_WORD (candidate, candidates)
    if (*candidate && is_good(candidate)) return resolved_path(candidate);
  return nullptr;
}

// The user's own folder serves where the installation is read-only.
static Words library_header_folders(const char *prefix) {
  const char *chosen = getenv("CUSIM_LIBRARY_HEADERS");
  const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
  Words folders = {};
  if (chosen && *chosen) {
    words_add(&folders, *chosen == '/' ? chosen : text("%s/%s", working_directory(), chosen));
    return folders;
  }
  words_add(&folders, text("%s/share/cusim/libraries", prefix));
  if (data && *data)
    words_add(&folders, text("%s/cusim/libraries-13", data));
  else if (home && *home)
    words_add(&folders, text("%s/.local/share/cusim/libraries-13", home));
  return folders;
}

static Words cuda_roots(const char *prefix) {
  Words roots = {};
  const char *nvcc = find_on_path("nvcc");
  words_add(&roots, text("%s/share/cusim/cuda", prefix), CUSIM_CUDA_ROOT);
  words_add(&roots, getenv("CUDA_HOME"));
  words_add(&roots, getenv("CUDA_PATH"));
  words_add(&roots, nvcc ? directory_of(directory_of(nvcc)) : "", "/usr/local/cuda", "/opt/cuda");
  return roots;
}

Toolchain toolchain_find(void) {
  const char *self = resolved_path("/proc/self/exe");
  Toolchain toolchain = {.prefix = directory_of(directory_of(self ? self : "."))};

  Words clangs = {};
  words_add(&clangs, text("%s/lib" BUNDLED_CLANG, toolchain.prefix), CUSIM_CLANG);
  words_add(&clangs, "/usr/lib/llvm-" CUSIM_LLVM_VERSION "/bin/clang",
            find_on_path("clang-" CUSIM_LLVM_VERSION));
  toolchain.clang = choose("CUSIM_CLANG", clangs, file_exists);
  toolchain.cuda = choose("CUSIM_CUDA_ROOT", cuda_roots(toolchain.prefix), is_cuda_root);
  toolchain.library_headers = library_header_folders(toolchain.prefix);

  Words cccls = {};
  words_add(&cccls, toolchain.cuda ? text("%s/include/cccl", toolchain.cuda) : "",
            text("%s/share/cusim/cccl", toolchain.prefix), CUSIM_CCCL_ROOT);
  FOR_EACH_WORD (folder, toolchain.library_headers)
    words_add(&cccls, text("%s/" FETCHED_CCCL, folder));
  toolchain.recent_cccl = choose("CUSIM_CCCL_ROOT", cccls, is_cccl_root);
  Words old_cccls = {};
  words_add(&old_cccls, text("%s/share/cusim/cccl2", toolchain.prefix));
  toolchain.old_cccl = choose("CUSIM_CCCL2_ROOT", old_cccls, is_old_cccl_root);
  return toolchain;
}

const char *toolchain_cuda_remedy(const Toolchain *toolchain) {
  const char *chosen = getenv("CUSIM_CUDA_ROOT"), *refusals = "";
  Words roots = {};
  if (chosen && *chosen)
    words_add(&roots, chosen);
  else
    roots = words_sorted(cuda_roots(toolchain->prefix));
  FOR_EACH_WORD (root, roots) {
    unsigned version = *root ? cuda_version_in(root) : 0;
    if (version)
      refusals = text(
          "%s%s has CUDA %u.%u, %s. ", refusals, root, version / 1000, version % 1000 / 10,
          version < 13000 ? "which is too old" : "but not its CCCL, cuRAND, crt/ or libdevice");
  }
  return text("%sInstall CUDA 13's toolkit (no driver is needed), or run `pip install --target "
              "DIR " CUSIM_CUDA_WHEELS "` and set CUSIM_CUDA_ROOT to DIR/nvidia/cu13",
              refusals);
}

bool toolchain_is_complete(const Toolchain *toolchain) {
  bool complete = true;
  if (!toolchain->clang)
    complete = fail("clang " CUSIM_LLVM_VERSION " was not found. Install clang-" CUSIM_LLVM_VERSION
                    " and lld-" CUSIM_LLVM_VERSION ", or set CUSIM_CLANG to its path");
  if (!toolchain->cuda)
    complete = fail("CUDA 13's headers and libdevice were not found. %s",
                    toolchain_cuda_remedy(toolchain));
  return complete;
}

const char *toolchain_tool(const Toolchain *toolchain, const char *name) {
  return text("%s/%s", directory_of(toolchain->clang), name);
}

const char *toolchain_libdevice(const Toolchain *toolchain) {
  return text("%s/nvvm/libdevice/libdevice.10.bc", toolchain->cuda);
}

const char *toolchain_runtime(const Toolchain *toolchain) {
  return text("%s/lib/libcusim.so", toolchain->prefix);
}

const char *toolchain_driver(const Toolchain *toolchain) {
  return text("%s/lib/cusim/libcuda.so.1", toolchain->prefix);
}

const char *toolchain_headers(const Toolchain *toolchain) {
  return text("%s/share/cusim/include", toolchain->prefix);
}

static bool overlooks_system(const Toolchain *toolchain) {
  return ends_with(toolchain->clang, BUNDLED_CLANG) ||
         (file_exists(toolchain_tool(toolchain, "../conda-meta")) &&
          file_exists("/usr/include/c++"));
}

// The folder of the newest GCC that has a C++ library, or null. clang would take the newest of all.
static const char *find_gcc_for_cxx(const char *machine) {
  glob_t found;
  if (glob(text("/usr/lib{,64}/gcc/%s-*/*/libstdc++.so", machine), GLOB_BRACE, nullptr, &found))
    return nullptr;
  const char *newest = found.gl_pathv[0];
  for (size_t i = 1; i < found.gl_pathc; i++)
    if (strverscmp(found.gl_pathv[i], newest) > 0) newest = found.gl_pathv[i];
  const char *folder = directory_of(newest);
  globfree(&found);
  return folder;
}

void toolchain_add_system(const Toolchain *toolchain, Words *command) {
  if (!overlooks_system(toolchain)) return;
  struct utsname system;
  uname(&system);
  const char *gcc = find_gcc_for_cxx(system.machine);
  words_add(command, "--no-default-config", text("--target=%s-linux-gnu", system.machine),
            "--sysroot=/", gcc ? text("--gcc-install-dir=%s", gcc) : "--gcc-toolchain=/usr",
            "-idirafter", toolchain_tool(toolchain, "../include"));
}

bool toolchain_choose_version(Toolchain *toolchain, const char *version) {
  if (!version) version = getenv("CUSIM_CUDA_VERSION");
  if (!version || !*version || !strcmp(version, "13")) return true;
  if (strcmp(version, "12") != 0)
    return fail("--cuda-version and CUSIM_CUDA_VERSION take 12 or 13, not '%s'", version);
  toolchain->acts_as_cuda_12 = true;
  return toolchain->old_cccl ||
         fail("CUDA 12 needs CCCL 2, which was not found. Set CUSIM_CCCL2_ROOT to the folder that "
              "holds its cub/, cuda/ and thrust/");
}

unsigned toolchain_cuda_version(const Toolchain *toolchain) {
  return toolchain->acts_as_cuda_12 ? 12090 : cuda_version_in(toolchain->cuda);
}

bool toolchain_needs_recent_cccl(const Toolchain *toolchain, const char *header) {
  if (!toolchain->recent_cccl || file_exists(text("%s/include/cccl/%s", toolchain->cuda, header)))
    return false;
  return starts_with(header, "cuda/experimental/") ||
         file_exists(text("%s/%s", toolchain->recent_cccl, header));
}
