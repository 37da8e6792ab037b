#include "goldvec/golden/deploy/deploy.hpp"

#include "goldvec/golden/support/sources.hpp"
#include "goldvec/hw/compiler/pl/cost.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kDescriptionName = "model.json";
/// Those that the accelerator or hw/pynq/goldvec_pynq/host_layers.py computes.
constexpr std::array kDriversOperators{&ops::input,  &ops::conv,    &ops::maxpool,  &ops::avgpool, &ops::add,
                                       &ops::route,  &ops::reorg,   &ops::upsample, &ops::shuffle, &ops::pad,
                                       &ops::lookup, &ops::strided, &ops::concat,   &ops::maximum, &ops::minimum,
                                       &ops::mul,    &ops::matmul};

/// docs/pynq.md describes the format.
std::string schedule_text(const Model& model, const pl::Schedule& schedule) {
  std::string text = fmt::format("goldvec_schedule 1\nmemory {}\n", schedule.memory_words);
  for (int i = 0; i < model.size(); ++i) {
    const auto& [rows, columns, channels] = model.layers[i].shape;
    text += fmt::format("tensor {} {} {} {} {}\n", model.layers[i].name, rows, columns, channels,
                        fmt::join(schedule.places[i], " "));
  }
  const auto add_writes = [&](std::string_view prefix, std::span<const pl::RegisterWrite> writes) {
    for (const auto& [offset, value] : writes) text += fmt::format("{}write {} {}\n", prefix, offset, value);
  };
  const auto add_start = [&](std::string_view prefix, const pl::Start& start, int result) {
    add_writes(prefix, start.writes);
    for (const auto& [name, chain] :
         {std::pair{"pixels", &start.pixels}, {"parameters", &start.parameters}, {"results", &start.results}}) {
      text.append(prefix).append(name);
      for (const auto& [first, count] : *chain) text += fmt::format(" {} {}", first, count);
      text += '\n';
    }
    text += fmt::format("{}start {}\n", prefix, result);
  };
  for (const pl::Step& step : schedule.steps) {
    step.start ? add_start("", *step.start, step.result) : void(text += fmt::format("host {}\n", step.layer));
    if (step.tap) add_start("tap ", *step.tap, step.layer);
    add_writes("tap ", step.after_tap);
  }
  return text + "end\n";
}

