// Links relocatable device code. Each object that has some calls an undefined function,
// __cudaRegisterLinkedBinary_ID, with a callback that registers its kernels. This makes the object
// that defines those functions, over one module for all of them.
#include "frontend/build/build.h"

#include "frontend/build/embedded.h"
#include "interp/base/command.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const char register_prefix[] = "__cudaRegisterLinkedBinary__nv_";
// Before each name that an earlier device link has defined.
static const char linked_prefix[] = "cusim has linked ";

typedef struct Found {
  DeviceModule *modules; // stb_ds array
  CodeParts parts;       // that suit them all
  Words names, linked;
} Found;

static char *find_in(Bytes bytes, const char *from, const char *wanted) {
  return memmem(from, bytes.data + bytes.size - from, wanted, strlen(wanted));
}

static void collect_names(Bytes file, const char *prefix, Words *names) {
  for (const char *next = file.data; (next = find_in(file, next, prefix));) {
    next += strlen(prefix);
    const char *name = keep_bytes(next, strspn(next, "0123456789abcdef")).data;
    if (*name && !words_contain(*names, name)) words_add(names, name);
  }
}

static bool has_module(const Found *found, Bytes module) {
  for (ptrdiff_t i = 0; i < arrlen(found->modules); i++)
    if (found->modules[i].bytes.size == module.size &&
        !memcmp(found->modules[i].bytes.data, module.data, module.size))
      return true;
  return false;
}

static void collect_modules(Bytes file, const char *magic, Found *found) {
  EmbeddedHeader header;
  for (char *next = file.data; (next = embedded_find_next(file, next, magic, &header));) {
    Bytes module = {next, header.size};
    if (has_module(found, module)) continue;
    arrput(found->modules, (DeviceModule){.bytes = module});
    found->parts.chosen = MAX(found->parts.chosen, header.parts.chosen);
    found->parts.oldest = MAX(found->parts.oldest, header.parts.oldest);
  }
}

bool add_modules_in_file(DeviceModule **modules, DeviceModule file) {
  const char *data = file.bytes.data, *kind = gpu_code_kind(data);
  // cusim has the device's runtime built in.
  if (strstr(file.name, "libcudadevrt.a")) return true;
  if (!kind && !starts_with(data, "!<arch>") && !starts_with(data, "CUSIM")) {
    arrput(*modules, file);
    return true;
  }
  Found found = {.modules = *modules};
  collect_modules(file.bytes, MAGIC_RELOCATABLE, &found);
  collect_modules(file.bytes, MAGIC_PREPARED, &found);
  *modules = found.modules;
  return find_in(file.bytes, data, "CUSIM") ||
         fail("%s holds %s for a real GPU; " GPU_CODE_ADVICE " [unsupported]", file.name,
              kind ?: "machine code");
}

static void scan(const char *path, Found *found) {
  Bytes file = read_file(path);
  if (!file.data) return;
  collect_names(file, register_prefix, &found->names);
  collect_names(file, linked_prefix, &found->linked);
  collect_modules(file, MAGIC_RELOCATABLE, found);
}

static void scan_inputs(const Build *build, Words inputs, Found *found) {
  FOR_EACH_WORD (input, inputs) {
    if (*input != '-' && !strstr(basename(input), ".so")) scan(input, found);
    if (!starts_with(input, "-l")) continue;
    FOR_EACH_WORD (directory, build->flags.library_directories)
      if (!file_exists(text("%s/lib%s.so", directory, input + 2)))
        scan(text("%s/lib%s.a", directory, input + 2), found);
  }
}

static bool make_object(const Build *build, const Found *found, const char **object) {
  const char *code = cache_scratch_path(&build->cache, "device-code");
  const char *list = "";
  FOR_EACH_WORD (name, found->names) list = text("%sX(%s)", list, name);
  Bytes prepared;
  if (!link_modules(&build->preparation, (LinkGoal){}, found->modules, arrlen(found->modules),
                    &prepared) ||
      !write_file(code, with_header(MAGIC_PREPARED, found->parts, prepared)))
    return false;
  *object = cache_scratch_path(&build->cache, "device-link.o");
  Words command = {};
  words_add(&command, build->toolchain.clang, "-c", "-fPIC", "-w", "-x", "c",
            text("%s/cusim/device_link.h", toolchain_headers(&build->toolchain)),
            text("-DCUSIM_OBJECTS(X)=%s", list), text("-DCUSIM_CODE=\"%s\"", basename(code)), "-I",
            directory_of(code), "-o", *object);
  Outcome outcome = run_captured(command);
  fputs(outcome.output, stderr);
  return !outcome.status;
}

bool link_device_code(const Build *build, Words inputs, const char **object) {
  Found found = {};
  scan_inputs(build, inputs, &found);
  bool needed = false;
  FOR_EACH_WORD (name, found.names) needed = needed || !words_contain(found.linked, name);
  *object = nullptr;
  bool linked = !needed || !found.modules || make_object(build, &found, object);
  arrfree(found.modules);
  return linked;
}
