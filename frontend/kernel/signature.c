// What is known of a kernel's parameters in the source's own terms. IR types say neither what a
// pointer points to nor whether an integer has a sign, but a C++ linkage name does.
#include "frontend/kernel/signature.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

static const struct {
  const char *source, *element;
} SOURCE_TYPES[] = {
    {"signed char", "i8"},    {"unsigned char", "u8"},   {"char", "i8"},
    {"short", "i16"},         {"unsigned short", "u16"}, {"int", "i32"},
    {"unsigned int", "u32"},  {"long", "i64"},           {"long long", "i64"},
    {"unsigned long", "u64"}, {"float", "f32"},          {"unsigned long long", "u64"},
    {"double", "f64"},        {"__half", "f16"},         {"__nv_bfloat16", "bf16"},
    {"bool", "bool"},
};

// As the demangler spells it, such as "float const*". Null if it does not say.
static char *source_type(const Kernel *kernel, size_t index) {
  char *whole = demangle_name(kernel->linkage_name, true), *type = nullptr;
  size_t length = strlen(whole), remaining = arrlenu(kernel->parameters);
  char *end = length && whole[length - 1] == ')' ? whole + length - 1 : whole;
  int depth = 0;
  for (char *at = end; at > whole && depth >= 0;) {
    at--;
    depth += !!strchr(")>]}", *at) - !!strchr("(<[{", *at);
    if (depth > 0 || (!depth && *at != ',')) continue;
    const char *start = at + 1 + (at[1] == ' ');
    if (--remaining == index) type = copy_string(start, (size_t)(end - start));
    end = at;
  }
  free(whole);
  if (!remaining) return type;
  free(type);
  return nullptr;
}

static bool remove_suffix(char *text, const char *suffix) {
  size_t length = strlen(text), cut = strlen(suffix);
  if (length < cut || strcmp(text + length - cut, suffix) != 0) return false;
  text[length - cut] = 0;
  return true;
}

const ElementType *parameter_element_type(const Kernel *kernel, size_t index) {
  const ElementType *element = nullptr;
  char *type = source_type(kernel, index);
  if (!type) return nullptr;
  remove_suffix(type, "*");
  remove_suffix(type, " volatile");
  remove_suffix(type, " const");
  for (size_t i = 0; i < COUNT_OF(SOURCE_TYPES); i++)
    if (!strcmp(type, SOURCE_TYPES[i].source))
      element = element_type_named(SOURCE_TYPES[i].element);
  free(type);
  return element;
}

static char *ir_type(const Parameter *parameter) {
  const ElementType *element = element_type_of_value(parameter->type);
  if (element) return format_string("%s", element->name);
  if (parameter->type == VALUE_POINTER) return format_string("pointer");
  return format_string("%u-byte structure", parameter->size);
}

char *parameter_text(const Kernel *kernel, size_t index) {
  const Parameter *parameter = &kernel->parameters[index];
  char *type = source_type(kernel, index) ?: ir_type(parameter);
  bool pointer = remove_suffix(type, "*"),
       constant = !strchr(type, '*') && remove_suffix(type, " const");
  char *text = format_string("%s%s%s%s", constant ? "const " : "", type,
                             pointer           ? " *"
                             : parameter->name ? " "
                                               : "",
                             parameter->name ?: "");
  free(type);
  return text;
}

char *kernel_signature(const Kernel *kernel) {
  char *list = format_string("%s", "");
  for (size_t i = 0; i < arrlenu(kernel->parameters); i++) {
    char *parameter = parameter_text(kernel, i);
    char *longer = format_string("%s%s%s", list, i ? ", " : "", parameter);
    free(parameter);
    free(list);
    list = longer;
  }
  char *signature = format_string("%s(%s)", kernel->name, list);
  free(list);
  return signature;
}
