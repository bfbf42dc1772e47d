// Knows where the host's copies of device variables are, and reports host code that uses one.
#include "interp/memory/host_copies.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/notice.h"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct HostCopy {
  uint64_t key; // its address
  const void *owner;
  const char *name;
  uint64_t size;
  SourceLocation declared;
  bool is_constant;
  enum : uint8_t { NEVER_CLOSED, CLOSED, OPENED } state;
} HostCopy;

// A global, because a signal handler must reach it.
static struct {
  pthread_mutex_t lock;
  HostCopy *all; // stb_ds map
  _Atomic bool watching;
} copies = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t page_bytes_of(const HostCopy *copy) {
  return roundup(copy->size, (uint64_t)getpagesize());
}

static void open_copy(HostCopy *copy) {
  if (copy->state != CLOSED) return;
  mprotect((void *)copy->key, page_bytes_of(copy), PROT_READ | PROT_WRITE);
  copy->state = OPENED;
}

static int has_in_zeroed_data(struct dl_phdr_info *library, size_t, void *address) {
  for (size_t i = 0; i < library->dlpi_phnum; i++) {
    const Elf64_Phdr *segment = &library->dlpi_phdr[i];
    uint64_t offset = (uint64_t)address - library->dlpi_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset >= segment->p_filesz && offset < segment->p_memsz)
      return true;
  }
  return false;
}

// The copy of a const variable, which the host may read, lies among the constants. One in an object
// from an older cusim-nvcc starts a page only by chance.
static bool has_own_pages(void *copy) {
  return (uint64_t)copy % (uint64_t)getpagesize() == 0 && dl_iterate_phdr(has_in_zeroed_data, copy);
}

void host_copies_watch(void) { copies.watching = true; }

void host_copies_give_up(void) {
  if (!copies.watching) return;
  bool had_closed = false;
  pthread_mutex_lock(&copies.lock);
  copies.watching = false;
  for (size_t i = 0; i < hmlenu(copies.all); i++) {
    had_closed |= copies.all[i].state == CLOSED;
    open_copy(&copies.all[i]);
  }
  pthread_mutex_unlock(&copies.lock);
  if (had_closed)
    notice_once("the program handles SIGSEGV itself, so the host's use of __device__ and "
                "__constant__ variables is not checked");
}

void host_copy_add(const void *owner, void *copy, const Object *variable) {
  HostCopy added = {(uint64_t)copy,     owner,
                    variable->name,     variable->size,
                    variable->declared, variable->kind == OBJECT_CONSTANT,
                    NEVER_CLOSED};
  bool may_close = copies.watching && has_own_pages(copy);
  pthread_mutex_lock(&copies.lock);
  if (hmgeti(copies.all, added.key) < 0) {
    if (may_close && !mprotect(copy, page_bytes_of(&added), PROT_NONE)) added.state = CLOSED;
    hmputs(copies.all, added);
  }
  pthread_mutex_unlock(&copies.lock);
}

void host_copies_remove(const void *owner) {
  pthread_mutex_lock(&copies.lock);
  for (size_t i = hmlenu(copies.all); i--;) {
    if (copies.all[i].owner != owner) continue;
    open_copy(&copies.all[i]);
    (void)hmdel(copies.all, copies.all[i].key);
  }
  pthread_mutex_unlock(&copies.lock);
}

const char *host_copy_name(uint64_t address) {
  const char *name = nullptr;
  pthread_mutex_lock(&copies.lock);
  for (size_t i = 0; i < hmlenu(copies.all); i++)
    if (address - copies.all[i].key < copies.all[i].size) name = copies.all[i].name;
  pthread_mutex_unlock(&copies.lock);
  return name;
}

static void warn_of_use(const HostCopy *copy) {
  HostStack stack;
  host_stack_capture(&stack);
  Finding finding = {
      .kind = FINDING_HOST_ACCESS,
      .warning = true,
      .location = host_stack_locate(&stack),
      .partner = copy->declared,
      .message = format_string("host code uses the %s variable %s, and so gets a copy of its own "
                               "that the device never sees",
                               copy->is_constant ? "__constant__" : "__device__", copy->name),
      .advice = "write it with cudaMemcpyToSymbol and read it with cudaMemcpyFromSymbol, or "
                "declare it __managed__"};
  if (copy->declared.file)
    finding_add_note(&finding, copy->declared, "%s is declared here", copy->name);
  finding_report(&finding);
}

bool host_copy_fault(uint64_t address) {
  HostCopy found = {};
  pthread_mutex_lock(&copies.lock);
  for (HostCopy *copy = copies.all; copy < copies.all + hmlenu(copies.all); copy++) {
    if (copy->state == NEVER_CLOSED || address - copy->key >= page_bytes_of(copy)) continue;
    found = *copy;
    open_copy(copy);
  }
  pthread_mutex_unlock(&copies.lock);
  if (found.state == CLOSED && address - found.key < found.size) warn_of_use(&found);
  // Another thread may have opened it meanwhile. A second fault is then the program's own.
  static thread_local uint64_t retried;
  if (found.state != OPENED) return found.state == CLOSED;
  bool is_first = retried != address;
  retried = address;
  return is_first;
}
