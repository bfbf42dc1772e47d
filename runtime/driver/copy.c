// The driver API: copies and fills.
#include "runtime/api/copy.h"

#include "runtime/driver/box.h"
#include "runtime/memory/copy.h"

DRIVER_PTDS(cuMemcpy, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy((void *)to, (void *)from, size, cudaMemcpyDefault);
}

DRIVER_PTSZ(cuMemcpyAsync, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, (void *)from, size, cudaMemcpyDefault, stream);
}

DRIVER_PTDS(cuMemcpyHtoD, (CUdeviceptr, to), (const void *, from), (size_t, size)) {
  return cudaMemcpy((void *)to, from, size, cudaMemcpyHostToDevice);
}

DRIVER_PTSZ(cuMemcpyHtoDAsync, (CUdeviceptr, to), (const void *, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, from, size, cudaMemcpyHostToDevice, stream);
}

DRIVER_PTDS(cuMemcpyDtoH, (void *, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy(to, (void *)from, size, cudaMemcpyDeviceToHost);
}

DRIVER_PTSZ(cuMemcpyDtoHAsync, (void *, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync(to, (void *)from, size, cudaMemcpyDeviceToHost, stream);
}

DRIVER_PTDS(cuMemcpyDtoD, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size)) {
  return cudaMemcpy((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice);
}

DRIVER_PTSZ(cuMemcpyDtoDAsync, (CUdeviceptr, to), (CUdeviceptr, from), (size_t, size),
            (CUstream, stream)) {
  return cudaMemcpyAsync((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice, stream);
}

DRIVER_PTSZ(cuMemcpyBatchAsync, (CUdeviceptr *, to), (CUdeviceptr *, from), (size_t *, sizes),
            (size_t, count), (CUmemcpyAttributes *, attributes), (size_t *, first_indices),
            (size_t, attribute_count), (CUstream, stream)) {
  return cudaMemcpyBatchAsync((void **)to, (const void **)from, sizes, count,
                              (struct cudaMemcpyAttributes *)attributes, first_indices,
                              attribute_count, stream);
}

DRIVER_PTDS(cuMemcpyPeer, (CUdeviceptr, to), (CUcontext, to_context), (CUdeviceptr, from),
            (CUcontext, from_context), (size_t, size)) {
  CopyParameters copy = copy_linear((void *)to, (void *)from, size, cudaMemcpyDeviceToDevice);
  cudaError_t error = driver_check_context(to_context) ?: driver_check_context(from_context);
  return error ?: DRIVER_LOCKED(copy_between_contexts(&copy, to_context, from_context));
}

DRIVER_PTSZ(cuMemcpyPeerAsync, (CUdeviceptr, to), (CUcontext, to_context), (CUdeviceptr, from),
            (CUcontext, from_context), (size_t, size), (CUstream, stream)) {
  cudaError_t error = driver_check_context(to_context) ?: driver_check_context(from_context);
  return error ?: do_cuMemcpyDtoDAsync(to, from, size, stream);
}

static cudaError_t copy_box(const CUDA_MEMCPY3D *box, const CUstream *stream) {
  CopyParameters copy;
  return box_to_copy(box, &copy)
             ?: (stream ? cudaMemcpy3DAsync(&copy, *stream) : cudaMemcpy3D(&copy));
}

static cudaError_t copy_rectangle(const CUDA_MEMCPY2D *given, const CUstream *stream) {
  if (!given) return cudaErrorInvalidValue;
#define SAME(field) .field = given->field
  CUDA_MEMCPY3D box = {
      SAME(srcXInBytes), SAME(srcY),      SAME(srcMemoryType), SAME(srcHost),  SAME(srcDevice),
      SAME(srcArray),    SAME(srcPitch),  SAME(dstXInBytes),   SAME(dstY),     SAME(dstMemoryType),
      SAME(dstHost),     SAME(dstDevice), SAME(dstArray),      SAME(dstPitch), SAME(WidthInBytes),
      SAME(Height),      .Depth = 1};
#undef SAME
  return copy_box(&box, stream);
}

DRIVER_PTDS(cuMemcpy2D, (const CUDA_MEMCPY2D *, given)) { return copy_rectangle(given, nullptr); }

DRIVER_PTDS(cuMemcpy2DUnaligned, (const CUDA_MEMCPY2D *, given)) { return do_cuMemcpy2D(given); }

DRIVER_PTSZ(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *, given), (CUstream, stream)) {
  return copy_rectangle(given, &stream);
}

DRIVER_PTDS(cuMemcpy3D, (const CUDA_MEMCPY3D *, box)) { return copy_box(box, nullptr); }

DRIVER_PTSZ(cuMemcpy3DAsync, (const CUDA_MEMCPY3D *, box), (CUstream, stream)) {
  return copy_box(box, &stream);
}

// The two structures differ only in that one has contexts where the other has nothing.
static cudaError_t copy_box_between_contexts(const CUDA_MEMCPY3D_PEER *given,
                                             const CUstream *stream) {
  static_assert(sizeof *given == sizeof(CUDA_MEMCPY3D));
  if (!given) return cudaErrorInvalidValue;
  Context *to = given->dstContext, *from = given->srcContext;
  CopyParameters copy;
  cudaError_t error = driver_resolve_context(&to) ?: driver_resolve_context(&from);
  if (!error) error = box_to_copy((const CUDA_MEMCPY3D *)given, &copy);
  if (error) return error;
  return stream ? cudaMemcpy3DAsync(&copy, *stream)
                : DRIVER_LOCKED(copy_between_contexts(&copy, to, from));
}

DRIVER_PTDS(cuMemcpy3DPeer, (const CUDA_MEMCPY3D_PEER *, box)) {
  return copy_box_between_contexts(box, nullptr);
}

DRIVER_PTSZ(cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER *, box), (CUstream, stream)) {
  return copy_box_between_contexts(box, &stream);
}

// The calls for arrays of one dimension. Each side is ARRAY, ON_HOST or ON_DEVICE.
#define ARRAY(side, array, offset)                                                                 \
  .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = (array), .side##XInBytes = (offset)
#define ON_HOST(side, pointer) .side##MemoryType = CU_MEMORYTYPE_HOST, .side##Host = (pointer)
#define ON_DEVICE(side, pointer) .side##MemoryType = CU_MEMORYTYPE_DEVICE, .side##Device = (pointer)
#define COPY_ROW(to, from, size, stream)                                                           \
  copy_rectangle(&(CUDA_MEMCPY2D){to, from, .WidthInBytes = (size), .Height = 1}, stream)

DRIVER_PTDS(cuMemcpyHtoA, (CUarray, to), (size_t, offset), (const void *, from), (size_t, size)) {
  return COPY_ROW(ARRAY(dst, to, offset), ON_HOST(src, from), size, nullptr);
}

DRIVER_PTSZ(cuMemcpyHtoAAsync, (CUarray, to), (size_t, offset), (const void *, from),
            (size_t, size), (CUstream, stream)) {
  return COPY_ROW(ARRAY(dst, to, offset), ON_HOST(src, from), size, &stream);
}

DRIVER_PTDS(cuMemcpyAtoH, (void *, to), (CUarray, from), (size_t, offset), (size_t, size)) {
  return COPY_ROW(ON_HOST(dst, to), ARRAY(src, from, offset), size, nullptr);
}

DRIVER_PTSZ(cuMemcpyAtoHAsync, (void *, to), (CUarray, from), (size_t, offset), (size_t, size),
            (CUstream, stream)) {
  return COPY_ROW(ON_HOST(dst, to), ARRAY(src, from, offset), size, &stream);
}

DRIVER_PTDS(cuMemcpyDtoA, (CUarray, to), (size_t, offset), (CUdeviceptr, from), (size_t, size)) {
  return COPY_ROW(ARRAY(dst, to, offset), ON_DEVICE(src, from), size, nullptr);
}

DRIVER_PTDS(cuMemcpyAtoD, (CUdeviceptr, to), (CUarray, from), (size_t, offset), (size_t, size)) {
  return COPY_ROW(ON_DEVICE(dst, to), ARRAY(src, from, offset), size, nullptr);
}

DRIVER_PTDS(cuMemcpyAtoA, (CUarray, to), (size_t, to_offset), (CUarray, from),
            (size_t, from_offset), (size_t, size)) {
  return COPY_ROW(ARRAY(dst, to, to_offset), ARRAY(src, from, from_offset), size, nullptr);
}

static cudaError_t fill(CUdeviceptr to, size_t pitch, unsigned value, unsigned element_bytes,
                        size_t width, size_t height, const CUstream *stream) {
  if (width > SIZE_MAX / element_bytes || pitch % element_bytes) return cudaErrorInvalidValue;
  struct cudaPitchedPtr pitched = {.ptr = (void *)to, .pitch = pitch};
  Extent size = {width * element_bytes, height, 1};
  return DRIVER_LOCKED(fill_elements(pitched, value, element_bytes, size, stream));
}

DRIVER_PTDS(cuMemsetD8, (CUdeviceptr, to), (unsigned char, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD8Async, (CUdeviceptr, to), (unsigned char, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D8, (CUdeviceptr, to), (size_t, pitch), (unsigned char, value),
            (size_t, width), (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D8Async, (CUdeviceptr, to), (size_t, pitch), (unsigned char, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}

DRIVER_PTDS(cuMemsetD16, (CUdeviceptr, to), (unsigned short, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD16Async, (CUdeviceptr, to), (unsigned short, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D16, (CUdeviceptr, to), (size_t, pitch), (unsigned short, value),
            (size_t, width), (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D16Async, (CUdeviceptr, to), (size_t, pitch), (unsigned short, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}

DRIVER_PTDS(cuMemsetD32, (CUdeviceptr, to), (unsigned, value), (size_t, count)) {
  return fill(to, 0, value, sizeof value, count, 1, nullptr);
}

DRIVER_PTSZ(cuMemsetD32Async, (CUdeviceptr, to), (unsigned, value), (size_t, count),
            (CUstream, stream)) {
  return fill(to, 0, value, sizeof value, count, 1, &stream);
}

DRIVER_PTDS(cuMemsetD2D32, (CUdeviceptr, to), (size_t, pitch), (unsigned, value), (size_t, width),
            (size_t, height)) {
  return fill(to, pitch, value, sizeof value, width, height, nullptr);
}

DRIVER_PTSZ(cuMemsetD2D32Async, (CUdeviceptr, to), (size_t, pitch), (unsigned, value),
            (size_t, width), (size_t, height), (CUstream, stream)) {
  return fill(to, pitch, value, sizeof value, width, height, &stream);
}
