#include "goldvec/sim/import/runtime.hpp"

namespace goldvec::importing {
namespace {

/// As its x86 kernel, whose multiply-adds are fused.
Kernel onnx_add(const Grid& first, const Grid& second, const Grid& output) {
  const float first_ratio = first.scale() / output.scale();
  const float second_ratio = second.scale() / output.scale();
  const float fixed = static_cast<float>(output.format.zero_point) -
                      std::fma(first_ratio, static_cast<float>(first.format.zero_point),
                               second_ratio * static_cast<float>(second.format.zero_point));
  return [=](int64_t a, int64_t b) {
    return round_real(
        std::fma(static_cast<float>(a), first_ratio, std::fma(static_cast<float>(b), second_ratio, fixed)),
        Rounding::half_even);
  };
}

Kernel onnx_multiply(const Grid& first, const Grid& second, const Grid& output) {
  return [=, ratio = first.scale() * second.scale() / output.scale()](int64_t a, int64_t b) {
    const auto product = static_cast<float>((a - first.format.zero_point) * (b - second.format.zero_point));
    return round_real(product * ratio + static_cast<float>(output.format.zero_point), Rounding::half_even);
  };
}

class OnnxRuntime final : public Runtime {
 public:
  std::string_view name() const override { return "onnx"; }
  double gain(float input_scale, float weight_scale, bool) const override { return input_scale * weight_scale; }

  /// It has them only for bytes of one signedness, and takes anything else through float32.
  bool has_kernel_for(const Sums& sums, const Grid& output) const override {
    const bool is_signed = sums.input.format.is_signed;
    const bool has_its_types =
        sums.has_bytes_alone(output) && is_signed == output.format.is_signed && (!is_signed || sums.has_signed_factors);
    return has_its_types && !sums.is_in_floats && sums.form != Sums::Form::altered && sums.slope == 1 &&
           fuses_limits(sums.low, sums.high, output);
  }

  bool fuses_limits(float low, float high, const Grid& output) const override { return output.lies_within(low, high); }

  StandardStage stage(const Sums& sums, const Grid& output) const override {
    std::vector<double> ratios = sums.ratios(output);
    for (size_t c = 0; c < ratios.size(); ++c) {
      ratios[c] = sums.form == Sums::Form::average
                      ? sums.input.scale(c) / (output.scale(c) * static_cast<float>(sums.layer.window.taps()))
                      : static_cast<float>(ratios[c]);
    }
    return stage_for(ratios, find_row(kArithmetics, name()));
  }

  std::optional<Layer> average(const Sums& sums, const Grid& output) const override {
    return sums.average == Average::over_picture && !sums.is_in_floats ? std::nullopt : Runtime::average(sums, output);
  }

  void softmax(const Grid& input, Softmax form, const Grid& output, Layer& layer) const override {
    Runtime::softmax(input, form, output, layer);
    // The integer kernel counts whole steps.
    if (layer.is(ops::softmax_float32) && input.format.is_signed == output.format.is_signed && output.format.bits == 8)
      layer.edit<RealConstants>().values.back() = std::floor(1 / output.scale());
  }

  Kernel kernel(const Operation& operation, const Grid& first, const Grid& second, const Grid& output) const override {
    const bool one_type =
        first.format.is_signed == output.format.is_signed && second.format.is_signed == output.format.is_signed;
    if (!one_type || first.format.bits != 8 || second.format.bits != 8 || output.format.bits != 8) return {};
    if (operation.kind == Operation::Kind::add) return onnx_add(first, second, output);
    return operation.kind == Operation::Kind::multiply ? onnx_multiply(first, second, output) : Kernel{};
  }
};

}  // namespace

std::unique_ptr<Runtime> onnx_runtime() { return std::make_unique<OnnxRuntime>(); }

}  // namespace goldvec::importing
