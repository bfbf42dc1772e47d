// --explore groups the runs of a schedule-dependent program, and its commands replay them.
// RUN: %status 66 %cusim-run --explore 24 %s -- last 2> %t.outcomes
// RUN: FileCheck %s < %t.outcomes
// CHECK: cusim: 24 runs, 2 outcomes
// CHECK: outcome 1: {{[0-9]+}} runs, status 0
// CHECK-NEXT: result [[#RESULT:]]
// CHECK-NEXT: replay: {{.*}}cusim-run --seed {{[0-9]+}} {{.*}}explore.cu -- last
// CHECK: outcome 2:
// CHECK-NEXT: result [[#3 - RESULT]]

// RUN: sed -n 's/^  replay: //p' %t.outcomes | sh > %t.replayed
// RUN: sed -n 's/^    //p' %t.outcomes | diff - %t.replayed

// RUN: %cusim-run --explore 8 --seed 100 %s 2>&1 | FileCheck %s --check-prefix STEADY
// STEADY: cusim: 8 runs, 1 outcome
// STEADY: result 3
// STEADY-NEXT: --seed 100

// Warnings are shown too, but make no other outcome and leave the status alone.
// RUN: %cusim-run --explore 4 --check %s 2>&1 | FileCheck %s --check-prefix WARNING
// WARNING: cusim: 4 runs, 1 outcome
// WARNING: in 4 runs:
// WARNING-NEXT: explore.cu:[[@LINE+6]]:{{.*}}: warning: {{.*}} [data-race]
// WARNING-NEXT: replay: {{.*}}--seed 1 {{.*}}--check

__managed__ int result, touched;

__global__ void contribute(bool last_wins) {
  touched = 1;
  if (last_wins) atomicExch(&result, blockIdx.x + 1);
  else atomicAdd(&result, blockIdx.x + 1);
}

int main(int count, char **) {
  contribute<<<2, 1>>>(count > 1);
  cudaDeviceSynchronize();
  printf("result %d\n", result);
}
