// Lowers PTX's warp-wide matrix instructions. Only the product needs an operation of its own: each
// lane loads and stores its share of a matrix with ordinary, checked accesses.
#include "interp/code/matrix.h"
#include "interp/base/containers.h"
#include "interp/decode/ptx/access.h"

static MatrixProduct take_shape(Instruction *in) {
  static const struct {
    uint16_t m, n, k;
  } SHAPES[] = {{8, 8, 4},    {8, 8, 16},  {8, 8, 32},   {8, 8, 128}, {16, 8, 4},
                {16, 8, 8},   {16, 8, 16}, {16, 8, 32},  {16, 8, 64}, {16, 8, 128},
                {16, 8, 256}, {16, 16, 8}, {16, 16, 16}, {32, 8, 16}, {8, 32, 16}};
  unsigned position = need_choice(in, "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 "
                                      "m16n8k32 m16n8k64 m16n8k128 m16n8k256 m16n16k8 m16n16k16 "
                                      "m32n8k16 m8n32k16");
  ignore(in, "sync aligned");
  return (MatrixProduct){.m = SHAPES[position].m, .n = SHAPES[position].n, .k = SHAPES[position].k};
}

static PtxType register_type(Fragment fragment) {
  return fragment.element == ELEMENT_F64   ? (PtxType){KIND_FLOAT, 64, false, FORMAT_F64}
         : fragment.element == ELEMENT_F32 ? TYPE_F32
                                           : TYPE_B32;
}

// wmma's a and b fragments of halves always fill eight registers, by repeating their elements.
static unsigned operand_length(Instruction *in, MatrixProduct product, MatrixRole role,
                               bool is_wmma) {
  Fragment fragment = matrix_fragment(product, role);
  bool tiles = product.by_quads || fragment.length % (4 * fragment.run) == 0;
  if (!require(in, tiles && fragment.registers && fragment.registers <= MATRIX_MAX_REGISTERS))
    return 0;
  bool repeats = is_wmma && role < MATRIX_C && fragment.element == ELEMENT_F16;
  return repeats ? MATRIX_MAX_REGISTERS : fragment.registers;
}

// The full list of types is d, a, b and c. Intrinsics, and wmma on halves, give only d and c when
// a and b are halves; otherwise only a, and b if it differs.
static void take_elements(Instruction *in, MatrixProduct *product) {
  MatrixElement named[4] = {need_choice(in, ELEMENT_NAMES)};
  unsigned count = 1;
  for (int next; count < 4 && (next = take_choice(in, ELEMENT_NAMES)) >= 0;)
    named[count++] = (MatrixElement)next;
  MatrixElement first = named[0], last = named[count - 1], *elements = product->elements;
  if (count == 4 || first == ELEMENT_F16 || first == ELEMENT_F32) {
    elements[MATRIX_A] = count == 4 ? named[1] : ELEMENT_F16;
    elements[MATRIX_B] = count == 4 ? named[2] : ELEMENT_F16;
    elements[MATRIX_C] = last;
    elements[MATRIX_D] = first;
  } else {
    elements[MATRIX_A] = first;
    elements[MATRIX_B] = last;
    elements[MATRIX_C] = elements[MATRIX_D] = first < ELEMENT_S32    ? ELEMENT_S32
                                              : first == ELEMENT_F64 ? ELEMENT_F64
                                                                     : ELEMENT_F32;
  }
  require(in, count != 3);
  require(in, element_bits(elements[MATRIX_A]) == element_bits(elements[MATRIX_B]));
  bool of_integers = elements[MATRIX_D] == ELEMENT_S32;
  for (MatrixRole role = MATRIX_A; role <= MATRIX_B; role++)
    require(in, (elements[role] < ELEMENT_S32) == of_integers && elements[role] != ELEMENT_S32 &&
                    elements[role] != ELEMENT_F32);
  for (MatrixRole role = MATRIX_C; role <= MATRIX_D; role++) {
    MatrixElement element = elements[role];
    require(in, (element == ELEMENT_S32) == of_integers);
    require(in, (element == ELEMENT_F64) == (elements[MATRIX_A] == ELEMENT_F64));
    require(in, element == ELEMENT_S32 || element == ELEMENT_F16 || element >= ELEMENT_F32);
  }
}

