// Reads nvcc's command line. An option is -short or --long, with its value after a space or an
// equals sign, or straight after a name of one letter. flags.def has the table.
#include "frontend/clang/flags.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { DEEPEST_OPTIONS_FILE = 8 };

typedef enum Syntax { SWITCH, VALUE, BOOLEAN, LIST } Syntax;

// clang-format off
typedef enum Meaning {
  NOTHING, COMPILE, COMPILE_RELOCATABLE, DEVICE_LINK, ARCHIVE, SHARED, RUN, RUN_ARGUMENT,
  PREPROCESS, OUTPUT, OUTPUT_DIRECTORY, LANGUAGE, VERBOSE, DRY_RUN, HELP, VERSION,
  LIST_ARCHITECTURES, LIST_CODES, DEPENDENCIES, OWN_DEPENDENCIES, ALSO_DEPENDENCIES,
  ALSO_OWN_DEPENDENCIES, DEPENDENCY_FILE, DEPENDENCY_TARGET, PHONY_DEPENDENCIES, DEFINE, UNDEFINE,
  DIRECTORY, SYSTEM_DIRECTORY, FORCED_INCLUDE, STANDARD, OPTIMIZATION, DEBUG, HOST, LINKER,
  LIBRARY_DIRECTORY, LIBRARY, TEMPLATE_DEPTH, ARCHITECTURE, GENERATE_CODE, RELOCATABLE, FAST_MATH,
  FUSE, FLUSH, PRECISE_SQUARE_ROOT, PRECISE_DIVISION, DEFAULT_STREAM, EXTENDED_LAMBDA,
  RELAXED_CONSTEXPR, DEVICE_DEBUG, PTX, CUBIN, FATBIN, UNSUPPORTED, FETCH_HEADERS, GPROF,
  HOST_COMPILER, CUDA_VERSION, FOR_NVCC
} Meaning;
// clang-format on

typedef struct Flag {
  const char *name, *long_name;
  Syntax syntax;
  Meaning meaning;
} Flag;

static const Flag table[] = {
#define FLAG(...) {__VA_ARGS__},
#include "frontend/clang/flags.def"
};

Flags flags_default(void) {
  return (Flags){.fuse_products = true, .precise_square_root = true, .precise_division = true};
}

typedef struct Architecture {
  unsigned number; // 0 if the name is none
  char variant;    // what follows the number, as in sm_90a
} Architecture;

static Architecture read_architecture(const Flags *flags, const char *name) {
  if (!strcmp(name, "native") || !strcmp(name, "all") || !strcmp(name, "all-major"))
    return (Architecture){flags->capability ?: DEFAULT_CAPABILITY, 0};
  if (!starts_with(name, "sm_") && !starts_with(name, "compute_") && !starts_with(name, "lto_"))
    return (Architecture){};
  char *end;
  unsigned long number = strtoul(strchr(name, '_') + 1, &end, 10);
  if (number < 10 || number > 999) return (Architecture){};
  return (Architecture){number, *end == 'a' || *end == 'f' ? *end : 0};
}

static bool add_architecture(Flags *flags, const char *name) {
  words_add(&flags->architectures, name);
  return read_architecture(flags, name).number;
}

// Of several, the simulated GPU takes the newest that it could run, as a real one does, or else the
// oldest.
static Architecture choose_architecture(const Flags *flags) {
  unsigned part = flags->capability ?: DEFAULT_CAPABILITY;
  if (!flags->architectures.count) return (Architecture){part, part == 90 ? 'a' : 0};
  Architecture held = {};
  FOR_EACH_WORD (name, flags->architectures) {
    Architecture next = read_architecture(flags, name);
    bool is_nearer = held.number > part ? next.number < held.number
                                        : next.number > held.number && next.number <= part;
    if (!held.number || is_nearer || (next.number == held.number && next.variant)) held = next;
  }
  return held;
}

// CUDA 13's headers no longer support the architectures that many Makefiles still name.
unsigned flags_architecture(const Flags *flags) {
  unsigned number = choose_architecture(flags).number;
  return MAX(number, OLDEST_CAPABILITY);
}

char flags_variant(const Flags *flags) { return choose_architecture(flags).variant; }

const char *flags_architecture_name(const Flags *flags) {
  return text("%u%s", flags_architecture(flags), (char[]){flags_variant(flags), 0});
}

