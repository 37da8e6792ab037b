#include "goldvec/sim/import/heads/plan.hpp"

#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/import/heads/probe.hpp"

namespace goldvec::importing {
namespace {

/// YOLOv8 and YOLO11 have this many for each side of a box.
constexpr int kUsualBins = 16;

std::string_view family_name(BoxRule rule) {
  return name_list("YOLOv3", "YOLOv5", "YOLOX", "YOLOv8").at(static_cast<size_t>(rule));
}

BoxRule rule_of(BoxStyle style) {
  if (style == BoxStyle::yolov5) return BoxRule::yolov5;
  if (style == BoxStyle::yolox) return BoxRule::yolox;
  return style == BoxStyle::yolov8 ? BoxRule::yolov8 : BoxRule::yolo;
}

/// Adds the tensors of heads on the draft's layers to `outputs`.
HeadPlan plan_on(const Network& draft, std::vector<Head> heads, std::vector<std::string> outputs = {}) {
  const auto place_of = [&](int layer) {
    outputs.push_back(tensor_to_stop_at(draft, layer));
    return static_cast<int>(outputs.size()) - 1;
  };
  for (Head& head : heads) {
    head.layer = place_of(head.layer);
    for (int32_t& layer : head.further_layers) layer = place_of(layer);
  }
  const BoxRule family = heads[0].box_rule;
  return {std::move(outputs), std::move(heads), family};
}

/// Shares the user's anchors evenly among the heads.
void give_anchors(const NetworkSource& source, const Network& draft, bool are_in_cells, std::vector<Head>& heads) {
  const size_t share = source.anchors.size() / heads.size();
  require(share > 0 && source.anchors.size() % (2 * heads.size()) == 0,
          "{} numbers in --anchors are no width and height pairs for {}", source.anchors.size(),
          counted(std::ssize(heads), "output"));
  const Shape input = draft.layers[0].shape;
  auto given = source.anchors.begin();
  for (Head& head : heads) {
    const Shape grid = draft.grid_of(head);
    head.anchors.clear();
    for (size_t i = 0; i < share; ++i) {
      const double cell = i % 2 == 0 ? 1.0 * input.width / grid.width : 1.0 * input.height / grid.height;
      head.anchors.push_back(to_head_units(*given++ * (are_in_cells ? cell : 1)));
    }
  }
}

BoxStyle style_for_anchors(const NetworkSource& source, const Network& draft, const Grids& grids) {
  const Shape grid = draft.layers[grids[0][0]].shape;
  // No anchor is much larger than the picture, nor under two pixels.
  const bool could_be_cells =
      std::ranges::max(source.anchors) <= 2 * std::max(grid.height, grid.width) || std::ranges::min(source.anchors) < 2;
  require(grids.size() == 1 && grids[0].size() == 1 && could_be_cells,
          "the file does not show how its outputs give boxes; give --head yolo for YOLOv3 and v4, --head yolov5 for "
          "YOLOv5 and v7, or --head region for YOLOv2");
  return BoxStyle::region;
}

/// The heads that the user describes.
HeadPlan stated_plan(const NetworkSource& source, const Network& draft) {
  const Grids grids = layers_behind_outputs(draft);
  require(!grids.empty(), "its outputs come from no layer that a head could read");
  const BoxStyle style = source.box_style ? *source.box_style : style_for_anchors(source, draft, grids);
  Head usual{.class_score = style == BoxStyle::region ? ClassScore::softmax : ClassScore::sigmoid,
             .anchors = {},
             .box_rule = rule_of(style)};
  if (style == BoxStyle::yolov5) usual.centre_scale = 2 * Head::kOne;
  require(usual.has_anchors() != source.anchors.empty(), "--head {} {} --anchors", name_of(style),
          usual.has_anchors() ? "needs" : "takes no");
  std::vector<Head> heads;
  for (const std::vector<int>& grid : grids) {
    // With anchors, each layer is a head of its own.
    for (const int layer : std::span(grid).first(usual.has_anchors() ? grid.size() : 1))
      heads.emplace_back(usual).layer = layer;
    if (!usual.has_anchors()) heads.back().further_layers.assign(grid.begin() + 1, grid.end());
  }
  if (usual.has_anchors()) give_anchors(source, draft, style == BoxStyle::region, heads);
  for (Head& head : heads) {
    const Shape grid = draft.grid_of(head);
    const int box_channels = draft.layers[head.layer].shape.channels;
    const int bins = head.further_layers.empty() ? 4 * kUsualBins : box_channels;
    head.classes = grid.channels / head.anchor_count() - (style == BoxStyle::yolov8 ? bins : Head::kBoxFields);
    require(
        grid.channels % head.anchor_count() == 0 && head.classes > 0, "{} do not fit an output of {}",
        head.has_anchors() ? counted(head.anchor_count(), "anchor") : fmt::format("the boxes of {}", name_of(style)),
        grid.text());
    require(style != BoxStyle::yolox || head.further_layers.empty() || box_channels == 4,
            "the outputs of each grid must be the boxes, the objectness and the classes, in that order");
    require(head.classes == heads[0].classes, "the outputs differ in classes");
    validate(head, draft.shapes_of(head.layers()));
  }
  return plan_on(draft, std::move(heads));
}

std::set<std::string> tensors_of(const Network& draft, const Grids& grids) {
  std::set<std::string> tensors;
  for (const std::vector<int>& grid : grids) {
    for (const int layer : grid) tensors.insert(draft.layers[with_bias_and_quantizer(draft, layer)].source_tensor);
  }
  return tensors;
}

std::vector<HeadPlan> shown_plans(const NetworkSource& source, const Survey& file, ShownHeads shown) {
  const BoxRule family = shown.heads[0].box_rule;
  const std::string_view name = family_name(family);
  require(!source.box_style || rule_of(*source.box_style) == family,
          "the file decodes its boxes as {} does, and not as --head {} says", name,
          name_of(source.box_style.value_or(BoxStyle::yolo)));
  if (!source.anchors.empty()) {
    require(shown.heads[0].has_anchors(), "the file decodes its boxes as {} does, which has no anchors", name);
    give_anchors(source, file.draft, false, shown.heads);
    for (const Head& head : shown.heads) validate(head, file.draft.shapes_of(head.layers()));
  }
  std::vector<HeadPlan> plans;
  const bool stops_early = source.outputs != file.outputs && !source.outputs.empty();
  const bool has_quantized_tail = !stops_early && std::ranges::all_of(file.draft.outputs, [&](int output) {
    return ends_in_quantizer(file.draft, output);
  });
  if (has_quantized_tail && shown.of_output && source.anchors.empty()) {
    Head head = *shown.of_output;
    head.layer = static_cast<int>(std::ranges::find(file.draft.outputs, head.layer) - file.draft.outputs.begin());
    plans.push_back(
        {file.outputs,
         {head},
         family,
         fmt::format("It is a {} whose decoding is quantized too. The model keeps that, and reads its boxes.", name)});
  }
  if (!shown.are_exact) return plans;
  if (has_quantized_tail || stops_early) {
    plans.push_back(plan_on(file.draft, shown.heads, stops_early ? source.outputs : file.outputs));
    plans.back().note =
        fmt::format("It is a {}. The model decodes the outputs of its last convolutions in integers.", name);
  }
  plans.push_back(plan_on(file.draft, shown.heads));
  plans.back().note = fmt::format(
      "It is a {}. The model ends at its last convolutions, and decodes their outputs in integers; "
      "--head none keeps the file's own decoding.",
      name);
  return plans;
}

}  // namespace

void HeadPlan::attach(Backend& backend) const {
  NetworkInfo& info = backend.info();
  if (!heads.empty()) info.heads = heads;
  for (Head& head : std::span(info.heads).first(heads.size())) {
    head.layer = info.outputs[head.layer];
    for (int32_t& layer : head.further_layers) layer = info.outputs[layer];
    if (!head.is_decoded()) continue;
    const int fields = backend.layer_shape(head.layer).channels - head.classes;
    head.is_transposed = fields != 4 && fields != Head::kBoxFields;
  }
  if (!note.empty()) backend.notes.push_back(note);
}

bool may_have_tail(const ForeignGraph& graph) {
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(graph.steps, [&](const Step& step) {
      return std::ranges::any_of(
          words, [kind = lower(step.kind)](std::string_view word) { return kind.find(word) != std::string::npos; });
    });
  };
  return graph.inputs[0].dims.size() == 4 && has_any({"sigmoid", "logistic"}) && has_any({"concat"});
}

