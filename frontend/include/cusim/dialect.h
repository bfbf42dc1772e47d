// What the repairs of frontend/dialect/ refer to. The prelude includes this.
#pragma once

// clang never calls placement new, so these declarations are enough. <new> would also bring its own
// operator new for the device, to programs that did not ask for it.
#ifdef __GLIBCXX__
void *operator new(size_t, void *) noexcept;
void *operator new[](size_t, void *) noexcept;
__device__ void *operator new(size_t, void *) noexcept;
__device__ void *operator new[](size_t, void *) noexcept;
#else
#include <new>
#endif

// Where the use of a macro has been written out, the use is still expanded, and then dropped.
#define __CUSIM_WAS(...) __CUSIM_DROP(__VA_ARGS__)
#define __CUSIM_DROP(...)
// Stands after the name of a macro that must not be expanded.
#define __CUSIM_NOTHING

// These two are seen only in the diff of --show-repairs. Each pass reads a copy without them.
#ifdef __CUDA_ARCH__
#define __CUSIM_ON_DEVICE(...) __VA_ARGS__
#define __CUSIM_ON_HOST(...)
#else
#define __CUSIM_ON_DEVICE(...)
#define __CUSIM_ON_HOST(...) __VA_ARGS__
#endif

// The statements that an initialised array of variable length becomes: see rules/variable_arrays.c.
#define __CUSIM_ARRAY(name, subscripts, spare_bytes)                                               \
  typedef ::__cusim::innermost_type<__typeof__((*name##_cusim_shape)subscripts)>                   \
      name##_cusim_element;                                                                        \
  alignas(name##_cusim_element) alignas(__alignof__(                                               \
      name##_cusim_shape)) char name##_cusim_bytes[sizeof *name##_cusim_shape + spare_bytes];      \
  __typeof__(*name##_cusim_shape) &name = *(__typeof__(name##_cusim_shape))name##_cusim_bytes;     \
  ::__cusim::ArrayLife<name##_cusim_element> name##_cusim_life(&name, sizeof name)
#define __CUSIM_CONSTRUCT(name, part, element, values)                                             \
  ::new (name##_cusim_life.claim_part(&part, sizeof part))::__cusim::same_type<                    \
      __typeof__(element)>[::__cusim::at_least(values, sizeof part / sizeof element) ]

#if __cplusplus >= 201402L
#define __CUSIM_RETURNS_AS_IS ->decltype(auto)
#else
#define __CUSIM_RETURNS_AS_IS
#endif

#define __CUSIM_HELPER __host__ __device__ __attribute__((always_inline, nodebug))

namespace __cusim {
template <bool, class T> struct only_if {};
template <class T> struct only_if<true, T> {
  typedef T type;
};

struct EitherSide {}; // the parameter of a lambda that is there to see the overloads of both sides

template <class T> using class_of = __remove_cvref(T);

#if __cplusplus >= 201703L
template <auto constant> struct Constant {
  static constexpr auto value = constant;
};
#endif

// What alignas makes of its argument.
template <size_t bytes> constexpr size_t alignment() { return bytes; }
template <class T> constexpr size_t alignment() { return alignof(T); }

// Braces initialise its member just as `=` would initialise a variable.
template <class T> struct ValueHolder {
  T value;
};

// The operand of a cast to `To`. A pointer that is cast to an integer is converted here.
template <class To> struct holds_address_bits {
  static const bool value = __is_integral(To) && !__is_same(const To, const bool);
};
template <class To, class From> __CUSIM_HELPER constexpr From &&cast_operand(From &&operand) {
  return static_cast<From &&>(operand);
}
template <class To, class From>
__CUSIM_HELPER inline typename only_if<holds_address_bits<To>::value, To>::type
cast_operand(From *pointer) {
  return (To)(__UINTPTR_TYPE__)pointer;
}

// What is compared with 0. For a pointer that is its address.
template <class T> __CUSIM_HELPER constexpr T &&ordered_operand(T &&operand) {
  return static_cast<T &&>(operand);
}
template <class T> __CUSIM_HELPER inline __UINTPTR_TYPE__ ordered_operand(T *pointer) {
  return (__UINTPTR_TYPE__)pointer;
}

// What braces are assigned to. If `= {}` is ambiguous for its class, the braces make one of those.
template <class T> struct Assignment {
  T &target;
  __CUSIM_HELPER explicit Assignment(T &target) : target(target) {}
  __CUSIM_HELPER T &operator=(__remove_cv(T) &&value) const {
    target = static_cast<__remove_cv(T) &&>(value);
    return target;
  }
};
template <class T, class = void> struct assignment_to {
  typedef Assignment<__remove_reference_t(T)> type;
};
template <class T> __host__ __device__ T &&some();
template <class T> struct assignment_to<T, decltype(void(some<T>() = {}))> {
  typedef T &&type;
};
template <class T>
__CUSIM_HELPER inline typename assignment_to<T>::type assigned_operand(T &&target) {
  return static_cast<typename assignment_to<T>::type>(target);
}

// clang hangs if its built-in traits are given an array of variable length. A template refuses one.
template <class T> using innermost_type = __remove_all_extents(T);
template <class T> using same_type = T;

__CUSIM_HELPER constexpr size_t at_least(size_t least, size_t count) {
  return count < least ? least : count;
}

// The elements of an initialised array of variable length. Those that the initialiser passes over
// are value-initialised in their turn, and all are destroyed with this object, last to first.
template <class Element> class ArrayLife {
  typedef __remove_cv(Element) T;
  T *first, *next, *end;
  size_t claimed = 0; // elements from `next` on that a new-expression is constructing

  __host__ __device__ void fill_up_to(T *limit) {
    for (next += claimed, claimed = 0; next < limit; next++) ::new ((void *)next) T();
  }

public:
  __host__ __device__ ArrayLife(const volatile void *array, size_t size)
      : first((T *)array), next(first), end(first + size / sizeof(T)) {}
  __host__ __device__ ~ArrayLife() {
    while (next > first) (--next)->~T();
  }

  // Returns where to construct this part of the array.
  __host__ __device__ void *claim_part(const volatile void *part, size_t size) {
    T *start = (T *)part < end ? (T *)part : end; // a row too many goes into the spare bytes
    fill_up_to(start);
    claimed = start < end ? size / sizeof(T) : 0;
    return start;
  }
  __host__ __device__ void construct_rest() { fill_up_to(end); }
};
} // namespace __cusim

#undef __CUSIM_HELPER
