#include "goldvec/golden/faults/sum_rule.hpp"

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

// ThreadSanitizer cannot start up with indirect functions.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GOLDVEC_WIDEST_VECTORS __attribute__((flatten, target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define GOLDVEC_WIDEST_VECTORS
#endif

namespace goldvec {
namespace {

using Adder = SumRule::Adder;

/// Pixels that are summed side by side.
constexpr size_t kSideBySide = 32;

struct AdderJob {
  Adder adder;
  int32_t limit;
  int32_t start;
  int16_t pair_offset;  ///< added to each value before it is multiplied, and taken off the sum again
  std::span<const int16_t> weights;
};

/// `windows` is [term][kWidth].
template <size_t kWidth>
void run_adder(const AdderJob& job, const int16_t* windows, int32_t* out) {
  std::array<int32_t, kWidth> sums{};
  const std::span<const int16_t> w = job.weights;
  if (job.adder == Adder::exact) {
    for (size_t k = 0; k < w.size(); ++k, windows += kWidth) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i)
        sums[i] = static_cast<int32_t>(static_cast<uint32_t>(sums[i]) + w[k] * windows[i]);
    }
  } else if (job.adder == Adder::saturating) {
    sums.fill(job.start);
    for (size_t k = 0; k < w.size(); ++k, windows += kWidth) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i)
        sums[i] = std::min(std::max(sums[i] + w[k] * windows[i], -job.limit), job.limit - 1);
    }
    for (int32_t& sum : sums) sum -= job.start;
  } else {
    for (size_t k = 0; k < w.size(); k += 2, windows += 2 * kWidth) {
      const bool paired = k + 1 < w.size();
      const int16_t second = paired ? w[k + 1] : int16_t{0};
      const int16_t* next = paired ? windows + kWidth : windows;
      const int32_t offset = (w[k] + second) * job.pair_offset;
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i) {
        const int32_t pair =
            std::min(std::max(w[k] * windows[i] + second * next[i], INT16_MIN - offset), INT16_MAX - offset);
        sums[i] = static_cast<int32_t>(static_cast<uint32_t>(sums[i]) + pair);
      }
    }
  }
  std::copy(sums.begin(), sums.end(), out);
}

GOLDVEC_WIDEST_VECTORS void run_wide_adder(const AdderJob& job, const int16_t* windows, int32_t* out) {
  run_adder<kSideBySide>(job, windows, out);
}

/// The weight at (o, h, w, i) for hardware that reads, in one order, a memory written in another.
class WeightShuffle {
 public:
  WeightShuffle(const Weights& weights, std::string_view written, std::string_view read) : weights_(weights) {
    uint32_t stride = 1;
    for (int i = 3; i >= 0; --i) {
      const size_t read_axis = kAxes.find(read[i]);
      const size_t written_axis = kAxes.find(written[i]);
      read_strides_[read_axis] = stride;
      stride *= static_cast<uint32_t>(weights.values.shape(read_axis));
      written_sizes_[i] = static_cast<uint32_t>(weights.values.shape(written_axis));
      written_strides_[i] = static_cast<uint32_t>(weights.values.strides()[written_axis]);
    }
  }

  int8_t operator()(uint32_t o, uint32_t h, uint32_t w, uint32_t i) const {
    uint32_t address = o * read_strides_[0] + h * read_strides_[1] + w * read_strides_[2] + i * read_strides_[3];
    uint32_t index = 0;
    for (int axis = 3; axis > 0; --axis) {
      index += address % written_sizes_[axis] * written_strides_[axis];
      address /= written_sizes_[axis];
    }
    return weights_.values.flat(index + address * written_strides_[0]);
  }

 private:
  static constexpr std::string_view kAxes = "ohwi";
  const Weights& weights_;
  std::array<uint32_t, 4> read_strides_{}, written_sizes_{}, written_strides_{};
};

}  // namespace

FaultySums::FaultySums(const Layer& layer, const Stimulus& stimulus, const SumRule& rule)
    : layer_(layer), rule_(rule), window_(rule.window.value_or(layer.window)), operands_(stimulus.operands) {
  if (rule.input == SumRule::Input::reversed_order) std::reverse(operands_.begin(), operands_.end());
  if (rule.input == SumRule::Input::other_resize && stimulus.resized_otherwise != nullptr)
    operands_[0].tensor = stimulus.resized_otherwise;
  for (Operand& operand : operands_) {
    operand.type.is_signed = operand.type.is_signed != rule.flips_input_sign;
    if (rule.drops_zero_point) operand.type.zero_point = 0;
  }
}

