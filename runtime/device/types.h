// NVIDIA's declarations of the runtime API, and the names that this runtime gives their handles.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>

typedef struct CUctx_st Context;
typedef struct CUstream_st Stream;
typedef struct CUevent_st Event;
typedef struct CUgraph_st Graph;
typedef struct CUgraphNode_st Node;
typedef struct CUgraphExec_st GraphExec;
typedef struct CUuserObject_st UserObject;
typedef struct CUmemPoolHandle_st Pool;
typedef struct CUkern_st KernelSymbol;
typedef struct CUlib_st Binary;
typedef struct cudaArray Array;
typedef struct cudaMipmappedArray Mipmap;

typedef struct cudaChannelFormatDesc ChannelFormat;
typedef struct cudaExtent Extent;
typedef struct cudaMemcpy3DParms CopyParameters;
typedef struct cudaMemLocation Location;
typedef enum cudaMemcpyKind CopyKind;
