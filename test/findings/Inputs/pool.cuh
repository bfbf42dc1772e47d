// A bump allocator that tells tools of its regions through NVTX.
#pragma once

#include <nvtx3/nvToolsExtMem.h>

template <typename T> T nvtx_record() {
  T record = {};
  record.extCompatID = NVTX_EXT_COMPATID_MEM;
  record.structSize = sizeof record;
  return record;
}

struct Pool {
  int *base, *next;
  size_t granule; // each region takes a multiple of so many ints
  nvtxDomainHandle_t domain = nvtxDomainCreateA("pool");
  nvtxMemHeapHandle_t heap;
  nvtxMemRegionHandle_t latest = nullptr;

  Pool(int *memory, size_t count, size_t granule = 64,
       unsigned usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR)
      : base(memory), next(memory), granule(granule) {
    nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), memory};
    auto description = nvtx_record<nvtxMemHeapDesc_t>();
    description.usage = usage;
    description.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    description.typeSpecificDescSize = sizeof range;
    description.typeSpecificDesc = &range;
    heap = nvtxMemHeapRegister(domain, &description);
  }

  ~Pool() { nvtxMemHeapUnregister(domain, heap); }

  int *take(size_t count) {
    nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), next};
    auto batch = nvtx_record<nvtxMemRegionsRegisterBatch_t>();
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.heap = heap;
    batch.regionCount = 1;
    batch.regionDescElementSize = sizeof range;
    batch.regionDescElements = &range;
    batch.regionHandleElementsOut = &latest;
    nvtxMemRegionsRegister(domain, &batch);
    next += (count + granule - 1) / granule * granule;
    return (int *)range.ptr;
  }

  void resize(int *region, size_t count) {
    nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), region};
    auto batch = nvtx_record<nvtxMemRegionsResizeBatch_t>();
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.regionDescCount = 1;
    batch.regionDescElementSize = sizeof range;
    batch.regionDescElements = &range;
    nvtxMemRegionsResize(domain, &batch);
  }

  void name_latest(const char *name) {
    nvtxMemRegionNameDesc_t naming = {NVTX_MEM_REGION_REF_TYPE_HANDLE, NVTX_MESSAGE_TYPE_ASCII};
    naming.region.handle = latest;
    naming.name.ascii = name;
    auto batch = nvtx_record<nvtxMemRegionsNameBatch_t>();
    batch.regionCount = 1;
    batch.regionElementSize = sizeof naming;
    batch.regionElements = &naming;
    nvtxMemRegionsName(domain, &batch);
  }

  // Null stands for the latest, which goes by its handle.
  void give_back(int *region = nullptr) {
    nvtxMemRegionRef_t reference = {region};
    if (!region) reference.handle = latest;
    auto batch = nvtx_record<nvtxMemRegionsUnregisterBatch_t>();
    batch.refType = region ? NVTX_MEM_REGION_REF_TYPE_POINTER : NVTX_MEM_REGION_REF_TYPE_HANDLE;
    batch.refCount = 1;
    batch.refElementSize = sizeof reference;
    batch.refElements = &reference;
    nvtxMemRegionsUnregister(domain, &batch);
  }

  void reset() {
    nvtxMemHeapReset(domain, heap);
    next = base;
  }
};
