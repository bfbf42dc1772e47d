// Applies one rule at one place: finds the token, has any macro around it written out, and turns
// the rule's edits of tokens into edits of the document.
#include "frontend/dialect/repair.h"

#include "frontend/dialect/macros.h"
#include "interp/base/containers.h"

#include <string.h>

struct TokenEdit {
  const Lexeme *token; // that it replaces, or stands beside
  size_t start, end;
  const char *inserted;
  bool stacks;
};

// CUDA's headers define these as macros, but the rules know them as they are.
static const char cuda_keywords[] = "__device__ __host__ __global__ __shared__ __constant__";

static const ByteMark *mark_of(const Repair *repair, const Lexeme *token) {
  return &repair->document->text.marks[token->start];
}

bool is_read_by_both_passes(const Repair *repair, const Lexeme *token) {
  return mark_of(repair, token)->audience == FOR_BOTH_PASSES;
}

static const Lexeme *token_in_copy(const Document *document, LineAndColumn at, bool device) {
  return token_at(&document->lexed, device, offset_of(document->copy_lines, at));
}

const Lexeme *locate(Dialect *dialect, FilePosition position, bool device, Document **document) {
  *document = find_document(dialect, position.path);
  return *document ? token_in_copy(*document, position.at, device) : nullptr;
}

bool points_at(Repair *repair, const Remark *remark, bool (*test)(const Lexeme *token)) {
  for (ptrdiff_t i = 0; i < arrlen(remark->positions); i++) {
    Document *document;
    const Lexeme *token = locate(repair->dialect, remark->positions[i], repair->device, &document);
    if (token && test(token)) return true;
  }
  return false;
}

bool is_reported_by_both_passes(Repair *repair) {
  const Diagnostic *others = repair->dialect->errors[repair->device ? HOST_PASS : DEVICE_PASS];
  for (ptrdiff_t i = 0; i < arrlen(others); i++) {
    if (strcmp(others[i].remarks->message, repair->diagnostic->remarks->message) != 0) continue;
    Document *document;
    const Lexeme *token =
        locate(repair->dialect, *others[i].remarks->positions, !repair->device, &document);
    if (token && document == repair->document && token->start == repair->token->start) return true;
  }
  return false;
}

bool highlighted(Repair *repair, ptrdiff_t index, const Lexeme **first, const Lexeme **last) {
  if (index >= arrlen(repair->remark->highlights)) return false;
  Highlight range = repair->remark->highlights[index];
  range.end.column--;
  *first = token_in_copy(repair->document, range.start, repair->device);
  *last = token_in_copy(repair->document, range.end, repair->device);
  return *first && *last && !(*first)->in_directive && !(*last)->in_directive && *first <= *last;
}

static bool is_macro(Repair *repair, const Lexeme *token) {
  return token->kind == LEXEME_NAME && !mark_of(repair, token)->is_expansion &&
         !is(token, cuda_keywords) && is_macro_name(repair->dialect, token->spelling);
}

// The name of the outermost macro that has the token in its arguments, or null. clang's notes do
// not tell: it leaves them out for an error that lies wholly in an argument.
static const Lexeme *macro_around(Repair *repair, const Lexeme *token) {
  const Lexeme *outermost = nullptr;
  for (const Lexeme *open = token->enclosed; open; open = open->enclosed) {
    if (!is(open, "(") || !open->partner) continue;
    // In CHOOSE(1)(x), the first macro may give the name of a second.
    const Lexeme *name = step_back(open);
    while (is(name, "(") && name->partner && name->partner < open) name = step_back(name);
    if (is_macro(repair, name)) outermost = name;
  }
  return outermost;
}

