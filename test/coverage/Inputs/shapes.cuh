// A header of the user's, for counts.cu.
#ifndef SHAPES
#define SHAPES

template <class T> __device__ __forceinline__ T larger(T a, T b) { // = 20, larger 20
  return a > b ? a : b;                                            // = 20 [14 6]
}

struct Counter {
  int *home, total;
  __device__ explicit Counter(int *at) // = 4, Counter::Counter 4
      : home(at), total(0) {}          // = 4
  __device__ ~Counter() {              // = 4, Counter::~Counter 4
    *home = total;                     // = 4
  }
  __device__ void add(int amount) {    // = 8, Counter::add 8
    total += amount;                   // = 8
  }
  __device__ int get() const {         // = 0, get 0
    return total;                      // = 0
  }
};

#endif
