// A repair of nvcc's dialect changes nothing but the form that clang refused. Each expected value
// follows from the rules of C++. dialect.cu has the forms themselves.
// RUN: %conform %s
#include "expect.cuh"

#include <string>

// clang-format off
__host__ __device__ bool same(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

__device__ int kind(int &) { return 1; }
__device__ int kind(const int &) { return 2; }

#define LABEL(n) case n:
#define POINTER int *

__global__ void case_past_declarations(int which) {
  int total = 100, reused = 0;
  switch (which) {
  case 0:
    int step = 1, total = 2;
    EXPECT_EQ(step + total, 3);
    POINTER address = &step, plain = 4;
    EXPECT_EQ(*address + plain, 5);
    const int fixed = which + 6;
    EXPECT_EQ(fixed + kind(fixed), 8);
    float2 pair = {1.5f, 2}, copy(pair);
    EXPECT_EQ(copy.x + copy.y, 3.5f);
    auto *deduced = &fixed;
    EXPECT_EQ(kind(*deduced), 2);
    int (*choose)(int &) = kind;
    EXPECT_EQ(choose(step), 1);
  LABEL(1)
    step = 9;
    int last = step;
    reused = last;
  default: break;
  }
  EXPECT_EQ(total, 100);
  EXPECT_EQ(reused, 9);
}

#define AS_INT(x) ((int)x)
#define NAMED(x) (text = #x, x)
#define END bytes + 16
#define PASTE(a, b) a##b
#define UNIQUE(n) PASTE(unique, n)
#define COUNTED(x) int UNIQUE(__COUNTER__) = x

template <class To, class From> __device__ To convert(From value) { return (To)value; }
template <class T> __device__ bool is_positive(T value) { return value > 0; }
struct First { int a; };
struct Second { int b; };
struct Both : First, Second {};

__global__ void casts() {
  alignas(32) char bytes[32];
  EXPECT_EQ(AS_INT(&bytes[3]) & 31, 3);
  EXPECT_EQ(AS_INT(-2.5), -2);
  const char *text;
  int low = NAMED((unsigned)(bytes + 5) % 32);
  EXPECT(low == 5 && same(text, "(unsigned)(bytes + 5) % 32"));
  low = (unsigned char)END * 2 - (unsigned char)bytes;
  EXPECT_EQ(low, 32);
  COUNTED((int)bytes & 31);
  COUNTED((int)bytes & 31);
  COUNTED(0);

  EXPECT_EQ(convert<int>(bytes + 7) & 31, 7);
  EXPECT_EQ(convert<int>(-7.5), -7);
  Both both;
  EXPECT(convert<Second *>(&both) == &both);
  EXPECT(is_positive(bytes) && !is_positive(-1) && is_positive(0.5));
  low = (int)bytes + __LINE__ - (int)bytes;
  EXPECT_EQ(low, __LINE__ - 1);
}

__device__ int last_shown;
__device__ int show(int value) { return last_shown = value; }
#define show(value) show(value + 1)

#define LANE_INTO(out) "mov.u32 " out ", %laneid;"
#define READ(name, out) asm("mov.u32 %0, %" #name ";" : "=r"(out))

__global__ void macros() {
  alignas(4) char bytes[4];
  EXPECT_EQ(show((int)bytes % 4), 1);
  unsigned lane, size;
  asm(LANE_INTO("%0") : "=r"(lane));
  READ(ntid.x, size);
  EXPECT(lane == 0 && size == 1);
  EXPECT(same(LANE_INTO("r"), "mov.u32 r, %laneid;"));
}

struct Tally { int value = 7; };
#ifdef __CUDA_ARCH__
#define SHARED_ON_DEVICE __shared__
#define EITHER_SIDE __host__ __device__
#else
#define SHARED_ON_DEVICE
#define EITHER_SIDE
#endif

template <class T> EITHER_SIDE int rank_of(T) { return 0; }
template <> int rank_of<float>(float) { return 1; }

// On the host, each of these is a new variable in each call.
__host__ __device__ int next_tallies() {
  SHARED_ON_DEVICE Tally first;
#ifdef __CUDA_ARCH__
  __shared__
#endif
  Tally second;
#ifdef __CUDA_ARCH__
  first.value = second.value = rank_of(1.0f) - 1;
#endif
  return ++first.value + ++second.value;
}

const double width = 0.25;
const int bins = 1 / width;
float gain = 3;
const float doubled = gain * 2;

__global__ void shared_variables() {
  __shared__ int histogram[bins];
  EXPECT_EQ(sizeof histogram, 4 * sizeof(int));
  __shared__ Tally tally;
  static_assert(std::is_same_v<decltype(tally), Tally>);
  extern __shared__ int sized[3], unsized[];
  sized[0] = 1;
  unsized[0] = 2;
  EXPECT_EQ(sized[0] + unsized[0] + next_tallies(), 5);
}

struct Scale { float factor = 1; };
std::string history;
struct Logged {
  char name;
  Logged(char name = 'z') : name(name) { history += name; }
  ~Logged() { history += toupper(name); }
};

void variable_arrays(int count) {
  Scale scales[count] = {{4}};
  EXPECT(scales[0].factor == 4 && scales[2].factor == 1);
  { Logged logged[count] = {'a', 'b'}; }
  EXPECT(history == "abzZBA");
  std::string words[count] = {"one"};
  EXPECT(words[0] == "one" && words[2].empty());
  int length = 1;
  alignas(64) const int once[++length] = {length}, flat[count][2] = {1, 2, 3};
  EXPECT(length == 2 && sizeof once == 2 * sizeof(int) && once[0] == 2 && (size_t)once % 64 == 0);
  EXPECT(flat[1][0] == 3 && flat[2][1] == 0);
  int sum = 0, rows[count][count] = {{1, 2}, {3}};
  for (int value : rows[1]) sum += value;
  EXPECT_EQ(sum, 3);
}

int main(int count, char **) {
  const char *banner = "< < < run > > > (1 of 2)";
  EXPECT(banner[1] == ' ' && banner[3] == ' ' && banner[11] == ' ');
  EXPECT_EQ(doubled, 6.0f);
  EXPECT_EQ(rank_of(1.0f), 1);
  EXPECT(next_tallies() == 16 && next_tallies() == 16);
  variable_arrays(count + 2);
  case_past_declarations << <1, 1 >> >(0);
  casts<<<1, 1>>>();
  macros<<<1, 1>>>();
  shared_variables<<<1, 1, sizeof(int)>>>();
  return finish();
}
