// Puts what an operation says of its access into the terms that observers use.
#include "interp/exec/access_event.h"

#include "interp/code/draft.h"
#include "interp/exec/access.h"

#include <string.h>

Access access_by(const Gang *gang, const Op *op, AccessKind kind) {
  Access access = {.op = op, .kind = kind};
  switch (op->opcode) {
  case OP_load:
  case OP_store:
  case OP_atomic: return access_of_register(gang, op, kind);
  case OP_load_128:
  case OP_store_128: return access_as_stated(op, kind);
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
