#pragma once

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/support/random.hpp"

/// Seeded integer models with awkward shapes and stages, built without the quantizer.
namespace goldvec::testing {

/// Uniform, or mostly the two ends of the range, or near the zero point (which makes ties).
Tensor random_tensor(Random& random, Shape shape, const NumberFormat& format);

/// Differs from `tensor` in every bit.
Tensor unlike(const Tensor& tensor);

/// A model with only its input layer.
Model start_model(Shape shape, const NumberFormat& format);

Shape random_shape(Random& random);
NumberFormat random_format(Random& random, int bits = 8);
Window random_window(Random& random, Shape input, bool pooling);

/// Appends a layer with the geometry of `node` and random parameters, aimed so that some outputs saturate on `input`.
void append_layer(Random& random, Model& model, const Node& node, const Tensor& input);

/// Gives a convolution these signed bytes as its weights, a value for each filter.
void set_filters(Layer& layer, std::span<const int> values);

Node conv_node(const Model& model, int filters, Window window, int groups = 1);

struct RandomCase {
  Model model;
  Tensor input;
};

/// One convolution or one max pool.
RandomCase random_window_layer(uint64_t seed);

/// One convolution whose input, weights and output each have a width of their own, and perhaps a narrow accumulator.
RandomCase random_layer_of_any_width(uint64_t seed);

/// A small network with every kind of layer.
RandomCase random_network(uint64_t seed);

}  // namespace goldvec::testing
