#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/import/operation.hpp"

namespace goldvec::importing {

/// A tensor of rows, columns and channels in the network being built. It need not be a layer yet. The network's inputs
/// come first.
using Signal = int;

/// A layer's weights: real, or levels with a scale and a zero point per filter.
struct Filters {
  xt::xtensor<float, 4> values;  ///< filter, row, column, channel within the group
  FileFormat format{};
  std::vector<float> scales{};
  std::vector<int32_t> zero_points{};
  bool is_dense = false;

  size_t count() const { return values.shape(0); }
  size_t filter_size() const { return values.size() / count(); }
};

/// How an average treats its window.
enum class Average { over_window, over_cells, over_picture };

/// A bilinear resize, as its file's runtime computes it.
struct Resizing {
  static constexpr int kWholeBits = 10;

  int height = 0;
  int width = 0;
  RealBlends real{};
  /// For the runtime's integer kernel, with that many fraction bits.
  Blends whole{};
};

struct Softmax {
  float sharpness = 1;
  bool takes_logarithm = false;
};

/// Which of a runtime's kernels multiplies two matrices.
enum class MatrixKernel { dense, general };

/// Builds a float network or an integer model from a foreign graph's operations. A constant operand has one value, or
/// one per channel, unless `takes_element_constants` allows one per element.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual NetworkInfo& info() = 0;
  virtual bool is_quantized() const = 0;
  virtual Shape shape(Signal signal) const = 0;
  /// Of a layer that `info().outputs` names.
  virtual Shape layer_shape(int layer) const = 0;
  /// The input of the network that the signal still is, element for element, if no layer has read that yet.
  virtual std::optional<int> unread_input(Signal signal) const = 0;
  virtual bool takes_element_constants(Signal signal) const = 0;

  virtual Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                          const Constant* bias) = 0;
  /// A layer that only moves values.
  virtual Signal move(Node node, const std::vector<Signal>& inputs) = 0;
  virtual Signal average(Signal input, const Window& window, Average kind) = 0;
  /// Surrounds it with zeros, as a pad layer says.
  virtual Signal pad(Node node, Signal input) = 0;
  virtual Signal resize(Signal input, const Resizing& resizing) = 0;
  virtual Signal multiply_matrices(Signal first, Signal second, MatrixKernel kernel) = 0;
  virtual Signal apply(const Operation& operation, Signal input, const Constant& operand) = 0;
  /// The second may have one row, one column or one channel where the first has more.
  virtual Signal combine(const Operation& operation, Signal first, Signal second) = 0;
  /// These two go over the channels.
  virtual Signal softmax(Signal input, Softmax form) = 0;
  virtual Signal argmax(Signal input, TieRule rule) = 0;
  /// Gives the levels themselves if `as_integers`, else the values that they stand for.
  virtual Signal quantize(Signal input, const Grid& grid, bool as_integers) = 0;
  /// Takes the grid's width from the input.
  virtual Signal dequantize(Signal input, Grid grid) = 0;

  /// Says that the file's runtime has computed this new signal in float32, and not with an integer kernel.
  virtual void mark_as_float(Signal signal) = 0;
  virtual void name(Signal signal, const std::string& tensor) = 0;
  virtual void output(Signal signal) = 0;

  /// What the user should know of the result.
  std::vector<std::string> notes;

 protected:
  /// The signal, repeated to fill a shape that it broadcasts to.
  Signal repeated(Signal signal, Shape wanted);
};

}  // namespace goldvec::importing
