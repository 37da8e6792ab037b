#include "goldvec/sim/import/runtime.hpp"

#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/import/tflite/int16_curves.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::importing {
namespace {

/// A real factor, as TFLite applies it to an integer.
class Rescaler {
 public:
  Rescaler(double factor, Product product) : product_(product) {
    std::tie(multiplier_, shift_) = normalized_multiplier(factor, kGemmlowpBits);
  }

  int64_t operator()(int64_t value) const {
    return scaled(value, {multiplier_, shift_}, product_ == Product::exact ? Rounding::half_up : Rounding::half_away,
                  product_);
  }

 private:
  Product product_;
  int32_t multiplier_ = 0;
  int32_t shift_ = 0;
};

/// Both inputs of an add gain this many bits and come to one scale, each with a rounding of its own.
int add_gain_bits(const Grid& output) { return output.format.fits_a_byte() ? 20 : 15; }

/// What an add multiplies its first input by, its second, and their sum.
std::array<double, 3> add_factors(const Grid& first, const Grid& second, const Grid& output) {
  const double common = 2 * std::max(first.scale(), second.scale());
  return {first.scale() / common, second.scale() / common,
          common / (static_cast<float>(1 << add_gain_bits(output)) * output.scale())};
}

Kernel tflite_add(int sign, const Grid& first, const Grid& second, const Grid& output, Product product) {
  const int64_t gain = 1 << add_gain_bits(output);
  const std::array<double, 3> factors = add_factors(first, second, output);
  const Rescaler of_first(factors[0], product);
  const Rescaler of_second(factors[1], product);
  const Rescaler of_sum(factors[2], product);
  return [=](int64_t a, int64_t b) {
    return of_sum(of_first((a - first.format.zero_point) * gain) +
                  sign * of_second((b - second.format.zero_point) * gain)) +
           output.format.zero_point;
  };
}

Kernel tflite_prelu(const Grid& input, const Grid& slope, const Grid& output, Product product) {
  const Rescaler positive(input.scale() / output.scale(), product);
  const Rescaler negative(input.scale() * slope.scale() / output.scale(), product);
  return [=](int64_t a, int64_t b) {
    const int64_t value = a - input.format.zero_point;
    return (value >= 0 ? positive(value) : negative(value * (b - slope.format.zero_point))) + output.format.zero_point;
  };
}

/// A sum of 64 bits takes a multiplier that is rounded to 16, and rounds once.
StandardStage stage_for_long_sums(std::span<const double> ratios) {
  StandardStage stage = stage_for(ratios, find_row(kArithmetics, "tflite_single"));
  for (size_t c = 0; c < ratios.size(); ++c) {
    require(stage.shift[c] > 16, "the scales have a ratio of {:.3g}, which no multiplier holds", ratios[c]);
    stage.multiplier[c] =
        static_cast<int32_t>(std::min<int64_t>(rounding_shift(stage.multiplier[c], 16, Rounding::half_up), INT16_MAX));
    stage.shift[c] -= 16;
  }
  return stage;
}

/// In 16-bit fixed point, with the input 7 bits up.
Kernel tflite_hard_swish(const Grid& input, const Grid& output) {
  const auto short_multiplier = [](float factor) {
    const auto [multiplier, shift] = normalized_multiplier(factor, kGemmlowpBits);
    require(shift > 15 && shift < 47, "hard swish cannot take these scales");
    return std::pair{std::min<int64_t>(rounding_shift(multiplier, 16, Rounding::half_up), INT16_MAX),
                     kGemmlowpBits - shift};
  };
  const float fine = input.scale() / 128;
  return [=, of_output = short_multiplier(fine / output.scale()), of_gate = short_multiplier(fine / (3.0F / 32768))](
             int64_t a, int64_t) {
    const auto saturated = [](int64_t value) { return std::clamp<int64_t>(value, INT16_MIN, INT16_MAX); };
    const auto times = [](int64_t x, int64_t y, Rounding rule) { return rounding_shift(x * y, 15, rule); };
    const int64_t x = (a - input.format.zero_point) * 128;
    const auto [multiplier, exponent] = of_gate;
    int64_t gate = times(saturated(x << std::max(exponent - 1, 0)), multiplier, Rounding::half_up);
    gate = exponent > 0 ? saturated(2 * gate) : rounding_shift(gate, -exponent, Rounding::half_away);
    const int64_t gated =
        times((gate + 32768) >> 1, times(x, of_output.first, Rounding::half_up), Rounding::toward_zero);
    return rounding_shift(gated, std::max(0, -of_output.second), Rounding::half_away) + output.format.zero_point;
  };
}

/// LiteRT's fully connected kernel rounds a product of doubles. Of the 31-bit multipliers beside each ratio, this takes
/// one that steps to each level at the same sum.
StandardStage stage_like_doubles(std::span<const double> ratios) {
  StandardStage stage = stage_for(ratios, find_row(kArithmetics, "tflite"));
  stage.product = Product::exact;
  for (size_t c = 0; c < ratios.size(); ++c) {
    const auto agrees = [&](int64_t multiplier) {
      for (int level = 0; level < 255; ++level) {
        const int64_t edge = std::min<int64_t>(round_real((level + 0.5) / ratios[c], Rounding::floor), INT32_MAX - 1);
        for (const int64_t sum : {edge, edge + 1}) {
          if (rounding_shift(sum * multiplier, stage.shift[c], stage.rounding) !=
              std::llround(static_cast<double>(sum) * ratios[c]))
            return false;
        }
      }
      return true;
    };
    const int64_t nearest = stage.multiplier[c];
    for (const int64_t tried : {nearest, nearest - 1, nearest + 1}) {
      if (!std::in_range<int32_t>(tried) || tried < 0 || !agrees(tried)) continue;
      stage.multiplier[c] = static_cast<int32_t>(tried);
      break;
    }
  }
  return stage;
}

class TfliteRuntime final : public Runtime {
 public:
  explicit TfliteRuntime(std::optional<Product> product)
      : forced_(product), product_(product.value_or(Product::gemmlowp)) {}

