// The cache of compiled files. An entry is found by a key, which covers the command that made it,
// and is valid while the files that the command read are unchanged. All functions are thread-safe.
#pragma once

#include "interp/base/words.h"

#include <llvm-c/blake3.h>
#include <time.h>

typedef struct Cache {
  const char *directory;
  Words stable_directories; // files under these are read again only if their size or time changes
  struct timespec opened;
} Cache;

typedef struct CacheKey {
  llvm_blake3_hasher hasher;
} CacheKey;

typedef struct CacheEntry {
  const char *path; // never changes, and no other contents ever have this path
  Words inputs;
} CacheEntry;

// Returns false after printing why.
bool cache_open(Cache *cache, Words stable_directories);

// Removes this process's scratch files, and the least recently used entries if there are too many.
void cache_close(const Cache *cache);

// A fresh path for a file that lasts until cache_close.
const char *cache_scratch_path(const Cache *cache, const char *name);

CacheKey cache_key(const char *kind);
void cache_key_add(CacheKey *key, Bytes bytes);
void cache_key_add_words(CacheKey *key, Words words);
void cache_key_add_tool(const Cache *cache, CacheKey *key, const char *path); // its contents
// The contents of each file that an option names, as in -fsanitize-ignorelist=FILE or -Wl,@FILE.
void cache_key_add_named_files(CacheKey *key, Words options);
const char *cache_key_text(const CacheKey *key);

bool cache_find(const Cache *cache, const CacheKey *key, CacheEntry *entry);

// Moves a scratch file into the cache. `absent` names files that would change it if they appeared.
CacheEntry cache_store(const Cache *cache, const CacheKey *key, const char *file, Words inputs,
                       Words absent);

// The same for a file whose inputs are not all known. It is never found again.
CacheEntry cache_store_once(const Cache *cache, const char *file, Words inputs);

// The path of a file in the cache with these contents; or null, after printing why not. Another
// `kind` gives another path.
const char *cache_keep(const Cache *cache, const char *kind, const char *contents);

// Waits until nobody else is making this entry. Close the result to let others in.
int cache_lock(const Cache *cache, const CacheKey *key);
