#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

namespace goldvec {

/// Every activation tensor is indexed (row, column, channel), channels adjacent in memory.
template <class T>
using Hwc = xt::xtensor<T, 3>;

using FloatTensor = Hwc<float>;

/// The order of a tensor's axes in a flat list.
enum class AxisOrder { hwc, chw };
constexpr auto names(AxisOrder) { return name_list("hwc", "chw"); }

struct Position {
  int y = 0;
  int x = 0;
  int channel = 0;

  bool operator==(const Position&) const = default;
  std::string text() const { return fmt::format("channel {}, row {}, column {}", channel, y, x); }
};

struct Shape {
  int height = 0;
  int width = 0;
  int channels = 0;

  bool operator==(const Shape&) const = default;
  size_t pixels() const { return static_cast<size_t>(height) * width; }
  size_t size() const { return pixels() * channels; }
  bool is_picture() const { return height > 1 && width > 1 && (channels == 1 || channels == 3); }
  bool contains(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }
  size_t index(Position at) const { return (static_cast<size_t>(at.y) * width + at.x) * channels + at.channel; }
  Position position(size_t index) const {
    const size_t pixel = index / channels;
    return {static_cast<int>(pixel / width), static_cast<int>(pixel % width), static_cast<int>(index % channels)};
  }
  /// The shape of `count` such tensors, one below another.
  Shape stacked(size_t count) const { return {height * static_cast<int>(count), width, channels}; }
  /// Channels first, as exports and Darknet order them.
  std::string text() const { return fmt::format("{}x{}x{}", channels, height, width); }
};

/// A layer's integers: its outputs, or its sums.
class Tensor : public IntegerArray {
 public:
  Tensor() = default;
  /// The values are uninitialised.
  Tensor(Shape shape, Storage storage) { resize(shape, storage); }

  /// Keeps the memory if its size is unchanged.
  void resize(Shape shape, Storage storage) {
    shape_ = shape;
    IntegerArray::resize(shape.size(), storage);
  }

  Shape shape() const { return shape_; }
  int64_t at(Position position) const { return (*this)[shape_.index(position)]; }
  void put(Position position, int64_t value) { set(shape_.index(position), value); }

  /// Of a tensor that stacks several of `shape`: a copy of `count` of them.
  Tensor unstacked(Shape shape, size_t first, size_t count = 1) const {
    Tensor part(shape.stacked(count), storage());
    std::copy_n(address(first * shape.size()), part.bytes().size(), part.data());
    return part;
  }

  bool operator==(const Tensor&) const = default;

 private:
  Shape shape_;
};

/// Puts `part` below the first `place` such parts of `whole`, which holds `count` of them.
inline void place_below(const Tensor& part, size_t place, size_t count, Tensor& whole) {
  if (part.empty()) return;
  if (place == 0) whole.resize(part.shape().stacked(count), part.storage());
  std::copy_n(part.data(), part.bytes().size(), whole.address(place * part.size()));
}

template <class T>
Shape shape_of(const Hwc<T>& tensor) {
  return {static_cast<int>(tensor.shape(0)), static_cast<int>(tensor.shape(1)), static_cast<int>(tensor.shape(2))};
}

/// Keeps the memory if the size is unchanged. New elements are uninitialised.
template <class T>
void resize(Hwc<T>& tensor, Shape shape) {
  tensor.resize(
      {static_cast<size_t>(shape.height), static_cast<size_t>(shape.width), static_cast<size_t>(shape.channels)});
}

template <class T>
Hwc<T> make_tensor(Shape shape) {
  Hwc<T> tensor;
  resize(tensor, shape);
  return tensor;
}

template <class T, size_t kRank>
std::span<T> elements(xt::xtensor<T, kRank>& tensor) {
  return {tensor.data(), tensor.size()};
}

template <class T, size_t kRank>
std::span<const T> elements(const xt::xtensor<T, kRank>& tensor) {
  return {tensor.data(), tensor.size()};
}

/// The list of inputs for a network that has one. Braces would copy the tensor.
template <class AnyTensor>
std::vector<AnyTensor> list_of(AnyTensor tensor) {
  std::vector<AnyTensor> list;
  list.push_back(std::move(tensor));
  return list;
}

/// Visits every position in memory order.
template <class Visit>
void for_each_position(Shape shape, Visit visit) {
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int channel = 0; channel < shape.channels; ++channel) visit(Position{y, x, channel});
    }
  }
}

}  // namespace goldvec