static Value lane_field(Instruction *in, unsigned position, unsigned width) {
  return extract_field(in->draft, draft_special(in->draft, SPECIAL_LANE), position, width, false);
}

void needs_whole_warp(Instruction *in, const char *instruction) {
  arrlast(in->draft->ops).detail = instruction;
}

static Value from_lane(Instruction *in, const char *instruction, Value value, Value lane) {
  Value inputs[] = {constant_32(in, UINT32_MAX), value, lane, constant_32(in, 31)};
  Value moved = compute_effect(in, OP_shuffle, SHUFFLE_INDEX, CLASS_32, inputs, COUNT_OF(inputs));
  needs_whole_warp(in, instruction);
  return moved;
}

// The metadata of mma.sp, and then its selector, which says which lanes of each four supply it.
// Their words move to the first lanes of the four.
static Value read_positions(Instruction *in, MatrixProduct product, const Term terms[2]) {
  Fragment fragment = matrix_fragment(product, MATRIX_A);
  unsigned bits = element_bits(fragment.element);
  require(in, product.m == 16 && bits >= 4 && bits <= 32 &&
                  (fragment.registers == 2 || fragment.registers == 4));
  Value suppliers = constant_32(in, metadata_lanes(fragment));
  Value selected = compute(in, OP_mul_32, read_term(in, &terms[1], TYPE_B32), suppliers);
  return from_lane(in, "mma.sp", read_term(in, &terms[0], TYPE_B32),
                   compute(in, OP_xor_32, lane_field(in, 0, 5), selected));
}

void lower_matrix_multiply(Instruction *in, unsigned is_wmma) {
  MatrixProduct product = take_shape(in);
  take_elements(in, &product);
  product.instruction = is_wmma ? INSTRUCTION_WMMA : INSTRUCTION_MMA;
  product.a_by_column = need_choice(in, "row col");
  product.b_by_column = need_choice(in, "row col");
  product.by_quads = product.k == 4 && product.m == 8 && product.elements[MATRIX_A] == ELEMENT_F16;
  require(in, is_wmma || product.by_quads || (!product.a_by_column && product.b_by_column));
  product.sparse = !is_wmma && take(in, "sp sp::ordered_metadata");
  unsigned row_bits = (product.k >> product.sparse) * element_bits(product.elements[MATRIX_A]);
  require(in, row_bits <= 256 || product.elements[MATRIX_A] == ELEMENT_F64);
  product.rounding = take_rounding(in);
  product.saturate = take(in, "satfinite");
  if (product.elements[MATRIX_A] == ELEMENT_B1) {
    product.exclusive_or = need_choice(in, "and xor");
    require(in, take(in, "popc"));
  }

  // An intrinsic gives the three sources as one list, so they are all read as one.
  for (unsigned i = 1; i < in->operand_count; i++) take_operand(in, i);
  const Term *term = take_operand(in, 1)->terms, *end = in->terms + in->term_count;
  Value inputs[3 * MATRIX_MAX_REGISTERS + 1], outputs[MATRIX_MAX_REGISTERS];
  unsigned input_count = 0;
  for (MatrixRole role = MATRIX_A; role <= MATRIX_C; role++) {
    Fragment fragment = matrix_fragment(product, role);
    unsigned length = operand_length(in, product, role, is_wmma);
    if (in->failed || !require(in, length <= end - term)) return;
    for (unsigned i = 0; i < fragment.registers; i++)
      inputs[input_count++] = read_term(in, &term[i], register_type(fragment));
    term += length;
  }
  if (!require(in, end - term == (product.sparse ? 2 : 0))) return;
  if (product.sparse) inputs[input_count++] = read_positions(in, product, term);

  PtxType type = register_type(matrix_fragment(product, MATRIX_D));
  unsigned output_count = operand_length(in, product, MATRIX_D, is_wmma);
  const Term *targets = take_terms(in, 0, output_count);
  for (unsigned i = 0; i < output_count; i++)
    outputs[i] = draft_register(in->draft, class_of_width(type.bits));
  meet_in_warp(in, constant_32(in, UINT32_MAX));
  needs_whole_warp(in, is_wmma ? "wmma::mma_sync" : "mma.sync");
  draft_emit(in->draft, OP_matrix_multiply, outputs, output_count, inputs, input_count)->immediate =
      __builtin_bit_cast(uint64_t, product);
  for (unsigned i = 0; i < output_count; i++) write_term(in, &targets[i], type, outputs[i]);
}

