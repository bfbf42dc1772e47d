// A definition of free in this library would cost every run something, and would lose to an
// allocator that is linked first. So the calls are diverted only once a check needs them: by a
// sanitizer's own hooks, or else in the table through which each loaded module calls other modules.
#include "runtime/memory/host_heap.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Those of the first kind are null without a sanitizer, and the others if they are not all one
// allocator's.
static struct {
  int (*install_hooks)(void (*allocated)(const void *, size_t), void (*freed)(const void *));
  int (*owns)(const void *);
  size_t (*allocated_size)(const void *);

  void (*free)(void *);
  void *(*realloc)(void *, size_t);
  size_t (*usable_size)(void *);
  bool is_glibc;
} allocator;

static FreeListener *_Atomic listener;

static void *find(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static const void *module_of(const char *name) {
  Dl_info found;
  return dladdr(find(name), &found) ? found.dli_fbase : nullptr;
}

void host_heap_start(void) {
  allocator.install_hooks = find("__sanitizer_install_malloc_and_free_hooks");
  allocator.owns = find("__sanitizer_get_ownership");
  allocator.allocated_size = find("__sanitizer_get_allocated_size");
  const void *module = module_of("free");
  if (module != module_of("realloc") || module != module_of("malloc_usable_size")) return;
  allocator.free = find("free");
  allocator.realloc = find("realloc");
  allocator.usable_size = find("malloc_usable_size");
  allocator.is_glibc = module == module_of("gnu_get_libc_version");
}

static bool is_sanitizer(void) {
  return allocator.install_hooks && allocator.owns && allocator.allocated_size;
}

static void ignore_allocation(const void *, size_t) {}

static void hear_of_free(const void *block) {
  if (allocator.owns(block)) listener((uint64_t)block, allocator.allocated_size(block));
}

static void watched_free(void *block) {
  if (block) listener((uint64_t)block, allocator.usable_size(block));
  allocator.free(block);
}

static void *watched_realloc(void *block, size_t size) {
  uint64_t address = (uint64_t)block;
  size_t old_size = block ? allocator.usable_size(block) : 0;
  void *moved = allocator.realloc(block, size);
  if (address && moved && (uint64_t)moved != address) listener(address, old_size);
  return moved;
}

typedef struct dl_phdr_info Module;

static const ElfW(Phdr) * segment_holding(const Module *module, unsigned type, uint64_t address) {
  for (const ElfW(Phdr) *each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum;
       each++)
    if (each->p_type == type && address - (module->dlpi_addr + each->p_vaddr) < each->p_memsz)
      return each;
  return nullptr;
}

// A number from the module's dynamic section, or 0.
static uint64_t dynamic_entry(const Module *module, int64_t tag) {
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    if (module->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
    const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader has made the entry an address, unless the section is read-only.
static const void *dynamic_table(const Module *module, int64_t tag) {
  uint64_t entry = dynamic_entry(module, tag);
  return segment_holding(module, PT_LOAD, entry) ? (const void *)entry : nullptr;
}

// Until its first use, a slot points back into its own module.
static void divert(const Module *module, void **slot, const void *original, void *replacement) {
  if (*slot != original && !segment_holding(module, PT_LOAD, (uint64_t)*slot)) return;
  uint64_t page_bytes = (uint64_t)getpagesize(), page = (uint64_t)slot / page_bytes * page_bytes;
  bool is_sealed = segment_holding(module, PT_GNU_RELRO, page + page_bytes - 1);
  if (is_sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
  __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
  if (is_sealed) mprotect((void *)page, page_bytes, PROT_READ);
}

static int divert_module(Module *module, size_t, void *) {
  const ElfW(Rela) *calls = dynamic_table(module, DT_JMPREL);
  const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
  const char *names = dynamic_table(module, DT_STRTAB);
  bool is_own = segment_holding(module, PT_LOAD, (uint64_t)divert_module);
  if (is_own || !calls || !symbols || !names) return 0;
  size_t count = dynamic_entry(module, DT_PLTRELSZ) / sizeof *calls;
  for (size_t i = 0; i < count; i++) {
    const char *name = names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name;
    void **slot = (void **)(module->dlpi_addr + calls[i].r_offset);
    if (!strcmp(name, "free")) divert(module, slot, allocator.free, watched_free);
    if (!strcmp(name, "realloc")) divert(module, slot, allocator.realloc, watched_realloc);
  }
  return 0;
}

bool host_heap_watch(FreeListener *new_listener) {
  listener = new_listener;
  if (is_sanitizer()) return allocator.install_hooks(ignore_allocation, hear_of_free);
  if (allocator.free) dl_iterate_phdr(divert_module, nullptr);
  return allocator.free;
}

// glibc keeps a block's size in the word before it, with flags in the low bits.
enum { WORD = 8, GRANULE = 16, PREVIOUS_IS_LIVE = 1, IS_MAPPED = 2, FLAGS = 7 };

static bool is_block_header(uint64_t header) {
  return header >= 2 * GRANULE && header >> 40 == 0 && (header & ~FLAGS) % GRANULE == 0;
}

static size_t glibc_block_size(uint64_t address, uint64_t (*read_word)(uint64_t)) {
  uint64_t header = address % GRANULE ? 0 : read_word(address - WORD), size = header & ~FLAGS;
  if (!is_block_header(header)) return 0;
  uint64_t page_bytes = (uint64_t)getpagesize();
  if (header & IS_MAPPED) {
    uint64_t padding = read_word(address - GRANULE); // of a block with more alignment
    bool fills_pages =
        (address - GRANULE - padding) % page_bytes == 0 && (padding + size) % page_bytes == 0;
    return fills_pages ? size - GRANULE : 0;
  }
  uint64_t next = read_word(address - WORD + size);
  bool is_live =
      is_block_header(next) && (next & (PREVIOUS_IS_LIVE | IS_MAPPED)) == PREVIOUS_IS_LIVE;
  return is_live ? size - WORD : 0;
}

size_t host_heap_block_size(uint64_t address, uint64_t (*read_word)(uint64_t)) {
  if (allocator.is_glibc) return glibc_block_size(address, read_word);
  const void *block = (const void *)address;
  return is_sanitizer() && allocator.owns(block) ? allocator.allocated_size(block) : 0;
}
