// Reading numbers from the words of a command line.
#include "interp/base/numbers.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

bool parse_bounded(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
  if (!isdigit((unsigned char)*text)) return false;
  char *end;
  errno = 0;
  *value = strtoull(text, &end, text[0] == '0' && text[1] == 'x' ? 16 : 10);
  return !errno && !*end && *value >= least && *value <= most;
}

bool parse_unsigned(const char *text, unsigned least, unsigned most, unsigned *value) {
  uint64_t wide;
  if (!parse_bounded(text, least, most, &wide)) return false;
  *value = wide;
  return true;
}

bool parse_dim3(const char *text, uint32_t least, Dim3 *value) {
  *value = (Dim3){least, least, least};
  uint32_t *parts[] = {&value->x, &value->y, &value->z};
  char *copy = format_string("%s", text), *rest = copy;
  bool valid = true;
  for (size_t i = 0; rest && valid; i++)
    valid = i < COUNT_OF(parts) && parse_unsigned(strsep(&rest, ","), least, UINT32_MAX, parts[i]);
  free(copy);
  return valid;
}
