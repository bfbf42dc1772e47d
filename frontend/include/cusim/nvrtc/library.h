// The little of C++'s library that NVRTC has built in. The prelude beside this file includes it.
#pragma once

namespace __cusim {
template <class T> struct without_reference {
  typedef __remove_reference_t(T) type;
};
template <class T> using unreferenced = typename without_reference<T>::type;
} // namespace __cusim

namespace std {
#if __NV_BUILTIN_MOVE_FORWARD
template <class T> constexpr __cusim::unreferenced<T> &&move(T &&value) noexcept {
  return static_cast<__cusim::unreferenced<T> &&>(value);
}
template <class T> constexpr T &&forward(__cusim::unreferenced<T> &value) noexcept {
  return static_cast<T &&>(value);
}
template <class T> constexpr T &&forward(__cusim::unreferenced<T> &&value) noexcept {
  return static_cast<T &&>(value);
}
#endif

#if __NV_BUILTIN_INITIALIZER_LIST
template <class T> class initializer_list {
  const T *first = nullptr; // clang sets these two
  size_t count = 0;

public:
  using value_type = T;
  using size_type = size_t;
  using reference = const T &;
  using const_reference = reference;
  using iterator = const T *;
  using const_iterator = iterator;

  constexpr initializer_list() noexcept {}
  constexpr size_t size() const noexcept { return count; }
  constexpr iterator begin() const noexcept { return first; }
  constexpr iterator end() const noexcept { return first + count; }
};
#endif

#if __cplusplus >= 201703L
enum class align_val_t : size_t {};
#endif
} // namespace std

// clang declares the plain forms by itself, and the interpreter defines them.
__device__ void *operator new(size_t, void *) noexcept;
__device__ void *operator new[](size_t, void *) noexcept;
__device__ inline void operator delete(void *, void *) noexcept {}
__device__ inline void operator delete[](void *, void *) noexcept {}
