// Copies and fills of whole structures and arrays. Small ones become loads and stores.
#include "interp/decode/decoder.h"

enum { MAX_UNROLLED_PIECES = 64 };

// Local memory is interleaved by words, so words are what moves fastest there.
static unsigned piece_limit(unsigned alignment, bool local) {
  return largest_piece(alignment, local ? 4 : 8);
}

static bool unroll_copy(Decoder *decoder, CopyEnd to, CopyEnd from, uint64_t size) {
  unsigned limit = piece_limit(to.alignment < from.alignment ? to.alignment : from.alignment,
                               to.local || from.local);
  if (size > (uint64_t)limit * (MAX_UNROLLED_PIECES - 3)) return false;
  // Everything is read first, because the two may overlap.
  Value pieces[MAX_UNROLLED_PIECES] = {};
  for (int writing = 0; writing < 2; writing++)
    for (unsigned done = 0, i = 0, piece; done < size; done += piece, i++) {
      piece = largest_piece(size - done, limit);
      CopyEnd place = writing ? to : from;
      MemoryAccess access = piece_of(plain_access(place.alignment), done, piece);
      if (writing)
        draft_store(decoder->draft, displaced(place.address, done), access, pieces[i]);
      else
        pieces[i] = load_piece(decoder, displaced(place.address, done), access);
    }
  return true;
}

static bool unroll_fill(Decoder *decoder, CopyEnd to, uint8_t byte, uint64_t size) {
  unsigned limit = piece_limit(to.alignment, to.local);
  if (size > (uint64_t)limit * MAX_UNROLLED_PIECES) return false;
  for (unsigned done = 0, piece; done < size; done += piece) {
    piece = largest_piece(size - done, limit);
    Number bytes = integer_constant(decoder->draft, piece * 8, (u128)0x0101010101010101U * byte);
    draft_store(decoder->draft, displaced(to.address, done),
                piece_of(plain_access(to.alignment), done, piece), bytes.low);
  }
  return true;
}

// Where one side is local memory, a loop over words moves all threads' data together. With a
// filling word there is no source. Each address is only a base.
static bool loop_over_words(Decoder *decoder, CopyEnd to, CopyEnd from, Value filling,
                            uint64_t size) {
  Draft *draft = decoder->draft;
  if (!decoder->fuse || !(to.local || from.local) || size % 4 || size > MAX_LOCAL_BYTES)
    return false;
  Value word = draft_register(draft, CLASS_32);
  Label again = draft_label(draft);
  draft_move(draft, word, draft_u32(draft, 0));
  draft_place(draft, again);
  to.address.index = from.address.index = word;
  to.address.scale = from.address.scale = 4;
  Value value =
      filling ?: draft_load(draft, from.address, piece_of(plain_access(from.alignment), 4, 4));
  draft_store(draft, to.address, piece_of(plain_access(to.alignment), 4, 4), value);
  draft_move(draft, word, draft_pure(draft, OP_add_32, word, draft_u32(draft, 1)));
  draft_branch(draft, draft_pure(draft, OP_ult_32, word, draft_u32(draft, (u32)(size / 4))), true,
               again);
  return true;
}

void copy_bytes(Decoder *decoder, CopyEnd to, CopyEnd from, uint64_t size) {
  if (unroll_copy(decoder, to, from, size) || loop_over_words(decoder, to, from, 0, size)) return;
  Value inputs[] = {to.address.base, from.address.base, draft_u64(decoder->draft, size)};
  draft_emit(decoder->draft, OP_copy, nullptr, 0, inputs, 3);
}

static CopyEnd argument_place(Decoder *decoder, LLVMValueRef call, unsigned index) {
  LLVMValueRef pointer = LLVMGetOperand(call, index);
  LLVMAttributeRef aligned = find_attribute(call, index + 1, "align");
  return (CopyEnd){decode_address(decoder, pointer),
                   aligned ? (unsigned)LLVMGetEnumAttributeValue(aligned) : 1,
                   points_to_local(pointer)};
}

void decode_memory_intrinsic(Decoder *decoder, LLVMValueRef call, bool fill) {
  Draft *draft = decoder->draft;
  Value size = integer_resize(draft, operand_element(decoder, call, 2, 0), 64, false).low;
  Value source = fill ? operand_element(decoder, call, 1, 0).low
                      : generic_pointer(decoder, LLVMGetOperand(call, 1));
  RegisterInfo known_size = draft->values[size], known_byte = draft->values[source];
  CopyEnd to = argument_place(decoder, call, 0);
  if (known_size.constant &&
      (fill ? known_byte.constant &&
                  unroll_fill(decoder, to, (uint8_t)known_byte.value, known_size.value)
            : unroll_copy(decoder, to, argument_place(decoder, call, 1), known_size.value)))
    return;
  to.address = (Address){.base = generic_pointer(decoder, LLVMGetOperand(call, 0))};
  if (known_size.constant && !LLVMIsAMemMoveInst(call)) {
    CopyEnd from = fill ? (CopyEnd){} : argument_place(decoder, call, 1);
    from.address = (Address){.base = source};
    Value filling = fill ? draft_pure(draft, OP_mul_32, source, draft_u32(draft, 0x01010101)) : 0;
    if (loop_over_words(decoder, to, from, filling, known_size.value)) return;
  }
  Value inputs[] = {to.address.base, source, size};
  draft_emit(draft, fill ? OP_fill : OP_copy, nullptr, 0, inputs, 3);
}
