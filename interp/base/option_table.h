// Reads options of the form --name, --name=VALUE and --name VALUE, by a table.
#pragma once

#include <stddef.h>

typedef enum OptionValue { NO_VALUE, OPTIONAL_VALUE, REQUIRED_VALUE } OptionValue;

typedef struct OptionSyntax {
  const char *spelling;
  OptionValue value;    // an optional one can only follow an equals sign
  const char *expected; // what the value must be, for a message
} OptionSyntax;

typedef struct OptionTable {
  const OptionSyntax *rows;
  size_t count;
  // Returns false if the value is bad. It is null when there is none.
  bool (*apply)(void *target, size_t row, const char *value);
} OptionTable;

// Reads one option at words[0]. Returns how many words it took: 0 when the table has no such
// option, and -1 with *error set (the caller frees it) when it is malformed.
int option_table_parse(OptionTable table, void *target, int count, char *const *words,
                       char **error);
