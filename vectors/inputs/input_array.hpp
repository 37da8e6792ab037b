#pragma once

#include "goldvec/sim/image/input_spec.hpp"
#include "goldvec/sim/image/samples.hpp"
#include "goldvec/vectors/arrays/number_array.hpp"

namespace goldvec {

/// An array of one input or many, from a file or from Python. It settles what the numbers mean and how they lie, and
/// rejects any that cannot be inputs.
class InputArray {
 public:
  /// `usual_order` is taken where the sides fit both. If it is absent, the network file's own is.
  InputArray(NumberArray numbers, const InputSpec& spec, std::optional<AxisOrder> usual_order = {});

  size_t size() const { return count_; }
  /// Whether a first axis counts the inputs, even if there is only one.
  bool is_batch() const;
  Sample load(size_t first, size_t count) const;

  /// Whether an array of these sides holds inputs of the network's own shape.
  static bool fits(std::span<const size_t> dimensions, const InputSpec& spec);

 private:
  /// Puts whole inputs' numbers channels last.
  template <class T>
  void reorder(std::span<T> values) const;
  template <class Real>
  void read_reals(size_t first, std::span<Real> values) const;
  std::vector<int64_t> whole_numbers(size_t first, size_t count, const NumberFormat& format) const;
  Tensor read_integers(size_t first, size_t count, const NumberFormat& format) const;

  NumberArray numbers_;
  InputAs meaning_;
  std::optional<NumberFormat> format_;
  Shape shape_;      ///< the input's, or that of a picture which is still to be resized
  bool is_picture_;  ///< whether the network takes one
  AxisOrder order_ = AxisOrder::hwc;
  size_t count_ = 0;
};

/// Its events, for one input.
SampleSet sample_set_of(InputArray array, const fs::path& source);

}  // namespace goldvec
