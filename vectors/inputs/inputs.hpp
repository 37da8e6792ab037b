#pragma once

#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// What inputs must fit.
struct InputSpec {
  Shape shape;
  AxisOrder order;
  /// Of a model: an array of exactly this type holds its input bytes.
  std::optional<ByteType> bytes{};
  /// Unsigned input bytes look like pixels, and for this model they are not the same.
  bool pixels_look_like_bytes = false;

  static InputSpec of(const Network& network) { return {network.input().shape, network.intake.order}; }
  static InputSpec of(const Model& model);
};

/// Pictures; npy, HDF5, CSV and .dat files of one input or many; and folders of either. "FILE.h5:/PATH" names one of a
/// file's datasets.
Samples read_inputs(std::span<const fs::path> paths, const InputSpec& spec);

}  // namespace goldvec