/// What the driver needs to prepare a picture, compute the host's layers and decode.
Json describe_for_driver(const Model& model) {
  Json json{{"goldvec_deploy", 2},
            {"name", model.name},
            {"digest", digest_of(model)},
            {"resize", name_of(model.resize)},
            {"class_names", model.class_names},
            {"heads", Json::array()}};
  const Intake& intake = model.intakes.front();
  Scaling steps = intake.picture_scaling;
  steps.insert(steps.end(), intake.scaling.begin(), intake.scaling.end());
  json["intake"] = {{"bgr", intake.bgr},
                    {"scaling", steps},
                    {"rounding", intake.rounding ? Json(name_of(*intake.rounding)) : Json()},
                    {"zero_point_first", intake.zero_point_first},
                    {"range", {intake.lowest, intake.highest}}};
  for (const Layer& layer : model.layers) {
    StandardStage stage;
    located("the board's driver cannot compute " + layer.name, [&] {
      require(std::ranges::count(kDriversOperators, layer.op) > 0,
              "it has no {}; quantize with --arithmetic scaled, or with --stop-at before this layer", layer.op->name);
      compiler::require_bytes(model, layer);
      if (layer.op->accumulates()) stage = compiler::kernel_stage(layer);
    });
    const auto& [y, x] = layer.window;

    Json& entry =
        json["layers"].emplace_back(Json{{"name", layer.name},
                                         {"op", layer.op->name},
                                         {"inputs", layer.inputs},
                                         {"shape", {layer.shape.height, layer.shape.width, layer.shape.channels}},
                                         {"window", {y.size, x.size}},
                                         {"stride", {y.stride, x.stride}},
                                         {"padding", {y.pad_before, y.pad_after, x.pad_before, x.pad_after}},
                                         {"groups", layer.groups},
                                         {"group", layer.group},
                                         {"signed", layer.quantization.is_signed},
                                         {"zero_point", layer.quantization.zero_point},
                                         {"scales", layer.quantization.scales}});
    if (layer.is(ops::lookup)) {
      entry["table"] = layer.get<LookupTable>().entries.values();
      entry["table_rows"] = layer.get<LookupTable>().rows;
    }
    if (layer.is(ops::pad))
      entry["channel_padding"] = {ChannelPadding::of(layer).before, ChannelPadding::of(layer).after};
    if (layer.is(ops::shuffle)) entry["origins"] = layer.get<Origins>().values;
    if (layer.is(ops::concat)) entry["axis"] = layer.get<Joining>().side == PictureAxis::rows ? 0 : 1;
    if (const auto* loops = layer.find<Strides>()) entry["loops"] = {loops->first, loops->counts, loops->steps};
    if (!layer.op->accumulates() || layer.is(ops::conv)) continue;
    if (layer.is(ops::add)) entry["input_multipliers"] = layer.get<InputMultipliers>().values;
    entry["stage"] = {{"bias", stage.bias},
                      {"multiplier", stage.multiplier},
                      {"negative_multiplier", stage.negative_multiplier},
                      {"shift", stage.shift},
                      {"negative_shift", stage.negative_shift},
                      {"bias_place", name_of(stage.bias_place)},
                      {"activation_place", name_of(stage.activation_place)},
                      {"rounding", name_of(stage.rounding)},
                      {"overflow", name_of(stage.overflow)},
                      {"signed", stage.format.is_signed},
                      {"zero_point", stage.format.zero_point},
                      {"table", stage.table.values()}};
  }
  for (const Head& head : model.heads) {
    require(
        !head.is_decoded(),
        "the board's driver does not read boxes that the network itself decodes; give --stop-at its last convolutions");
    json["heads"].push_back({{"layers", head.layers()},
                             {"box_rule", name_of(head.box_rule)},
                             {"follows_sigmoid", head.follows_sigmoid},
                             {"kind", name_of(head.kind)},
                             {"class_score", name_of(head.class_score)},
                             {"classes", head.classes},
                             {"anchors", head.anchors},
                             {"centre_scale", head.centre_scale},
                             {"distance_exponent", head.distance_exponent}});
  }
  return json;
}

}  // namespace

Rendering deploy_pynq(const Model& model, const fs::path& folder) {
  const pl::Schedule schedule = pl::compile(model);
  const int64_t bytes = pl::estimate(model, schedule, {}).ddr_bytes;
  require(bytes <= pl::kPoolBytes, "the model needs {} MiB of contiguous memory, but the board has {}", bytes >> 20,
          pl::kPoolBytes >> 20);
  const Json for_driver = describe_for_driver(model);
  const fs::path description = folder / kDescriptionName;
  require_own_folder(folder, kDescriptionName, {kDescriptionName, "schedule.txt", "parameters.bin"});
  // Only a finished deployment has a description with layers.
  write_file(description, R"({"goldvec_deploy": 0})");
  Rendering result{
      fmt::format("{}: {} for the PYNQ-Z2, in {:.1f} MiB of DDR\n", folder.string(),
                  counted(std::ssize(schedule.steps), "step"), static_cast<double>(bytes) / (1 << 20)),
      {{"steps", schedule.steps.size()}, {"ddr_bytes", bytes}, {"random_weights", model.has_random_weights()}}};
  write_sources("pynq-z2", folder, result);
  write_file(folder / "parameters.bin",
             {reinterpret_cast<const char*>(schedule.parameters.data()), 8 * schedule.parameters.size()});
  write_file(folder / "schedule.txt", schedule_text(model, schedule));
  write_file(description, for_driver.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  return result;
}

}  // namespace goldvec
