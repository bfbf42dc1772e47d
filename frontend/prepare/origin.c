// Writes and reads the origin of a prepared module: see interp/base/origin.h.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/jit_request.h"
#include "interp/base/origin.h"

#include <llvm-c/blake3.h>
#include <string.h>

// The first option is the settings. The others are the folders of the libraries' headers.
static Bytes describe_origin(const Preparation *preparation, const DeviceModule *modules,
                             size_t count) {
  JitRequest request = {.job = "origin"};
  arrput(request.options, settings_text(preparation));
  FOR_EACH_WORD (folder, preparation->system_directories) arrput(request.options, folder);
  for (const DeviceModule *module = modules; module < modules + count; module++)
    arrput(request.files, ((JitFile){module->name ?: "", module->bytes, module->is_lazy}));
  Bytes written;
  FILE *memory = open_memstream(&written.data, &written.size);
  jit_request_write(&request, memory);
  fclose(memory);
  jit_request_free(&request);
  return written;
}

static void write_digest(Bytes prepared, Bytes request, OriginFooter *footer) {
  llvm_blake3_hasher hasher;
  uint8_t digest[sizeof footer->digest];
  llvm_blake3_hasher_init(&hasher);
  llvm_blake3_hasher_update(&hasher, prepared.data, prepared.size);
  llvm_blake3_hasher_update(&hasher, request.data, request.size);
  llvm_blake3_hasher_finalize(&hasher, digest, sizeof digest);
  for (size_t i = 0; i < sizeof digest; i++) footer->digest[i] = "0123456789abcdef"[digest[i] % 16];
}

static Bytes append_request(Bytes prepared, Bytes request) {
  // In LLVM's bitstream: two bits that open a block, eight for its kind, and four for the width of
  // its abbreviations. Its length in words follows.
  enum { OPEN_BLOCK = 1, UNKNOWN_KIND = 99, WIDTH = 2 };
  OriginFooter footer = {.prepared_size = prepared.size, .request_size = request.size};
  memcpy(footer.magic, ORIGIN_MAGIC, sizeof footer.magic);
  write_digest(prepared, request, &footer);
  size_t words = (request.size + sizeof footer + 3) / 4;
  uint32_t header[] = {OPEN_BLOCK | UNKNOWN_KIND << 2 | WIDTH << 10, words};
  static_assert(sizeof header == ORIGIN_HEADER_BYTES);
  Bytes whole = {.size = prepared.size + sizeof header + 4 * words};
  whole.data = keep(allocate_zeroed(whole.size + 1, 1));
  char *next = mempcpy(whole.data, prepared.data, prepared.size);
  memcpy(mempcpy(next, header, sizeof header), request.data, request.size);
  memcpy(whole.data + whole.size - sizeof footer, &footer, sizeof footer);
  return whole;
}

Bytes with_origin(Bytes prepared, const Preparation *preparation, const DeviceModule *modules,
                  size_t count) {
  Bytes request = describe_origin(preparation, modules, count);
  prepared = append_request(prepared, request);
  free(request.data);
  return prepared;
}

Bytes with_origin_of(Bytes rewritten, Bytes former) {
  Bytes request = find_origin(former).request;
  return request.data ? append_request(rewritten, request) : rewritten;
}

DeviceModule *read_origin(Bytes code, Preparation *preparation) {
  JitRequest request;
  DeviceModule *modules = nullptr;
  if (jit_request_read(find_origin(code).request, &request) && request.options) {
    apply_settings(request.options[0], (LinkGoal){}, preparation);
    preparation->system_directories = (Words){};
    for (ptrdiff_t i = 1; i < arrlen(request.options); i++)
      words_add(&preparation->system_directories, request.options[i]);
    for (const JitFile *file = request.files; file < request.files + arrlen(request.files); file++)
      arrput(modules,
             ((DeviceModule){file->contents, *file->name ? file->name : nullptr, file->is_lazy}));
  }
  jit_request_free(&request);
  return modules;
}
