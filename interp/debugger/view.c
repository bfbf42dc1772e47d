// Looks up names and reads memory for a thread.
#include "interp/debugger/view.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/module.h"
#include "interp/exec/access.h"
#include "interp/observe/race/host.h"
#include "interp/observe/trace/fold.h"

#include <inttypes.h>

static const DebugType INDEX_TYPE = {
    TYPE_STRUCTURE, .name = "uint3", .size = sizeof(Dim3), .member_count = 3,
    .members = (DebugMember[]){
        {"x", &UNSIGNED_TYPE, 0, 0}, {"y", &UNSIGNED_TYPE, 32, 0}, {"z", &UNSIGNED_TYPE, 64, 0}}};

static Datum *history; // stb_ds array

static bool read_memory(Environment *environment, uint64_t address, void *to, size_t size) {
  const Thread *thread = &((View *)environment)->thread;
  Object *object = thread_find_object(thread, address);
  if (!object) return complain(environment, "there is no device memory at 0x%" PRIx64, address);
  if (!object_holds(object, address, size) || !object->storage) {
    char *what = object_describe(object);
    complain(environment, "this is %s %s", object->freed ? "in the freed memory of" : "outside",
             what);
    free(what);
    return false;
  }
  if (object->kind == OBJECT_MANAGED || object->kind == OBJECT_PINNED) host_guard_lend(object);
  uint64_t offset = address - object->address;
  if (!object->lanes) return memcpy(to, object->storage + offset, size);
  for (size_t i = 0; i < size; i++)
    ((uint8_t *)to)[i] = *lane_byte(object, thread->lane, offset + i);
  return true;
}

static void name_address(Environment *environment, uint64_t address, FILE *out) {
  const Object *object = thread_find_object(&((View *)environment)->thread, address);
  if (!object || !object->name) return;
  int64_t offset = (int64_t)(address - object->address);
  fprintf(out, offset ? " <%s%+" PRId64 ">" : " <%s>", object->name, offset);
}

static const DebugType *find_type(Environment *environment, const char *name) {
  const Launch *launch = ((View *)environment)->thread.launch;
  return launch ? module_find_type(launch->kernel->module, name) : nullptr;
}

static bool find_global(View *view, const DebugSymbol *symbol, Datum *datum) {
  const Launch *launch = view->thread.launch;
  uint64_t address = module_variable_address(launch->kernel->module, symbol->linkage_name);
  *datum = datum_at(symbol->type, address);
  if (address_window(address) != SHARED_WINDOW) return true;
  const Block *block = view->thread.gang ? view->thread.gang->block : nullptr;
  for (size_t i = 0; block && i < arrlenu(block->shared); i++) {
    const Object *object = &block->shared[i];
    if (!is_shared_in_slot(object, (uint32_t)shared_slot_at(address))) continue;
    datum->address = object->address;
    if (symbol->type->kind == TYPE_ARRAY && !symbol->type->count && symbol->type->inner->size)
      datum->type = array_of(symbol->type->inner, object->size / symbol->type->inner->size);
    return true;
  }
  return complain(&view->environment, "%s is not in this block's shared memory", symbol->name);
}

// A thread copies its kernel's parameters as it starts.
static bool awaits_parameter(const View *view, const DebugSymbol *symbol) {
  return symbol->parameter && view->thread.state == THREAD_UNSTARTED &&
         symbol->parameter <= arrlenu(view->thread.launch->kernel->parameters);
}

bool view_symbol(View *view, const DebugSymbol *symbol, Datum *datum) {
  const Launch *launch = view->thread.launch;
  if (symbol->home == HOME_GLOBAL) return find_global(view, symbol, datum);
  if (symbol->home == HOME_CONSTANT) {
    *datum = (Datum){symbol->type, .bits = symbol->number};
  } else if (symbol->home == HOME_LAUNCH || awaits_parameter(view, symbol)) {
    // Numba splits an array into several parameters, so its numbers are not the launch's.
    if (symbol->home != HOME_LAUNCH && launch->kernel->is_numbas)
      return complain(&view->environment, "the thread has not started");
    *datum = datum_at(symbol->type,
                      PARAMETER_WINDOW + launch->kernel->parameters[symbol->parameter - 1].offset);
  } else {
    *datum = datum_at(symbol->type, view->call.frame->locals[symbol->number].address);
    if (symbol->home == HOME_INDIRECT &&
        !read_memory(&view->environment, datum->address, &datum->address, sizeof datum->address))
      return false;
  }
  return follow_reference(&view->environment, datum);
}

// A variable is in scope from the line that declares it.
static bool is_declared_in(const View *view, const DebugSymbol *symbol, const DebugScope *scope) {
  if (symbol->home == HOME_LAUNCH) return !scope->parent && !scope->depth;
  if (symbol->scope ? symbol->scope != scope : symbol->scope_node != scope->node) return false;
  return symbol->parameter || symbol->line <= view->call.location.line;
}

