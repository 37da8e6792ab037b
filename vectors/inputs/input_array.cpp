#include "goldvec/vectors/inputs/input_array.hpp"

#include <numeric>

namespace goldvec {
namespace {

using Sides = std::vector<size_t>;

/// Sides of 1 mean nothing.
Sides squeezed(Sides sides) {
  std::erase(sides, 1);
  return sides;
}

/// The order in which an array of these sides holds inputs, if it does.
std::optional<AxisOrder> order_of(std::span<const size_t> dimensions, const InputSpec& spec, AxisOrder usual) {
  const Sides given = squeezed({dimensions.begin(), dimensions.end()});
  const auto holds = [&](const Sides& input) {
    const Sides sides = squeezed(input);
    const bool is_batch = given.size() == sides.size() + 1 && std::equal(sides.begin(), sides.end(), given.begin() + 1);
    return is_batch || given == sides;
  };
  const auto [height, width, channels] =
      std::tuple<size_t, size_t, size_t>{spec.shape.height, spec.shape.width, spec.shape.channels};
  for (const AxisOrder order : {usual, AxisOrder::hwc, AxisOrder::chw}) {
    if (holds(order == AxisOrder::hwc ? Sides{height, width, channels} : Sides{channels, height, width})) return order;
  }
  const Sides source(spec.source_sides.begin(), spec.source_sides.end());
  const bool is_source_shape =
      std::accumulate(source.begin(), source.end(), size_t{1}, std::multiplies{}) == spec.shape.size() && holds(source);
  return is_source_shape || holds({spec.shape.size()}) ? std::optional(spec.order) : std::nullopt;
}

/// A grey picture has two axes and any other has three, after any that counts the pictures.
Shape picture_shape_of(std::span<const size_t> dimensions) {
  const size_t rank = dimensions.size();
  const bool is_picture = rank == 2 || ((rank == 3 || rank == 4) && (dimensions.back() == 1 || dimensions.back() == 3));
  require(is_picture, "a picture is indexed row, column and RGB, but its shape is {}", fmt::join(dimensions, "x"));
  const std::span<const size_t> sides = dimensions.subspan(rank == 4 ? 1 : 0);
  require(std::min(sides[0], sides[1]) > 0 && std::max(sides[0], sides[1]) <= kMaxSide,
          "a picture's sides must lie in 1..{}", kMaxSide);
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1]), rank == 2 ? 1 : static_cast<int>(sides[2])};
}

}  // namespace

bool InputArray::fits(std::span<const size_t> dimensions, const InputSpec& spec) {
  return order_of(dimensions, spec, spec.order).has_value();
}

InputArray::InputArray(Numbers numbers, const InputSpec& spec)
    : numbers_(std::move(numbers)), shape_(spec.shape), is_picture_(spec.shape.is_picture()) {
  const std::optional<AxisOrder> order = order_of(numbers_.dimensions, spec, numbers_.usual_order.value_or(spec.order));
  meaning_ = spec.meaning_of(numbers_.type, order.has_value());
  if (order) {
    order_ = *order;
  } else {
    require(meaning_ == InputAs::pixels && is_picture_ && numbers_.type == StoredAs::uint8,
            "its shape is {}, but an input has {} values: {} channels of {} rows and {} columns",
            fmt::join(numbers_.dimensions, "x"), shape_.size(), shape_.channels, shape_.height, shape_.width);
    shape_ = picture_shape_of(numbers_.dimensions);
  }
  const std::span<const float> floats = numbers_.floats;
  count_ = (floats.size() + numbers_.bytes.size()) / shape_.size();
  const auto bad = std::find_if(floats.begin(), floats.end(), [](float value) { return !std::isfinite(value); });
  require(bad == floats.end(), "input {} holds a NaN or an infinity", (bad - floats.begin()) / shape_.size());
  if (meaning_ == InputAs::pixels) require_whole(0, 255);
  if (meaning_ == InputAs::integers) require_whole(spec.bytes->lowest(), spec.bytes->highest());
}

bool InputArray::is_batch() const {
  const Sides& sides = numbers_.dimensions;
  const bool is_one_row = sides.size() == 3 && shape_.height == 1 && sides[2] == static_cast<size_t>(shape_.channels);
  return count_ != 1 || (sides.size() > 1 && sides[0] == 1 && !is_one_row);
}

float InputArray::at(size_t index) const {
  if (numbers_.bytes.empty()) return numbers_.floats[index];
  return static_cast<float>(
      ByteType{numbers_.type == StoredAs::int8}.value(static_cast<int8_t>(numbers_.bytes[index])));
}

void InputArray::require_whole(int lowest, int highest) const {
  if (numbers_.type == (lowest < 0 ? StoredAs::int8 : StoredAs::uint8)) return;
  for (size_t i = 0; i < count_ * shape_.size(); ++i) {
    const float value = at(i);
    require(value == std::floor(value) && value >= static_cast<float>(lowest) && value <= static_cast<float>(highest),
            "input {} holds {}, but {} are whole numbers in {}..{}", i / shape_.size(), value, name_of(meaning_),
            lowest, highest);
  }
}

template <class T>
Hwc<T> InputArray::gather(size_t index) const {
  Hwc<T> tensor = make_tensor<T>(shape_);
  const size_t first = index * shape_.size();
  if (sizeof(T) == 1 && order_ == AxisOrder::hwc && !numbers_.bytes.empty()) {
    std::copy_n(&numbers_.bytes[first], tensor.size(), tensor.data());
    return tensor;
  }
  const size_t planes = order_ == AxisOrder::chw ? shape_.channels : 1;
  size_t next = first;
  for (size_t plane = 0; plane < planes; ++plane) {
    for (size_t i = plane; i < tensor.size(); i += planes) {
      // A byte goes through int, since an unsigned value is stored in a signed byte.
      tensor.data()[i] = static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 1, int, float>>(at(next++)));
    }
  }
  return tensor;
}

Sample InputArray::load(size_t index) const {
  if (meaning_ == InputAs::integers) return {.bytes = gather<int8_t>(index)};
  if (meaning_ == InputAs::real) return {.values = gather<float>(index)};
  if (is_picture_) return {.pixels = to_rgb(gather<uint8_t>(index))};
  Sample sample{.values = gather<float>(index), .are_shades = true};
  for (float& value : elements(sample.values)) value = static_cast<float>(value / 255.0);
  return sample;
}

}  // namespace goldvec
