#pragma once

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::reference {

/// The plain definition of a model's bits: each operator's `element`, then the output stage.

std::vector<Operand> operands(const Model& model, const Layer& layer, const Inputs& inputs);

/// The products of one sum, in the order in which the layer's accumulator adds them.
std::vector<Term> ordered_terms(const Layer& layer, Shapes shapes, Position at);

/// One sum as the layer's accumulator gives it, or the value that the layer moves there.
int64_t sum_at(const Layer& layer, Operands operands, Position at);

int64_t output_at(const Layer& layer, Operands operands, Position at);

Tensor run_layer(const Model& model, int index, const Inputs& inputs);

Tensor accumulate(const Model& model, int index, const Inputs& inputs);

/// Every layer's tensor, from one for each of the model's inputs.
Activations run(const Model& model, std::vector<Tensor> inputs);

/// `tensors` holds `count` tensors of each input, one below another. Every other layer gets as many.
void run_all(const Model& model, size_t count, Activations& tensors);

}  // namespace goldvec::reference