// Visits the symbols of each scope outwards, until `visit` returns true, and returns that one.
static const DebugSymbol *visit_scopes(const View *view,
                                       bool (*visit)(const DebugSymbol *symbol, void *context),
                                       void *context) {
  for (const DebugScope *scope = view->call.scope; scope; scope = scope->parent) {
    const DebugSymbol *lists[] = {view->call.frame->function->symbols,
                                  module_globals(view->thread.launch->kernel->module)};
    for (size_t k = 0; k < COUNT_OF(lists); k++)
      for (const DebugSymbol *symbol = lists[k]; symbol < lists[k] + arrlen(lists[k]); symbol++)
        if (is_declared_in(view, symbol, scope) && visit(symbol, context)) return symbol;
  }
  return nullptr;
}

static bool has_name(const DebugSymbol *symbol, void *name) { return !strcmp(symbol->name, name); }

const DebugSymbol *view_find_local(const View *view, const char *name) {
  return visit_scopes(view, has_name, (void *)name);
}

static bool add_to_list(const DebugSymbol *symbol, void *list) {
  arrput(*(const DebugSymbol ***)list, symbol);
  return false;
}

const DebugSymbol **view_list_symbols(const View *view, bool parameters) {
  const DebugSymbol **symbols = nullptr;
  visit_scopes(view, add_to_list, (void *)&symbols);
  for (size_t i = arrlenu(symbols); i--;)
    if (!*symbols[i]->name || symbols[i]->home == HOME_CONSTANT ||
        !symbols[i]->parameter == parameters)
      arrdel(symbols, i);
  return symbols;
}

// Within a lambda, `this` is its closure, which may in turn have captured a `this`.
static bool find_in_this(View *view, const char *name, Datum *datum) {
  const DebugSymbol *symbol = view_find_local(view, "this");
  Datum pointer;
  bool has_this = symbol && view_symbol(view, symbol, &pointer);
  for (uint64_t address; has_this && datum_bits(&view->environment, pointer, &address);) {
    Datum object = datum_at(pointer.type->inner, address);
    if (datum_find_member(object, name, datum)) return true;
    has_this = datum_find_member(object, "this", &pointer) && pointer.type->kind == TYPE_POINTER;
  }
  return false;
}

// Its namespaces may be left out.
static const DebugSymbol *find_outside_functions(const View *view, const char *name) {
  const DebugSymbol *globals = module_globals(view->thread.launch->kernel->module),
                    *found = nullptr;
  for (const DebugSymbol *symbol = globals; symbol < globals + arrlen(globals); symbol++) {
    if (symbol->scope_node || !ends_with(symbol->name, name)) continue;
    size_t extra = strlen(symbol->name) - strlen(name);
    if (!extra) return symbol;
    if (symbol->name[extra - 1] == ':') found = symbol;
  }
  return found;
}

static bool find_builtin(View *view, const char *name, Datum *datum) {
  const Launch *launch = view->thread.launch;
  const Dim3 *index = !strcmp(name, "blockIdx")    ? &view->block_index
                      : !strcmp(name, "blockDim")  ? &launch->block
                      : !strcmp(name, "gridDim")   ? &launch->grid
                      : !strcmp(name, "threadIdx") ? &view->thread_index
                                                   : nullptr;
  *datum = index ? (Datum){&INDEX_TYPE, .bytes = (const uint8_t *)index}
                 : (Datum){&INT_TYPE, .bits = WARP_SIZE};
  return index || !strcmp(name, "warpSize");
}

static bool find_in_history(Environment *environment, const char *name, Datum *datum) {
  char *end;
  size_t number = name[1] ? strtoull(name + 1, &end, 10) : arrlenu(history);
  if ((name[1] && *end) || !number || number > arrlenu(history))
    return complain(environment, "no value has been printed as %s", name);
  *datum = history[number - 1];
  return true;
}

static bool look_up(Environment *environment, const char *name, Datum *datum) {
  View *view = (View *)environment;
  if (*name == '$') return find_in_history(environment, name, datum);
  if (!view->thread.launch)
    return complain(environment, "no kernel is stopped, so there is no %s", name);
  if (find_builtin(view, name, datum)) return true;
  const DebugSymbol *symbol = view_find_local(view, name);
  if (!symbol && find_in_this(view, name, datum)) return true;
  if (!symbol) symbol = find_outside_functions(view, name);
  if (symbol) return view_symbol(view, symbol, datum);
  if (module_find_enumerator(view->thread.launch->kernel->module, name, &datum->type, &datum->bits))
    return true;
  const char *lack = view_lack(view);
  return complain(environment, "no variable %s is in scope%s%s", name, lack ? ": " : "",
                  lack ?: "");
}

