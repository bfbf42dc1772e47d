// Keeps the texts of sources that were compiled from memory.
#include "interp/report/memory_source.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  const char *key, *value;
} *texts; // stb_ds map, by the address of the interned folder

static bool has_folder(const char *path) {
  return path && (starts_with(path, PROGRAM_FOLDER) || starts_with(path, HEADER_FOLDER)) &&
         strstr(path, FOLDER_END);
}

SourceLocation memory_source_split(SourceLocation location) {
  if (!has_folder(location.file)) return location;
  const char *name = strstr(location.file, FOLDER_END) + strlen(FOLDER_END);
  char *folder = copy_string(location.file, name - location.file);
  location.directory = intern_string(folder);
  location.file = intern_string(name);
  free(folder);
  return location;
}

void memory_source_add(const char *path, const char *contents) {
  const char *folder = memory_source_split((SourceLocation){.file = path}).directory;
  pthread_mutex_lock(&lock);
  if (folder) hmput(texts, folder, contents);
  pthread_mutex_unlock(&lock);
}

bool source_is_in_memory(SourceLocation location) { return has_folder(location.directory); }

const char *memory_source_text(SourceLocation location) {
  pthread_mutex_lock(&lock);
  const char *contents = hmget(texts, location.directory);
  pthread_mutex_unlock(&lock);
  return contents;
}
