#include "goldvec/golden/generate/generate.hpp"

#include "goldvec/golden/coverage/coverage.hpp"
#include "goldvec/golden/generate/directed.hpp"
#include "goldvec/golden/generate/strength.hpp"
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

  void add(const std::string& file, Clipping clipping) {
    // A lone input with few values, such as an event far out in a tail, may rightly clip in most of them.
    constexpr int64_t kEnoughToJudge = 64;
    if (clipping.total >= kEnoughToJudge) located(file, [&] { clipping.require_minor(model_); });
    by_file_[file] += clipping;
  }

  /// Rejects a file that mostly clips, and returns a note on the rest if any clips at all.
  std::string finish() const {
    Clipping all;
    for (const auto& entry : by_file_) {
      located(entry.first, [&] { entry.second.require_minor(model_); });
      all += entry.second;
    }
    return all.note(model_);
  }

 private:
  const Model& model_;
  std::map<std::string, Clipping> by_file_;
};

}  // namespace

Generated generate(const Model& model, const Samples& inputs, const GenerateOptions& options, const fs::path& output) {
  const std::vector<fs::path>& files = inputs.sources;
  const std::vector<size_t> picked = options.shard.pick(files.size());
  require(!files.empty() || options.directed, "there is no input to make vectors from");
  require_distinct({&output, 1}, files);
  const std::vector<std::string> case_names = case_names_for(inputs.distinct_sources());
  const Decoder decoder(model, options.decode);
  const auto engine = options.engine == EngineKind::fast ? std::make_unique<Engine>(model) : nullptr;
  const auto cover = options.directed ? std::make_unique<Cover>(model) : nullptr;
  const auto add_accumulators = [&](Case& item) {
    item.accumulators.resize(options.accumulators ? model.size() : 0);
    for (int layer = 1; options.accumulators && layer < model.size(); ++layer) {
      if (!item.checks(layer) || !model.layers[layer].op->accumulates()) continue;
      const Inputs in = inputs_of(model.layers[layer], item.tensors);
      item.accumulators[layer] = engine ? engine->accumulate(layer, in) : reference::accumulate(model, layer, in);
    }
  };
  VectorWriter writer(output, model);
  Generated generated{picked.size(), inputs.notes};
  ClippingWatch clipping_watch(model);
  StrengthWatch strength_watch(model);
  const auto store = [&](const Case& item) {
    writer.add(item);
    strength_watch.observe(item);
  };
  Progress progress("cases", picked.size() + (cover ? model.size() - 1 : 0));
  Pool<Case> workspaces;
  ordered_pipeline(picked.size(), [&](size_t slot) {
    const size_t i = picked[slot];
    const auto item = workspaces.borrow();
    item->name = case_names[i];
    item->source = files[i].filename().string();
    Sample sample = inputs.load(i);
    Tensor input = std::move(sample.bytes);
    Clipping clipping;
    if (input.size() == 0) {
      const FloatTensor values = sample.fitted(model);
      clipping = Clipping::of(elements(values), model);
      input = quantize_input(values, model);
    }
    item->pixels = std::move(sample.pixels);
    if (engine) {
      engine->run(input, Keep::all_layers, item->tensors);
    } else {
      item->tensors = reference::run(model, input);
    }
    if (item->pixels.size() > 0) item->detections = decoder.decode(item->tensors, shape_of(item->pixels));
    add_accumulators(*item);
    progress.step();
    return [&, item, i, clipping] {
      clipping_watch.add(inputs.files.empty() ? "the arrays" : files[i].string(), clipping);
      store(*item);
      if (cover) cover->observe(*item);
    };
  });
  if (const std::string note = clipping_watch.finish(); !note.empty()) generated.notes.push_back(note);
  ordered_pipeline(cover ? model.size() - 1 : 0, [&](size_t i) {
    const int layer = static_cast<int>(i) + 1;
    const auto cases = std::make_shared<std::vector<Case>>(direct_layer(model, layer, cover->layer(layer)));
    for (Case& item : *cases) {
      if (!engine)
        item.tensors[layer] = reference::run_layer(model, layer, inputs_of(model.layers[layer], item.tensors));
      add_accumulators(item);
    }
    progress.step();
    return [&, cases] {
      for (const Case& item : *cases) store(item);
      generated.cases += cases->size();
    };
  });
  writer.commit();
  for (const std::string& note : strength_watch.notes()) generated.notes.push_back(note);
  return generated;
}

}  // namespace goldvec