unsigned flags_oldest_architecture(const Flags *flags) {
  unsigned oldest = flags_architecture(flags);
  FOR_EACH_WORD (name, flags->architectures) {
    unsigned number = starts_with(name, "all") ? 0 : read_architecture(flags, name).number;
    oldest = MIN(oldest, MAX(number, OLDEST_CAPABILITY));
  }
  return oldest;
}

CodeParts flags_parts(const Flags *flags) {
  unsigned compiled = flags_architecture(flags), newest = 0;
  FOR_EACH_WORD (name, flags->architectures)
    newest = MAX(newest, read_architecture(flags, name).number);
  // Code for sm_75 runs on the default part if it is also meant for later ones, or for none here.
  unsigned part = flags->capability ?: newest == OLDEST_CAPABILITY ? newest : DEFAULT_CAPABILITY;
  // nvcc's own default suits every part.
  bool is_named = newest || flags->capability;
  return (CodeParts){MAX(part, compiled),
                     is_named ? flags_oldest_architecture(flags) : OLDEST_CAPABILITY};
}

const char *flags_host_compiler(const Flags *flags) {
  const char *chosen = flags->host_compiler ?: getenv("NVCC_CCBIN");
  if (!chosen || !*chosen) return "gcc";
  return file_exists(text("%s/.", chosen)) ? text("%s/gcc", chosen) : chosen;
}

// The value of one of the preprocessor's options, which came as a word of its own. nvcc uses the
// host's preprocessor for device code too.
static bool add_preprocessor_value(Flags *flags, const char *value) {
  const char *option = flags->host.count ? flags->host.items[flags->host.count - 1] : "";
  if (!strcmp(option, "-include"))
    words_add(&flags->forced_includes, value);
  else if (!strcmp(option, "-I") || !strcmp(option, "-iquote"))
    words_add(&flags->directories, value);
  else if (!strcmp(option, "-isystem") || !strcmp(option, "-idirafter"))
    words_add(&flags->system_directories, value);
  else if (!strcmp(option, "-D") || !strcmp(option, "-U"))
    words_add(&flags->macros, text("%s%s", option, value));
  else
    return false;
  flags->host.items[--flags->host.count] = nullptr;
  return true;
}

static void add_host_flag(Flags *flags, const char *flag) {
  if (add_preprocessor_value(flags, flag)) return;
  if (starts_with(flag, "-Wl,") || starts_with(flag, "-l"))
    words_add(&flags->linker, flag);
  else if (starts_with(flag, "-L") && flag[2])
    words_add(&flags->library_directories, flag + 2);
  else if (starts_with(flag, "-I") && flag[2])
    words_add(&flags->directories, flag + 2);
  else if (starts_with(flag, "-isystem") && flag[strlen("-isystem")])
    words_add(&flags->system_directories, flag + strlen("-isystem"));
  else if ((starts_with(flag, "-D") || starts_with(flag, "-U")) && flag[2])
    words_add(&flags->macros, flag);
  else if (starts_with(flag, "-std=") && strstr(flag, "++"))
    flags->standard = flag + 5;
  else if (!strcmp(flag, "-shared"))
    flags->shared = true;
  // The host compiler's warnings are not clang's, and device code is embedded in a real object.
  else if (!starts_with(flag, "-W") && !starts_with(flag, "-pedantic") &&
           !starts_with(flag, "-flto"))
    words_add(&flags->host, flag);
}

static bool apply_passed_on(Flags *flags, Meaning meaning, const char *value) {
  Words given = {}, words = {};
  if (!split_quoted(value, &given)) return false;
  // If a response file cannot be read, the tool that it is meant for says so.
  if (flags_expand_files(given, &words)) words = given;
  FOR_EACH_WORD (word, words) {
    if (meaning == HOST)
      add_host_flag(flags, word);
    else
      words_add(&flags->linker, "-Xlinker", word);
  }
  return true;
}

