# What scripts/test-wheel asks of an installed cusim, in a folder that also holds examples/.
set -euxo pipefail

# finds KIND ARGUMENT...: the run must end with that finding.
finds() {
  local status=0
  cusim-run --check "${@:2}" 2>findings.txt || status=$?
  grep -F "[$1]" findings.txt
  ((status == 66))
}

cusim-run --doctor
# Of 0 to 9999, 3334 are multiples of 3, 1429 of 7, and 477 of both.
cusim-run --check examples/compaction.cu | grep -x 'kept 5714 of 10000, in order'
finds data-race examples/race.cu
cusim-run --check product.cu | grep -x '23 34 31 46'
printf '%s\n' 'break 9' run 'print in[7]' | cusim-run --debugger examples/differences.cu | grep ' = 21$'
cusim-run --device-coverage device.info examples/differences.cu
grep -x DA:9,512 device.info
# The sum of the squares of 0 to 63 is 63 * 64 * 127 / 6.
cat >squares.py <<END
import numpy as np
from numba import cuda

@cuda.jit
def square(values):
    values[cuda.grid(1)] **= 2

values = cuda.to_device(np.arange(64))
square[2, 32](values)
print(values.copy_to_host().sum())
END
cusim-run --check squares.py | grep -x 85344
finds data-race examples/numba_race.py

# A header of the recent CCCL, which is fetched now.
printf '#include <cuda/devices>\n#include <cuda/launch>\nint main() { return cuda::devices.size() != 1; }\n' >recent.cu
cusim-nvcc -M recent.cu | grep -F recent.o
cusim-run recent.cu

# The archiver, OpenMP and GCC's linker.
cusim-nvcc -Xcompiler -fopenmp -lib threads.cu -o libthreads.a
cusim-run --exec g++ -L. -lthreads -lcudart -Wl,-rpath,"$(cusim-nvcc --toolkit-root)/lib64/openmp" -o threads
./threads | grep -x '3 threads'
cusim-run -Xcompiler -fopenmp threads.cu | grep -x '3 threads'

if [[ -e /usr/bin/cmake ]]; then
  cusim-run --exec cmake -B out
  cusim-run --exec cmake --build out
  cusim-run --check --exec out/product | grep -x '23 34 31 46'
fi