/// The value of an input cell, or of the padding there.
int FaultySums::cell(int y, int x, int channel) const {
  const Operand& input = operands_[0];
  const Shape shape = input.shape;
  if (!shape.contains(y, x)) {
    if (rule_.border == SumRule::Border::byte) return input.type.value(rule_.border_byte);
    if (rule_.border == SumRule::Border::as_given)
      return layer_.is(ops::maxpool) ? input.type.lowest() : input.type.zero_point;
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
  return input.type.value(input.tensor->data()[index]);
}

size_t FaultySums::term_index(size_t tap, size_t channel) const {
  return rule_.adds_by_channel ? channel * window_.taps() + tap : tap * layer_.weights.group_channels() + channel;
}

std::vector<int16_t> FaultySums::filter(int index) const {
  const Weights& weights = layer_.weights;
  const int channels = weights.group_channels();
  const ByteType type{weights.is_signed != rule_.flips_weight_sign, weights.zero_points[index]};
  const auto shuffle = rule_.weights_read.empty()
                           ? std::nullopt
                           : std::optional(WeightShuffle(weights, rule_.weights_written, rule_.weights_read));
  std::vector<int16_t> values(weights.filter_size());
  for (int tap = 0; tap < window_.taps(); ++tap) {
    int ky = rule_.flips_rows ? window_.y.size - 1 - tap / window_.x.size : tap / window_.x.size;
    int kx = rule_.flips_columns ? window_.x.size - 1 - tap % window_.x.size : tap % window_.x.size;
    if (rule_.transposes) std::swap(ky, kx);
    const int8_t* bytes = &weights.values(index, ky, kx, 0);
    int16_t* out = &values[term_index(tap, 0)];
    const size_t step = term_index(0, 1);
    for (int c = 0; c < channels; ++c)
      out[c * step] = static_cast<int16_t>(type.centred(shuffle ? (*shuffle)(index, ky, kx, c) : bytes[c]));
    for (int c = rule_.first_dropped; c < rule_.end_dropped; ++c) out[c * step] = 0;
  }
  return values;
}

void FaultySums::gather(Position output, int16_t* values, size_t step) const {
  const Operand& input = operands_[0];
  const int channels = layer_.weights.group_channels();
  const int first = output.channel / (layer_.shape.channels / layer_.groups) * channels;
  const size_t channel_step = term_index(0, 1) * step;
  for (int tap = 0; tap < window_.taps(); ++tap) {
    const int y = window_.y.start(output.y) + tap / window_.x.size;
    const int x = window_.x.start(output.x) + tap % window_.x.size;
    int16_t* out = values + term_index(tap, 0) * step;
    const int8_t* plain =
        rule_.input == SumRule::Input::as_given && input.shape.contains(y, x) ? input.bytes({y, x, first}) : nullptr;
    for (int c = 0; c < channels; ++c)
      out[c * channel_step] = static_cast<int16_t>(
          (plain != nullptr ? input.type.value(plain[c]) : cell(y, x, first + c)) - input.type.zero_point);
  }
}

template <size_t kWidth>
void FaultySums::add_products(int filter_index, std::span<const int16_t> weights, const int16_t* windows,
                              int32_t* sums) const {
  const ByteType type = operands_[0].type;
  const int32_t limit = 1 << std::max(0, rule_.adder_bits - 1);
  const AdderJob job{rule_.adder, limit, rule_.adder_starts_at_bias ? layer_.stage.bias[filter_index] : 0,
                     static_cast<int16_t>(rule_.adder == Adder::unsigned_pairs ? type.zero_point - type.lowest() : 0),
                     weights};
  (kWidth == 1 ? run_adder<1> : run_wide_adder)(job, windows, sums);
}

int32_t FaultySums::moved(Position position) const {
  const int y = position.y;
  const int x = position.x;
  const int c = position.channel;
  if (layer_.is(ops::input)) return cell(y, x, c);
  if (layer_.is(ops::maxpool)) {
    int largest = INT_MIN;
    for_each_position({window_.y.size, window_.x.size, 1}, [&](Position tap) {
      largest = std::max(largest, cell(window_.y.start(y) + tap.y, window_.x.start(x) + tap.x, c));
    });
    return largest;
  }
  if (rule_.reorg == SumRule::Reorg::as_given) return layer_.op->element(layer_, operands_, position);
  const int stride = window_.x.stride;
  const int channels = operands_[0].shape.channels;
  const bool phases_first = rule_.reorg == SumRule::Reorg::phases_first;
  const int phase = phases_first ? c / channels : c % (stride * stride);
  return cell(y * stride + phase / stride, x * stride + phase % stride,
              phases_first ? c % channels : c / (stride * stride));
}

int32_t FaultySums::at(Position position) const {
  if (!layer_.is(ops::conv)) return moved(position);
  std::vector<int16_t> window(layer_.weights.filter_size());
  gather(position, window.data(), 1);
  int32_t sum = 0;
  add_products<1>(position.channel, filter(position.channel), window.data(), &sum);
  return sum;
}

Accumulators FaultySums::all() const {
  const Shape shape = layer_.shape;
  Accumulators sums = make_tensor<int32_t>(shape);
  if (!layer_.is(ops::conv)) {
    parallel_for(shape.height, [&](size_t y) {
      for_each_position({1, shape.width, shape.channels}, [&](Position at) {
        sums(y, at.x, at.channel) = moved({static_cast<int>(y), at.x, at.channel});
      });
    });
    return sums;
  }
  const size_t block_size = layer_.weights.filter_size() * kSideBySide;
  const size_t blocks = ceil_div(shape.pixels(), kSideBySide);
  const int filters = shape.channels / layer_.groups;
  std::vector<std::vector<int16_t>> weights(shape.channels);
  parallel_for(weights.size(), [&](size_t index) { weights[index] = filter(static_cast<int>(index)); });
  parallel_for(blocks, [&](size_t block) {
    const size_t first = block * kSideBySide;
    const size_t count = std::min(kSideBySide, shape.pixels() - first);
    std::vector<int16_t> windows(block_size);
    std::array<int32_t, kSideBySide> results{};
    for (int c = 0; c < shape.channels; ++c) {
      for (size_t i = 0; c % filters == 0 && i < count; ++i)
        gather(shape.position((first + i) * shape.channels + c), &windows[i], kSideBySide);
      add_products<kSideBySide>(c, weights[c], windows.data(), results.data());
      for (size_t i = 0; i < count; ++i) sums.flat((first + i) * shape.channels + c) = results[i];
    }
  });
  return sums;
}

}  // namespace goldvec
