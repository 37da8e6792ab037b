#pragma once

#include "goldvec/sim/accuracy/scores.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// Signal-to-noise ratios are in dB against the float network, and infinite where there is no error.
struct LayerAnalysis {
  std::string name;
  double cumulative_db;                ///< in the integer model, with the errors of all earlier layers
  double alone_db;                     ///< given the float network's inputs, rounded to this layer's input scales
  double outputs_db;                   ///< of the network's outputs, if only this layer were integer
  double clipped;                      ///< the share of float values outside the range that its integers cover
  std::array<int64_t, 256> histogram;  ///< of its values, or of their top 8 bits, from the lowest up
};

/// `network` with a layer for each of `model`. Rejects one that `model` was not made from, as far as shapes tell.
Network matched_to(const Network& network, const Model& model);

std::vector<LayerAnalysis> analyze(const Network& network, const Model& model, const Samples& samples);

struct Shortcut {
  std::string name;
  Scores scores;
};

/// The float network, the model that `options` gives, and that model with each hardware shortcut in turn.
/// `four_bit_layers` get 4-bit weights in the last; if empty, all but the first convolution and the outputs do.
std::vector<Shortcut> price_shortcuts(const Network& network, const Samples& calibration,
                                      const QuantizeOptions& options, const Dataset& dataset,
                                      std::span<const std::string> four_bit_layers);

}  // namespace goldvec
