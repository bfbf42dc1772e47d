// Finds the kernel that --kernel names, or lists the kernels, each with a command to edit.
#include "frontend/kernel/choose.h"

#include "frontend/kernel/signature.h"
#include "interp/base/containers.h"
#include "interp/base/words.h"

enum { EXAMPLE_LENGTH = 32 };

static bool is_named_exactly(const Kernel *kernel, const char *name) {
  return !strcmp(kernel->name, name) || !strcmp(kernel->linkage_name, name);
}

static bool is_named_loosely(const Kernel *kernel, const char *name) {
  for (const char *at = kernel->name; at && at < strchrnul(kernel->name, '<');) {
    size_t length = strlen(name);
    if (!strncmp(at, name, length) && (!at[length] || at[length] == '<')) return true;
    at = strstr(at, "::");
    if (at) at += 2;
  }
  return false;
}

static Kernel **kernels_where(Module *module, bool (*is_named)(const Kernel *, const char *),
                              const char *name) {
  Kernel **kernels = nullptr;
  for (size_t i = 0; i < module_kernel_count(module); i++)
    if (!is_named || is_named(module_kernel_at(module, i), name))
      arrput(kernels, module_kernel_at(module, i));
  return kernels;
}

static bool may_be_written(const Kernel *kernel, size_t index) {
  char *text = parameter_text(kernel, index);
  bool written = kernel->parameters[index].type == VALUE_POINTER && strncmp(text, "const ", 6) != 0;
  free(text);
  return written;
}

static void print_example_argument(const Kernel *kernel, size_t index) {
  const Parameter *parameter = &kernel->parameters[index];
  const ElementType *element = parameter_element_type(kernel, index);
  if (parameter->type == VALUE_POINTER)
    fprintf(stderr, " --arg '%s[%d]=iota'", element ? element->name : "f32", EXAMPLE_LENGTH);
  else if (parameter->type == VALUE_BYTES && !element)
    fprintf(stderr, " --arg 'u8[%u]'", parameter->size);
  else if (parameter->type == VALUE_INT32 || parameter->type == VALUE_INT64)
    fprintf(stderr, " --arg %d", EXAMPLE_LENGTH);
  else
    fputs(" --arg 1", stderr);
}

static void print_kernel(Module *module, const Kernel *kernel, const char *file) {
  char *signature = kernel_signature(kernel);
  Kernel **overloads = kernels_where(module, is_named_exactly, kernel->name);
  Words command = {};
  words_add(&command, "cusim-run", file, "--kernel",
            arrlen(overloads) > 1 ? kernel->linkage_name : kernel->name);
  fprintf(stderr, "  %s\n    %s", signature, join_quoted(command));
  arrfree(overloads);
  free(signature);
  fprintf(stderr, " --grid 1 --block %d", EXAMPLE_LENGTH);
  for (size_t i = 0; i < arrlenu(kernel->parameters); i++) print_example_argument(kernel, i);
  for (size_t i = 0; i < arrlenu(kernel->parameters); i++)
    if (may_be_written(kernel, i)) fprintf(stderr, " --print %zu", i);
  fputc('\n', stderr);
}

static void explain_failure(Module *module, const char *name, const char *file, bool ambiguous) {
  fputs("cusim-run: error: ", stderr);
  if (!module_kernel_count(module))
    fprintf(stderr,
            "%s has %sno kernels; a template must be instantiated, as in "
            "`template __global__ void scale<float>(float *);`\n",
            file, name ? "" : "no main and ");
  else if (!name)
    fprintf(stderr, "%s has no main; choose one of its kernels:\n", file);
  else if (ambiguous)
    fprintf(stderr, "%s has several kernels named '%s':\n", file, name);
  else
    fprintf(stderr, "%s has no kernel named '%s'; it has:\n", file, name);
}

Kernel *choose_kernel(Module *module, const char *name, const char *file) {
  Kernel **kernels = nullptr;
  if (name)
    kernels = kernels_where(module, is_named_exactly, name)
                  ?: kernels_where(module, is_named_loosely, name);
  Kernel *chosen = arrlen(kernels) == 1 ? kernels[0] : nullptr;
  if (!chosen) {
    explain_failure(module, name, file, kernels);
    if (!kernels) kernels = kernels_where(module, nullptr, nullptr);
    for (ptrdiff_t i = 0; i < arrlen(kernels); i++) print_kernel(module, kernels[i], file);
  }
  arrfree(kernels);
  return chosen;
}