  std::string_view name() const override { return product_ == Product::exact ? "tflite_single" : "tflite"; }

  double gain(float input_scale, float weight_scale, bool is_dense) const override {
    return is_dense && forced_ ? input_scale * weight_scale : double{input_scale} * weight_scale;
  }

  bool has_kernel_for(const Sums& sums, const Grid&) const override { return !sums.is_in_floats; }

  StandardStage stage(const Sums& sums, const Grid& output) const override {
    const bool has_long_sums = (sums.layer.is(ops::conv) || sums.layer.is(ops::matmul)) &&
                               !sums.input.format.fits_a_byte() && !sums.has_short_bias;
    if (has_long_sums) return stage_for_long_sums(sums.ratios(output));
    if (sums.form == Sums::Form::dense && !forced_) return stage_like_doubles(sums.ratios(output));
    if (sums.form != Sums::Form::average) return stage_for(sums.ratios(output), find_row(kArithmetics, name()));
    // MEAN divides the multiplier by the count, and truncates.
    StandardStage stage = stage_for(std::vector<double>(sums.gains.size(), double{sums.input.scale()} / output.scale()),
                                    find_row(kArithmetics, name()));
    const int cells = sums.layer.window.taps();
    const int extra = std::min(std::ilogb(cells), 62 - stage.shift[0]);
    for (int32_t& multiplier : stage.multiplier)
      multiplier = static_cast<int32_t>((int64_t{multiplier} << extra) / cells);
    for (int32_t& shift : stage.shift) shift += extra;
    return stage;
  }

  bool scales_in_doubles(const Sums& sums, const Grid& output) const override {
    return sums.form == Sums::Form::dense && !forced_ && !output.format.fits_a_byte();
  }

  std::optional<Layer> average(const Sums& sums, const Grid&) const override {
    require(!sums.is_in_floats || sums.average != Average::over_cells,
            "a float pool between quantizers must count its padding as cells");
    if (sums.is_in_floats) return std::nullopt;
    if (sums.average == Average::over_picture) return std::nullopt;
    Layer layer = sums.layer;
    layer.op = &ops::mean;
    return layer;
  }

