// Finds the outline of a declaration, and splits one that declares several variables.
#include "frontend/dialect/declaration.h"

#include <string.h>

// The parentheses after these belong to no declarator.
static const char takes_parentheses[] =
    "__attribute__ __align__ alignas __declspec decltype typeof "
    "__typeof __typeof__ asm __asm__ _Pragma __decay __remove_pointer";

static const Lexeme *skip_attribute(const Lexeme *token) {
  if (is(token, "[") && is(token + 1, "[")) return step_over(token);
  return is(token, takes_parentheses) && is(token + 1, "(") ? step_over(token + 1) : token;
}

// Steps over template arguments too.
static const Lexeme *step_over_arguments(const Lexeme *token) {
  const Lexeme *close =
      is(token, "<") && token[-1].kind == LEXEME_NAME ? closing_angle(token) : nullptr;
  return close ? close + 1 : step_over(token);
}

const Lexeme *find_between(const Lexeme *first, const Lexeme *end, const char *spellings) {
  for (const Lexeme *next = first; next < end; next = step_over_arguments(next))
    if (is(next, spellings)) return next;
  return nullptr;
}

bool opens_type(const Lexeme *brace) {
  int names = 0;
  for (const Lexeme *next = step_back(brace); !is_end(next) && !is(next, "; { } =");
       next = step_back(next)) {
    if (is(next, "> >> >>>")) next = opening_angle(next) ?: next;
    if (is(next, "struct class union enum")) return names <= 1;
    if (is(next, "(") && !is(next - 1, takes_parentheses)) return false;
    names += next->kind == LEXEME_NAME && !is(next, takes_parentheses) && !is(next, "final");
    if (is(next, ":")) names = 0; // those were its bases
  }
  return false;
}

static bool ends_statement(const Lexeme *token) {
  if (!is(token, "}")) return is_end(token) || is(token, ";");
  // After the braces of an initialiser comes a comma or an operator.
  return (token[1].kind == LEXEME_NAME || is(token + 1, ":: [ ~")) &&
         !(token->partner && opens_type(token->partner));
}

// Past a label, or the head of a statement such as `if (x)`. The token itself if it starts none.
static const Lexeme *skip_head(const Lexeme *token) {
  if (is(token, "else do")) return token + 1;
  if (is(token, "if for while switch")) return step_over(token + 1 + is(token + 1, "constexpr"));
  if (token->kind == LEXEME_NAME && is(token + 1, ":")) return token + 2;
  if (!is(token, "case")) return token;
  for (int questions = 0; !is_end(token); token = step_over(token))
    if ((questions += is(token, "?") - is(token, ":")) < 0) return token + 1;
  return token;
}

static const Lexeme *start_of_declaration(const Lexeme *token) {
  const Lexeme *first = token;
  while (first - 1 != token->enclosed && !ends_statement(first - 1)) first = step_back(first);
  for (const Lexeme *next; (next = skip_head(first)) != first && next <= token;) first = next;
  return first;
}

const Lexeme *specifier_before(const Lexeme *token, const char *spellings) {
  return find_between(start_of_declaration(token), token, spellings);
}

// The name in (*name)(int) or (&name)[4].
static const Lexeme *nested_name(const Lexeme *open) {
  if (!is(open, "(") || !is(open + 1, "* &") || !is(step_over(open), "( [")) return nullptr;
  const Lexeme *name = (find_between(open + 1, open->partner, "[") ?: open->partner) - 1;
  return name->kind == LEXEME_NAME ? name : nullptr;
}

// Returns the token after the name, or after the parentheses around it and the pair that follows.
static const Lexeme *find_name(Declaration *declaration) {
  const Lexeme *next = declaration->first, *pointer = nullptr;
  while (next < declaration->end) {
    if (skip_attribute(next) != next) {
      next = skip_attribute(next);
      continue;
    }
    if (nested_name(next)) {
      declaration->name = nested_name(next);
      declaration->declarator = pointer ?: next;
      return step_over(step_over(next));
    }
    if (is(next, "{") && opens_type(next))
      declaration->defines_type = true;
    else if (is(next, "= [ { ( ,"))
      break;
    if (!pointer && is(next, "* & &&")) pointer = next;
    if (next->kind == LEXEME_NAME) declaration->name = next;
    next = step_over_arguments(next);
  }
  declaration->declarator = pointer ?: declaration->name;
  return next;
}

Declaration declaration_at(const Lexeme *token) {
  if (token->enclosed && nested_name(token->enclosed) == token) token = token->enclosed;
  Declaration declaration = {.first = start_of_declaration(token), .end = token};
  while (!is_end(declaration.end) && !is(declaration.end, "; ) ] }"))
    declaration.end = step_over(declaration.end);
  for (const Lexeme *next = declaration.first + 1; next <= declaration.end; next++)
    declaration.is_divided = declaration.is_divided || next->follows_conditional;
  const Lexeme *next = find_name(&declaration);
  while (is(next, "[") || skip_attribute(next) != next)
    next = is(next, "[") ? step_over(next) : skip_attribute(next);
  if (is(next, "= { (")) declaration.initializer = next;
  if (declaration.declarator == declaration.first) declaration.name = nullptr;
  return declaration;
}

// Why the specifiers would mean something else if they were written again after the first variable.
static const char *why_not_repeated(const Declaration *declaration) {
  if (declaration->defines_type) return "its declaration also defines a type";
  if (is(declaration->declarator - 1, "::")) return "it is declared beside a pointer to a member";
  for (const Lexeme *word = declaration->first; word < declaration->declarator; word++) {
    const Lexeme *name = word->kind == LEXEME_NAME ? find_between(declaration->declarator,
                                                                  declaration->end, word->spelling)
                                                   : nullptr;
    if (name && (name == declaration->name || is(name - 1, ", * &")) && is(name + 1, "= , [ { ;"))
      return "a variable in its declaration hides a name that the type uses";
  }
  return nullptr;
}

bool isolate_variable(Repair *repair, const Lexeme *token, Declaration *declaration) {
  *declaration = declaration_at(token);
  const Lexeme *end = declaration->end;
  if (write_out_macros(repair, declaration->first, end - 1)) return false;
  const char *reason = nullptr;
  if (declaration->is_divided)
    reason = "an #if divides its declaration";
  else if (!declaration->name || !is(end, ";") || is(end->enclosed, "("))
    reason = "its declaration is not a statement of its own";
  const Lexeme *comma = reason ? nullptr : find_between(declaration->declarator, end, ",");
  if (comma) reason = why_not_repeated(declaration);
  if (reason) refuse(repair, reason);
  if (reason || !comma) return !reason;
  const char *specifiers = spell(repair, declaration->first, declaration->declarator - 1);
  for (; comma; comma = find_between(comma + 1, end, ","))
    replace(repair, comma, text("; %s%s", specifiers, comma[1].start == comma->end ? " " : ""));
  return false;
}

bool is_const(const Declaration *declaration) {
  for (const Lexeme *next = declaration->name; next > declaration->first;) {
    next = is(next - 1, "> >> >>>") ? opening_angle(next - 1) ?: next - 1 : step_back(next);
    if (is(next, "const *")) return is(next, "const");
  }
  return false;
}
