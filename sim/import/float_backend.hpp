#pragma once

#include "goldvec/sim/import/backend.hpp"
#include "goldvec/sim/import/draft.hpp"

namespace goldvec::importing {

/// The names that a draft gives a layer which scales each channel, and one that stands for a quantizer.
inline constexpr std::string_view kScaleLayer = "scale";
inline constexpr std::string_view kQuantizerLayer = "quantizer";

/// A signal is a layer. Each step on single elements starts as a depthwise 1x1 convolution, which `finish` folds into
/// a neighbour where it can. A quantizer changes nothing here, so any file can be seen as a float network.
class FloatBackend final : public Backend {
 public:
  explicit FloatBackend(std::span<const Node> inputs) : draft_(inputs) {}

  NetworkInfo& info() override { return draft_; }
  Shape layer_shape(int layer) const override { return draft_.layers[layer].shape; }
  bool is_quantized() const override { return false; }
  bool takes_element_constants(Signal) const override { return false; }
  Shape shape(Signal signal) const override { return draft_.layers[signal].shape; }
  std::optional<int> unread_input(Signal signal) const override {
    return draft_.is_unread_input(signal) ? std::optional(signal) : std::nullopt;
  }

  Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                  const Constant* bias) override;
  Signal move(Node node, const std::vector<Signal>& inputs) override;
  Signal average(Signal input, const Window& window, Average kind) override;
  Signal pad(Node node, Signal input) override { return move(std::move(node), {input}); }
  Signal resize(Signal input, const Resizing& resizing) override;
  Signal multiply_matrices(Signal first, Signal second, MatrixKernel kernel) override;
  Signal apply(const Operation& operation, Signal input, const Constant& operand) override;
  Signal combine(const Operation& operation, Signal first, Signal second) override;
  Signal softmax(Signal input, Softmax form) override;
  Signal argmax(Signal input, TieRule rule) override;
  Signal quantize(Signal input, const Grid&, bool) override;
  Signal dequantize(Signal input, Grid grid) override { return quantize(input, grid, false); }
  void mark_as_float(Signal) override {}
  void name(Signal signal, const std::string& tensor) override;
  void output(Signal signal) override;

  /// The layers so far, none of them folded into another.
  const Network& draft() const { return draft_; }
  Network finish();

 private:
  Signal append(Node node) { return append(draft_.start(std::move(node))); }
  Signal append(FloatLayer layer) { return draft_.append(std::move(layer)); }
  /// activation(gain * input + offset)
  Signal scale(Signal input, double gain, double offset, Activation activation = Activation::linear);
  Signal clamp(Signal input, float low, float high);
  /// As an activation if it is one, and else as a lookup of that name.
  Signal follow(Signal input, const FloatCurve& curve, std::string_view name);

  Draft<Network> draft_;
};

}  // namespace goldvec::importing
