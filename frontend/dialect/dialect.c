// Answers clang's errors on what nvcc accepts: with another command, or with a round of edits.
#include "frontend/dialect/dialect.h"

#include "frontend/dialect/macros.h"
#include "frontend/dialect/rules.h"
#include "interp/base/containers.h"

#include <fnmatch.h>
#include <string.h>

static const Rule *const tables[] = {nvrtc_rules,    variable_rules, variable_array_rules,
                                     constant_rules, function_rules, expression_rules,
                                     syntax_rules,   assembly_rules, device_pass_rules};

#define FOR_EACH_RULE(rule)                                                                        \
  for (size_t table_ = 0; table_ < COUNT_OF(tables); table_++)                                     \
    for (const Rule *rule = tables[table_]; rule->form; rule++)

static bool matches(const char *pattern, const Remark *remark) {
  return !fnmatch(pattern, remark->message, FNM_EXTMATCH);
}

// Whether the rule is for this error, and wants this one of its remarks.
static bool wants(const Rule *rule, const Diagnostic *diagnostic, ptrdiff_t remark) {
  if (!matches(rule->error, diagnostic->remarks)) return false;
  return rule->note ? remark && matches(rule->note, &diagnostic->remarks[remark]) : !remark;
}

// A first look at errors in their usual form, so that a plain mistake is reported at once.
static bool may_need_edits(const char *printed) {
  // The first has its notes only with exact places. In the second, any error at all is repaired.
  bool may = strstr(printed, "variable-length arrays") || strstr(printed, "unroll");
  Diagnostic *errors = parse_diagnostics(printed);
  for (ptrdiff_t i = 0; i < arrlen(errors); i++)
    for (ptrdiff_t remark = 0; remark < arrlen(errors[i].remarks); remark++)
      FOR_EACH_RULE (rule)
        may = may ||
              (wants(rule, &errors[i], remark) && (rule->note || strcmp(rule->error, "*") != 0));
  free_diagnostics(errors);
  return may;
}

// Any error of the device's pass alone may lie in a template that is not used.
static bool has_own_error(const char *printed, const char *host_errors) {
  Diagnostic *errors = parse_diagnostics(printed);
  bool has = false;
  for (ptrdiff_t i = 0; i < arrlen(errors); i++)
    has = has || !strstr(host_errors, errors[i].remarks->message);
  free_diagnostics(errors);
  return has;
}

// Flags that were meant for GCC.
static bool reject_unknown_flags(Pass *pass, const char *printed) {
  bool rejected = false;
  FOR_EACH_WORD (flag, pass->flags->host) {
    if (words_contain(pass->rejected_flags, flag) ||
        (!strstr(printed, text("unknown argument: '%s'", flag)) &&
         !strstr(printed, text("unknown argument '%s'", flag))))
      continue;
    words_add(&pass->rejected_flags, flag);
    rejected = true;
  }
  return rejected;
}

bool repair_command(Pass *pass, const char *printed) {
  const char *header = clang_missing_header(printed);
  if (header && !pass->recent_cccl && toolchain_needs_recent_cccl(pass->toolchain, header))
    return pass->recent_cccl = true;
  // A kernel that launches another. Asking for -rdc=true would only cost the user a second try.
  if (!pass->relocatable && !pass->flags->is_for_nvrtc &&
      (strstr(printed, "reference to __global__ function") ||
       strstr(printed, "requires relocatable device code")))
    return pass->relocatable = true;
  // Many Makefiles ask for an older standard, which CCCL took until CUDA 13.
  if (!pass->default_standard && strstr(printed, "requires at least C++"))
    return pass->default_standard = true;
  if (reject_unknown_flags(pass, printed)) return true;
  if (pass->language != LANGUAGE_CUDA || pass->exact_places || header) return false;
  return pass->exact_places = may_need_edits(printed);
}

// An error in text that a repair has inserted means that the repair does not fit this case.
static void refuse_if_inserted(Dialect *dialect, const Remark *error, bool device) {
  if (!words_contain(dialect_edited_paths(dialect), error->positions->path) ||
      strstr(error->message, TEMPLATE_IS_USED))
    return;
  Document *document;
  const Lexeme *token = locate(dialect, *error->positions, device, &document);
  if (!token) return;
  // `constexpr` is inserted just before the name that clang then points at.
  if (is(token - 1, "constexpr")) token--;
  const ByteMark *mark = &document->text.marks[token->start];
  if (mark->form && !mark->is_expansion)
    add_refusal(dialect, document, token->start, mark->form,
                "its repair does not compile, as --show-repairs and the error above show");
}

// Returns whether device code calls a host function.
static bool answer_errors(Dialect *dialect, int pass) {
  bool calls_host = false, answered = false, device = pass == DEVICE_PASS;
  const Diagnostic *errors = dialect->errors[pass];
  for (ptrdiff_t i = 0; i < arrlen(errors); i++) {
    const Diagnostic *error = &errors[i];
    calls_host = calls_host || (device && matches(HOST_CALL_ERROR, error->remarks));
    refuse_if_inserted(dialect, error->remarks, device);
    for (ptrdiff_t remark = 0; remark < arrlen(error->remarks); remark++)
      FOR_EACH_RULE (rule)
        if (wants(rule, error, remark))
          answered |= apply_rule(dialect, rule, error, &error->remarks[remark], device);
    // An error after one that is being repaired may only follow from it.
    if (!answered) apply_rule(dialect, &unused_template_rule, error, error->remarks, device);
  }
  return calls_host;
}

// A pass that came from the cache has yet to learn what the other's command needed.
static void share_commands(Pass *a, Pass *b) {
  a->recent_cccl = b->recent_cccl = a->recent_cccl || b->recent_cccl;
  a->default_standard = b->default_standard = a->default_standard || b->default_standard;
}

static bool apply_edits(Dialect *dialect) {
  bool edited = false;
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++)
    edited |= document_apply_edits(dialect->documents[i]);
  for (int i = 0; edited && i < PASS_COUNT; i++) {
    Pass *pass = dialect->passes[i];
    pass->exact_places = true;
    if (!(pass->overlay = write_copies(dialect, pass, nullptr))) return false;
  }
  return edited;
}

bool repair_source(Dialect *dialect, const ClangAttempt attempts[PASS_COUNT]) {
  dialect->refusals = (Words){};
  dialect->host_errors = attempts[HOST_PASS].printed ?: "";
  bool needs_places = !attempts[DEVICE_PASS].pass->exact_places &&
                      has_own_error(attempts[DEVICE_PASS].printed ?: "", dialect->host_errors);
  for (int i = 0; i < PASS_COUNT; i++) {
    dialect->passes[i] = attempts[i].pass;
    words_add_list(&dialect->inputs, attempts[i].inputs.items);
    bool is_readable = attempts[i].printed && attempts[i].pass->exact_places;
    dialect->errors[i] = is_readable ? parse_diagnostics(attempts[i].printed) : nullptr;
  }
  dialect->inputs = words_sorted(dialect->inputs);
  Pass *device = dialect->passes[DEVICE_PASS];
  share_commands(device, dialect->passes[HOST_PASS]);

  bool calls_host = false;
  for (int i = 0; i < PASS_COUNT; i++) calls_host |= answer_errors(dialect, i);
  for (int i = 0; i < PASS_COUNT; i++) free_diagnostics(dialect->errors[i]);
  write_out_requested_macros(dialect);
  if (apply_edits(dialect)) return true;
  if (needs_places) return device->exact_places = true;
  // This silences clang about all such calls, so it waits until each host function has its mark.
  if (!calls_host || device->may_call_host) return false;
  return device->may_call_host = true;
}
