// Replaces a use of a macro by what clang's preprocessor makes of it. Each use is put between two
// markers, the source is preprocessed, and the tokens between the markers are the expansion:
//
//   CHECK((int)p);    becomes    check((int)p, "(int)p") __CUSIM_WAS(CHECK((int)p));
//
// The cast can now be repaired, and the string stays as the user wrote it. __CUSIM_WAS expands its
// argument and drops the result, so that __COUNTER__ counts on as before.
#include "frontend/dialect/macros.h"

#include "interp/base/containers.h"

#include <string.h>

#define BEGIN_MARKER "__cusim_begin_"
#define END_MARKER "__cusim_end_"

enum { DEEPEST_CYCLE = 6 }; // of macros that refer to each other

// What one pass makes of a use.
typedef struct Expansion {
  const char *place; // in the preprocessor's output; null if this pass skips the use
  size_t size;
  Lexeme *tokens; // stb_ds array
} Expansion;

typedef struct MacroUse {
  Document *document;
  Edit *edit;
  Expansion expansions[PASS_COUNT];
  const char *refusal;
} MacroUse;

// Lists the document's uses, and returns its text with a pair of markers around each.
static MarkedText mark_uses(Document *document, MacroUse **uses) {
  Edit *edits = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(document->edits); i++) {
    Edit *edit = &document->edits[i], marked = {.start = edit->start, .end = edit->end};
    if (!edit->writes_out_macro) continue;
    ByteMark mark = {.audience = document->text.marks[edit->start].audience};
    marked_append(&marked.inserted, text(" " BEGIN_MARKER "%td ", arrlen(*uses)), mark);
    marked_append_part(&marked.inserted, document->text, edit->start, edit->end);
    marked_append(&marked.inserted, " " END_MARKER " ", mark);
    arrput(edits, marked);
    arrput(*uses, ((MacroUse){.document = document, .edit = edit}));
  }
  MarkedText result = edited_text(document->text, edits);
  free_edits(edits);
  return result;
}

static void find_expansions(const char *output, int pass, MacroUse *uses) {
  for (char *next = (char *)output; (next = strstr(next, BEGIN_MARKER));) {
    size_t index = strtoul(next + strlen(BEGIN_MARKER), &next, 10);
    const char *end = strstr(next, END_MARKER);
    if (!end || index >= arrlenu(uses)) continue;
    Expansion *known = &uses[index].expansions[pass], found = {next, end - next, nullptr};
    if (!known->place)
      *known = found;
    else if (known->size != found.size || memcmp(known->place, found.place, found.size) != 0)
      uses[index].refusal = "it is in a macro that differs each time that this file is included";
  }
}

// A #pragma cannot stand in the middle of a line, but a _Pragma can.
static Lexeme pragma_operator(const DirectiveLine *directive) {
  const char *quoted = "";
  for (const Lexeme *token = directive->tokens + 2; !is_end(token); token++) {
    if (*quoted && token->start > token[-1].end) quoted = text("%s ", quoted);
    for (const char *next = token->spelling; *next; next++)
      quoted = text("%s%s%c", quoted, strchr("\\\"", *next) ? "\\" : "", *next);
  }
  return (Lexeme){.spelling = text("_Pragma(\"%s\")", quoted), .start = directive->start};
}

// Moves on through the tokens and directives up to `end`, and lists them for the expansion.
static void take_tokens(const LexedText *lexed, const Lexeme **token, ptrdiff_t *directive,
                        size_t end, Expansion *expansion) {
  for (;;) {
    const DirectiveLine *line =
        *directive < arrlen(lexed->directives) ? &lexed->directives[*directive] : nullptr;
    if (line && line->start < end && line->start < (*token)->start) {
      if (is_directive(line, "pragma")) arrput(expansion->tokens, pragma_operator(line));
      ++*directive;
    } else if ((*token)->start < end) {
      arrput(expansion->tokens, *(*token)++);
    } else {
      return;
    }
  }
}