// --use_fast_math gives way to the options that it stands for, wherever they are on the line.
static void choose_arithmetic(Flags *flags, Meaning meaning, bool on) {
  const struct {
    Meaning meaning;
    bool *setting, when_fast;
  } choices[] = {{FUSE, &flags->fuse_products, true},
                 {FLUSH, &flags->flush_denormals, true},
                 {PRECISE_SQUARE_ROOT, &flags->precise_square_root, false},
                 {PRECISE_DIVISION, &flags->precise_division, false}};
  flags->fast_math |= meaning == FAST_MATH;
  for (unsigned i = 0; i < COUNT_OF(choices); i++) {
    if (choices[i].meaning == meaning) {
      *choices[i].setting = on;
      flags->chosen_arithmetic |= 1U << i;
    } else if (flags->fast_math && !(flags->chosen_arithmetic & 1U << i)) {
      *choices[i].setting = choices[i].when_fast;
    }
  }
}

static bool apply(Flags *flags, Meaning meaning, const char *value) {
  bool on = !strcmp(value, "true");
  switch (meaning) {
  case NOTHING:
  case FOR_NVCC: break;
  case COMPILE_RELOCATABLE: flags->relocatable = true; [[fallthrough]];
  case COMPILE:
    if (flags->goal == GOAL_PROGRAM) flags->goal = GOAL_OBJECT;
    break;
  case DEVICE_LINK: flags->goal = GOAL_DEVICE_LINK; break;
  case ARCHIVE: flags->goal = GOAL_ARCHIVE; break;
  case PREPROCESS: flags->goal = GOAL_PREPROCESSED; break;
  case PTX:
  case CUBIN:
  case FATBIN:
    if (flags->goal != GOAL_DEVICE_LINK) flags->goal = GOAL_MODULE;
    flags->module_extension = meaning == PTX ? "ptx" : meaning == CUBIN ? "cubin" : "fatbin";
    break;
  case UNSUPPORTED: flags->goal = GOAL_UNSUPPORTED; break;
  case SHARED: flags->shared = true; break;
  case RUN: flags->run = true; break;
  case RUN_ARGUMENT: words_add(&flags->run_arguments, value); break;
  case OUTPUT: flags->output = value; break;
  case OUTPUT_DIRECTORY: flags->output_directory = value; break;
  case LANGUAGE:
    flags->language = flags_language_of(&(Flags){}, text(".%s", value));
    return flags->language;
  case VERBOSE: flags->verbose = true; break;
  case DRY_RUN: flags->verbose = flags->dry_run = true; break;
  case HELP: flags->help = true; break;
  case VERSION: flags->version = true; break;
  case LIST_ARCHITECTURES: flags->list_architectures = true; break;
  case LIST_CODES: flags->list_codes = true; break;
  case FETCH_HEADERS: words_add(&flags->fetched_libraries, value); break;
  case OWN_DEPENDENCIES: flags->omit_system_dependencies = true; [[fallthrough]];
  case DEPENDENCIES: flags->goal = GOAL_DEPENDENCIES; break;
  case ALSO_OWN_DEPENDENCIES: flags->omit_system_dependencies = true; [[fallthrough]];
  case ALSO_DEPENDENCIES: flags->write_dependencies = true; break;
  case DEPENDENCY_FILE: flags->dependency_file = value; break;
  case DEPENDENCY_TARGET: flags->dependency_target = value; break;
  case PHONY_DEPENDENCIES: flags->phony_dependencies = true; break;
  case DEFINE: words_add(&flags->macros, text("-D%s", value)); return *value;
  case UNDEFINE: words_add(&flags->macros, text("-U%s", value)); return *value;
  case DIRECTORY: words_add(&flags->directories, value); break;
  case SYSTEM_DIRECTORY: words_add(&flags->system_directories, value); break;
  case FORCED_INCLUDE: words_add(&flags->forced_includes, value); break;
  case STANDARD: flags->standard = value; return strstr(value, "++");
  case OPTIMIZATION:
    flags->optimization = value;
    return isdigit((unsigned char)*value) || !strcmp(value, "s") || !strcmp(value, "fast");
  case DEBUG: flags->debug = true; break;
  case CUDA_VERSION: flags->cuda_version = value; break;
  case GPROF: words_add(&flags->host, "-pg"); break;
  case HOST_COMPILER: flags->host_compiler = value; break;
  case HOST:
  case LINKER: return apply_passed_on(flags, meaning, value);
  case LIBRARY_DIRECTORY: words_add(&flags->library_directories, value); break;
  case LIBRARY: words_add(&flags->linker, text("-l%s", value)); break;
  case TEMPLATE_DEPTH: words_add(&flags->host, text("-ftemplate-depth=%s", value)); break;
  case ARCHITECTURE: return add_architecture(flags, value);
  case GENERATE_CODE:
    value = strstr(value, "arch=");
    return value && add_architecture(flags, value + strlen("arch="));
  case RELOCATABLE: flags->relocatable = on; break;
  case FAST_MATH:
  case FUSE:
  case FLUSH:
  case PRECISE_SQUARE_ROOT:
  case PRECISE_DIVISION: choose_arithmetic(flags, meaning, on); break;
  case DEFAULT_STREAM:
    flags->per_thread_stream = !strcmp(value, "per-thread");
    return flags->per_thread_stream || !strcmp(value, "legacy") || !strcmp(value, "null");
  case EXTENDED_LAMBDA: words_add(&flags->macros, "-D__CUDACC_EXTENDED_LAMBDA__"); break;
  case DEVICE_DEBUG:
    words_add(&flags->macros, "-D__CUDACC_DEBUG__");
    flags->device_debug = true;
    break;
  case RELAXED_CONSTEXPR: words_add(&flags->macros, "-D__CUDACC_RELAXED_CONSTEXPR__"); break;
  }
  return true;
}

