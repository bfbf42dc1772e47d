// Work that runs at once while its thread captures, and work that is meant to.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"
#include "Inputs/streams.cuh"

#include <thread>

__global__ void add(const int *in, int *out) { *out += *in; }

// Only a non-blocking stream's capture lets the default stream be used at all.
struct Setting {
  Stream stream{cudaStreamNonBlocking}, side{cudaStreamNonBlocking};
  int *in = zeroed(), *out = zeroed(), *other = zeroed();
};

CASE(launch_names_no_stream) {
  Setting s;
  Captured graph(s.stream, [&] {
    // CHECK: :[[@LINE+2]]:{{.*}} warning: kernel add runs at once in the default stream, {{.*}} [capture-escape]
    // CHECK: note: the capture begins here
    add<<<1, 1, 0, fixed ? s.stream.handle : 0>>>(s.in, s.out);
  });
}

CASE(memset_and_copy_name_no_stream) {
  Setting s;
  Captured graph(s.stream, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMemset runs at once
    fixed ? cudaMemsetAsync(s.out, 0, 4, s.stream) : cudaMemset(s.out, 0, 4);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMemcpyAsync runs at once
    cudaMemcpyAsync(s.other, s.out, 4, cudaMemcpyDeviceToDevice, fixed ? s.stream.handle : 0);
  });
}

CASE(second_stream_never_joins) {
  Setting s;
  Captured graph(s.stream, [&] {
    add<<<1, 1, 0, s.stream>>>(s.in, s.out);
    if (fixed) follow(s.side, s.stream);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: kernel add runs at once in a stream that has not joined
    add<<<1, 1, 0, s.side>>>(s.out, s.other);
    if (fixed) follow(s.stream, s.side);
  });
}

CASE(wrong_stream_is_captured) {
  Setting s;
  Captured graph(fixed ? s.stream : s.side, [&] {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: kernel add runs at once in a stream that has not joined
    add<<<1, 1, 0, s.stream>>>(s.in, s.out);
  });
}

CASE(side_work_on_purpose) {
  Setting s;
  Captured graph(s.stream, [&] {
    cudaMemsetAsync(s.out, 0, 4, s.side); // prepares the graph's memory
    add<<<1, 1, 0, s.stream>>>(s.in, s.out);
    add<<<1, 1, 0, s.side>>>(s.in, s.other); // shares only what both read
  });
}

CASE(default_stream_on_purpose) {
  Setting s;
  Captured graph(s.stream, [&] {
    add<<<1, 1, 0, s.stream>>>(s.in, s.out);
    std::thread([&] { add<<<1, 1>>>(s.in, s.other); }).join();
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaMemset(s.other, 0, 4);
    cudaThreadExchangeStreamCaptureMode(&mode);
  });
}
