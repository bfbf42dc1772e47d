// An entry is two files: the product, under a name that no other contents ever have, and
// KEY.manifest, which names it and lists what it was made from. Each appears by rename, the
// manifest last, so a kill or a full disk leaves at worst a file that nothing refers to. Nothing is
// trusted on reading: the manifest carries a hash of itself and the state of the product.
#include "frontend/clang/cache.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/numbers.h"
#include "interp/base/words.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
  HASH_BYTES = 16,
  DEFAULT_LIMIT_MIB = 2048,
  LEAST_FREE_BYTES = 256 << 20,
  SMALL_FILE_BYTES = 4 << 20,
  IN_USE_SECONDS = 60, // another run may be about to open what it has just found
  ABANDONED_SECONDS = 6 * 60 * 60,
};

static const char manifest_format[] = "cusim cache 1", hexadecimal_digits[] = "0123456789abcdef";

static const char *hexadecimal(const uint8_t bytes[HASH_BYTES]) {
  char digits[(2 * HASH_BYTES) + 1];
  for (size_t i = 0; i < HASH_BYTES; i++) snprintf(digits + (2 * i), 3, "%02x", bytes[i]);
  return text("%s", digits);
}

static const char *unique_name(void) {
  uint8_t bytes[HASH_BYTES];
  if (getentropy(bytes, sizeof bytes)) abort();
  return hexadecimal(bytes);
}

void cache_key_add(CacheKey *key, Bytes bytes) {
  llvm_blake3_hasher_update(&key->hasher, &bytes.size, sizeof bytes.size);
  llvm_blake3_hasher_update(&key->hasher, bytes.data, bytes.size);
}

void cache_key_add_words(CacheKey *key, Words words) {
  FOR_EACH_WORD (word, words) cache_key_add(key, (Bytes){(char *)word, strlen(word)});
}

CacheKey cache_key(const char *kind) {
  CacheKey key;
  llvm_blake3_hasher_init(&key.hasher);
  Words words = {};
  words_add(&words, manifest_format, kind);
  cache_key_add_words(&key, words);
  return key;
}

const char *cache_key_text(const CacheKey *key) {
  uint8_t hash[HASH_BYTES];
  llvm_blake3_hasher_finalize(&key->hasher, hash, sizeof hash);
  return hexadecimal(hash);
}

static const char *hash_of(Bytes bytes) {
  CacheKey key = cache_key("contents");
  cache_key_add(&key, bytes);
  return cache_key_text(&key);
}

static const char *hash_of_file(const char *path) {
  Bytes contents = load_file(path);
  const char *hash = hash_of(contents);
  free(contents.data);
  return hash;
}

typedef enum FileRole { OWN_INPUT, STABLE_INPUT, PRODUCT } FileRole;

// A file's state is the hash of its contents. For one that is large or seldom changes, "@" and a
// stamp of its size and time follow, and while the stamp is as it was in the `known` state the file
// is not read.
static const char *state_of(const char *path, FileRole role, const char *known) {
  struct stat status;
  if (stat(path, &status)) return "absent";
  if (!S_ISREG(status.st_mode)) return "special";
  if (role != STABLE_INPUT && status.st_size <= SMALL_FILE_BYTES) return hash_of_file(path);
  // The time of the last change, unlike that of the last write, cannot be set back. But it moves
  // whenever a product's use is noted.
  struct timespec time = role == PRODUCT ? status.st_mtim : status.st_ctim;
  const char *stamp =
      text("@%jd:%jd.%ld", (intmax_t)status.st_size, (intmax_t)time.tv_sec, time.tv_nsec);
  return ends_with(known, stamp) ? known : text("%s%s", hash_of_file(path), stamp);
}

static const char *without_stamp(const char *state) {
  return keep_bytes(state, strcspn(state, "@")).data;
}

void cache_key_add_named_files(CacheKey *key, Words options) {
  Words states = {};
  FOR_EACH_WORD (option, options) {
    Words parts = split_at(option, "=,@");
    FOR_EACH_WORD (part, parts) words_add(&states, without_stamp(state_of(part, OWN_INPUT, "")));
  }
  cache_key_add_words(key, states);
}

static bool is_usable(const char *directory, bool needs_room) {
  struct stat status;
  struct statvfs disk;
  return make_directories(directory) && !stat(directory, &status) && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && !access(directory, R_OK | W_OK | X_OK) &&
         !statvfs(directory, &disk) && !(disk.f_flag & ST_NOEXEC) &&
         (!needs_room || disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES);
}

static const char *scratch_directory(const Cache *cache) {
  // Containers that share a cache may have the same process ids.
  return text("%s/scratch-%d-%ld", cache->directory, getpid(), cache->opened.tv_nsec);
}

