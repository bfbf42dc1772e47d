// Puts what an operation says of its access into the terms that observers use.
#include "interp/exec/access_event.h"

#include "interp/code/draft.h"
#include "interp/exec/access.h"

#include <string.h>

static void add_stated(Access *access, MemoryAccess stated) {
  access->order = stated.order;
  access->scope = stated.scope;
  access->flags.asynchronous = stated.asynchronous;
  access->flags.is_data = stated.is_data;
  access->flags.written_back = stated.written_back;
  access->flags.continues = stated.continues;
  access->idioms = stated.idioms;
}

static void add_register_access(Access *access, const Gang *gang, const Op *op) {
  add_stated(access, op->access);
  access->size = op->access.size;
  access->flags.of_register = true;
  // code/passes/undefined.c has appended the shadow to the inputs.
  if (op->opcode != OP_load && gang->block->program->mode & DECODE_UNDEFINED)
    access->shadows = gang_register(gang, op_input(op, op->input_count - 1U));
}

Access access_by(const Gang *gang, const Op *op, AccessKind kind) {
  Access access = {.op = op, .kind = kind};
  switch (op->opcode) {
  case OP_load:
  case OP_store:
    add_register_access(&access, gang, op);
    access.alignment = op->access.alignment;
    break;
  case OP_atomic:
    add_register_access(&access, gang, op);
    access.flags.atomic = true;
    access.flags.compares = op->access.atomic == ATOMIC_compare_exchange;
    access.flags.exchanges = op->access.atomic == ATOMIC_exchange;
    access.flags.discards = op->access.discards;
    break;
  case OP_load_128:
  case OP_store_128: add_stated(&access, op->access); break;
  case OP_copy:
  case OP_fill:
    access.flags.of_copy = op->opcode == OP_copy;
    access.flags.asynchronous = op->access.asynchronous;
    if (access.flags.of_copy && !access.flags.asynchronous) access.idioms = IDIOM_COPIES;
    break;
  case OP_external:
    access.flags.of_function = true;
    access.flags.prints = strcmp(((const ExternalCall *)op->detail)->name, "vprintf") == 0;
    break;
  default: break;
  }
  return access;
}

uint64_t access_bits(const Access *access, unsigned lane) {
  return load_bits(access->object->storage + access_offset(access, lane), (unsigned)access->size);
}

uint64_t access_expected(const Gang *gang, const Access *access, unsigned lane) {
  return access->flags.compares ? gang_input(gang, access->op, ACCESS_VALUE, lane) : 0;
}
