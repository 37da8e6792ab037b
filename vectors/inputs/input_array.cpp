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

InputArray::InputArray(NumberArray numbers, const InputSpec& spec, std::optional<AxisOrder> usual_order)
    : numbers_(std::move(numbers)), format_(spec.format), shape_(spec.shape), is_picture_(spec.shape.is_picture()) {
  const std::optional<AxisOrder> order = order_of(numbers_.sides(), spec, usual_order.value_or(spec.order));
  const StoredAs type = numbers_.type().storage();
  meaning_ = spec.meaning_of(type, order.has_value());
  if (order) {
    order_ = *order;
  } else {
    require(meaning_ == InputAs::pixels && is_picture_ && type == kPixelStorage,
            "its shape is {}, but an input has {} values: {} channels of {} rows and {} columns",
            fmt::join(numbers_.sides(), "x"), shape_.size(), shape_.channels, shape_.height, shape_.width);
    shape_ = picture_shape_of(numbers_.sides());
  }
  count_ = numbers_.size() / shape_.size();
}

bool InputArray::is_batch() const {
  const Sides& sides = numbers_.sides();
  const bool is_one_row = sides.size() == 3 && shape_.height == 1 && sides[2] == static_cast<size_t>(shape_.channels);
  return count_ != 1 || (sides.size() > 1 && sides[0] == 1 && !is_one_row);
}

template <class T>
void InputArray::reorder(std::span<T> values) const {
  const size_t pixels = shape_.pixels();
  const size_t channels = shape_.channels;
  if (order_ == AxisOrder::hwc || pixels == 1 || channels == 1) return;
  std::vector<T> planes(shape_.size());
  for (size_t first = 0; first < values.size(); first += planes.size()) {
    std::copy_n(&values[first], planes.size(), planes.begin());
    for (size_t c = 0; c < channels; ++c) {
      for (size_t pixel = 0; pixel < pixels; ++pixel) values[first + pixel * channels + c] = planes[c * pixels + pixel];
    }
  }
}

template <class Real>
void InputArray::read_reals(size_t first, std::span<Real> values) const {
  numbers_.read(first * shape_.size(), values);
  const auto bad = std::find_if(values.begin(), values.end(), [](Real value) { return !std::isfinite(value); });
  require(bad == values.end(), "input {} holds a NaN or an infinity", first + (bad - values.begin()) / shape_.size());
  reorder(values);
}

std::vector<int64_t> InputArray::whole_numbers(size_t first, size_t count, const NumberFormat& format) const {
  std::vector<int64_t> values(count * shape_.size());
  const auto refuse = [&](size_t index, auto value) {
    reject("input {} holds {}, but {} are whole numbers in {}..{}", first + index / shape_.size(), value,
           name_of(meaning_), format.lowest(), format.highest());
  };
  std::vector<double> reals(numbers_.type().kind == NumberType::Kind::real ? values.size() : 0);
  numbers_.read<double>(first * shape_.size(), reals);
  for (size_t i = 0; i < reals.size(); ++i) {
    if (reals[i] != std::floor(reals[i]) || std::abs(reals[i]) >= 0x1p63) refuse(i, reals[i]);
  }
  numbers_.read_integers(first * shape_.size(), values);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!format.holds(values[i])) refuse(i, values[i]);
  }
  return values;
}

Tensor InputArray::read_integers(size_t first, size_t count, const NumberFormat& format) const {
  Tensor tensor(shape_.stacked(count), format.storage());
  const bool has_own_type = numbers_.type() == NumberType::of(format.storage());
  if (has_own_type) {
    std::string spare;
    const std::string_view bytes = numbers_.bytes(first * shape_.size(), tensor.size(), spare);
    std::copy(bytes.begin(), bytes.end(), tensor.data<char>());
  }
  if (!has_own_type || !format.range().holds(tensor.range())) tensor.write(0, whole_numbers(first, count, format));
  tensor.visit([&](auto all) { reorder(all); });
  return tensor;
}

SampleSet sample_set_of(InputArray array, const fs::path& source) {
  const size_t events = array.size();
  return {source, events, [array = std::move(array), source](size_t first, size_t count) {
            return list_of(located(source.string(), [&] { return array.load(first, count); }));
          }};
}

Sample InputArray::load(size_t first, size_t count) const {
  Sample sample{.count = count};
  if (meaning_ == InputAs::integers) {
    sample.integers = read_integers(first, count, format_.value());
    return sample;
  }
  if (meaning_ == InputAs::pixels) {
    const Tensor shades = read_integers(first, count, NumberFormat::of(kPixelStorage));
    if (is_picture_) {
      sample.pixels = to_rgb({shades.data<uint8_t>(), shades.shape()});
      return sample;
    }
    sample.values = make_tensor<float>(shades.shape());
    sample.are_shades = true;
    for (size_t i = 0; i < shades.size(); ++i)
      sample.values.flat(i) = static_cast<float>(static_cast<double>(shades[i]) / 255);
    return sample;
  }
  sample.values = make_tensor<float>(shape_.stacked(count));
  read_reals(first, elements(sample.values));
  // A float32 holds every step of 16 bits with bits to spare, so that its own rounding hardly ever moves a value.
  const bool is_float32 = numbers_.type().kind == NumberType::Kind::real && numbers_.type().bytes <= 4;
  if (format_ && format_->bits > 16 && !is_float32) {
    sample.precise_values.resize(sample.values.size());
    read_reals<double>(first, sample.precise_values);
  }
  return sample;
}

}  // namespace goldvec
