// Repairs to expressions that nvcc takes for constants and clang does not.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "interp/base/containers.h"

#include <string.h>

// The . or -> that takes a member of what the token names, as in `x.`, `x[i].` and `(*x).`, or
// null.
static const Lexeme *access_after(const Lexeme *token) {
  const Lexeme *next = token + 1;
  while (is(next, "[") || (is(next, ")") && next->partner && is(next->partner + 1, "*")))
    next = step_over(next);
  return is(next, ". ->") ? next : nullptr;
}

static bool has_access(const Lexeme *token) { return access_after(token); }
static bool at_object(Repair *repair) { return points_at(repair, repair->remark, has_access); }

static bool follows_handle(const Lexeme *name) {
  while (is(name - 1, "const __restrict__ __restrict")) name--;
  return is(name - 1, "& && *");
}

// Whether the note is on `x` in `x.member`, and the next shows that to be a reference or a pointer.
static bool is_handle_on_object(Repair *repair, const Remark *note) {
  return note < &arrlast(repair->diagnostic->remarks) && points_at(repair, note, has_access) &&
         points_at(repair, note + 1, follows_handle);
}

static bool at_handle(Repair *repair) { return is_handle_on_object(repair, repair->remark); }

// Where the `__cusim::class_of<...>::` before this name starts. The name itself if there is none.
static const Lexeme *start_of_qualifier(const Lexeme *name) {
  const Lexeme *open = is(name - 1, "::") && is(name - 2, ">") ? opening_angle(name - 2) : nullptr;
  return open && is(open - 1, "class_of") && is(open - 3, "__cusim") ? open - 3 : name;
}

static bool is_qualified_here(const Lexeme *name) { return start_of_qualifier(name) != name; }
static bool at_qualified(Repair *repair) {
  return points_at(repair, repair->remark, is_qualified_here);
}

// nvcc takes `this->size` and `tile.size` for constants if the member is static, whatever the
// object. The object is replaced by its class. In `this->tile.size` that happens again in the next
// round.
static void static_member(Repair *repair) {
  const Lexeme *access = access_after(repair->token), *first = start_of_qualifier(repair->token);
  if (!access) return;
  while (first->enclosed != access->enclosed) first = first->enclosed;
  if (is(first - 1, ". -> ::") || (is(first, "(") && is(first - 1, "] >")) ||
      (is(first, "(") && first[-1].kind == LEXEME_NAME && !is(first - 1, "case return")))
    return;
  insert_before(repair, first,
                is(access, ".") ? "__cusim::class_of<decltype(" : "__cusim::class_of<decltype(*");
  replace(repair, access, ")>::");
}

static bool rejects_explicit_argument(Repair *repair) {
  const Remark *remarks = repair->diagnostic->remarks;
  for (ptrdiff_t i = 1; i < arrlen(remarks); i++)
    if (strstr(remarks[i].message, "invalid explicitly-specified argument")) return true;
  return false;
}

// In f<tile.size>(), clang does not say what is no constant. It does for a class's argument, so
// each argument that takes a member is passed through one.
static void member_in_argument(Repair *repair) {
  const Lexeme *open = repair->token;
  while (open->kind == LEXEME_NAME || is(open, "::")) open++;
  const Lexeme *close = is(open, "<") ? closing_angle(open) : nullptr;
  if (!close || write_out_macros(repair, open + 1, close - 1)) return;
  for (const Lexeme *first = open + 1, *end; first < close; first = end + 1) {
    end = find_between(first, close, ",") ?: close;
    if (!find_between(first, end, ". ->") || is(end - 1, "...") || is(end, ">> >>>")) continue;
    insert_before(repair, first, "__cusim::Constant<(");
    insert_after(repair, end - 1, ")>::value");
  }
}

static bool follows_read_of_variable(Repair *repair) {
  const char *reason = repair->remark[-1].message;
  return (starts_with(reason, "read of non-constexpr variable") ||
          (starts_with(reason, "initializer of ") && ends_with(reason, "constant expression"))) &&
         !is_in_pragma(repair) && !is_handle_on_object(repair, repair->remark - 1);
}

// In `const double step = 0.1; const int count = 1 / step;` nvcc takes both for constants. Where a
// constant is needed, clang names the variable that is none, and that one is made constexpr. If its
// own value is then no constant, clang names the next.
static void real_constant(Repair *repair) {
  Declaration declaration = declaration_at(repair->token);
  if (is(repair->token->enclosed, "(")) return; // a parameter
  bool is_alone = !find_between(declaration.first, declaration.end, ",");
  if ((!is_alone || !declaration.name || !is_const(&declaration)) &&
      !isolate_variable(repair, repair->token, &declaration))
    return;
  if (declaration.initializer && is_const(&declaration))
    insert_before(repair, declaration.declarator, "constexpr ");
}

#define REAL_CONSTANT "a `const` variable of floating type in a constant expression"
#define STATIC_MEMBER "an object's static member in a constant expression"
#define NO_CONSTANT "*@(constant expression|variable-length array)*"

const Rule constant_rules[] = {
    {REAL_CONSTANT, NO_CONSTANT, "declared here", follows_read_of_variable, real_constant},
    {STATIC_MEMBER, NO_CONSTANT, "*use of 'this' pointer*", at_object, static_member},
    {STATIC_MEMBER, NO_CONSTANT, "function parameter * with unknown*", at_object, static_member},
    {STATIC_MEMBER, NO_CONSTANT, "@(initializer of|read of non-const)*", at_handle, static_member},
    {STATIC_MEMBER, "no matching*function for call*", .applies = rejects_explicit_argument,
     member_in_argument},
    {STATIC_MEMBER, "*non-static data member*", .applies = at_qualified, static_member},
    {},
};
