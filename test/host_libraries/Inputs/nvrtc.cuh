// What the tests of NVRTC share.
#pragma once

#include "../../runtime/Inputs/driver.cuh"

#include <map>
#include <nvrtc.h>
#include <string>
#include <vector>

using Strings = std::vector<const char *>;
using Headers = std::map<std::string, std::string>;

#define RESULT(name, ...) EXPECT_EQ((__VA_ARGS__), NVRTC_##name)

struct Program {
  nvrtcProgram handle;
  nvrtcResult result;

  Program(std::string source, Strings options = {}, Headers headers = {}, Strings names = {},
          const char *name = "kernel.cu") {
    Strings header_names, texts;
    for (auto &[header, text] : headers) {
      header_names.push_back(header.c_str());
      texts.push_back(text.c_str());
    }
    RESULT(SUCCESS, nvrtcCreateProgram(&handle, source.c_str(), name, texts.size(), texts.data(),
                                       header_names.data()));
    for (const char *expression : names)
      RESULT(SUCCESS, nvrtcAddNameExpression(handle, expression));
    result = nvrtcCompileProgram(handle, options.size(), options.data());
  }
  Program(const Program &) = delete;
  ~Program() { RESULT(SUCCESS, nvrtcDestroyProgram(&handle)); }

  std::string get(decltype(nvrtcGetPTXSize) get_size, decltype(nvrtcGetPTX) get_bytes) const {
    size_t size = 0;
    RESULT(SUCCESS, get_size(handle, &size));
    std::string bytes(size, '?');
    if (size) RESULT(SUCCESS, get_bytes(handle, bytes.data()));
    return bytes;
  }
  std::string log() const { return get(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str(); }
  std::string ptx() const { return get(nvrtcGetPTXSize, nvrtcGetPTX); }
  std::string cubin() const { return get(nvrtcGetCUBINSize, nvrtcGetCUBIN); }
  std::string link_time_ir() const { return get(nvrtcGetLTOIRSize, nvrtcGetLTOIR); }
  bool says(const char *words) const { return log().find(words) != std::string::npos; }

  const char *lowered(const char *expression) const {
    const char *name = "";
    RESULT(SUCCESS, nvrtcGetLoweredName(handle, expression, &name));
    return name;
  }

  CUmodule load() const {
    if (result != NVRTC_SUCCESS) exit(puts(log().c_str()));
    CUmodule module = nullptr;
    CUDA_OK(cudaFree(nullptr)); // makes a context current
    OK(cuModuleLoadData(&module, ptx().data()));
    return module;
  }
};

// Runs a kernel that takes a pointer to one int, and returns that.
static int run(CUmodule module, const char *kernel = "test", unsigned threads = 1) {
  CUfunction function;
  int *out = managed<int>();
  void *arguments[] = {&out};
  OK(cuModuleGetFunction(&function, module, kernel));
  OK(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr));
  cuCtxSynchronize();
  return *out;
}

static std::string kernel(std::string body) {
  return "extern \"C\" __global__ void test(int *out) { " + body + " }\n";
}
