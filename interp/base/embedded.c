// Tells NVIDIA's forms of device code from cusim's.
#include "interp/base/embedded.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

const char *gpu_code_kind(const char *data) {
  // A cubin, a fatbin, the wrapper round a fatbin, and LTO-IR.
  static const char *const MAGICS[] = {"\177ELF", "\x50\xed\x55\xba", "\xb1\x43\x62\x46",
                                       "\xed\x43\x4e\x7f"};
  for (size_t i = 0; i < COUNT_OF(MAGICS); i++)
    if (starts_with(data, MAGICS[i])) return "machine code";
  // A listing of IR opens with a comment of a kind that PTX lacks.
  return *data != ';' && strstr(data, ".version") && strstr(data, ".target") ? "PTX" : nullptr;
}

// All of them hold their sections as they are, so the magic finds the code in any.
char *embedded_find_next(Bytes file, const char *from, const char *magic, EmbeddedHeader *header) {
  const char *end = file.data + file.size;
  for (char *next; (next = memmem(from, (size_t)(end - from), magic, strlen(magic)));
       from = next + 1) {
    size_t room = (size_t)(end - next);
    if (room < sizeof *header) break;
    memcpy(header, next, sizeof *header);
    if (header->size <= room - sizeof *header && starts_with(next + sizeof *header, "BC"))
      return next + sizeof *header;
  }
  return nullptr;
}
