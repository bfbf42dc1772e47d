// Shows an editor the threads, their calls, and their variables as a tree.
#include "interp/debugger/front/dap.h"

#include "interp/base/containers.h"
#include "interp/report/json_text.h"
#include "interp/report/memory_source.h"

#include <inttypes.h>
#include <sys/param.h>

// An array that is longer is sent in the parts that the editor asks for, or else cut short.
enum { MOST_CHILDREN = 1024 };

typedef enum HandleKind { HANDLE_CALL, HANDLE_POSITION, HANDLE_VALUE } HandleKind;

// What a number stands for. That of a frame is also that of its local variables.
typedef struct Handle {
  HandleKind kind;
  View *view; // a call's handle owns it
  unsigned level;
  Datum datum;
  char *expression; // that gives the value
} Handle;

static Handle *handles;         // stb_ds array
static SourceLocation *sources; // likewise: those that are in no file

static json_int_t add_handle(Handle handle) {
  arrput(handles, handle);
  return arrlen(handles);
}

// Its view is null if there is none.
static Handle find_handle(const json_t *arguments, const char *key) {
  json_int_t number = dap_number(arguments, key);
  return number >= 1 && number <= arrlen(handles) ? handles[number - 1] : (Handle){};
}

void dap_forget_values(void) {
  for (size_t i = 0; i < arrlenu(handles); i++) {
    if (handles[i].kind == HANDLE_CALL) free(handles[i].view);
    free(handles[i].expression);
  }
  arrfree(handles);
}

static json_int_t add_call(Thread thread, unsigned level) {
  View *view = allocate_zeroed(1, sizeof *view);
  view_open(view, thread, level);
  return add_handle((Handle){HANDLE_CALL, view, .level = level});
}

// Without a frame, it is the selected call of the thread in focus.
static Handle find_call(const json_t *arguments) {
  if (dap_number(arguments, "frameId")) return find_handle(arguments, "frameId");
  add_call(session_thread(session.focus), session.level);
  return arrlast(handles);
}

char *dap_threads(const json_t *, json_t *body) {
  json_t *threads = json_array();
  Thread thread;
  for (json_int_t number = 1; !session.is_running && dap_find_thread(number, &thread); number++) {
    if (!thread.frame && !same_thread(thread.id, session.focus)) continue;
    json_t *name = json_sprintf("block " DIM3_FORMAT ", thread " DIM3_FORMAT " %s",
                                DIM3_FIELDS(block_position(thread.launch, thread.id)),
                                DIM3_FIELDS(thread_position(thread.launch, thread.id)),
                                thread_state_text(thread.state));
    json_array_append_new(threads, json_pack("{sI so}", "id", number, "name", name));
  }
  // An editor needs one to pause.
  if (!json_array_size(threads))
    json_array_append_new(threads, json_pack("{si ss}", "id", 1, "name", "the device"));
  json_object_set_new(body, "threads", threads);
  return nullptr;
}

static json_t *describe_source(SourceLocation location) {
  json_t *source = json_pack("{so}", "name", text_json(basename(location.file)));
  if (!source_is_in_memory(location)) {
    char *path = source_path(location), *real = realpath(path, nullptr);
    json_object_set_new(source, "path", text_json(real ?: path));
    free(real);
    free(path);
    return source;
  }
  size_t i = 0;
  while (i < arrlenu(sources) &&
         (sources[i].file != location.file || sources[i].directory != location.directory))
    i++;
  if (i == arrlenu(sources)) arrput(sources, location);
  json_object_set_new(source, "sourceReference", json_integer((json_int_t)i + 1));
  return source;
}

char *dap_source(const json_t *arguments, json_t *body) {
  json_int_t number = dap_number(arguments, "sourceReference");
  if (number < 1 || number > arrlen(sources)) return format_string("there is no such source");
  json_object_set_new(body, "content", text_json(memory_source_text(sources[number - 1]) ?: ""));
  return nullptr;
}

char *dap_stack_trace(const json_t *arguments, json_t *body) {
  Thread thread;
  if (!dap_find_thread(dap_number(arguments, "threadId"), &thread))
    return format_string("there is no such thread");
  json_int_t first = dap_number(arguments, "startFrame"),
             most = dap_number(arguments, "levels") ?: INT32_MAX;
  json_t *frames = json_array();
  unsigned level = 0;
  for (Call call; thread_call(&thread, level, &call); level++)
    if (level >= first && (json_int_t)json_array_size(frames) < most)
      json_array_append_new(frames, json_pack("{sI so so si si}", "id", add_call(thread, level),
                                              "name", text_json(call.scope->function), "source",
                                              describe_source(call.location), "line",
                                              call.location.line, "column", 1));
  json_object_update_new(body, json_pack("{so si}", "stackFrames", frames, "totalFrames", level));
  return nullptr;
}

char *dap_scopes(const json_t *arguments, json_t *body) {
  Handle call = find_handle(arguments, "frameId");
  if (!call.view || call.kind != HANDLE_CALL) return format_string("there is no such frame");
  json_object_set_new(
      body, "scopes",
      json_pack("[{ss ss sI sb} {ss sI sb}]", "name", "Locals", "presentationHint", "locals",
                "variablesReference", dap_number(arguments, "frameId"), "expensive", false, "name",
                "Position", "variablesReference",
                add_handle((Handle){HANDLE_POSITION, call.view, .level = call.level}), "expensive",
                false));
  return nullptr;
}

