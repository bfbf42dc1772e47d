// The edits that make clang accept what nvcc does. The table at the end says which of clang's
// errors each one answers. Every line stays where it was.
#include "frontend/dialect/repairs.h"

#include "frontend/prepare/prepare.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static void insert(Document *document, const char *place, const char *inserted) {
  document_edit(document, place, 0, inserted);
}

static void drop_specifier(Document *document, const char *name, const char *word) {
  const char *found = specifier_before(document, name, word);
  if (found) document_blank(document, found, found + strlen(word));
}

// nvcc runs no constructor for a __shared__ object. clang has an attribute that says so, but takes
// it for a class only in an array: the object becomes an array of one, and its name a reference.
static void shared_object(Document *document, const char *name, const Diagnostic *) {
  const char *directive = enclosing_directive(document, name), *end = end_of_name(name);
  while (directive && starts_with(skip_space(end), "##"))
    end = end_of_name(skip_space(skip_space(end) + 2));
  if (end == name || strchr("={(", *skip_space(end))) return;

  // Specifiers may come in any order, so `static` can follow __shared__ or a macro for it.
  if (!specifier_before(document, name, "static"))
    insert(document, specifier_before(document, name, "__shared__") ?: name, "static ");
  static const char attribute[] = " [[clang::loader_uninitialized]]";
  if (*skip_space(end) == '[') return insert(document, end, attribute);
  const char *suffix = directive ? "##" STORAGE_SUFFIX : STORAGE_SUFFIX;
  int length = (int)(end - name);
  insert(document, end_of_declaration(end, directive),
         text("; static constexpr auto &%.*s = %.*s%s[0]", length, name, length, name, suffix));
  insert(document, end, text("%s%s[1]", suffix, attribute));
}

// nvcc takes an extern __shared__ variable that has a size for a definition.
static void sized_extern_shared(Document *document, const char *place, const Diagnostic *) {
  drop_specifier(document, place, "extern");
}

// nvcc passes over a memory space on a parameter, and __device__ beside a local __shared__. The
// place is the word's own.
static void needless_space(Document *document, const char *word, const Diagnostic *) {
  const char *end = end_of_declaration(word, false), *before = word;
  while (before > document->text && !strchr("(,;{}", before[-1])) before--;
  bool is_parameter = before > document->text && strchr("(,", before[-1]);
  if ((starts_with(word, "__device__") || starts_with(word, "__constant__")) &&
      (is_parameter || specifier_before(document, end, "__shared__")))
    document_blank(document, word, end_of_name(word));
}

// nvcc takes %laneid in an asm statement with operands; clang wants %%laneid.
static void percent_signs(Document *document, const char *next, const Diagnostic *) {
  while (next > document->text && *next != '"' && next[-1] != '"') next--;
  for (bool in_string = *next != '"'; *next && (in_string || !strchr(":;)", *next)); next++) {
    if (*next == '"')
      in_string = !in_string;
    else if (next[1] && (*next == '\\' || starts_with(next, "%%")))
      next++;
    else if (in_string && *next == '%' && (isalpha((unsigned char)next[1]) || next[1] == '_'))
      insert(document, next, "%");
  }
}

// cuBLASDx ends some lists of template arguments with a comma.
static void trailing_comma(Document *document, const char *bracket, const Diagnostic *) {
  const char *comma = *bracket == '>' ? follows(document, bracket, ",") : nullptr;
  if (comma) document_blank(document, comma, comma + 1);
}

// kernel<<<{2, 3}, {8, 8}>>>()
static void braced_dimensions(Document *document, const char *brace, const Diagnostic *) {
  const char *start = start_of_declaration(document, brace);
  if (*brace != '{' || !memmem(start, brace - start, "<<<", 3)) return;
  insert(document, brace, "dim3");
  const char *comma = skip_space(strchrnul(brace, '}') + !!strchr(brace, '}'));
  if (*comma == ',' && *skip_space(comma + 1) == '{')
    insert(document, skip_space(comma + 1), "dim3");
}

static bool is_all_zeros(const char *next, const char *end) {
  while (next < end) {
    if (starts_with(next, "false") || starts_with(next, "NULL") || starts_with(next, "nullptr"))
      next = end_of_name(next);
    else if (*next == '0')
      next += strspn(next, "0.fFlLuU");
    else if (!strchr("={}, \t\r\n\\", *next++))
      return false;
  }
  return true;
}

