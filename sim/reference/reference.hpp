#pragma once

#include "goldvec/sim/ops/operator.hpp"

/// The plain definition of a model's bits: each operator's `element`, then the output stage.
namespace goldvec::reference {

std::vector<Operand> operands(const Model& model, const Layer& layer, const Inputs& inputs);

int8_t output_at(const Layer& layer, Operands operands, Position at);

Tensor run_layer(const Model& model, int index, const Inputs& inputs);

Accumulators accumulate(const Model& model, int index, const Inputs& inputs);

Activations run(const Model& model, const Tensor& input);

}  // namespace goldvec::reference
