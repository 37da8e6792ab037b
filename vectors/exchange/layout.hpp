#pragma once

#include <array>

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// The order of a tensor in a file. Every layout cuts the matrix of pixels x channels into tiles, and stores the tiles,
/// and the elements of each, row by row. Tiles that overhang are padded.
struct Layout {
  enum class Kind { chw, hwc, blocked, mmul };

  Kind kind = Kind::chw;
  /// hwc and blocked: the channels in a block come second. mmul: M, K and N.
  std::array<int, 3> sizes{1, 1, 1};

  bool operator==(const Layout&) const = default;

  /// chw, hwc, hwc:B, blocked:B or mmul:MxKxN.
  static Layout parse(std::string_view text);
  std::string name() const;
};

/// Under mmul, a layer's input is tiled M x K and its output M x N.
enum class Side { input, output };

/// A layout applied to one shape.
class Slots {
 public:
  Slots(const Layout& layout, Shape shape, Side side = Side::output);

  /// Whether padding keeps `shape` within the limit of size.
  static bool fit(const Layout& layout, Shape shape);

  size_t count() const { return count_; }
  size_t of(size_t pixel, size_t channel) const { return pixel_offset(pixel) + channel_offsets_[channel]; }
  size_t tile_pixels() const { return tile_pixels_; }
  size_t tile_channels() const { return tile_channels_; }
  /// As an array's dimensions, for npy files and the manifest.
  const std::vector<size_t>& dimensions() const { return dimensions_; }

  /// Calls visit(index in the tensor, slot) for every element.
  template <class Visit>
  void for_each(Visit visit) const {
    // Runs of pixels keep both sides in cache.
    constexpr size_t kRun = 64;
    const size_t channels = channel_offsets_.size();
    std::array<size_t, kRun> offsets{};
    for (size_t first = 0; first < pixels_; first += kRun) {
      const size_t run = std::min(kRun, pixels_ - first);
      for (size_t i = 0; i < run; ++i) offsets[i] = pixel_offset(first + i);
      for (size_t c = 0; c < channels; ++c) {
        const size_t channel_offset = channel_offsets_[c];
        for (size_t i = 0; i < run; ++i) visit((first + i) * channels + c, offsets[i] + channel_offset);
      }
    }
  }

  /// Of one tensor or of several in turn, each of which then starts `stride` slots after the last. Padding is 0.
  IntegerArray arrange(const IntegerArray& tensors, size_t stride = 0) const;
  /// Whether each element's slot is its own index.
  bool keeps_order() const;

 private:
  size_t pixel_offset(size_t pixel) const {
    return pixel / tile_pixels_ * band_ + pixel % tile_pixels_ * tile_channels_;
  }

  size_t pixels_;
  size_t tile_pixels_ = 1;
  size_t tile_channels_ = 1;
  size_t band_;  ///< slots in one row of tiles
  size_t count_;
  std::vector<size_t> channel_offsets_;
  std::vector<size_t> dimensions_;
};

/// Each filter in turn, laid out like a tensor. Under mmul, the matrix of (row, column, channel) x filters in K x N
/// tiles.
class WeightSlots {
 public:
  WeightSlots(const Layout& layout, const std::array<int, 4>& sides);

  size_t count() const { return is_matrix_ ? slots_.count() : slots_.count() * filters_; }
  std::vector<size_t> dimensions() const;
  /// Calls visit(index among the weights, slot) for every weight.
  template <class Visit>
  void for_each(Visit visit) const {
    if (is_matrix_)
      return slots_.for_each(
          [&](size_t index, size_t slot) { visit(index % filters_ * filter_size_ + index / filters_, slot); });
    for (size_t filter = 0; filter < filters_; ++filter) {
      slots_.for_each([&visit, first = filter * filter_size_, first_slot = filter * slots_.count()](
                          size_t index, size_t slot) { visit(first + index, first_slot + slot); });
    }
  }

  /// Padding is 0.
  IntegerArray arrange(const IntegerArray& weights) const;

 private:
  bool is_matrix_;
  size_t filters_;
  size_t filter_size_;
  Slots slots_;
};

}  // namespace goldvec
