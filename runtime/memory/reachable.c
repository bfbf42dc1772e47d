// Follows pointers from the data of each loaded module. Other threads may be unmapping memory
// meanwhile, so the host's is read through /proc, where a bad address is an error and no crash.
#include "runtime/memory/reachable.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "runtime/device/handle.h"
#include "runtime/memory/binary.h"
#include "runtime/memory/host_heap.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, PAGE_WORDS = PAGE_BYTES / sizeof(uint64_t), CACHED_PAGES = 1024 };
// Of memory on the device: what is larger holds data, not a table of pointers.
enum { MOST_DEVICE_BYTES = 1 << 20 };

typedef struct Range {
  uint64_t start, end;
  size_t index; // of an object, among the caller's
} Range;

typedef struct CachedPage {
  uint64_t address;
  uint64_t words[PAGE_WORDS];
} CachedPage;

// Arrays are stb_ds arrays.
typedef struct Search {
  Object *const *objects;
  bool *held;
  size_t missing;
  Range *targets, *heaps; // by address
  Range *pending;
  struct {
    uint64_t key;
  } *seen_blocks;
} Search;

static struct {
  int file;
  CachedPage *pages;
} memory;

static uint64_t read_word(uint64_t address) {
  CachedPage *page = &memory.pages[address / PAGE_BYTES % CACHED_PAGES];
  uint64_t start = address / PAGE_BYTES * PAGE_BYTES;
  if (page->address != start &&
      pread(memory.file, page->words, PAGE_BYTES, (off_t)start) != PAGE_BYTES)
    memset(page->words, 0, PAGE_BYTES);
  page->address = start;
  return page->words[address % PAGE_BYTES / sizeof(uint64_t)];
}

static int compare_ranges(const void *a, const void *b) {
  const Range *left = a, *right = b;
  return left->end <= right->start ? -1 : left->start >= right->end;
}

static const Range *range_holding(const Range *ranges, uint64_t address) {
  if (!ranges || address < ranges[0].start || address >= arrlast(ranges).end) return nullptr;
  return bsearch(&(Range){address, .end = address + 1}, ranges, arrlenu(ranges), sizeof *ranges,
                 compare_ranges);
}

// The writable mappings that are of no file. A line reads "start-end rw-p offset device inode".
static Range *find_heaps(void) {
  Range *heaps = nullptr;
  for (char *line = read_file("/proc/self/maps").data; line && *line;) {
    Range range = {.start = strtoull(line, &line, 16)};
    range.end = strtoull(line + 1, &line, 16);
    size_t length = strcspn(line, "\n");
    if (starts_with(line, " rw-p") && !memchr(line, '/', length)) arrput(heaps, range);
    line += length + (line[length] != 0);
  }
  return heaps;
}

static void add_pending(Search *search, uint64_t start, uint64_t size) {
  arrput(search->pending, ((Range){start, .end = start + size}));
}

static void add_contents(Search *search, const Object *object) {
  if (object->size <= MOST_DEVICE_BYTES)
    add_pending(search, (uint64_t)object->storage, object->size);
}

// These libraries' variables lead to their records of all memory, freed or lost.
static bool keeps_records(const struct dl_phdr_info *module) {
  static const char *const NAMES[] = {"/libcusim.", "/libLLVM", "/libc.so", "/ld-linux", "san.so"};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++)
    if (strstr(module->dlpi_name, NAMES[i])) return true;
  return false;
}

static int add_roots(struct dl_phdr_info *module, size_t, void *search) {
  for (size_t i = 0; i < module->dlpi_phnum && !keeps_records(module); i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
      add_pending(search, module->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    if (segment->p_type == PT_TLS && module->dlpi_tls_data)
      add_pending(search, (uint64_t)module->dlpi_tls_data, segment->p_memsz);
  }
  return 0;
}

// So do the handles that cusim gave the program.
static bool is_handle(const void *pointer) {
  return handle_exists(pointer) || kernel_symbol_find(pointer) || binary_exists(pointer);
}

static void follow_into_heap(Search *search, uint64_t block) {
  if (!range_holding(search->heaps, block) || hmgeti(search->seen_blocks, block) >= 0) return;
  size_t size = host_heap_block_size(block, read_word);
  if (!size || !range_holding(search->heaps, block + size - 1)) return;
  hmputs(search->seen_blocks, (typeof(*search->seen_blocks)){block});
  if (!is_handle((const void *)block)) add_pending(search, block, size);
}

static void follow(Search *search, uint64_t pointer) {
  const Range *target = range_holding(search->targets, pointer);
  if (!target) {
    // new[] may keep the count of its elements in the word before them.
    if (pointer % sizeof pointer == 0) follow_into_heap(search, pointer & ~15ULL);
  } else if (!search->held[target->index]) {
    search->held[target->index] = true;
    search->missing--;
    add_contents(search, search->objects[target->index]);
  }
}

static void follow_pending(Search *search) {
  enum { WORD = sizeof(uint64_t) };
  for (size_t i = 0; i < arrlenu(search->pending) && search->missing; i++) {
    Range range = search->pending[i];
    for (uint64_t at = (range.start + WORD - 1) / WORD * WORD; at + WORD <= range.end; at += WORD)
      follow(search, read_word(at));
  }
}

void reachable_find(Object *const *objects, Object *const *device_variables, bool *held) {
  Search search = {objects, .held = held};
  for (size_t i = 0; i < arrlenu(objects); i++) {
    arrput(search.targets,
           ((Range){objects[i]->address, objects[i]->address + (objects[i]->size ?: 1), i}));
    search.missing += !held[i];
  }
  memory.file = search.missing ? open("/proc/self/mem", O_RDONLY | O_CLOEXEC) : -1;
  if (memory.file >= 0) {
    memory.pages = allocate_zeroed(CACHED_PAGES, sizeof(CachedPage));
    qsort(search.targets, arrlenu(search.targets), sizeof(Range), compare_ranges);
    search.heaps = find_heaps();
    dl_iterate_phdr(add_roots, &search);
    for (size_t i = 0; i < arrlenu(device_variables); i++)
      add_contents(&search, device_variables[i]);
    for (size_t i = 0; i < arrlenu(objects); i++)
      if (held[i]) add_contents(&search, objects[i]);
    follow_pending(&search);
    free(memory.pages);
    close(memory.file);
  }
  arrfree(search.targets);
  arrfree(search.heaps);
  arrfree(search.pending);
  hmfree(search.seen_blocks);
}
