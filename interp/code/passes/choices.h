// Branches that only choose between values, as those of `x = a < b ? f(a) : p[i]` and of
// `if (a > most) most = a` do. Until the ways meet again, neither does anything but compute and
// load. So nothing depends on such a branch unless one of its results is used.
#pragma once

#include "interp/code/draft.h"

// What an operation is to the choices found so far.
typedef struct ChoiceRole {
  bool is_considered; // a branch that has been looked at
  bool chooses;       // the branch of a choice
  bool is_inside;     // on one of its ways
  bool gives_result;  // a move there, which may assign a value that is used later
  bool joins;         // the label where the ways meet
} ChoiceRole;

typedef struct Choices {
  ChoiceRole *roles;    // by index in Draft.ops
  size_t *label_places; // by Label
} Choices;

Choices choices_begin(const Draft *draft);
// If the branch at this index is that of a choice, gives its operations their roles.
void choices_consider(Choices *choices, const Draft *draft, size_t branch);
void choices_free(Choices *choices);
