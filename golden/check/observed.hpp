#pragma once

#include <map>

#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {

/// Why an output cannot be taken at face value. Its unreadable elements are set to differ from the golden ones.
struct Defect {
  std::string message;
  Cause cause;
  int64_t surplus = 0;                           ///< wrong elements beyond the tensor
  std::map<size_t, std::optional<int>> shown{};  ///< the first unreadable elements by index, as the dump has them

  bool is_of_size() const { return cause.id == "size:short" || cause.id == "size:long"; }
};

/// A device's outputs or sums, for one layer of one case.
template <class T>
struct Observed {
  Hwc<T> tensor;
  std::vector<T> stream{};  ///< as it came, unless that is just the tensor in its layout
  Layout layout{Layout::Kind::hwc};
  bool prefilled = false;
  std::string note{};  ///< shown if the layer is wrong in itself
  std::optional<int64_t> cycles{};
  std::optional<Defect> defect{};
};

/// What was seen of one layer in one case.
struct ObservedLayer {
  std::optional<Observed<int8_t>> output{};
  std::optional<Observed<int32_t>> sums{};
};

/// Differs from `golden` in every bit, so that nothing left unwritten can pass.
template <class T>
Hwc<T> complement(const Hwc<T>& golden) {
  Hwc<T> result = make_tensor<T>(shape_of(golden));
  std::transform(golden.data(), golden.data() + golden.size(), result.data(),
                 [](T value) { return static_cast<T>(~value); });
  return result;
}

}  // namespace goldvec
