// Sends the calls of a loaded library's functions to another library's.
//
// A Python package may hold NVIDIA's runtime, linked statically. No dynamic symbol then lets cusim
// stand in for it, but the file's own symbol table still says where each function starts. A jump is
// written there, in this process's memory alone, as a debugger writes a breakpoint.
#include "interp/base/text.h"
#include "runtime/device/own_library.h"

#include <cusim.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Instructions that go to the address that follows them.
#if defined(__x86_64__)
static const uint8_t JUMP[] = {0xff, 0x25, 0, 0, 0, 0}; // jmp *0(%rip)
#elif defined(__aarch64__)
static const uint32_t JUMP[] = {0x58000050, 0xd61f0200}; // ldr x16, .+8; br x16
#endif

static bool write_jump(char *from, const void *to) {
  char *page = from - (uintptr_t)from % getpagesize(), *end = from + sizeof JUMP + sizeof to;
  // Another thread may be running other code of that page.
  if (mprotect(page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC)) return false;
  memcpy(from, JUMP, sizeof JUMP);
  memcpy(from + sizeof JUMP, &to, sizeof to);
  __builtin___clear_cache(from, end);
  return !mprotect(page, end - page, PROT_READ | PROT_EXEC);
}

// dlsym alone would also search the libraries that this one depends on.
static void *defined_in(struct link_map *library, const char *name) {
  void *address = dlsym(library, name), *owner = nullptr;
  if (address) dladdr1(address, &(Dl_info){}, &owner, RTLD_DL_LINKMAP);
  return owner == library ? address : nullptr;
}

static bool holds(Bytes file, uint64_t offset, uint64_t size) {
  return offset <= file.size && size <= file.size - offset;
}

static const char *redirect(Bytes file, const struct link_map *from, struct link_map *to) {
  const Elf64_Ehdr *header = (Elf64_Ehdr *)file.data;
  if (!holds(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) return "it is damaged";
  const Elf64_Shdr *sections = (Elf64_Shdr *)(file.data + header->e_shoff), *table = nullptr;
  for (size_t i = 0; i < header->e_shnum; i++)
    if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
      table = &sections[i];
  if (!table) return "it has been stripped of its symbols";
  const Elf64_Shdr *names = &sections[table->sh_link];
  if (!holds(file, table->sh_offset, table->sh_size) ||
      !holds(file, names->sh_offset, names->sh_size))
    return "it is damaged";
  const Elf64_Sym *symbols = (Elf64_Sym *)(file.data + table->sh_offset);
  size_t redirected = 0;
  for (const Elf64_Sym *next = symbols; next < symbols + table->sh_size / sizeof *next; next++) {
    if (ELF64_ST_TYPE(next->st_info) != STT_FUNC || next->st_shndx == SHN_UNDEF ||
        next->st_name >= names->sh_size)
      continue;
    const char *name = file.data + names->sh_offset + next->st_name;
    const void *replacement = defined_in(to, name);
    // One with no room for a jump only leads to another.
    if (!replacement || next->st_size < sizeof JUMP + sizeof replacement) continue;
    if (!write_jump((char *)from->l_addr + next->st_value, replacement))
      return text("the system does not let its code be changed: %s", strerror(errno));
    redirected++;
  }
  return redirected ? nullptr : "it names none of the functions";
}

[[gnu::visibility("default")]] const char *cusimRedirectFunctions(const char *library,
                                                                  const char *replacement) {
  // With glibc, a handle is the library's entry in the loader's list. Neither is ever closed.
  struct link_map *from = dlopen(library, RTLD_LAZY);
  struct link_map *to = from ? dlopen(replacement ?: own_library_path(), RTLD_LAZY) : nullptr;
  if (!to) return text("%s", dlerror());
  int descriptor = open(library, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return "it cannot be opened";
  struct stat status = {};
  fstat(descriptor, &status);
  Bytes file = {mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0),
                status.st_size};
  close(descriptor);
  if (file.data == MAP_FAILED) return "it cannot be read";
  const char *error = redirect(file, from, to);
  munmap(file.data, file.size);
  dlerror(); // the program must not find an error of ours there
  return error;
}
