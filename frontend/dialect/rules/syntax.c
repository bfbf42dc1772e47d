// Repairs to what clang cannot parse: launches, pragmas and missing keywords.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "interp/base/containers.h"

#include <string.h>

static bool is_angle(const Lexeme *token) { return is(token, "< << <<< > >> >>>"); }
static bool is_open_brace(const Lexeme *token) { return is(token, "{"); }
static bool is_hash(const Lexeme *token) { return is(token, "#"); }

// A macro that -D defines has no file to look in.
static bool points_at_spelling(Repair *repair, bool (*test)(const Lexeme *token)) {
  const Remark *remark = repair->remark;
  return points_at(repair, remark, test) ||
         (remark->is_from_macro && arrlen(remark->positions) == 1);
}

static bool at_angle(Repair *repair) { return points_at_spelling(repair, is_angle); }
static bool at_open_brace(Repair *repair) { return points_at_spelling(repair, is_open_brace); }
static bool at_hash(Repair *repair) { return points_at_spelling(repair, is_hash); }

// The last of the tokens from here on that are made of this character. Sets how many it has.
static const Lexeme *end_of_run(const Lexeme *first, char angle, size_t *count) {
  for (*count = 0; is_angle(first) && *first->spelling == angle; first++)
    *count += strlen(first->spelling);
  return first - 1;
}

// The start of the <<< of the launch that the token is in, with or without spaces, or null.
static const Lexeme *start_of_launch(const Lexeme *token) {
  for (const Lexeme *next = token; !is_end(next) && !is(next, ";") && next != token->enclosed;
       next = step_back(next)) {
    size_t count;
    end_of_run(next, '<', &count);
    if (count == 3 && !is(next - 1, "operator < <<")) return next;
  }
  return nullptr;
}

static void join(Repair *repair, const Lexeme *first, const Lexeme *last, const char *joined) {
  if (strlen(last->spelling) == 3) return;
  replace(repair, first, joined);
  blank(repair, first + 1, last);
}

// Some editors format a launch as kernel << <grid, block >> >(...).
static void spaced_launch(Repair *repair) {
  const Lexeme *open = start_of_launch(repair->token);
  if (!open) return;
  size_t count;
  const Lexeme *next = end_of_run(open, '<', &count);
  join(repair, open, next, "<<<");
  for (next++; !is_end(next) && !is(next, "; ) }"); next = step_over(next)) {
    const Lexeme *last = end_of_run(next, '>', &count);
    if (count < 3 || !is(last + 1, "(") || is(step_over(last + 1), ", > >> >>>")) continue;
    // Any before the last three close template arguments.
    const char *joined = ">>>";
    for (; count > 3; count--) joined = text("> %s", joined);
    return join(repair, next, last, joined);
  }
}

// kernel<<<{2, 3}, {8, 8}>>>()
static void braced_dimensions(Repair *repair) {
  const Lexeme *open = start_of_launch(repair->token), *brace = repair->token;
  if (!is(open, "<<<") || !is(brace, "{")) return;
  const Lexeme *comma = find_between(open + 1, brace, ",");
  if (brace != (comma ?: open) + 1) return;
  insert_before(repair, brace, "::dim3");
  const Lexeme *after = step_over(brace);
  if (!comma && is(after, ",") && is(after + 1, "{")) insert_before(repair, after + 1, "::dim3");
}

// cuBLASDx ends some lists of template arguments with a comma.
static void trailing_comma(Repair *repair) {
  const Lexeme *close = repair->token, *comma = close - 1;
  if (!is(close, "> >> >>>") || !is(comma, ",")) return;
  // In `A<B<int>, >>` the first > is the one that follows the comma.
  int depth = 0;
  for (const Lexeme *next = comma; !is_end(next) && !is(next, ";") && next != close->enclosed;
       next = step_back(next)) {
    depth += is(next, "<") - (is(next, "> >> >>>") ? (int)strlen(next->spelling) : 0);
    if (depth > 0) return blank(repair, comma, comma);
  }
}

// nvcc reads the preprocessor's output afresh, so `#define UNROLL #pragma unroll` works. Writing
// the macro out turns that into a _Pragma, so nothing is left to do here.
static void pragma_in_macro(Repair *) {}

// Blanks the #pragma or the _Pragma that starts at this token, if it is about unrolling.
static bool drop_unroll(Repair *repair, const Lexeme *first) {
  const Lexeme *last = first + 2;
  if (is(first, "#") && is(first + 1, "pragma") && is(last, "unroll nounroll")) {
    while (!is_end(last + 1)) last++;
  } else if (is(first, "_Pragma") && last->kind == LEXEME_STRING && is(last + 1, ")")) {
    const char *word = strchr(last++->spelling, '"') + 1;
    word += strspn(word, " \t");
    if (!starts_with(word, "unroll") && !starts_with(word, "nounroll")) return false;
  } else {
    return false;
  }
  blank(repair, first, last);
  return true;
}

