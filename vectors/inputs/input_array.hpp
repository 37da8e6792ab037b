#pragma once

#include <memory>

#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// An array of one input or many, from a file or from Python. It settles what the numbers mean and how they lie, and
/// rejects any that cannot be inputs.
class InputArray {
 public:
  /// Numbers in C order, in one of the two spans.
  struct Numbers {
    std::vector<size_t> dimensions;
    StoredAs type = StoredAs::other;
    std::span<const float> floats{};
    std::span<const uint8_t> bytes{};
    std::shared_ptr<const void> owner{};  ///< null if the caller keeps them alive
    /// The order to take where the sides fit both. If absent, the network file's own.
    std::optional<AxisOrder> usual_order{};
  };

  InputArray(Numbers numbers, const InputSpec& spec);

  size_t size() const { return count_; }
  /// Whether a first axis counts the inputs, even if there is only one.
  bool is_batch() const;
  Sample load(size_t index) const;

  /// Whether an array of these sides holds inputs of the network's own shape.
  static bool fits(std::span<const size_t> dimensions, const InputSpec& spec);

 private:
  float at(size_t index) const;
  void require_whole(int lowest, int highest) const;
  /// One input's numbers, channels last.
  template <class T>
  Hwc<T> gather(size_t index) const;

  Numbers numbers_;
  InputAs meaning_;
  Shape shape_;      ///< the input's, or that of a picture which is still to be resized
  bool is_picture_;  ///< whether the network takes one
  AxisOrder order_ = AxisOrder::hwc;
  size_t count_ = 0;
};

}  // namespace goldvec
