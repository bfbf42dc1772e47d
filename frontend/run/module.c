// What cusim-run does with device code alone: --emit-llvm, --emit-bytecode and --kernel.
#include "frontend/run/run.h"

#include "frontend/kernel/single_launch.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/decode/module.h"

#include <errno.h>
#include <string.h>

static bool gather_module(const Build *build, const Compiled *sources, Bytes *module) {
  size_t count = build->flags.inputs.count, relocatable_count = 0;
  Bytes *whole = keep(allocate_zeroed(count, sizeof *whole));
  Bytes *relocatable = keep(allocate_zeroed(count, sizeof *relocatable));
  Words names = {};
  bool foreign = false;
  for (const Compiled *source = sources; source < sources + count; source++) {
    bool is_source = flags_language_of(&build->flags, source->source);
    if (is_source && !source->device.path) continue;
    foreign = foreign || !is_source;
    Bytes bytes = read_file(is_source ? source->device.path : source->source);
    if (!bytes.data) return fail("cannot read %s: %s", source->source, strerror(errno));
    if (source->relocatable) {
      relocatable[relocatable_count++] = bytes;
    } else {
      whole[names.count] = bytes;
      words_add(&names, source->source);
    }
  }
  if (relocatable_count) {
    if (!prepare_modules(&build->preparation, relocatable, relocatable_count, &whole[names.count]))
      return false;
    words_add(&names, "the linked device code");
  }
  if (!names.count) return fail("there is no main function, and no device code");
  *module = whole[0];
  return (names.count == 1 && !foreign) ||
         combine_modules(&build->preparation, whole, names.items, names.count, module);
}

static bool print_bytecode(const Options *options, Bytes bitcode, const char *name) {
  char *error = nullptr;
  Module *module =
      module_load(bitcode.data, bitcode.size, name, place_module_variable, nullptr, &error);
  if (!module) return fail("%s", (char *)keep(error));
  module_print_bytecode(module, options->reference ? DECODE_REFERENCE : 0, stdout);
  module_free(module);
  return true;
}

int run_module(Build *build, const Invocation *request, const Compiled *sources) {
  Bytes module;
  const char *name = sources->source;
  if (!gather_module(build, sources, &module)) return STATUS_CANNOT_RUN;
  build_close(build);
  if (request->emit_llvm) {
    const char *listing = list_module(module, name);
    return listing && fputs(listing, stdout) >= 0 ? 0 : STATUS_CANNOT_RUN;
  }
  if (request->emit_bytecode)
    return print_bytecode(&request->options, module, name) ? 0 : STATUS_CANNOT_RUN;
  return kernel_mode_run(&request->options, &request->kernel, flags_parts(&build->flags),
                         module.data, module.size, name);
}
