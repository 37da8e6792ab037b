#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/image/image.hpp"
#include "goldvec/sim/image/quantize_input.hpp"

namespace goldvec {

/// Where the resized picture lies in the network's input.
struct Placement {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

Placement place_image(Shape image, Shape input, Resize mode);

/// Values in 0..1, resized with Darknet's or OpenCV's arithmetic bit for bit. A one-channel network gets the luma.
FloatTensor fit_image(ImageView image, Shape input, Resize mode);

/// Applies the steps to whole pixels, however many.
void apply_scaling(const Scaling& steps, int channels, std::span<float> values);

/// From values in 0..1 to what the network takes.
FloatTensor scale_picture(FloatTensor shades, const Intake& intake);

/// A picture as one of the network's real inputs.
template <class LayerType>
FloatTensor fit_image(ImageView image, const Graph<LayerType>& graph, int input = 0, std::optional<Resize> mode = {}) {
  return scale_picture(fit_image(image, graph.layers[input].shape, mode.value_or(graph.resize)), graph.intakes[input]);
}

/// From decoded pixels to the integers of a model's only input.
Tensor preprocess(const Model& model, ImageView image);

}  // namespace goldvec
