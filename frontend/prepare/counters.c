// Puts the counters of --device-coverage into the user's functions, before any step can delete a
// function or fold a statement away. A counter is a note, which inlining and unrolling copy:
//
//     call void @llvm.sideeffect() ["cusim.count"(metadata !table, i32 3, i1 %condition)]
//
// It adds the threads for which the condition holds to counter 3 of that table. The module lists
// the tables (interp/base/coverage_table.h), so they outlast their functions.
//
// Each line of each block gets a counter, so that a thread which faults has not run the next line.
// The decoder merges those with nothing but arithmetic between them.
#include "frontend/prepare/notes.h"
#include "frontend/prepare/source_types.h"

#include "interp/base/attributes.h"
#include "interp/base/containers.h"
#include "interp/base/coverage_table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { SCOPE_PARENT = 1, SCOPE_NAME = 2 }; // operands of the metadata

// These are keys of maps, so they have no padding.
typedef struct Place {
  LLVMMetadataRef file, inlined_at;
  unsigned line, column;
} Place;

typedef struct PlaceInBlock {
  Place place;
  LLVMBasicBlockRef block;
} PlaceInBlock;

typedef struct Row {
  RowKind kind;
  Place place;
  unsigned ordinal, way;
  const char *counters;
  LLVMBasicBlockRef block;
} Row;

typedef struct Counter {
  LLVMValueRef before, condition;
} Counter;

typedef struct PlaceMap {
  Place key;
  unsigned value;
} PlaceMap;

// Arrays and maps are stb_ds's.
typedef struct Table {
  const Unit *unit;
  bool is_clangs, is_numbas;
  Row *rows;
  Counter *counters;
  struct {
    PlaceInBlock key;
    size_t value;
  } *pieces, *siblings; // the row of a line, by its block and by the block that branches to that
  PlaceMap *lines, *jumps, *branches, *copies;
} Table;

static const char *block_name(LLVMBasicBlockRef block) {
  return name_of(LLVMBasicBlockAsValue(block));
}

static bool has_stem(LLVMBasicBlockRef block, const char *stems) {
  const char *name = block_name(block);
  for (size_t length; (length = strcspn(stems, " ")); stems += length + !!stems[length])
    if (!strncmp(name, stems, length)) return true;
  return false;
}

// Numba calls the blocks of Python's bytecode B0, B12 and so on.
static bool is_python_block(LLVMBasicBlockRef block) {
  const char *name = block_name(block);
  return name[0] == 'B' && isdigit(name[1]) && !strchr(name, '.');
}

// Whether it only goes on with a statement that an earlier block has begun.
static bool continues_statement(const Table *table, LLVMBasicBlockRef block) {
  if (table->is_numbas) return !is_python_block(block);
  return table->is_clangs && has_stem(block, "cond.end land.end lor.end array");
}

// Compilers add branches of their own, as for destructors and for a division by zero.
static bool is_users_target(const Table *table, LLVMBasicBlockRef block) {
  if (table->is_numbas) return is_python_block(block);
  return !table->is_clangs || has_stem(block, "if. for. while. do. cond. land. lor. sw.");
}

// The branch that is the only way into the block, or null.
static LLVMValueRef only_entrance(LLVMBasicBlockRef block) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
  return use && !LLVMGetNextUse(use) ? LLVMIsATerminatorInst(LLVMGetUser(use)) : nullptr;
}

// Its line is 0 if it is not in the user's source.
static Place place_of(const Table *table, LLVMMetadataRef location) {
  LLVMMetadataRef file = location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : nullptr;
  if (is_library_file(table->unit, file)) return (Place){};
  return (Place){file, LLVMDILocationGetInlinedAt(location), LLVMDILocationGetLine(location),
                 LLVMDILocationGetColumn(location)};
}

static Place whole_line(Place place) {
  place.column = 0;
  return place;
}

// With no condition, it counts all threads.
static const char *add_counter(Table *table, LLVMValueRef before, LLVMValueRef condition) {
  arrput(table->counters, ((Counter){before, condition}));
  return text("%td", arrlen(table->counters) - 1);
}

