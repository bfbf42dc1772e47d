// Lowers cp.async, and the commits and waits of every kind of group.
#include "interp/code/asynchronous.h"
#include "interp/decode/ptx/access.h"

static MemoryAccess piece_of_copy(unsigned size, unsigned offset) {
  return (MemoryAccess){
      .size = size < 8 ? 4 : 8, .alignment = offset ? 0 : (uint8_t)size, .continues = offset > 0};
}

static void store_pieces(Instruction *in, Address to, unsigned size, const Value words[2]) {
  for (unsigned offset = 0; offset < size; offset += 8) {
    MemoryAccess access = piece_of_copy(size, offset);
    access.asynchronous = true;
    draft_store(in->draft, address_plus(to, offset), access, words[offset / 8]);
  }
}

static void copy_whole(Instruction *in, Address to, Address from, unsigned size) {
  Value words[2];
  for (unsigned offset = 0; offset < size; offset += 8)
    words[offset / 8] =
        draft_load(in->draft, address_plus(from, offset), piece_of_copy(size, offset));
  store_pieces(in, to, size, words);
}

// The source's address need not be valid when none of it is read.
static void copy_part(Instruction *in, Address to, Address from, unsigned size, Value read_size,
                      Label done) {
  Value zero = draft_constant(in->draft, size < 8 ? CLASS_32 : CLASS_64, 0);
  store_pieces(in, to, size, (Value[]){zero, zero});
  draft_branch(in->draft, compute_with(in, OP_eq_32, read_size, 0), true, done);
  Value copy[] = {address_value(in, to), address_value(in, from), compute(in, OP_zext, read_size)};
  check_alignment(in, copy[1], size);
  draft_emit(in->draft, OP_copy, nullptr, 0, copy, 3)->access.asynchronous = true;
}

// The fourth operand is a number of bytes, or a predicate that says to read none.
static Value take_read_size(Instruction *in, unsigned size) {
  const Term *term = take_terms(in, 3, 1);
  if (term->kind != TERM_REGISTER || term->in_register->bits != 1) return source(in, 3, TYPE_B32);
  return choose(in, source(in, 3, TYPE_PREDICATE), constant_32(in, 0), constant_32(in, size));
}

void lower_copy(Instruction *in, unsigned) {
  require(in, take_space(in) == SPACE_SHARED && take(in, "global") && take(in, "ca cg"));
  ignore_cache_hints(in, in->operand_count - 1);
  Address to = address_source(in, 0, SPACE_SHARED), from = address_source(in, 1, SPACE_GLOBAL);
  unsigned size = (unsigned)source_constant(in, 2);
  if (!require(in, size == 4 || size == 8 || size == 16)) return;
  bool has_read_size = in->operand_count > 3 && !(in->operands_taken >> 3 & 1);
  Value read_size = has_read_size ? take_read_size(in, size) : constant_32(in, size);
  if (read_size == constant_32(in, size)) {
    copy_whole(in, to, from, size);
    return;
  }
  Label partial = draft_label(in->draft), done = draft_label(in->draft);
  draft_branch(in->draft, compute_with(in, OP_ult_32, read_size, size), true, partial);
  copy_whole(in, to, from, size);
  draft_jump(in->draft, done);
  draft_place(in->draft, partial);
  copy_part(in, to, from, size, read_size, done);
  draft_place(in->draft, done);
}

static void emit_groups(Instruction *in, Opcode opcode, AsyncGroups groups) {
  draft_emit(in->draft, opcode, nullptr, 0, nullptr, 0)->immediate = groups_immediate(groups);
}

void lower_commit_group(Instruction *in, unsigned kind) {
  emit_groups(in, OP_commit_group, (AsyncGroups){.kind = kind});
}

void lower_wait_group(Instruction *in, unsigned kind) {
  emit_groups(in, OP_await_groups,
              (AsyncGroups){.kind = kind,
                            .only_reads = kind == ASYNC_BULK && take(in, "read"),
                            .pending = (uint32_t)source_constant(in, 0)});
}

void lower_wait_all(Instruction *in, unsigned) {
  lower_commit_group(in, ASYNC_COPY);
  emit_groups(in, OP_await_groups, (AsyncGroups){.kind = ASYNC_COPY});
}