// GCC lets an array of variable length have an initialiser. It is cleared, and then the values are
// copied in from an array of their own.
static void initialized_variable_array(Document *document, const char *name, const Diagnostic *) {
  const char *start = document->text;
  while (name > start && !strchr("[;", *name)) name--;
  if (*name != '[') return;
  // Back over the dimensions that come before, to the name.
  while (name > start && (name[-1] == ']' || name[-1] == ' '))
    for (name--; name > start && *name != '[' && *name != ' ';) name--;
  while (name > start && is_name_character(name[-1])) name--;
  const char *initializer = name + strcspn(name, "={;"), *end = initializer;
  const char *last = end_of_declaration(initializer, enclosing_directive(document, name));
  for (int depth = 0; end < last && (depth || *end != ','); end++)
    depth += (*end == '{') - (*end == '}');
  name = keep_bytes(name, end_of_name(name) - name).data;
  const char *clear = text("; __builtin_memset(%1$s, 0, sizeof %1$s)", name);
  if (is_all_zeros(initializer, end)) {
    insert(document, last, clear);
    document_blank(document, initializer, end);
  } else if (end == last) {
    insert(document, initializer, text("%s; {__typeof__(*%s) first_[] ", clear, name));
    insert(document, last,
           text("; __builtin_memcpy(%1$s, first_, sizeof %1$s < sizeof first_ ? "
                "sizeof %1$s : sizeof first_);}",
                name));
  }
}

// nvcc passes over a #pragma unroll that no loop follows, or whose count is no constant.
static void idle_unroll(Document *document, const char *place, const Diagnostic *) {
  for (; place > document->text; place--) {
    if (!starts_with(place, "unroll")) continue;
    const char *end = follows(document, place, "no") ? place - 2 : place;
    if (follows(document, end, "(\"") || follows(document, end, "pragma"))
      return document_edit(document, place, 1, "_");
  }
}

static void error_in_unroll(Document *document, const char *place, const Diagnostic *diagnostic) {
  const char *directive = enclosing_directive(document, place);
  directive = directive ? skip_space(directive + 1) : "";
  if (starts_with(directive, "pragma") &&
      starts_with(skip_space(directive + strlen("pragma")), "unroll"))
    idle_unroll(document, place, diagnostic);
}

// nvcc reads the preprocessor's output afresh, so `#define UNROLL #pragma unroll` works.
static void pragma_in_macro(Document *document, const char *hash, const Diagnostic *) {
  if (*hash != '#' || !starts_with(skip_space(hash + 1), "pragma")) return;
  document_edit(document, hash, end_of_name(skip_space(hash + 1)) - hash, "_Pragma(\"");
  insert(document, end_of_declaration(hash, true), "\")");
}

// nvcc gives a function all the execution spaces that any of its declarations names. clang takes
// declarations that differ for overloads, so each is given all of them.
static void all_spaces(Document *document, const char *name, const Diagnostic *diagnostic) {
  insert(document, start_of_qualifier(document, name),
         strstr(diagnostic->error, "__global__") ? "__global__ " : "__host__ __device__ ");
}

// Either side may call a constexpr function (with --expt-relaxed-constexpr) or a defaulted one, and
// may ask for the type of any call.
static void callable_anywhere(Document *document, const char *name, const Diagnostic *diagnostic) {
  const char *equals = name + strcspn(name, "(;");
  equals += strcspn(equals, "={;");
  if (specifier_before(document, name, "constexpr") || diagnostic->in_decltype ||
      (*equals == '=' && starts_with(skip_space(equals + 1), "default")))
    insert(document, start_of_qualifier(document, name), "__host__ __device__ ");
}

// In nvcc, an instantiation or a specialisation need not repeat its template's execution spaces.
// If __device__ is not enough, the error comes again.
static void spaces_of_template(Document *document, const char *name, const Diagnostic *) {
  if (specifier_before(document, name, "__global__")) return;
  if (!specifier_before(document, name, "__device__"))
    insert(document, start_of_qualifier(document, name), "__device__ ");
  else if (!specifier_before(document, name, "__host__"))
    insert(document, start_of_qualifier(document, name), "__host__ ");
}

// The preparation takes a function with this mark out of the device code.
static void host_function(Document *document, const char *name, const Diagnostic *) {
  if (!enclosing_directive(document, name))
    insert(document, start_of_qualifier(document, name),
           "__attribute__((annotate(\"" HOST_FUNCTION_MARK "\"))) ");
}

// Device code may jump to a case past `int n = 1;`. It becomes `int n; n = 1;`.
static void bypassed_initializer(Document *document, const char *name, const Diagnostic *) {
  const char *end = end_of_name(name);
  if (*skip_space(end) != '=' || specifier_before(document, name, "auto")) return;
  const char *start = start_of_declaration(document, name);
  if (!memchr(start, '*', name - start)) drop_specifier(document, name, "const");
  insert(document, end, text("; %.*s", (int)(end - name), name));
}

