#pragma once

#include <functional>

#include "goldvec/sim/image/image.hpp"
#include "goldvec/sim/image/input_clipping.hpp"
#include "goldvec/sim/image/input_spec.hpp"

namespace goldvec {

/// Values for one of a network's inputs: pictures, or something that already has its shape. Several lie one below
/// another.
struct Sample {
  Image pixels{};
  FloatTensor values{};
  bool are_shades = false;  ///< the values stand for a picture, in 0..1
  /// The same values, where they and the model's input both have more bits than a float32.
  std::vector<double> precise_values{};
  Tensor integers{};       ///< the model's own input
  float limit = INFINITY;  ///< on the magnitude of what the network gets
  size_t count = 1;

  /// What the network gets at that input, before quantization.
  FloatTensor fitted(const Network& network, int input = 0) const;
  FloatTensor fitted(const Model& model, int input = 0) const;
  /// Adds to `clipping`, if that is given.
  Tensor quantized(const Model& model, int input = 0, Clipping* clipping = nullptr) const;
};

/// Part `index` of `count`, from 0. Every part takes each count-th item, so parts are even.
struct Shard {
  size_t index = 0;
  size_t count = 1;

  /// "i/n"
  static Shard parse(std::string_view text);
  /// The numbers of this part's items.
  std::vector<size_t> pick(size_t total) const;
};

/// The events of one file or array; for a network with several inputs, of one for each.
struct SampleSet {
  fs::path source;  ///< a path, or a made-up name for what comes from no file
  size_t count = 1;
  /// Gives a Sample for each of the network's inputs, which holds `count` events from `first` on.
  std::function<std::vector<Sample>(size_t first, size_t count)> load;
  /// The events of arrays are numbered across all of them, from this. A file numbers its own.
  std::optional<size_t> first_number{};
};

/// From a set for each input, which must be equally long.
SampleSet side_by_side(std::vector<SampleSet> parts);

/// Events that are loaded on demand, so that they need not fit in memory together. Any thread may load them.
struct Samples {
  std::string description{};
  /// What was assumed in reading them, for the user to see.
  std::vector<std::string> notes{};
  /// The canonical paths of the files that they come from.
  std::vector<fs::path> files{};
  /// Empty, or Sample::limit for each of the network's inputs.
  std::vector<float> limits{};

  void add(SampleSet set);
  const std::vector<SampleSet>& sets() const { return sets_; }
  std::vector<fs::path> sources() const;
  size_t size() const { return ends_.empty() ? 0 : ends_.back(); }

  /// One event, counted across the sets.
  std::vector<Sample> load(size_t index) const;

  /// That event's real value for each input.
  template <class GraphType>
  std::vector<FloatTensor> fitted(size_t index, const GraphType& graph) const {
    std::vector<FloatTensor> inputs;
    for (const Sample& sample : load(index)) inputs.push_back(sample.fitted(graph, static_cast<int>(inputs.size())));
    return inputs;
  }

  /// Stand-ins for when there are no real inputs.
  static Samples generated(const Network& network);

 private:
  std::vector<SampleSet> sets_;
  std::vector<size_t> ends_;  ///< the events up to and with each set
};

}  // namespace goldvec