static size_t add_piece(Table *table, RowKind kind, Place place, LLVMValueRef before) {
  Place copy = {.inlined_at = place.inlined_at};
  unsigned copies = hmlenu(table->copies);
  if (hmgeti(table->copies, copy) < 0) hmput(table->copies, copy, copies);
  Row row = {kind,
             place,
             hmget(table->copies, copy),
             0,
             add_counter(table, before, nullptr),
             LLVMGetInstructionParent(before)};
  arrput(table->rows, row);
  return arrlenu(table->rows) - 1;
}

// Whether the block can add nothing to the line's count. A line such as `x = a ? b : c` then needs
// just one counter.
static bool is_counted_already(Table *table, Place line, LLVMBasicBlockRef block) {
  if (hmgeti(table->lines, line) < 0) return false;
  LLVMValueRef entrance = only_entrance(block);
  Place before = whole_line(place_of(table, entrance ? LLVMInstructionGetDebugLoc(entrance) : 0));
  return continues_statement(table, block) ||
         (entrance && LLVMGetNumSuccessors(entrance) > 1 && !memcmp(&before, &line, sizeof line));
}

static void count_line(Table *table, Place place, LLVMValueRef instruction) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
  PlaceInBlock piece = {whole_line(place), block};
  if (hmgeti(table->pieces, piece) >= 0) {
    Row *row = &table->rows[hmget(table->pieces, piece)];
    if (row->place.column != place.column) row->place.column = 0;
    return;
  }
  if (is_counted_already(table, piece.place, block)) return;
  hmput(table->lines, piece.place, 0);
  // No thread takes two ways out of one branch, so those that share a line add up.
  LLVMValueRef entrance = only_entrance(block);
  PlaceInBlock sibling = {piece.place, entrance ? LLVMGetInstructionParent(entrance) : nullptr};
  size_t index;
  if (entrance && hmgeti(table->siblings, sibling) >= 0) {
    Row *row = &table->rows[index = hmget(table->siblings, sibling)];
    row->counters = text("%s+%s", row->counters, add_counter(table, instruction, nullptr));
  } else {
    index = add_piece(table, ROW_LINE, place, instruction);
    hmput(table->siblings, sibling, index);
  }
  hmput(table->pieces, piece, index);
}

// The jump that ends a loop has the place of the loop's last word, which may be a `break` too.
static void count_jump(Table *table, Place place, LLVMValueRef jump) {
  PlaceInBlock piece = {whole_line(place), LLVMGetInstructionParent(jump)};
  if (hmgeti(table->jumps, place) >= 0) return;
  hmput(table->jumps, place, 0);
  if (hmgeti(table->pieces, piece) < 0 && !is_counted_already(table, piece.place, piece.block))
    add_piece(table, ROW_JUMP, place, jump);
}

// Each way has a condition but one, which gets the threads that are left.
static void count_ways(Table *table, LLVMValueRef branch, const LLVMValueRef *ways, size_t count) {
  // clang gives a branch the place of its statement, and the test that of its own operator.
  LLVMValueRef test =
      LLVMIsACmpInst(LLVMIsABranchInst(branch) ? LLVMGetCondition(branch) : nullptr);
  Place place =
      place_of(table, LLVMInstructionGetDebugLoc(test && table->is_clangs ? test : branch));
  if (!place.line) return;
  unsigned ordinal = hmget(table->branches, place);
  hmput(table->branches, place, ordinal + 1);
  Bytes rest;
  FILE *terms = open_memstream(&rest.data, &rest.size);
  fputs(add_counter(table, branch, nullptr), terms);
  size_t other = 0;
  for (unsigned way = 0; way < count; way++) {
    const char *counter = ways[way] ? add_counter(table, branch, ways[way]) : nullptr;
    if (counter)
      fprintf(terms, "-%s", counter);
    else
      other = arrlenu(table->rows);
    arrput(table->rows, ((Row){ROW_BRANCH, place, ordinal, way, counter, nullptr}));
  }
  fclose(terms);
  table->rows[other].counters = keep(rest.data);
}

