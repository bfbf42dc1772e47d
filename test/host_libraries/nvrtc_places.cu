// Findings, traces and profiles quote what NVRTC was given, though no file holds it.
// UNSUPPORTED: through-nvcc
// RUN: rm -rf %t && mkdir -p %t/one %t/other && cd %t
// RUN: %cusim-nvcc -I%root/test/include %s -lnvrtc -lcuda -o program
// RUN: env CUSIM_OPTIONS=--check ./program 3 2>&1 | count 0
// RUN: not ./program 4 2>&1 | FileCheck %s
// CHECK:      store.h:2:{{[0-9]+}}: error: thread (0,0,0) writes {{.*}}[out-of-bounds]
// CHECK-NEXT: 2 | __device__ void store(int *tile, int at) { tile[at] = 1; }
// CHECK-DAG:  {{^}}tiles:4{{.*}}note:
// CHECK-DAG:  4 |   __shared__ int tile[4];
// CHECK-DAG:  {{^}}tiles:5:{{.*}}note:
// CHECK-DAG:  5 |   store(tile, LAST);
//
// Two programs of one name each have their own text.
// RUN: env CUSIM_OPTIONS=--trace ./program 3 2>&1 | FileCheck %s --check-prefix=LINES
// RUN: env CUSIM_OPTIONS=--profile ./program 3 2>&1 | FileCheck %s --check-prefix=LINES
// LINES-DAG: tiles:1{{.*}}*out = 7;
// LINES-DAG: tiles:6{{.*}}*out = tile[3];
//
// Another process, in another folder and with a name in another temporary one, runs no clang. If it
// did, it would write that file.
// RUN: export TMPDIR=%t CC_PRINT_OPTIONS=1 CC_PRINT_OPTIONS_FILE=%t/clang.log
// RUN: cd one && ../program 3 %t/one/tiles.cu && rm -f ../clang.log
// RUN: cd ../other && ../program 3 %t/other/tiles.cu && test ! -e ../clang.log
#include "Inputs/nvrtc.cuh"

int main(int count, char **arguments) {
  const char *name = count > 2 ? arguments[2] : "tiles";
  std::string last = std::string("-DLAST=") + arguments[1];
  EXPECT_EQ(run(Program(kernel("*out = 7;"), {}, {}, {}, name).load()), 7);
  Program program("#include \"store.h\"\n"
                  "\n"
                  "extern \"C\" __global__ void test(int *out) {\n"
                  "  __shared__ int tile[4];\n"
                  "  store(tile, LAST);\n"
                  "  *out = tile[3];\n"
                  "}",
                  {last.c_str()},
                  {{"store.h", "\n__device__ void store(int *tile, int at) { tile[at] = 1; }"}},
                  {}, name);
  EXPECT_EQ(run(program.load()), 1);
  return finish();
}