// Commas part a list, except after a backslash or within quotes or parentheses.
static Words split_list(const char *list) {
  Words parts = {};
  char *copy = keep_bytes(list, strlen(list)).data, *end = copy;
  words_add(&parts, copy);
  int depth = 0;
  for (bool quoted = false; *list; list++) {
    if (*list == '"') quoted = !quoted;
    if (!quoted) depth += (*list == '(') - (*list == ')');
    if (*list == '\\' && list[1] == ',') {
      *end++ = *++list;
    } else if (*list == ',' && !quoted && depth <= 0) {
      *end++ = 0;
      words_add(&parts, end);
    } else {
      *end++ = *list;
    }
  }
  *end = 0;
  return parts;
}

static bool apply_list(Flags *flags, Meaning meaning, const char *list) {
  if (meaning == HOST) {
    // The host compiler's flags are often quoted as one, and -Wl, has commas of its own.
    if (*list == '"' && ends_with(list + 1, "\""))
      list = keep_bytes(list + 1, strlen(list) - 2).data;
    if (starts_with(list, "-Wl,")) return apply(flags, meaning, list);
  }
  Words parts = split_list(list);
  FOR_EACH_WORD (part, parts)
    if (!apply(flags, meaning, part)) return false;
  return true;
}

// Sets *value if the word holds that too.
static const Flag *find_flag(const char *word, const char **value) {
  bool is_long = word[1] == '-';
  const char *name = word + (is_long ? 2 : 1);
  size_t length = strcspn(name, "=");
  *value = name[length] ? name + length + 1 : nullptr;
  for (const Flag *flag = table; flag < table + COUNT_OF(table); flag++) {
    const char *spelling = is_long ? flag->long_name : flag->name;
    if (strlen(spelling) == length && !strncmp(spelling, name, length)) return flag;
  }
  *value = name + 1;
  if (is_long || !*name) return nullptr;
  if (starts_with(name, "isystem")) *value = name + strlen("isystem");
  // -march and -time are no values of -m and -t.
  else if (!strchr("DUILlOo", *name) && !(strchr("mt", *name) && isdigit((unsigned char)name[1])))
    return nullptr;
  const char *unused;
  return find_flag(keep_bytes(word, *value - word).data, &unused);
}

// Whether it bears on what nvcc accepts or generates. real_nvcc.c gives folders and -rdc itself.
static bool is_for_nvcc(Meaning meaning, const char *value) {
  // clang-format off
  static const Meaning meanings[] = {
      FOR_NVCC, DEFINE, UNDEFINE, FORCED_INCLUDE, STANDARD, OPTIMIZATION, HOST, TEMPLATE_DEPTH,
      GENERATE_CODE, FAST_MATH, FUSE, FLUSH, PRECISE_SQUARE_ROOT, PRECISE_DIVISION, DEFAULT_STREAM,
      EXTENDED_LAMBDA, RELAXED_CONSTEXPR, DEVICE_DEBUG, HOST_COMPILER};
  // clang-format on
  for (size_t i = 0; i < COUNT_OF(meanings); i++)
    if (meanings[i] == meaning) return true;
  // nvcc would look for a real GPU.
  return meaning == ARCHITECTURE && strcmp(value, "native") != 0;
}