// The first way is that of a test that holds. For `if (!x)`, clang tests x and swaps the targets.
static void count_branch(Table *table, LLVMValueRef branch) {
  LLVMBasicBlockRef first = LLVMGetSuccessor(branch, 0), second = LLVMGetSuccessor(branch, 1);
  if (!is_users_target(table, first) || !is_users_target(table, second)) return;
  LLVMValueRef ways[2] = {};
  ways[has_stem(first, "if.else if.end cond.false lor.lhs.false") ||
       has_stem(second, "if.then cond.true land.lhs.true")] = LLVMGetCondition(branch);
  count_ways(table, branch, ways, 2);
}

// Labels with no statement between them are one way. The default comes last.
static void count_switch(Table *table, LLVMValueRef choice) {
  if (!is_users_target(table, LLVMGetSuccessor(choice, 0))) return;
  LLVMBuilderRef builder = table->unit->builder;
  LLVMValueRef *ways = nullptr;
  build_before(table->unit, choice);
  for (unsigned i = 1; i < LLVMGetNumSuccessors(choice); i++) {
    LLVMValueRef test = LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetOperand(choice, 0),
                                      LLVMGetSwitchCaseValue(choice, i), "");
    if (ways && LLVMGetSuccessor(choice, i) == LLVMGetSuccessor(choice, i - 1))
      test = LLVMBuildOr(builder, arrpop(ways), test, "");
    arrput(ways, test);
  }
  arrput(ways, nullptr);
  if (arrlen(ways) > 1) count_ways(table, choice, ways, arrlenu(ways));
  arrfree(ways);
}

static void count_instruction(Table *table, LLVMValueRef instruction) {
  bool is_jump = LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction);
  for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction); location;
       location = LLVMDILocationGetInlinedAt(location)) {
    Place place = place_of(table, location);
    if (place.line) (is_jump ? count_jump : count_line)(table, place, instruction);
  }
  if (LLVMIsABranchInst(instruction) && !is_jump) count_branch(table, instruction);
  if (LLVMIsASwitchInst(instruction)) count_switch(table, instruction);
  // Such as `c ? 1 : 2`, for which clang needs no branch.
  if (table->is_clangs && LLVMIsASelectInst(instruction) &&
      starts_with(name_of(instruction), "cond") &&
      LLVMTypeOf(LLVMGetOperand(instruction, 0)) == LLVMInt1TypeInContext(table->unit->context))
    count_ways(table, instruction, (LLVMValueRef[]){LLVMGetOperand(instruction, 0), nullptr}, 2);
}

// Such as "Grid::at". It has no template arguments, so all instances share it.
static const char *qualified_name(LLVMValueRef scope) {
  LLVMMetadataKind kind = scope ? LLVMGetMetadataKind(LLVMValueAsMetadata(scope)) : 0;
  if (kind == LLVMDILexicalBlockMetadataKind || kind == LLVMDILexicalBlockFileMetadataKind)
    return qualified_name(LLVMGetOperand(scope, SCOPE_PARENT));
  if (kind != LLVMDISubprogramMetadataKind && kind != LLVMDICompositeTypeMetadataKind &&
      kind != LLVMDINamespaceMetadataKind)
    return "";
  const char *outer = qualified_name(LLVMGetOperand(scope, SCOPE_PARENT));
  const char *name = string_operand(scope, SCOPE_NAME);
  // In operator<<, and in Python's f.<locals>.g, the bracket opens no arguments.
  size_t kept = starts_with(name, "operator<") ? strspn(name, "operat<=>") : 0;
  if (ends_with(name, ">")) name = text("%.*s", (int)(kept + strcspn(name + kept, "<")), name);
  if (!*name && kind == LLVMDICompositeTypeMetadataKind) name = LAMBDA_NAME;
  return text("%s%s%s", outer, *outer && *name ? "::" : "", name);
}

// clang makes several functions of one constructor or destructor. Their linkage names differ in one
// digit, and all but one just call another.
static bool only_calls_variant(LLVMValueRef function) {
  const char *own = name_of(function);
  FOR_EACH_INSTRUCTION (call, function) {
    const char *other = callee_name(call);
    size_t same = 0;
    while (own[same] && own[same] == other[same]) same++;
    if (same && strchr("CD", own[same - 1]) && isdigit(own[same]) && isdigit(other[same]) &&
        !strcmp(own + same + 1, other + same + 1) &&
        (calls_special_member(call, 'C') || calls_special_member(call, 'D')))
      return true;
  }
  return false;
}

