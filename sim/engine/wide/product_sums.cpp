// Sums that are formed one product at a time, as a narrow accumulator needs. Several filters go side by side.

#include "goldvec/sim/engine/rounding_terms.hpp"
#include "goldvec/sim/engine/wide/general_stage.hpp"
#include "goldvec/sim/engine/wide/wide_layers.hpp"

namespace goldvec::engine {
namespace {

constexpr int kWindowsAtOnce = 32;

/// Whether each filter reads only the input channel of its own number.
bool is_channelwise(const LayerSource& source) {
  const Layer& layer = source.layer;
  return !layer.is(ops::conv) || (layer.groups == layer.shape.channels && layer.groups == source.shapes[0].channels);
}

/// One output channel's weights, by kernel position and then by channel. An add's inputs count as kernel positions.
std::vector<int64_t> filter_of(const Layer& layer, int channel) {
  if (layer.is(ops::conv)) return weights_of(layer).centred(channel);
  if (layer.is(ops::avgpool)) return std::vector<int64_t>(layer.window.taps(), 1);
  const std::vector<int32_t>& multipliers = layer.get<InputMultipliers>().values;
  return {multipliers[channel], multipliers[layer.shape.channels + channel]};
}

/// Whether lanes of 32 bits hold every product, and either hold the sums or wrap them as the accumulator would.
bool fits_32_bit_lanes(const LayerSource& source) {
  const Layer& layer = source.layer;
  const Accumulator& accumulator = layer.accumulator;
  const int register_bits = accumulator.bits != 0 ? accumulator.bits : layer.proven.sum_bits;
  if (register_bits > (accumulator.saturates() ? 31 : 32) || accumulator.product_shift > 30) return false;
  int64_t largest_weight = 1;
  for (int c = 0; c < layer.shape.channels; ++c) {
    for (const int64_t weight : filter_of(layer, c)) largest_weight = std::max(largest_weight, std::abs(weight));
  }
  return std::all_of(source.formats.begin(), source.formats.end(), [&](const NumberFormat& format) {
    return product_bound(1, format).magnitude() <= INT32_MAX / largest_weight;
  });
}

template <class Lane>
class ProductSums final : public PreparedLayer {
 public:
  ProductSums(const LayerSource& source, void (*kernel)(const ProductJob<Lane>&))
      : PreparedLayer(source),
        kernel_(kernel),
        is_channelwise_(is_channelwise(source)),
        taps_(layer.is(ops::add) ? 2 : layer.window.taps()),
        group_channels_(is_channelwise_ ? 1 : weights_of(layer).group_channels()) {
    for (int term = 0; term < taps_ * group_channels_; ++term) {
      const bool by_channel = layer.accumulator.order == AxisOrder::chw;
      const int tap = by_channel ? term % taps_ : term / group_channels_;
      const int channel = by_channel ? term / taps_ : term % group_channels_;
      cell_places_.push_back(tap * shapes[0].channels + channel);
      weight_places_.push_back(tap * group_channels_ + channel);
    }
    const int group_filters = layer.shape.channels / (is_channelwise_ ? 1 : layer.groups);
    for (int first = 0; first < layer.shape.channels; first += panels_.back().filters) {
      const int first_cell = is_channelwise_ ? first : first / group_filters * group_channels_;
      add_panel(first, std::min(kProductLanes, group_filters - first % group_filters), first_cell);
    }
  }

  std::string_view method() const override { return "product by product"; }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const auto pixels = static_cast<int>(layer.shape.pixels());
    const int64_t cycles = pixels * std::ssize(panels_) * (8 * std::ssize(cell_places_) + 64);
    parallel_ranges(pixels, tasks_for(cycles), [&](int first, int last) {
      for (int pixel = first; pixel < last; pixel += kWindowsAtOnce)
        run_windows(inputs, pixel, std::min(kWindowsAtOnce, last - pixel), to);
    });
  }

 private:
  /// Filters that the kernel takes side by side.
  struct FilterPanel {
    int first_filter;
    int filters;
    int first_cell;
    std::vector<Lane> weights;                    ///< [term][lane]
    std::array<Lane, kProductLanes> registers{};  ///< before the first product
    std::array<int64_t, kProductLanes> starts{};  ///< what is taken off the registers afterwards
  };

