#include "goldvec/golden/investigate/shrink.hpp"

#include "goldvec/golden/check/observed.hpp"
#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/golden/investigate/crop.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

/// Fewer wrong elements than this would leave too little to name a cause from.
constexpr int64_t kEnoughErrors = 16;

/// How many elements of the part come out wrong, counted up to kEnoughErrors.
using Oracle = std::function<int64_t(const Excerpt&)>;

Oracle ask_target(const Target& target) {
  return [&target](const Excerpt& part) {
    const Tensor& expected = part.item.tensors.back();
    Tensor actual = complement(expected, part.layer().quantization);
    try {
      target.prepare(part.model, part.layer())(part.inputs(), actual);
    } catch (const Violation&) {
      return kEnoughErrors;
    }
    return std::min(count_differences(expected, actual), kEnoughErrors);
  };
}

Oracle ask_replay(std::span<const Cause> causes) {
  return [causes](const Excerpt& part) {
    Replay replay(part.model, part.layer(), part.inputs(), part.item.pixels);
    int64_t least = causes.empty() ? 0 : kEnoughErrors;
    for (const Cause& cause : causes) {
      if (!cause.apply) return int64_t{0};
      Behaviour behaviour(part.layer());
      cause.apply(behaviour);
      const int end_dropped = behaviour.sums.end_dropped;
      if (end_dropped > 0 && end_dropped > weights_of(part.layer()).group_channels()) return int64_t{0};
      least =
          std::min<int64_t>(least, std::ssize(replay.differences(behaviour, part.item.tensors.back(), kEnoughErrors)));
    }
    return least;
  };
}

/// Halves each extent in turn, for as long as either half keeps the errors.
Crop halve_while_wrong(const Model& model, const Layer& layer, const Case& item, const Oracle& oracle, int64_t errors) {
  Crop crop = Crop::whole(model, layer);
  // Whole blocks of 8 channels and a few windows a side are what most hardware can take.
  const int unit = channel_unit(layer);
  const std::array<std::pair<Extent*, int>, 4> axes{{{&crop.rows, 4 * layer.window.y.stride},
                                                     {&crop.columns, 4 * layer.window.x.stride},
                                                     {&crop.channels, std::lcm(unit, 8)},
                                                     {&crop.depth, layer.groups == 1 ? 8 : 0}}};
  const auto still_wrong = [&] {
    try {
      return oracle(cut(model, layer, item, crop)) >= errors;
    } catch (const InputError&) {
      return false;
    }
  };
  for (bool progress = true; progress;) {
    progress = false;
    for (const auto& [extent, step] : axes) {
      const Extent before = *extent;
      if (step == 0 || before.count <= step) continue;
      const int half = round_up(before.count / 2, step);
      for (const Extent candidate :
           {Extent{before.first, half}, Extent{before.first + half, before.count - half}, before}) {
        *extent = candidate;
        if (candidate != before && still_wrong()) break;
      }
      progress = progress || *extent != before;
    }
  }
  return crop;
}

/// Blocks start at multiples of 32, so an element keeps its lane in any smaller tile, and a partial tile stays partial.
Crop block_around(const Model& model, const Layer& layer, Position at) {
  constexpr int kBlock = 32;
  Crop crop = Crop::whole(model, layer);
  if (is_tied_to_its_shape(layer)) return crop;
  const auto cells = [&](const WindowAxis& axis, int output, int size) {
    const bool grows = layer.is(ops::upsample);
    const int step = kBlock * (grows ? 1 : axis.stride);
    const int first = std::max(0, grows ? output / axis.stride : axis.start(output)) / step * step;
    return Extent{first, std::min(size - first, step + round_up(axis.size - 1, 8 * axis.stride))};
  };
  crop.rows = cells(layer.window.y, at.y, crop.rows.count);
  crop.columns = cells(layer.window.x, at.x, crop.columns.count);
  if (const int step = std::lcm(channel_unit(layer), kBlock); step > 0) {
    crop.channels = {at.channel / step * step, std::min(step, layer.shape.channels - at.channel / step * step)};
  }
  return crop;
}

}  // namespace

Rendering shrink(const VectorFile& vectors, const Report& report, const Target* target, const fs::path& output) {
  require_distinct({&output, 1}, {&vectors.path(), 1});
  const LayerResult* wrong = report.first_wrong();
  require(wrong != nullptr && wrong->first, "no layer has a wrong element, so there is nothing to shrink");
  const Model& model = vectors.model();
  const int index = model.find_layer(wrong->name);
  const Layer& layer = model.layers[index];
  const Case item = vectors.read_case(vectors.find_case(wrong->first->case_name), index);
  const Oracle oracle = target != nullptr ? ask_target(*target) : ask_replay(wrong->causes);
  const int64_t errors = oracle(cut(model, layer, item, Crop::whole(model, layer)));
  const Crop crop = errors > 0 ? halve_while_wrong(model, layer, item, oracle, errors)
                               : block_around(model, layer, wrong->first->position);
  const Excerpt part = cut(model, layer, item, crop);
  VectorWriter writer(output, part.model);
  writer.add(part.item);
  writer.commit();

  const std::string assurance = errors == 0 ? "The cause cannot be replayed, so this is the block around the first "
                                              "mismatch: run it to confirm that it still fails."
                                : target != nullptr ? fmt::format("It still fails on {}.", target->name)
                                                    : fmt::format("It still shows {}.", wrong->cause());
  const auto extent = [](Extent e) { return Json{e.first, e.count}; };
  return {fmt::format("{}: {} cut from {} to {}, and from {} to {} multiply-adds.\n{}\n", output.string(), layer.name,
                      layer.shape.text(), part.layer().shape.text(), count_macs(layer, model.input_shapes(layer)),
                      count_macs(part.layer(), part.model.input_shapes(part.layer())), assurance),
          {{"layer", layer.name},
           {"confirmed", errors > 0},
           {"macs", count_macs(part.layer(), part.model.input_shapes(part.layer()))},
           {"input_rows", extent(crop.rows)},
           {"input_columns", extent(crop.columns)},
           {"channels", extent(crop.channels)},
           {"depth", extent(crop.depth)}}};
}

}  // namespace goldvec
