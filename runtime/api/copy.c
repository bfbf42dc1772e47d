// Memory management: copies and fills, and when each makes the host wait.
#include "runtime/api/copy.h"

#include "runtime/api/api.h"
#include "runtime/api/batch.h"
#include "runtime/device/handle.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/issue.h"
#include "runtime/memory/array.h"
#include "runtime/stream/stream_order.h"

typedef struct cudaPitchedPtr Pitched;

// A stream for an asynchronous call; SYNCHRONOUS for the others.
typedef struct Issue {
  cudaStream_t stream;
  bool asynchronous;
  bool reads_in_turn; // even pageable memory
} Issue;

static const Issue SYNCHRONOUS = {};
static Issue on(cudaStream_t stream) { return (Issue){.stream = stream, .asynchronous = true}; }

static bool host_can_see(const Object *object) {
  return object_is_on_host(object) || object->kind == OBJECT_MANAGED;
}

static bool is_in_synchronizing_memory(const Region *side) {
  const Allocation *allocation = side->object ? allocation_at((void *)side->address) : nullptr;
  return allocation && allocation->synchronizes_copies;
}

// Whether the program has asked that a copy or fill with no stream always makes the host wait.
static bool must_synchronize(const Stream *stream, const Operation *operation) {
  if (stream->context->flags & cudaDeviceSyncMemops) return true;
  if (operation->kind == &FILL_OPERATION) return is_in_synchronizing_memory(&operation->fill.to);
  return is_in_synchronizing_memory(&operation->copy.to) ||
         is_in_synchronizing_memory(&operation->copy.from);
}

static cudaError_t enqueue(Stream *stream, Operation *operation, Issue issue, bool wait) {
  if (stream->capture && !issue.asynchronous) return capture_invalidate(stream->capture);
  wait |= !issue.asynchronous && must_synchronize(stream, operation);
  cudaError_t error = stream_enqueue(stream, operation);
  return error || !wait || stream->capture ? error : device_wait(stream->device, stream->last);
}

// The manual lets any synchronous copy from pageable memory return before its bytes reach the
// device. But programs count on a small one, which goes out with its command.
static bool lands_late(const Copy *copy) {
  enum { LARGEST_PROMPT_COPY = 64 << 10 };
  return !copy->from.object && !host_can_see(copy->to.object) &&
         copy_bytes(copy) > LARGEST_PROMPT_COPY;
}

// As the manual says: a copy within the device never waits; an asynchronous one waits if it writes
// pageable memory, and reads pageable memory before it returns.
static cudaError_t copy(const CopyParameters *parameters, Issue issue) {
  Stream *stream;
  Operation operation = operation_begin(&COPY_OPERATION);
  Copy *copy = &operation.copy;
  cudaError_t error = stream_use(issue.stream, &stream) ?: copy_prepare(copy, parameters);
  if (error || extent_is_empty(copy->size)) return error;
  const Object *to = copy->to.object, *from = copy->from.object;
  bool wait = issue.asynchronous ? !to || (!from && object_is_on_host(to))
                                 : host_can_see(to) || host_can_see(from);
  if (!wait && !from && !stream->capture)
    wait = issue.reads_in_turn || !copy_stage(copy, &operation.issued_at);
  if (stream->capture && issue.asynchronous) copy_borrow_for_graph(copy, &operation.issued_at);
  bool is_late = !issue.asynchronous && lands_late(copy) && !must_synchronize(stream, &operation);
  error = enqueue(stream, &operation, issue, wait);
  if (!error && is_late) stream_order_landing(stream, &copy->to);
  return error;
}

static cudaError_t copy_1d(void *to, const void *from, size_t size, CopyKind kind, Issue issue) {
  CopyParameters parameters = copy_linear(to, from, size, kind);
  return copy(&parameters, issue);
}

