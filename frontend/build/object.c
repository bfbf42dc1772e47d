// The two things that the frontend does to ELF objects: it puts device code in, and looks for main.
#include "frontend/build/build.h"

#include "frontend/build/embedded.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// These objects are clang's, and the cache has checked them.
typedef struct Sections {
  Elf64_Shdr *headers;
  size_t count;
  const char *names;
} Sections;

static Sections sections_of(Bytes object) {
  const Elf64_Ehdr *file = (Elf64_Ehdr *)object.data;
  Elf64_Shdr *headers = (Elf64_Shdr *)(object.data + file->e_shoff);
  // Numbers too large for the file's header are in the first section's.
  size_t names = file->e_shstrndx == SHN_XINDEX ? headers->sh_link : file->e_shstrndx;
  return (Sections){headers, file->e_shnum ? file->e_shnum : headers->sh_size,
                    object.data + headers[names].sh_offset};
}

static Bytes concatenate(Bytes first, size_t offset, Bytes second) {
  Bytes both = {keep(allocate_zeroed(offset + second.size + 1, 1)), offset + second.size};
  memcpy(both.data, first.data, first.size);
  memcpy(both.data + offset, second.data, second.size);
  return both;
}

Bytes with_header(const char *magic, CodeParts parts, Bytes bitcode) {
  EmbeddedHeader header = {.size = bitcode.size, .parts = parts};
  memcpy(header.magic, magic, sizeof header.magic);
  return concatenate((Bytes){(char *)&header, sizeof header}, sizeof header, bitcode);
}

// clang registers a file's kernels and variables in its last constructor, and nvcc in its first, so
// that static objects can use them. The prelude has an early constructor to change places with.
static void register_first(Bytes object, Sections sections) {
  Elf64_Rela *early = nullptr, *last = nullptr;
  for (size_t i = 0; i < sections.count; i++) {
    const Elf64_Shdr *section = &sections.headers[i];
    const char *name = sections.names + section->sh_name;
    if (section->sh_type != SHT_RELA || section->sh_flags & SHF_GROUP) continue;
    Elf64_Rela *end = (Elf64_Rela *)(object.data + section->sh_offset + section->sh_size);
    if (!strcmp(name, ".rela.init_array.100")) early = end - 1;
    if (!strcmp(name, ".rela.init_array")) last = end - 1;
  }
  if (!early || !last) return;
  Elf64_Rela idle = *early;
  *early = (Elf64_Rela){early->r_offset, last->r_info, last->r_addend};
  *last = (Elf64_Rela){last->r_offset, idle.r_info, idle.r_addend};
}

// Moves the one pointer to the device code, which is in clang's wrapper for it.
static void advance_code_pointer(Bytes object, Sections sections, size_t distance) {
  for (const Elf64_Shdr *next = sections.headers; next < sections.headers + sections.count; next++)
    if (!strcmp(sections.names + next->sh_name, ".rela.nvFatBinSegment"))
      ((Elf64_Rela *)(object.data + next->sh_offset))->r_addend += distance;
}

// The variables that this function refers to each get whole pages.
static void spread_variables_of(const Elf64_Sym *function, const Elf64_Sym *symbols, Bytes object,
                                Sections sections) {
  for (const Elf64_Shdr *list = sections.headers; list < sections.headers + sections.count;
       list++) {
    if (list->sh_type != SHT_RELA || list->sh_info != function->st_shndx) continue;
    const Elf64_Rela *uses = (Elf64_Rela *)(object.data + list->sh_offset);
    for (size_t i = 0; i < list->sh_size / sizeof *uses; i++) {
      size_t index = symbols[ELF64_R_SYM(uses[i].r_info)].st_shndx;
      if (uses[i].r_offset - function->st_value >= function->st_size || index >= SHN_LORESERVE)
        continue;
      Elf64_Shdr *section = &sections.headers[index];
      const char *name = sections.names + section->sh_name;
      if (!starts_with(name, ".bss.") || starts_with(name, ".bss.__cuda_")) continue;
      section->sh_addralign = MAX(section->sh_addralign, (size_t)getpagesize());
      section->sh_size = roundup(section->sh_size, (size_t)getpagesize());
    }
  }
}

// Null if the object does not define it. *symbols is the table that it is in.
static const Elf64_Sym *find_definition(Bytes object, Sections sections, const char *name,
                                        const Elf64_Sym **symbols) {
  for (size_t i = 0; i < sections.count; i++) {
    const Elf64_Shdr *table = &sections.headers[i];
    if (table->sh_type != SHT_SYMTAB) continue;
    *symbols = (Elf64_Sym *)(object.data + table->sh_offset);
    const char *names = object.data + sections.headers[table->sh_link].sh_offset;
    for (const Elf64_Sym *each = *symbols; each < *symbols + table->sh_size / sizeof *each; each++)
      if (each->st_shndx != SHN_UNDEF && !strcmp(names + each->st_name, name)) return each;
  }
  return nullptr;
}

// For interp/memory/host_copies.h. clang registers the copies in one of these two functions.
static void give_host_copies_own_pages(Bytes object, Sections sections) {
  static const char *const NAMES[] = {"__cuda_register_globals", "__cuda_module_ctor"};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    const Elf64_Sym *symbols, *function = find_definition(object, sections, NAMES[i], &symbols);
    if (function) spread_variables_of(function, symbols, object, sections);
  }
}

static size_t aligned(size_t size) { return (size + 15) & ~15UL; }

// The placeholder has a section to itself, so that section is pointed at bytes added to the file.
// The code follows the placeholder's place, since AddressSanitizer forbids reading the end of that.
bool write_object(const Build *build, const Compiled *compiled, const char *path) {
  Bytes object = read_file(compiled->host.path);
  Bytes bitcode = compiled->device.path ? read_file(compiled->device.path) : object;
  if (!object.data || !bitcode.data) return fail("cannot read from the cache: %s", strerror(errno));
  Sections sections = sections_of(object);
  const char *wanted = compiled->relocatable ? "__nv_relfatbin" : ".nv_fatbin";
  for (size_t i = 0; compiled->device.path && i < sections.count; i++) {
    Elf64_Shdr *section = &sections.headers[i];
    if (strcmp(sections.names + section->sh_name, wanted) != 0) continue;
    Bytes code = with_header(compiled->relocatable ? MAGIC_RELOCATABLE : MAGIC_PREPARED,
                             flags_parts(&build->flags), bitcode);
    register_first(object, sections);
    give_host_copies_own_pages(object, sections);
    size_t gap = aligned(section->sh_size);
    advance_code_pointer(object, sections, gap);
    section->sh_offset = aligned(object.size);
    section->sh_size = gap + code.size;
    return write_file(path, concatenate(object, section->sh_offset + gap, code));
  }
  return write_file(path, object);
}

bool object_defines(const char *path, const char *symbol) {
  Bytes object = read_file(path);
  const Elf64_Sym *symbols;
  return object.data && find_definition(object, sections_of(object), symbol, &symbols);
}