// Device code may cast a pointer to an int, to test its alignment.
static void truncated_pointer(Document *document, const char *cast, const Diagnostic *) {
  const char *end = cast + strcspn(cast, ");");
  if (*cast == '(' && *end == ')') insert(document, end + 1, "(__UINTPTR_TYPE__)");
}

// Device code may ask whether pointer > 0.
static void ordered_null(Document *document, const char *operator, const Diagnostic *) {
  const char *right = skip_space(operator + strspn(operator, "<>="));
  if (strchr("<>", *operator) && (*right == '0' || starts_with(right, "NULL")))
    insert(document, right, "(void *)");
}

// half2 sum; sum = {};
static void assigned_braces(Document *document, const char *equals, const Diagnostic *) {
  const char *end = follows(document, equals, ""), *object = start_of_object(document, end);
  object = follows(document, object, "*") ?: object;
  if (*equals == '=' && *skip_space(equals + 1) == '{')
    insert(document, skip_space(equals + 1), text("__typeof__(%.*s)", (int)(end - object), object));
}

static void missing_typename(Document *document, const char *name, const Diagnostic *) {
  insert(document, name, "typename ");
}

static void missing_template(Document *document, const char *name, const Diagnostic *) {
  insert(document, name, "template ");
}

// Traits<T>::convert<4>(x), which clang has read as two comparisons.
static void missing_template_in_call(Document *document, const char *next, const Diagnostic *) {
  const char *member = nullptr;
  for (int depth = 0; *next && !strchr(";{", *next) && (depth || *next != '('); next++) {
    depth += (*next == '<') - (*next == '>');
    if (!depth && starts_with(next, "::")) member = next + 2;
  }
  if (member && *end_of_name(member) == '<') insert(document, member, "template ");
}

static void untyped_main(Document *document, const char *name, const Diagnostic *) {
  if (starts_with(name, "main") && *skip_space(name + strlen("main")) == '(')
    insert(document, name, "int ");
}

// nvcc prefers one of two templates that cuBLASDx has for it, where clang finds them equal.
static void ambiguous_size(Document *document, const char *name, const Diagnostic *) {
  if (strstr(document->path, "/cublasdx/")) insert(document, name, "cute::");
}

// CUDA 13 took these out of cudaDeviceProp, and kept them as attributes.
static void removed_property(Document *document, const char *member, const Diagnostic *) {
  static const char *const properties[][2] = {
      {"clockRate", "ClockRate"},
      {"memoryClockRate", "MemoryClockRate"},
      {"computeMode", "ComputeMode"},
      {"deviceOverlap", "GpuOverlap"},
      {"kernelExecTimeoutEnabled", "KernelExecTimeout"},
      {"maxTexture1DLinear", "MaxTexture1DLinearWidth"},
      {"singleToDoublePrecisionPerfRatio", "SingleToDoublePrecisionPerfRatio"}};
  const char *object = start_of_object(document, follows(document, member, ""));
  const char *name = keep_bytes(member, end_of_name(member) - member).data;
  for (size_t i = 0; object < member && i < COUNT_OF(properties); i++) {
    if (strcmp(name, properties[i][0]) != 0) continue;
    insert(document, object, "((void)");
    document_edit(document, member, strlen(name),
                  text("major, __cusim::attribute(cudaDevAttr%s))", properties[i][1]));
  }
}

// CUDA 12 dropped texture<T>, which the prelude brings back. Each was private to its file.
static void texture_reference(Document *document, const char *name, const Diagnostic *) {
  if (!starts_with(name, "texture")) return;
  drop_specifier(document, name, "static");
  insert(document, name, "static __managed__ __cusim::");
}

// Where in a nest of macros. A repair that looks at the text first can try each place.
typedef enum Where { INNERMOST, ANYWHERE } Where;

