// The registers and labels that PTX text can name, in their scopes.
#pragma once

#include "interp/decode/ptx.h"
#include "interp/decode/ptx/tokens.h"

// Appends a register of so many parts, all zero. Takes over the name.
PtxRegister *declare_register(Draft *draft, PtxRegister **registers, char *name, unsigned bits,
                              unsigned parts);
PtxRegister *find_register(PtxRegister *registers, const char *name, size_t length);
void forget_registers(PtxRegister **registers, size_t kept);

typedef struct NamedLabel {
  const Token *definition;
  const Token *scope_begin, *scope_end;
  Label label;
} NamedLabel;

// An stb_ds array of the labels that the tokens define.
NamedLabel *collect_labels(Draft *draft, const Token *tokens);
// The innermost label of that name that is in scope where the name stands.
const NamedLabel *find_label(const NamedLabel *labels, const Token *name);

// What one asm statement leaves for the later ones of its function.
struct PtxState {
  PtxRegister carry;
  PtxRegister *registers; // stb_ds array, innermost last
  size_t *scopes;         // stb_ds array: how many registers there were at each open brace
  unsigned variable_count;
  // What a statement last assigned to an input that was the 64-bit constant 0. CuTe puts a tensor
  // map's address there, and then passes 0 for it, which works as nvcc keeps one register for both.
  Value overwritten_zero;
};
