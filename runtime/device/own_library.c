// The library is looked up once, since dladdr walks all of its thousands of symbols.
#include "runtime/device/own_library.h"

#include "interp/base/files.h"

#include <dlfcn.h>
#include <pthread.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static const char *path, *folder = ".";
static void *handle;

static void look_up(void) {
  Dl_info own;
  if (!dladdr(look_up, &own)) return;
  path = own.dli_fname;
  folder = directory_of(resolved_path(path) ?: path);
  handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
}

const char *own_library_path(void) {
  pthread_once(&once, look_up);
  return path;
}

const char *own_library_folder(void) {
  pthread_once(&once, look_up);
  return folder;
}

void *own_library_symbol(const char *name) {
  pthread_once(&once, look_up);
  return handle ? dlsym(handle, name) : nullptr;
}
