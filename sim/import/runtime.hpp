#pragma once

#include <functional>

#include "goldvec/sim/import/sums.hpp"
#include "goldvec/sim/ops/parameters.hpp"

namespace goldvec::importing {

/// A level from the levels of one or two operands, before any limit.
using Kernel = std::function<int64_t(int64_t, int64_t)>;

/// How the program that a file was made for computes. This one takes the graph at its word, as qonnx's executor does.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual std::string_view name() const { return "qonnx"; }
  /// The real value of one step of a sum of products.
  virtual double gain(float input_scale, float weight_scale, bool /*is_dense*/) const {
    return double{input_scale} * weight_scale;
  }
  /// Whether an integer kernel takes these sums to that grid. It rounds a real bias to whole steps.
  virtual bool has_kernel_for(const Sums&, const Grid& /*output*/) const { return false; }
  /// Whether an operation that these limits follow still runs as an integer kernel.
  virtual bool fuses_limits(float /*low*/, float /*high*/, const Grid& /*output*/) const { return true; }
  /// The multipliers, shifts and rules.
  virtual StandardStage stage(const Sums& sums, const Grid& output) const;
  /// Whether it multiplies each sum as a double, in a way that no integer multiplier repeats for every output.
  virtual bool scales_in_doubles(const Sums&, const Grid& /*output*/) const { return false; }
  /// Makes an average into a layer of the runtime's own kind, unless its sum and a stage give the same.
  virtual std::optional<Layer> average(const Sums& sums, const Grid& output) const;
  /// Empty where the runtime goes through float32.
  virtual Kernel kernel(const Operation&, const Grid& /*first*/, const Grid& /*second*/, const Grid& /*output*/) const {
    return {};
  }
  /// If not, it has integer kernels for them.
  virtual bool sums_wide_values_in_floats() const { return true; }
  /// These two set the layer's operator and parameters. A pair is of tensors that are too wide for a table.
  virtual void pair(PairFunction function, const Grid& first, const Grid& second, const Grid& output,
                    Layer& layer) const;
  virtual void softmax(const Grid& input, Softmax form, const Grid& output, Layer& layer) const;
};

/// ONNX Runtime's CPU kernels for the types that the file declares.
std::unique_ptr<Runtime> onnx_runtime();

/// LiteRT's reference kernels, or with `product` a TFLite that rounds every product in one way.
std::unique_ptr<Runtime> tflite_runtime(std::optional<Product> product = {});

}  // namespace goldvec::importing
