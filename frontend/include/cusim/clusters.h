// The attributes that give a kernel its clusters. The prelude includes this.
//
// clang drops __cluster_dims__ and does not know __block_size__. Here they become annotations,
// which the preparation of the IR turns into the function attributes of the same names.
#pragma once

namespace __cusim {
struct Sizes {
  unsigned x, y, z;
};
constexpr Sizes sizes() { return {0, 0, 0}; }
constexpr Sizes sizes(unsigned x, unsigned y = 1, unsigned z = 1) { return {x, y, z}; }
} // namespace __cusim

#undef __cluster_dims__
#undef __block_size__
#if !defined(__CUDA_ARCH__)
#define __cluster_dims__(...)
#define __block_size__(...)
#elif __CUDA_ARCH__ < 900
// clang refuses this attribute for such an architecture, as nvcc refuses both.
#define __cluster_dims__(...) __attribute__((cluster_dims(1)))
#define __block_size__(...) __attribute__((cluster_dims(1)))
#else
#define __cluster_dims__(...)                                                                      \
  __attribute__((annotate("nvvm.cluster_dim", ::__cusim::sizes(__VA_ARGS__))))
// The arguments are the block's sizes and perhaps the cluster's, each in parentheses.
#define __block_size__(block, ...)                                                                 \
  __attribute__((annotate("nvvm.blocksareclusters"),                                               \
                 annotate("nvvm.reqntid", ::__cusim::sizes block)))                                \
  __VA_OPT__(__cluster_dims__ __VA_ARGS__)
#endif

// A kernel with __block_size__ is launched as kernel<<<clusters>>>(...).
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3 = 1, size_t, void *);
