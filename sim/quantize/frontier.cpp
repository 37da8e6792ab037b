#include "goldvec/sim/quantize/frontier.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Frontier::Frontier(const Network& network, const Model& model, const Samples& samples)
    : network_(network), model_(model), last_reader_(network.last_readers()) {
  constexpr size_t kBudgetBytes = 800 << 20;
  constexpr size_t kMostTracks = 1024;
  size_t live = 0;
  size_t peak = 0;
  std::vector<size_t> released(network.size() + 1);
  for (int i = 0; i < network.size(); ++i) {
    const size_t bytes = network.layers[i].shape.size() * (sizeof(float) + model.layers[i].storage().bytes);
    released[last_reader_[i]] += bytes;
    peak = std::max(peak, live += bytes);
    live -= released[i];
  }
  tracks_.resize(std::clamp<size_t>(kBudgetBytes / peak, 1, std::min(samples.size(), kMostTracks)));
  parallel_for(tracks_.size(), [&](size_t i) {
    Track& track = tracks_[i] = {std::vector<FloatTensor>(network.size()), Activations(network.size())};
    std::vector<FloatTensor> inputs = samples.fitted(i * samples.size() / tracks_.size(), network);
    for (int input = 0; input < network.input_count(); ++input) {
      track.integers[input] = quantize_input(inputs[input], model, input);
      track.real[input] = std::move(inputs[input]);
    }
  });
}

void Frontier::begin(int layer) {
  const FloatLayer& source = network_.layers[layer];
  parallel_for(tracks_.size(), [&](size_t i) {
    std::vector<FloatTensor>& real = tracks_[i].real;
    run_before_activation(source, inputs_of(source, real), real[layer]);
  });
}

void Frontier::end(int index) {
  const Layer& layer = model_.layers[index];
  const auto prepared = engine::prepare_layer(model_, layer, {.winograd = Winograd::never});
  parallel_for(tracks_.size(), [&](size_t i) {
    auto& [real, integers] = tracks_[i];
    apply_activation(network_.layers[index], real[index]);
    prepared->run_outputs(inputs_of(layer, integers), integers[index]);
    for (const int source : layer.inputs) {
      if (last_reader_[source] != index) continue;
      real[source] = {};
      integers[source] = {};
    }
  });
}

}  // namespace goldvec
