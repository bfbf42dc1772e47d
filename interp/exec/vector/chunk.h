// Vectors of the processor's width, and all that differs between instruction sets.
//
// A chunk is the lanes that one vector of words holds. The portable handlers have chunks as wide as
// AVX-512's, so that any machine can test the source at that width. Only what is under an #if here
// then needs the processor itself.
#pragma once

#include "interp/code/arithmetic/core.h"
#include "interp/exec/gang.h"

#include <string.h>

#define INLINE [[gnu::always_inline]] static inline

#if defined(__AVX2__) && !defined(__AVX512F__)
enum { CHUNK = 8 };
#else
enum { CHUNK = 16 };
#endif
enum { CHUNK_BYTES = CHUNK * 4, WARP_CHUNKS = WARP_SIZE / CHUNK, WHOLE_CHUNK = (1 << CHUNK) - 1 };

// Each has an element for each lane of a chunk, and may lie at any address.
typedef uint8_t U8xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef uint16_t U16xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef u32 U32xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef i32 I32xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef f32 F32xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef u64 U64xN __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef i64 I64xN __attribute__((ext_vector_type(CHUNK), aligned(1)));

// Its iterations touch only their own lane, although an output may be one of the inputs.
#define FOR_WARP_LANES(i)                                                                          \
  _Pragma("clang loop vectorize(assume_safety) interleave_count(WARP_CHUNKS)") for (unsigned i =   \
                                                                                        0;         \
                                                                                    i < WARP_SIZE; \
                                                                                    i++)

alignas(CHUNK_BYTES) static const i32 LANE_NUMBERS[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                        8, 9, 10, 11, 12, 13, 14, 15};
#define CHUNK_LANES (*(const I32xN *)LANE_NUMBERS)

alignas(CHUNK_BYTES) static const u32 LANE_BITS[WARP_SIZE] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

// For the chunk that starts at lane `first` of a warp: all ones in the lanes that the mask has.
INLINE I32xN chunk_mask(u32 mask, unsigned first) {
  U32xN bits = *(const U32xN *)&LANE_BITS[first];
  return (bits & mask) == bits;
}

// Gives back the chunk, of which the compiler then knows nothing.
INLINE I32xN opaque(I32xN chunk) {
#if defined(__AVX2__)
  asm("" : "+v"(chunk));
#else
  asm("" : "+m"(chunk));
#endif
  return chunk;
}

// A bit for each of a warp's words that is negative.
INLINE u32 sign_bits(const i32 *words) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  // The compiler's own way puts the lanes in order after each step, not just the last.
  const I32xN *chunks = (const I32xN *)words;
  I32xN bytes = (I32xN)__builtin_ia32_packsswb256(__builtin_ia32_packssdw256(chunks[0], chunks[1]),
                                                  __builtin_ia32_packssdw256(chunks[2], chunks[3]));
  typedef char Bytes __attribute__((vector_size(WARP_SIZE)));
  return (u32)__builtin_ia32_pmovmskb256(
      (Bytes)__builtin_shufflevector(bytes, bytes, 0, 4, 1, 5, 2, 6, 3, 7));
#else
  typedef i32 Words __attribute__((ext_vector_type(WARP_SIZE), aligned(1)));
  typedef bool Bits __attribute__((ext_vector_type(WARP_SIZE)));
  return __builtin_bit_cast(u32, __builtin_convertvector(*(const Words *)words < 0, Bits));
#endif
}

// to[i] = from[sources[i]] for each lane of a warp. `to` may be `from`.
INLINE void permute_warp(u32 *to, const u32 *from, const u32 *sources) {
  I32xN chunks[WARP_CHUNKS];
  memcpy(chunks, from, sizeof chunks);
#if defined(__AVX512F__)
  for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
    *(I32xN *)(to + i) =
        __builtin_ia32_vpermi2vard512(chunks[0], *(const I32xN *)(sources + i), chunks[1]);
#elif defined(__AVX2__)
  for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
    U32xN source = *(const U32xN *)(sources + i);
    I32xN odd = (I32xN)(source << 28) < 0, upper = (I32xN)(source << 27) < 0;
#define PICK(n) __builtin_ia32_permvarsi256(chunks[n], (I32xN)source)
    *(I32xN *)(to + i) = upper ? (odd ? PICK(3) : PICK(2)) : (odd ? PICK(1) : PICK(0));
#undef PICK
  }
#else
  for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = ((const u32 *)chunks)[sources[i]];
#endif
}
