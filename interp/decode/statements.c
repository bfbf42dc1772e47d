// Under DECODE_STATEMENTS, turns the frontend's notes for the debugger into probes, and lists the
// function's variables. Code that has no such notes gets a probe wherever its line changes.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { SUBPROGRAM_TEMPLATE = 9, TEMPLATE_NAME = 0, TEMPLATE_TYPE = 1, TEMPLATE_VALUE = 2 };
enum { MOST_RESULT_BYTES = 256 };

// Finds where the statements of one function begin.
typedef struct Scanner {
  bool has_notes;
  const Site *last; // where the latest statement began
} Scanner;

typedef struct VariableKey {
  LLVMValueRef variable;
  const DebugScope *scope;
} VariableKey;

// Arrays and maps are stb_ds's.
typedef struct Statements {
  Scanner scanner;
  DebugSymbol *symbols;
  struct {
    LLVMValueRef key;
    uint32_t value;
  } *local_numbers; // of each alloca
  struct {
    VariableKey key;
    size_t value;
  } *symbol_numbers; // an unrolled loop repeats its notes
  struct {
    const DebugScope *key;
  } *bodies;               // whose template arguments are listed
  ptrdiff_t result_number; // of the local variable for what calls return; -1 until there is one
} Statements;

static Scanner begin_scan(LLVMValueRef function) {
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
      if (starts_with(note_tag(i), NOTE_STATEMENT)) return (Scanner){.has_notes = true};
  return (Scanner){};
}

// False if no statement begins at the instruction.
static bool scan(Scanner *scanner, Module *module, LLVMValueRef instruction, Statement *statement) {
  Site *site = site_of(module, instruction);
  if (!scope_of_site(module, site) || !site->has_user_location) return false;
  *statement = (Statement){.site = site};
  if (scanner->has_notes) {
    statement->is_first = !strcmp(note_tag(instruction), NOTE_FIRST_STATEMENT);
    return starts_with(note_tag(instruction), NOTE_STATEMENT);
  }
  if (LLVMIsAPHINode(instruction) || LLVMIsAAllocaInst(instruction)) return false;
  const Site *last = scanner->last;
  if (last && last->location.line == site->location.line && last->scope->body == site->scope->body)
    return false;
  statement->is_first = !last || site->scope->depth > last->scope->depth;
  scanner->last = site;
  return true;
}

Statement *module_list_statements(Module *module) {
  Statement *statements = nullptr, statement;
  pthread_mutex_lock(&module->lock);
  for (size_t k = 0; k < arrlenu(module->definitions); k++) {
    LLVMValueRef function = module->definitions[k].function;
    Scanner scanner = begin_scan(function);
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
      for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
        if (scan(&scanner, module, i, &statement)) arrput(statements, statement);
  }
  pthread_mutex_unlock(&module->lock);
  return statements;
}

static void emit(Decoder *decoder, Statement statement, const Value *inputs, size_t count) {
  draft_probe(decoder->draft, OBSERVER_DEBUGGER,
              module_copy(decoder->module, &statement, sizeof statement), inputs, count);
}

static void emit_assignment(Decoder *decoder, Statement statement, Value address,
                            LLVMValueRef value) {
  const Leaf *leaves = type_leaves(decoder->module, LLVMTypeOf(value));
  Parts parts = parts_of(decoder, value);
  AssignedPart *places = module_allocate(decoder->module, (parts.count + 1) * sizeof *places);
  Value *inputs = nullptr;
  arrput(inputs, address);
  for (size_t i = 0; i < parts.count; i++) {
    bool is_pointer = leaves[i].type == VALUE_POINTER && leaves[i].bits == 64;
    places[i] = (AssignedPart){(uint32_t)leaves[i].offset, (leaves[i].bits + 7) / 8};
    arrput(inputs, is_pointer ? draft_to_generic(decoder->draft, parts.values[i], leaves[i].space)
                              : parts.values[i]);
  }
  statement.parts = places;
  emit(decoder, statement, inputs, arrlenu(inputs));
  arrfree(inputs);
}

static uint32_t add_hidden_local(Decoder *decoder, uint64_t size) {
  new_local(decoder, (Variable){.name = "(debugger)", .size = size, .alignment = 1});
  return (uint32_t)arrlen(decoder->draft->locals) - 1;
}

static Value local_address(Draft *draft, uint64_t number) {
  Value address = draft_register(draft, CLASS_64);
  draft_emit(draft, OP_local_address, &address, 1, nullptr, 0)->immediate = number;
  return address;
}

static void decode_variable(Decoder *decoder, LLVMValueRef note, const Site *site) {
  Statements *statements = decoder->statements;
  LLVMValueRef address = LLVMGetOperand(note, 0);
  VariableKey key = {LLVMGetOperand(note, 1), site->scope};
  if (hmgeti(statements->symbol_numbers, key) < 0) {
    DebugSymbol symbol = read_symbol(decoder->module, key.variable);
    symbol.scope = site->scope;
    if (symbol.type->kind == TYPE_INTEGER) symbol.formula = formula_of_variable(decoder, address);
    bool is_local = hmgeti(statements->local_numbers, address) >= 0;
    symbol.home = is_local ? HOME_LOCAL : HOME_INDIRECT;
    symbol.number = is_local ? hmget(statements->local_numbers, address)
                             : add_hidden_local(decoder, sizeof(uint64_t));
    hmput(statements->symbol_numbers, key, arrlenu(statements->symbols));
    arrput(statements->symbols, symbol);
  }
  const DebugSymbol *symbol = &statements->symbols[hmget(statements->symbol_numbers, key)];
  if (symbol->home == HOME_INDIRECT)
    emit_assignment(decoder, (Statement){STATEMENT_ASSIGNS, .site = site},
                    local_address(decoder->draft, symbol->number), address);
}

