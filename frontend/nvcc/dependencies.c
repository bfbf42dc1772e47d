// The rules for Make that -M and its kin ask for.
#include "frontend/nvcc/dependencies.h"

#include <stdio.h>
#include <string.h>

static void print_path(FILE *rule, const char *path) {
  for (; *path; path++) {
    if (*path == ' ' || *path == '#') fputc('\\', rule);
    if (*path == '$') fputc('$', rule);
    fputc(*path, rule);
  }
}

const char *dependency_rule(const Build *build, const Compiled *compiled, const char *target) {
  const Flags *flags = &build->flags;
  Words read = {}, headers = {};
  words_add_list(&read, compiled->host.inputs.items);
  words_add_list(&read, compiled->device.inputs.items);
  read = words_sorted(read);
  FOR_EACH_WORD (path, read) {
    bool is_system = is_under_any(path, build->preparation.system_directories) ||
                     is_under_any(path, flags->system_directories);
    if (strcmp(path, compiled->source) != 0 && !(is_system && flags->omit_system_dependencies))
      words_add(&headers, path);
  }

  char *result;
  size_t size;
  FILE *rule = open_memstream(&result, &size);
  print_path(rule, flags->dependency_target ? flags->dependency_target : target);
  fputs(" : ", rule);
  print_path(rule, compiled->source);
  FOR_EACH_WORD (path, headers) {
    fputs(" \\\n    ", rule);
    print_path(rule, path);
  }
  fputc('\n', rule);
  if (flags->phony_dependencies) {
    FOR_EACH_WORD (path, headers) {
      fputc('\n', rule);
      print_path(rule, path);
      fputs(":\n", rule);
    }
  }
  fclose(rule);
  return keep(result);
}
