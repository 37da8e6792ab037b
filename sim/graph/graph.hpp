#pragma once

#include <filesystem>
#include <set>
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
  /// One for each input. The inputs are the first layers.
  std::vector<Intake> intakes{1};
  /// The layers whose tensors are the network's results, in running order. Every head's layer is one.
  std::vector<int> outputs{};
  /// What it was made or loaded from, which no output made from it may replace. Files do not store this.
  std::vector<std::filesystem::path> source_files{};

  int input_count() const { return static_cast<int>(intakes.size()); }
  bool is_input(int layer) const { return layer < input_count(); }
  bool is_output(int layer) const { return std::binary_search(outputs.begin(), outputs.end(), layer); }
  bool has_random_weights() const { return weights_source.starts_with("random ("); }
  /// Null if no head reads the layer.
  const Head* head_on(int layer) const {
    const auto found =
        std::ranges::find_if(heads, [&](const Head& head) { return std::ranges::count(head.layers(), layer) > 0; });
    return found == heads.end() ? nullptr : &*found;
  }
  /// For a graph whose layers have moved: gives the outputs and the heads their new numbers.
  void renumber_ends(const std::vector<int>& numbers) {
    for (int& layer : outputs) layer = numbers[layer];
    for (Head& head : heads) {
      head.layer = numbers[head.layer];
      for (int32_t& layer : head.further_layers) layer = numbers[layer];
    }
  }
  /// Those of each head in turn.
  std::vector<int> head_layers() const {
    std::vector<int> all;
    for (const Head& head : heads) std::ranges::copy(head.layers(), std::back_inserter(all));
    return all;
  }
  std::string class_name(int index) const {
    return index < std::ssize(class_names) ? class_names[index] : fmt::format("class {}", index);
  }
};

bool is_same_name(std::string_view text, std::string_view name);
/// Whether `text` is the number with which a layer's name starts, with or without its zeros.
bool is_number_of(std::string_view text, std::string_view name);

/// Layers in running order. The inputs come first, so a layer's index also names its output tensor.
template <class LayerType>
struct Graph : NetworkInfo {
  std::vector<LayerType> layers;

  int size() const { return static_cast<int>(layers.size()); }
  std::span<const LayerType> inputs() const { return std::span(layers).first(input_count()); }

  /// For work that feeds a network with one picture or array.
  const LayerType& only_input() const {
    require(input_count() == 1, "this needs a network with one input, but {} has {}", name, input_count());
    return layers.front();
  }

  /// Of a layer that is no input. Accepts a whole name, or the number that it starts with.
  std::optional<int> layer_index(std::string_view layer_name) const {
    for (const auto matches : {is_same_name, is_number_of}) {
      // Where a cfg's section became several layers, its number means the last.
      for (int i = size() - 1; i >= input_count(); --i) {
        if (matches(layer_name, layers[i].name)) return i;
      }
    }
    return std::nullopt;
  }

  /// The same, but a missing layer is an error.
  int find_layer(std::string_view layer_name) const {
    if (const std::optional<int> index = layer_index(layer_name)) return *index;
    require(size() > input_count(), "there is no layer yet");
    reject("there is no layer '{}'; the layers run from {} to {}", printable(layer_name), layers[input_count()].name,
           layers.back().name);
  }

  std::optional<int> input_index(std::string_view input_name) const {
    for (int i = 0; i < input_count(); ++i) {
      if (is_same_name(input_name, layers[i].name)) return i;
    }
    return std::nullopt;
  }

  int find_layer_or_input(std::string_view layer_name) const {
    const std::optional<int> input = input_index(layer_name);
    return input ? *input : find_layer(layer_name);
  }

  std::vector<Shape> shapes_of(std::span<const int> indices) const {
    std::vector<Shape> shapes;
    for (const int index : indices) shapes.push_back(layers.at(index).shape);
    return shapes;
  }
  std::vector<Shape> input_shapes(const Node& node) const { return shapes_of(node.inputs); }
  Shape grid_of(const Head& head) const { return head.grid(shapes_of(head.layers())); }

  /// For each layer, the last layer that reads it; size() for the outputs, and for layers that nothing reads.
  std::vector<int> last_readers() const {
    std::vector<int> last(layers.size(), size());
    for (int i = 0; i < size(); ++i) {
      for (const int source : layers[i].inputs) last[source] = i;
    }
    for (const int output : outputs) last[output] = size();
    return last;
  }

  /// The outputs of a graph that does not name them: the heads' layers, and those that no other reads.
  std::vector<int> usual_outputs() const {
    std::set<int> found;
    for (int i = input_count(); i < size(); ++i) {
      for (const int source : layers[i].inputs) found.erase(source);
      found.insert(i);
    }
    for (const int layer : head_layers()) found.insert(layer);
    return {found.begin(), found.end()};
  }
};

/// Rejects an empty shape or one past the limits.
void validate(Shape shape);

/// Checks a node's geometry against its inputs, and returns its output shape.
Shape infer_shape(const Node& node, std::span<const Shape> inputs);

/// Multiply-accumulates per input; 0 for all but convolutions and matrix products.
int64_t count_macs(const Node& node, std::span<const Shape> inputs);

}  // namespace goldvec
