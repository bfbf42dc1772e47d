// Whole files and their paths.
#include "interp/base/files.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Bytes load_file(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) return (Bytes){};
  // The size is not asked for first, since a pipe has none.
  Bytes bytes;
  FILE *copy = open_memstream(&bytes.data, &bytes.size);
  char chunk[1 << 16];
  while (!feof(file) && !ferror(file)) fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, file), copy);
  int error = ferror(file) ? errno : 0;
  fclose(copy);
  fclose(file);
  if (error) free(bytes.data);
  errno = error;
  return error ? (Bytes){} : bytes;
}

Bytes read_file(const char *path) {
  Bytes bytes = load_file(path);
  if (bytes.data) keep(bytes.data);
  return bytes;
}

const char *plain_text(Bytes contents) {
  if (memchr(contents.data, 0, contents.size < 4 ? contents.size : 4)) return nullptr;
  return contents.data +
         (starts_with(contents.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

bool write_file(const char *path, Bytes contents) {
  struct stat status;
  if (!lstat(path, &status) && S_ISREG(status.st_mode)) unlink(path);
  FILE *file = fopen(path, "we");
  bool written = file && fwrite(contents.data, 1, contents.size, file) == contents.size;
  if (file && fclose(file)) written = false;
  if (written) return true;
  fail("cannot write %s: %s", path, strerror(errno));
  if (!lstat(path, &status) && S_ISREG(status.st_mode)) unlink(path);
  return false;
}

bool write_text_file(const char *path, const char *contents) {
  return write_file(path, (Bytes){(char *)contents, strlen(contents)});
}

bool file_exists(const char *path) { return !access(path, F_OK); }

bool make_directories(const char *path) {
  if (!mkdir(path, 0700) || errno == EEXIST) return true;
  return errno == ENOENT && strcmp(path, directory_of(path)) != 0 &&
         make_directories(directory_of(path)) && (!mkdir(path, 0700) || errno == EEXIST);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
  remove(path);
  return 0;
}

void remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *directory_of(const char *path) { return dirname(keep_bytes(path, strlen(path)).data); }

const char *without_extension(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && !strchr(dot, '/') ? keep_bytes(path, dot - path).data : path;
}

const char *resolved_path(const char *path) { return keep(realpath(path, nullptr)); }

const char *working_directory(void) {
  const char *directory = resolved_path(".");
  return directory ? directory : ".";
}

const char *temporary_folder(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && !access(chosen, W_OK) ? chosen : "/tmp";
}
