#include "goldvec/sim/tensor/integer_array.hpp"

#include <cstring>

namespace goldvec {

void load_integers(const void* memory, Storage storage, std::span<int64_t> values) {
  visit_storage(storage, [&]<class T>(T) { std::copy_n(static_cast<const T*>(memory), values.size(), values.data()); });
}

void store_integers(std::span<const int64_t> values, Storage storage, void* memory) {
  visit_storage(storage, [&]<class T>(T) {
    std::transform(values.begin(), values.end(), static_cast<T*>(memory),
                   [](int64_t value) { return static_cast<T>(value); });
  });
}

IntegerArray::IntegerArray(std::span<const int64_t> values, Storage storage) : IntegerArray(values.size(), storage) {
  write(0, values);
}

IntegerArray IntegerArray::of_constants(std::span<const int64_t> values) {
  const bool all_fit = std::all_of(values.begin(), values.end(), std::in_range<int32_t, int64_t>);
  return {values, all_fit ? kInt32 : kInt64};
}

void IntegerArray::resize(size_t count, Storage storage) {
  storage_ = storage;
  memory_.resize(count * storage.bytes);
}

std::vector<int64_t> IntegerArray::values() const {
  std::vector<int64_t> result(size());
  read(0, result);
  return result;
}

void IntegerArray::fill(int64_t value) {
  visit([&]<class T>(std::span<T> all) { std::fill(all.begin(), all.end(), static_cast<T>(value)); });
}

Bound IntegerArray::range(size_t first, size_t count) const {
  return visit([&]<class T>(std::span<const T> all) {
    T low = all[first];
    T high = all[first];
    for (const T value : all.subspan(first, count)) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
    return Bound{low, high};
  });
}

bool IntegerArray::operator==(const IntegerArray& other) const {
  if (size() != other.size()) return false;
  if (storage_ != other.storage_) return values() == other.values();
  return empty() || std::memcmp(data(), other.data(), memory_.size()) == 0;
}

}  // namespace goldvec
