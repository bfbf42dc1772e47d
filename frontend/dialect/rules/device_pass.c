// Repairs to errors that only the device's pass reports, in code that never runs on the device.
// nvcc checks the whole source as the host sees it, but under __CUDA_ARCH__ it is lenient with a
// template that is not used, and ignores execution spaces in a host function.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "interp/base/containers.h"

#include <string.h>

bool is_device_error_alone(Repair *repair) {
  return repair->device &&
         !strstr(repair->dialect->host_errors, repair->diagnostic->remarks->message);
}

// One of the user's, and not of a repair.
static bool has_lambda(const Lexeme *first, const Lexeme *last) {
  for (const Lexeme *next = first; next <= last; next++)
    if (is(next, "[") && (next[-1].kind != LEXEME_NAME || is(next - 1, "return")) &&
        !is(next - 1, ") ]") && !is(step_over(next) + 1, "__cusim"))
      return true;
  return false;
}

// Each error hides those of the operators around it. To save their rounds, this takes in all that
// follows the `return` or the `=` of the statement, if that is one expression.
static void widen_to_statement(const Lexeme **first, const Lexeme **last) {
  const Lexeme *start = *first;
  while (is(start->enclosed, "(")) start = start->enclosed;
  const Lexeme *end = start;
  while (!is_end(start - 1) && !is(start - 1, "return = ; , { }")) start = step_back(start);
  while (!is_end(end) && !is(end, "; , ) ] { }")) end = step_over(end);
  if (!is(start - 1, "return =") || !is(end, ";") || end <= *last || has_lambda(start, end)) return;
  *first = start;
  *last = end - 1;
}

// In a host function, clang passes over a __device__ overload, and may find the rest ambiguous. A
// lambda can call both sides, and so chooses as nvcc does. The type of its parameter keeps it out
// of the numbering of the user's lambdas, on which the names of kernels depend.
static void ambiguous_on_host(Repair *repair) {
  const Lexeme *first, *last, *other;
  if (!highlighted(repair, 0, &first, &last)) return;
  if (starts_with(repair->remark->message, "call to")) {
    if (is(first - 1, ". ->") || !is(last + 1, "(") || !last[1].partner) return;
    last = last[1].partner;
  } else if (!highlighted(repair, 1, &other, &last)) { // a unary operator
    first = repair->token < first ? repair->token : first;
    last = repair->token > last ? repair->token : last;
  }
  if (has_lambda(first, last)) return refuse(repair, "there is a lambda in the expression");
  widen_to_statement(&first, &last);
  if (write_out_macros(repair, first, last)) return;
  for (const Lexeme *token = first + 1; token <= last; token++)
    if (token->follows_conditional) return refuse(repair, "an #if divides the expression");
  repair->for_one_pass = true;
  insert_before(repair, first, "[&](__cusim::EitherSide) __CUSIM_RETURNS_AS_IS { return ");
  insert_after(repair, last, "; }({})");
}

const Rule device_pass_rules[] = {
    {DEVICE_OVERLOAD, "@(use of overloaded operator|call to) * is ambiguous*",
     .applies = is_device_error_alone, ambiguous_on_host},
    {},
};

// As in `Pair() : first{1}, second{2} {`.
static bool initialises_member(const Lexeme *brace) {
  return brace->partner && is(brace->partner + 1, ", {");
}

// Whether parameters stand before the brace, and no word that makes it a class's or a namespace's.
static bool opens_function(const Lexeme *brace) {
  if (!is(brace, "{") || !brace->partner || brace[-1].kind == LEXEME_STRING ||
      initialises_member(brace))
    return false;
  bool has_parameters = false;
  for (const Lexeme *next = step_back(brace); !is_end(next) && next != brace->enclosed;
       next = step_back(next)) {
    if (is(next, "> >> >>>") && !is(next - 1, "operator")) next = opening_angle(next);
    if (!next || is(next, "; template") || (is(next, "{") && !initialises_member(next))) break;
    if (is(next, "struct class union namespace =") && !is(next - 1, "operator")) return false;
    has_parameters = has_parameters || is(next, "(");
  }
  return has_parameters;
}

// The brace that opens the body of the outermost function around the token, or null.
static const Lexeme *body_around(const Lexeme *token) {
  const Lexeme *body = nullptr;
  for (const Lexeme *open = token->enclosed; open; open = open->enclosed)
    if (opens_function(open)) body = open;
  return body;
}

static bool is_in_template(const Lexeme *token) {
  for (const Lexeme *open = token->enclosed; open; open = open->enclosed) {
    const Lexeme *word = is(open, "{") ? specifier_before(open, "template") : nullptr;
    if (word && is(word + 1, "<") && !is(word + 2, ">")) return true;
  }
  return false;
}

static bool is_in_body(const Lexeme *token) { return body_around(token); }

// Whether clang found the error in the template as it is written, and not in a use of it.
static bool is_in_definition(Repair *repair) {
  repair->covers_macro = is_in_body;
  const Remark *remarks = repair->diagnostic->remarks;
  for (ptrdiff_t i = 1; i < arrlen(remarks); i++)
    if (strstr(remarks[i].message, "requested here") || strstr(remarks[i].message, "called by"))
      return false;
  return is_device_error_alone(repair) && !strstr(remarks->message, "__host__ __device__ func") &&
         !strstr(remarks->message, TEMPLATE_IS_USED) && points_at(repair, remarks, is_in_template);
}

static const char *escaped(const char *message) {
  char *result = keep(allocate_zeroed(2, strlen(message) + 1)), *out = result;
  for (; *message; *out++ = *message++)
    if (*message == '"' || *message == '\\') *out++ = '\\';
  return result;
}

// The device's pass gets no body for the function, but an assertion that fails with clang's message
// if the function is ever instantiated.
static void unused_template(Repair *repair) {
  const Lexeme *body = body_around(repair->token);
  if (!body || !is_in_template(body + 1)) return;
  hide_from_device(
      repair, body + 1, body->partner - 1,
      text("static_assert(false, \"" TEMPLATE_IS_USED "%s\");", escaped(repair->remark->message)));
}

const Rule unused_template_rule = {"an error in the device code of a template that is not used",
                                   "*", .applies = is_in_definition, .repair = unused_template};
