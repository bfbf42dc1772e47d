// Fetches the wheels of wheels.def. Their headers last: they are kept with cusim, not in the cache,
// since a project's build tree goes on naming them.
#include "frontend/clang/wheels.h"

#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Wheel {
  const char *library, *requirement, *headers;
} Wheel;

static const Wheel wheels[] = {
#define WHEEL(library, requirement, in_toolkit, headers) {library, requirement, headers},
#include "frontend/clang/wheels.def"
};

static const char nvcc_wheels[] = "nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88";

static const char download_script[] = {
#embed "wheels.py"
    , 0};

static const Wheel *wheel_of(const char *header) {
  for (const Wheel *wheel = wheels; wheel < wheels + COUNT_OF(wheels); wheel++)
    if (words_contain(split_at(wheel->headers, " "), header)) return wheel;
  return nullptr;
}

bool is_in_wheel(const char *header) { return wheel_of(header); }

static bool is_present(const Toolchain *toolchain, const char *header) {
  FOR_EACH_WORD (folder, toolchain->library_headers)
    if (file_exists(text("%s/%s", folder, header))) return true;
  return file_exists(text("%s/include/%s", toolchain->cuda, header));
}

// Others who use this installation must be able to read it.
static const char *writable_folder(const Toolchain *toolchain) {
  FOR_EACH_WORD (folder, toolchain->library_headers)
    if (make_directories(directory_of(folder)) && (!mkdir(folder, 0777) || errno == EEXIST) &&
        !access(folder, W_OK))
      return folder;
  return nullptr;
}

// `part` is "headers", "programs" or "cccl", and spaces part the requirements.
static Outcome download(const Toolchain *toolchain, const Cache *cache, const char *part,
                        const char *requirements, const char *folder) {
  const char *installer = text("%s/lib/cusim/python", toolchain->prefix); // only after pip install
  Words command = {};
  words_add(&command, file_exists(installer) ? installer : "python3", "-I", "-c", download_script,
            part, requirements, cache_scratch_path(cache, "wheel"), folder);
  return run_captured(command);
}

// Waits until no other compiler is fetching into it. Close the result to let others in.
static int lock_folder(const char *folder) {
  int lock = open(folder, O_RDONLY | O_CLOEXEC);
  flock(lock, LOCK_EX);
  return lock;
}

static const char *no_writable_folder(const Toolchain *toolchain) {
  return text("cannot write in %s; set CUSIM_LIBRARY_HEADERS to another folder\n",
              join_quoted(toolchain->library_headers));
}

static const char *failure(const Wheel *wheel, const char *header, const char *cause) {
  return text("%1$s: error: %2$s is not in the toolkit, and %3$s's headers could not be fetched:\n"
              "%4$s"
              "Where pip can reach its index, run `cusim-nvcc --fetch-headers %3$s`. With no "
              "network, put the wheel %5$s in a folder and set PIP_FIND_LINKS to it, or name a "
              "copy of the headers with -I.\n",
              program_invocation_short_name, header, wheel->library, cause, wheel->requirement);
}

const char *fetch_header(const Toolchain *toolchain, const Cache *cache, const char *header) {
  const Wheel *wheel = wheel_of(header);
  const char *folder = writable_folder(toolchain), *error = nullptr;
  if (!folder) return failure(wheel, header, no_writable_folder(toolchain));
  int lock = lock_folder(folder);
  if (!is_present(toolchain, header)) {
    fprintf(stderr, "cusim: downloading NVIDIA's %s for %s, into %s\n", wheel->requirement, header,
            folder);
    Outcome outcome = download(toolchain, cache, "headers", wheel->requirement, folder);
    if (!is_present(toolchain, header))
      error = failure(wheel, header, outcome.status ? outcome.output : "the wheel lacks it\n");
  }
  close(lock);
  return error;
}

const char *fetch_recent_cccl(Toolchain *toolchain, const Cache *cache, const char *header) {
  const char *folder = writable_folder(toolchain);
  if (!folder) return no_writable_folder(toolchain);
  const char *root = text("%s/" FETCHED_CCCL, folder);
  int lock = lock_folder(folder);
  Outcome outcome = {.output = ""};
  if (!file_exists(root)) {
    fprintf(stderr, "cusim: downloading NVIDIA's " CUSIM_CCCL_WHEEL " for %s, into %s\n", header,
            root);
    outcome = download(toolchain, cache, "cccl", CUSIM_CCCL_WHEEL, root);
  }
  close(lock);
  toolchain->recent_cccl = resolved_path(root);
  return toolchain->recent_cccl ? nullptr : outcome.output;
}

static const char *lack_nvcc(const char *cause) {
  fail("--strict needs NVIDIA's nvcc, which is in no toolkit and could not be fetched:\n%s"
       "Install CUDA 13's toolkit (no driver is needed), or set CUSIM_REAL_NVCC to its nvcc. With "
       "no network, put the wheels %s in a folder and set PIP_FIND_LINKS to it.",
       cause, nvcc_wheels);
  return nullptr;
}

const char *fetch_nvcc(const Toolchain *toolchain, const Cache *cache) {
  const char *folder = writable_folder(toolchain);
  if (!folder) return lack_nvcc(no_writable_folder(toolchain));
  const char *root = text("%s/" FETCHED_NVCC, folder), *nvcc = text("%s/bin/nvcc", root);
  int lock = lock_folder(folder);
  Outcome outcome = {};
  if (!file_exists(nvcc)) {
    fprintf(stderr, "cusim: downloading NVIDIA's %s for --strict, into %s\n", nvcc_wheels, root);
    outcome = download(toolchain, cache, "programs", nvcc_wheels, root);
  }
  close(lock);
  return resolved_path(nvcc) ?: lack_nvcc(outcome.status ? outcome.output : "the wheels lack it\n");
}

static bool fetch_library(const Toolchain *toolchain, const Cache *cache, const char *name) {
  Words known = {};
  for (const Wheel *wheel = wheels; wheel < wheels + COUNT_OF(wheels); wheel++) {
    words_add(&known, wheel->library);
    if (strcasecmp(name, wheel->library) != 0) continue;
    Words headers = split_at(wheel->headers, " ");
    FOR_EACH_WORD (header, headers) {
      const char *error =
          is_present(toolchain, header) ? nullptr : fetch_header(toolchain, cache, header);
      if (error) return fputs(error, stderr), false;
    }
    // Its headers include theirs.
    return strcasecmp(name, "cuSOLVER") != 0 ||
           fetch_libraries(toolchain, cache, split_at("cuBLAS cuSPARSE", " "));
  }
  if (!strcasecmp(name, "cuBLASLt")) return fetch_library(toolchain, cache, "cuBLAS");
  return !strcasecmp(name, "cuRAND") ||
         fail("--fetch-headers does not know '%s'; it takes: %s", name, join_quoted(known));
}

bool fetch_libraries(const Toolchain *toolchain, const Cache *cache, Words names) {
  FOR_EACH_WORD (name, names)
    if (!fetch_library(toolchain, cache, name)) return false;
  return true;
}
