#include "goldvec/golden/faults/sum_rule.hpp"

#include <numeric>
#include "goldvec/golden/faults/byte_adders.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

/// The weight at (o, h, w, i) for hardware that reads, in one order, a memory written in another.
class WeightShuffle {
 public:
  WeightShuffle(const Weights& weights, std::string_view written, std::string_view read) : weights_(weights) {
    std::array<uint32_t, 4> own_strides{};
    std::exclusive_scan(weights.sides.rbegin(), weights.sides.rend(), own_strides.rbegin(), 1U, std::multiplies{});
    uint32_t stride = 1;
    for (int i = 3; i >= 0; --i) {
      const size_t read_axis = kAxes.find(read[i]);
      const size_t written_axis = kAxes.find(written[i]);
      read_strides_[read_axis] = stride;
      stride *= weights.sides[read_axis];
      written_sizes_[i] = weights.sides[written_axis];
      written_strides_[i] = own_strides[written_axis];
    }
  }

  int64_t operator()(uint32_t o, uint32_t h, uint32_t w, uint32_t i) const {
    uint32_t address = o * read_strides_[0] + h * read_strides_[1] + w * read_strides_[2] + i * read_strides_[3];
    uint32_t index = 0;
    for (int axis = 3; axis > 0; --axis) {
      index += address % written_sizes_[axis] * written_strides_[axis];
      address /= written_sizes_[axis];
    }
    return weights_.values[index + address * written_strides_[0]];
  }

 private:
  static constexpr std::string_view kAxes = "ohwi";
  const Weights& weights_;
  std::array<uint32_t, 4> read_strides_{}, written_sizes_{}, written_strides_{};
};

FaultySums::FaultySums(const Layer& layer, const Stimulus& stimulus, const SumRule& rule)
    : layer_(layer),
      rule_(rule),
      accumulator_(rule.accumulator.value_or(layer.accumulator)),
      window_(rule.window.value_or(layer.window)),
      operands_(stimulus.operands) {
  if (rule.input == SumRule::Input::reversed_order) std::reverse(operands_.begin(), operands_.end());
  if (rule.input == SumRule::Input::other_resize && stimulus.resized_otherwise != nullptr)
    operands_[0].tensor = stimulus.resized_otherwise;
  for (Operand& operand : operands_) {
    if (rule.flips_input_sign)
      operand.format = {operand.format.bits, !operand.format.is_signed, false, operand.format.zero_point};
    if (rule.drops_zero_point) operand.format.zero_point = 0;
  }
}

/// The value of an input cell, or of the padding there.
int64_t FaultySums::cell(int y, int x, int channel) const {
  const Operand& input = operands_[0];
  const Shape shape = input.shape();
  if (!shape.contains(y, x)) {
    if (rule_.border == SumRule::Border::value) return input.format.wrapped(rule_.border_value);
    if (rule_.border == SumRule::Border::as_given)
      return layer_.is(ops::maxpool) ? input.format.lowest() : input.format.zero_point;
    const auto inside = [&](int at, int size) {
      if (rule_.border == SumRule::Border::reflect) at = at < size ? std::abs(at) : 2 * size - 2 - at;
      return std::clamp(at, 0, size - 1);
    };
    y = inside(y, shape.height);
    x = inside(x, shape.width);
  }
  size_t index =
      shape.index({y, x, rule_.input == SumRule::Input::reversed_channels ? shape.channels - 1 - channel : channel});
  if (rule_.input == SumRule::Input::chw_read_as_hwc)
    index = index % shape.pixels() * shape.channels + index / shape.pixels();
  if (rule_.input == SumRule::Input::hwc_read_as_chw) index = channel * shape.pixels() + index / shape.channels;
  return input.value(index);
}

size_t FaultySums::term_index(size_t tap, size_t channel) const {
  const bool by_channel = rule_.adds_by_channel || accumulator_.order == AxisOrder::chw;
  return by_channel ? channel * window_.taps() + tap : tap * weights_of(layer_).group_channels() + channel;
}

