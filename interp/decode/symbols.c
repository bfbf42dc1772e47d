// Reads scopes and variables from the debug information, for the debugger.
#include "interp/base/attributes.h"
#include "interp/base/text.h"
#include "interp/decode/loaded.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { SCOPE_PARENT = 1, SCOPE_NAME = 2, SUBPROGRAM_TYPE = 4, SUBROUTINE_TYPES = 5 };
enum { VARIABLE_SCOPE, VARIABLE_NAME, VARIABLE_TYPE = 3 };
enum { GLOBAL_VARIABLE, GLOBAL_EXPRESSION, UNIT_GLOBALS = 6 };

static bool is_kind(LLVMValueRef node, LLVMMetadataKind kind) {
  return node && LLVMGetMetadataKind(LLVMValueAsMetadata(node)) == kind;
}

// With the namespaces and classes that it is in.
static const char *qualified_name(const char *name, LLVMValueRef scope) {
  for (; is_kind(scope, LLVMDINamespaceMetadataKind) ||
         is_kind(scope, LLVMDICompositeTypeMetadataKind);
       scope = node_operand(scope, SCOPE_PARENT)) {
    const char *outer = node_string(scope, SCOPE_NAME);
    char *longer = outer ? format_string("%s::%s", outer, name) : nullptr;
    if (longer) name = intern_string(longer);
    free(longer);
  }
  return name;
}

static const DebugScope *scope_at(Module *module, LLVMValueRef node, LLVMMetadataRef inlined_at) {
  while (is_kind(node, LLVMDILexicalBlockFileMetadataKind)) node = node_operand(node, SCOPE_PARENT);
  ScopeKey key = {node, inlined_at};
  DebugScope *scope = hmget(module->scopes, key);
  if (scope) return scope;
  scope = module_allocate(module, sizeof *scope);
  if (is_kind(node, LLVMDISubprogramMetadataKind)) {
    Site *call = inlined_at ? site_at(module, inlined_at) : nullptr;
    const DebugScope *caller = call ? scope_of_site(module, call) : nullptr;
    *scope = (DebugScope){.body = scope,
                          .call = caller ? call : nullptr,
                          .depth = caller ? caller->depth + 1 : 0,
                          .line = LLVMDISubprogramGetLine(LLVMValueAsMetadata(node)),
                          .function = qualified_name(node_string(node, SCOPE_NAME) ?: "?",
                                                     node_operand(node, SCOPE_PARENT))};
  } else {
    const DebugScope *parent = scope_at(module, node_operand(node, SCOPE_PARENT), inlined_at);
    *scope = *parent;
    scope->parent = parent;
  }
  scope->node = node;
  hmput(module->scopes, key, scope);
  return scope;
}

// Code of a library's counts as part of the user's line that it is inlined into.
const DebugScope *scope_of_site(Module *module, Site *site) {
  if (site->scope || !site->place) return site->scope;
  if (site->in_library)
    return site->scope =
               site->inlined_at ? scope_of_site(module, (Site *)site->inlined_at) : nullptr;
  LLVMValueRef node = LLVMMetadataAsValue(module->context, LLVMDILocationGetScope(site->place));
  return site->scope = scope_at(module, node, LLVMDILocationGetInlinedAt(site->place));
}

DebugSymbol read_symbol(Module *module, LLVMValueRef variable) {
  DebugSymbol symbol = {.name = node_string(variable, VARIABLE_NAME) ?: "",
                        .type = read_debug_type(module, node_operand(variable, VARIABLE_TYPE)),
                        .line = LLVMDIVariableGetLine(LLVMValueAsMetadata(variable))};
  if (ends_with(symbol.name, STORAGE_SUFFIX) && symbol.type->kind == TYPE_ARRAY) {
    symbol.name = intern_counted(symbol.name, strlen(symbol.name) - strlen(STORAGE_SUFFIX));
    symbol.type = symbol.type->inner;
  }
  LLVMValueRef scope = node_operand(variable, VARIABLE_SCOPE);
  if (is_kind(scope, LLVMDISubprogramMetadataKind) ||
      is_kind(scope, LLVMDILexicalBlockMetadataKind))
    symbol.scope_node = scope;
  else
    symbol.name = qualified_name(symbol.name, scope);
  uint64_t parameter = 0;
  read_printed_number(variable, ", arg: ", &parameter);
  symbol.parameter = (unsigned)parameter;
  return symbol;
}

DebugSymbol read_result_symbol(Module *module, LLVMValueRef subprogram) {
  LLVMValueRef types = node_operand(node_operand(subprogram, SUBPROGRAM_TYPE), SUBROUTINE_TYPES);
  return (DebugSymbol){.type = read_debug_type(module, node_operand(types, 0))};
}

static void add_variable(Module *module, LLVMValueRef global) {
  LLVMValueRef variable = node_operand(attached_node(module, global, "dbg"), GLOBAL_VARIABLE);
  DebugSymbol symbol = variable ? read_symbol(module, variable) : (DebugSymbol){};
  symbol.home = HOME_GLOBAL;
  symbol.linkage_name = intern_string(value_name(global));
  // An extern __shared__ array has no debug information, nor has code that is plainly prepared.
  if (!variable && (attached_node(module, global, "cusim.variable") ||
                    LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_SHARED)) {
    symbol.name = place_variable(module, global).variable.name;
    symbol.type = guess_debug_type(module, LLVMGlobalGetValueType(global));
  }
  if (symbol.name && *symbol.name) arrput(module->globals, symbol);
}

static void add_constants(Module *module, LLVMValueRef unit) {
  LLVMValueRef globals = node_operand(unit, UNIT_GLOBALS);
  for (int i = 0; globals && i < LLVMGetNumOperands(globals); i++) {
    LLVMValueRef global = LLVMGetOperand(globals, i);
    LLVMValueRef expression = node_operand(global, GLOBAL_EXPRESSION);
    uint64_t bits, unused;
    if (!read_printed_number(expression, "DW_OP_constu, ", &bits) ||
        !read_printed_number(expression, "DW_OP_stack_value", &unused))
      continue;
    DebugSymbol symbol = read_symbol(module, node_operand(global, GLOBAL_VARIABLE));
    symbol.home = HOME_CONSTANT;
    symbol.number = bits;
    arrput(module->globals, symbol);
  }
}

static void list_globals(Module *module) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(module->ir); global;
       global = LLVMGetNextGlobal(global))
    add_variable(module, global);
  unsigned count = LLVMGetNamedMetadataNumOperands(module->ir, "llvm.dbg.cu");
  LLVMValueRef *units = allocate_zeroed(count, sizeof *units);
  LLVMGetNamedMetadataOperands(module->ir, "llvm.dbg.cu", units);
  for (unsigned i = 0; i < count; i++) add_constants(module, units[i]);
  free(units);
  // So that an empty list is not made again.
  arrsetcap(module->globals, 1);
}

const DebugSymbol *module_globals(Module *module) {
  pthread_mutex_lock(&module->lock);
  if (!module->globals) list_globals(module);
  pthread_mutex_unlock(&module->lock);
  return module->globals;
}