// A matrix in memory. Unless it is transposed, the elements of a line are next to each other.
typedef struct StoredMatrix {
  Address address;
  Fragment fragment;
  MatrixRole role;
  bool transposed;
  Value stride, first; // in elements; the latter is the index of this lane's first
} StoredMatrix;

static Address element_address(Instruction *in, const StoredMatrix *matrix, unsigned index) {
  MatrixPlace from_first = fragment_place(matrix->fragment, matrix->role, index);
  unsigned strides = matrix->transposed ? from_first.place : from_first.line;
  unsigned steps = matrix->transposed ? from_first.line : from_first.place;
  unsigned bits = element_bits(matrix->fragment.element);
  Address address = address_plus(matrix->address, steps * bits / 8);
  address.index = matrix->first;
  if (strides)
    address.index = compute(in, OP_mad_32, constant_32(in, strides), matrix->stride, matrix->first);
  if (bits < 8) address.index = compute_with(in, OP_lshr_32, address.index, bits == 1 ? 3 : 1);
  address.scale = bits < 8 ? 1 : (int32_t)bits / 8;
  address.unsigned_index = true;
  return address;
}

// Moves one register of a fragment: stores `stored`, or if that is 0 loads and returns it.
static Value move_register(Instruction *in, const StoredMatrix *matrix, unsigned index,
                           Value stored) {
  unsigned packed = elements_in_register(matrix->fragment.element);
  unsigned pieces = matrix->transposed ? packed : 1;
  unsigned width = element_bits(matrix->fragment.element) * packed / pieces;
  MemoryAccess access = {.size = (uint8_t)(width / 8)};
  Value loaded = 0;
  for (unsigned i = 0; i < pieces; i++) {
    Address address = element_address(in, matrix, index * packed + i);
    if (stored)
      draft_store(in->draft, address, access,
                  extract_field(in->draft, stored, i * width, width, false));
    else
      loaded = append_field(in->draft, loaded, draft_load(in->draft, address, access), i * width);
  }
  return loaded;
}

// Which lane touches which element is left open, so the warp acts as one: its accesses before and
// after are ordered against these.
static void order_warp(Instruction *in) {
  Value everyone = constant_32(in, UINT32_MAX);
  draft_emit(in->draft, OP_warp_sync, nullptr, 0, &everyone, 1);
}

// CUDA asks for more alignment than a GPU needs. This is what it does need: ptxas moves sums in
// pairs, halves in words, and a and b from shared memory by ldmatrix.
static void check_lines(Instruction *in, const StoredMatrix *matrix) {
  Fragment fragment = matrix->fragment;
  unsigned bits = element_bits(fragment.element);
  bool is_sum = matrix->role >= MATRIX_C, of_halves = fragment.element == ELEMENT_F16;
  bool in_pairs = is_sum && bits == 32 && matrix->transposed == (fragment.length == 32);
  bool by_rows = !is_sum && (of_halves || (bits <= 8 && !matrix->transposed));
  if (!in_pairs && !of_halves && !by_rows) return;
  Value first = address_value(in, matrix->address);
  Value pitch = compute_with(in, OP_mul_32, compute(in, OP_zext, matrix->stride), bits);
  pitch = compute_with(in, OP_lshr_32, pitch, 3);
  // Nearly always, one test shows that all is well.
  Label checked = draft_label(in->draft);
  Value both = compute(in, OP_or_32, compute(in, OP_trunc, first), compute(in, OP_trunc, pitch));
  draft_branch(in->draft, compute_with(in, OP_eq_32, compute_with(in, OP_and_32, both, 15), 0),
               true, checked);
  Value lines[] = {first, compute(in, OP_add_32, first, pitch)};
  for (size_t i = 0; i < COUNT_OF(lines); i++) {
    if (in_pairs || of_halves) check_alignment(in, lines[i], in_pairs ? 8 : 4);
    if (!by_rows) continue;
    Value is_shared = is_in_window(in, first, SHARED_WINDOW);
    check_alignment(in, choose(in, is_shared, lines[i], draft_u64(in->draft, 0)), 16);
  }
  draft_place(in->draft, checked);
}

