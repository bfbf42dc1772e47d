// Lowers arbitrary inline PTX and intrinsic names. The input is the constraints on one line and
// then the text, which is also tried as the name of an intrinsic.
#include "interp/decode/ptx.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { MAX_SCALARS = 40 };

static Value find_variable(void *draft, const char *name, AddressSpace *space) {
  *space = SPACE_SHARED;
  return strcmp(name, "tile") == 0 ? draft_u64(draft, shared_slot_address(SHARED_SLOT_DYNAMIC)) : 0;
}

static Value declare_variable(void *draft, Variable variable, unsigned ordinal) {
  return draft_u64(draft, variable.space == SPACE_LOCAL ? local_slot_address(ordinal)
                                                        : shared_slot_address(ordinal));
}

static Scalar scalar_for(Draft *draft, char letter) {
  switch (letter) {
  case 'b': return (Scalar){draft_register(draft, CLASS_PREDICATE), VALUE_BOOL, SPACE_GENERIC};
  case 'h': return (Scalar){draft_register(draft, CLASS_32), VALUE_HALF, SPACE_GENERIC};
  case 'l':
  case 'q':
  case 'd': return (Scalar){draft_register(draft, CLASS_64), VALUE_INT64, SPACE_GENERIC};
  default: return (Scalar){draft_register(draft, CLASS_32), VALUE_INT32, SPACE_GENERIC};
  }
}

// Whatever was accepted must be well formed: every operand exists, and every target is placed.
static void check_draft(const Draft *draft) {
  bool *placed = allocate_zeroed(draft->label_count + 1, sizeof *placed);
  for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++)
    if (op->opcode == OP_label) placed[op->label] = true;
  for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    if (op->label && !placed[op->label]) abort();
    for (int i = 0; i < op->output_count + op->input_count; i++) {
      Value value = draft_outputs(draft, op)[i];
      if (!value || value >= arrlenu(draft->values)) abort();
    }
  }
  free(placed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *constraints = copy_string((const char *)data, size);
  char *text = constraints + strcspn(constraints, "\n");
  if (*text) *text++ = 0;

  Draft draft = {};
  PtxState *state = nullptr;
  Scalar results[MAX_SCALARS], arguments[MAX_SCALARS];
  TargetCall call = {arguments, 0, results, 0, find_variable, &draft, &state, declare_variable};
  for (const char *each = constraints;
       *each && call.result_count + call.argument_count < MAX_SCALARS;) {
    if (*each == '=')
      results[call.result_count++] = scalar_for(&draft, each[1]);
    else if (*each == 'n')
      arguments[call.argument_count++] = (Scalar){draft_u32(&draft, 4), VALUE_INT32, SPACE_GENERIC};
    else
      arguments[call.argument_count++] = scalar_for(&draft, *each);
    each += strcspn(each, ",");
    each += *each == ',';
  }
  free(lower_inline_ptx(&draft, text, constraints, &call));
  free(lower_nvvm_intrinsic(&draft, text, &call));
  if (draft.ops) check_draft(&draft);

  ptx_state_free(state);
  draft_free(&draft);
  free(constraints);
  return 0;
}