bool cache_open(Cache *cache, Words stable_directories) {
  *cache = (Cache){.stable_directories = stable_directories};
  clock_gettime(CLOCK_REALTIME, &cache->opened);
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  Words candidates = {};
  if (base && *base)
    words_add(&candidates, text("%s/cusim", base));
  else if (home && file_exists(home))
    words_add(&candidates, text("%s/.cache/cusim", home));
  words_add(&candidates, text("%s/cusim-%u", temporary_folder(), geteuid()));
  for (int needs_room = 1; needs_room >= 0; needs_room--)
    FOR_EACH_WORD (candidate, candidates)
      if (is_usable(candidate, needs_room) && (cache->directory = resolved_path(candidate)))
        return true;
  return fail("found no folder to compile in; set XDG_CACHE_HOME to a writable one");
}

const char *cache_scratch_path(const Cache *cache, const char *name) {
  make_directories(scratch_directory(cache));
  return text("%s/%.8s-%s", scratch_directory(cache), unique_name(), name);
}

static const char *manifest_path(const Cache *cache, const CacheKey *key) {
  return text("%s/%s.manifest", cache->directory, cache_key_text(key));
}

static void note_use(const char *path) {
  if (!path) return;
  utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}},
            0);
}

// If so, there is no telling which of its versions the compiler read.
static bool changed_meanwhile(const Cache *cache, const char *path) {
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode) || strchr(path, '\n')) return true;
  struct timespec tick;
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  double since = (double)(status.st_ctim.tv_sec - cache->opened.tv_sec) +
                 ((double)(status.st_ctim.tv_nsec + tick.tv_nsec - cache->opened.tv_nsec) * 1e-9);
  return since >= 0;
}

// A manifest is its hash, then lines of "STATE PATH". The first is the product's.
static void write_manifest(const Cache *cache, const CacheKey *key, Words lines) {
  Bytes body;
  FILE *stream = open_memstream(&body.data, &body.size);
  FOR_EACH_WORD (line, lines) fprintf(stream, "%s\n", line);
  fclose(stream);
  const char *draft = cache_scratch_path(cache, "manifest");
  FILE *manifest = fopen(draft, "we");
  if (manifest) {
    fprintf(manifest, "%s\n%s", hash_of(body), body.data);
    if (!fclose(manifest)) rename(draft, manifest_path(cache, key));
  }
  free(body.data);
}

bool cache_find(const Cache *cache, const CacheKey *key, CacheEntry *entry) {
  const char *manifest = manifest_path(cache, key);
  Bytes bytes = read_file(manifest);
  size_t skip = (2 * HASH_BYTES) + 1;
  if (bytes.size <= skip ||
      !starts_with(bytes.data, hash_of((Bytes){bytes.data + skip, bytes.size - skip})))
    return false;
  *entry = (CacheEntry){};
  Words lines = split_at(bytes.data + skip, "\n");
  bool has_new_stamps = false;
  for (size_t i = 0; i < lines.count; i++) {
    const char *line = lines.items[i], *name = strchr(line, ' ');
    if (!name) return false;
    const char *known = keep_bytes(line, name++ - line).data, *path = name;
    FileRole role = strchr(known, '@') ? STABLE_INPUT : OWN_INPUT;
    if (i == 0) {
      role = PRODUCT;
      path = entry->path = text("%s/%s", cache->directory, name);
    }
    const char *state = state_of(path, role, known);
    if (role != PRODUCT && strcmp(state, "absent") != 0) words_add(&entry->inputs, path);
    if (!strcmp(state, known)) continue;
    if (strcmp(without_stamp(state), without_stamp(known)) != 0) return false;
    // The same contents were installed or restored anew. The next run need not read them again.
    if (role != PRODUCT && changed_meanwhile(cache, path)) continue;
    lines.items[i] = text("%s %s", state, name);
    has_new_stamps = true;
  }
  if (!entry->path) return false;
  if (has_new_stamps) write_manifest(cache, key, lines);
  note_use(manifest);
  note_use(entry->path);
  return true;
}

// Returns the product's new path, or the old if it cannot be moved.
static const char *move_in(const Cache *cache, const char *file, const char *state) {
  // What is made of this is keyed by its name, so equal products should have equal names.
  bool is_hashed = strspn(state, hexadecimal_digits) == 2UL * HASH_BYTES;
  const char *path =
      text("%s/%s", cache->directory, is_hashed ? without_stamp(state) : unique_name());
  return rename(file, path) ? file : path;
}

CacheEntry cache_store_once(const Cache *cache, const char *file, Words inputs) {
  return (CacheEntry){move_in(cache, file, state_of(file, PRODUCT, "")), inputs};
}

