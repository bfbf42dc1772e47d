// Repairs to asm statements.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "interp/base/containers.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static bool is_string(const Lexeme *token) { return token->kind == LEXEME_STRING; }

// The parenthesis that opens the asm statement which the token is in, or null.
static const Lexeme *start_of_asm(const Lexeme *token) {
  const Lexeme *open = token->enclosed;
  if (!is(open, "(") || !open->partner) return nullptr;
  // The keywords may be spelled by macros, so the statement is known by its colon.
  return find_between(open + 1, open->partner, ": ::") ? open : nullptr;
}

// Each ends in an expression in parentheses. clang counts one with "+" twice: as output and input.
static unsigned long count_operands(const Lexeme *colon) {
  unsigned long count = 0;
  for (const Lexeme *next = colon; !is_end(next) && !is(next, ")"); next = step_over(next))
    count += is(next, "(") || (is_string(next) && strchr(next->spelling, '+'));
  return count;
}

// Whether the text after a single % is for PTX to read, since it names none of the operands.
static bool names_no_operand(const char *after, unsigned long operands) {
  if (isdigit((unsigned char)*after)) return strtoul(after, nullptr, 10) >= operands;
  return isalpha((unsigned char)*after) || *after == '_';
}

// Doubles each such %. *is_open says whether the last string ended in a single one.
static const char *double_percent_signs(const char *string, unsigned long operands, bool *is_open) {
  const char *next = strchr(string, '"'), *end = strrchr(string, '"');
  bool is_raw = next > string && next[-1] == 'R';
  if (is_raw) {
    next = strchr(next, '(');
    end = strrchr(string, ')');
  }
  char *result = keep(allocate_zeroed(2, strlen(string) + 1));
  char *out = mempcpy(result, string, ++next - string);
  while (next < end) {
    if (*is_open && names_no_operand(next, operands)) *out++ = '%';
    *is_open = *next == '%' && !*is_open;
    if (*next == '\\' && !is_raw) *out++ = *next++;
    *out++ = *next++;
  }
  memcpy(out, end, strlen(end) + 1);
  return result;
}

// nvcc takes %laneid in an asm statement with operands; clang wants %%laneid. It also takes %2
// where there is no third operand, as long as it generates no code for the statement. That becomes
// a name which PTX lacks, so a thread that gets there is reported.
static void percent_signs(Repair *repair) {
  const Lexeme *open = start_of_asm(repair->token);
  if (!open) return;
  const Lexeme *colon = find_between(open + 1, open->partner, ": ::");
  bool is_number = strstr(repair->remark->message, "operand number");
  if (write_out_macros(repair, open + 1, (is_number ? open->partner : colon) - 1)) return;
  unsigned long operands = is_number ? count_operands(colon) : ULONG_MAX;
  bool is_open = false;
  for (const Lexeme *string = open + 1; string < colon; string++) {
    if (!is_string(string)) continue;
    const char *doubled = double_percent_signs(string->spelling, operands, &is_open);
    if (strcmp(doubled, string->spelling) != 0) replace(repair, string, doubled);
  }
}

static bool at_string(Repair *repair) { return points_at(repair, repair->remark, is_string); }

// asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(a) "r"(b))
static void missing_comma(Repair *repair) {
  const Lexeme *open = start_of_asm(repair->token);
  if (!open || !is_string(repair->token) || !is(repair->token + 1, "(")) return;
  insert_before(repair, repair->token, ", ");
  // clang names only the first. Each of the others that follows an operand at once is as sure.
  for (const Lexeme *next = repair->token + 1; next < open->partner; next = step_over(next))
    if (is_string(next) && is(next - 1, ")") && is_string(step_back(next) - 1) &&
        !next->follows_conditional)
      insert_before(repair, next, ", ");
}

const Rule assembly_rules[] = {
    {"`%name` for `%%name` in an asm statement", "invalid % escape*", .repair = percent_signs},
    {"a `%` that names no operand of its asm statement", "invalid operand number in inline asm*",
     .repair = percent_signs},
    {"asm operands with no comma between them", "expected ')'", .applies = at_string,
     missing_comma},
    {},
};