std::vector<HeadPlan> plan_heads(const NetworkSource& source,
                                 const std::function<Survey(const std::vector<std::string>&)>& survey) {
  const bool is_stated = source.box_style || !source.anchors.empty();
  const auto try_survey = [&](const std::vector<std::string>& outputs, bool is_needed) -> std::optional<Survey> {
    try {
      return survey(outputs);
    } catch (const InputError&) {
      // The import itself will say what is wrong with the part that is asked for.
      if (is_needed) throw;
      return std::nullopt;
    }
  };
  const std::optional<Survey> asked = try_survey(source.outputs, is_stated);
  if (!asked) return {};
  const Grids grids = last_convolutions(asked->draft);
  if (auto shown = probe_tail(asked->draft, grids, asked->is_quantized))
    return shown_plans(source, *asked, *std::move(shown));
  // The part that --stop-at leaves off may show the rule.
  if (const std::optional<Survey> whole = source.outputs.empty() ? std::nullopt : try_survey({}, false)) {
    const Grids own = last_convolutions(whole->draft);
    const bool has_same_ends = tensors_of(whole->draft, own) == tensors_of(asked->draft, grids);
    if (auto shown = has_same_ends ? probe_tail(whole->draft, own, whole->is_quantized) : std::nullopt)
      return shown_plans(source, *whole, *std::move(shown));
  }
  if (!is_stated) return {};
  return {stated_plan(source, asked->draft)};
}

}  // namespace goldvec::importing
