// Reads compute-sanitizer's options, as NVIDIA spells them.
#include "frontend/run/sanitizer.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/report/notice.h"

#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef enum Action {
#define ACTS(name, spelling, values) name,
#define MET(spelling, values)
#define REFUSED(spelling)
#include "frontend/run/sanitizer_options.def"
  NOTHING,
  REFUSAL
} Action;

static const char ANY[] = "a value", SWITCH[] = "yes|no", UNMET_SWITCH[] = "no";

typedef struct Option {
  const char *spelling, *values;
  Action action;
} Option;

static const Option OPTIONS[] = {
#define ACTS(name, spelling, values) {spelling, values, name},
#define MET(spelling, values) {spelling, values, NOTHING},
#define REFUSED(spelling) {spelling, SWITCH, REFUSAL},
#include "frontend/run/sanitizer_options.def"
    {"-h", SWITCH, HELP}, {"-v", SWITCH, VERSION}, {"-q", SWITCH, QUIET}};

// A name may be cut short, as long as only one option starts so.
static const Option *find_option(const char *name) {
  const Option *longer = nullptr;
  size_t count = 0;
  for (const Option *option = OPTIONS; option < OPTIONS + COUNT_OF(OPTIONS); option++) {
    if (!strcmp(option->spelling, name)) return option;
    if (!starts_with(option->spelling, name)) continue;
    longer = option;
    count++;
  }
  return count == 1 ? longer : nullptr;
}

static int position_among(const char *values, const char *value) {
  Words list = split_at(values, "|");
  for (size_t i = 0; i < list.count; i++)
    if (!strcmp(list.items[i], value)) return (int)i;
  return -1;
}

static const char *as_literal_pattern(const char *name) {
  const char *pattern = "";
  for (; *name; name++)
    pattern = text("%s%s%c", pattern, strchr(".[\\()*+?{|^$", *name) ? "\\" : "", *name);
  return pattern;
}

// Reads KEY=VALUE,KEY=VALUE. A regular expression may hold commas, so it takes all the rest.
static bool add_filter(SanitizerRequest *request, char sign, const char *given) {
  for (char *rest = (char *)text("%s", given); rest;) {
    const char *key = strsep(&rest, "="), *pattern;
    const char *value = strsep(&rest, strcmp(key, "regex") != 0 ? "," : "");
    if (!value || !*value) return false;
    if (!strcmp(key, "regex"))
      pattern = value;
    else if (position_among("kns|kernel_substring", key) >= 0)
      pattern = as_literal_pattern(value);
    else if (position_among("kne|kernel_name", key) >= 0)
      pattern = text("^%s$", as_literal_pattern(value));
    else
      return false;
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED)) return false;
    regfree(&expression);
    words_add(&request->filter, text("%c%s", sign, pattern));
  }
  return true;
}

// Replaces %p, %q{VARIABLE} and %%. Null after any other percent sign.
static const char *log_path(const char *pattern) {
  const char *at = strchr(pattern, '%'), *part, *rest;
  if (!at) return pattern;
  if (at[1] == 'p' || at[1] == '%') {
    part = at[1] == 'p' ? text("%d", getpid()) : "%";
    rest = at + 1;
  } else if (starts_with(at, "%q{") && (rest = strchr(at, '}'))) {
    part = getenv(keep_bytes(at + 3, rest - at - 3).data) ?: "";
  } else {
    return nullptr;
  }
  rest = log_path(rest + 1);
  return rest ? text("%.*s%s%s", (int)(at - pattern), pattern, part, rest) : nullptr;
}

// `choice` is the value's position among the option's.
static bool apply(SanitizerRequest *request, Action action, const char *value, int choice) {
  switch (action) {
  case HELP: request->wants_help = true; break;
  case VERSION: request->wants_version = true; break;
  case TOOL: request->tool = choice; break;
  case LEAK_CHECK: request->checks_leaks = choice; break;
  case ERROR_EXITCODE: {
    bool is_negative = *value == '-';
    if (!parse_unsigned(value + is_negative, 0, INT_MAX, &request->error_exitcode)) return false;
    if (is_negative) request->error_exitcode = -request->error_exitcode % 256;
    break;
  }
  case LOG_FILE: return (request->log_file = log_path(value));
  case KERNEL_NAME:
  case KERNEL_REGEX: return add_filter(request, '+', value);
  case KERNEL_NAME_EXCLUDE:
  case KERNEL_REGEX_EXCLUDE: return add_filter(request, '-', value);
  case CHECK_EXIT_CODE: request->checks_exit_code = choice; break;
  case REQUIRE_CUDA_INIT: request->requires_cuda = choice; break;
  case REPORT_API_ERRORS: request->reports_api_errors = choice; break;
  case DESTROY_ON_DEVICE_ERROR: request->keeps_going = choice; break;
  case PREFIX: request->prefix = value; break;
  case PRINT_LEVEL: request->hides_warnings = position_among("error|fatal", value) >= 0; break;
  case PRINT_LIMIT: return parse_unsigned(value, 0, UINT_MAX, &request->print_limit);
  case QUIET: request->is_quiet = !strcmp(value, "yes"); break;
  case NOTHING:
  case REFUSAL: break;
  }
  return true;
}

// Reads the option at **words, and moves past it.
static bool parse_option(SanitizerRequest *request, char ***words) {
  char *rest = (char *)text("%s", *(*words)++);
  const char *name = strsep(&rest, "="), *value = rest;
  const Option *option = find_option(name);
  if (!option) return fail("cusim's compute-sanitizer has no option %s [unsupported]", name);
  if (option->action == REFUSAL)
    return fail("cusim's compute-sanitizer lacks %s [unsupported]; for a report that programs can "
                "read, use cusim-run --report",
                option->spelling);
  // Earlier versions took "yes" or "no" after a switch.
  bool is_switch = option->values == SWITCH || option->values == UNMET_SWITCH;
  if (!value && **words && (!is_switch || position_among(SWITCH, **words) >= 0))
    value = *(*words)++;
  if (!value && !is_switch) return fail("%s takes a value", option->spelling);
  if (!value) value = "yes";

  int choice = option->values == ANY ? 0 : position_among(option->values, value);
  if (option->action == NOTHING && choice < 0) {
    notice(text("compute-sanitizer goes on without %s %s, which cusim lacks [unsupported]",
                option->spelling, value));
    return true;
  }
  return (choice >= 0 && apply(request, option->action, value, choice)) ||
         fail("the argument '%s' for option '%s' is invalid", value, option->spelling);
}

bool sanitizer_parse(SanitizerRequest *request, char **words) {
  enum { DEFAULT_PRINT_LIMIT = 100 };
  *request = (SanitizerRequest){.reports_api_errors = true,
                                .requires_cuda = true,
                                .checks_exit_code = true,
                                .print_limit = DEFAULT_PRINT_LIMIT,
                                .prefix = "========="};
  while (*words && **words == '-' && strcmp(*words, "--") != 0)
    if (!parse_option(request, &words)) return false;
  if (*words && !strcmp(*words, "--")) words++;
  words_add_list(&request->command, (const char *const *)words);
  return true;
}
