#include "goldvec/golden/generate/generate.hpp"

#include "goldvec/golden/coverage/coverage.hpp"
#include "goldvec/golden/generate/directed.hpp"
#include "goldvec/golden/generate/strength.hpp"
#include "goldvec/sim/engine/batch_engine.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/input_clipping.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

/// The clipping of each input file.
class ClippingWatch {
 public:
  explicit ClippingWatch(const Model& model) : model_(model) {}

  /// `clippings` has one for each of the model's inputs.
  void add(const std::string& file, std::span<const Clipping> clippings) {
    // A lone input with few values, such as an event far out in a tail, may rightly clip in most of them.
    constexpr int64_t kEnoughToJudge = 64;
    for (int input = 0; input < model_.input_count(); ++input) {
      const Clipping clipping = clippings[input];
      if (clipping.total >= kEnoughToJudge)
        located(file, [&] { clipping.require_minor(model_.layers[input].quantization); });
      by_input_and_file_[input][file] += clipping;
    }
  }

  /// Rejects a file that mostly clips, and adds a note on each input that clips at all.
  void finish(std::vector<std::string>& notes) const {
    for (const auto& [input, by_file] : by_input_and_file_) {
      const Quantization& quantization = model_.layers[input].quantization;
      Clipping all;
      for (const auto& entry : by_file) {
        located(entry.first, [&] { entry.second.require_minor(quantization); });
        all += entry.second;
      }
      if (all.clipped > 0) notes.push_back(all.note(quantization));
    }
  }

 private:
  const Model& model_;
  std::map<int, std::map<std::string, Clipping>> by_input_and_file_;
};

/// One case, or one block of a stack's events.
struct Job {
  size_t set;        ///< and its group
  size_t first_row;  ///< in the set
  size_t count;
};

/// Keeps of each group the cases of one shard.
void keep_shard(std::vector<CaseGroup>& groups, Shard shard) {
  const size_t total = groups.empty() ? 0 : groups.back().cases.end();
  require(shard.index < total || shard.count == 1, "shard {}/{} of {} inputs is empty", shard.index, shard.count,
          total);
  for (CaseGroup& group : groups) {
    const size_t first_row = (shard.index + shard.count - group.cases.first % shard.count) % shard.count;
    const size_t count = first_row < group.cases.count ? ceil_div(group.cases.count - first_row, shard.count) : 0;
    group.cases = {first_row, count};
    if (!group.stack) continue;
    group.stack->first_number += first_row;
    group.stack->number_step = shard.count;
  }
}

/// Computes cases from their inputs.
class CaseMaker {
 public:
  CaseMaker(const Model& model, const GenerateOptions& options, bool has_stacks)
      : model_(model),
        options_(options),
        decoder_(model, options.decode),
        engine_(options.engine == EngineKind::fast ? std::make_unique<BatchEngine>(model, EngineOptions{}, has_stacks)
                                                   : nullptr) {}

  /// Fills `item` from `count` events of a set, which lie `step` apart. Adds to `clippings`.
  void make(const SampleSet& set, const Job& job, size_t step, Case& item, std::span<Clipping> clippings) const {
    item.count = job.count;
    item.tensors.resize(model_.size());
    if (step == 1 || job.count == 1) {
      load(set.load(job.first_row, job.count), item, clippings);
    } else {
      load_apart(set, job, step, item, clippings);
    }
    run(item);
    add_accumulators(item);
    decode(item);
  }

  /// For a directed case, whose output the engine gave.
  void complete(Case& item) const {
    const int layer = item.only_layer.value();
    if (!engine_)
      item.tensors[layer] = reference::run_layer(model_, layer, inputs_of(model_.layers[layer], item.tensors));
    add_accumulators(item);
  }

 private:
  void load(std::vector<Sample> samples, Case& item, std::span<Clipping> clippings) const {
    for (int input = 0; input < model_.input_count(); ++input)
      item.tensors[input] = samples[input].quantized(model_, input, &clippings[input]);
    item.pixels = std::move(samples[0].pixels);
  }

  void load_apart(const SampleSet& set, const Job& job, size_t step, Case& item, std::span<Clipping> clippings) const {
    Case one;
    one.tensors.resize(model_.input_count());
    item.pixels = {};
    for (size_t event = 0; event < job.count; ++event) {
      load(set.load(job.first_row + event * step, 1), one, clippings);
      for (int input = 0; input < model_.input_count(); ++input)
        place_below(one.tensors[input], event, job.count, item.tensors[input]);
      if (event == 0 && one.pixels.size() > 0) resize(item.pixels, shape_of(one.pixels).stacked(job.count));
      std::copy_n(one.pixels.data(), one.pixels.size(), item.pixels.data() + event * one.pixels.size());
    }
  }