CacheEntry cache_store(const Cache *cache, const CacheKey *key, const char *file, Words inputs,
                       Words absent) {
  const char *state = state_of(file, PRODUCT, "");
  CacheEntry entry = {move_in(cache, file, state), inputs};
  if (entry.path == file) return entry;

  Words lines = {};
  words_add(&lines, text("%s %s", state, basename(entry.path)));
  FOR_EACH_WORD (input, inputs) {
    // No other contents ever have its path.
    if (starts_with(input, cache->directory)) continue;
    FileRole role = is_under_any(input, cache->stable_directories) ? STABLE_INPUT : OWN_INPUT;
    words_add(&lines, text("%s %s", state_of(input, role, ""), input));
    if (changed_meanwhile(cache, input)) return entry;
  }
  FOR_EACH_WORD (path, absent) words_add(&lines, text("absent %s", path));
  write_manifest(cache, key, lines);
  return entry;
}

// The tool's hash is itself a product, so that a large tool is read once for each installation.
void cache_key_add_tool(const Cache *cache, CacheKey *key, const char *path) {
  Words tool = {};
  words_add(&tool, resolved_path(path) ?: path);
  CacheKey hash_key = cache_key("tool");
  cache_key_add_words(&hash_key, tool);
  CacheEntry entry;
  const char *hash = cache_find(cache, &hash_key, &entry) ? read_file(entry.path).data : nullptr;
  if (!hash) {
    hash = hash_of_file(path);
    const char *file = cache_scratch_path(cache, "hash");
    if (write_text_file(file, hash)) cache_store(cache, &hash_key, file, tool, (Words){});
  }
  cache_key_add(key, (Bytes){(char *)hash, strlen(hash)});
}

const char *cache_keep(const Cache *cache, const char *kind, const char *contents) {
  CacheKey key = cache_key(kind);
  cache_key_add(&key, (Bytes){(char *)contents, strlen(contents)});
  const char *path = text("%s/%s", cache->directory, cache_key_text(&key));
  const char *present = read_file(path).data;
  if (present && !strcmp(present, contents)) {
    note_use(path);
    return path;
  }
  const char *draft = cache_scratch_path(cache, "kept");
  bool written = write_text_file(draft, contents) &&
                 (!rename(draft, path) || fail("cannot write in %s", cache->directory));
  return written ? path : nullptr;
}

// One byte of one file for each key. The kernel drops the lock of a process that is killed.
int cache_lock(const Cache *cache, const CacheKey *key) {
  int file = open(text("%s/lock", cache->directory), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  struct flock range = {.l_type = F_WRLCK, .l_len = 1};
  range.l_start = strtol(text("%.7s", cache_key_text(key)), nullptr, 16);
  if (file >= 0) fcntl(file, F_OFD_SETLKW, &range);
  return file;
}

typedef struct CachedFile {
  const char *path;
  time_t used;
  uint64_t size;
} CachedFile;

static int by_last_use(const void *left, const void *right) {
  time_t a = ((const CachedFile *)left)->used, b = ((const CachedFile *)right)->used;
  return (a > b) - (a < b);
}

static void evict(const Cache *cache) {
  uint64_t limit, total = 0;
  const char *setting = getenv("CUSIM_CACHE_MIB");
  if (!setting || !parse_bounded(setting, 0, UINT32_MAX, &limit)) limit = DEFAULT_LIMIT_MIB;
  DIR *directory = opendir(cache->directory);
  if (!directory) return;
  CachedFile *files = nullptr;
  time_t now = time(nullptr);
  for (struct dirent *item; (item = readdir(directory));) {
    struct stat status;
    const char *path = text("%s/%s", cache->directory, item->d_name);
    if (lstat(path, &status)) continue;
    if (starts_with(item->d_name, "scratch-") && now - status.st_mtime > ABANDONED_SECONDS)
      remove_tree(path);
    if (strspn(item->d_name, hexadecimal_digits) != 2UL * HASH_BYTES) continue;
    arrput(files, ((CachedFile){path, status.st_atime, status.st_size}));
    total += status.st_size;
  }
  closedir(directory);
  if (files) qsort(files, arrlen(files), sizeof *files, by_last_use);
  for (ptrdiff_t i = 0; i < arrlen(files) && total > limit << 20; i++)
    if (now - files[i].used > IN_USE_SECONDS && !unlink(files[i].path)) total -= files[i].size;
  arrfree(files);
}

// Looking at every entry would take longer than compiling one of the hundreds of small kernels that
// a program may ask for. The lock file's time says when that was last done.
static bool is_time_to_evict(const Cache *cache) {
  struct stat status;
  const char *lock = text("%s/lock", cache->directory);
  if (getenv("CUSIM_CACHE_MIB") || stat(lock, &status)) return true;
  if (llabs(time(nullptr) - status.st_mtime) < IN_USE_SECONDS) return false;
  utimensat(AT_FDCWD, lock, nullptr, 0);
  return true;
}

void cache_close(const Cache *cache) {
  // With no scratch directory nothing was compiled, so the cache has not grown.
  if (!file_exists(scratch_directory(cache))) return;
  remove_tree(scratch_directory(cache));
  if (is_time_to_evict(cache)) evict(cache);
}
