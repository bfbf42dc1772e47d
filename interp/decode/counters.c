// Reads the tables and the notes of --device-coverage: see frontend/prepare/counters.c.
#include "interp/coverage/counters.h"
#include "interp/base/attributes.h"
#include "interp/base/coverage_table.h"
#include "interp/code/passes/flow.h"
#include "interp/coverage/coverage.h"
#include "interp/decode/decoder.h"

enum { TABLE, INDEX, CONDITION, NOTE_OPERANDS };

static void name_uncounted_code(Module *module) {
  for (size_t i = 0; i < arrlenu(module->definitions); i++) {
    LLVMValueRef function = module->definitions[i].function;
    SourceLocation location = function_location(function);
    if (!string_attribute(function, ATTRIBUTE_COUNTED) && !is_library(module, location))
      coverage_lacks_counters(location);
  }
}

void read_counter_tables(Module *module) {
  if (!coverage_is_on()) return;
  name_uncounted_code(module);
  unsigned count = LLVMGetNamedMetadataNumOperands(module->ir, COVERAGE_TABLES);
  LLVMValueRef *nodes = allocate_zeroed(count, sizeof *nodes);
  LLVMGetNamedMetadataOperands(module->ir, COVERAGE_TABLES, nodes);
  for (unsigned i = 0; i < count; i++) {
    const char *table = node_string(nodes[i], 0);
    if (table) hmput(module->counter_tables, nodes[i], counters_add_table(table));
  }
  free(nodes);
}

// The last count of all running threads, if those same threads are sure to come here.
static DraftOp *count_to_join(const Draft *draft) {
  enum { HORIZON = 256 };
  size_t end = arrlenu(draft->ops);
  for (size_t i = end; i && end - i < HORIZON; i--) {
    DraftOp *op = &draft->ops[i - 1];
    if (op->opcode == OP_count && !op->input_count) return op;
    if (op->opcode != OP_count && !(draft_op_flags(op) & IS_REMOVABLE)) break;
  }
  return nullptr;
}

void decode_count(Decoder *decoder, LLVMValueRef note) {
  if (!decoder->module->counter_tables || LLVMGetNumOperands(note) <= NOTE_OPERANDS ||
      !LLVMIsAConstantInt(LLVMGetOperand(note, INDEX)))
    return;
  LLVMValueRef node = LLVMGetOperand(note, TABLE), condition = LLVMGetOperand(note, CONDITION);
  CounterTable table = hmget(decoder->module->counter_tables, node);
  uint64_t index = LLVMConstIntGetZExtValue(LLVMGetOperand(note, INDEX));
  if (index >= table.count || LLVMIsNull(condition)) return;
  bool counts_all = LLVMIsAConstantInt(condition);
  DraftOp *op = counts_all ? count_to_join(decoder->draft) : nullptr;
  if (!op) {
    Value predicate = counts_all ? 0 : register_of(decoder, condition);
    op = draft_emit(decoder->draft, OP_count, nullptr, 0, &predicate, !counts_all);
  }
  op->immediate = counters_extend_slot((uint32_t)op->immediate, table.first + index);
}
