// What the debugger knows of the source: types, scopes, variables and the places where threads can
// stop. All of it lives as long as its module, and its names are interned.
#pragma once

#include "interp/code/op.h"

typedef enum TypeKind : uint8_t {
  TYPE_VOID, // also what cannot be shown
  TYPE_INTEGER,
  TYPE_REAL,
  TYPE_POINTER,
  TYPE_REFERENCE,
  TYPE_ARRAY,
  TYPE_STRUCTURE // or a union
} TypeKind;

typedef struct DebugType DebugType;

// A member of a structure, or an enumerator.
typedef struct DebugMember {
  const char *name; // empty for a base class, and for an anonymous structure or union
  const DebugType *type;
  uint64_t bit_offset; // an enumerator's value
  unsigned bit_count;  // 0 unless it is a bit-field
} DebugMember;

// Qualifiers are dropped, and a typedef is the type that it names.
struct DebugType {
  TypeKind kind;
  ValueType number; // how the bits of an integer, a real or a pointer are read
  bool is_signed, is_character;
  bool lacks_members; // without -G, clang describes a class only where it is constructed
  const char *name;   // null for a pointer, a reference or an array
  uint64_t size;
  const DebugType *inner; // what it points to, or its element
  uint64_t count;         // of an array's elements; 0 if the source leaves it open
  const DebugMember *members;
  size_t member_count;
};

// A function's body, or a block within it. Each inlined call has scopes of its own.
typedef struct DebugScope {
  const struct DebugScope *parent; // null for the body
  const struct DebugScope *body;
  const Site *call;     // the user's line that the function is inlined into, or null
  unsigned depth;       // how many such calls lead here
  const char *function; // such as "Grid::at" or "scale<float>"
  unsigned line;        // where that is declared
  const void *node;     // the same for all inlined copies
} DebugScope;

typedef enum SymbolHome : uint8_t {
  HOME_LOCAL,    // the local variable with this number, in the frame
  HOME_INDIRECT, // at the address that such a variable holds
  HOME_LAUNCH,   // among the parameters that the kernel was launched with
  HOME_GLOBAL,   // wherever the module places the variable of this linkage name
  HOME_CONSTANT, // nowhere: the number is its bits
} SymbolHome;

typedef struct DebugSymbol {
  const char *name, *linkage_name;
  const DebugType *type;
  const DebugScope *scope; // of a local variable
  const void *scope_node;  // of any that is declared within a function
  unsigned line;
  unsigned parameter; // counted from 1; else 0
  SymbolHome home;
  uint64_t number;
  // Null unless it always has one value: this, in C, where $0 is the kernel's first parameter.
  const char *formula;
} DebugSymbol;

typedef enum StatementKind : uint8_t {
  STATEMENT_BEGINS,   // threads are about to run the site's line
  STATEMENT_RETURNED, // a call on it has returned
  STATEMENT_ASSIGNS,  // they give a value to a variable that is kept in registers
} StatementKind;

// Where one input of a probe goes, from the address that is its first.
typedef struct AssignedPart {
  uint32_t offset, size;
} AssignedPart;

// The detail of the debugger's probes.
typedef struct Statement {
  StatementKind kind;
  bool is_first; // of its function
  const Site *site;
  const DebugSymbol *result; // of the call that has returned, or null
  const AssignedPart *parts; // one for each input after the first
} Statement;
