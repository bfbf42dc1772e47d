// Repairs to the execution spaces of functions: __host__, __device__ and __global__.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "frontend/prepare/prepare.h"

#include <string.h>

void add_specifier(Repair *repair, const char *specifier) {
  const Lexeme *first = repair->token;
  if (is(first, "[") && first->partner) // a lambda
    return insert_after(repair, first->partner, text(" %s", specifier));
  if (is(first - 1, "~")) first--;
  while (is(first - 1, "::")) {
    const Lexeme *before = first - 2;
    if (is(before, "> >> >>>") && opening_angle(before)) before = opening_angle(before) - 1;
    first = before->kind == LEXEME_NAME ? before : first - 1;
  }
  insert_before(repair, first, text("%s ", specifier));
}

// Whether the declaration says so, in every branch of an #if.
static bool has_space(const Lexeme *name, const char *space) {
  const Lexeme *found = specifier_before(name, space);
  for (const Lexeme *next = name; found && next > found; next--)
    if (next->follows_conditional) return false;
  return found;
}

static void both_spaces(Repair *repair) {
  bool host = has_space(repair->token, "__host__"), device = has_space(repair->token, "__device__");
  if (!host || !device)
    add_specifier(repair, host ? "__device__" : device ? "__host__" : "__host__ __device__");
}

// nvcc gives a function all the execution spaces that any of its declarations names. clang takes
// declarations that differ for overloads, so each is given all of them.
static void all_spaces(Repair *repair) {
  if (!strstr(repair->diagnostic->remarks->message, "__global__"))
    both_spaces(repair);
  else if (!has_space(repair->token, "__global__"))
    add_specifier(repair, "__global__");
}

static bool is_constexpr_or_defaulted(const Lexeme *name) {
  const Lexeme *next = name;
  while (!is_end(next) && !is(next, "; { }") && !(is(next, "=") && is(next + 1, "default")))
    next = step_over(next);
  return is(next, "=") || specifier_before(name, "constexpr");
}

static bool is_in_decltype(const Lexeme *token) {
  for (const Lexeme *open = token->enclosed; open; open = open->enclosed)
    if (is(open - 1, "decltype __decltype typeof __typeof __typeof__ sizeof")) return true;
  return false;
}

// Either side may call a constexpr function (with --expt-relaxed-constexpr) or a defaulted one, and
// may ask for the type of any call.
static bool is_callable_anywhere(Repair *repair) {
  return points_at(repair, repair->diagnostic->remarks, is_in_decltype) ||
         points_at(repair, repair->remark, is_constexpr_or_defaulted);
}

// A function may be __device__ under __CUDA_ARCH__ and the host's otherwise. A host function that
// calls it is then right as the host's pass sees it, and the device's never runs it.
static void host_function_elsewhere(Repair *repair) {
  repair->for_one_pass = true;
  both_spaces(repair);
}

// In nvcc, an instantiation or a specialisation need not repeat its template's execution spaces.
// If __device__ is not enough, the error comes again.
static void spaces_of_template(Repair *repair) {
  if (specifier_before(repair->token, "__global__")) return;
  // The spaces must be just those of the template, which a macro may give to one pass alone.
  repair->for_one_pass = !is_reported_by_both_passes(repair);
  if (has_space(repair->token, "__device__"))
    both_spaces(repair);
  else
    add_specifier(repair, "__device__");
}

// The preparation takes a function with this mark out of the device code.
static void host_function(Repair *repair) {
  add_specifier(repair, "__attribute__((annotate(\"" HOST_FUNCTION_MARK "\")))");
}

#define DIFFERING_SPACES "declarations that differ in __host__ and __device__"
#define CALL_FROM_OTHER_SIDE "a call of a constexpr or defaulted function from the other side"

const Rule function_rules[] = {
    {DIFFERING_SPACES, "__*' cannot overload __*", .repair = all_spaces},
    {DIFFERING_SPACES, "__*' cannot overload __*", "previous declaration*", .repair = all_spaces},
    {DIFFERING_SPACES, "explicit instantiation of * does not refer*", .repair = spaces_of_template},
    {DIFFERING_SPACES, "no function template matches*", .repair = spaces_of_template},
    {"a deduction guide for one side", "*deduction guides may only be*", .repair = both_spaces},
    {CALL_FROM_OTHER_SIDE, "reference to __device__ function*", "*declared here",
     is_callable_anywhere, both_spaces},
    {CALL_FROM_OTHER_SIDE, "*", "*call to __*__ function from __*__ function", is_callable_anywhere,
     both_spaces},
    {DEVICE_OVERLOAD, "*", "*call to __device__ function from __host__ function",
     is_device_error_alone, host_function_elsewhere},
    {DEVICE_OVERLOAD, "reference to __device__ function * in __host__ function", "*declared here",
     is_device_error_alone, host_function_elsewhere},
    {"a call of a host function in a __host__ __device__ one", HOST_CALL_ERROR, "*declared here",
     .repair = host_function},
    {},
};