// Returns the token after the use.
static const Lexeme *request_writing_out(Repair *repair, const Lexeme *name) {
  const Lexeme *last = name;
  while (is(last + 1, "(") && last[1].partner) last = last[1].partner;
  Edit edit = {.start = name->start, .end = last->end, .writes_out_macro = true}, *edits = nullptr;
  ByteMark mark = *mark_of(repair, name);
  mark.form = repair->rule->form;
  mark.is_anchor = true;
  marked_append(&edit.inserted, " ", mark);
  arrput(edits, edit);
  document_add_edits(repair->document, edits);
  return last + 1;
}

bool write_out_macros(Repair *repair, const Lexeme *first, const Lexeme *last) {
  bool found = false;
  for (const Lexeme *next = first; next <= last;) {
    bool hides = is_macro(repair, next) && !is_simple_macro(repair->dialect, next->spelling);
    next = hides ? request_writing_out(repair, next) : step_over(next);
    found = found || hides;
  }
  return found;
}

static void add_edit(Repair *repair, TokenEdit edit) {
  repair->for_one_pass |= !is_read_by_both_passes(repair, edit.token);
  arrput(repair->edits, edit);
}

void insert_before(Repair *repair, const Lexeme *token, const char *inserted) {
  // In `int*f()` no space is needed, but in `return(T)x` one is.
  bool touches_name = token[-1].end == token->start && token[-1].kind == LEXEME_NAME;
  add_edit(repair, (TokenEdit){token, token->start, token->start,
                               touches_name ? text(" %s", inserted) : inserted, false});
}

void insert_after(Repair *repair, const Lexeme *token, const char *inserted) {
  add_edit(repair, (TokenEdit){token, token->end, token->end, inserted, false});
}

void replace(Repair *repair, const Lexeme *token, const char *replacement) {
  add_edit(repair, (TokenEdit){token, token->start, token->end, replacement, false});
}

void blank(Repair *repair, const Lexeme *first, const Lexeme *last) {
  for (const Lexeme *token = first; token <= last; token++)
    replace(repair, token, text("%*s", (int)strlen(token->spelling), ""));
}

// Directives stay for both passes, except for one that is about a loop among the hidden tokens.
static bool stays_for_device(const Repair *repair, size_t offset) {
  const DirectiveLine *lines = repair->document->lexed.directives;
  for (const DirectiveLine *line = lines; line < lines + arrlen(lines); line++)
    if (offset < line->end)
      return offset >= line->start && !is(line->tokens + 2, "unroll nounroll");
  return false;
}

void hide_from_device(Repair *repair, const Lexeme *first, const Lexeme *last,
                      const char *replacement) {
  // From the end of the token before, to the start of the one after: no #if parts an edit from
  // them.
  Edit edit = {.start = first[-1].end, .end = last[1].start}, *edits = nullptr;
  ByteMark mark = *mark_of(repair, repair->token);
  mark.form = repair->rule->form;
  mark.is_anchor = true;
  mark.audience = FOR_HOST_PASS;
  marked_open_pass(&edit.inserted, mark);
  size_t hidden = marked_size(edit.inserted);
  marked_append_part(&edit.inserted, repair->document->text, edit.start, edit.end);
  edit.inserted.marks[hidden].is_anchor = true;
  for (size_t i = edit.start; i < edit.end; i++) {
    Audience *audience = &edit.inserted.marks[hidden++].audience;
    if (*audience == FOR_DEVICE_PASS) *audience = FOR_READER;
    if (*audience == FOR_BOTH_PASSES && !stays_for_device(repair, i)) *audience = FOR_HOST_PASS;
  }
  marked_close_pass(&edit.inserted, mark);
  mark.audience = FOR_DEVICE_PASS;
  marked_open_pass(&edit.inserted, mark);
  marked_append(&edit.inserted, replacement, mark);
  marked_close_pass(&edit.inserted, mark);
  arrput(edits, edit);
  document_add_edits(repair->document, edits);
}

void append_statement(Repair *repair, const Lexeme *end, const char *statement) {
  add_edit(repair, (TokenEdit){end, end->end, end->end, text(" %s", statement), true});
}