static const struct {
  const char *error, *note; // patterns, as in a shell
  Where where;
  void (*repair)(Document *document, const char *place, const Diagnostic *diagnostic);
} repairs[] = {
    {"initialization is not supported for __shared__*", "", INNERMOST, shared_object},
    {"__shared__ variable * cannot be 'extern'", "", ANYWHERE, sized_extern_shared},
    {"*not allowed on non-static local variables", "", ANYWHERE, needless_space},
    {"invalid % escape*", "", INNERMOST, percent_signs},
    {"invalid operand number in inline asm*", "", INNERMOST, percent_signs},
    {"expected expression", "", INNERMOST, trailing_comma},
    {"expected expression", "", INNERMOST, pragma_in_macro},
    {"expected expression", "", ANYWHERE, braced_dimensions},
    {"variable-sized object may not be initialized*", "", INNERMOST, initialized_variable_array},
    {"*to follow '#pragma *unroll'*", "", INNERMOST, idle_unroll},
    {"*", "", INNERMOST, error_in_unroll},
    {"__*' cannot overload __*", "", INNERMOST, all_spaces},
    {"__*' cannot overload __*", "previous declaration*", INNERMOST, all_spaces},
    {"reference to __device__ function*", "*declared here", INNERMOST, callable_anywhere},
    {"*", "*call to __*__ function from __*__ function", INNERMOST, callable_anywhere},
    {"explicit instantiation of * does not refer*", "", INNERMOST, spaces_of_template},
    {"no function template matches*", "", INNERMOST, spaces_of_template},
    {HOST_CALL_ERROR, "*declared here", INNERMOST, host_function},
    {"cannot jump from switch*", "jump bypasses variable init*", INNERMOST, bypassed_initializer},
    {"cast from pointer to smaller type*", "", ANYWHERE, truncated_pointer},
    {"ordered comparison between pointer and zero*", "", ANYWHERE, ordered_null},
    {"*'=' is ambiguous (with operand types '*'void')", "", ANYWHERE, assigned_braces},
    {"missing 'typename' prior to*", "", INNERMOST, missing_typename},
    {"use 'template' keyword to treat*", "", INNERMOST, missing_template},
    {"reference to overloaded function could not be*", "", INNERMOST, missing_template_in_call},
    {"missing 'template' keyword prior to*", "", INNERMOST, missing_template_in_call},
    {"a type specifier is required*", "", INNERMOST, untyped_main},
    {"call to 'size' is ambiguous", "", INNERMOST, ambiguous_size},
    {"no template named 'texture'*", "", ANYWHERE, texture_reference},
    {"no member named * in 'cudaDeviceProp'*", "", ANYWHERE, removed_property},
};

void repair_diagnostic(Document *document, const Diagnostic *diagnostic) {
  const char *place = document_place(document, diagnostic->line, diagnostic->column);
  for (size_t i = 0; place && i < COUNT_OF(repairs); i++)
    if ((diagnostic->innermost || repairs[i].where == ANYWHERE) &&
        !fnmatch(repairs[i].error, diagnostic->error, 0) &&
        !fnmatch(repairs[i].note, diagnostic->note, 0))
      repairs[i].repair(document, place, diagnostic);
}

// The end of three of `bracket` with only blanks between them, or null.
static const char *after_three(const char *next, char bracket) {
  for (int i = 0; i < 3; i++) {
    if (i) next += strspn(next, " \t");
    if (*next++ != bracket) return nullptr;
  }
  return next;
}

static void join_brackets(Document *document, const char *start, const char *end) {
  if (end - start > 3)
    document_edit(document, start, end - start,
                  text("%*s", (int)(end - start), *start == '<' ? "<<<" : ">>>"));
}

// Some editors format a launch as kernel << <grid, block >> >(...).
void repair_chevrons(Document *document) {
  for (const char *next = document->text, *end; *next; next++) {
    if (!(end = after_three(next, '<'))) continue;
    if (follows(document, next, "operator")) continue;
    for (const char *close = end, *after; *close && *close != ';'; close++) {
      if (!(after = after_three(close, '>'))) continue;
      // A macro may leave the arguments to its user.
      if (*skip_space(after) != '(' && !strchr("\r\n", after[strspn(after, " \t")])) continue;
      join_brackets(document, next, end);
      join_brackets(document, close, after);
      break;
    }
    next = end - 1;
  }
}

// In `const double step = 0.1; const int count = 1 / step;` nvcc takes both for constants. One that
// starts a line is outside of any function, and is a constant unless its value calls something.
void repair_real_constants(Document *document) {
  for (const char *line = document->text; *line; line += strspn(line, "\r\n")) {
    const char *word = starts_with(line, "static ") ? skip_space(end_of_name(line)) : line;
    line += strcspn(line, "\r\n");
    if (!starts_with(word, "const float ") && !starts_with(word, "const double ")) continue;
    const char *next = word + strcspn(word, "=(;");
    bool is_constant = *next == '=';
    for (; *next && *next != ';'; next++)
      if (is_name_character(*next) && *skip_space(next + 1) == '(') is_constant = false;
    if (is_constant) insert(document, end_of_name(word), "expr");
  }
}
