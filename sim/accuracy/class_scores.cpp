#include "goldvec/sim/accuracy/class_scores.hpp"

#include <numeric>

#include "goldvec/sim/engine/batch_engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/quantize_input.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// Indexed by input and class.
using ClassTable = xt::xtensor<double, 2>;

template <class LayerType>
int layer_of_classes(const Graph<LayerType>& graph) {
  const bool has_class_head = !graph.heads.empty() && graph.heads[0].kind == HeadKind::classes;
  require(has_class_head || (graph.heads.empty() && graph.outputs.size() == 1),
          "{} has no one output of classes to score", graph.name);
  const int layer = has_class_head ? graph.heads[0].layer : graph.outputs[0];
  require(graph.layers[layer].shape.pixels() == 1, "{} gives {}, which is no list of classes", graph.name,
          graph.layers[layer].shape.text());
  return layer;
}

/// Values that all lie in 0..1 are probabilities already, unless a head says otherwise. A lone output is that of
/// class 1.
ClassTable to_probabilities(ClassTable values, bool has_head) {
  const bool are_logits = has_head || std::ranges::any_of(values, [](double value) { return value < 0 || value > 1; });
  if (values.shape(1) == 1) {
    ClassTable both({values.shape(0), 2});
    for (size_t i = 0; i < values.shape(0); ++i) {
      both(i, 0) = (are_logits ? 0 : 1) - values(i, 0);
      both(i, 1) = values(i, 0);
    }
    return both;
  }
  for (size_t i = 0; are_logits && i < values.shape(0); ++i) {
    const std::span<double> row(&values(i, 0), values.shape(1));
    const double largest = std::ranges::max(row);
    double total = 0;
    for (double& value : row) total += value = std::exp(value - largest);
    for (double& value : row) value /= total;
  }
  return values;
}

std::vector<size_t> classes_in(std::span<const double> labels, size_t inputs, size_t classes) {
  require(inputs > 0, "there is no input to score");
  require(labels.size() == inputs || labels.size() == inputs * classes,
          "{} need as many labels, or rows of {}, but there are {} values",
          counted(static_cast<int64_t>(inputs), "input"), classes, labels.size());
  std::vector<size_t> found;
  for (size_t i = 0; i < inputs; ++i) {
    if (labels.size() == inputs) {
      const double label = labels[i];
      require(label >= 0 && label < static_cast<double>(classes) && label == std::floor(label),
              "label {} is {}, but the classes are 0 to {}", i, label, classes - 1);
      found.push_back(static_cast<size_t>(label));
      continue;
    }
    const std::span<const double> row = labels.subspan(i * classes, classes);
    require(std::ranges::count(row, 1.0) == 1 && std::ranges::count(row, 0.0) == std::ssize(row) - 1,
            "row {} of the labels is not one-hot", i);
    found.push_back(std::ranges::find(row, 1.0) - row.begin());
  }
  return found;
}

/// The chance that a member of the class scores above another input. A tie counts half.
double area_under_curve(const ClassTable& table, std::span<const size_t> labels, size_t kind) {
  std::vector<double> members;
  std::vector<double> others;
  for (size_t i = 0; i < labels.size(); ++i) (labels[i] == kind ? members : others).push_back(table(i, kind));
  std::ranges::sort(others);
  double wins = 0;
  for (const double score : members) {
    const auto [first_tie, past_ties] = std::equal_range(others.begin(), others.end(), score);
    wins += static_cast<double>(first_tie - others.begin()) + static_cast<double>(past_ties - first_tie) / 2;
  }
  return wins / static_cast<double>(members.size()) / static_cast<double>(others.size());
}

Scores score_table(const NetworkInfo& network, ClassTable values, std::span<const double> given) {
  const ClassTable table = to_probabilities(std::move(values), !network.heads.empty());
  const size_t classes = table.shape(1);
  const std::vector<size_t> labels = classes_in(given, table.shape(0), classes);
  std::vector<int64_t> members(classes);
  std::vector<double> hits(classes);
  for (size_t i = 0; i < labels.size(); ++i) {
    const double* row = &table(i, 0);
    ++members[labels[i]];
    hits[labels[i]] += std::max_element(row, row + classes) == row + labels[i] ? 1 : 0;
  }
  require(std::ranges::max(members) < std::ssize(labels), "all the labels are one class, which leaves no AUC");
  std::vector<double> areas(classes);
  parallel_for(classes,
               [&](size_t kind) { areas[kind] = members[kind] > 0 ? 100 * area_under_curve(table, labels, kind) : 0; });
  Scores scores{std::ssize(labels)};
  for (size_t kind = 0; kind < classes; ++kind) {
    if (members[kind] == 0) continue;
    const double accuracy = 100 * hits[kind] / static_cast<double>(members[kind]);
    scores.categories.push_back(
        {network.class_name(static_cast<int>(kind)), members[kind], {{"accuracy", accuracy}, {"auc", areas[kind]}}});
  }
  scores.metrics = {{"accuracy", 100 * std::reduce(hits.begin(), hits.end()) / static_cast<double>(labels.size())},
                    {"auc", std::reduce(areas.begin(), areas.end()) / static_cast<double>(scores.categories.size())}};
  return scores;
}

}  // namespace

Scores score_classes(const Model& model, const Samples& inputs, std::span<const double> labels) {
  const int index = layer_of_classes(model);
  const Layer& layer = model.layers[index];
  ClassTable values({inputs.size(), layer.shape.size()});
  const BatchEngine engine(model);
  size_t largest = 1;
  for (const Layer& each : model.layers) largest = std::max(largest, each.shape.size());
  const size_t block = std::max<size_t>(1, (size_t{1} << 20) / largest);
  size_t done = 0;
  for (const SampleSet& set : inputs.sets()) {
    for (size_t first = 0; first < set.count; first += block) {
      const size_t count = std::min(block, set.count - first);
      const std::vector<Sample> samples = set.load(first, count);
      Activations tensors(model.size());
      for (int input = 0; input < model.input_count(); ++input) tensors[input] = samples[input].quantized(model, input);
      engine.run_all(count, tensors);
      dequantize(tensors[index].data(), layer.quantization, std::span(&values(done, 0), count * layer.shape.size()));
      done += count;
    }
  }
  return score_table(model, std::move(values), labels);
}

Scores score_classes(const Network& network, const Samples& inputs, std::span<const double> labels) {
  const int index = layer_of_classes(network);
  ClassTable values({inputs.size(), network.layers[index].shape.size()});
  parallel_for(inputs.size(), [&](size_t i) {
    std::vector<FloatTensor> tensors;
    run_float(network, inputs.fitted(i, network), tensors);
    std::ranges::copy(elements(tensors[index]), &values(i, 0));
  });
  return score_table(network, std::move(values), labels);
}

}  // namespace goldvec
