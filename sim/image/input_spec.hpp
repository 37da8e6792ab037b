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

/// The type of an array's numbers, if they are integers. It shows what they stand for.
using StoredAs = std::optional<Storage>;

inline constexpr Storage kPixelStorage{1, false};

/// What the values for one of a network's inputs must fit, and all that decides what they mean.
struct InputSpec {
  Shape shape;
  AxisOrder order = AxisOrder::hwc;
  std::vector<int32_t> source_sides{};  ///< as in Intake
  /// Of the input's integers. A float network has none yet.
  std::optional<NumberFormat> format{};
  /// Whether a picture's pixels are the very integers that they become.
  bool pixels_are_integers = false;
  std::optional<InputAs> stated{};  ///< by the user
  std::string name{};
  std::string source_tensor{};  ///< what the network's file calls it
  Storage own_storage{};        ///< of the integers that it has, or that it will have once it is quantized

  /// The one rule for what an array means. Rejects one that could mean two things.
  InputAs meaning_of(StoredAs type, bool has_input_shape) const;
  bool is_named(std::string_view text) const { return lower(text) == lower(name) || text == source_tensor; }
};

/// One for each of a network's inputs.
using InputSpecs = std::vector<InputSpec>;

InputSpecs input_specs(const Network& network, std::optional<InputAs> stated = {});
InputSpecs input_specs(const Model& model, std::optional<InputAs> stated = {});

}  // namespace goldvec