  void run(Case& item) const {
    engine_ ? engine_->run_all(item.count, item.tensors) : reference::run_all(model_, item.count, item.tensors);
  }

  void add_accumulators(Case& item) const {
    item.accumulators.clear();
    if (!options_.accumulators) return;
    std::vector<Tensor> sums(model_.size());
    const auto is_due = [&](int layer) { return item.checks(layer) && model_.layers[layer].op->accumulates(); };
    for (int layer = 0; engine_ && layer < model_.size(); ++layer) {
      if (is_due(layer)) sums[layer] = engine_->accumulate(item.count, item.tensors, layer);
    }
    for (size_t event = 0; !engine_ && event < item.count; ++event) {
      const Case one = item.event(model_, event);
      for (int layer = 0; layer < model_.size(); ++layer) {
        if (is_due(layer))
          place_below(reference::accumulate(model_, layer, inputs_of(model_.layers[layer], one.tensors)), event,
                      item.count, sums[layer]);
      }
    }
    item.accumulators = std::move(sums);
  }

  void decode(Case& item) const {
    item.detections.clear();
    item.detection_counts.clear();
    for (size_t event = 0; item.pixels.size() > 0 && event < item.count; ++event) {
      Activations heads(model_.size());
      for (const int layer : model_.head_layers())
        heads[layer] = item.tensors[layer].unstacked(model_.layers[layer].shape, event);
      const std::vector<Detection> found = decoder_.decode(heads, picture_among(item.pixels, item.count, event).shape);
      item.detections.insert(item.detections.end(), found.begin(), found.end());
      item.detection_counts.push_back(static_cast<int32_t>(found.size()));
    }
  }

  const Model& model_;
  const GenerateOptions& options_;
  Decoder decoder_;
  std::unique_ptr<BatchEngine> engine_;
};

/// A group's `cases` are here its rows of the set.
std::vector<Job> jobs_for(std::span<const CaseGroup> groups) {
  std::vector<Job> jobs;
  for (size_t set = 0; set < groups.size(); ++set) {
    const CaseGroup& group = groups[set];
    const Stack stack = group.stack.value_or(Stack{});
    for (size_t done = 0; done < group.cases.count; done += stack.block)
      jobs.push_back(
          {set, group.cases.first + done * stack.number_step, std::min(stack.block, group.cases.count - done)});
  }
  return jobs;
}

}  // namespace

Generated generate(const Model& model, const Samples& inputs, const GenerateOptions& options, const fs::path& output) {
  require(inputs.size() > 0 || options.directed, "there is no input to make vectors from");
  require_distinct({&output, 1}, inputs.sources());
  std::vector<CaseGroup> groups = groups_for(inputs, model);
  keep_shard(groups, options.shard);
  const std::vector<Job> jobs = jobs_for(groups);
  const CaseMaker maker(model, options, inputs.size() > groups.size());
  const auto cover = options.directed ? std::make_unique<Cover>(model) : nullptr;
  const size_t directed_layers = cover ? model.size() - model.input_count() : 0;
  VectorWriter writer(output, model);
  Generated generated{0, inputs.notes};
  ClippingWatch clipping_watch(model);
  StrengthWatch strength_watch(model);
  Progress progress("cases", jobs.size() + directed_layers);
  Pool<Case> workspaces;
  ordered_pipeline(jobs.size(), [&](size_t slot) {
    const Job& job = jobs[slot];
    const CaseGroup& group = groups[job.set];
    const SampleSet& set = inputs.sets()[job.set];
    const auto item = workspaces.borrow();
    static_cast<CaseInfo&>(*item) = group;
    std::vector<Clipping> clippings(model.input_count());
    maker.make(set, job, options.shard.count, *item, clippings);
    progress.step();
    return [&, item, clippings] {
      clipping_watch.add(inputs.files.empty() ? "the arrays" : set.source.string(), clippings);
      if (group.stack) {
        writer.add_events(group, *item);
      } else {
        writer.add(*item);
      }
      generated.cases += item->count;
      strength_watch.observe(*item);
      if (cover) cover->observe(*item);
    };
  });
  clipping_watch.finish(generated.notes);
  ordered_pipeline(directed_layers, [&](size_t i) {
    const int layer = static_cast<int>(i) + model.input_count();
    const auto cases = std::make_shared<std::vector<Case>>(direct_layer(model, layer, cover->layer(layer)));
    for (Case& item : *cases) maker.complete(item);
    progress.step();
    return [&, cases] {
      for (const Case& item : *cases) {
        writer.add(item);
        strength_watch.observe(item);
      }
      generated.cases += cases->size();
    };
  });
  writer.commit();
  for (const std::string& note : strength_watch.notes()) generated.notes.push_back(note);
  return generated;
}

}  // namespace goldvec
