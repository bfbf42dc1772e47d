// The subscripts of an access, as the source wrote them. frontend/prepare/subscripts.c keeps them.
#pragma once

#include <stdint.h>

// The detail of a probe of subscripts. Its inputs are a predicate, which holds where a checked
// index is out of range, and then each index and its length.
typedef struct Subscripts {
  // Such as "reads tile[#][%]". A # stands for an index, and a % for one that is checked.
  const char *pattern;
  bool wraps; // a negative index counts from the end
  struct {
    bool is_unsigned; // else the index is signed at the width of its register
  } each[];
} Subscripts;

// A run with no probes knows only an address, and tile[15][16] has the same as tile[16][0]. This
// is what tells the two apart, when the access turns out to leave the array.
typedef struct RowClue {
  enum : uint8_t {
    CLUE_COLUMN_FITS, // nothing shows that the last index can leave its range
    CLUE_NONE,
    CLUE_COLUMN, // the last index is the addend, plus the thread's position along the axis
    CLUE_ROW     // the one before it is
  } kind;
  int8_t axis; // -1 for none
  int32_t addend;
  uint32_t length; // of the array that the index is for
} RowClue;
