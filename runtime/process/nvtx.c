// The tool that NVTX loads. Pushed ranges nest in the trace; started ones, which may overlap, show
// as a mark at each end. nvtx_memory.c has the extension for pools.
#include "runtime/process/nvtx.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/device/own_library.h"
#include "runtime/queue/wait.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

static thread_local int depth;

// Takes over the name, which is null to end a range.
static void emit(char *name, bool instant) {
  work_catch_up();
  engine_range(run_engine(), name, instant);
  free(name);
}

static char *narrow(const char *text) { return format_string("%s", text ?: ""); }

static char *from_wide(const wchar_t *text) {
  char *bytes = nullptr;
  for (; text && *text; text++) {
    uint32_t code = (uint32_t)*text;
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    arrput(bytes, (char)((trailing ? 0xff80U >> trailing : 0) | code >> 6 * trailing));
    while (trailing--) arrput(bytes, (char)(0x80 | (code >> 6 * trailing & 0x3f)));
  }
  char *result = copy_string(bytes, arrlenu(bytes));
  arrfree(bytes);
  return result;
}

// A registered string's handle is the string, and a started range's id is its name.
static char *from_message(uint32_t type, const nvtxMessageValue_t *message) {
  if (type == NVTX_MESSAGE_UNKNOWN) return narrow(nullptr);
  return type == NVTX_MESSAGE_TYPE_UNICODE ? from_wide(message->unicode) : narrow(message->ascii);
}

static char *from_attributes(const nvtxEventAttributes_t *attributes) {
  return attributes ? from_message(attributes->messageType, &attributes->message) : narrow(nullptr);
}

static int push(char *name) {
  emit(name, false);
  return depth++;
}

static int pop(void) {
  if (!depth) return -1;
  emit(nullptr, false);
  return --depth;
}

// Takes over the name. The program may use what this returns for as long as it likes.
static const char *intern(char *name) {
  const char *interned = intern_string(name);
  free(name);
  return interned;
}

const char *nvtx_name(uint32_t type, const void *message) {
  const char *name = intern(from_message(type, message));
  return *name ? name : nullptr;
}

static nvtxRangeId_t start(char *name) {
  emit(format_string("start of %s", name), true);
  return (nvtxRangeId_t)intern(name);
}

static void end(nvtxRangeId_t id) {
  if (id) emit(format_string("end of %s", (char *)id), true);
}

typedef const nvtxEventAttributes_t *Attributes;

static void mark_narrow(const char *text) { emit(narrow(text), true); }
static void mark_wide(const wchar_t *text) { emit(from_wide(text), true); }
static void mark_attributes(Attributes event) { emit(from_attributes(event), true); }
static int push_narrow(const char *text) { return push(narrow(text)); }
static int push_wide(const wchar_t *text) { return push(from_wide(text)); }
static int push_attributes(Attributes event) { return push(from_attributes(event)); }
static nvtxRangeId_t start_narrow(const char *text) { return start(narrow(text)); }
static nvtxRangeId_t start_wide(const wchar_t *text) { return start(from_wide(text)); }
static nvtxRangeId_t start_attributes(Attributes event) { return start(from_attributes(event)); }

static void domain_mark(nvtxDomainHandle_t, Attributes event) { mark_attributes(event); }
static int domain_push(nvtxDomainHandle_t, Attributes event) { return push_attributes(event); }
static int domain_pop(nvtxDomainHandle_t) { return pop(); }
static nvtxRangeId_t domain_start(nvtxDomainHandle_t, Attributes event) {
  return start_attributes(event);
}
static void domain_end(nvtxDomainHandle_t, nvtxRangeId_t id) { end(id); }
static const char *register_narrow(nvtxDomainHandle_t, const char *text) {
  return intern(narrow(text));
}
static const char *register_wide(nvtxDomainHandle_t, const wchar_t *text) {
  return intern(from_wide(text));
}

static void *const CORE_HANDLERS[] = {
    [NVTX_CBID_CORE_MarkEx] = mark_attributes,
    [NVTX_CBID_CORE_MarkA] = mark_narrow,
    [NVTX_CBID_CORE_MarkW] = mark_wide,
    [NVTX_CBID_CORE_RangeStartEx] = start_attributes,
    [NVTX_CBID_CORE_RangeStartA] = start_narrow,
    [NVTX_CBID_CORE_RangeStartW] = start_wide,
    [NVTX_CBID_CORE_RangeEnd] = end,
    [NVTX_CBID_CORE_RangePushEx] = push_attributes,
    [NVTX_CBID_CORE_RangePushA] = push_narrow,
    [NVTX_CBID_CORE_RangePushW] = push_wide,
    [NVTX_CBID_CORE_RangePop] = pop,
};

static void *const DOMAIN_HANDLERS[] = {
    [NVTX_CBID_CORE2_DomainMarkEx] = domain_mark,
    [NVTX_CBID_CORE2_DomainRangeStartEx] = domain_start,
    [NVTX_CBID_CORE2_DomainRangeEnd] = domain_end,
    [NVTX_CBID_CORE2_DomainRangePushEx] = domain_push,
    [NVTX_CBID_CORE2_DomainRangePop] = domain_pop,
};

static void *const STRING_HANDLERS[] = {
    [NVTX_CBID_CORE2_DomainRegisterStringA] = register_narrow,
    [NVTX_CBID_CORE2_DomainRegisterStringW] = register_wide,
};

static void install(const NvtxExportTableCallbacks *callbacks, NvtxCallbackModule module,
                    void *const *handlers, size_t count) {
  NvtxFunctionTable table;
  unsigned size;
  if (!callbacks->GetModuleFunctionTable(module, &table, &size)) return;
  for (size_t i = 0; i < count && i < size; i++)
    if (handlers[i]) *table[i] = (NvtxFunctionPointer)handlers[i];
}

[[gnu::visibility("default")]] int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
  if (!callbacks) return false;
  install(callbacks, NVTX_CB_MODULE_CORE2, STRING_HANDLERS, COUNT_OF(STRING_HANDLERS));
  if (!run_options()->trace) return true;
  install(callbacks, NVTX_CB_MODULE_CORE, CORE_HANDLERS, COUNT_OF(CORE_HANDLERS));
  install(callbacks, NVTX_CB_MODULE_CORE2, DOMAIN_HANDLERS, COUNT_OF(DOMAIN_HANDLERS));
  return true;
}

void nvtx_attach(void) {
  const char *path = own_library_path();
  if (path) setenv("NVTX_INJECTION64_PATH", path, true);
}