template <class Value>
std::vector<Value> FaultySums::filter(int index) const {
  const Weights& weights = weights_of(layer_);
  const int channels = weights.group_channels();
  const NumberFormat format{weights.bits, weights.is_signed != rule_.flips_weight_sign, false,
                            weights.zero_points[index]};
  const auto shuffle = rule_.weights_read.empty()
                           ? std::nullopt
                           : std::optional(WeightShuffle(weights, rule_.weights_written, rule_.weights_read));
  std::vector<Value> values(weights.filter_size());
  const size_t step = term_index(0, 1);
  weights.values.visit([&](auto stored) {
    for (int tap = 0; tap < window_.taps(); ++tap) {
      int ky = rule_.flips_rows ? window_.y.size - 1 - tap / window_.x.size : tap / window_.x.size;
      int kx = rule_.flips_columns ? window_.x.size - 1 - tap % window_.x.size : tap % window_.x.size;
      if (rule_.transposes) std::swap(ky, kx);
      const auto* own = &stored[weights.index(index, ky, kx)];
      Value* out = &values[term_index(tap, 0)];
      for (int c = 0; c < channels; ++c)
        out[c * step] =
            static_cast<Value>(format.wrapped(shuffle ? (*shuffle)(index, ky, kx, c) : own[c]) - format.zero_point);
      for (int c = rule_.first_dropped; c < rule_.end_dropped; ++c) out[c * step] = 0;
    }
  });
  return values;
}

template std::vector<int16_t> FaultySums::filter(int) const;
template std::vector<int64_t> FaultySums::filter(int) const;

template <class Value>
void FaultySums::gather(Position output, Value* values, size_t step) const {
  const Operand& input = operands_[0];
  const NumberFormat format = input.format;
  const int channels = weights_of(layer_).group_channels();
  const int first = output.channel / (layer_.shape.channels / layer_.groups) * channels;
  const size_t channel_step = term_index(0, 1) * step;
  input.tensor->visit([&](auto stored) {
    for (int tap = 0; tap < window_.taps(); ++tap) {
      const int y = window_.y.start(output.y) + tap / window_.x.size;
      const int x = window_.x.start(output.x) + tap % window_.x.size;
      Value* out = values + term_index(tap, 0) * step;
      const bool is_plain = rule_.input == SumRule::Input::as_given && input.shape().contains(y, x);
      const auto* plain = is_plain ? &stored[input.shape().index({y, x, first})] : nullptr;
      for (int c = 0; c < channels; ++c)
        out[c * channel_step] =
            static_cast<Value>((is_plain ? format.wrapped(plain[c]) : cell(y, x, first + c)) - format.zero_point);
    }
  });
}

bool FaultySums::sums_bytes() const {
  return operands_[0].format.fits_a_byte() && weights_of(layer_).bits <= 8 && accumulator_.is_exact() &&
         layer_.proven.sum_bits <= 32 && rule_.adder_bits <= 30;
}

template <size_t kWidth>
void FaultySums::add_byte_products(int filter_index, std::span<const int16_t> weights, const int16_t* windows,
                                   int32_t* sums) const {
  const NumberFormat& format = operands_[0].format;
  const int32_t limit = 1 << std::max(0, rule_.adder_bits - 1);
  const int64_t start = rule_.adder_starts_at_bias ? layer_.stage.first_bias(filter_index) : 0;
  const int64_t pair_offset =
      rule_.adder == SumRule::Adder::unsigned_pairs ? format.zero_point + (format.is_signed ? 128 : 0) : 0;
  const AdderJob job{rule_.adder, limit, static_cast<int32_t>(start), static_cast<int16_t>(pair_offset), weights};
  (kWidth == 1 ? run_adder : run_wide_adder)(job, windows, sums);
}

int64_t FaultySums::add_products(int filter_index, std::span<const int64_t> weights,
                                 std::span<const int64_t> window) const {
  Accumulator adder = accumulator_;
  if (rule_.adder == SumRule::Adder::saturating) {
    adder.bits = rule_.adder_bits;
    adder.overflow = Overflow::saturate;
    adder.starts_at_bias = rule_.adder_starts_at_bias;
  }
  const int64_t start = adder.starts_at_bias ? layer_.stage.first_bias(filter_index) : 0;
  if (adder.is_exact() || rule_.shifts_after_adding) {
    const int64_t whole =
        std::inner_product(weights.begin(), weights.end(), window.begin(), int64_t{0}, wrapping_add, wrapping_multiply);
    return wrapping_subtract(adder.add(start, whole), start);
  }
  int64_t sum = adder.held(start);
  for (size_t k = 0; k < weights.size(); ++k) sum = adder.add(sum, wrapping_multiply(weights[k], window[k]));
  return wrapping_subtract(sum, start);
}

