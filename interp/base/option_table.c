// Reads options of the form --name, --name=VALUE and --name VALUE, by a table.
#include "interp/base/option_table.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

int option_table_parse(OptionTable table, void *target, int count, char *const *words,
                       char **error) {
  size_t length = strcspn(words[0], "=");
  for (size_t row = 0; row < table.count; row++) {
    OptionSyntax option = table.rows[row];
    if (strlen(option.spelling) != length || strncmp(option.spelling, words[0], length) != 0)
      continue;
    const char *value = words[0][length] ? words[0] + length + 1 : nullptr;
    int taken = 1;
    if (!value && option.value == REQUIRED_VALUE) value = count > 1 ? words[taken++] : "";
    if (value && !*value)
      *error = format_string("%s takes %s", option.spelling, option.expected);
    else if ((value && option.value == NO_VALUE) || !table.apply(target, row, value))
      *error = format_string("%s takes %s, not '%s'", option.spelling, option.expected, value);
    else
      return taken;
    return -1;
  }
  return 0;
}
