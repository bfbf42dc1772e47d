// Kernel mode: from the command line's kernel and arguments to a launch, and from its results to
// --print and --save.
#include "frontend/kernel/kernel_mode.h"

#include "frontend/kernel/choose.h"
#include "frontend/kernel/npy.h"
#include "frontend/kernel/signature.h"
#include "frontend/kernel/single_launch.h"
#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/debugger/debugger.h"
#include "interp/run/run.h"

#include <ctype.h>
#include <errno.h>

// A --print or a --save.
typedef struct Output {
  size_t argument;
  const char *path; // null for stdout
} Output;

// By its number or its parameter's name. Returns -1 if there is none.
static ptrdiff_t find_argument(const Kernel *kernel, const char *text, size_t length) {
  char *end;
  unsigned long number = strtoul(text, &end, 10);
  if (isdigit((unsigned char)*text) && end == text + length)
    return number < arrlenu(kernel->parameters) ? (ptrdiff_t)number : -1;
  for (ptrdiff_t i = 0; i < arrlen(kernel->parameters); i++) {
    const char *name = kernel->parameters[i].name;
    if (name && strlen(name) == length && !memcmp(name, text, length)) return i;
  }
  return -1;
}

static char *add_output(Output **outputs, const Kernel *kernel, const char *text, bool saves) {
  size_t length = saves ? strcspn(text, "=") : strlen(text);
  if (saves && (!text[length] || !text[length + 1]))
    return format_string("--save needs I=FILE.npy, not '%s'", text);
  ptrdiff_t index = find_argument(kernel, text, length);
  if (index < 0)
    return format_string("%s %s: %s has no such argument; its %td are numbered from 0",
                         saves ? "--save" : "--print", text, kernel->name,
                         arrlen(kernel->parameters));
  arrput(*outputs, ((Output){(size_t)index, saves ? text + length + 1 : nullptr}));
  return nullptr;
}

static char *read_outputs(const Kernel *kernel, const KernelOptions *options, Output **outputs) {
  char *error = nullptr;
  for (ptrdiff_t i = 0; !error && i < arrlen(options->prints); i++)
    error = add_output(outputs, kernel, options->prints[i], false);
  for (ptrdiff_t i = 0; !error && i < arrlen(options->saves); i++)
    error = add_output(outputs, kernel, options->saves[i], true);
  return error;
}

static char *write_output(Output output, const Buffer *buffer) {
  FILE *file = output.path ? fopen(output.path, "wbe") : stdout;
  if (file) {
    if (output.path)
      npy_write(file, buffer);
    else
      buffer_print(buffer, file);
    bool failed = ferror(file);
    if ((output.path ? fclose(file) : fflush(file)) == 0 && !failed) return nullptr;
  }
  return format_string("cannot write %s: %s", output.path ?: "to stdout", strerror(errno));
}

static char *read_arguments(const Kernel *kernel, const char *const *texts, Argument *arguments) {
  size_t count = arrlenu(kernel->parameters);
  char *error = nullptr;
  if (arrlenu(texts) != count) {
    char *signature = kernel_signature(kernel);
    error = format_string("%s takes %zu argument%s, but --arg gives %zu", signature, count,
                          count == 1 ? "" : "s", arrlenu(texts));
    free(signature);
  }
  for (size_t i = 0; !error && i < count; i++)
    error = argument_read(kernel, i, texts[i], &arguments[i]);
  return error;
}

static Dim3 size_or_one(Dim3 size) { return size.x ? size : (Dim3){1, 1, 1}; }

static char *run_kernel(Engine *engine, Kernel *kernel, const KernelOptions *options,
                        Fault *fault) {
  Launch launch = {.kernel = kernel,
                   .grid = size_or_one(options->grid),
                   .block = size_or_one(options->block),
                   .cluster = options->cluster,
                   .dynamic_shared_bytes = options->shared_bytes,
                   .cooperative = options->cooperative,
                   .warns_of_stack = run_options()->checks};
  Argument *arguments = allocate_zeroed(arrlenu(kernel->parameters), sizeof *arguments);
  Output *outputs = nullptr;
  char *error = read_arguments(kernel, options->arguments, arguments);
  if (!error) error = read_outputs(kernel, options, &outputs);
  if (!error) error = single_launch_check(&launch);
  if (!error) error = single_launch_run(engine, &launch, arguments);
  // As on a GPU, a launch that failed has no results.
  *fault = launch.fault;
  for (ptrdiff_t i = 0; !error && !*fault && i < arrlen(outputs); i++)
    error = write_output(outputs[i], &arguments[outputs[i].argument].buffer);
  for (ptrdiff_t i = 0; i < arrlen(kernel->parameters); i++) free(arguments[i].buffer.bytes);
  free(arguments);
  arrfree(outputs);
  return error;
}

// A file of IR has an architecture of its own, whatever the compiler's options are.
static char *choose_part(const Module *module, CodeParts parts) {
  unsigned own = module_architecture(module), given = run_options()->capability;
  if (own > parts.chosen) parts = parts_of_architecture(own);
  device_part_choose(given ?: parts.chosen);
  if (!given || parts.oldest <= given) return nullptr;
  return format_string("code for sm_%u cannot run with --capability " CAPABILITY_FORMAT,
                       parts.oldest, CAPABILITY_FIELDS(given));
}

int kernel_mode_run(const Options *options, const KernelOptions *kernel_options, CodeParts parts,
                    const void *module, size_t module_size, const char *name) {
  char *error = nullptr;
  Engine *engine = run_start(options, (EngineClient){}, &error);
  Module *loaded =
      engine ? module_load(module, module_size, name, place_module_variable, nullptr, &error)
             : nullptr;
  if (loaded) module_review(loaded, options);
  Kernel *kernel = loaded ? choose_kernel(loaded, kernel_options->kernel, name) : nullptr;
  Fault fault = FAULT_NONE;
  if (kernel) debugger_open_for_code((Bytes){(char *)module, module_size});
  if (kernel)
    error = choose_part(loaded, parts) ?: run_kernel(engine, kernel, kernel_options, &fault);
  if (error) fprintf(stderr, "cusim-run: error: %s\n", error);
  bool ran = kernel && !error;
  free(error);
  int status = engine ? run_finish(!ran ? STATUS_CANNOT_RUN : fault != FAULT_NONE) : 0;
  if (loaded) module_free(loaded);
  return ran ? status : STATUS_CANNOT_RUN;
}
