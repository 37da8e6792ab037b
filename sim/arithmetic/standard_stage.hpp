#pragma once

#include "goldvec/sim/arithmetic/output_stage.hpp"

namespace goldvec {

/// Where a step stands relative to the rounding shift.
enum class Place { before, after };
constexpr auto names(Place) { return name_list("before", "after"); }

/// The constants of the list of steps that nearly all hardware has: bias, scale, activation, zero point, overflow and
/// perhaps a table. The quantizer and the importers make this list, files name its parts, and the engine and the
/// targets match it. Each vector has one entry per output channel.
struct StandardStage {
  std::vector<int64_t> bias{};
  std::vector<int32_t> multiplier{};
  std::vector<int32_t> shift{};
  /// Negative values take this multiplier and `negative_shift` more bits of shift: leaky ReLU, or ReLU if 0.
  std::vector<int32_t> negative_multiplier{};
  int32_t negative_shift = 0;
  Activation activation = Activation::linear;
  Place bias_place = Place::before;
  Place activation_place = Place::before;
  Rounding rounding = Rounding::half_up;
  Overflow overflow = Overflow::saturate;
  /// What overflow leaves, which is the output unless there is a table.
  NumberFormat format{};
  /// Empty, or indexed by the unsigned reading of that value. A format of less than a whole byte always has a table
  /// of 256, which also applies its overflow rule. So hardware and scripts that know only bytes get the same result.
  IntegerArray table{};
  /// If not 0, the table is interpolated over this many low bits, and the result is rounded half up.
  int table_fraction_bits = 0;
  Product product = Product::exact;
  std::vector<int32_t> bias_fraction{};  ///< as in steps::Scale
  /// Adding an early bias may wrap at 32 bits. Only for imported files whose own runtime lets that happen.
  bool bias_wraps = false;

  /// Leaves every value as it is, up to overflow.
  static StandardStage identity(int channels, const NumberFormat& format);
  /// Nothing if the stage is another list.
  static std::optional<StandardStage> match(const OutputStage& stage);

  OutputStage steps() const;
  Fields fields();

  /// The same stage as one that saturates or wraps at a whole byte. For a format of up to 8 bits.
  StandardStage for_bytes() const;
};

}  // namespace goldvec
