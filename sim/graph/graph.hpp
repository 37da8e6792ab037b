#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "goldvec/sim/graph/head.hpp"
#include "goldvec/sim/graph/intake.hpp"
#include "goldvec/sim/graph/node.hpp"

namespace goldvec {

inline constexpr size_t kMaxLayers = 10000;
inline constexpr int kMaxSide = 1 << 20;
/// For one tensor, and for one layer's weights.
inline constexpr int64_t kMaxElements = int64_t{1} << 28;
/// For all of a network's tensors, and for all its weights.
inline constexpr int64_t kMaxNetworkElements = int64_t{1} << 30;

/// What a network holds besides its layers.
struct NetworkInfo {
  std::string name;
  std::string weights_source;  ///< a file name, or "random (seed N)"
  Resize resize = Resize::letterbox;
  std::vector<Head> heads;
  std::vector<std::string> class_names;  ///< may be empty
  Intake intake{};
  /// What it was made or loaded from, which no output made from it may replace. Files do not store this.
  std::vector<std::filesystem::path> source_files{};

  bool has_random_weights() const { return weights_source.starts_with("random ("); }
  std::string class_name(int index) const {
    return index < std::ssize(class_names) ? class_names[index] : fmt::format("class {}", index);
  }
};

/// Layers in running order. Layer 0 is the input, so a layer's index also names its output tensor.
template <class LayerType>
struct Graph : NetworkInfo {
  std::vector<LayerType> layers;

  int size() const { return static_cast<int>(layers.size()); }
  const LayerType& input() const { return layers.front(); }

  std::vector<Shape> input_shapes(const Node& node) const {
    std::vector<Shape> shapes;
    for (const int source : node.inputs) shapes.push_back(layers.at(source).shape);
    return shapes;
  }

  /// For each layer, the last layer that reads it; size() for the network's outputs.
  std::vector<int> last_readers() const {
    std::vector<int> last(layers.size(), size());
    for (int i = 1; i < size(); ++i) {
      for (const int source : layers[i].inputs) last[source] = i;
    }
    for (const Head& head : heads) last[head.layer] = size();
    return last;
  }

  /// The layers that no other reads, and the heads.
  std::vector<int> output_layers() const {
    const std::vector<int> last = last_readers();
    std::vector<int> outputs;
    for (int i = 1; i < size(); ++i) {
      if (last[i] == size()) outputs.push_back(i);
    }
    return outputs;
  }
};

/// Rejects an empty shape or one past the limits.
void validate(Shape shape);

/// Checks a node's geometry against its inputs, and returns its output shape.
Shape infer_shape(const Node& node, std::span<const Shape> inputs);

/// Multiply-accumulates per input; 0 for all but convolutions.
int64_t count_macs(const Node& node, std::span<const Shape> inputs);

}  // namespace goldvec