int64_t FaultySums::moved(Position position) const {
  const int y = position.y;
  const int x = position.x;
  const int c = position.channel;
  if (layer_.is(ops::input)) return cell(y, x, c);
  if (layer_.is(ops::maxpool)) {
    int64_t largest = INT64_MIN;
    for_each_position({window_.y.size, window_.x.size, 1}, [&](Position tap) {
      largest = std::max(largest, cell(window_.y.start(y) + tap.y, window_.x.start(x) + tap.x, c));
    });
    return largest;
  }
  if (rule_.reorg == SumRule::Reorg::as_given) return reference::sum_at(layer_, operands_, position);
  const int stride = window_.x.stride;
  const int channels = operands_[0].shape().channels;
  const bool phases_first = rule_.reorg == SumRule::Reorg::phases_first;
  const int phase = phases_first ? c / channels : c % (stride * stride);
  return cell(y * stride + phase / stride, x * stride + phase % stride,
              phases_first ? c % channels : c / (stride * stride));
}

int64_t FaultySums::at(Position position) const {
  if (!layer_.is(ops::conv)) return moved(position);
  const size_t terms = weights_of(layer_).filter_size();
  if (!sums_bytes()) {
    std::vector<int64_t> window(terms);
    gather(position, window.data(), 1);
    return add_products(position.channel, filter(position.channel), window);
  }
  std::vector<int16_t> window(terms);
  gather(position, window.data(), 1);
  int32_t sum = 0;
  add_byte_products<1>(position.channel, filter<int16_t>(position.channel), window.data(), &sum);
  return sum;
}

Tensor FaultySums::all_byte_sums() const {
  const Shape shape = layer_.shape;
  Tensor sums(shape, kInt32);
  const size_t block_size = weights_of(layer_).filter_size() * kSideBySide;
  const int filters = shape.channels / layer_.groups;
  std::vector<std::vector<int16_t>> weights(shape.channels);
  parallel_for(weights.size(), [&](size_t index) { weights[index] = filter<int16_t>(static_cast<int>(index)); });
  parallel_for(ceil_div(shape.pixels(), kSideBySide), [&](size_t block) {
    const size_t first = block * kSideBySide;
    const size_t count = std::min(kSideBySide, shape.pixels() - first);
    std::vector<int16_t> windows(block_size);
    std::array<int32_t, kSideBySide> results{};
    for (int c = 0; c < shape.channels; ++c) {
      for (size_t i = 0; c % filters == 0 && i < count; ++i)
        gather(shape.position((first + i) * shape.channels + c), &windows[i], kSideBySide);
      add_byte_products<kSideBySide>(c, weights[c], windows.data(), results.data());
      for (size_t i = 0; i < count; ++i) sums.data<int32_t>()[(first + i) * shape.channels + c] = results[i];
    }
  });
  return sums;
}

Tensor FaultySums::all_wide_sums() const {
  constexpr size_t kWindowsAtOnce = 16;
  const Shape shape = layer_.shape;
  Tensor sums(shape, kInt64);
  const size_t terms = weights_of(layer_).filter_size();
  const int filters = shape.channels / layer_.groups;
  std::vector<std::vector<int64_t>> weights(shape.channels);
  parallel_for(weights.size(), [&](size_t index) { weights[index] = filter(static_cast<int>(index)); });
  parallel_for(ceil_div(shape.pixels(), kWindowsAtOnce), [&](size_t block) {
    const size_t first = block * kWindowsAtOnce;
    const size_t count = std::min(kWindowsAtOnce, shape.pixels() - first);
    std::vector<int64_t> windows(count * terms);
    for (int c = 0; c < shape.channels; ++c) {
      for (size_t i = 0; i < count; ++i) {
        const size_t index = (first + i) * shape.channels + c;
        if (c % filters == 0) gather(shape.position(index), &windows[i * terms], 1);
        sums.set(index, add_products(c, weights[c], std::span(windows).subspan(i * terms, terms)));
      }
    }
  });
  return sums;
}

Tensor FaultySums::all() const {
  if (layer_.is(ops::conv)) return sums_bytes() ? all_byte_sums() : all_wide_sums();
  // Misread bytes still fit in 32 bits, and so do their sums.
  const bool has_bytes = operands_[0].format.fits_a_byte() && layer_.quantization.fits_a_byte();
  const bool is_short = has_bytes && (!layer_.op->accumulates() || layer_.sum_storage() == kInt32);
  Tensor values(layer_.shape, is_short ? kInt32 : kInt64);
  parallel_for(layer_.shape.height, [&](size_t y) {
    for_each_position({1, layer_.shape.width, layer_.shape.channels}, [&](Position at) {
      at.y = static_cast<int>(y);
      values.put(at, moved(at));
    });
  });
  return values;
}

}  // namespace goldvec
