#pragma once

#include <any>
#include <string>
#include <vector>

#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

struct Operator;

/// A sliding window along one axis.
struct WindowAxis {
  int size = 1;
  int stride = 1;
  int pad_before = 0;
  int pad_after = 0;

  bool operator==(const WindowAxis&) const = default;
  /// The input coordinate of the window's first cell; negative inside the padding.
  int start(int output) const { return output * stride - pad_before; }
  /// The input cells that `outputs` adjacent windows cover.
  int extent(int outputs) const { return (outputs - 1) * stride + size; }
};

struct Window {
  WindowAxis y;
  WindowAxis x;

  bool operator==(const Window&) const = default;
  /// A tap is one kernel position.
  int taps() const { return y.size * x.size; }
  bool is_padded() const { return y.pad_before + y.pad_after + x.pad_before + x.pad_after > 0; }
};

/// A layer's place and geometry, common to float and integer networks.
struct Node {
  std::string name;
  const Operator* op = nullptr;
  std::vector<int> inputs;    ///< indices of earlier layers
  Shape shape;                ///< of the output
  Window window;              ///< reorg and upsample use only its strides
  int groups = 1;             ///< conv: independent channel groups; route: equal slices of each input
  int group = 0;              ///< route: the slice it takes
  std::string source_tensor;  ///< what an imported file calls the output
  /// Of the type that the operator names, if it names one. A float layer has only those that say what it moves.
  std::any parameters;

  bool is(const Operator& other) const { return op == &other; }

  template <class Parameters>
  const Parameters& get() const {
    return std::any_cast<const Parameters&>(parameters);
  }
  /// Null for a layer that was given none.
  template <class Parameters>
  const Parameters* find() const {
    return std::any_cast<Parameters>(&parameters);
  }
  /// Makes default parameters if there are none yet.
  template <class Parameters>
  Parameters& edit() {
    if (parameters.type() != typeid(Parameters)) parameters = Parameters{};
    return std::any_cast<Parameters&>(parameters);
  }
};

}  // namespace goldvec
