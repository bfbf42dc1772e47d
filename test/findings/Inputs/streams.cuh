// A stream that lasts until its case ends, and a way to order two.
#pragma once

struct Stream {
  cudaStream_t handle;
  explicit Stream(unsigned flags = cudaStreamDefault) { cudaStreamCreateWithFlags(&handle, flags); }
  ~Stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }
};

inline void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
  cudaEventDestroy(event);
}

// Captures what `issue` puts in the stream.
struct Captured {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  template <typename Issue> Captured(cudaStream_t stream, Issue issue) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    issue();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph);
  }
  ~Captured() {
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
  }
  void run(cudaStream_t stream) const {
    cudaGraphLaunch(exec, stream);
    cudaStreamSynchronize(stream);
  }
};
