// What cusim-run does with device code alone: --emit-llvm, --emit-bytecode and --kernel.
#include "frontend/run/run.h"

#include "frontend/kernel/single_launch.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/status.h"
#include "interp/decode/module.h"

#include <errno.h>
#include <string.h>

static bool add_input(const Flags *flags, const Compiled *source, DeviceModule **modules) {
  bool is_source = flags_language_of(flags, source->source);
  if (is_source && !source->device.path) return true;
  Bytes bytes = read_file(is_source ? source->device.path : source->source);
  if (!bytes.data) return fail("cannot read %s: %s", source->source, strerror(errno));
  if (!is_source) return add_modules_in_file(modules, (DeviceModule){bytes, source->source, false});
  arrput(*modules, (DeviceModule){.bytes = bytes});
  return true;
}

static bool gather_module(const Build *build, const Compiled *sources, Bytes *module) {
  const Flags *flags = &build->flags;
  DeviceModule *modules = nullptr;
  bool gathered = true;
  for (size_t i = 0; gathered && i < flags->inputs.count; i++)
    gathered = add_input(flags, &sources[i], &modules);
  if (gathered && !modules) return fail("there is no main function, and no device code");
  if (flags->inputs.count == 1 && sources->device.path && !sources->relocatable && gathered &&
      !build->preparation.adds_counters)
    *module = modules->bytes;
  else if (gathered)
    gathered =
        link_modules(&build->preparation, link_goal(flags), modules, arrlenu(modules), module);
  arrfree(modules);
  return gathered;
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
  build->preparation.adds_counters = request->options.coverage_file;
  if (!gather_module(build, sources, &module)) return STATUS_CANNOT_RUN;
  build_close(build);
  if (request->emit_llvm) {
    const char *listing = list_module(module);
    return listing && fputs(listing, stdout) >= 0 ? 0 : STATUS_CANNOT_RUN;
  }
  if (request->emit_bytecode)
    return print_bytecode(&request->options, module, name) ? 0 : STATUS_CANNOT_RUN;
  return kernel_mode_run(&request->options, &request->kernel, flags_parts(&build->flags),
                         module.data, module.size, name);
}
