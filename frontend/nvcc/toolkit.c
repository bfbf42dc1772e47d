// The folder is made in the cache, since it holds absolute paths and cusim's own tree can be moved.
// Each of NVIDIA's libraries in it is a linker script that names cusim's runtime. So whichever
// compiler links a program, it gets that runtime, by a path that needs no rpath.
#include "frontend/nvcc/toolkit.h"

#include "frontend/clang/libraries.h"
#include "interp/base/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool link_to(const char *target, const char *path) {
  return !symlink(target, path) || fail("cannot make %s: %s", path, strerror(errno));
}

static const char *linker_script(const Toolchain *toolchain) {
  const char *openmp = resolved_path(toolchain_tool(toolchain, "../lib/libomp.so"));
  return text("/* cusim stands in for this library. */\nINPUT(\"%s\" AS_NEEDED(\"%s\"%s))\n",
              toolchain_runtime(toolchain), toolchain_driver(toolchain),
              openmp ? text(" \"%s\"", openmp) : "");
}

static bool fill(const Toolchain *toolchain, const char *root) {
  if (!make_directories(text("%s/bin", root)) || !make_directories(text("%s/lib64", root)))
    return fail("cannot make %s: %s", root, strerror(errno));
  bool filled = link_to(resolved_path("/proc/self/exe"), text("%s/bin/nvcc", root)) &&
                link_to(text("%s/include", toolchain->cuda), text("%s/include", root)) &&
                link_to(text("%s/nvvm", toolchain->cuda), text("%s/nvvm", root)) &&
                link_to("lib64", text("%s/lib", root)) &&
                link_to(".", text("%s/lib64/stubs", root));
  const char *script = linker_script(toolchain);
  Words libraries = nvidia_libraries();
  FOR_EACH_WORD (name, libraries) {
    bool archive_only = !strcmp(name, "cudadevrt") || !strcmp(name, "culibos");
    if (archive_only)
      filled = filled && write_text_file(text("%s/lib64/lib%s.a", root, name), script);
    else
      filled = filled && write_text_file(text("%s/lib64/lib%s.so", root, name), script) &&
               write_text_file(text("%s/lib64/lib%s_static.a", root, name), script);
  }
  return filled;
}

const char *toolkit_root(const Build *build) {
  CacheKey key = cache_key(text("%s%s", linker_script(&build->toolchain), build->toolchain.cuda));
  const char *root = text("%s/toolkit-%.12s", build->cache.directory, cache_key_text(&key));
  if (file_exists(root)) return root;
  const char *draft = cache_scratch_path(&build->cache, "toolkit");
  if (!fill(&build->toolchain, draft)) return nullptr;
  // If it fails, another process has been quicker.
  rename(draft, root);
  return root;
}

void print_nvcc_version(const Toolchain *toolchain) {
  unsigned version = toolchain_cuda_version(toolchain);
  const char *release = text("%u.%u", version / 1000, version % 1000 / 10);
  // CMake looks for the second line's words, and build scripts read the third.
  printf("cusim-nvcc " CUSIM_VERSION "\n"
         "Stands in for nvcc: NVIDIA (R) Cuda compiler driver\n"
         "Cuda compilation tools, release %s, V%s.0\n",
         release, release);
}

void print_nvcc_settings(const Build *build, const char *root) {
  const char *libraries = text("\"-L%s/lib64\"", root);
  fprintf(stderr,
          "#$ _HERE_=%1$s/bin\n"
          "#$ TOP=%1$s\n"
          "#$ NVVMIR_LIBRARY_DIR=%1$s/nvvm/libdevice\n"
          "#$ PATH=%1$s/bin:%2$s\n"
          "#$ INCLUDES=\"-I%1$s/include\"\n"
          "#$ SYSTEM_INCLUDES=\"-isystem\" \"%1$s/include/cccl\"\n"
          "#$ LIBRARIES=%3$s\n"
          "#$ cusim -arch compute_%4$u\n"
          "#$ clang++ %3$s -lcudadevrt -lcudart_static -lrt -lpthread -ldl\n",
          root, directory_of(build->toolchain.clang), libraries, flags_architecture(&build->flags));
}
