// What a function does with the value of an access. The race check tells flags from data by this,
// and recognises idioms that race only to the letter. passes/idioms.c works it out.
#pragma once

typedef enum Idiom {
  // A strong read whose value may decide a branch, unless it draws a ticket: work[atomicAdd(n, 1)].
  IDIOM_STEERS = 1,
  // A read of a word that a loop reads again and again, until it changes: while (!*flag).
  IDIOM_POLLS = 2,
  // A volatile access in a loop that goes on until it likes what it reads from the same array, as
  // lock-free code does: while (label[i] != root) label[i] = label[label[i]].
  IDIOM_RETRIES = 4,
  // A load that only prepares a compare-and-swap; or whose value and address go to a call that may.
  IDIOM_GUESSES = 8,
  // A load or atomic whose value goes to a shuffle or a vote. An OP_probe with the mask follows
  // that.
  IDIOM_EXCHANGES = 16,
  // A plain load whose value is only stored, at once and perhaps after arithmetic; or that store.
  IDIOM_COPIES = 32,
  // A plain load whose value is used only beyond a branch or a barrier, and so perhaps by only some
  // threads. An OP_probe with no inputs, and with the load's site, comes before each use.
  IDIOM_USED_LATER = 64,
} Idiom;
