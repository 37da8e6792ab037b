#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// What the numbers of an input stand for.
enum class InputAs {
  real,      ///< the values that the float network takes
  pixels,    ///< a picture's, 0 to 255
  integers,  ///< the model's own quantized input
};
constexpr auto names(InputAs) { return name_list("real", "pixels", "integers"); }

/// How an array stores its numbers, as far as that shows what they stand for.
enum class StoredAs { int8, uint8, other };

/// What inputs must fit, and all that decides what they mean.
struct InputSpec {
  Shape shape;
  AxisOrder order = AxisOrder::hwc;
  std::vector<int32_t> source_sides{};  ///< as in Intake
  /// The type of the input's integers. A float network has none yet.
  std::optional<ByteType> bytes{};
  /// Whether a picture's pixels are the very integers that they become.
  bool pixels_are_integers = false;
  std::optional<InputAs> stated{};  ///< by the user

  static InputSpec of(const Network& network, std::optional<InputAs> stated = {});
  static InputSpec of(const Model& model, std::optional<InputAs> stated = {});

  /// The one rule for what an array means. Rejects one that could mean two things.
  InputAs meaning_of(StoredAs type, bool has_input_shape) const;
};

}  // namespace goldvec