// Puts the usual case before the ordinary accesses, which then serve all others and report faults.
// `results` are the operation's. Returns the label of their end.
static Label try_whole_tiles(Instruction *in, Opcode opcode, uint64_t immediate,
                             const Value *inputs, size_t input_count, Value *results,
                             unsigned tile_count) {
  Label done = draft_label(in->draft);
  for (unsigned i = 0; i <= tile_count; i++)
    results[i] = draft_register(in->draft, i ? CLASS_32 : CLASS_PREDICATE);
  draft_emit(in->draft, opcode, results, 1 + tile_count, inputs, input_count)->immediate =
      immediate;
  draft_branch(in->draft, results[0], true, done);
  return done;
}

// 0 if the fragment does not consist of tiles such as ldmatrix loads.
static Label try_whole_fragment(Instruction *in, const StoredMatrix *matrix, Value *results) {
  Fragment fragment = matrix->fragment;
  unsigned bits = element_bits(fragment.element);
  bool has_tiles = matrix->transposed ? bits == 16 : bits >= 8 && bits <= 32;
  if (!in->draft->is_plain || matrix->role >= MATRIX_C || !has_tiles || matrix->address.offset)
    return 0;
  uint8_t lines = (uint8_t)(fragment.lines / 8), along = (uint8_t)(fragment.registers / lines);
  FragmentLoad load = {.element_bytes = (uint8_t)(bits / 8),
                       .down = matrix->transposed ? along : lines,
                       .across = matrix->transposed ? lines : along,
                       .runs_down = (matrix->role == MATRIX_A) != matrix->transposed,
                       .transposed = matrix->transposed,
                       .global_only = matrix->address.global_only};
  Value inputs[] = {matrix->address.base, matrix->stride};
  return try_whole_tiles(in, OP_load_fragment, __builtin_bit_cast(uint64_t, load), inputs,
                         COUNT_OF(inputs), results, fragment.registers);
}

void lower_fragment_access(Instruction *in, unsigned stores) {
  MatrixProduct product = take_shape(in);
  MatrixRole role = need_choice(in, "a b c d");
  product.elements[role] = need_choice(in, ELEMENT_NAMES);
  Fragment fragment = matrix_fragment(product, role);
  unsigned length = operand_length(in, product, role, true);
  StoredMatrix matrix = {.address = address_source(in, !stores, take_space(in)),
                         .fragment = fragment,
                         .role = role,
                         .transposed = need_choice(in, "row col") != (role == MATRIX_B)};
  matrix.stride = in->operand_count > 2
                      ? source(in, 2, TYPE_B32)
                      : constant_32(in, matrix.transposed ? fragment.lines : fragment.length);
  Value line = lane_field(in, 2, 3);
  Value place = compute_with(in, OP_mul_32, lane_field(in, 0, 2), fragment.run);
  matrix.first = matrix.transposed ? compute(in, OP_mad_32, place, matrix.stride, line)
                                   : compute(in, OP_mad_32, line, matrix.stride, place);
  const Term *terms = take_terms(in, stores, length);
  require(in, stores == (role == MATRIX_D));
  require(in, !matrix.transposed || element_bits(fragment.element) >= 8);
  if (in->failed || !fragment.registers) return;

  PtxType type = register_type(fragment);
  Value results[1 + MATRIX_MAX_REGISTERS], *loaded = results + 1;
  Label done = try_whole_fragment(in, &matrix, results);
  check_lines(in, &matrix);
  order_warp(in);
  needs_whole_warp(in, stores ? "wmma::store_matrix_sync" : "wmma::load_matrix_sync");
  for (unsigned i = 0; i < fragment.registers; i++) {
    Value tile = move_register(in, &matrix, i, stores ? read_term(in, &terms[i], type) : 0);
    if (done)
      draft_move(in->draft, loaded[i], tile);
    else
      loaded[i] = tile;
  }
  order_warp(in);
  if (done) draft_place(in->draft, done);
  // What is written just once is easier for the passes to follow.
  for (unsigned i = 0; done && i < fragment.registers; i++) {
    Value joined = draft_register(in->draft, CLASS_32);
    draft_move(in->draft, joined, loaded[i]);
    loaded[i] = joined;
  }
  for (unsigned i = 0; i < length && !stores; i++)
    write_term(in, &terms[i], type, loaded[i % fragment.registers]);
}

