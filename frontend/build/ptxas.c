// Reads ptxas's statistics, which have this form:
//
//     ptxas info    : Compiling entry function '_Z5startPi' for 'sm_80'
//     ptxas info    : Function properties for _Z5startPi
//         40 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//     ptxas info    : Used 24 registers, used 0 barriers, 400 bytes smem, 364 bytes cmem[0]
//     ptxas info    : Function properties for _Z7descendi
//         72 bytes stack frame, 20 bytes spill stores, 20 bytes spill loads
//
// The two compilers mangle some names differently, so functions are matched by readable ones.
#include "frontend/build/ptxas.h"

#include "interp/base/containers.h"
#include "interp/report/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *after(const char *line, const char *words) {
  const char *found = strstr(line, words);
  return found ? found + strlen(words) : nullptr;
}

// 0 if the line lacks the words.
static unsigned number_before(const char *line, const char *words) {
  const char *start = strstr(line, words);
  if (!start) return 0;
  while (start > line && isdigit((unsigned char)start[-1])) start--;
  return strtoul(start, nullptr, 10);
}

// Removes each run of these characters that begins with the prefix.
static void remove_runs(char *name, const char *prefix, const char *characters) {
  for (char *start; (start = strstr(name, prefix));) {
    const char *end = start + strlen(prefix);
    end += strspn(end, characters);
    memmove(start, end, strlen(end) + 1);
  }
}

// In relocatable code, nvcc puts __nv_static_LENGTH_FILE_ before a static kernel's name, and clang
// puts __intern__FILE after it.
static const char *without_file(const char *linkage_name) {
  if (starts_with(linkage_name, "__nv_static_")) {
    char *end;
    size_t length = strtoul(after(linkage_name, "__nv_static_"), &end, 10) + strlen("__");
    if (length < strlen(end)) return end + length;
  }
  const char *suffix = strstr(linkage_name, "__intern__");
  return suffix ? keep_bytes(linkage_name, suffix - linkage_name).data : linkage_name;
}

static const char *comparable_name(const char *linkage_name, bool with_parameters) {
  char *name = keep(demangle_name(without_file(linkage_name), with_parameters));
  // nvcc puts a static function in a namespace that is named after its file.
  for (char *start, *end; (start = strstr(name, "_INTERNAL_")) && (end = strstr(start, "::"));)
    memmove(start, end + strlen("::"), strlen(end + strlen("::")) + 1);
  // CUB's and Thrust's namespaces list all architectures, of which clang is told only one.
  remove_runs(name, "_SM_", "0123456789_");
  return name;
}

PtxasFunction *ptxas_read(const char *printed, const char *architecture) {
  PtxasFunction *functions = nullptr;
  Words lines = split_at(printed, "\n");
  // In relocatable code, functions may come before the first kernel says what they are for.
  size_t first_of_run = 0;
  bool is_wanted = true, is_kernel = false;
  FOR_EACH_WORD (line, lines) {
    const char *name = after(line, "Function properties for ");
    if (strstr(line, " bytes gmem")) {
      first_of_run = arrlenu(functions);
      is_wanted = true;
    } else if (strstr(line, "Compiling entry function")) {
      is_wanted = is_kernel = ends_with(line, text("'sm_%s'", architecture));
      if (!is_wanted && functions) arrsetlen(functions, first_of_run);
    } else if (is_wanted && name) {
      arrput(functions, ((PtxasFunction){comparable_name(name, true), comparable_name(name, false),
                                         .is_kernel = is_kernel}));
      is_kernel = false;
    } else if (is_wanted && arrlen(functions) && strstr(line, " bytes stack frame")) {
      arrlast(functions).frame_bytes = number_before(line, " bytes stack frame");
      arrlast(functions).saves_registers = number_before(line, " bytes spill stores");
    } else if (is_wanted && arrlen(functions) && strstr(line, ": Used ")) {
      arrlast(functions).registers = number_before(line, " registers");
      arrlast(functions).shared_bytes = number_before(line, " bytes smem");
    }
  }
  return functions;
}

// The parameters of a template may be spelled differently, so a name without them will do if it
// has no overloads.
const PtxasFunction *ptxas_find(const PtxasFunction *functions, const char *linkage_name) {
  const char *signature = comparable_name(linkage_name, true);
  const char *name = comparable_name(linkage_name, false);
  const PtxasFunction *namesake = nullptr;
  bool is_overloaded = false;
  for (ptrdiff_t i = 0; i < arrlen(functions); i++) {
    if (strcmp(functions[i].name, name) != 0) continue;
    if (!strcmp(functions[i].signature, signature)) return &functions[i];
    is_overloaded |= namesake && strcmp(namesake->signature, functions[i].signature) != 0;
    namesake = &functions[i];
  }
  return namesake && namesake->is_kernel && !is_overloaded ? namesake : nullptr;
}
