#include "goldvec/sim/accuracy/predictions.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

Predictions predict_with(const NetworkInfo& network, const Dataset& dataset, Shard shard, std::string_view label,
                         const std::function<std::vector<Detection>(const Image&)>& detect) {
  const ClassMap classes(network, dataset);
  const std::vector<size_t> picked = shard.pick(dataset.pictures.size());
  Predictions predictions;
  for (const size_t picture : picked) predictions.try_emplace(picture);
  Progress progress(label, picked.size());
  parallel_for(picked.size(), [&](size_t i) {
    std::vector<Prediction>& found = predictions.at(picked[i]);
    for (const Detection& each : detect(read_image(dataset.pictures[picked[i]].file))) {
      // A classifier's guess counts against it even if the data set lacks that class.
      const std::optional<int> category = classes.category_of[each.class_index];
      if (!category && dataset.kind == HeadKind::boxes) continue;
      found.push_back(
          {category.value_or(Prediction::kNoCategory),
           each.probability(),
           {each.corner(0), each.corner(1), each.corner(2) - each.corner(0), each.corner(3) - each.corner(1)}});
    }
    progress.step();
  });
  return predictions;
}

}  // namespace

Predictions predict(const Model& model, const Dataset& dataset, const DecodeOptions& options, Shard shard) {
  const Engine engine(model);
  const Decoder decoder(model, options);
  return predict_with(model, dataset, shard, "integer pictures", [&](const Image& image) {
    return decoder.decode(engine.run(list_of(preprocess(model, image))), shape_of(image));
  });
}

Predictions predict(const Network& network, const Dataset& dataset, const DecodeOptions& options, Shard shard) {
  Pool<std::vector<FloatTensor>> workspaces;
  return predict_with(network, dataset, shard, "float pictures", [&](const Image& image) {
    const auto tensors = workspaces.borrow();
    run_float(network, list_of(fit_image(image, network)), *tensors);
    return decode_float(network, *tensors, shape_of(image), options);
  });
}

}  // namespace goldvec
