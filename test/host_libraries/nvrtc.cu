// NVRTC: its calls, options and headers, and the language of a source that has no host.
// UNSUPPORTED: through-nvcc
// RUN: rm -rf %t && mkdir -p %t/own %t/folder && cd %t
// RUN: echo '#define BESIDE 3' > own/beside.h && echo '#define ON_PATH 4' > folder/on_path.h
// RUN: echo '#error the header in memory comes first' > folder/cstdint
// RUN: %cusim-run --check %s -lnvrtc -lcuda 2>&1 | count 0
//
// Every function of nvrtc.h is there.
// RUN: echo '#include <nvrtc.h>' > all.c && %cusim-nvcc -E all.c \
// RUN:   | grep -oP '\bnvrtc[A-Z]\w+(?=\()' | sort -u > declared && test $(wc -l < declared) -ge 24
// RUN: nm -D --defined-only --just-symbols %build/lib/libcusim.so | sort \
// RUN:   | comm -23 declared - | count 0
#include "Inputs/nvrtc.cuh"

#include <algorithm>
#include <thread>

void test_queries() {
  int major, minor, count;
  RESULT(SUCCESS, nvrtcVersion(&major, &minor));
  EXPECT_EQ(major * 1000 + minor * 10, CUDA_VERSION);
  RESULT(ERROR_INVALID_INPUT, nvrtcVersion(nullptr, &minor));
  RESULT(SUCCESS, nvrtcGetNumSupportedArchs(&count));
  std::vector<int> all(count);
  RESULT(SUCCESS, nvrtcGetSupportedArchs(all.data()));
  EXPECT(std::is_sorted(all.begin(), all.end()) && all[0] == 75);
#define NAMED(code) EXPECT(!strcmp(nvrtcGetErrorString(code), #code))
  NAMED(NVRTC_SUCCESS);
  NAMED(NVRTC_ERROR_COMPILATION);
  NAMED(NVRTC_ERROR_TIME_TRACE_FILE_WRITE_FAILED);
  EXPECT(!strcmp(nvrtcGetErrorString(nvrtcResult(31)), "NVRTC_ERROR unknown"));
}

void test_misuse() {
  nvrtcProgram program = nullptr;
  const char *twice[] = {"a.h", "a.h"}, *name;
  RESULT(ERROR_INVALID_PROGRAM, nvrtcDestroyProgram(&program));
  RESULT(ERROR_INVALID_PROGRAM, nvrtcCompileProgram(program, 0, nullptr));
  RESULT(ERROR_INVALID_INPUT, nvrtcCreateProgram(&program, nullptr, "", 0, nullptr, nullptr));
  RESULT(ERROR_INVALID_INPUT, nvrtcCreateProgram(&program, "", "", 1, nullptr, nullptr));
  RESULT(ERROR_INVALID_INPUT, nvrtcCreateProgram(&program, "", "", 2, twice, twice));
  RESULT(SUCCESS, nvrtcCreateProgram(&program, "", nullptr, 0, nullptr, nullptr));
  RESULT(ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, nvrtcGetLoweredName(program, "f", &name));
  RESULT(SUCCESS, nvrtcSetFlowCallback(program, [](void *, void *) { return 1; }, nullptr));
  RESULT(ERROR_CANCELLED, nvrtcCompileProgram(program, 0, nullptr));
  RESULT(SUCCESS, nvrtcDestroyProgram(&program));

  for (const char *option : {"-O3", "--rdc=true", "-rdc", "-ftz=1", "-arch=sm_70", "-arch=sm_80a",
                             "-std=c++23", "-G=true", "kernel.cu", "", "--optix-ir"}) {
    Program refused("", {option});
    RESULT(ERROR_INVALID_OPTION, refused.result);
    EXPECT(refused.says("nvrtc: error: "));
  }
}

