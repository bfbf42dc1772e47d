// cuRAND's host API. The expected numbers are from the host generators of NVIDIA's cuRAND 10.4.
// RUN: %conform %s -lcurand
#include "expect.cuh"

#include <curand_kernel.h>
#include <math.h>
#include <vector>

#define OK(call) EXPECT_EQ(call, CURAND_STATUS_SUCCESS)

struct Answers {
  curandRngType_t type;
  unsigned hashes[7];
  double last_normals[4];
};

const Answers answers[] = {
    {CURAND_RNG_PSEUDO_DEFAULT, {0x7cea408e, 0xdf936ab9, 0x33b9797b, 0xdee1f5a9, 0xa4e4a7ad, 0x657003b6, 0x4be841ce}, {0.776344299, 1.0468960816258899, 1.59806979, 2.2023743880409588}},
    {CURAND_RNG_PSEUDO_MRG32K3A, {0xaa1b18aa, 0x7ac51524, 0xe03016b8, 0xb98fd55b, 0xf9b15ba6, 0x76bde38a, 0xe800c836}, {0.722523808, -0.56579498062937095, 1.80093896, 0.45708007250763449}},
    {CURAND_RNG_PSEUDO_PHILOX4_32_10, {0xfbcd8e24, 0x3c4eb11c, 0x8886a85d, 0xd3b1ff04, 0x71024576, 0x01e23e63, 0x828218ec}, {1.54468107, 1.051704947595925, 1.26340723, 4.0910155354303859}},
    {CURAND_RNG_PSEUDO_MTGP32, {0x40484d70, 0xa6612edd, 0x940733dd, 0x58f28de0, 0xd2caf807, 0x7bae32e8, 0x637b0d23}, {0.723461986, 0.85898294299840927, 2.47039437, 0.86240121592399777}},
};

template <typename T> unsigned hash(const T *numbers, size_t count) {
  CUDA_OK(cudaDeviceSynchronize());
  unsigned sum = 0, word;
  for (size_t i = 0; i < count * sizeof(T); i += sizeof word)
    memcpy(&word, (const char *)numbers + i, sizeof word), sum = sum * 31 + word;
  return sum;
}

template <typename T> bool ends_near(const T *numbers, double expected, double tolerance) {
  CUDA_OK(cudaDeviceSynchronize());
  return fabs(numbers[999] - expected) < tolerance;
}

void test_sequence(const Answers &expected, decltype(curandCreateGenerator) create) {
  static auto *words = managed<unsigned>(270001);
  static auto *floats = managed<float>(1001);
  static auto *doubles = managed<double>(1001);
  bool is_twister = expected.type == CURAND_RNG_PSEUDO_MTGP32;
  curandGenerator_t generator;
  OK(create(&generator, expected.type));
  OK(curandSetPseudoRandomGeneratorSeed(generator, 0x123456789abc));
  if (!is_twister) OK(curandSetGeneratorOffset(generator, 10000000019));
  OK(curandGenerate(generator, words, 7));
  EXPECT_EQ(hash(words, 7), expected.hashes[0]);
  OK(curandGenerate(generator, words, 270001));
  EXPECT_EQ(hash(words, 270001), expected.hashes[1]);
  OK(curandGenerateUniform(generator, floats, 1001));
  EXPECT_EQ(hash(floats, 1001), expected.hashes[2]);
  OK(curandGenerateUniformDouble(generator, doubles, 1001));
  EXPECT_EQ(hash(doubles, 1001), expected.hashes[3]);
  OK(curandGeneratePoisson(generator, words, 1001, 12.5));
  EXPECT_EQ(hash(words, 1001), expected.hashes[4]);

  // The last bits of these depend on the math library.
  double in_float = 1e-5, in_double = is_twister ? in_float : 1e-14;
  OK(curandGenerateNormal(generator, floats, 1000, 0.5, 0.75));
  EXPECT(ends_near(floats, expected.last_normals[0], in_float));
  OK(curandGenerateNormalDouble(generator, doubles, 1000, 0.5, 0.75));
  EXPECT(ends_near(doubles, expected.last_normals[1], in_double));
  OK(curandGenerateLogNormal(generator, floats, 1000, 0.5, 0.75));
  EXPECT(ends_near(floats, expected.last_normals[2], in_float));
  OK(curandGenerateLogNormalDouble(generator, doubles, 1000, 0.5, 0.75));
  EXPECT(ends_near(doubles, expected.last_normals[3], in_double));

  OK(curandSetPseudoRandomGeneratorSeed(generator, 2));
  OK(curandGenerate(generator, words, 9));
  EXPECT_EQ(hash(words, 9), expected.hashes[5]);
  OK(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY));
  OK(curandGenerate(generator, words, 20001));
  EXPECT_EQ(hash(words, 20001), expected.hashes[6]);
  OK(curandDestroyGenerator(generator));
}

void test_each_launch_of_a_graph_goes_on() {
  const size_t count = 4096;
  unsigned *words = managed<unsigned>(count);
  std::vector<unsigned> expected(count);
  curandGenerator_t generator, on_host;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t launchable;
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW));
  OK(curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_XORWOW));
  CUDA_OK(cudaStreamCreate(&stream));
  OK(curandSetStream(generator, stream));
  OK(curandGenerateSeeds(generator));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(curandGenerate(generator, words, count));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&launchable, graph));
  for (int launch = 0; launch < 3; launch++) {
    CUDA_OK(cudaGraphLaunch(launchable, stream));
    OK(curandGenerate(on_host, expected.data(), count));
    EXPECT_EQ(hash(words, count), hash(expected.data(), count));
  }
  CUDA_OK(cudaGraphExecDestroy(launchable));
  CUDA_OK(cudaGraphDestroy(graph));
  OK(curandDestroyGenerator(generator));
  OK(curandDestroyGenerator(on_host));
  CUDA_OK(cudaStreamDestroy(stream));
}

__global__ void draw_discrete(curandDiscreteDistribution_t distribution, unsigned *counts) {
  curandStatePhilox4_32_10_t state;
  curand_init(0, threadIdx.x, 0, &state);
  counts[threadIdx.x] = curand_discrete(&state, distribution);
}

// Every fourth number of Philox's is the first of a subsequence.
void test_distribution_for_kernels() {
  unsigned *counts = managed<unsigned>(32), expected[128];
  curandGenerator_t generator;
  curandDiscreteDistribution_t distribution;
  OK(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  OK(curandGeneratePoisson(generator, expected, 128, 900));
  OK(curandCreatePoissonDistribution(900, &distribution));
  draw_discrete<<<1, 32>>>(distribution, counts);
  CUDA_OK(cudaDeviceSynchronize());
  for (int i = 0; i < 32; i++) EXPECT_EQ(counts[i], expected[4 * i]);
  OK(curandDestroyDistribution(distribution));
  OK(curandDestroyGenerator(generator));
}

int main() {
  for (const Answers &expected : answers)
    for (auto create : {curandCreateGenerator, curandCreateGeneratorHost})
      test_sequence(expected, create);
  test_each_launch_of_a_graph_goes_on();
  test_distribution_for_kernels();
  int version;
  OK(curandGetVersion(&version));
  EXPECT_EQ(version, CURAND_VERSION);
  return finish();
}
