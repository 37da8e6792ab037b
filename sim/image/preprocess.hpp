#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// Where the resized picture lies in the network's input.
struct Placement {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

Placement place_image(Shape image, Shape input, Resize mode);

/// Values in 0..1, resized with Darknet's float arithmetic bit for bit. A one-channel network gets the luma.
FloatTensor fit_image(ImageView image, Shape input, Resize mode);

/// Applies the steps to whole pixels, however many.
void apply_scaling(const Scaling& steps, int channels, std::span<float> values);

/// From values in 0..1 to what the network takes.
FloatTensor scale_picture(FloatTensor shades, const Intake& intake);

/// A picture as the network's real input.
template <class LayerType>
FloatTensor fit_image(ImageView image, const Graph<LayerType>& graph, std::optional<Resize> mode = {}) {
  return scale_picture(fit_image(image, graph.input().shape, mode.value_or(graph.resize)), graph.intake);
}

/// Rounds to nearest with ties upward, unless `intake` has a rule of its own, and saturates.
Tensor quantize_input(const FloatTensor& values, const Quantization& quantization, const Intake& intake = {});

inline Tensor quantize_input(const FloatTensor& values, const Model& model) {
  return quantize_input(values, model.input().quantization, model.intake);
}

/// The same for whole pixels, however many. Rejects a NaN or an infinity.
void quantize_values(std::span<const float> values, const Quantization& quantization, const Intake& intake,
                     int8_t* bytes);

FloatTensor dequantize(const Tensor& bytes, const Quantization& quantization);

/// From decoded pixels to the model's input bytes.
Tensor preprocess(const Model& model, ImageView image);

}  // namespace goldvec