int flags_parse_one(Flags *flags, size_t count, const char *const *words, bool forward_unknown,
                    const char **error) {
  const char *word = words[0], *value;
  if (*word != '-') {
    words_add(&flags->inputs, word);
    return 1;
  }
  const Flag *flag = find_flag(word, &value);
  if (!flag && forward_unknown) {
    add_host_flag(flags, word);
    words_add(&flags->for_nvcc, word);
    return 1;
  }
  if (!flag) {
    *error = text("unknown option '%s'", word);
    return -1;
  }
  // The host compiler's -Werror and -O, which take no value, are often meant.
  bool next_is_value =
      count > 1 && (!strcmp(word, "-O")        ? isdigit((unsigned char)*words[1])
                    : !strcmp(word, "-Werror") ? !strpbrk(words[1], "./=") && *words[1] != '-'
                                               : true);
  int taken = 1;
  if (!value && flag->syntax != SWITCH) {
    if (next_is_value)
      value = words[taken++];
    else if (!strcmp(word, "-O") || !strcmp(word, "-Werror"))
      value = "1";
    else
      return *error = text("%s needs a value", word), -1;
  }
  bool valid = flag->syntax == SWITCH ? !value && apply(flags, flag->meaning, "")
               : flag->syntax == LIST
                   ? apply_list(flags, flag->meaning, value)
                   : (flag->syntax == VALUE || !strcmp(value, "true") || !strcmp(value, "false")) &&
                         apply(flags, flag->meaning, value);
  if (!valid) *error = text("'%s' is no valid value for --%s", value, flag->long_name);
  for (int i = 0; i < taken && is_for_nvcc(flag->meaning, value); i++)
    words_add(&flags->for_nvcc, words[i]);
  return valid ? taken : -1;
}

static bool passes_value_on(const char *option) {
  const char *value;
  const Flag *flag = *option == '-' ? find_flag(option, &value) : nullptr;
  return flag && !value && (flag->meaning == HOST || flag->meaning == LINKER);
}

static const char *expand_files(Words words, Words *expanded, int depth) {
  for (size_t i = 0; i < words.count; i++) {
    const char *word = words.items[i], *list;
    if (*word == '@' && !(i && passes_value_on(words.items[i - 1])))
      list = word + 1;
    else if (starts_with(word, "--options-file=") || starts_with(word, "-optf="))
      list = strchr(word, '=') + 1;
    else if ((!strcmp(word, "--options-file") || !strcmp(word, "-optf")) && i + 1 < words.count)
      list = words.items[++i];
    else {
      words_add(expanded, word);
      continue;
    }
    if (depth == DEEPEST_OPTIONS_FILE) return "options files include each other too deeply";
    Words files = split_list(list);
    FOR_EACH_WORD (file, files) {
      Bytes bytes = read_file(file);
      if (!bytes.data) return text("cannot read %s: %s", file, strerror(errno));
      const char *contents = plain_text(bytes), *error;
      if (!contents) return text("%s " NO_PLAIN_TEXT, file);
      Words inner = {};
      if (!split_quoted(contents, &inner)) return text("%s: a quote is never closed", file);
      if ((error = expand_files(inner, expanded, depth + 1))) return error;
    }
  }
  return nullptr;
}

const char *flags_expand_files(Words words, Words *expanded) {
  return expand_files(words, expanded, 0);
}

bool is_linker_input(const char *path) {
  const char *extension = path + strlen(without_extension(path));
  return words_contain(split_at(".o .obj .a .lib .so", " "), extension) ||
         strstr(basename(path), ".so.");
}

bool is_device_module(const char *path) { return ends_with(path, ".ll") || ends_with(path, ".bc"); }

Language flags_language_of(const Flags *flags, const char *input) {
  if (is_linker_input(input) || is_device_module(input)) return LANGUAGE_NONE;
  const char *extension = input + strlen(without_extension(input));
  if (flags->language) return flags->language;
  if (!strcasecmp(extension, ".cu")) return LANGUAGE_CUDA;
  if (!strcmp(extension, ".c")) return LANGUAGE_C;
  return words_contain(split_at(".cpp .cc .cxx .c++ .C", " "), extension) ? LANGUAGE_CXX
                                                                          : LANGUAGE_NONE;
}
