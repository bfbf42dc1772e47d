// Lowers an nvvm intrinsic by spelling out the PTX that intrinsics.def gives for it.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/ptx/parser.h"

#include <ctype.h>
#include <string.h>

static const struct {
  const char *pattern, *text;
} INTRINSICS[] = {
#define FAMILY(name)
#define INTRINSIC(...) {__VA_ARGS__},
#include "interp/decode/ptx/intrinsics.def"
};

typedef struct NamePart {
  const char *text;
  size_t length;
} NamePart;

enum { MAX_CAPTURES = 3 };

static bool match(const char *pattern, const char *name, NamePart *captures) {
  while (*pattern && *pattern == *name) pattern++, name++;
  if (*pattern != '*' && *pattern != '?') return !*pattern && !*name;
  size_t shortest = *pattern == '?' ? strcspn(name, ".") : 0;
  size_t longest = *pattern == '?' ? shortest : strlen(name);
  for (size_t length = shortest; length <= longest; length++) {
    *captures = (NamePart){name, length};
    if (match(pattern + 1, name + length, captures + 1)) return true;
  }
  return false;
}

// The name without "llvm.nvvm." and without a suffix such as ".p3". The caller frees it.
static char *bare_name(const char *name) {
  static const char PREFIX[] = "llvm.nvvm.";
  if (starts_with(name, PREFIX)) name += strlen(PREFIX);
  const char *last = strrchr(name, '.');
  bool is_pointer = last && last[1] == 'p' && last[2] >= '0' && last[2] <= '9';
  return copy_string(name, is_pointer ? (size_t)(last - name) : strlen(name));
}

static bool is_half(const Scalar *scalar) {
  return scalar->type == VALUE_HALF || scalar->type == VALUE_BFLOAT;
}

// PTX holds a vector of two halves in one register.
static void bind(Binding **bindings, const Scalar *scalars, size_t count, bool are_results,
                 bool has_pairs) {
  for (size_t i = 0; i < count;) {
    bool pair = has_pairs && i + 1 < count && is_half(&scalars[i]) && is_half(&scalars[i + 1]);
    Binding binding = {.bits = pair ? 32 : scalar_bits(&scalars[i]), .scalar_count = 1 + pair};
    *(are_results ? &binding.output : &binding.input) = &scalars[i];
    arrput(*bindings, binding);
    i += binding.scalar_count;
  }
}

static void list_range(char **text, int64_t first, int64_t end) {
  for (int64_t i = first; i < end; i++) append_number(text, i > first ? ", $" : "$", i);
}

static void list_operands(char **text, char which, int64_t result_count, int64_t total) {
  int64_t first = which == 'o' || which == 'r' ? 0 : which == 'l' ? total - 1 : result_count;
  int64_t end = which == 'r' ? result_count : which == 'f' ? first + 1 : total;
  if (which == 'm') {
    first++;
    end--;
  }
  list_range(text, first, end);
}

// An stb_ds array.
static char *spell(const char *source, const NamePart *captures, int64_t result_count,
                   int64_t total) {
  char *text = nullptr;
  for (; *source; source++) {
    if (*source == '#') {
      const NamePart *capture = &captures[*++source - '1'];
      append_text(&text, capture->text, capture->length);
    } else if (*source == '&' && source[1] == '-') {
      append_number(&text, "$", total - (source[2] - '0'));
      source += 2;
    } else if (*source == '&' && isdigit(source[1])) {
      list_range(&text, source[1] - '0', total - (source[2] - '0'));
      source += 2;
    } else if (*source == '&') {
      list_operands(&text, *++source, result_count, total);
    } else {
      arrput(text, *source);
    }
  }
  arrput(text, 0);
  return text;
}

static bool lower_as(Draft *draft, const char *name, const char *source, const NamePart *captures,
                     const TargetCall *call) {
  bool has_pairs = strstr(name, "x2") || strstr(name, ".v2") || strstr(name, "mma.");
  Binding *bindings = nullptr;
  bind(&bindings, call->results, call->result_count, true, has_pairs);
  int64_t result_count = arrlen(bindings);
  bind(&bindings, call->arguments, call->argument_count, false, has_pairs);
  char *text = spell(source, captures, result_count, arrlen(bindings));
  char *missing = lower_ptx_text(draft, text, bindings, arrlenu(bindings), call, true);
  bool lowered = !missing;
  free(missing);
  arrfree(text);
  arrfree(bindings);
  return lowered;
}

char *lower_nvvm_intrinsic(Draft *draft, const char *name, const TargetCall *call) {
  char *bare = bare_name(name);
  NamePart captures[MAX_CAPTURES] = {};
  size_t row = 0;
  while (row < COUNT_OF(INTRINSICS) && !match(INTRINSICS[row].pattern, bare, captures)) row++;
  bool lowered =
      row < COUNT_OF(INTRINSICS) && lower_as(draft, bare, INTRINSICS[row].text, captures, call);
  char *missing = lowered ? nullptr : format_string("the intrinsic llvm.nvvm.%s", bare);
  free(bare);
  return missing;
}