void test_options() {
  // 1e-20 squared is a denormal number.
  std::string source = kernel("volatile float tiny = 1e-20f; int list[] = {LIST};"
                              "*out = __CUDA_ARCH__ + list[1] + SPACED + (tiny * tiny > 0);") +
                       "#ifdef GONE\n#error\n#endif";
  Strings options = {"-DLIST=1,20", "-D SPACED=4", "-D", "GONE", "--undefine-macro=GONE",
                     "-lineinfo",   "-Xptxas",     "-v", " --maxrregcount=32 "};
  Program by_default(source, options);
  EXPECT_EQ(run(by_default.load()), 750 + 20 + 4 + 1);
  EXPECT(by_default.log().empty() && by_default.cubin().empty());
  EXPECT(by_default.link_time_ir().empty());

  options.insert(options.end(), {"--gpu-architecture", "sm_80", "--use_fast_math"});
  Program for_chip(source, options);
  CUmodule module;
  OK(cuModuleLoadData(&module, for_chip.cubin().data()));
  EXPECT_EQ(run(module), 800 + 20 + 4);
}

void test_headers() {
  Headers headers = {{"cstdint", "namespace std { typedef long long int64_t; }"},
                     {"deep/er/a.h", "#include <../up.h>\nconstexpr int a = UP;"}, // has no guard
                     {"../up.h", "#define UP (1 * SCALE)"},
                     {"/absolute/b.h", "constexpr int b = 20;"},
                     {"first.h", "#define FIRST 5000"}};
  std::string start = "// a comment\n#include <cstdint>\n#define SCALE 1\n"
                      "#include \"deep/er/a.h\"\n"
                      "#include </absolute/b.h>\n#include \"beside.h\"\n#include <on_path.h>\n";
  // From the second source on, these headers are precompiled.
  for (int i = 0; i < 3; i++) {
    std::string body = "*out = std::int64_t(a) + b + BESIDE * 100 + ON_PATH * 10000 + FIRST + "
                       "__LINE__ * 100000 + sizeof __FILE__ + " + std::to_string(i) + ";";
    Program program(start + kernel(body), {"-Ifolder", "--pre-include=first.h"}, headers, {},
                    "own/k.cu");
    EXPECT_EQ(run(program.load()), 845321 + (int)sizeof "own/k.cu" + i);
  }
  Program apart(start, {"-Ifolder", "--no-source-include"}, headers, {}, "own/k.cu");
  EXPECT(apart.says("own/k.cu(6): catastrophic error: cannot open source file \"beside.h\""));
}

void test_log() {
  Program missing("#include <a.h>", {}, {{"a.h", "\n#include <stdint.h>"}});
  RESULT(ERROR_COMPILATION, missing.result);
  EXPECT(missing.says("a.h(2): catastrophic error: cannot open source file \"stdint.h\""));
  Program wrong("#include <a.h>\n\n" + kernel("*out = absent;"), {}, {{"a.h", ""}}, {}, "");
  EXPECT(wrong.says("default_program(3): error: ") && wrong.says("*out = absent;"));
  Program in_template("template <int> __global__ void k() {\n  absent(1);\n}", {}, {}, {"k<1>"});
  EXPECT(in_template.says("kernel.cu(2): error: "));

  std::string unused = "\n" + kernel("int spare;");
  for (int cached = 0; cached < 2; cached++) {
    Program warned(unused);
    RESULT(SUCCESS, warned.result);
    EXPECT(warned.says("kernel.cu(2): warning #177-D: "));
  }
  EXPECT(Program("#line 9 \"script.py\"" + unused).says("script.py(9): warning"));
  EXPECT(Program(unused, {"-w"}).log().empty());
  EXPECT(Program(unused, {"-diag-suppress=550,177"}).log().empty());
  RESULT(ERROR_COMPILATION, Program(unused, {"--diag-error=177"}).result);
}

