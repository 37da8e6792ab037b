#pragma once

#include <map>

#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {

/// Why an output cannot be taken at face value. Its unreadable elements are set to differ from the golden ones.
struct Defect {
  std::string message;
  Cause cause;
  int64_t surplus = 0;                               ///< wrong elements beyond the tensor
  std::map<size_t, std::optional<int64_t>> shown{};  ///< the first unreadable elements by index, as the dump has them

  bool is_of_size() const { return cause.id == "size:short" || cause.id == "size:long"; }
};

/// A device's outputs or sums, for one layer of one case.
struct Observed {
  Tensor tensor;
  IntegerArray stream{};  ///< as it came, unless that is just the tensor in its layout
  Layout layout{Layout::Kind::hwc};
  bool prefilled = false;
  std::string note{};  ///< shown if the layer is wrong in itself
  std::optional<int64_t> cycles{};
  std::optional<Defect> defect{};
};

/// What was seen of one layer in one case.
struct ObservedLayer {
  std::optional<Observed> output{};
  std::optional<Observed> sums{};
};

/// Differs from `golden` in each of the format's bits, so that nothing left unwritten can pass.
inline Tensor complement(const Tensor& golden, const NumberFormat& format) {
  Tensor result(golden.shape(), golden.storage());
  golden.visit([&]<class T>(std::span<const T> values) {
    const auto mask = static_cast<T>(format.is_signed ? ~uint64_t{0} : low_bits_mask(format.bits));
    std::transform(values.begin(), values.end(), result.data<T>(),
                   [mask](T value) { return static_cast<T>(value ^ mask); });
  });
  return result;
}

}  // namespace goldvec
