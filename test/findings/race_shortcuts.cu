// The race check puts stamps off, leaves them out, renumbers them and packs them. Each fault here
// lies behind one of those shortcuts.
// RUN: %cusim-nvcc -I%root/test/include %s -o %t
// RUN: env CUSIM_OPTIONS='--check --jobs 1' %status 66 %t 2>%t.one
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.one
// RUN: %racy env CUSIM_OPTIONS='--check --jobs 3' CUSIM_SPREAD_EAGERLY=1 %status 66 %t 2>%t.three
// RUN: diff %t.one %t.three
// RUN: %racy env CUSIM_OPTIONS=--check CUSIM_INSTRUCTION_SET=portable %status 66 %t 2>%t.portable
// RUN: diff %t.one %t.portable
// RUN: env CUSIM_OPTIONS=--check %t fixed 2>&1 | count 0
#include "Inputs/cases.cuh"
#include "Inputs/streams.cuh"

__device__ unsigned position() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Shared memory: accesses wait in a list until a barrier.

// Only the first of the reads touches the last word. With many, the list overflows.
template <int reads> __global__ void look_up(int *out, bool fixed) {
  __shared__ int table[257];
  table[threadIdx.x] = threadIdx.x * 7 % 256;
  if (threadIdx.x == 0) table[256] = 0;
  __syncthreads();
  int at = threadIdx.x == 200 ? 256 : threadIdx.x;
  for (int k = 0; k < reads; k++) at = table[at];
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (3,0,0) writes table[256], which thread (200,0,0) reads
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (4,0,0) writes table[256], which thread (200,0,0) reads
  if (reads < 100 && threadIdx.x == 3) table[256] = 1;
  if (reads > 100 && threadIdx.x == 4) table[256] = 1;
  out[threadIdx.x] = at;
}
CASE(short_list) { look_up<20><<<1, 256>>>(zeroed(256), fixed); }
CASE(long_list) { look_up<5000><<<1, 256>>>(zeroed(256), fixed); }

__global__ void count(const unsigned char *text, int *out, bool fixed) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x == 77 ? 5 : text[threadIdx.x]], 1);
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (5,0,0) reads bins[5], which thread (77,0,0) atomically updates
  if (threadIdx.x) out[threadIdx.x] = bins[threadIdx.x];
}
CASE(atomics_then_reads) { count<<<1, 256>>>(zeroed<unsigned char>(256), zeroed(256), fixed); }

// The two ranges share one word.
__global__ void fold(int *out, bool fixed) {
  __shared__ int parts[128];
  parts[threadIdx.x] = 1;
  __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (63,0,0) writes parts[63], which thread (0,0,0) reads
  if (threadIdx.x < 64) parts[threadIdx.x] += parts[threadIdx.x + (fixed ? 64 : 63)];
  __syncthreads();
  out[threadIdx.x] = parts[threadIdx.x];
}
CASE(ranges_that_touch) { fold<<<1, 128>>>(zeroed(128), fixed); }

