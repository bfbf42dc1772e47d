// Random series of calls give what NVIDIA's own library gives. Its host generators need no GPU.
// REQUIRES: all, nvidia-curand
// RUN: %cusim-run %s -- %cuda-root/lib64/libcurand.so 48
#include "expect.cuh"

#include <curand.h>
#include <dlfcn.h>
#include <math.h>
#include <string>
#include <vector>

static void *nvidia;
static curandGenerator_t ours, theirs;
static std::string history;
constexpr size_t most = 300000;
static void *our_output;
static std::vector<double> their_output(most);

#define THEIR(name) ((decltype(&name))dlsym(nvidia, #name))
#define SET(name, ...)                                                                             \
  (history += " " #name, name(ours, ##__VA_ARGS__) == THEIR(name)(theirs, ##__VA_ARGS__))
#define GENERATE(name, T, tolerance, ...)                                                          \
  (history += " " #name,                                                                           \
   agree<T>(name(ours, (T *)our_output, count, ##__VA_ARGS__),                                     \
            THEIR(name)(theirs, (T *)their_output.data(), count, ##__VA_ARGS__), count, tolerance))

template <typename T> bool agree(int status, int their_status, size_t count, double tolerance) {
  CUDA_OK(cudaDeviceSynchronize());
  const T *a = (T *)our_output, *b = (T *)their_output.data();
  for (size_t i = 0; i < count && !status; i++)
    if (!(fabs((double)a[i] - b[i]) <= tolerance * (1 + fabs((double)b[i])))) {
      printf("element %zu is %.17g, not %.17g\n", i, (double)a[i], (double)b[i]);
      return false;
    }
  return status == their_status;
}

static bool take_a_step(curandRngType_t type) {
  const size_t sizes[] = {4, 40, 10000, most};
  size_t count = rand() % sizes[rand() % 4];
  unsigned long long wide = rand() % 2 ? count : (rand() * 0x9e3779b97f4a7c15ULL) >> rand() % 40;
  const curandOrdering_t orders[] = {CURAND_ORDERING_PSEUDO_BEST, CURAND_ORDERING_PSEUDO_DEFAULT,
                                     CURAND_ORDERING_PSEUDO_LEGACY, CURAND_ORDERING_QUASI_DEFAULT};
  curandOrdering_t order = orders[rand() % 4];
  // NVIDIA's inverse of the normal distribution has only a float's precision on the host.
  double error = type == CURAND_RNG_PSEUDO_MTGP32 ? 2e-6 : 0;
  double lambda = 0.25 + rand() % (error || rand() % 2 ? 32 : 8000);
  history += "\n  " + std::to_string(count) + " " + std::to_string(wide);
  switch (rand() % 13) {
  case 0: return SET(curandSetPseudoRandomGeneratorSeed, wide);
  case 1: return SET(curandSetGeneratorOffset, wide);
  case 2: return SET(curandSetGeneratorOrdering, order);
  case 3: return SET(curandGenerateSeeds);
  case 4: return GENERATE(curandGenerateUniform, float, 0);
  case 5: return GENERATE(curandGenerateUniformDouble, double, 0);
  case 6: return GENERATE(curandGenerateNormal, float, error, 0.3f, 1.7f);
  case 7: return GENERATE(curandGenerateNormalDouble, double, error, 0.3, 1.7);
  case 8: return GENERATE(curandGenerateLogNormal, float, error, 0.3f, 0.7f);
  case 9: return GENERATE(curandGenerateLogNormalDouble, double, error, 0.3, 0.7);
  case 10: return GENERATE(curandGeneratePoisson, unsigned, 0, lambda);
  default: return GENERATE(curandGenerate, unsigned, 0);
  }
}

int main(int, char **arguments) {
  // Its calls to its own functions must not come to cusim's.
  nvidia = dlmopen(LM_ID_NEWLM, arguments[1], RTLD_NOW);
  if (!nvidia) return puts(dlerror()), EXIT_FAILURE;
  our_output = managed<double>(most);
  const curandRngType_t types[] = {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A,
                                   CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_PHILOX4_32_10};
  for (int series = 0; series < atoi(arguments[2]); series++) {
    curandRngType_t type = types[series % 4];
    EXPECT_EQ((series & 4 ? curandCreateGenerator : curandCreateGeneratorHost)(&ours, type), 0);
    EXPECT_EQ(THEIR(curandCreateGeneratorHost)(&theirs, type), 0);
    history.clear();
    bool agrees = true;
    for (int step = 0; step < 8 && agrees; step++) agrees = take_a_step(type);
    if (!agrees) printf("type %d:%s\n", type, history.c_str());
    EXPECT(agrees);
    curandDestroyGenerator(ours);
    THEIR(curandDestroyGenerator)(theirs);
  }
  return finish();
}
