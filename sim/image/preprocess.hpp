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

/// Rounds to nearest with ties upward, and saturates.
Tensor quantize_input(const FloatTensor& values, const Quantization& quantization);

/// The same for whole pixels, however many. Rejects a NaN or an infinity.
void quantize_values(std::span<const float> values, const Quantization& quantization, int8_t* bytes);

FloatTensor dequantize(const Tensor& bytes, const Quantization& quantization);

/// From decoded pixels to the model's input bytes.
Tensor preprocess(const Model& model, ImageView image);

}  // namespace goldvec
