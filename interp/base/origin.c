// Finds the origin at the end of prepared bitcode.
#include "interp/base/origin.h"

#include <string.h>

Origin find_origin(Bytes code) {
  OriginFooter footer;
  if (code.size < sizeof footer) return (Origin){.prepared = code};
  char *end = code.data + code.size - sizeof footer;
  memcpy(&footer, end, sizeof footer);
  size_t start = (size_t)footer.prepared_size + ORIGIN_HEADER_BYTES;
  if (memcmp(footer.magic, ORIGIN_MAGIC, sizeof footer.magic) != 0 ||
      start + footer.request_size > code.size - sizeof footer)
    return (Origin){.prepared = code};
  return (Origin){{code.data, footer.prepared_size},
                  {code.data + start, footer.request_size},
                  end + offsetof(OriginFooter, digest)};
}