API_PTDS(cudaMemcpy, (void *, to), (const void *, from), (size_t, size), (CopyKind, kind)) {
  return copy_1d(to, from, size, kind, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpyAsync, (void *, to), (const void *, from), (size_t, size), (CopyKind, kind),
         (cudaStream_t, stream)) {
  return copy_1d(to, from, size, kind, on(stream));
}

API_PTSZ(cudaMemcpyBatchAsync, (void *const *, to), (const void *const *, from),
         (const size_t *, sizes), (size_t, count), (struct cudaMemcpyAttributes *, attributes),
         (size_t *, first_indices), (size_t, attribute_count), (cudaStream_t, handle)) {
  if (!to || !from || !sizes || !attributes ||
      !batch_is_valid(first_indices, attribute_count, count))
    return cudaErrorInvalidValue;
  for (size_t i = 0; i < attribute_count; i++)
    if (attributes[i].srcAccessOrder < cudaMemcpySrcAccessOrderStream ||
        attributes[i].srcAccessOrder > cudaMemcpySrcAccessOrderAny)
      return cudaErrorInvalidValue;
  cudaError_t error = cudaSuccess;
  bool waits = false;
  for (size_t i = 0, group = 0; i < count && !error; i++) {
    group = batch_group(first_indices, attribute_count, group, i);
    enum cudaMemcpySrcAccessOrder order = attributes[group].srcAccessOrder;
    Issue issue = on(handle);
    issue.reads_in_turn = order == cudaMemcpySrcAccessOrderStream;
    waits |= order == cudaMemcpySrcAccessOrderDuringApiCall && allocation_at(from[i]);
    error = copy_1d(to[i], from[i], sizes[i], cudaMemcpyDefault, issue);
  }
  Stream *stream;
  error = error ?: stream_use(handle, &stream) ?: waits ? stream_synchronize(stream, true) : cudaSuccess;
  for (size_t i = 0, group = 0; i < count && !error && !stream->capture; i++) {
    group = batch_group(first_indices, attribute_count, group, i);
    if (attributes[group].srcAccessOrder != cudaMemcpySrcAccessOrderDuringApiCall)
      stream_order_loan(stream, from[i], sizes[i], false);
    stream_order_loan(stream, to[i], sizes[i], true);
  }
  return error;
}

static cudaError_t copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, CopyKind kind, Issue issue) {
  if (height && (copy_check_pitch(0, width, to_pitch, "destination") ||
                 copy_check_pitch(0, width, from_pitch, "source")))
    return cudaErrorInvalidPitchValue;
  CopyParameters parameters = copy_rows(to, to_pitch, from, from_pitch, width, height, kind);
  return copy(&parameters, issue);
}

cudaError_t copy_pitched(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, CopyKind kind, const cudaStream_t *stream) {
  return copy_2d(to, to_pitch, from, from_pitch, width, height, kind,
                 stream ? on(*stream) : SYNCHRONOUS);
}

API_PTDS(cudaMemcpy2D, (void *, to), (size_t, to_pitch), (const void *, from), (size_t, from_pitch),
         (size_t, width), (size_t, height), (CopyKind, kind)) {
  return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpy2DAsync, (void *, to), (size_t, to_pitch), (const void *, from),
         (size_t, from_pitch), (size_t, width), (size_t, height), (CopyKind, kind),
         (cudaStream_t, stream)) {
  return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, on(stream));
}

