#pragma once

#include "goldvec/sim/import/backend.hpp"
#include "goldvec/sim/import/draft.hpp"

namespace goldvec::importing {

/// A signal is a layer. Each step on single elements starts as a depthwise 1x1 convolution, which `finish` folds into
/// a neighbour where it can.
class FloatBackend final : public Backend {
 public:
  explicit FloatBackend(std::span<const Node> inputs) : draft_(inputs) {}

  NetworkInfo& info() override { return draft_; }
  Shape shape(Signal signal) const override { return draft_.layers[signal].shape; }
  std::optional<int> unread_input(Signal signal) const override {
    return draft_.is_unread_input(signal) ? std::optional(signal) : std::nullopt;
  }

  Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                  const Constant* bias) override;
  Signal move(Node node, const std::vector<Signal>& inputs) override;
  Signal average(Signal input, const Window& window, Average kind) override;
  Signal pad(Signal input, const Window& window) override;
  Signal apply(const Operation& operation, Signal input, const Constant& operand) override;
  Signal combine(const Operation& operation, Signal first, Signal second) override;
  Signal softmax(Signal input, float sharpness) override;
  Signal quantize(Signal, const Grid&, bool) override { reject("this is a float network"); }
  Signal dequantize(Signal, Grid) override { reject("this is a float network"); }
  void name(Signal signal, const std::string& tensor) override;
  void output(Signal signal) override;

  Network finish();

 private:
  Signal append(Node node) { return append(draft_.start(std::move(node))); }
  Signal append(FloatLayer layer);
  /// activation(gain * input + offset)
  Signal scale(Signal input, double gain, double offset, Activation activation = Activation::linear);
  Signal clamp(Signal input, float low, float high);

  Draft<Network> draft_;
};

}  // namespace goldvec::importing
