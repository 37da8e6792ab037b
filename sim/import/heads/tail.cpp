#include "goldvec/sim/import/heads/tail.hpp"

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/import/float_backend.hpp"

namespace goldvec::importing {
namespace {

/// The first layer on the way back that does more than copy one input.
const FloatLayer& origin_of(const Network& draft, int layer) {
  while (only_copies(draft.layers[layer]) && draft.layers[layer].inputs.size() == 1)
    layer = draft.layers[layer].inputs[0];
  return draft.layers[layer];
}

/// The convolution that weighs a softmax's bins is part of the tail.
bool is_learnt(const Network& draft, const FloatLayer& layer) {
  return layer.is(ops::conv) && layer.name != kScaleLayer &&
         !origin_of(draft, layer.inputs[0]).is(ops::softmax_float32);
}

template <class IsEnd>
Grids walk_back(const Network& draft, IsEnd is_end) {
  std::vector<bool> is_seen(draft.size());
  std::vector<int> pending(draft.outputs.rbegin(), draft.outputs.rend());
  Grids grids;
  while (!pending.empty()) {
    const int index = pending.back();
    pending.pop_back();
    if (is_seen[index]) continue;
    is_seen[index] = true;
    const FloatLayer& layer = draft.layers[index];
    if (draft.is_input(index)) return {};
    if (!is_end(layer)) {
      pending.insert(pending.end(), layer.inputs.rbegin(), layer.inputs.rend());
      continue;
    }
    const auto same = std::ranges::find_if(grids, [&](const std::vector<int>& grid) {
      const Shape other = draft.layers[grid[0]].shape;
      return other.height == layer.shape.height && other.width == layer.shape.width;
    });
    (same == grids.end() ? grids.emplace_back() : *same).push_back(index);
  }
  std::ranges::stable_sort(grids, std::greater{},
                           [&](const std::vector<int>& grid) { return draft.layers[grid[0]].shape.pixels(); });
  return grids;
}

}  // namespace

Grids last_convolutions(const Network& draft) {
  return walk_back(draft, [&](const FloatLayer& layer) { return is_learnt(draft, layer); });
}

Grids layers_behind_outputs(const Network& draft) {
  return walk_back(draft, [](const FloatLayer& layer) {
    const bool rearranges = only_copies(layer) && !layer.is(ops::upsample) && !layer.is(ops::reorg);
    return !rearranges && !(layer.name == kScaleLayer && layer.activation == Activation::logistic);
  });
}

int with_bias_and_quantizer(const Network& draft, int layer) {
  std::vector<std::vector<int>> readers(draft.size());
  for (int i = layer; i < draft.size(); ++i) {
    for (const int source : draft.layers[i].inputs) readers[source].push_back(i);
  }
  int named = layer;
  while (readers[layer].size() == 1) {
    const FloatLayer& next = draft.layers[readers[layer][0]];
    if (next.name != kQuantizerLayer && (next.name != kScaleLayer || next.activation != Activation::linear)) break;
    layer = readers[layer][0];
    if (!next.source_tensor.empty()) named = layer;
  }
  return named;
}

std::string tensor_to_stop_at(const Network& draft, int layer) {
  const std::string& tensor = draft.layers[with_bias_and_quantizer(draft, layer)].source_tensor;
  require(!tensor.empty(), "the file has no name for a tensor that its head reads");
  return tensor;
}

bool ends_in_quantizer(const Network& draft, int output) {
  while (draft.layers[output].name != kQuantizerLayer && only_copies(draft.layers[output]) &&
         draft.layers[output].inputs.size() == 1)
    output = draft.layers[output].inputs[0];
  return draft.layers[output].name == kQuantizerLayer;
}

void run_tail(const Network& draft, std::span<const int> wanted, std::vector<FloatTensor>& tensors) {
  std::vector<bool> is_due(draft.size());
  for (const int layer : wanted) is_due[layer] = true;
  for (int i = draft.size() - 1; !draft.is_input(i); --i) {
    is_due[i] = is_due[i] && tensors[i].size() != draft.layers[i].shape.size();
    for (const int source : draft.layers[i].inputs) is_due[source] = is_due[source] || is_due[i];
  }
  const std::vector<int> last_reader = draft.last_readers();
  for (int i = draft.input_count(); i < draft.size(); ++i) {
    if (!is_due[i]) continue;
    const FloatLayer& layer = draft.layers[i];
    run_before_activation(layer, inputs_of(layer, tensors), tensors[i]);
    apply_activation(layer, tensors[i]);
    for (const int source : layer.inputs) {
      if (last_reader[source] == i) tensors[source] = {};
    }
  }
}

}  // namespace goldvec::importing
