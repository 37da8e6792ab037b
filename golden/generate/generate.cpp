#include "goldvec/golden/generate/generate.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

size_t generate(const Model& model, std::span<const fs::path> inputs, const GenerateOptions& options, const fs::path& output) {
  const std::vector<fs::path> files = expand_folders(inputs, kImageExtensions);
  require(!files.empty(), "there is no input to make vectors from");
  require_distinct({&output, 1}, files);
  const std::vector<std::string> case_names = case_names_for(files);
  const Decoder decoder(model, options.decode);
  const auto engine = options.engine == EngineKind::fast ? std::make_unique<Engine>(model) : nullptr;
  VectorWriter writer(output, model);
  ordered_pipeline(files.size(), [&](size_t i) {
    const auto item = std::make_shared<Case>();
    item->name = case_names[i];
    item->source = files[i].filename().string();
    item->pixels = read_image(files[i]);
    const Tensor input = preprocess(model, item->pixels);
    item->tensors = engine ? engine->run(input, Keep::all_layers) : reference::run(model, input);
    item->detections = decoder.decode(item->tensors, shape_of(item->pixels));
    item->accumulators.resize(options.accumulators ? model.size() : 0);
    for (int layer = 1; options.accumulators && layer < model.size(); ++layer) {
      if (!model.layers[layer].op->accumulates()) continue;
      const Inputs in = inputs_of(model.layers[layer], item->tensors);
      item->accumulators[layer] = engine ? engine->accumulate(layer, in) : reference::accumulate(model, layer, in);
    }
    return [&writer, item] { writer.add(*item); };
  });
  writer.commit();
  return files.size();
}

}  // namespace goldvec
