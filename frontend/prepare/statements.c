// Marks for the debugger where each of the user's lines begins, where a call has returned, and
// where each variable is. The marks are notes (notes.h), so they keep their order through LLVM's
// passes, and their places in the source say which inlined call they are in.
#include "frontend/prepare/notes.h"

#include "interp/base/containers.h"
#include "interp/base/embedded.h"

#include <string.h>
#include <sys/param.h>

// 0 for what the other steps have added, and for the stores that save a function's parameters.
static unsigned line_of(const Unit *unit, LLVMValueRef instruction) {
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
  const char *callee = callee_name(instruction);
  bool is_added = starts_with(callee, "llvm.lifetime.") || !strcmp(callee, NOTE_FUNCTION) ||
                  (starts_with(callee, "cusim.") && !starts_with(callee, "cusim.grid.")) ||
                  has_tag(unit, instruction, "cusim.marker");
  // An address alone begins no line, and may be one that a marker or a note needs.
  bool does_nothing = LLVMIsAPHINode(instruction) || LLVMIsAAllocaInst(instruction) ||
                      LLVMIsAGetElementPtrInst(instruction);
  return place && !is_added && !does_nothing ? LLVMDILocationGetLine(place) : 0;
}

static unsigned last_line_of(const Unit *unit, LLVMBasicBlockRef block) {
  LLVMValueRef last = LLVMGetLastInstruction(block);
  while (last && !line_of(unit, last)) last = LLVMGetPreviousInstruction(last);
  return last ? line_of(unit, last) : 0;
}

// The line that every way into the block comes from; 0 if they differ.
static unsigned line_before(const Unit *unit, LLVMBasicBlockRef block, int depth) {
  unsigned common = 0;
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
    if (!LLVMIsAInstruction(LLVMGetUser(use))) return 0;
    LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
    unsigned line = last_line_of(unit, from) ?: depth ? line_before(unit, from, depth - 1) : 0;
    if (!line || (common && line != common)) return 0;
    common = line;
  }
  return common;
}

static void note_return(const Unit *unit, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (LLVMIsAInlineAsm(callee) || (LLVMIsAFunction(callee) && is_library_function(unit, callee)))
    return;
  bool has_value = LLVMIsAFunction(callee) && LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind;
  LLVMValueRef operands[] = {
      call, has_value ? LLVMMetadataAsValue(unit->context, LLVMGetSubprogram(callee)) : nullptr};
  build_note_after(unit, call, NOTE_RETURNED, operands, has_value ? COUNT_OF(operands) : 0);
}

// An expression that spans several lines goes to and fro among them, but each begins only once. It
// lasts until its values have all been used, since clang hands none from one statement to the next.
typedef struct Span {
  InstructionOrder *order;
  size_t end; // in that order
  struct {
    unsigned key;
  } *lines; // stb_ds map
} Span;

// False if the span has had this line before.
static bool extend_span(Span *span, LLVMValueRef instruction, unsigned line) {
  if (hmget(span->order, instruction) > span->end) hmfree(span->lines);
  FOR_EACH_USE (use, instruction) span->end = MAX(span->end, hmget(span->order, LLVMGetUser(use)));
  bool is_new = hmgeti(span->lines, line) < 0;
  hmputs(span->lines, (typeof(*span->lines)){line});
  return is_new;
}

static void note_statements(const Unit *unit, LLVMValueRef function) {
  enum { MOST_BLANK_BLOCKS = 4 };
  const char *tag = NOTE_FIRST_STATEMENT;
  Span span = {.order = order_instructions(function)};
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    unsigned previous = line_before(unit, block, MOST_BLANK_BLOCKS);
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;
         next = LLVMGetNextInstruction(next)) {
      unsigned line = line_of(unit, next);
      if (!line) continue;
      if (extend_span(&span, next, line) && line != previous) {
        build_before(unit, next);
        build_note(unit, tag, nullptr, 0);
        tag = NOTE_STATEMENT;
      }
      previous = line;
      if (LLVMIsACallInst(next)) note_return(unit, next);
    }
  }
  hmfree(span.order);
  hmfree(span.lines);
}

// Of a variable from the address that its record names, as for a structured binding. False if there
// is more to it than that.
static bool read_offset(LLVMDbgRecordRef record, uint64_t *offset) {
  static const char PLAIN[] = "!DIExpression()", OFFSET[] = "!DIExpression(DW_OP_plus_uconst, ";
  char *printed = LLVMPrintDbgRecordToString(record), *at = strstr(printed, OFFSET);
  *offset = at ? strtoull(at + strlen(OFFSET), &at, 10) : 0;
  bool is_known = at ? *at == ')' : strstr(printed, PLAIN) != nullptr;
  LLVMDisposeMessage(printed);
  return is_known;
}

static void note_variable(const Unit *unit, LLVMDbgRecordRef record, LLVMValueRef position) {
  if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare) return;
  LLVMValueRef address = LLVMDbgVariableRecordGetValue(record, 0);
  uint64_t offset = 0;
  // Printing is slow, and only a variable that the source has not named stands for several.
  if (!address || (!*name_of(address) && !read_offset(record, &offset))) return;
  LLVMPositionBuilderBefore(unit->builder, position);
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMDbgRecordGetDebugLoc(record));
  LLVMValueRef operands[] = {
      byte_address(unit, address, offset),
      LLVMMetadataAsValue(unit->context, LLVMDbgVariableRecordGetVariable(record))};
  build_note(unit, NOTE_VARIABLE, operands, COUNT_OF(operands));
}

static void note_variables(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    LLVMDbgRecordRef *records = records_before(instruction);
    for (ptrdiff_t i = 0; i < arrlen(records); i++) note_variable(unit, records[i], instruction);
    arrfree(records);
  }
}

void note_for_debugger(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module) {
    if (LLVMIsDeclaration(function) || is_library_function(unit, function)) continue;
    note_variables(unit, function);
    note_statements(unit, function);
    mirror_variables(unit, function);
  }
  LLVMMetadataRef name = metadata_text(unit, DEBUGGER_MARK);
  LLVMAddNamedMetadataOperand(
      unit->module, DEBUGGER_MARK,
      LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &name, 1)));
}