  Kernel kernel(const Operation& operation, const Grid& first, const Grid& second, const Grid& output) const override {
    using enum Operation::Kind;
    if (operation.kind == add || operation.kind == subtract)
      return tflite_add(operation.kind == add ? 1 : -1, first, second, output, product_);
    if (operation.kind == Operation::Kind::multiply) {
      return [=, rescale = Rescaler(ratio(first, second.scale(), output), product_)](int64_t a, int64_t b) {
        return rescale((a - first.format.zero_point) * (b - second.format.zero_point)) + output.format.zero_point;
      };
    }
    if (operation.kind == leak) return tflite_prelu(first, second, output, product_);
    // These two compare the stored integers, whatever their scales.
    if (operation.kind == maximum) return [](int64_t a, int64_t b) { return std::max(a, b); };
    if (operation.kind == minimum) return [](int64_t a, int64_t b) { return std::min(a, b); };
    require(!operation.has_operand(), "it is supported only in float");
    if (operation.is_curve() && !first.format.fits_a_byte()) return int16_curve(operation.activation, first, output);
    if (operation.activation == Activation::hard_swish) return tflite_hard_swish(first, output);
    if (operation.is_curve()) {
      return [=](int64_t a, int64_t) {
        return round_real(operation(first.real(a, 0), 0.0F) * (1 / output.scale()), Rounding::half_away) +
               output.format.zero_point;
      };
    }
    // QUANTIZE always divides the scales as doubles.
    const bool copies = operation.kind == Operation::Kind::activate && operation.activation == Activation::linear;
    const Rescaler positive(copies ? double{first.scale()} / output.scale() : ratio(first, 1, output), product_);
    const Rescaler negative =
        operation.slope == 1 ? positive : Rescaler(ratio(first, operation.slope, output), product_);
    return [=](int64_t a, int64_t) {
      return (a < first.format.zero_point ? negative : positive)(a - first.format.zero_point) +
             output.format.zero_point;
    };
  }

  bool sums_wide_values_in_floats() const override { return false; }

  void pair(PairFunction function, const Grid& first, const Grid& second, const Grid& output,
            Layer& layer) const override {
    PairRule rule{.function = function, .product = product_};
    std::array<double, 3> factors{1, 1, ratio(first, second.scale(), output)};
    if (function != PairFunction::multiply) {
      const std::array scales{first.scale(), second.scale(), output.scale()};
      require(all_equal(scales) || !std::all_of(scales.begin(), scales.end(), is_power_of_two),
              "TFLite has two rules for 16-bit tensors whose scales are unequal powers of two");
      rule.gain_bits = add_gain_bits(output);
      factors = add_factors(first, second, output);
    }
    for (const double factor : factors) {
      const auto [multiplier, shift] = normalized_multiplier(factor, kGemmlowpBits);
      rule.factors.insert(rule.factors.end(), {multiplier, shift});
    }
    layer.op = &ops::pair_fixed;
    layer.parameters = rule;
  }

  void softmax(const Grid& input, Softmax form, const Grid& output, Layer& layer) const override {
    const float sharpness = form.sharpness;
    require(!form.takes_logarithm || (input.format.fits_a_byte() && output.scale() == 1.0F / 16 &&
                                      output.format.zero_point == output.highest()),
            "it takes bytes, and its output must count 16ths below its highest value");
    require(input.format.bits == output.format.bits, "its input and its output must have one width");
    if (!input.format.fits_a_byte()) {
      layer.op = &ops::softmax_int16;
      layer.parameters = int16_softmax(input, sharpness, output);
      return;
    }
    require(form.takes_logarithm ||
                (std::abs(output.scale() * 256 - 1) < 1e-3 && output.format.zero_point == output.lowest()),
            "its output must count 256ths");
    // Differences have 26 fraction bits, and those that could leave the other 5 count as nothing.
    const double factor = std::min(std::ldexp(double{sharpness} * input.scale(), 26), 0x1p30 - 1);
    require(factor > 1, "its input's scale is too fine");
    const int lift = kGemmlowpBits - normalized_multiplier(factor, kGemmlowpBits).second;
    const Rescaler rescale(factor, product_);
    RealConstants exponentials;
    LogSoftmaxTables tables{.to_output = {1, LogSoftmaxTables::kDepthBits - 4}};
    for (int below = 0; below < 256; ++below) {
      const bool counts = below <= (31 << 26) >> lift;
      const int64_t exponential = counts ? fixed_exponential(rescale(-below)) : 0;
      exponentials.values.push_back(static_cast<double>(exponential));
      tables.exponentials.push_back(
          rounding_shift(exponential, 31 - LogSoftmaxTables::kExponentialBits, Rounding::half_away));
      tables.depths.push_back(counts ? -rescale(-below) : INT32_MAX);
    }
    layer.op = form.takes_logarithm ? &ops::log_softmax : &ops::softmax;
    layer.parameters = form.takes_logarithm ? std::any(tables) : std::any(exponentials);
  }

 private:
  /// LiteRT computes it in doubles. A build that rounds every product in one way is an older TFLite, which uses floats.
  double ratio(const Grid& input, float factor, const Grid& output) const {
    return forced_ ? input.scale() * factor / output.scale() : double{input.scale()} * factor / output.scale();
  }

  std::optional<Product> forced_;
  Product product_;
};

}  // namespace

std::unique_ptr<Runtime> tflite_runtime(std::optional<Product> product) {
  return std::make_unique<TfliteRuntime>(product);
}

}  // namespace goldvec::importing