// The threads of the second gang have the same lanes and addresses as those of the first.
__global__ void two_gangs(int *out, bool fixed) {
  __shared__ int slots[512];
  int *own = threadIdx.x < 256 || fixed ? slots : slots - 256;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (256,0,0) writes slots[0], which thread (0,0,0) also writes
  own[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = slots[0];
}
CASE(same_lanes) { two_gangs<<<1, 512>>>(zeroed(512), fixed); }

// Global memory: reads of a table leave no stamps once an earlier block's are there.

constexpr int TABLE = 4096, READERS = 600;

__device__ int read_table(const int *table, bool scattered) {
  return table[(scattered ? position() * 37 : position()) % TABLE];
}

template <bool scattered> __global__ void spoil(int *table, int *out, bool fixed) {
  out[position()] = read_table(table, scattered);
  __syncthreads();
  if (fixed || position() != READERS * 256 - 1) return;
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (255,0,0) of block (599,0,0) writes table[4095], which {{.*}} reads
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (255,0,0) of block (599,0,0) writes table[9], which {{.*}} reads
  if (!scattered) table[TABLE - 1] = 1;
  if (scattered) table[9] = 1;
}
CASE(write_after_rows) { spoil<false><<<READERS, 256>>>(zeroed(TABLE), zeroed(READERS * 256), fixed); }
CASE(write_after_gathers) { spoil<true><<<READERS, 256>>>(zeroed(TABLE), zeroed(READERS * 256), fixed); }

// Each block reads the table, which is all repeats, and a window that shares a few words with the
// last block's. Which of the two blocks is named for such a word depends on when repeats were last
// looked for. That must be the same when workers leave the table's reads out of their logs.
constexpr int SLIDE = 224;
__global__ void slide(int *table, int *out, bool fixed) {
  int sum = table[TABLE + blockIdx.x * SLIDE + threadIdx.x];
  for (int k = 0; k < 40; k++) sum += table[(k * 256 + threadIdx.x) % TABLE] * k;
  out[position()] = sum;
  // CHECK: :[[@LINE+2]]:{{.*}} of block (599,0,0) writes table[{{[0-9]+}}], which {{.*}} reads
  if (!fixed && position() == READERS * 256 - 1)
    table[TABLE + 590 * SLIDE] = 1;
}
CASE(window_among_repeats) { slide<<<READERS, 256>>>(zeroed(TABLE + READERS * 256), zeroed(READERS * 256), fixed); }

// Only the last two blocks touch the word after the table, which is in a chunk that all have read.
__global__ void late_word(int *table, int *out, bool fixed) {
  out[position()] = table[position() % 1000];
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) of block (599,0,0) writes table[1000], which {{.*}} of block (598,0,0) reads
  if (blockIdx.x == READERS - 2) out[position()] = table[threadIdx.x + 745];
  if (position() == (READERS - 1) * 256) table[fixed ? 1001 : 1000] = 1;
}
CASE(first_read_among_repeats) { late_word<<<READERS, 256>>>(zeroed(1024), zeroed(READERS * 256), fixed); }

// Scattered reads that skip each element whose index is `gap` modulo 4, so no chunk is all repeats.
// Then one thread reads a skipped element, and the last block writes it.
template <class T> __global__ void skip_some(T *table, unsigned gap, int *out, bool fixed) {
  unsigned at = position() * 37 % TABLE, skipped = 1000 + gap;
  if (at % 4 == gap) at ^= 1;
  if (position() == (READERS - 2) * 256 + 9) at = skipped;
  out[position()] = table[at];
  if (fixed || position() != (READERS - 1) * 256) return;
  // CHECK: :[[@LINE+3]]:{{.*}} error: {{.*}} writes table[1003], which thread (9,0,0) of block (598,0,0) reads
  // CHECK: :[[@LINE+3]]:{{.*}} error: {{.*}} writes table[1002], which thread (9,0,0) of block (598,0,0) reads
  // CHECK: :[[@LINE+3]]:{{.*}} error: {{.*}} writes table[1001], which thread (9,0,0) of block (598,0,0) reads
  if (gap == 3) table[skipped] = 1;
  if (gap == 2) table[skipped] = 2;
  if (gap == 1) table[skipped] = 3;
}
CASE(skipped_word) { skip_some<<<READERS, 256>>>(zeroed(TABLE), 3, zeroed(READERS * 256), fixed); }
CASE(skipped_byte) { skip_some<<<READERS, 256>>>(zeroed<char>(TABLE), 2, zeroed(READERS * 256), fixed); }
CASE(skipped_by_this_launch_only) {
  int *table = zeroed(TABLE), *out = zeroed(READERS * 256);
  skip_some<<<READERS, 256>>>(table, 0, out, true);
  skip_some<<<READERS, 256>>>(table, 1, out, fixed);
}

// What a block releases does not take in the reads of the blocks after it.
__global__ void free_early(int *table, int *done, int *out, bool fixed) {
  bool is_last = blockIdx.x == READERS - 1;
  if (!is_last) out[position()] = table[threadIdx.x];
  __syncthreads();
  if (threadIdx.x) return;
  if (!is_last && (fixed || blockIdx.x != READERS - 2)) {
    __threadfence();
    atomicAdd(done, 1);
  } else if (is_last) {
    while (atomicAdd(done, 0) < READERS - (fixed ? 1 : 2)) {}
    __threadfence();
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} of block (599,0,0) writes table[7], which thread (7,0,0) of block (598,0,0) reads
    table[7] = 1;
  }
}
CASE(one_reader_is_not_awaited) {
  free_early<<<READERS, 256>>>(zeroed(256), zeroed(), zeroed(READERS * 256), fixed);
}

