// Judges instructions by their names alone, so it also knows those that cusim cannot run.
#include "interp/decode/ptx/targets.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/ptx/tokens.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const struct {
  const char *target, *patterns;
} REQUIREMENTS[] = {
#define REQUIRES(...) {__VA_ARGS__},
#include "interp/decode/ptx/targets.def"
};

// The rest of PTX, beside instructions.def.
static const char *const OTHER_OPCODES[] = {
    "alloca",    "brx",      "call",     "clusterlaunchcontrol",
    "istypep",   "multimem", "ret",      "stackrestore",
    "stacksave", "tcgen05",  "tensormap"};

static bool is_opcode(const char *word) {
  for (size_t i = 0; i < COUNT_OF(OTHER_OPCODES); i++)
    if (!strcmp(word, OTHER_OPCODES[i])) return true;
  return is_known_opcode(word);
}

static bool matches_all(const char *patterns, const char *mnemonic) {
  char *copy = copy_string(patterns, strlen(patterns)), *rest = copy;
  bool matches = true;
  for (const char *pattern; matches && (pattern = strsep(&rest, " "));)
    matches = !fnmatch(pattern, mnemonic, 0);
  free(copy);
  return matches;
}

// A letter, as in sm_90a, asks for the features of one chip or family.
static bool provides(const char *target, const char *required) {
  char *offered_letter, *required_letter;
  return strtoul(target, &offered_letter, 10) >= strtoul(required, &required_letter, 10) &&
         (*offered_letter || !*required_letter);
}

char *ptx_judge_intrinsic(const char *name, const char *target) {
  for (size_t i = 0; i < COUNT_OF(REQUIREMENTS); i++) {
    const char *required = REQUIREMENTS[i].target;
    // Later chips dropped wgmma.
    bool is_met = starts_with(name, "wgmma.") && !strcmp(required, "90a")
                      ? !strcmp(target, required)
                      : provides(target, required);
    if (is_met || !matches_all(REQUIREMENTS[i].patterns, name)) continue;
    return format_string("%s needs sm_%s, and this is compiled for sm_%s", name, required, target);
  }
  return nullptr;
}

// Spaces may stand between the modifiers. The caller frees it.
static char *spell_mnemonic(const Token *token) {
  char *mnemonic = copy_string(token->text, token->length);
  for (token++; token->kind == TOKEN_WORD && *token->text == '.'; token++) {
    char *longer = format_string("%s%.*s", mnemonic, (int)token->length, token->text);
    free(mnemonic);
    mnemonic = longer;
  }
  return mnemonic;
}

static char *judge_instruction(const Token *first, const char *target) {
  char *mnemonic = spell_mnemonic(first), *opcode = copy_string(mnemonic, strcspn(mnemonic, "."));
  // A dollar sign stands for text that is yet to be filled in, as in a label that %= makes unique.
  char *message = strchr(opcode, '$') ? nullptr
                  : is_opcode(opcode) ? ptx_judge_intrinsic(mnemonic, target)
                                      : format_string("PTX has no instruction %s", opcode);
  free(opcode);
  free(mnemonic);
  return message;
}

// Steps over braces, labels and a guard.
static const Token *start_of_instruction(const Token *token) {
  for (;;) {
    if (token->kind == TOKEN_WORD && token_is(token + 1, ":"))
      token++;
    else if (token_is(token, "@") && token[1].kind != TOKEN_END)
      token += 1 + (token_is(token + 1, "!") && token[2].kind != TOKEN_END);
    else if (!token_is(token, "{") && !token_is(token, "}"))
      return token;
    token++;
  }
}

char *ptx_judge_assembly(const char *text, const char *target) {
  Token *tokens = tokenize(text);
  char *message = nullptr;
  for (const Token *next = tokens; next->kind != TOKEN_END && !message;) {
    next = start_of_instruction(next);
    if (next->kind == TOKEN_WORD && isalpha((unsigned char)*next->text))
      message = judge_instruction(next, target);
    while (next->kind != TOKEN_END && !accept_token(&next, ";")) next++;
  }
  arrfree(tokens);
  return message;
}