  void add_panel(int first_filter, int filters, int first_cell) {
    FilterPanel panel{first_filter, filters, first_cell, std::vector<Lane>(cell_places_.size() * kProductLanes)};
    const Accumulator& accumulator = layer.accumulator;
    for (int lane = 0; lane < filters; ++lane) {
      const std::vector<int64_t> filter = filter_of(layer, first_filter + lane);
      for (size_t term = 0; term < filter.size(); ++term)
        panel.weights[term * kProductLanes + lane] = static_cast<Lane>(filter[weight_places_[term]]);
      if (!accumulator.saturates() || !accumulator.starts_at_bias) continue;
      panel.starts[lane] = layer.stage.first_bias(first_filter + lane);
      panel.registers[lane] = static_cast<Lane>(std::clamp(panel.starts[lane], limits().low, limits().high));
    }
    panels_.push_back(std::move(panel));
  }

  Bound limits() const {
    const Accumulator& accumulator = layer.accumulator;
    return accumulator.saturates() ? kept_range(accumulator.overflow, {accumulator.bits}) : Bound{};
  }

  size_t window_size() const { return static_cast<size_t>(taps_) * shapes[0].channels; }

  /// Writes every channel of one kernel position, less its zero point, for `count` windows in turn.
  template <class T>
  void gather(const T* input, int64_t zero_point, Position kernel_place, int first_pixel, int count,
              Lane* cells) const {
    const Shape in = shapes[0];
    const size_t stride = window_size();
    Position output = layer.shape.position(static_cast<size_t>(first_pixel) * layer.shape.channels);
    for (int i = 0; i < count; ++i, cells += stride) {
      const int y = layer.window.y.start(output.y) + kernel_place.y;
      const int x = layer.window.x.start(output.x) + kernel_place.x;
      if (in.contains(y, x)) {
        const T* values = input + in.index({y, x, 0});
        std::transform(values, values + in.channels, cells,
                       [=](T value) { return static_cast<Lane>(value - zero_point); });
      } else {
        std::fill_n(cells, in.channels, 0);
      }
      if (++output.x == layer.shape.width) output = {output.y + 1, 0};
    }
  }

  void gather_windows(std::span<const int8_t* const> inputs, int first_pixel, int count, Lane* windows) const {
    for (int tap = 0; tap < taps_; ++tap) {
      const size_t input = inputs.size() > 1 ? tap : 0;
      const Position kernel_place =
          inputs.size() > 1 ? Position{} : Position{tap / layer.window.x.size, tap % layer.window.x.size};
      visit_storage(formats[input].storage(), [&]<class T>(T) {
        gather(reinterpret_cast<const T*>(inputs[input]), formats[input].zero_point, kernel_place, first_pixel, count,
               windows + ptrdiff_t{tap} * shapes[0].channels);
      });
    }
  }

  void run_windows(std::span<const int8_t* const> inputs, int first_pixel, int count, const Destination& to) const {
    auto* windows = Scratch::local().image.reserve<Lane>(count * window_size());
    gather_windows(inputs, first_pixel, count, windows);
    const Accumulator& accumulator = layer.accumulator;
    std::array<int64_t, size_t{kWindowsAtOnce} * kProductLanes> sums{};
    ProductJob<Lane> job{.places = cell_places_.data(),
                         .is_channelwise = is_channelwise_,
                         .terms = std::ssize(cell_places_),
                         .shift = accumulator.product_shift,
                         .rounding = rounding_terms(accumulator.product_rounding),
                         .saturates = accumulator.saturates(),
                         .lowest = static_cast<Lane>(limits().low),
                         .highest = static_cast<Lane>(limits().high)};
    for (const FilterPanel& panel : panels_) {
      job.weights = panel.weights.data();
      for (size_t i = 0; std::cmp_less(i, count); ++i) {
        std::array<Lane, kProductLanes> registers = panel.registers;
        job.window = windows + i * window_size() + panel.first_cell;
        job.sums = registers.data();
        kernel_(job);
        std::transform(registers.begin(), registers.end(), panel.starts.begin(), &sums[i * kProductLanes],
                       std::minus<int64_t>{});
      }
      const size_t first_output = static_cast<size_t>(first_pixel) * layer.shape.channels + panel.first_filter;
      finish_block(*this, {sums.data(), kProductLanes, count, panel.first_filter, panel.filters, first_output}, to);
    }
  }

  void (*kernel_)(const ProductJob<Lane>&);
  bool is_channelwise_;
  int taps_;
  int group_channels_;
  /// For each term in the order of adding, its place in a window and in a filter.
  std::vector<int32_t> cell_places_, weight_places_;
  std::vector<FilterPanel> panels_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_product_sums(const LayerSource& source) {
  if (fits_32_bit_lanes(source)) return std::make_unique<ProductSums<int32_t>>(source, source.kernels.add_products_32);
  return std::make_unique<ProductSums<int64_t>>(source, source.kernels.add_products_64);
}

}  // namespace goldvec::engine
