// Turns what clang has made of NVRTC's program into an image. That gains the text of the sources,
// for findings to quote, and a closing line with the symbol of each name expression.
#include "frontend/jit/nvrtc.h"

#include "frontend/prepare/steps.h"
#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/files.h"
#include "interp/report/memory_source.h"

#include <llvm-c/BitReader.h>
#include <string.h>

static void embed_source(const Unit *unit, const MemoryFile *file) {
  LLVMMetadataRef fields[] = {metadata_text(unit, file->debug_path),
                              metadata_text(unit, file->contents.data)};
  LLVMMetadataRef node = LLVMMDNodeInContext2(unit->context, fields, COUNT_OF(fields));
  LLVMAddNamedMetadataOperand(unit->module, MEMORY_SOURCES_MARK,
                              LLVMMetadataAsValue(unit->context, node));
}

// Deletes the variable that holds the expression's value. Returns the symbol that it pointed to, or
// null if that is neither a kernel nor a variable.
static const char *take_lowered_name(const Unit *unit, size_t index) {
  LLVMValueRef holder = LLVMGetNamedGlobal(unit->module, text(NAME_VARIABLE "%zu", index));
  LLVMValueRef value = holder ? LLVMGetInitializer(holder) : nullptr;
  while (value && LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast)
    value = LLVMGetOperand(value, 0);
  if (!value || !(LLVMIsAGlobalVariable(value) || (LLVMIsAFunction(value) && is_kernel(value))))
    return nullptr;
  const char *name = text("%s", name_of(value));
  LLVMReplaceAllUsesWith(holder, LLVMGetPoison(LLVMTypeOf(holder)));
  LLVMDeleteGlobal(holder);
  return name;
}

static const char *finish(const Unit *unit, const Program *program, Bytes bitcode) {
  // A header that gave no code is not named in the bitcode.
  for (const MemoryFile *file = program->files; file < program->files + arrlen(program->files);
       file++)
    if ((file == program->files || file[-1].debug_path != file->debug_path) &&
        memmem(bitcode.data, bitcode.size, file->debug_path, strlen(file->debug_path)))
      embed_source(unit, file);
  Words names = {};
  for (size_t i = 0; i < program->name_expressions.count; i++) {
    const char *name = take_lowered_name(unit, i);
    if (!name) {
      fprintf(stderr,
              NAME_FILE "(%zu): error: the name expression \"%s\" is not the address of a "
                        "__global__ function, or of a __device__ or __constant__ variable\n",
              i + 1, program->name_expressions.items[i]);
      return nullptr;
    }
    words_add(&names, name);
  }
  char *listing = LLVMPrintModuleToString(unit->module);
  Bytes image;
  FILE *stream = open_memstream(&image.data, &image.size);
  fprintf(stream, IMAGE_HEADING "%s", listing);
  FOR_EACH_WORD (name, names) fprintf(stream, LOWERED_NAME_LINE "%s\n", name);
  fclose(stream);
  LLVMDisposeMessage(listing);
  return keep(image.data);
}

const char *make_image(const Build *build, const Program *program, const Compiled *compiled) {
  Bytes bitcode = read_file(compiled->device.path);
  Preparation preparation = build->preparation;
  preparation.adds_counters = program->adds_counters;
  if ((compiled->relocatable || program->adds_counters) &&
      !link_modules(&preparation, (LinkGoal){.stays_relocatable = compiled->relocatable},
                    &(DeviceModule){.bytes = bitcode}, 1, &bitcode))
    return nullptr;
  Unit unit = {.context = LLVMContextCreate()};
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false);
  bool parsed = bitcode.data && !LLVMParseBitcodeInContext2(unit.context, buffer, &unit.module);
  const char *image = parsed ? finish(&unit, program, bitcode) : nullptr;
  if (!parsed) fail("cannot read %s", compiled->device.path);
  LLVMContextDispose(unit.context);
  LLVMDisposeMemoryBuffer(buffer);
  return image;
}
