#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace goldvec::engine {

/// Uninitialised memory, aligned to a cache line, with kSlack spare bytes at its end.
class Buffer {
 public:
  /// Room for `count` values. Growing discards the contents.
  template <class T>
  T* reserve(size_t count) {
    if (memory_ == nullptr || count * sizeof(T) > size_ || kSnug) allocate(count * sizeof(T));
    return static_cast<T*>(memory_.get());
  }

  template <class T>
  const T* as() const {
    return static_cast<const T*>(memory_.get());
  }

 private:
  // Room left from a larger layer would hide an overrun from the sanitizer.
#ifdef __SANITIZE_ADDRESS__
  static constexpr bool kSnug = true;
#else
  static constexpr bool kSnug = false;
#endif

  void allocate(size_t bytes);

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  std::unique_ptr<void, Free> memory_;
  size_t size_ = 0;
};

/// This thread's working memory, valid within one task.
struct Scratch {
  Buffer image, words, products, sums;

  static Scratch& local();
};

}  // namespace goldvec::engine