// One run of clang splits all the expansions into tokens.
static bool lex_expansions(const Pass *pass, MacroUse *uses) {
  MarkedText all = {};
  size_t *ends = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(uses) * PASS_COUNT; i++) {
    const Expansion *expansion = &uses[i / PASS_COUNT].expansions[i % PASS_COUNT];
    marked_append(&all, text("%.*s\n", (int)expansion->size, expansion->place ?: ""), (ByteMark){});
    arrput(ends, marked_size(all));
  }
  LexedText lexed = {};
  bool succeeded = lex_text(pass, all, &lexed);
  const Lexeme *token = lexed.code[0];
  for (ptrdiff_t i = 0, directive = 0; succeeded && i < arrlen(ends); i++)
    take_tokens(&lexed, &token, &directive, ends[i],
                &uses[i / PASS_COUNT].expansions[i % PASS_COUNT]);
  free_lexed_text(&lexed);
  marked_free(&all);
  arrfree(ends);
  return succeeded;
}

// How many tokens from `written` on, up to the end of the use, are spelled like those of the
// expansion from `index` on.
static ptrdiff_t common_length(const MacroUse *use, const Lexeme *written, const Lexeme *expanded,
                               ptrdiff_t index) {
  ptrdiff_t length = 0;
  while (index + length < arrlen(expanded) && written[length].end < use->edit->end &&
         !strcmp(written[length].spelling, expanded[index + length].spelling))
    length++;
  return length;
}

// clang places a token of an argument where the user wrote it, and any other at the macro's name.
// The preprocessor's output does not say which is which, so this takes the longest run of the
// arguments' tokens that is spelled the same. A wrong guess only moves a finding within the use.
// Returns, as an stb_ds array, the token of the use that each token of the expansion stands for.
static const Lexeme **guess_origins(Dialect *dialect, const MacroUse *use, int pass) {
  const Lexeme *expanded = use->expansions[pass].tokens, **origins = nullptr;
  const Lexeme *name = token_at(&use->document->lexed, pass == DEVICE_PASS, use->edit->start);
  for (const Lexeme *macro = name, *latest = name; arrlen(origins) < arrlen(expanded);) {
    const Lexeme *best = nullptr;
    ptrdiff_t longest = 0;
    for (const Lexeme *written = name + 2; written->end < use->edit->end; written++) {
      ptrdiff_t length = common_length(use, written, expanded, arrlen(origins));
      bool is_telling = length > 2 || (written->kind == LEXEME_NAME && length);
      if (!is_telling || length < longest || (length == longest && best > latest)) continue;
      best = written;
      longest = length;
    }
    if (!best) arrput(origins, macro);
    for (ptrdiff_t i = 0; i < longest; i++) arrput(origins, latest = best + i);
    // Where a run stops at a macro in the argument, what comes next is of that macro.
    if (best && latest[1].end < use->edit->end)
      macro = is_macro_name(dialect, latest[1].spelling) ? latest + 1 : name;
  }
  return origins;
}

// Whether expanding the definition brings up the name. If not, the name is no macro at this place
// after all: the preprocessor's output does not show what #pragma pop_macro takes back.
static bool leads_to(const Preprocessed *preprocessed, int pass, const char *place,
                     const char *definition, const char *name, int depth) {
  Words words = split_at(definition, " !\"#%&'()*+,-./:;<=>?[]^{|}~");
  FOR_EACH_WORD (word, words) {
    if (!strcmp(word, name)) return true;
    const char *inner =
        depth < DEEPEST_CYCLE ? definition_at(preprocessed, pass, place, word) : nullptr;
    if (inner && leads_to(preprocessed, pass, place, inner, name, depth + 1)) return true;
  }
  return false;
}

static void append_expansion(Dialect *dialect, const Preprocessed *preprocessed, MacroUse *use,
                             int pass, ByteMark mark) {
  const Expansion *expansion = &use->expansions[pass];
  const Lexeme **origins = guess_origins(dialect, use, pass);
  MarkedText *out = &use->edit->inserted;
  for (ptrdiff_t i = 0; i < arrlen(expansion->tokens); i++) {
    const Lexeme *token = &expansion->tokens[i];
    mark.is_anchor = false;
    if (!i || token->start != token[-1].end) marked_append(out, " ", mark);
    mark.origin = use->document->text.marks[origins[i]->start].origin;
    mark.is_anchor = true;
    marked_append(out, token->spelling, mark);

    // A macro's own name stays as it is in its expansion, but would now be expanded once more.
    const char *definition = definition_at(preprocessed, pass, expansion->place, token->spelling);
    if (!definition || !strcmp(definition, text(" %s", token->spelling))) continue;
    if (*definition != '(') {
      if (leads_to(preprocessed, pass, expansion->place, definition, token->spelling, 0))
        use->refusal =
            text("it is in a use of the macro %s, which refers to itself", token->spelling);
      continue;
    }
    ByteMark shield = {.origin = mark.origin, .audience = FOR_PREPROCESSOR, .is_expansion = true};
    marked_append(out, " __CUSIM_NOTHING ", shield);
  }
  arrfree(origins);
}

