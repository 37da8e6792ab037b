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

/// Builds a float network or an integer model from a foreign graph's operations. A constant operand has one value, or
/// one per channel.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual NetworkInfo& info() = 0;
  virtual Shape shape(Signal signal) const = 0;
  /// The input of the network that the signal still is, element for element, if no layer has read that yet.
  virtual std::optional<int> unread_input(Signal signal) const = 0;

  virtual Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                          const Constant* bias) = 0;
  /// A layer that only moves values.
  virtual Signal move(Node node, const std::vector<Signal>& inputs) = 0;
  virtual Signal average(Signal input, const Window& window, Average kind) = 0;
  /// Surrounds it with zeros.
  virtual Signal pad(Signal input, const Window& window) = 0;
  virtual Signal apply(const Operation& operation, Signal input, const Constant& operand) = 0;
  virtual Signal combine(const Operation& operation, Signal first, Signal second) = 0;
  /// Over the channels.
  virtual Signal softmax(Signal input, float sharpness) = 0;
  /// Gives the levels themselves if `as_integers`, else the values that they stand for.
  virtual Signal quantize(Signal input, const Grid& grid, bool as_integers) = 0;
  /// Takes the grid's width from the input.
  virtual Signal dequantize(Signal input, Grid grid) = 0;

  virtual void name(Signal signal, const std::string& tensor) = 0;
  virtual void output(Signal signal) = 0;

  /// What the user should know of the result.
  std::vector<std::string> notes;
};

}  // namespace goldvec::importing
