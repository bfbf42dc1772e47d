// Lowers PTX's texture and surface instructions. Both take a handle and coordinates in one pair of
// brackets; a layer's index comes first among the coordinates, and padding last.
#include "interp/code/sampling.h"
#include "interp/decode/ptx/access.h"

static TextureFetch take_geometry(Instruction *in) {
  static const TextureFetch GEOMETRIES[] = {{.dimensions = 1},
                                            {.dimensions = 2},
                                            {.dimensions = 3},
                                            {.dimensions = 1, .layered = true},
                                            {.dimensions = 2, .layered = true},
                                            {.dimensions = 3, .cubemap = true},
                                            {.dimensions = 3, .cubemap = true, .layered = true}};
  return GEOMETRIES[need_choice(in, "1d 2d 3d a1d a2d cube acube")];
}

// Vectors of three are padded to four, and shorter ones may be.
static const Term *take_coordinates(Instruction *in, unsigned index, bool with_handle,
                                    unsigned count) {
  const PtxOperand *operand = take_operand(in, index);
  unsigned given = operand->count - with_handle;
  bool fits = operand->is_address == with_handle && !operand->offset &&
              (given == 4 ? count > 0 : given == count && count != 3);
  return require(in, fits) ? operand->terms : in->terms;
}

static void read_coordinates(Instruction *in, const Term *terms, PtxType type, unsigned count,
                             Value *values) {
  for (unsigned i = 0; i < count; i++) values[i] = read_term(in, &terms[i], type);
}

static void write_channels(Instruction *in, PtxType type, const Value channels[4]) {
  unsigned length = take_vector_length(in);
  const Term *terms = take_terms(in, 0, length);
  if (!require(in, length == (type.pair ? 2 : 4) && type.bits <= 32)) return;
  for (unsigned i = 0; i < length; i++) {
    Value packed = 0;
    for (unsigned half = 0; half <= type.pair; half++) {
      Value value = channels[type.pair ? 2 * i + half : i];
      if (type.kind == KIND_FLOAT) value = narrow_float(in, value, type.format);
      packed = append_field(in->draft, packed, value, 16 * half);
    }
    write_term(in, &terms[i], type, packed);
  }
}

void lower_texture_fetch(Instruction *in, unsigned gathers) {
  enum { BASE_LEVEL, GIVEN_LEVEL, GRADIENTS };
  TextureFetch fetch = take_geometry(in);
  PtxType type = take_type(in);
  fetch.integer_position = need_choice(in, "f32 s32");
  fetch.gather = gathers;
  if (gathers) fetch.gathered_channel = (uint8_t)need_choice(in, "r g b a");
  int mode = take_choice(in, "base level grad");
  fetch.by_gradient = mode == GRADIENTS;

  Value inputs[TEXTURE_INPUT_COUNT];
  for (unsigned i = 0; i < TEXTURE_INPUT_COUNT; i++) inputs[i] = constant_32(in, 0);
  unsigned dimensions = fetch.dimensions, next = 2;
  const Term *terms = take_coordinates(in, 1, true, fetch.layered + dimensions);
  inputs[TEXTURE_HANDLE] = read_term(in, terms, TYPE_B64);
  if (fetch.layered) inputs[TEXTURE_LAYER] = read_term(in, &terms[1], TYPE_B32);
  PtxType coordinate = fetch.integer_position ? TYPE_B32 : TYPE_F32;
  read_coordinates(in, terms + 1 + fetch.layered, coordinate, dimensions,
                   inputs + TEXTURE_POSITION);
  if (mode == GIVEN_LEVEL) {
    Value level = source(in, next++, coordinate);
    inputs[TEXTURE_LEVEL] = fetch.integer_position ? compute(in, OP_f32_from_i32, level) : level;
  }
  for (unsigned i = 0; i < 2 && fetch.by_gradient; i++)
    read_coordinates(in, take_coordinates(in, next++, false, dimensions), TYPE_F32, dimensions,
                     inputs + (i ? TEXTURE_GRADIENT_Y : TEXTURE_GRADIENT_X));
  // Without braces the next operand is a depth to compare with, not an offset.
  if (next < in->operand_count && require(in, in->operands[next].braced || dimensions > 1))
    read_coordinates(in, take_coordinates(in, next, false, dimensions), TYPE_B32, dimensions,
                     inputs + TEXTURE_OFFSET);

  Value channels[4];
  for (unsigned i = 0; i < 4; i++) channels[i] = draft_register(in->draft, CLASS_32);
  size_t input_count = fetch.by_gradient ? TEXTURE_INPUT_COUNT : TEXTURE_GRADIENT_X;
  draft_emit(in->draft, OP_texture_fetch, channels, 4, inputs, input_count)->immediate =
      __builtin_bit_cast(uint64_t, fetch);
  write_channels(in, type, channels);
  // No texture is sparse, so every texel is resident.
  second_result(in, draft_constant(in->draft, CLASS_PREDICATE, 1));
}

