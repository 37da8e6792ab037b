#include "goldvec/golden/check/boxes/compare_boxes.hpp"

#include "goldvec/golden/check/boxes/causes.hpp"

namespace goldvec {
namespace {

using BoxesByCase = std::map<size_t, std::vector<Box>>;

std::string file_name_in(std::string_view path) { return lower(path.substr(path.find_last_of("/\\") + 1)); }

/// A picture goes by its case's name or by its file's, in whatever folder the board kept it.
size_t case_of_picture(const VectorFile& vectors, const std::string& picture) {
  if (vectors.cases_named(picture)) return vectors.find_case(picture);
  std::vector<size_t> found;
  for (const CaseGroup& group : vectors.groups()) {
    if (!group.stack && file_name_in(group.source) == file_name_in(picture)) found.push_back(group.cases.first);
  }
  require(found.size() < 2, "several cases come from a picture called {}; name the case itself", printable(picture));
  return found.empty() ? vectors.find_case(fs::path(file_name_in(picture)).stem().string()) : found[0];
}

/// Has an entry for each case that is due. A picture that the file does not mention had no box.
BoxesByCase sort_by_case(const VectorFile& vectors, const BoxFile& file, const DumpOptions& options) {
  const CaseRange asked =
      options.case_name.empty() ? CaseRange{0, vectors.case_count()} : vectors.find_cases(options.case_name);
  BoxesByCase due;
  for (size_t index = asked.first; index < asked.end(); ++index) {
    if (!vectors.group_of(index).only_layer) due[index];
  }
  BoxesByCase given = options.partial ? BoxesByCase{} : due;
  for (const auto& [picture, boxes] : file.pictures) {
    require(!picture.empty() || due.size() == 1,
            "it does not say which picture a box is in; add a column `image`, or give --case");
    const size_t index = picture.empty() ? due.begin()->first : case_of_picture(vectors, picture);
    if (due.contains(index)) given[index].insert(given[index].end(), boxes.begin(), boxes.end());
  }
  return given;
}

Scene scene_of(const VectorFile& vectors, size_t index, std::vector<Box> reported, DecodeOptions options) {
  const Model& model = vectors.model();
  const Case golden = vectors.read_case(index);
  require(golden.pixels.size() > 0, "case {} is no picture, so it has no boxes", golden.name);
  // A board with another threshold or wrong scores reports boxes that the right threshold hides.
  constexpr double kLeastScore = 0.001;
  double least = options.threshold;
  for (const Box& box : reported) least = std::min(least, box.score);
  options.threshold = std::min(options.threshold, std::max(kLeastScore, least / 4));
  const Shape picture = shape_of(golden.pixels);
  const Shape input = model.layers[0].shape;
  return {vectors.case_name(index),
          picture,
          input,
          place_image(picture, input, model.resize),
          Decoder(model, options).candidates(golden.tensors),
          std::move(reported)};
}

std::vector<std::string> strangers_under(const Unletterboxing& way, const BoxEvidence& evidence) {
  std::vector<std::string> lines;
  for (const Scene& scene : evidence.scenes) {
    for (const Box& box : BoxMatcher{scene, way, evidence.file}.strangers())
      lines.push_back("the golden head has no " + evidence.text_of(scene, box));
  }
  return lines;
}

void fail(LayerResult& step, const BoxFinding& finding) {
  step.status = Status::fail;
  step.causes = {finding.cause};
  step.mismatches = std::ssize(finding.wrong_boxes);
  step.note = finding.wrong_boxes.at(0);
}

/// Every reported box must be some candidate, moved in one way. Which candidates they are then shows the NMS.
std::vector<LayerResult> judge_steps(const BoxEvidence& evidence, const DecodeOptions& options) {
  LayerResult decoding{.name = "decoding", .op = "boxes", .ran_on = "", .cases = std::ssize(evidence.scenes)};
  for (const Scene& scene : evidence.scenes) decoding.elements += std::ssize(scene.reported);
  LayerResult nms = decoding;
  nms.name = "nms";
  LayerResult unletterboxing = decoding;
  unletterboxing.name = "unletterboxing";

  const auto ways = unletterboxings();
  const auto way =
      std::ranges::find_if(ways, [&](const Unletterboxing& each) { return strangers_under(each, evidence).empty(); });
  if (way == ways.end()) {
    nms.status = unletterboxing.status = Status::inherited;
    const Cause cause = cause_of_strangers(evidence);
    fail(cause.id.starts_with("decode") ? decoding : unletterboxing, {cause, strangers_under(ways[0], evidence)});
    return {decoding, nms, unletterboxing};
  }
  if (!way->id.empty())
    fail(unletterboxing, {{std::string(way->id), std::string(way->fix)}, strangers_under(ways[0], evidence)});
  if (const auto finding = find_selection_fault(evidence, *way, {options.threshold, options.overlap}))
    fail(nms, *finding);
  return {decoding, nms, unletterboxing};
}

}  // namespace

Report compare_boxes(const VectorFile& vectors, const fs::path& boxes, const DumpOptions& options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  require(!model.heads.empty() && model.heads[0].kind == HeadKind::boxes,
          "{}: these are boxes, but {} has no head that gives any", boxes.string(), model.name);
  const BoxFile file = read_box_file(boxes, model);
  std::vector<Scene> scenes;
  for (auto& [index, reported] : located(boxes.string(), [&] { return sort_by_case(vectors, file, options); }))
    scenes.push_back(scene_of(vectors, index, std::move(reported), options.decode));
  Report report{.subject = boxes.string(),
                .model = model.name,
                .random_weights = model.has_random_weights(),
                .cases = std::ssize(scenes)};
  report.layers = judge_steps({scenes, model, file}, options.decode);
  require(!report.passed() || report.layers[0].elements > 0,
          "{}: neither it nor the golden head has a box, so nothing is compared; lower --threshold", boxes.string());
  report.notes.push_back(
      fmt::format("The file's digits show scores to {:g} and sides to {:g}, so boxes are compared no more finely.",
                  file.score_error, file.corner_error));
  return report;
}

}  // namespace goldvec
