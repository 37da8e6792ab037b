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
    const size_t bytes = network.layers[i].shape.size() * (sizeof(float) + 1);
    released[last_reader_[i]] += bytes;
    peak = std::max(peak, live += bytes);
    live -= released[i];
  }
  tracks_.resize(std::clamp<size_t>(kBudgetBytes / peak, 1, std::min(samples.size(), kMostTracks)));
  parallel_for(tracks_.size(), [&](size_t i) {
    Track& track = tracks_[i] = {std::vector<FloatTensor>(network.size()), Activations(network.size())};
    track.real[0] = samples.load(i * samples.size() / tracks_.size()).fitted(network);
    track.bytes[0] = quantize_input(track.real[0], model);
  });
}

void Frontier::begin(int layer) {
  parallel_for(tracks_.size(), [&](size_t i) { run_before_activation(network_, layer, tracks_[i].real); });
}

void Frontier::end(int index) {
  const Layer& layer = model_.layers[index];
  const auto step = engine::prepare_step(model_, layer, {.winograd = Winograd::never});
  parallel_for(tracks_.size(), [&](size_t i) {
    auto& [real, bytes] = tracks_[i];
    apply_activation(network_.layers[index], real[index]);
    engine::run_step(*step, inputs_of(layer, bytes), bytes[index]);
    for (const int source : layer.inputs) {
      if (last_reader_[source] != index) continue;
      real[source] = {};
      bytes[source] = {};
    }
  });
}

}  // namespace goldvec