static void decode_return(Decoder *decoder, LLVMValueRef note, const Site *site) {
  Statements *statements = decoder->statements;
  Statement statement = {STATEMENT_RETURNED, .site = site};
  DebugSymbol result = LLVMGetNumOperands(note) > 1
                           ? read_result_symbol(decoder->module, LLVMGetOperand(note, 1))
                           : (DebugSymbol){};
  if (!result.type || result.type->size > MOST_RESULT_BYTES)
    return emit(decoder, statement, nullptr, 0);
  // Each frame has room for the largest so far, so that deep recursion stays small.
  if (statements->result_number < 0 ||
      decoder->draft->locals[statements->result_number].size < result.type->size)
    statements->result_number = add_hidden_local(decoder, result.type->size);
  result.number = (uint64_t)statements->result_number;
  statement.result = module_copy(decoder->module, &result, sizeof result);
  emit_assignment(decoder, statement, local_address(decoder->draft, result.number),
                  LLVMGetOperand(note, 0));
}

static void list_template_arguments(Decoder *decoder, const DebugScope *body) {
  Statements *statements = decoder->statements;
  if (hmgeti(statements->bodies, body) >= 0) return;
  hmputs(statements->bodies, (typeof(*statements->bodies)){body});
  LLVMValueRef arguments = node_operand((LLVMValueRef)body->node, SUBPROGRAM_TEMPLATE), argument;
  for (unsigned i = 0; (argument = node_operand(arguments, i)); i++) {
    const DebugType *type = read_debug_type(decoder->module, node_operand(argument, TEMPLATE_TYPE));
    LLVMValueRef value = node_operand(argument, TEMPLATE_VALUE);
    const char *name = node_string(argument, TEMPLATE_NAME);
    if (name && value && LLVMIsAConstantInt(value) && type->size <= sizeof(uint64_t))
      arrput(statements->symbols,
             ((DebugSymbol){name, .type = type, .scope = body, .home = HOME_CONSTANT,
                            .number = LLVMConstIntGetZExtValue(value)}));
  }
}

void probe_statement(Decoder *decoder, LLVMValueRef instruction) {
  Statements *statements = decoder->statements;
  if (!statements) return;
  // One of fixed size is about to become the next local variable.
  if (LLVMIsAAllocaInst(instruction) && !alloca_is_dynamic(instruction))
    hmput(statements->local_numbers, instruction, (uint32_t)arrlen(decoder->draft->locals));
  Statement statement;
  if (scan(&statements->scanner, decoder->module, instruction, &statement)) {
    list_template_arguments(decoder, statement.site->scope->body);
    emit(decoder, statement, nullptr, 0);
  }
  const char *tag = note_tag(instruction);
  const Site *site = site_of(decoder->module, instruction);
  if (!strcmp(tag, NOTE_VARIABLE) && site->scope) decode_variable(decoder, instruction, site);
  if (!strcmp(tag, NOTE_RETURNED) && site->scope) decode_return(decoder, instruction, site);
  if (!strcmp(tag, NOTE_ASSIGNMENT))
    emit_assignment(decoder, (Statement){STATEMENT_ASSIGNS, .site = site},
                    generic_pointer(decoder, LLVMGetOperand(instruction, 0)),
                    LLVMGetOperand(instruction, 1));
}

// Numba splits an array into several, which all have its name.
static bool is_whole_parameter(const Kernel *kernel, unsigned index) {
  const Parameter *parameter = &kernel->parameters[index];
  return parameter->name && parameter->type != VALUE_BYTES &&
         (!index || parameter[-1].name != parameter->name) &&
         (index + 1 == arrlenu(kernel->parameters) || parameter[1].name != parameter->name);
}

// With no notes, a kernel's parameters are still known by their names and LLVM's types.
static void list_plain_parameters(Decoder *decoder) {
  const Kernel *kernel = decoder->definition->kernel;
  for (unsigned i = 0; kernel && i < arrlenu(kernel->parameters); i++) {
    if (!is_whole_parameter(kernel, i)) continue;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(decoder->definition->function, i));
    arrput(
        decoder->statements->symbols,
        ((DebugSymbol){kernel->parameters[i].name, .type = guess_debug_type(decoder->module, type),
                       .parameter = i + 1, .home = HOME_LAUNCH}));
  }
}

void begin_statements(Decoder *decoder) {
  if (!(decoder->mode & DECODE_STATEMENTS)) return;
  decoder->statements = allocate_zeroed(1, sizeof *decoder->statements);
  decoder->statements->scanner = begin_scan(decoder->definition->function);
  decoder->statements->result_number = -1;
}

void end_statements(Decoder *decoder, Function *function) {
  Statements *statements = decoder->statements;
  if (!statements) return;
  if (!hmlen(statements->symbol_numbers)) list_plain_parameters(decoder);
  function->symbols = statements->symbols;
  const Kernel *kernel = decoder->definition->kernel;
  bool is_pythons = kernel && (kernel->is_numbas || kernel->is_tritons);
  function->has_variables =
      is_pythons ? hmlen(statements->symbol_numbers) : statements->scanner.has_notes;
  hmfree(statements->local_numbers);
  hmfree(statements->symbol_numbers);
  hmfree(statements->bodies);
  free(statements);
}
