#include "goldvec/sim/tensor/number_format.hpp"

#include <bit>

#include "goldvec/sim/support/text.hpp"

namespace goldvec {

std::string Storage::name() const { return NumberFormat::of(*this).name(); }

int Bound::signed_bits() const {
  const int64_t largest = std::max({int64_t{0}, high, ~low});
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(largest))) + 1;
}

NumberFormat NumberFormat::parse(std::string_view text) {
  constexpr std::string_view kNarrow = "_narrow";
  const std::string name = lower(trim(text));
  NumberFormat format{.is_signed = name.starts_with("int"), .is_narrow = name.ends_with(kNarrow)};
  require(format.is_signed || name.starts_with("uint"), "'{}' is no number format, such as int16, uint4 or int8_narrow",
          printable(text));
  std::string_view digits = name;
  digits.remove_suffix(format.is_narrow ? kNarrow.size() : 0);
  digits.remove_prefix(digits.find("int") + 3);
  format.bits = located(printable(text), [&] { return parse_number<int>(digits); });
  validate(format);
  return format;
}

std::string NumberFormat::name() const {
  return fmt::format("{}int{}{}", is_signed ? "" : "u", bits, is_narrow ? "_narrow" : "");
}

Storage NumberFormat::storage() const {
  const auto bytes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(bits, 8))));
  return {bytes, is_signed || bytes == kInt64.bytes};
}

void validate(const NumberFormat& format) {
  require(format.bits >= 1 && format.bits <= (format.is_signed ? 64 : 63),
          "a number has 1 to 64 bits, or up to 63 if it is unsigned; this has {}", format.bits);
  const NumberFormat whole{format.bits, format.is_signed};
  require(whole.holds(format.zero_point), "zero point {} does not fit in {}", format.zero_point, whole.name());
  // Values less their zero point must fit in 64 bits too.
  require(format.bits < 64 || format.zero_point == 0, "a number of 64 bits cannot have a zero point");
}

}  // namespace goldvec
