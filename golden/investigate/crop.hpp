#pragma once

#include "goldvec/vectors/case.hpp"

namespace goldvec {

struct Extent {
  int first = 0;
  int count = 0;

  bool operator==(const Extent&) const = default;
};

/// A part of a layer. Its window, stride and padding stay as they are, so hardware that runs the layer runs the part.
struct Crop {
  Extent rows;  ///< of the input; the first is a multiple of the stride
  Extent columns;
  Extent channels;  ///< of the output, in whole groups
  Extent depth;     ///< the input channels of a convolution without groups

  static Crop whole(const Model& model, const Layer& layer);
};

/// The least number of output channels that can be cut off together; 0 if none can.
int channel_unit(const Layer& layer);

/// A model whose last layer is the part, and one case for it.
struct Excerpt {
  Model model;
  Case item;

  const Layer& layer() const { return model.layers.back(); }
  Inputs inputs() const { return inputs_of(layer(), item.tensors); }
};

/// Throws InputError if the part is too small for the layer's window.
Excerpt cut(const Model& model, const Layer& layer, const Case& item, const Crop& crop);

}  // namespace goldvec