API_PTDS(cudaMemcpy3D, (const CopyParameters *, parameters)) {
  return copy(parameters, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpy3DAsync, (const CopyParameters *, parameters), (cudaStream_t, stream)) {
  return copy(parameters, on(stream));
}

cudaError_t copy_between_contexts(const CopyParameters *parameters, Context *to, Context *from) {
  Stream *stream, *peers[] = {stream_legacy(to), stream_legacy(from)};
  cudaError_t error = stream_use(nullptr, &stream);
  if (error) return error;
  for (int i = 0; i < 2; i++) stream_mark(stream, stream_mark(peers[i], nullptr));
  error = copy(parameters, SYNCHRONOUS);
  for (int i = 0; i < 2; i++) stream_mark(peers[i], stream->last);
  return error;
}

static cudaError_t copy_peer(const CopyParameters *parameters, int to_device, int from_device,
                             Issue issue) {
  const Device *to = device_at(to_device), *from = device_at(from_device);
  if (!to || !from) return cudaErrorInvalidDevice;
  if (issue.asynchronous) return copy(parameters, issue);
  return copy_between_contexts(parameters, context_on(to), context_on(from));
}

API(cudaMemcpyPeer, (void *, to), (int, to_device), (const void *, from), (int, from_device),
    (size_t, size)) {
  CopyParameters parameters = copy_linear(to, from, size, cudaMemcpyDeviceToDevice);
  return copy_peer(&parameters, to_device, from_device, SYNCHRONOUS);
}

API(cudaMemcpyPeerAsync, (void *, to), (int, to_device), (const void *, from), (int, from_device),
    (size_t, size), (cudaStream_t, stream)) {
  CopyParameters parameters = copy_linear(to, from, size, cudaMemcpyDeviceToDevice);
  return copy_peer(&parameters, to_device, from_device, on(stream));
}

static cudaError_t copy_3d_peer(const struct cudaMemcpy3DPeerParms *peer, Issue issue) {
  if (!peer) return cudaErrorInvalidValue;
  CopyParameters parameters = {peer->srcArray, peer->srcPos, peer->srcPtr, peer->dstArray,
                               peer->dstPos,   peer->dstPtr, peer->extent, cudaMemcpyDefault};
  return copy_peer(&parameters, peer->dstDevice, peer->srcDevice, issue);
}

API_PTDS(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *, parameters)) {
  return copy_3d_peer(parameters, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpy3DPeerAsync, (const struct cudaMemcpy3DPeerParms *, parameters),
         (cudaStream_t, stream)) {
  return copy_3d_peer(parameters, on(stream));
}

API_PTDS(cudaMemcpyToSymbol, (const void *, symbol), (const void *, from), (size_t, size),
         (size_t, offset), (CopyKind, kind)) {
  CopyParameters parameters;
  return copy_to_symbol(&parameters, symbol, from, size, offset, kind)
             ?: copy(&parameters, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpyToSymbolAsync, (const void *, symbol), (const void *, from), (size_t, size),
         (size_t, offset), (CopyKind, kind), (cudaStream_t, stream)) {
  CopyParameters parameters;
  return copy_to_symbol(&parameters, symbol, from, size, offset, kind)
             ?: copy(&parameters, on(stream));
}

API_PTDS(cudaMemcpyFromSymbol, (void *, to), (const void *, symbol), (size_t, size),
         (size_t, offset), (CopyKind, kind)) {
  CopyParameters parameters;
  return copy_from_symbol(&parameters, to, symbol, size, offset, kind)
             ?: copy(&parameters, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpyFromSymbolAsync, (void *, to), (const void *, symbol), (size_t, size),
         (size_t, offset), (CopyKind, kind), (cudaStream_t, stream)) {
  CopyParameters parameters;
  return copy_from_symbol(&parameters, to, symbol, size, offset, kind)
             ?: copy(&parameters, on(stream));
}

// One side of the older array copies, which count in bytes where cudaMemcpy3D counts in texels.
typedef struct ArraySide {
  const Array *array;
  size_t x, y;
  const char *pointer;
  size_t pitch;
} ArraySide;

static ArraySide in_array(const Array *array, size_t x, size_t y) {
  return (ArraySide){.array = array, .x = x, .y = y};
}

static ArraySide in_memory(const void *pointer, size_t pitch) {
  return (ArraySide){.pointer = pointer, .pitch = pitch};
}

static cudaError_t check_place(ArraySide place, bool said_to_be_on_host) {
  if (!place.array) return place.pointer ? cudaSuccess : cudaErrorInvalidValue;
  if (!handle_is(place.array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
  return said_to_be_on_host ? cudaErrorInvalidMemcpyDirection : cudaSuccess;
}

// Only cudaMemcpy3D corrects a direction that puts an array on the host.
static cudaError_t check_places(ArraySide to, ArraySide from, CopyKind kind) {
  return check_place(to, kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
             ?: check_place(from, kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice);
}

static cudaError_t copy_rectangle(ArraySide to, ArraySide from, size_t width, size_t height,
                                  CopyKind kind, Issue issue) {
  cudaError_t error = check_places(to, from, kind);
  if (error) return error;
  size_t texel = (to.array ?: from.array)->texel_bytes;
  if (width % texel || to.x % texel || from.x % texel) return cudaErrorInvalidValue;
  if (height && ((to.pointer && copy_check_pitch(0, width, to.pitch, "destination")) ||
                 (from.pointer && copy_check_pitch(0, width, from.pitch, "source"))))
    return cudaErrorInvalidPitchValue;
  return copy(&(CopyParameters){.dstArray = (Array *)to.array,
                                .dstPos = {to.x / texel, to.y, 0},
                                .dstPtr = {(void *)to.pointer, to.pitch, width, height},
                                .srcArray = (Array *)from.array,
                                .srcPos = {from.x / texel, from.y, 0},
                                .srcPtr = {(void *)from.pointer, from.pitch, width, height},
                                .extent = {width / texel, height, 1},
                                .kind = kind},
              issue);
}

// A run of bytes may cross an array's rows, which are packed, so it is a linear copy.
static cudaError_t copy_run_of_bytes(ArraySide to, ArraySide from, size_t size, CopyKind kind,
                                     Issue issue) {
  cudaError_t error = check_places(to, from, kind);
  ArraySide *places[] = {&to, &from};
  for (int i = 0; i < 2 && !error; i++) {
    const Array *array = places[i]->array;
    if (!array) continue;
    size_t row_bytes = array->extent.width * array->texel_bytes;
    if (places[i]->x >= row_bytes || places[i]->y >= array_size(array).height)
      return cudaErrorInvalidValue;
    places[i]->pointer =
        (char *)allocation_pointer(array->allocation) + places[i]->y * row_bytes + places[i]->x;
  }
  return error ?: copy_1d((void *)to.pointer, from.pointer, size, kind, issue);
}

API_PTDS(cudaMemcpy2DToArray, (cudaArray_t, to), (size_t, x), (size_t, y), (const void *, from),
         (size_t, pitch), (size_t, width), (size_t, height), (CopyKind, kind)) {
  return copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind,
                        SYNCHRONOUS);
}

API_PTSZ(cudaMemcpy2DToArrayAsync, (cudaArray_t, to), (size_t, x), (size_t, y),
         (const void *, from), (size_t, pitch), (size_t, width), (size_t, height), (CopyKind, kind),
         (cudaStream_t, stream)) {
  return copy_rectangle(in_array(to, x, y), in_memory(from, pitch), width, height, kind,
                        on(stream));
}

API_PTDS(cudaMemcpy2DFromArray, (void *, to), (size_t, pitch), (cudaArray_const_t, from),
         (size_t, x), (size_t, y), (size_t, width), (size_t, height), (CopyKind, kind)) {
  return copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind,
                        SYNCHRONOUS);
}

API_PTSZ(cudaMemcpy2DFromArrayAsync, (void *, to), (size_t, pitch), (cudaArray_const_t, from),
         (size_t, x), (size_t, y), (size_t, width), (size_t, height), (CopyKind, kind),
         (cudaStream_t, stream)) {
  return copy_rectangle(in_memory(to, pitch), in_array(from, x, y), width, height, kind,
                        on(stream));
}

API_PTDS(cudaMemcpy2DArrayToArray, (cudaArray_t, to), (size_t, to_x), (size_t, to_y),
         (cudaArray_const_t, from), (size_t, from_x), (size_t, from_y), (size_t, width),
         (size_t, height), (CopyKind, kind)) {
  return copy_rectangle(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height,
                        kind, SYNCHRONOUS);
}

API_PTDS(cudaMemcpyToArray, (cudaArray_t, to), (size_t, x), (size_t, y), (const void *, from),
         (size_t, size), (CopyKind, kind)) {
  return copy_run_of_bytes(in_array(to, x, y), in_memory(from, 0), size, kind, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpyToArrayAsync, (cudaArray_t, to), (size_t, x), (size_t, y), (const void *, from),
         (size_t, size), (CopyKind, kind), (cudaStream_t, stream)) {
  return copy_run_of_bytes(in_array(to, x, y), in_memory(from, 0), size, kind, on(stream));
}

API_PTDS(cudaMemcpyFromArray, (void *, to), (cudaArray_const_t, from), (size_t, x), (size_t, y),
         (size_t, size), (CopyKind, kind)) {
  return copy_run_of_bytes(in_memory(to, 0), in_array(from, x, y), size, kind, SYNCHRONOUS);
}

API_PTSZ(cudaMemcpyFromArrayAsync, (void *, to), (cudaArray_const_t, from), (size_t, x),
         (size_t, y), (size_t, size), (CopyKind, kind), (cudaStream_t, stream)) {
  return copy_run_of_bytes(in_memory(to, 0), in_array(from, x, y), size, kind, on(stream));
}

API_PTDS(cudaMemcpyArrayToArray, (cudaArray_t, to), (size_t, to_x), (size_t, to_y),
         (cudaArray_const_t, from), (size_t, from_x), (size_t, from_y), (size_t, size),
         (CopyKind, kind)) {
  return copy_run_of_bytes(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size, kind,
                           SYNCHRONOUS);
}

static cudaError_t fill(Pitched to, unsigned value, unsigned element_bytes, Extent size,
                        Issue issue) {
  Stream *stream;
  Operation operation = operation_begin(&FILL_OPERATION);
  cudaError_t error = stream_use(issue.stream, &stream)
                          ?: fill_prepare(&operation.fill, to, size, value, element_bytes);
  if (error || extent_is_empty(size)) return error;
  return enqueue(stream, &operation, issue,
                 !issue.asynchronous && host_can_see(operation.fill.to.object));
}

cudaError_t fill_elements(Pitched to, unsigned value, unsigned element_bytes, Extent size,
                          const cudaStream_t *stream) {
  return fill(to, value, element_bytes, size, stream ? on(*stream) : SYNCHRONOUS);
}

static cudaError_t fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                           Issue issue) {
  return fill((Pitched){to, pitch, width, height}, (uint8_t)value, 1, (Extent){width, height, 1},
              issue);
}

API_PTDS(cudaMemset, (void *, to), (int, value), (size_t, size)) {
  return fill_2d(to, size, value, size, 1, SYNCHRONOUS);
}

API_PTSZ(cudaMemsetAsync, (void *, to), (int, value), (size_t, size), (cudaStream_t, stream)) {
  return fill_2d(to, size, value, size, 1, on(stream));
}

API_PTDS(cudaMemset2D, (void *, to), (size_t, pitch), (int, value), (size_t, width),
         (size_t, height)) {
  return fill_2d(to, pitch, value, width, height, SYNCHRONOUS);
}

API_PTSZ(cudaMemset2DAsync, (void *, to), (size_t, pitch), (int, value), (size_t, width),
         (size_t, height), (cudaStream_t, stream)) {
  return fill_2d(to, pitch, value, width, height, on(stream));
}

API_PTDS(cudaMemset3D, (Pitched, to), (int, value), (Extent, size)) {
  return fill(to, (uint8_t)value, 1, size, SYNCHRONOUS);
}

API_PTSZ(cudaMemset3DAsync, (Pitched, to), (int, value), (Extent, size), (cudaStream_t, stream)) {
  return fill(to, (uint8_t)value, 1, size, on(stream));
}