// Lane l's pair of an 8 by 8 tile of halves is in row l / 4. Transposed, it comes from two rows.
static Value transpose_tile(Instruction *in, const char *instruction, Value pair) {
  Value upper =
      compute(in, OP_mad_32, lane_field(in, 0, 2), constant_32(in, 8), lane_field(in, 3, 2));
  Value lower = compute_with(in, OP_add_32, upper, 4);
  Value selectors = compute(in, OP_mad_32, lane_field(in, 2, 1), constant_32(in, 0x2222),
                            constant_32(in, 0x5410));
  return compute(in, OP_permute_bytes, from_lane(in, instruction, pair, upper),
                 from_lane(in, instruction, pair, lower), selectors);
}

static Address shared_address(Instruction *in, Value offset) {
  return (Address){.base = draft_to_generic(in->draft, compute(in, OP_zext, offset), SPACE_SHARED)};
}

// Lanes 8 t to 8 t + 7 give the addresses of the rows of tile t.
void lower_tile_access(Instruction *in, unsigned stores) {
  ignore(in, "sync aligned");
  require(in, take(in, "m8n8") && take(in, "b16"));
  unsigned count = 1U << need_choice(in, "x1 x2 x4");
  bool transposed = take(in, "trans");
  const char *instruction = stores ? "stmatrix" : "ldmatrix";
  Value given = address_value(in, address_source(in, !stores, take_space(in)));
  given = compute(in, OP_trunc, draft_from_generic(in->draft, given, SPACE_SHARED));
  const Term *terms = take_terms(in, stores, count);
  Value results[1 + 4], *tiles = results + 1;
  Label done = 0;
  if (!stores && in->draft->is_plain)
    done = try_whole_tiles(in, OP_load_tiles, transposed, &given, 1, results, count);
  Value within_row = compute_with(in, OP_shl_32, lane_field(in, 0, 2), 2);
  for (unsigned tile = 0; tile < count; tile++) {
    Value row = from_lane(in, instruction, given,
                          compute_with(in, OP_add_32, lane_field(in, 2, 3), 8ULL * tile));
    check_alignment(in, shared_address(in, row).base, 16);
    Address address = shared_address(in, compute(in, OP_add_32, row, within_row));
    MemoryAccess access = {.size = 4};
    Value pair =
        stores ? read_term(in, &terms[tile], TYPE_B32) : draft_load(in->draft, address, access);
    if (transposed) pair = transpose_tile(in, instruction, pair);
    if (stores)
      draft_store(in->draft, address, access, pair);
    else if (done)
      draft_move(in->draft, tiles[tile], pair);
    else
      tiles[tile] = pair;
  }
  if (done) draft_place(in->draft, done);
  for (unsigned tile = 0; !stores && tile < count; tile++)
    write_term(in, &terms[tile], TYPE_B32, tiles[tile]);
}

void lower_tile_transpose(Instruction *in, unsigned) {
  ignore(in, "sync aligned");
  require(in, take(in, "m8n8") && take(in, "trans") && take(in, "b16"));
  result(in, TYPE_B32, transpose_tile(in, "movmatrix", source(in, 1, TYPE_B32)));
}
