// Under DECODE_MEMORY_RULES, gives the operations that touch memory a site with their routes: see
// code/route.h.
//
// An inlined function has lost its parameters, but LLVM's inliner leaves a "scope" for each one
// that was __restrict__. An access lists the scopes that it may be based on in !alias.scope, and
// those that it surely is not based on in !noalias. The scopes of one call share a "domain", and
// llvm.experimental.noalias.scope.decl stands where the call began.
#include "interp/base/text.h"
#include "interp/decode/origins.h"

#include <string.h>

enum { SCOPE_DOMAIN = 1, SCOPE_NAME = 2 };

// All that the routes of an instruction depend on.
typedef struct RoutesKey {
  Site *site;
  PointerOrigin *read, *write;
  LLVMValueRef within, outside;
  uintptr_t is_read_only_load, writes_zeros;
} RoutesKey;

// Arrays and maps are stb_ds's.
struct Router {
  PointerOrigins origins;
  bool has_stray_load;
  struct {
    PointerOrigin *key;
  } *used;
  struct {
    LLVMValueRef key; // a scope, or one of the function's own parameters
    const Promise *value;
  } *promises;
  struct {
    RoutesKey key;
    Site *value;
  } *sites;
};

static void add_promise(Decoder *decoder, LLVMValueRef key, Promise promise, const void *call) {
  const Promise *kept = module_copy(decoder->module, &promise, sizeof promise);
  hmput(decoder->router->promises, key, kept);
  Draft *draft = decoder->draft;
  if (arrlen(draft->ops) && arrlast(draft->ops).detail == call) return;
  draft_probe(draft, OBSERVER_PROMISES, call, nullptr, 0);
}

// The scope's name is such as "_Z4copyPfPKf: %from", or that and a colon once it has been copied.
static void declare_scope(Decoder *decoder, LLVMValueRef declaration) {
  LLVMValueRef scope = LLVMGetOperand(LLVMGetOperand(declaration, 0), 0);
  unsigned length = 0;
  const char *spelled = LLVMGetNumOperands(scope) > SCOPE_NAME
                            ? LLVMGetMDString(LLVMGetOperand(scope, SCOPE_NAME), &length)
                            : nullptr;
  if (!spelled) return;
  char *name = copy_string(spelled, length), *parameter = strstr(name, ": %");
  if (parameter && !starts_with(parameter, ": %agg.result")) {
    *parameter = '\0';
    parameter += strlen(": %");
    char *function = demangle_name(name, false);
    Promise promise = {intern_counted(parameter, strcspn(parameter, ".:")),
                       intern_string(function)};
    add_promise(decoder, scope, promise, LLVMGetOperand(scope, SCOPE_DOMAIN));
    free(function);
  }
  free(name);
}

static unsigned scope_count(LLVMValueRef list) { return list ? LLVMGetMDNodeNumOperands(list) : 0; }

// The scopes of the list that belong to this call, in an stb_ds array: null for an undeclared one.
static const Promise **promises_among(Router *router, LLVMValueRef list, LLVMValueRef domain) {
  const Promise **promises = nullptr;
  for (unsigned i = 0; i < scope_count(list); i++) {
    LLVMValueRef scope = LLVMGetOperand(list, i);
    if (LLVMGetOperand(scope, SCOPE_DOMAIN) == domain)
      arrput(promises, hmget(router->promises, scope));
  }
  return promises;
}

// Frees `beside`, which is an stb_ds array.
static CallRoute call_route(Module *module, const void *call, const Promise *through,
                            const Promise **beside) {
  CallRoute route = {call, through, module_copy(module, beside, arrlenu(beside) * sizeof *beside),
                     arrlenu(beside)};
  arrfree(beside);
  return route;
}

static void add_inlined_calls(Decoder *decoder, RoutesKey key, LLVMValueRef list,
                              CallRoute **calls) {
  for (unsigned i = 0; i < scope_count(list); i++) {
    LLVMValueRef scope = LLVMGetOperand(list, i), domain = LLVMGetOperand(scope, SCOPE_DOMAIN);
    bool is_new = hmget(decoder->router->promises, scope);
    for (size_t k = 0; k < arrlenu(*calls); k++) is_new &= (*calls)[k].call != domain;
    if (!is_new) continue;
    const Promise **within = promises_among(decoder->router, key.within, domain);
    arrput(*calls, call_route(decoder->module, domain, arrlen(within) == 1 ? *within : nullptr,
                              promises_among(decoder->router, key.outside, domain)));
    arrfree(within);
  }
}

static void add_own_call(Decoder *decoder, const PointerOrigin *origin, CallRoute **calls) {
  LLVMValueRef function = decoder->definition->function;
  const Promise *through = nullptr, **beside = nullptr;
  for (unsigned i = 0; i < LLVMCountParams(function); i++) {
    LLVMValueRef parameter = LLVMGetParam(function, i);
    const Promise *promise = hmget(decoder->router->promises, parameter);
    if (origin->kind == FROM_PARAMETER && origin->parameter == i)
      through = promise;
    else if (promise)
      arrput(beside, promise);
  }
  if (through || beside) arrput(*calls, call_route(decoder->module, function, through, beside));
}

