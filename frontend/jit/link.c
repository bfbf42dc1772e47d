// The job that stands in for libnvvm, nvJitLink and the driver's linker.
#include "frontend/jit/jit.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <stdlib.h>
#include <string.h>

static bool parse_options(const JitRequest *request, Flags *flags) {
  *flags = flags_default();
  const char *error;
  for (int next = 0, count = (int)arrlen(request->options), taken; next < count; next += taken)
    if ((taken = flags_parse_one(flags, count - next, request->options + next, false, &error)) < 0)
      return fail("%s", error);
  return true;
}

static CacheKey request_key(const Build *build, const JitRequest *request) {
  Bytes written;
  FILE *memory = open_memstream(&written.data, &written.size);
  jit_request_write(request, memory);
  fclose(memory);
  CacheKey key = cache_key("link");
  cache_key_add(&key, written);
  cache_key_add_tool(&build->cache, &key, "/proc/self/exe");
  add_preparation_to_key(build, &key);
  free(written.data);
  return key;
}

static bool link_files(const Build *build, const JitRequest *request, const char **image) {
  DeviceModule *modules = nullptr;
  bool linked = true;
  for (const JitFile *file = request->files;
       linked && file < request->files + arrlen(request->files); file++)
    linked =
        add_modules_in_file(&modules, (DeviceModule){file->contents, file->name, file->is_lazy});
  LinkGoal goal = link_goal(&build->flags);
  goal.stays_relocatable = build->flags.relocatable;
  Bytes bitcode;
  linked = linked && link_modules(&build->preparation, goal, modules, arrlenu(modules), &bitcode) &&
           (*image = module_as_image(bitcode));
  arrfree(modules);
  return linked;
}

static bool link_through_cache(const Build *build, const JitRequest *request, const char **image) {
  CacheKey key = request_key(build, request);
  CacheEntry entry;
  if (cache_find(&build->cache, &key, &entry) && (*image = read_file(entry.path).data)) return true;
  const char *path = cache_scratch_path(&build->cache, "image.ll");
  if (!link_files(build, request, image) || !write_text_file(path, *image)) return false;
  cache_store(&build->cache, &key, path, (Words){}, (Words){});
  return true;
}

bool jit_link(const JitRequest *request, const char **image) {
  Flags flags;
  Build build;
  if (!parse_options(request, &flags) || !build_open(&build, &flags)) return false;
  build.preparation.adds_counters = request->adds_counters;
  bool linked = link_through_cache(&build, request, image);
  build_close(&build);
  return linked;
}