void lower_texture_query(Instruction *in, unsigned) {
  require(in, take(in, "b32"));
  TextureQuery query =
      take(in, "array_size")
          ? QUERY_DEPTH
          : need_choice(in, "width height depth num_mipmap_levels normalized_coords filter_mode");
  Value inputs[] = {read_term(in, take_coordinates(in, 1, true, 0), TYPE_B64),
                    take(in, "level") ? source(in, 2, TYPE_B32) : constant_32(in, 0)};
  result(in, TYPE_B32, compute_effect(in, OP_texture_query, query, CLASS_32, inputs, 2));
}

// Gives the address of the element. Threads that lie outside a surface skip to `end` in .zero mode,
// and in .trap mode under --keep-going.
static Address locate_element(Instruction *in, unsigned index, SurfaceAccess access, Label end) {
  TextureFetch geometry = take_geometry(in);
  require(in, !geometry.cubemap);
  access.boundary = need_choice(in, "trap clamp zero");
  ignore(in, "ca cg cs cv wb wt");
  const Term *terms = take_coordinates(in, index, true, geometry.layered + geometry.dimensions);
  Value zero = constant_32(in, 0), inputs[] = {read_term(in, terms, TYPE_B64), zero, zero, zero};
  read_coordinates(in, terms + 1 + geometry.layered, TYPE_B32, geometry.dimensions, inputs + 1);
  if (geometry.layered) inputs[3] = read_term(in, &terms[1], TYPE_B32);
  Value outputs[] = {draft_register(in->draft, CLASS_64),
                     draft_register(in->draft, CLASS_PREDICATE)};
  draft_emit(in->draft, OP_surface_address, outputs, 2, inputs, 4)->immediate =
      __builtin_bit_cast(uint64_t, access);
  if (access.boundary != BOUNDARY_CLAMP) draft_branch(in->draft, outputs[1], false, end);
  return (Address){.base = outputs[0]};
}

static SurfaceAccess access_of(Instruction *in, PtxType type, unsigned length) {
  unsigned size = type.bits / 8 * length;
  return (SurfaceAccess){.size = require(in, size && size <= 32) ? (uint8_t)size : 1};
}

void lower_surface_load(Instruction *in, unsigned) {
  unsigned length = take_vector_length(in);
  PtxType type = take_integer_type(in);
  const Term *terms = take_terms(in, 0, length);
  Value merged[8];
  for (unsigned i = 0; i < length; i++) {
    merged[i] = draft_register(in->draft, class_of_width(type.bits));
    draft_move(in->draft, merged[i], constant_like(in, merged[i], 0));
  }
  Label end = draft_label(in->draft);
  Address address = locate_element(in, 1, access_of(in, type, length), end);
  MemoryAccess access = {.size = type.bits / 8};
  for (unsigned i = 0; i < length; i++, access.continues = true)
    draft_move(in->draft, merged[i],
               draft_load(in->draft, address_plus(address, (int64_t)i * access.size), access));
  draft_place(in->draft, end);
  for (unsigned i = 0; i < length; i++) write_term(in, &terms[i], type, merged[i]);
}

void lower_surface_store(Instruction *in, unsigned) {
  unsigned length = take_vector_length(in);
  PtxType type = take_integer_type(in);
  Label end = draft_label(in->draft);
  Address address = locate_element(in, 0, access_of(in, type, length), end);
  store_terms(in, address, (MemoryAccess){}, type, take_terms(in, 1, length), length);
  draft_place(in->draft, end);
}

void lower_surface_reduce(Instruction *in, unsigned) {
  PtxType type = take_integer_type(in);
  SurfaceAccess surface = access_of(in, type, 1);
  MemoryAccess access = {.size = surface.size,
                         .order = ORDER_RELAXED,
                         .scope = SCOPE_DEVICE,
                         .atomic = take_atomic_kind(in, type)};
  Label end = draft_label(in->draft);
  draft_atomic(in->draft, locate_element(in, 0, surface, end), access, source(in, 1, type), 0);
  draft_place(in->draft, end);
}