// Takes over the expression. `key` is that of the text, which differs between responses.
static json_t *describe_value(Handle parent, Datum datum, char *expression, const char *key) {
  View *view = parent.view;
  follow_reference(&view->environment, &datum);
  const DebugType *type = datum.type;
  Bytes name;
  FILE *out = require_memory(open_memstream(&name.data, &name.size));
  show_type(type, out);
  fclose(out);
  char *text = view_text(view, datum, (Style){});
  json_t *value = json_pack("{so so so}", key, text_json(text), "type", text_json(name.data),
                            "evaluateName", text_json(expression));
  free(text);
  free(name.data);
  bool has_children = type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCTURE ||
                      (type->kind == TYPE_POINTER && type->inner->kind != TYPE_VOID);
  json_int_t number =
      has_children ? add_handle((Handle){HANDLE_VALUE, view, parent.level, datum, expression}) : 0;
  if (!has_children) free(expression);
  json_object_set_new(value, "variablesReference", json_integer(number));
  if (type->kind == TYPE_ARRAY)
    json_object_set_new(value, "indexedVariables", json_integer((json_int_t)type->count));
  return value;
}

// Of the child with this name. The caller frees it.
static char *child_expression(Handle parent, const char *name) {
  if (parent.kind != HANDLE_VALUE) return format_string("%s", name);
  if (*name == '*') return format_string("*(%s)", parent.expression);
  return format_string(strpbrk(parent.expression, "*@&(+-?") ? "(%s)%s%s" : "%s%s%s",
                       parent.expression, *name == '[' ? "" : ".", name);
}

static void add_child(json_t *children, Handle parent, const char *name, Datum datum) {
  json_t *child = describe_value(parent, datum, child_expression(parent, name), "value");
  json_object_set_new(child, "name", text_json(name));
  json_array_append_new(children, child);
}

static void add_variables(json_t *children, Handle call) {
  for (int parameters = 1; call.view->call.scope && parameters >= 0; parameters--) {
    const DebugSymbol **symbols = view_list_symbols(call.view, parameters);
    Datum datum;
    for (size_t i = 0; i < arrlenu(symbols); i++)
      if (view_symbol(call.view, symbols[i], &datum))
        add_child(children, call, symbols[i]->name, datum);
    arrfree(symbols);
  }
  if (view_lack(call.view))
    json_array_append_new(children, json_pack("{ss ss si}", "name", "(note)", "value",
                                              view_lack(call.view), "variablesReference", 0));
}

static void add_position(json_t *children, Handle position) {
  static const char *const NAMES[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
  Datum datum;
  for (size_t i = 0; i < COUNT_OF(NAMES); i++)
    if (view_evaluate(position.view, NAMES[i], &datum))
      add_child(children, position, NAMES[i], datum);
}

// Those of a base class count as the structure's own.
static void add_members(json_t *children, Handle parent, Datum structure) {
  for (size_t i = 0; i < structure.type->member_count; i++) {
    const DebugMember *member = &structure.type->members[i];
    if (*member->name)
      add_child(children, parent, member->name, datum_member(structure, member));
    else if (member->type->kind == TYPE_STRUCTURE)
      add_members(children, parent, datum_member(structure, member));
  }
}

static void add_elements(json_t *children, Handle array, const json_t *arguments) {
  uint64_t first = (uint64_t)dap_number(arguments, "start"),
           count = (uint64_t)dap_number(arguments, "count");
  for (uint64_t i = first;
       i < array.datum.type->count && i - first < MIN(count ?: MOST_CHILDREN, 16 * MOST_CHILDREN);
       i++) {
    char name[32];
    snprintf(name, sizeof name, "[%" PRIu64 "]", i);
    add_child(children, array, name, datum_element(array.datum, i));
  }
}

static void add_parts(json_t *children, Handle value, const json_t *arguments) {
  const DebugType *type = value.datum.type;
  uint64_t address;
  if (type->kind == TYPE_STRUCTURE)
    add_members(children, value, value.datum);
  else if (type->kind == TYPE_ARRAY && strcmp(dap_string(arguments, "filter"), "named") != 0)
    add_elements(children, value, arguments);
  else if (type->kind == TYPE_POINTER &&
           datum_bits(&value.view->environment, value.datum, &address))
    add_child(children, value, "*", datum_at(type->inner, address));
}

char *dap_variables(const json_t *arguments, json_t *body) {
  Handle parent = find_handle(arguments, "variablesReference");
  if (!parent.view) return format_string("there is no such variable");
  json_t *children = json_array();
  if (parent.kind == HANDLE_CALL) add_variables(children, parent);
  if (parent.kind == HANDLE_POSITION) add_position(children, parent);
  if (parent.kind == HANDLE_VALUE) add_parts(children, parent, arguments);
  json_object_set_new(body, "variables", children);
  return nullptr;
}

char *dap_evaluate(const json_t *arguments, json_t *body) {
  Handle call = find_call(arguments);
  if (!call.view) return format_string("there is no such frame");
  const char *expression = dap_string(arguments, "expression");
  Datum datum;
  if (starts_with(expression, "/w ") && session.run) {
    char *folded = view_text_for_warp(call.view, &session.run->scene, expression + strlen("/w "));
    if (folded)
      json_object_update_new(
          body, json_pack("{so si}", "result", text_json(folded), "variablesReference", 0));
    free(folded);
  } else if (view_evaluate(call.view, expression, &datum)) {
    json_object_update_new(body,
                           describe_value(call, datum, format_string("%s", expression), "result"));
    json_object_del(body, "evaluateName");
  }
  return json_object_size(body) ? nullptr : format_string("%s", call.view->environment.error);
}

char *dap_name_value(const json_t *arguments, ThreadId *thread, unsigned *level) {
  Handle parent = dap_number(arguments, "variablesReference")
                      ? find_handle(arguments, "variablesReference")
                      : find_call(arguments);
  if (!parent.view) return nullptr;
  *thread = parent.view->thread.id;
  *level = parent.level;
  return child_expression(parent, dap_string(arguments, "name"));
}
