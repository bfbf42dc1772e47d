// CUB's radix sort of a whole array, against std::sort. See harness.cuh.
// REQUIRES: all
// RUN: %cusim-run -DSHRINK=64 %s -- device_sort
#include "harness.cuh"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>

SERIAL sort_serial(int n, const unsigned *keys, unsigned *sorted) {
  std::copy(keys, keys + n, sorted);
  std::sort(sorted, sorted + n);
}

static Result run_device_sort() {
  const int n = (1 << 22) / SHRINK;
  auto keys = random_ints<unsigned>(n, 0, 1 << 16, 1), low = random_ints<unsigned>(n, 0, 1 << 16, 2);
  for (int i = 0; i < n; i++) keys[i] = keys[i] << 16 | low[i];
  DeviceArray<unsigned> device(keys);
  size_t bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, device.data(), device.data(), n));
  DeviceArray<char> room{std::vector<char>(bytes)};
  return compare(
      std::vector<unsigned>(n),
      [&](unsigned *sorted) {
        check(cub::DeviceRadixSort::SortKeys(room.data(), bytes, device.data(), sorted, n));
      },
      [&](unsigned *sorted) { sort_serial(n, keys.data(), sorted); });
}

int main(int argc, char **argv) { return run_named(argc, argv, {{"device_sort", run_device_sort}}); }