void test_names() {
  std::string source = R"(
    namespace space { __constant__ int scale = 2; }
    static __constant__ int offsets[2];
    static __device__ int shift;
    template <class T, int n> __global__ void scaled(T *out) { *out = n * space::scale; }
    static __global__ void shifted(int *out) { *out = offsets[1] + shift; }
    __device__ void function() {})";
  Program program(source, {}, {}, {"scaled<int, 3>", "&space::scale", "&shifted"});
  EXPECT(!strcmp(program.lowered("scaled<int, 3>"), "_Z6scaledIiLi3EEvPT_"));
  CUmodule module = program.load();
  auto set = [&](const char *name, int value) {
    CUdeviceptr address = 0;
    size_t size = 0;
    OK(cuModuleGetGlobal(&address, &size, module, name));
    OK(cuMemsetD32(address, value, size / sizeof value));
  };
  set(program.lowered("&space::scale"), 7);
  EXPECT_EQ(run(module, program.lowered("scaled<int, 3>")), 21);
  // What is static has the symbol that it would have if it were not.
  set("offsets", 30);
  set("shift", 4);
  EXPECT_EQ(run(module, program.lowered("&shifted")), 34);
  EXPECT_EQ(run(module, "_Z7shiftedPi"), 34);

  const char *name;
  RESULT(ERROR_NAME_EXPRESSION_NOT_VALID, nvrtcGetLoweredName(program.handle, "shifted", &name));
  RESULT(ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, nvrtcAddNameExpression(program.handle, "f"));
  for (const char *wrong : {"function", "absent"}) {
    Program refused(source, {}, {}, {wrong});
    RESULT(ERROR_COMPILATION, refused.result);
    EXPECT(refused.says("name expression"));
  }
}

void test_language() {
  Program own_library(R"(
    #if !defined(__CUDACC_RTC__) || defined(INFINITY) || __has_include(<cmath>)
    #error
    #endif
    typedef long long int64_t;
    struct CUtensorMap {};
    namespace std { struct true_type {}; __device__ int abs(int) { return 1; } }
    __device__ int isnormal(float) { return 20; }
    struct Counter { int count = 9; };)" + kernel(R"(
      __shared__ Counter counter; // needs a repair
      counter.count = 300;
      int *cell = new int(std::abs(0));
      for (int part : {isnormal(1), counter.count}) *cell += part;
      new (out) int(std::move(*cell) + sqrtf(16e6f));
      delete cell;
      assert(*out);)"));
  EXPECT_EQ(run(own_library.load()), 4321);

  std::string unmarked = R"(
    extern "C" void *malloc(size_t), free(void *);
    int table[] = {1, 20}, for_host;
    int sum() { return table[0] + table[1]++; })" + kernel("free(malloc(4)); sum(); *out = sum();");
  Program on_device(unmarked, {"-default-device"}, {}, {"&for_host"});
  EXPECT_EQ(run(on_device.load()), 22);
  EXPECT(!strcmp(on_device.lowered("&for_host"), "for_host"));
  RESULT(ERROR_COMPILATION, Program(unmarked).result);
}

void test_link() {
  std::string half = "#include <cuda_fp16.h>\n";
  Program caller(half + "__device__ half twice(half);" +
                     kernel("*out = twice(half(10) + half(11));"),
                 {"-rdc=true"});
  Program callee(half + "__device__ half twice(half x) { return x + x; }", {"-dlto"});
  EXPECT_EQ(callee.ptx().size(), 1U);
  CUlinkState link;
  CUmodule module;
  void *image;
  OK(cuLinkCreate(0, nullptr, nullptr, &link));
  for (std::string part : {caller.ptx(), callee.link_time_ir()})
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, part.data(), part.size(), "", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &image, nullptr));
  OK(cuModuleLoadData(&module, image));
  EXPECT_EQ(run(module), 42);
  OK(cuLinkDestroy(link));
}

void test_threads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++)
    threads.emplace_back([=] {
      Program program("template <int> __global__ void k() {}", {}, {}, {i % 2 ? "k<1>" : "k<0>"});
      EXPECT_EQ(program.lowered(i % 2 ? "k<1>" : "k<0>")[7], '0' + i % 2); // _Z1kILi0EEvv
    });
  for (std::thread &thread : threads) thread.join();
}

int main() {
  test_queries();
  test_misuse();
  test_options();
  test_headers();
  test_log();
  test_names();
  test_language();
  test_link();
  test_threads();
  return finish();
}
