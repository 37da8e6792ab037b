#pragma once

#include <span>

#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <bit>
#include <xtensor/xtensor.hpp>
#endif

#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec {

/// Calls `visit` with a zero of the C type that `storage` names.
template <class Visit>
decltype(auto) visit_storage(Storage storage, Visit&& visit) {
  switch (storage.bytes) {
    case 1:
      return storage.is_signed ? visit(int8_t{}) : visit(uint8_t{});
    case 2:
      return storage.is_signed ? visit(int16_t{}) : visit(uint16_t{});
    case 4:
      return storage.is_signed ? visit(int32_t{}) : visit(uint32_t{});
    default:
      return visit(int64_t{});
  }
}

/// Reads `values.size()` integers from memory that holds them as `storage`.
void load_integers(const void* memory, Storage storage, std::span<int64_t> values);
/// The reverse, which keeps the low bits of each.
void store_integers(std::span<const int64_t> values, Storage storage, void* memory);

/// Integers whose storage is chosen at run time. Each is read as an int64, so that most code need not know it.
class IntegerArray {
 public:
  IntegerArray() = default;
  /// The values are uninitialised.
  IntegerArray(size_t count, Storage storage) { resize(count, storage); }
  IntegerArray(std::span<const int64_t> values, Storage storage);

  /// In 32 bits if they all fit, and else in 64.
  static IntegerArray of_constants(std::span<const int64_t> values);

  /// Keeps the memory if its size is unchanged. New values are uninitialised.
  void resize(size_t count, Storage storage);

  size_t size() const { return memory_.size() >> std::countr_zero(static_cast<unsigned>(storage_.bytes)); }
  bool empty() const { return memory_.empty(); }
  Storage storage() const { return storage_; }

  int64_t operator[](size_t index) const {
    return visit_storage(storage_, [&]<class T>(T) -> int64_t { return data<T>()[index]; });
  }
  /// Keeps the low bits of `value`.
  void set(size_t index, int64_t value) {
    visit_storage(storage_, [&]<class T>(T) { data<T>()[index] = static_cast<T>(value); });
  }

  /// Runs of values are much quicker to move than single ones.
  void read(size_t first, std::span<int64_t> values) const { load_integers(address(first), storage_, values); }
  void write(size_t first, std::span<const int64_t> values) { store_integers(values, storage_, address(first)); }
  std::vector<int64_t> values() const;
  void fill(int64_t value);
  /// Of an array that is not empty.
  Bound range() const { return range(0, size()); }
  Bound range(size_t first, size_t count) const;

  /// Calls `visit` with a span of the values in their own type.
  template <class Visit>
  decltype(auto) visit(Visit&& visit) const {
    return visit_storage(storage_, [&]<class T>(T) { return visit(std::span<const T>(data<T>(), size())); });
  }
  template <class Visit>
  decltype(auto) visit(Visit&& visit) {
    return visit_storage(storage_, [&]<class T>(T) { return visit(std::span<T>(data<T>(), size())); });
  }

  /// The memory, for code that knows the storage or that only moves bytes.
  template <class T = int8_t>
  const T* data() const {
    return reinterpret_cast<const T*>(memory_.data());
  }
  template <class T = int8_t>
  T* data() {
    return reinterpret_cast<T*>(memory_.data());
  }
  const int8_t* address(size_t index) const { return data() + index * storage_.bytes; }
  int8_t* address(size_t index) { return data() + index * storage_.bytes; }
  std::span<const int8_t> bytes() const { return {data(), memory_.size()}; }
  std::span<int8_t> bytes() { return {data(), memory_.size()}; }

  /// Compares values, whatever their storage.
  bool operator==(const IntegerArray& other) const;

 private:
  Storage storage_;
  xt::uvector<unsigned char> memory_;
};

}  // namespace goldvec
