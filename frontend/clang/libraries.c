// NVIDIA's libraries: their names, and what to say when a program needs one.
#include "frontend/clang/libraries.h"

#include "frontend/clang/pass.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

Words nvidia_libraries(void) {
  Words names = {};
#define LIBRARY(name) words_add(&names, name);
#include "frontend/clang/libraries.def"
  return names;
}

// They need NVIDIA's driver. A program that calls none of their functions runs without them.
bool is_nvidia_library(const char *word) {
  const char *name = basename(word);
  if (starts_with(word, "-l") && word[2] != ':')
    name = word + strlen("-l");
  else if (starts_with(word, "-l:lib"))
    name = word + strlen("-l:lib");
  else if (starts_with(name, "lib") && is_linker_input(name) && !ends_with(name, ".o"))
    name += strlen("lib");
  else
    return false;
  char *stem = keep_bytes(name, strcspn(name, ".")).data, *variant = strstr(stem, "_static");
  if (variant) *variant = 0;
  return words_contain(nvidia_libraries(), stem);
}

// Of NVIDIA's libraries whose functions do not all link, the one that has the symbol; else null.
static const char *library_of(const char *symbol) {
  static const char *const libraries[][2] = {{"cutensor", "cuTENSOR"},
                                             {"cupti", "CUPTI"},
                                             {"nppi", "NPP"},
                                             {"npps", "NPP"},
                                             {"npp", "NPP"},
                                             {"nvjpeg", "nvJPEG"},
                                             {"cuda", "the CUDA runtime API"},
                                             {"__cuda", "the CUDA runtime API"},
                                             {"cu", "the CUDA driver API"}};
  // Theirs have C linkage, so lld shows no parameters.
  for (size_t i = 0; i < COUNT_OF(libraries) && !strchr(symbol, '('); i++)
    if (starts_with(symbol, libraries[i][0]) &&
        isupper((unsigned char)symbol[strlen(libraries[i][0])]))
      return libraries[i][1];
  return nullptr;
}

// lld says "undefined symbol: NAME", then ">>> referenced by FILE:LINE (PATH:LINE)".
bool report_missing_functions(const char *printed) {
  static const char undefined[] = "undefined symbol: ", referenced[] = "\n>>> referenced by ";
  bool reported = false;
  for (const char *next = printed; (next = strstr(next, undefined));) {
    next += strlen(undefined);
    const char *symbol = keep_bytes(next, strcspn(next, "\n")).data, *library = library_of(symbol);
    if (!library) continue;
    const char *place = next + strlen(symbol);
    place = starts_with(place, referenced) ? place + strlen(referenced) : "cusim";
    size_t length = strcspn(place, "\n");
    const char *aside = memmem(place, length, " (", 2);
    fprintf(stderr, "%.*s: error: cusim lacks %s, of %s [unsupported]\n",
            (int)(aside ? (size_t)(aside - place) : length), place, symbol, library);
    reported = true;
  }
  // Thrust's types have its version in their names.
  if (strstr(printed, "thrust::THRUST_") && strstr(printed, undefined))
    fputs("cusim: note: if only some of these files are written for CCCL 2, compile them all with "
          "--cuda-version 12\n",
          stderr);
  return reported;
}

void report_missing_header(const char *printed) {
  const char *header = clang_missing_header(printed);
  if (!header || starts_with(header, "cuda")) return;
  Words libraries = nvidia_libraries();
  words_add(&libraries, "npp", "nvml");
  FOR_EACH_WORD (library, libraries) {
    if (!starts_with(header, library) || !strchr("._", header[strlen(library)])) continue;
    fail("%s is of NVIDIA's library %s, which cusim lacks [unsupported]", header, library);
    return;
  }
}
