#include "goldvec/golden/evaluate/evaluate.hpp"

#include "goldvec/golden/report/accuracy_report.hpp"

namespace goldvec {

Rendering evaluate(const Model& model, const Network* real, const fs::path& path, const EvaluateOptions& options) {
  if (real != nullptr) matched_to(*real, model);
  require(real == nullptr || real->resize == model.resize,
          "the model fits pictures by {}, so the float network must too", name_of(model.resize));
  require(options.detections.empty() || options.shard.count == 1,
          "saved detections are scored on the whole data set, not on a shard");
  const Dataset dataset = Dataset::read(path);
  std::vector<fs::path> files = dataset.label_files;
  for (const LabelledPicture& picture : dataset.pictures) files.push_back(picture.file);
  require_distinct({&options.save_detections, 1}, files);
  require_distinct({&options.save_detections, 1}, options.detections);
  require_replaceable(options.save_detections, FileKind::detections);
  const Predictions predictions = options.detections.empty() ? predict(model, dataset, options.decode, options.shard)
                                                             : read_predictions(options.detections, dataset);
  if (!options.save_detections.empty()) write_predictions(options.save_detections, dataset, predictions, options.shard);
  const Scores real_scores =
      real != nullptr ? score(model, dataset, predict(*real, dataset, options.decode, options.shard)) : Scores{};
  Rendering result = render_scores(score(model, dataset, predictions), real != nullptr ? &real_scores : nullptr);
  const std::string assumption = ClassMap(model, dataset).assumption;
  if (!assumption.empty()) result.json["notes"].push_back(assumption);
  return result;
}

}  // namespace goldvec