static LLVMMetadataRef write_table(const Table *table, const char *name) {
  Bytes written;
  FILE *out = open_memstream(&written.data, &written.size);
  fprintf(out, "%td\n", arrlen(table->counters));
  for (const Row *row = table->rows; row < table->rows + arrlen(table->rows); row++) {
    if (row == table->rows || row->place.file != row[-1].place.file)
      fprintf(out, "%c %s\n", ROW_SOURCE, (char *)keep(path_of_file(row->place.file)));
    fprintf(out, "%c %u %u %u %u %s %s\n", row->kind, row->place.line, row->place.column,
            row->ordinal, row->way, row->counters, row->kind == ROW_FUNCTION ? name : "");
  }
  fclose(out);
  LLVMMetadataRef rows = metadata_text(table->unit, written.data);
  free(written.data);
  return LLVMMDNodeInContext2(table->unit->context, &rows, 1);
}

static void build_counters(const Table *table, LLVMMetadataRef node) {
  const Unit *unit = table->unit;
  for (size_t i = 0; i < arrlenu(table->counters); i++) {
    LLVMValueRef operands[] = {LLVMMetadataAsValue(unit->context, node),
                               LLVMConstInt(LLVMInt32TypeInContext(unit->context), i, false),
                               table->counters[i].condition
                                   ?: LLVMConstAllOnes(LLVMInt1TypeInContext(unit->context))};
    build_before(unit, table->counters[i].before);
    build_note(unit, NOTE_COUNT, operands, COUNT_OF(operands));
  }
}

static void count_function(const Unit *unit, LLVMValueRef function, bool is_clangs) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  Table table = {.unit = unit, .is_clangs = is_clangs};
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block && !is_clangs;
       block = LLVMGetNextBasicBlock(block))
    table.is_numbas |= is_python_block(block);
  LLVMValueRef start = first_instruction(function);
  while (LLVMIsAAllocaInst(start)) start = LLVMGetNextInstruction(start);
  Place heading = {.file = LLVMDIScopeGetFile(subprogram),
                   .line = LLVMDISubprogramGetLine(subprogram)};
  add_piece(&table, ROW_FUNCTION, heading, start);
  add_piece(&table, ROW_LINE, heading, start);
  FOR_EACH_INSTRUCTION (instruction, function)
    if (!LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction))
      count_instruction(&table, instruction);
  LLVMMetadataRef node =
      write_table(&table, qualified_name(LLVMMetadataAsValue(unit->context, subprogram)));
  LLVMAddNamedMetadataOperand(unit->module, COVERAGE_TABLES,
                              LLVMMetadataAsValue(unit->context, node));
  build_counters(&table, node);
  arrfree(table.rows);
  arrfree(table.counters);
  hmfree(table.pieces);
  hmfree(table.siblings);
  hmfree(table.lines);
  hmfree(table.jumps);
  hmfree(table.branches);
  hmfree(table.copies);
}

void add_counters(const Unit *unit, bool is_clangs) {
  FOR_EACH_FUNCTION (function, unit->module) {
    if (LLVMIsDeclaration(function) || is_library_function(unit, function) ||
        text_attribute(function, ATTRIBUTE_COUNTED))
      continue;
    add_text_attribute(unit, function, LLVMAttributeFunctionIndex, ATTRIBUTE_COUNTED, "");
    if (!only_calls_variant(function))
      count_function(unit, function, is_clangs && !text_attribute(function, ATTRIBUTE_FOREIGN));
  }
}

void count_only_if(const Unit *unit, LLVMValueRef note, LLVMValueRef condition, bool holds) {
  enum { CONDITION = 2 };
  build_before(unit, note);
  if (!holds) condition = LLVMBuildNot(unit->builder, condition, "");
  LLVMValueRef never = LLVMConstNull(LLVMTypeOf(condition));
  LLVMSetOperand(
      note, CONDITION,
      LLVMBuildSelect(unit->builder, condition, LLVMGetOperand(note, CONDITION), never, ""));
}