static Route make_route(Decoder *decoder, RoutesKey key, PointerOrigin *origin) {
  CallRoute *calls = nullptr;
  add_inlined_calls(decoder, key, key.within, &calls);
  add_inlined_calls(decoder, key, key.outside, &calls);
  if (origin && !decoder->definition->kernel) {
    add_own_call(decoder, origin, &calls);
    // The caller may have based these on anything.
    if (origin->kind == FROM_PARAMETER || origin->kind == FROM_MEMORY) origin = nullptr;
  }
  if (origin) hmputs(decoder->router->used, (typeof(*decoder->router->used)){origin});
  Route route = {origin, module_copy(decoder->module, calls, arrlenu(calls) * sizeof *calls),
                 arrlenu(calls), key.is_read_only_load, key.writes_zeros};
  arrfree(calls);
  return route;
}

static Site *site_with_routes(Decoder *decoder, RoutesKey key) {
  Site *site = hmget(decoder->router->sites, key);
  if (site) return site;
  Routes routes = {.read = make_route(decoder, key, key.read)};
  routes.write = key.write == key.read ? routes.read : make_route(decoder, key, key.write);
  // Traces and profiles know an instruction by its site, which is then already its own.
  site = decoder->mode & DECODE_INSTRUCTIONS ? key.site
                                             : module_copy(decoder->module, key.site, sizeof *site);
  site->routes = module_copy(decoder->module, &routes, sizeof routes);
  hmput(decoder->router->sites, key, site);
  return site;
}

// Null unless the call has exactly one.
static LLVMValueRef pointer_argument(LLVMValueRef call) {
  LLVMValueRef found = nullptr;
  for (unsigned k = 0; k < LLVMGetNumArgOperands(call); k++) {
    if (!is_pointer(LLVMGetOperand(call, k))) continue;
    if (found) return nullptr;
    found = LLVMGetOperand(call, k);
  }
  return found;
}

static PointerOrigin *origin_of_access(Router *router, LLVMValueRef instruction, bool writes) {
  LLVMValueRef pointer;
  if (LLVMIsAMemIntrinsic(instruction))
    pointer = LLVMGetOperand(instruction, !writes && !LLVMIsAMemSetInst(instruction));
  else if (LLVMIsACallInst(instruction))
    pointer = pointer_argument(instruction);
  else
    pointer = LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) != nullptr);
  return pointer ? origin_of(&router->origins, pointer) : nullptr;
}

static bool writes_zeros(LLVMValueRef instruction) {
  if (LLVMIsAMemSetInst(instruction)) return LLVMIsNull(LLVMGetOperand(instruction, 1));
  return LLVMIsAStoreInst(instruction) && LLVMIsNull(LLVMGetOperand(instruction, 0));
}

static void route_operation(Decoder *decoder, LLVMValueRef instruction, DraftOp *op) {
  Router *router = decoder->router;
  // clang spells __ldg as an invariant load from global memory.
  bool is_ldg =
      op->access.global_only && attached_node(decoder->module, instruction, "invariant.load");
  RoutesKey key = {.site = op->site,
                   .read = origin_of_access(router, instruction, false),
                   .write = origin_of_access(router, instruction, true),
                   .within = attached_node(decoder->module, instruction, "alias.scope"),
                   .outside = attached_node(decoder->module, instruction, "noalias"),
                   .is_read_only_load = is_ldg || op->access.non_coherent,
                   .writes_zeros = writes_zeros(instruction)};
  op->site = site_with_routes(decoder, key);
  if (op->opcode == OP_store || op->opcode == OP_store_128 || op->opcode == OP_fill) return;
  router->has_stray_load |= key.is_read_only_load && !op->site->routes->read.origin;
  if (!key.read) return;
  key.read->is_read = true;
  key.read->has_read_only_load |= key.is_read_only_load;
}

static bool touches_memory(Opcode opcode) {
  return opcode == OP_load || opcode == OP_store || opcode == OP_atomic || opcode == OP_copy ||
         opcode == OP_fill || opcode == OP_load_128 || opcode == OP_store_128;
}

void route_instruction(Decoder *decoder, LLVMValueRef instruction, size_t start) {
  if (!decoder->router) return;
  if (is_instruction_call(instruction) &&
      name_has_stem(value_name(LLVMGetCalledValue(instruction)), "llvm.experimental.noalias"))
    declare_scope(decoder, instruction);
  for (size_t i = start; i < arrlenu(decoder->draft->ops); i++)
    if (touches_memory(decoder->draft->ops[i].opcode))
      route_operation(decoder, instruction, &decoder->draft->ops[i]);
}

void begin_routes(Decoder *decoder) {
  if (!(decoder->mode & DECODE_MEMORY_RULES)) return;
  LLVMValueRef function = decoder->definition->function;
  Router *router = decoder->router = allocate_zeroed(1, sizeof *router);
  router->origins = origins_find(decoder->module, function);
  for (unsigned i = 0; !decoder->definition->kernel && i < LLVMCountParams(function); i++) {
    const PointerOrigin *origin = origin_of(&router->origins, LLVMGetParam(function, i));
    if (origin && origin->is_restrict)
      add_promise(decoder, LLVMGetParam(function, i),
                  (Promise){origin->name, readable_name(function)}, function);
  }
}

const RouteSummary *end_routes(Decoder *decoder) {
  Router *router = decoder->router;
  if (!router) return nullptr;
  size_t count = hmlenu(router->used);
  RouteSummary summary = {
      router->has_stray_load, hmlen(router->promises) > 0,
      module_copy(decoder->module, router->used, count * sizeof(PointerOrigin *)), count};
  origins_free(&router->origins);
  hmfree(router->used);
  hmfree(router->promises);
  hmfree(router->sites);
  free(router);
  return module_copy(decoder->module, &summary, sizeof summary);
}
