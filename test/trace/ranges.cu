// Each way that NVTX names a range or a mark shows in a trace, and nowhere else.
// RUN: %cusim-run %s 2>&1 | count 0
// RUN: %cusim-run --trace-events range %s 2>&1 | FileCheck %s
// RUN: %cusim-run --trace-format perfetto %s 2>&1 | FileCheck %s
#include <nvtx3/nvToolsExt.h>

static nvtxEventAttributes_t named(const char *name) {
  nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  return event;
}

int main() {
  // CHECK: outer
  nvtxRangePushW(L"outer");
  // CHECK: narrow mark
  nvtxMarkA("narrow mark");
  // CHECK: start of first
  nvtxRangeId_t first = nvtxRangeStartA("first");
  // CHECK: start of second
  nvtxRangeId_t second = nvtxRangeStartW(L"second");
  // CHECK: end of first
  nvtxRangeEnd(first);
  // CHECK: end of second
  nvtxRangeEnd(second);
  nvtxRangePop();

  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event = named("in a domain");
  // CHECK: in a domain
  nvtxDomainRangePushEx(domain, &event);
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringW(domain, L"registered");
  // CHECK: registered
  nvtxDomainMarkEx(domain, &event);
  event.message.registered = nvtxDomainRegisterStringA(domain, "third");
  // CHECK: start of third
  // CHECK: end of third
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
  nvtxDomainRangePop(domain);
}
