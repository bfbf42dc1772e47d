// Reads the frontend's notes on an access (base/notes.h). They become probes under
// DECODE_MEMORY_RULES. In any mode, subscripts also leave a clue for the wording of a fault.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

// The operands of a note of subscripts are its pattern, and then an index and a length for each.
static LLVMValueRef index_at(LLVMValueRef note, unsigned subscript) {
  return LLVMGetOperand(note, 1 + 2 * subscript);
}

static LLVMValueRef length_operand(LLVMValueRef note, unsigned subscript) {
  return LLVMGetOperand(note, 2 + 2 * subscript);
}

// The greatest that there can be, if it is known only at run time.
static uint64_t length_at(LLVMValueRef note, unsigned subscript) {
  LLVMValueRef length = length_operand(note, subscript);
  return LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : UINT64_MAX;
}

static LLVMValueRef unextended(LLVMValueRef index) {
  bool extended = opcode_of(index) == LLVMSExt || opcode_of(index) == LLVMZExt;
  return extended ? LLVMGetOperand(index, 0) : index;
}

// Takes a constant term off the index, and returns it.
static int32_t take_addend(LLVMValueRef *index) {
  LLVMOpcode opcode = opcode_of(*index);
  if (opcode != LLVMAdd && opcode != LLVMSub) return 0;
  unsigned side = opcode == LLVMAdd && LLVMIsAConstantInt(LLVMGetOperand(*index, 0)) ? 0 : 1;
  LLVMValueRef term = LLVMGetOperand(*index, side);
  if (!LLVMIsAConstantInt(term)) return 0;
  *index = LLVMGetOperand(*index, !side);
  uint64_t bits = (uint64_t)LLVMConstIntGetSExtValue(term);
  return (int32_t)(opcode == LLVMAdd ? bits : -bits);
}

// Its kind is CLUE_NONE unless the index depends on the thread's position alone.
static RowClue clue_from(LLVMValueRef note, unsigned subscript, bool is_column) {
  static const char POSITION[] = "llvm.nvvm.read.ptx.sreg.tid.";
  LLVMValueRef index = unextended(index_at(note, subscript));
  RowClue clue = {is_column ? CLUE_COLUMN : CLUE_ROW, -1, take_addend(&index),
                  (uint32_t)length_at(note, subscript)};
  const char *callee = LLVMIsACallInst(index) ? value_name(LLVMGetCalledValue(index)) : "";
  if (LLVMIsAConstantInt(index))
    clue.addend = (int32_t)LLVMConstIntGetSExtValue(index);
  else if (strncmp(callee, POSITION, strlen(POSITION)) == 0)
    clue.axis = (int8_t)(callee[strlen(POSITION)] - 'x');
  else
    clue.kind = CLUE_NONE;
  return clue;
}

static RowClue find_clue(LLVMValueRef note, const char *pattern, unsigned count) {
  if (count < 2 || strpbrk(pattern, ".>")) return (RowClue){};
  RowClue column = clue_from(note, count - 1, true), row = clue_from(note, count - 2, false);
  if (column.kind == CLUE_COLUMN) return column;
  if (row.kind == CLUE_ROW && row.length) return row;
  // In tile[y + 1][x] it is most likely the row that leaves its range.
  return (RowClue){.kind = row.addend && !column.addend ? CLUE_COLUMN_FITS : CLUE_NONE};
}

// The copies of an unrolled access share their site, and may not agree.
static void add_clue(Site *site, RowClue clue) {
  RowClue known = site->row_clue;
  if (known.kind == CLUE_COLUMN_FITS)
    site->row_clue = clue;
  else if (known.kind != clue.kind || known.axis != clue.axis || known.addend != clue.addend)
    site->row_clue.kind = CLUE_NONE;
}