void wrap(Repair *repair, const Lexeme *first, const Lexeme *last, const char *opening) {
  for (const Lexeme *token = first + 1; token <= last; token++)
    if (token->follows_conditional) return refuse(repair, "an #if divides the expression");
  insert_before(repair, first, opening);
  add_edit(repair, (TokenEdit){last, last->end, last->end, ")", true});
}

const char *spell(Repair *repair, const Lexeme *first, const Lexeme *last) {
  const char *spelled = "";
  for (const Lexeme *token = first; token <= last; token++) {
    repair->for_one_pass |= !is_read_by_both_passes(repair, token);
    bool is_spaced = token > first && token->start != token[-1].end;
    spelled = text("%s%s%s", spelled, is_spaced ? " " : "", token->spelling);
  }
  return spelled;
}

void refuse(Repair *repair, const char *reason) {
  arrfree(repair->edits);
  add_refusal(repair->dialect, repair->document, repair->token->start, repair->rule->form, reason);
}

static size_t count_lines(const char *bytes, size_t size) {
  size_t count = 0;
  for (size_t i = 0; i < size; i++) count += ends_line(bytes, size, i);
  return count;
}

static Edit document_edit(const Repair *repair, const TokenEdit *wanted) {
  Edit edit = {.start = wanted->start, .end = wanted->end, .stacks = wanted->stacks};
  const char *old =
      keep_bytes(repair->document->text.bytes + edit.start, edit.end - edit.start).data;
  // A token that was spliced from several lines leaves the splices behind.
  const char *inserted = wanted->inserted;
  while (count_lines(inserted, strlen(inserted)) < count_lines(old, strlen(old)))
    inserted = text("%s\\\n", inserted);

  ByteMark mark = *mark_of(repair, wanted->token);
  mark.form = repair->rule->form;
  mark.is_anchor = !wanted->token->in_directive;
  if (!repair->for_one_pass || mark.audience != FOR_BOTH_PASSES || wanted->token->in_directive) {
    marked_append(&edit.inserted, inserted, mark);
    return edit;
  }
  for (int other = 0; other <= (*old != 0); other++) {
    mark.audience = audience_of_pass(repair->device != other);
    marked_open_pass(&edit.inserted, mark);
    marked_append(&edit.inserted, other ? wanted->token->spelling : inserted, mark);
    marked_close_pass(&edit.inserted, mark);
  }
  return edit;
}

// A repair that did not help is not made again, or a real error would go round and round.
static void commit(Repair *repair) {
  Edit *edits = nullptr;
  size_t hash = 0;
  for (ptrdiff_t i = 0; i < arrlen(repair->edits); i++) {
    arrput(edits, document_edit(repair, &repair->edits[i]));
    hash = stbds_hash_string((char *)repair->edits[i].inserted, hash + 1);
  }
  uint32_t *last_repair = &repair->document->text.marks[repair->token->start].last_repair;
  if (*last_repair == (uint32_t)hash)
    free_edits(edits);
  else if (document_add_edits(repair->document, edits))
    *last_repair = hash;
  arrfree(repair->edits);
}

bool apply_rule(Dialect *dialect, const Rule *rule, const Diagnostic *diagnostic,
                const Remark *remark, bool device) {
  Repair repair = {.dialect = dialect,
                   .rule = rule,
                   .diagnostic = diagnostic,
                   .remark = remark,
                   .device = device};
  if (rule->applies && !rule->applies(&repair)) return false;
  const Lexeme *token = repair.token =
      locate(dialect, *remark->positions, device, &repair.document);
  if (!token) return false;
  const Lexeme *macro = token->in_directive ? nullptr : macro_around(&repair, token);
  if (!macro && !token->in_directive && remark->is_from_macro && is_macro(&repair, token))
    macro = token;
  if (macro && !(repair.covers_macro && repair.covers_macro(macro))) {
    request_writing_out(&repair, macro);
    return true;
  }
  rule->repair(&repair);
  if (repair.edits) commit(&repair);
  return true;
}
