#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/support/random.hpp"

/// Seeded integer models with awkward shapes and stages, built without the quantizer.
namespace goldvec::testing {

/// Uniform, or mostly the two ends of the range, or near the zero point (which makes ties).
Tensor random_tensor(Random& random, Shape shape, ByteType type);

/// A model with only its input layer.
Model start_model(Shape shape, ByteType type);

Shape random_shape(Random& random);
ByteType random_type(Random& random);
Window random_window(Random& random, Shape input, bool pooling);

/// Appends a layer with the geometry of `node` and random parameters, aimed so that some outputs saturate on `input`.
void append_layer(Random& random, Model& model, const Node& node, const Tensor& input);

Node conv_node(const Model& model, int filters, Window window, int groups = 1);

struct RandomCase {
  Model model;
  Tensor input;
};

/// One convolution or one max pool.
RandomCase random_window_layer(uint64_t seed);

/// A small network with every kind of layer.
RandomCase random_network(uint64_t seed);

}  // namespace goldvec::testing