// nvcc passes over a #pragma unroll that no loop follows. clang points at what follows instead.
static void idle_unroll(Repair *repair) {
  const DirectiveLine *directives = repair->document->lexed.directives;
  ptrdiff_t line = arrlen(directives) - 1;
  // Only macros, and branches of an #if that are skipped, can lie between the two.
  for (const Lexeme *next = repair->token; !is_end(next); next = step_back(next)) {
    if (next != repair->token &&
        (drop_unroll(repair, next) || write_out_macros(repair, next, next)))
      return;
    bool dropped = false;
    for (; line >= 0 && (is_end(next - 1) || directives[line].start > next[-1].start); line--)
      dropped |=
          directives[line].start < next->start && drop_unroll(repair, directives[line].tokens);
    if (dropped) return;
  }
}

static const Lexeme *start_of_directive(const Lexeme *token) {
  while (token->in_directive && !is_end(token - 1)) token--;
  return token;
}

bool is_in_pragma(Repair *repair) {
  const Remark *error = repair->diagnostic->remarks;
  Document *document;
  const Lexeme *token = locate(repair->dialect, *error->positions, repair->device, &document);
  return error->in_pragma_operator ||
         (token && token->in_directive && is(start_of_directive(token) + 1, "pragma"));
}

// It also passes over one whose count is no constant, or is negative.
static void error_in_unroll(Repair *repair) {
  drop_unroll(repair, start_of_directive(repair->token));
}

static void missing_typename(Repair *repair) { insert_before(repair, repair->token, "typename "); }
static void missing_template(Repair *repair) { insert_before(repair, repair->token, "template "); }

// Traits<T>::convert<4>(x) or object.convert<4>(x), which clang has read as two comparisons. It
// points at the start of the first, and at the member of the second.
static void missing_template_in_call(Repair *repair) {
  const Lexeme *member = nullptr, *next = repair->token;
  if (is(next - 1, ". ->")) member = next;
  if (is(next - 1, "::")) next--;
  while (!is(next, "operator") &&
         (next->kind == LEXEME_NAME || is(next, "::") || (is(next, "<") && closing_angle(next)))) {
    if (is(next, "::")) member = next + 1;
    next = is(next, "<") ? closing_angle(next) + 1 : next + 1;
  }
  if (is(member, "operator") ||
      (member && member->kind == LEXEME_NAME && is(member + 1, "<") && closing_angle(member + 1)))
    insert_before(repair, member, "template ");
}

static bool is_main(const Lexeme *token) { return is(token, "main") && is(token + 1, "("); }
static bool at_main(Repair *repair) { return points_at(repair, repair->remark, is_main); }
static void untyped_main(Repair *repair) { insert_before(repair, repair->token, "int "); }

static bool in_cublasdx(Repair *repair) {
  return strstr(arrlast(repair->remark->positions).path, "/cublasdx/");
}

// nvcc prefers one of two templates that cuBLASDx has for `size`, where clang finds them equal.
static void ambiguous_size(Repair *repair) { insert_before(repair, repair->token, "cute::"); }

#define SPACED_LAUNCH "`<< <` for `<<<`"
#define IDLE_UNROLL "a #pragma unroll that cannot apply"
#define MISSING_TEMPLATE "a missing `template`"

const Rule syntax_rules[] = {
    {SPACED_LAUNCH, "expected expression", .applies = at_angle, spaced_launch},
    {SPACED_LAUNCH, "expected '>>>'", .repair = spaced_launch},
    {"braces for the dimensions of a launch", "expected expression", .applies = at_open_brace,
     braced_dimensions},
    {"a comma after the last template argument", "expected expression", .applies = at_angle,
     trailing_comma},
    {"a #pragma that a macro spells", "expected expression", .applies = at_hash, pragma_in_macro},
    {IDLE_UNROLL, "*to follow '#pragma *unroll'*", .repair = idle_unroll},
    {IDLE_UNROLL, "*", .applies = is_in_pragma, error_in_unroll},
    {"a missing `typename`", "missing 'typename' prior to*", .repair = missing_typename},
    {MISSING_TEMPLATE, "use 'template' keyword to treat*", .repair = missing_template},
    {MISSING_TEMPLATE,
     "reference to @(overloaded function could not|non-static member function must) be*",
     .repair = missing_template_in_call},
    {MISSING_TEMPLATE, "missing 'template' keyword prior to*", .repair = missing_template_in_call},
    {"`main` with no type", "a type specifier is required*", .applies = at_main, untyped_main},
    {"cuBLASDx's call of `size`", "call to 'size' is ambiguous", .applies = in_cublasdx,
     ambiguous_size},
    {},
};