static bool are_spelled_alike(const Lexeme *a, const Lexeme *b) {
  if (arrlen(a) != arrlen(b)) return false;
  for (ptrdiff_t i = 0; i < arrlen(a); i++)
    if (strcmp(a[i].spelling, b[i].spelling) != 0) return false;
  return true;
}

static void complete_edit(Dialect *dialect, const Preprocessed *preprocessed, MacroUse *use) {
  Edit *edit = use->edit;
  const Expansion *device = &use->expansions[DEVICE_PASS], *host = &use->expansions[HOST_PASS];
  ByteMark mark = *edit->inserted.marks;
  marked_free(&edit->inserted);
  marked_append(&edit->inserted, " ", mark);
  mark.is_anchor = false;
  mark.is_expansion = true;
  if (!device->place || !host->place || are_spelled_alike(device->tokens, host->tokens)) {
    append_expansion(dialect, preprocessed, use, device->place ? DEVICE_PASS : HOST_PASS, mark);
  } else {
    for (int pass = 0; pass < PASS_COUNT; pass++) {
      mark.audience = audience_of_pass(pass == DEVICE_PASS);
      marked_open_pass(&edit->inserted, mark);
      append_expansion(dialect, preprocessed, use, pass, mark);
      marked_close_pass(&edit->inserted, mark);
    }
  }
  mark.audience = FOR_PREPROCESSOR;
  mark.is_expansion = false;
  marked_append(&edit->inserted, " __CUSIM_WAS(", mark);
  size_t kept = marked_size(edit->inserted);
  marked_append_part(&edit->inserted, use->document->text, edit->start, edit->end);
  for (; kept < marked_size(edit->inserted); kept++) {
    edit->inserted.marks[kept].audience = FOR_PREPROCESSOR;
    edit->inserted.marks[kept].is_anchor = false;
  }
  mark.origin = use->document->text.marks[edit->end - 1].origin;
  marked_append(&edit->inserted, ")", mark);
}

// Takes the refused edits away. This goes from last to first, so the rest stay where they are.
static void drop_refused(Dialect *dialect, MacroUse *uses) {
  for (ptrdiff_t i = arrlen(uses) - 1; i >= 0; i--) {
    const MacroUse *use = &uses[i];
    for (int pass = 0; pass < PASS_COUNT; pass++) arrfree(uses[i].expansions[pass].tokens);
    if (!use->refusal) continue;
    add_refusal(dialect, use->document, use->edit->start, use->edit->inserted.marks->form,
                use->refusal);
    marked_free(&use->edit->inserted);
    arrdel(use->document->edits, use->edit - use->document->edits);
    if (!arrlen(use->document->edits)) arrfree(use->document->edits);
  }
}

void write_out_requested_macros(Dialect *dialect) {
  MacroUse *uses = nullptr;
  MarkedText *texts = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(dialect->documents); i++)
    arrput(texts, mark_uses(dialect->documents[i], &uses));
  if (uses) {
    Preprocessed preprocessed = preprocess(dialect, texts);
    bool succeeded = preprocessed.outputs[DEVICE_PASS] && preprocessed.outputs[HOST_PASS];
    for (int pass = 0; succeeded && pass < PASS_COUNT; pass++)
      find_expansions(preprocessed.outputs[pass], pass, uses);
    succeeded = succeeded && lex_expansions(dialect->passes[DEVICE_PASS], uses);
    for (MacroUse *use = uses; use <= &arrlast(uses); use++) {
      if (!succeeded || (!use->expansions[DEVICE_PASS].place && !use->expansions[HOST_PASS].place))
        use->refusal = "it is in a macro that could not be expanded";
      if (!use->refusal) complete_edit(dialect, &preprocessed, use);
    }
    drop_refused(dialect, uses);
    free_macro_history(preprocessed.history);
  }
  for (ptrdiff_t i = 0; i < arrlen(texts); i++) marked_free(&texts[i]);
  arrfree(texts);
  arrfree(uses);
}