static Value is_out_of_range(Draft *draft, Value index, Value length, bool wraps) {
  bool is_wide = draft_class(draft, index) == CLASS_64;
  if (wraps) {
    index = draft_pure(draft, is_wide ? OP_add_64 : OP_add_32, index, length);
    length = draft_pure(draft, is_wide ? OP_add_64 : OP_add_32, length, length);
  }
  return draft_pure(draft, is_wide ? OP_ule_64 : OP_ule_32, length, index);
}

static void emit_probe(Decoder *decoder, LLVMValueRef note, const char *pattern, unsigned count) {
  Draft *draft = decoder->draft;
  Subscripts *subscripts =
      module_allocate(decoder->module, sizeof *subscripts + count * sizeof *subscripts->each);
  subscripts->pattern = pattern;
  subscripts->wraps = !strcmp(note_tag(note), NOTE_PYTHON_SUBSCRIPTS);
  Value *inputs = allocate_zeroed(1 + 2 * count, sizeof *inputs);
  const char *mark = pattern;
  for (unsigned i = 0; i < count; i++) {
    mark = strpbrk(mark + 1, "#%");
    bool is_unsigned = opcode_of(index_at(note, i)) == LLVMZExt;
    subscripts->each[i].is_unsigned = is_unsigned;
    Number index = element_of(decoder, unextended(index_at(note, i)), 0);
    bool is_narrow = index.width <= 32 && length_at(note, i) <= INT32_MAX;
    Number length = element_of(decoder, length_operand(note, i), 0);
    Value *pair = &inputs[1 + 2 * i];
    pair[0] = integer_resize(draft, index, is_narrow ? 32 : 64, !is_unsigned).low;
    pair[1] = integer_resize(draft, length, is_narrow ? 32 : 64, false).low;
    if (*mark != '%') continue;
    Value outside = is_out_of_range(draft, pair[0], pair[1], subscripts->wraps);
    if (outside == draft_constant(draft, CLASS_PREDICATE, 0)) continue;
    inputs[0] = inputs[0] ? draft_pure(draft, OP_or_p, inputs[0], outside) : outside;
  }
  if (inputs[0]) draft_probe(draft, OBSERVER_BOUNDS, subscripts, inputs, 1 + 2 * count);
  free(inputs);
}

static void decode_subscripts(Decoder *decoder, LLVMValueRef note) {
  unsigned length, count = (unsigned)(LLVMGetNumOperands(note) - 1) / 2;
  const char *text = LLVMGetMDString(LLVMGetOperand(note, 0), &length);
  const char *pattern = intern_counted(text, length);
  add_clue(decoder->draft->site, find_clue(note, pattern, count));
  if (decoder->mode & DECODE_MEMORY_RULES) emit_probe(decoder, note, pattern, count);
}

const char *note_tag(LLVMValueRef value) {
  if (!LLVMIsACallInst(value) || !LLVMGetNumOperandBundles(value) ||
      strcmp(value_name(LLVMGetCalledValue(value)), NOTE_FUNCTION) != 0)
    return "";
  LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(value, 0);
  size_t length;
  const char *tag = LLVMGetOperandBundleTag(bundle, &length);
  tag = intern_counted(tag, length);
  LLVMDisposeOperandBundle(bundle);
  return tag;
}

uint32_t noted_alignment(LLVMValueRef value) {
  if (strcmp(note_tag(value), NOTE_ALIGNMENT) != 0) return 0;
  return (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
}

void decode_note(Decoder *decoder, LLVMValueRef note) {
  if (starts_with(note_tag(note), NOTE_SUBSCRIPTS)) decode_subscripts(decoder, note);
  if (!strcmp(note_tag(note), NOTE_COUNT)) decode_count(decoder, note);
  if (!noted_alignment(note) || !(decoder->mode & DECODE_MEMORY_RULES)) return;
  Value inputs[] = {generic_pointer(decoder, LLVMGetOperand(note, 0)),
                    draft_u32(decoder->draft, noted_alignment(note))};
  draft_probe(decoder->draft, OBSERVER_BOUNDS, nullptr, inputs, COUNT_OF(inputs));
}