const char *view_lack(const View *view) {
  if (!view->thread.frame) return "the thread is not running";
  if (!view->call.scope) return "the thread is in a library's code";
  if (view->call.frame->function->has_variables) return nullptr;
  if (view->thread.launch->kernel->is_numbas || view->thread.launch->kernel->is_tritons)
    return "of Python's kernels, only those of numba-cuda have variables to show";
  return "this code has no variables; compile it again, with --debugger in CUSIM_OPTIONS";
}

void view_open(View *view, Thread thread, unsigned level) {
  view->environment.look_up = look_up;
  view->environment.read = read_memory;
  view->environment.find_type = find_type;
  view->environment.name_address = name_address;
  view->thread = thread;
  if (!thread_call(&thread, level, &view->call)) view->call = (Call){};
  if (!thread.launch) return;
  view->thread_index = thread_position(thread.launch, thread.id);
  view->block_index = block_position(thread.launch, thread.id);
}

static Expression *parse(View *view, const char *text) {
  char *error;
  Expression *expression = expression_parse(text, &error);
  if (error) complain(&view->environment, "%s", error);
  free(error);
  return expression;
}

// The first byte must be there. An array that runs past its memory is shown as far as that goes.
bool view_evaluate(View *view, const char *text, Datum *datum) {
  Expression *expression = parse(view, text);
  uint8_t first;
  bool has_value = expression && evaluate(&view->environment, expression, datum) &&
                   (!datum->has_address || !datum->type->size ||
                    read_memory(&view->environment, datum->address, &first, 1));
  expression_free(expression);
  return has_value;
}

size_t history_add(View *view, Datum datum) {
  enum { MOST_KEPT_BYTES = 1 << 16 }; // of a larger value, the address is kept
  uint8_t *copy =
      datum.type->size <= MOST_KEPT_BYTES ? allocate_zeroed(datum.type->size + 1, 1) : nullptr;
  if (copy && datum_read(&view->environment, datum, copy))
    datum = (Datum){datum.type, .bytes = copy};
  else
    free(copy);
  arrput(history, datum);
  return arrlenu(history);
}

char *view_text(View *view, Datum datum, Style style) {
  Bytes text;
  FILE *out = require_memory(open_memstream(&text.data, &text.size));
  show_datum(&view->environment, datum, style, out);
  fclose(out);
  return text.data;
}

static NamedAddress name_pointer(const View *view, const DebugType *type, uint64_t address) {
  const Object *object = thread_find_object(&view->thread, address);
  if (!object) return (NamedAddress){};
  PlaceNames names = {};
  NamedAddress place =
      place_in_object(&names, view->thread.launch, object, (int64_t)(address - object->address));
  hmfree(names.numbers);
  place.element_size = type->inner->size;
  return place;
}

static bool add_lane(View *view, const Expression *expression, unsigned lane, Column *column) {
  Datum datum;
  if (!evaluate(&view->environment, expression, &datum) ||
      !datum_bits(&view->environment, datum, &column->bits[lane]))
    return false;
  const DebugType *type = datum.type;
  column->type =
      type->kind == TYPE_INTEGER && type->number != VALUE_BOOL ? VALUE_INT64 : type->number;
  if (type->kind == TYPE_POINTER)
    column->places[lane] = name_pointer(view, type, column->bits[lane]);
  column->lanes |= 1U << lane;
  return true;
}

bool view_open_in_call(View *view, Thread thread, Call call) {
  for (unsigned level = 0; view_open(view, thread, level), view->call.scope; level++)
    if (view->call.frame == call.frame && view->call.scope->body == call.scope->body) return true;
  return false;
}

char *view_text_for_warp(View *view, const Scene *scene, const char *text) {
  Expression *expression = parse(view, text);
  Column column = {};
  ThreadId id = view->thread.id;
  bool has_value = expression && add_lane(view, expression, id.thread % WARP_SIZE, &column);
  unsigned first = id.thread - id.thread % WARP_SIZE;
  for (unsigned lane = 0; has_value && view->call.scope && lane < WARP_SIZE; lane++) {
    View other;
    id.thread = first + lane;
    if (id.thread < dim3_volume(scene->launch->block) &&
        view_open_in_call(&other, find_thread(scene, id), view->call))
      add_lane(&other, expression, lane, &column);
  }
  expression_free(expression);
  if (!has_value) return nullptr;
  Sink sink = {};
  fold_column(&sink, &column, column.lanes);
  sink_write(&sink, column.lanes & (column.lanes - 1) ? "  in lanes " : "  in lane ");
  fold_lanes(&sink, column.lanes);
  char *folded = copy_string(sink.pending, arrlenu(sink.pending));
  arrfree(sink.pending);
  return folded;
}
