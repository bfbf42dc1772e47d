// A warp's matrix product, and how its matrices are spread over the lanes' registers.
#pragma once

#include "interp/code/arithmetic/rounding.h"

typedef enum MatrixElement : uint8_t {
  ELEMENT_B1,
  ELEMENT_U4,
  ELEMENT_S4,
  ELEMENT_U8,
  ELEMENT_S8,
  ELEMENT_S32,
  ELEMENT_E4M3,
  ELEMENT_E5M2,
  ELEMENT_F16,
  ELEMENT_BF16,
  ELEMENT_TF32,
  ELEMENT_F32,
  ELEMENT_F64
} MatrixElement;

// As PTX spells them.
static const char ELEMENT_NAMES[] = "b1 u4 s4 u8 s8 s32 e4m3 e5m2 f16 bf16 tf32 f32 f64";

typedef enum MatrixRole : uint8_t { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_D } MatrixRole;

typedef enum MatrixInstruction {
  INSTRUCTION_MMA,
  INSTRUCTION_WMMA,
  INSTRUCTION_WGMMA
} MatrixInstruction;

enum { MATRIX_MAX_SUMS = 256, MATRIX_MAX_ELEMENTS = 16 * 256, MATRIX_MAX_REGISTERS = 8 };

// The immediate of OP_matrix_multiply: d = a * b + c, where a is m by k and b is k by n.
typedef struct MatrixProduct {
  MatrixElement elements[4]; // by MatrixRole
  uint32_t m : 6, n : 6, k : 9;
  uint32_t rounding : 2;    // of doubles
  uint32_t instruction : 2; // a MatrixInstruction: they do not all add alike
  uint32_t saturate : 1;
  uint32_t exclusive_or : 1; // in place of the product of two bits
  uint32_t sparse : 1;       // a holds half of each row, and a last input says which half
  uint32_t of_shadows : 1;   // it takes and gives the shadows of a, b, c and d: see undefined.h
  // mma.m8n8k4 on halves is four products, each by two groups of four lanes. Only there does it
  // matter whether a lane holds a row or a column.
  uint32_t by_quads : 1, a_by_column : 1, b_by_column : 1;
} MatrixProduct;

static_assert(sizeof(MatrixProduct) == sizeof(uint64_t));

static inline unsigned element_bits(MatrixElement element) {
  static const uint8_t BITS[] = {1, 4, 4, 8, 8, 32, 8, 8, 16, 16, 32, 32, 64};
  return BITS[element];
}

static inline unsigned elements_in_register(MatrixElement element) {
  return element == ELEMENT_F64 ? 1 : 32 / element_bits(element);
}

// One lane's share of a matrix. A line is a row, but in b it is a column. Lane l holds, of each
// tile, `run` neighbours in line l / 4, from place l % 4 * run.
typedef struct Fragment {
  MatrixElement element;
  unsigned lines, length; // of the whole matrix
  unsigned run, registers;
} Fragment;

static inline Fragment matrix_fragment(MatrixProduct product, MatrixRole role) {
  MatrixElement element = product.elements[role];
  unsigned lines = role == MATRIX_B ? product.n : product.m;
  unsigned length = role >= MATRIX_C ? product.n : product.k;
  if (product.sparse && role == MATRIX_A) length /= 2;
  unsigned packed = elements_in_register(element), lanes = product.by_quads ? 8 : 32;
  return (Fragment){element, lines, length, role >= MATRIX_C ? 2 : packed,
                    lines * length / lanes / packed};
}

// The rows of a sparse matrix keep two units of each four, and its metadata has two bits for each
// unit kept. So a tf32 is two units, and a unit is two nibbles.
static inline unsigned sparse_unit_bits(MatrixElement element) {
  return element_bits(element) >= 16 ? 16 : 8;
}

// How many lanes of each four it takes to hold the metadata of two rows.
static inline unsigned metadata_lanes(Fragment a) {
  return a.length * element_bits(a.element) / sparse_unit_bits(a.element) / 8;
}

// The immediate of OP_load_fragment. The matrix is a whole number of tiles, each 8 rows of 16 bytes
// in memory, and each fills a register.
typedef struct FragmentLoad {
  uint8_t element_bytes;
  uint8_t down, across; // tiles, as they lie in memory
  bool runs_down;       // from one register's tile to the next
  bool transposed, global_only;
  uint16_t unused;
} FragmentLoad;

typedef struct MatrixPlace {
  unsigned line, place;
} MatrixPlace;

// Where lane 0's element of that index lies. Tiles of b run along k first; the others run down.
static inline MatrixPlace fragment_place(Fragment fragment, MatrixRole role, unsigned index) {
  unsigned tile = index / fragment.run, tile_length = 4 * fragment.run;
  unsigned down = fragment.lines / 8, along = fragment.length / tile_length;
  return (MatrixPlace){8 * (role == MATRIX_B ? tile / along : tile % down),
                       tile_length * (role == MATRIX_B ? tile % along : tile / down) +
                           index % fragment.run};
}