// Each barrier adds an entry to the array's table, so that is tidied several times.
__global__ void churn(int *words, bool fixed) {
  if (position() == 5) words[64] = 1;
  for (int k = 0; k < 5000; k++) {
    words[position()] += k;
    __syncthreads();
  }
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) of block (1,0,0) reads words[64], which thread (5,0,0) of block (0,0,0) writes
  if (position() == (fixed ? 6 : 33)) words[position()] = words[64];
}
CASE(across_tidying) { churn<<<2, 32>>>(zeroed(65), fixed); }

// The stamps of scattered bytes lose their threads to be packed, but keep their lines.
constexpr unsigned BYTES = 1 << 20;

__device__ unsigned shuffled(unsigned i) {
  i = (i ^ i >> 9) * 0x9e3779b1u % BYTES;
  return (i ^ i >> 11) * 0x85ebca6bu % BYTES;
}

__global__ void scatter(unsigned char *bytes) {
  unsigned at = shuffled(position());
  if (at != 70000)
    bytes[at] = 1;
  else
    bytes[70000] = 2; // the odd one
}

__global__ void clear(unsigned char *bytes) { bytes[position()] = 0; }

__global__ void peek(const unsigned char *bytes, int *out) {
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads bytes[70000], which kernel scatter in stream {{[0-9]+}} writes
  // CHECK: // the odd one
  *out = bytes[70000];
}

CASE(packed_after_its_launch) {
  unsigned char *bytes = zeroed<unsigned char>(BYTES), *others = zeroed<unsigned char>(BYTES);
  int *out = zeroed();
  Stream first, second;
  scatter<<<BYTES / 256, 256, 0, first>>>(bytes);
  for (int k = 0; k < 4; k++) clear<<<BYTES / 256, 256, 0, first>>>(others);
  peek<<<1, 1, 0, fixed ? first : second>>>(bytes, out);
}

// Element 341 lies in two chunks.
struct Triple {
  int parts[3];
};
__global__ void straddle(Triple *to, const Triple *from, int *out, size_t size, bool fixed) {
  memcpy(&to[position()], &from[position()], size);
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (256,0,0) reads byte 8 of to[341], which thread (341,0,0) writes
  if (threadIdx.x == 256) *out = to[341].parts[2];
}
CASE(across_chunks) {
  straddle<<<1, 512>>>(zeroed<Triple>(512), zeroed<Triple>(512), zeroed(), sizeof(Triple), fixed);
}

// Small blocks run several to a gang.
template <int threads> __global__ void neighbours(int *values, int *out, bool fixed) {
  values[position()] = 1;
  // CHECK: :[[@LINE+3]]:{{.*}} error: thread (2,0,0) of block (101,0,0) reads {{.*}} thread (2,0,0) of block (100,0,0) writes with nothing to order the two blocks
  // CHECK: block (101,0,0), thread (2,0,0)
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (40,0,0) reads {{.*}} thread (8,0,0) writes with no barrier between
  if (!fixed && threads == 32 && position() == 101 * 32 + 2) *out = values[position() - 32];
  if (!fixed && threads == 64 && position() == 101 * 64 + 40) *out = values[position() - 32];
}
CASE(joined_blocks) {
  neighbours<32><<<128, 32>>>(zeroed(128 * 32), zeroed(), fixed);
  neighbours<64><<<128, 64>>>(zeroed(128 * 64), zeroed(), fixed);
}

// Idle lanes in the midst of a row leave no stamps, and are held against none.
__global__ void every_third(int *values, int *out, bool fixed) {
  if (threadIdx.x % 3) values[threadIdx.x] = 1;
  if (threadIdx.x % 3 == 2) out[threadIdx.x] = values[threadIdx.x + 1];
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads values[1], which thread (1,0,0) writes
  if (threadIdx.x % 3 == 0) out[threadIdx.x] = values[threadIdx.x + 1];
}
CASE(rows_with_holes) { every_third<<<1, 255>>>(zeroed(256), zeroed(256), fixed); }

// Atomics that repeat those of earlier blocks, until one thread of the last block awaits them all.
__global__ void tally(int *sum, int *out, bool fixed) {
  bool is_last = blockIdx.x == READERS - 1;
  if (is_last && threadIdx.x == 0)
    while (atomicAdd(sum, 0) < (READERS - 1) * 256) {}
  __syncthreads();
  if (!is_last || threadIdx.x == 40) atomicAdd(sum, 1);
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads {{.*}} thread (40,0,0) atomically updates
  if (is_last && threadIdx.x == 0) out[1] = *sum;
}
CASE(update_among_repeats) { tally<<<READERS, 256>>>(zeroed(), zeroed(2), fixed); }
