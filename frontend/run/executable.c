// Links the program that cusim-run runs, unless the cache has it.
#include "frontend/run/run.h"

#include "interp/base/files.h"

#include <stdlib.h>

// Where a new library would be taken in place of the one that was.
static Words shadowing_libraries(const Flags *flags) {
  Words paths = {}, absent = {};
  FOR_EACH_WORD (word, flags->linker)
    if (starts_with(word, "-l"))
      FOR_EACH_WORD (directory, flags->library_directories)
        words_add(&paths, text("%s/lib%s.so", directory, word + 2),
                  text("%s/lib%s.a", directory, word + 2));
  FOR_EACH_WORD (path, paths)
    if (!file_exists(path)) words_add(&absent, path);
  return absent;
}

const char *link_cached(const Build *build, const Compiled *sources) {
  const Flags *flags = &build->flags;
  Words identity = {};
  for (size_t i = 0; i < flags->inputs.count; i++)
    words_add(&identity, sources[i].source, sources[i].host.path, sources[i].device.path);
  words_add_list(&identity, flags->host.items);
  words_add(&identity, build->toolchain.prefix, flags_host_compiler(flags), getenv("LIBRARY_PATH"));
  CacheKey key = cache_key("program");
  cache_key_add_tool(&build->cache, &key, "/proc/self/exe");
  add_preparation_to_key(build, &key); // of relocatable device code
  CodeParts parts = flags_parts(flags);
  cache_key_add(&key, (Bytes){(char *)&parts, sizeof parts});
  cache_key_add_words(&key, identity);
  cache_key_add_words(&key, flags->linker);
  cache_key_add_words(&key, flags->library_directories);
  cache_key_add_named_files(&key, flags->linker);
  CacheEntry program;
  if (cache_find(&build->cache, &key, &program)) return program.path;

  Words objects = {}, read, inputs = {};
  for (size_t i = 0; i < flags->inputs.count; i++) {
    const char *object = sources[i].source;
    if (sources[i].host.path) {
      object = cache_scratch_path(&build->cache, "object.o");
      if (!write_object(build, &sources[i], object)) return nullptr;
    }
    words_add(&objects, object);
  }
  const char *output = cache_scratch_path(&build->cache, "program");
  if (!link_program(build, objects, output, &read)) return nullptr;
  FOR_EACH_WORD (path, read)
    if (!starts_with(path, build->cache.directory)) words_add(&inputs, path);
  return cache_store(&build->cache, &key, output, inputs, shadowing_libraries(flags)).path;
}
