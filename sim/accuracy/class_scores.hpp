// Accuracy and AUC on inputs that come with a class each.
#pragma once

#include "goldvec/sim/accuracy/scores.hpp"

namespace goldvec {

/// `labels` has a class for each input, or a one-hot row. Each class gets its accuracy, and its AUC against the rest.
Scores score_classes(const Model& model, const Samples& inputs, std::span<const double> labels);
Scores score_classes(const Network& network, const Samples& inputs, std::span<const double> labels);

}  // namespace goldvec
