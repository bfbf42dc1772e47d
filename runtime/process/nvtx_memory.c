// NVTX's extension for memory, by which a program tells tools of its pools. A heap of NVTX's is a
// pool, and the handle of a heap or a region is its address. Only --check=memory listens.
#include "runtime/process/nvtx.h"

#include "interp/base/containers.h"
#include "interp/observe/bounds/pool.h"
#include "interp/report/notice.h"
#include "interp/run/run.h"
#include "runtime/queue/wait.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtMem.h>

typedef nvtxDomainHandle_t Domain;
typedef const nvtxMemVirtualRangeDesc_t *Range;

static bool is_linear(uint32_t type) {
  if (type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS)
    notice_once("NVTX heaps and regions are checked only if they are ranges of addresses, not "
                "CUDA arrays");
  return type == NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
}

// The element size is there for later versions, whose elements may be larger.
static const void *element_at(const void *elements, size_t stated_size, size_t own_size, size_t i) {
  return (const char *)elements + i * (stated_size > own_size ? stated_size : own_size);
}

#define ELEMENT(type, elements, size, i) ((const type *)element_at(elements, size, sizeof(type), i))

// All of a heap of any other usage may be used, with regions or without.
static nvtxMemHeapHandle_t register_heap(Domain, const nvtxMemHeapDesc_t *heap) {
  if (!heap || !is_linear(heap->type) || !heap->typeSpecificDesc ||
      heap->usage != NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
    return NVTX_MEM_HEAP_HANDLE_NO_TOOL;
  Range range = heap->typeSpecificDesc;
  work_catch_up();
  if (pool_begin((uint64_t)range->ptr, range->size, nvtx_name(heap->messageType, &heap->message)))
    return (nvtxMemHeapHandle_t)range->ptr;
  notice_once("an NVTX heap is not checked, since it is not within one CUDA allocation or overlaps "
              "another heap");
  return NVTX_MEM_HEAP_HANDLE_NO_TOOL;
}

static void unregister_heap(Domain, nvtxMemHeapHandle_t heap) {
  work_catch_up();
  pool_end((uint64_t)heap);
}

static void reset_heap(Domain, nvtxMemHeapHandle_t heap) {
  work_catch_up();
  pool_reset((uint64_t)heap);
}

static void register_regions(Domain, const nvtxMemRegionsRegisterBatch_t *batch) {
  if (!batch || !is_linear(batch->regionType)) return;
  work_catch_up();
  for (size_t i = 0; i < batch->regionCount; i++) {
    Range range = ELEMENT(nvtxMemVirtualRangeDesc_t, batch->regionDescElements,
                          batch->regionDescElementSize, i);
    bool is_checked = batch->heap != NVTX_MEM_HEAP_HANDLE_NO_TOOL;
    if (is_checked) pool_add_region((uint64_t)range->ptr, range->size);
    if (batch->regionHandleElementsOut)
      batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)range->ptr;
  }
}

static void resize_regions(Domain, const nvtxMemRegionsResizeBatch_t *batch) {
  if (!batch || !is_linear(batch->regionType)) return;
  work_catch_up();
  for (size_t i = 0; i < batch->regionDescCount; i++) {
    Range range = ELEMENT(nvtxMemVirtualRangeDesc_t, batch->regionDescElements,
                          batch->regionDescElementSize, i);
    pool_resize_region((uint64_t)range->ptr, range->size);
  }
}

static void unregister_regions(Domain, const nvtxMemRegionsUnregisterBatch_t *batch) {
  work_catch_up();
  for (size_t i = 0; batch && i < batch->refCount; i++)
    pool_free_region(
        (uint64_t)ELEMENT(nvtxMemRegionRef_t, batch->refElements, batch->refElementSize, i)
            ->pointer);
}

static void name_regions(Domain, const nvtxMemRegionsNameBatch_t *batch) {
  for (size_t i = 0; batch && i < batch->regionCount; i++) {
    const nvtxMemRegionNameDesc_t *naming =
        ELEMENT(nvtxMemRegionNameDesc_t, batch->regionElements, batch->regionElementSize, i);
    if (!pool_name_region((uint64_t)naming->region.pointer,
                          nvtx_name(naming->nameType, &naming->name)))
      notice_once("a name given through NVTX is shown only for a region of a pool");
  }
}

static void ignore_permissions(void) {
  notice_once("permissions given through NVTX are not checked");
}

static void ignore_initialization(void) {
  notice_once("nvtxMemCudaMarkInitialized is ignored, so such memory may be reported as "
              "uninitialised");
}

// The functions that only make, find or drop a set of permissions need no answer.
static void *const HANDLERS[] = {
    [NVTX3EXT_CBID_nvtxMemHeapRegister] = register_heap,
    [NVTX3EXT_CBID_nvtxMemHeapUnregister] = unregister_heap,
    [NVTX3EXT_CBID_nvtxMemHeapReset] = reset_heap,
    [NVTX3EXT_CBID_nvtxMemRegionsRegister] = register_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsResize] = resize_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsUnregister] = unregister_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsName] = name_regions,
    [NVTX3EXT_CBID_nvtxMemPermissionsAssign] = ignore_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsBind] = ignore_permissions,
    [NVTX3EXT_CBID_nvtxMemCudaSetPeerAccess] = ignore_permissions,
    [NVTX3EXT_CBID_nvtxMemCudaMarkInitialized] = ignore_initialization,
};

// NVTX calls this for each of its extensions that the program uses.
[[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module) {
  if (module->moduleId != NVTX_EXT_MODULEID_MEM || !(run_options()->checks & CHECK_MEMORY))
    return true;
  if (module->compatId != NVTX_EXT_COMPATID_MEM || !module->segmentsCount) {
    notice_once("pools are not checked, since the program has another version of nvToolsExtMem.h");
    return true;
  }
  for (size_t i = 0; i < COUNT_OF(HANDLERS) && i < module->segments->slotCount; i++)
    if (HANDLERS[i]) module->segments->functionSlots[i] = (intptr_t)HANDLERS[i];
  return true;
}
