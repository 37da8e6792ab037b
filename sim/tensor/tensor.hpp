#pragma once

#include <cstdint>
#include <span>
#include <string>

#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

#include "goldvec/sim/support/error.hpp"

namespace goldvec {

/// Every activation tensor is indexed (row, column, channel), channels adjacent in memory.
template <class T>
using Hwc = xt::xtensor<T, 3>;

/// Raw bytes: the tensor's Quantization says whether they are signed.
using Tensor = Hwc<int8_t>;
using Accumulators = Hwc<int32_t>;
using FloatTensor = Hwc<float>;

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
  /// Channels first, as exports and Darknet order them.
  std::string text() const { return fmt::format("{}x{}x{}", channels, height, width); }
};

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

template <class T = int8_t>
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

/// xtensor's own comparison walks the shape element by element, which is many times slower.
template <class T>
bool identical(const Hwc<T>& a, const Hwc<T>& b) {
  return a.shape() == b.shape() && std::equal(a.data(), a.data() + a.size(), b.data());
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
