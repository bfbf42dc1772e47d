// The installed folder links to the headers that cusim was built with. To compile with others, as
// after a move to another machine, the user gets a folder that links to those, and to the rest of
// the installed one. Build trees depend on it, so it is no part of the cache.
#include "frontend/clang/toolkit.h"

#include "frontend/clang/cache.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *toolkit_installed_root(const Toolchain *toolchain) {
  return text("%s/lib/cusim/toolkit", toolchain->prefix);
}

bool is_cuda_directory(const Toolchain *toolchain, const char *directory) {
  const char *resolved = resolved_path(directory);
  const char *include = resolved_path(text("%s/include", toolchain->cuda));
  return resolved && (!strcmp(resolved, include) || !strcmp(resolved, text("%s/cccl", include)) ||
                      !strcmp(resolved, text("%s/include", toolkit_installed_root(toolchain))));
}

static const char *headers_of(const char *root) {
  return directory_of(resolved_path(text("%s/include/vector_types.h", root)) ?: "/");
}

static bool add_link(const char *root, const char *name, const char *target) {
  const char *path = text("%s/%s", root, name);
  return (make_directories(directory_of(path)) && (!symlink(target, path) || errno == EEXIST)) ||
         fail("cannot make %s: %s; set XDG_DATA_HOME to a writable folder", path, strerror(errno));
}

static const char *make_users_root(const Toolchain *toolchain) {
  const char *installed = toolkit_installed_root(toolchain), *headers = headers_of(toolchain->cuda);
  const char *data = getenv("XDG_DATA_HOME");
  if (!data || *data != '/') data = text("%s/.local/share", getenv("HOME") ?: "");
  CacheKey key = cache_key(text("%s\n%s", installed, headers));
  const char *root = text("%s/cusim/toolkit-%.12s", data, cache_key_text(&key));

  struct utsname system;
  uname(&system);
  bool made = add_link(root, "include", headers) &&
              add_link(root, "nvvm", text("%s/nvvm", toolchain->cuda)) &&
              add_link(root, text("targets/%s-linux/include", system.machine), "../../include") &&
              add_link(root, text("targets/%s-linux/lib", system.machine), "../../lib");
  Words shared =
      split_at("bin compute-sanitizer ctest.cmake lib lib64 version.txt version.json", " ");
  FOR_EACH_WORD (name, shared) made = made && add_link(root, name, text("%s/%s", installed, name));
  return made ? root : nullptr;
}

bool toolkit_installed_root_fits(const Toolchain *toolchain) {
  return !strcmp(headers_of(toolkit_installed_root(toolchain)), headers_of(toolchain->cuda));
}

const char *toolkit_root(const Toolchain *toolchain) {
  return toolkit_installed_root_fits(toolchain) ? toolkit_installed_root(toolchain)
                                                : make_users_root(toolchain);
}

static const char *const HEADER_PATHS[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};

// Takes the folder out of both variables. If it is offered, it then goes last, after the user's.
static void set_header_paths(const Toolchain *toolchain, bool is_offered) {
  const char *ours = text("%s/default_include", toolkit_installed_root(toolchain));
  for (size_t i = 0; i < COUNT_OF(HEADER_PATHS); i++) {
    const char *given = getenv(HEADER_PATHS[i]), *path = "";
    char *rest = given && *given ? (char *)text("%s", given) : nullptr;
    for (const char *folder; (folder = strsep(&rest, ":"));)
      if (strcmp(folder, ours) != 0) path = text("%s:%s", path, *folder ? folder : ".");
    if (is_offered) path = text("%s:%s", path, ours);
    if (*path)
      setenv(HEADER_PATHS[i], path + 1, true);
    else
      unsetenv(HEADER_PATHS[i]);
  }
}

void toolkit_offer_headers(const Toolchain *toolchain) {
  set_header_paths(toolchain, toolkit_installed_root_fits(toolchain));
}

void toolkit_withdraw_headers(const Toolchain *toolchain) { set_header_paths(toolchain, false); }
