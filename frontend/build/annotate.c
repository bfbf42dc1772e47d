// Adds to a source's device code what clang cannot know of it: the attributes of
// interp/base/attributes.h. The result is a cache entry of its own, so that builds with and without
// --strict share clang's work.
#include "frontend/build/build.h"

#include "frontend/build/ptxas.h"
#include "frontend/clang/real_nvcc.h"
#include "frontend/prepare/steps.h"
#include "interp/base/attributes.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <string.h>

// A function that saves no registers makes no calls: nvcc has turned its recursion into a loop.
static const char *resources_of(const PtxasFunction *measured, bool is_relocatable) {
  if (!measured || (!measured->is_kernel && !measured->saves_registers)) return "";
  const char *own = text("%u %u", measured->frame_bytes, measured->registers);
  // Only the device link would know the shared memory of what a kernel calls.
  return !measured->is_kernel || is_relocatable ? own : text("%s %u", own, measured->shared_bytes);
}

// `report` is ptxas's, or null for the attribute that needs none.
static void add_attributes(const Build *build, LLVMModuleRef module, const char *report) {
  PtxasFunction *measured =
      report ? ptxas_read(read_file(report).data ?: "", flags_architecture_name(&build->flags))
             : nullptr;
  FOR_EACH_FUNCTION (function, module) {
    if (LLVMIsDeclaration(function)) continue;
    if (report)
      LLVMAddTargetDependentFunctionAttr(
          function, ATTRIBUTE_PTXAS,
          resources_of(ptxas_find(measured, name_of(function)), build->flags.relocatable));
    else
      LLVMAddTargetDependentFunctionAttr(function, ATTRIBUTE_OLDEST_TARGET,
                                         text("%u", flags_oldest_architecture(&build->flags)));
  }
  arrfree(measured);
}

static bool write_annotated(const Build *build, const char *from, const char *report,
                            const char *to) {
  Bytes bitcode = read_file(from);
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, from, false);
  LLVMModuleRef module;
  bool parsed = bitcode.data && !LLVMParseBitcodeInContext2(context, buffer, &module);
  if (parsed) add_attributes(build, module, report);
  bool written = parsed && !LLVMWriteBitcodeToFile(module, to) &&
                 write_file(to, with_origin_of(read_file(to), bitcode));
  LLVMContextDispose(context);
  LLVMDisposeMemoryBuffer(buffer);
  return written;
}

static const char *annotate(const Build *build, CacheEntry *device, const char *report) {
  Words identity = {};
  words_add(&identity, device->path, flags_architecture_name(&build->flags), report);
  CacheKey key = cache_key("annotated");
  cache_key_add_words(&key, identity);
  cache_key_add_tool(&build->cache, &key, "/proc/self/exe");
  CacheEntry entry;
  if (!cache_find(&build->cache, &key, &entry)) {
    const char *path = cache_scratch_path(&build->cache, "annotated.bc");
    if (!write_annotated(build, device->path, report, path))
      return text("cannot rewrite the device code in %s\n", build->cache.directory);
    entry = cache_store(&build->cache, &key, path, (Words){}, (Words){});
  }
  device->path = entry.path;
  return nullptr;
}

// Whether the user's own files may hold other code for another architecture.
static bool tests_architecture(const Build *build, Words inputs) {
  Words signs = split_at("_ARCH NV_IF_ NV_DISPATCH_ nv::target _CG_HAS_", " ");
  FOR_EACH_WORD (input, inputs) {
    if (is_under_any(input, build->preparation.system_directories)) continue;
    const char *contents = read_file(input).data ?: "";
    FOR_EACH_WORD (sign, signs)
      if (strstr(contents, sign)) return true;
  }
  return false;
}

const char *annotate_oldest_architecture(const Build *build, CacheEntry *device) {
  unsigned oldest = flags_oldest_architecture(&build->flags);
  if (oldest == flags_architecture(&build->flags) || tests_architecture(build, device->inputs))
    return nullptr;
  return annotate(build, device, nullptr);
}

const char *consult_nvcc(const Build *build, Pass pass, CacheEntry *device) {
  const char *recent_cccl = build->toolchain.recent_cccl;
  FOR_EACH_WORD (input, device->inputs)
    pass.recent_cccl |= recent_cccl && starts_with(input, text("%s/", recent_cccl));
  CacheEntry report;
  const char *errors = real_nvcc_compile(build->real_nvcc, &pass, &report);
  return errors || !device->path ? errors : annotate(build, device, report.path);
}
