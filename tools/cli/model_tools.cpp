#include "command.hpp"
#include "goldvec/golden/detect/dumped_heads.hpp"
#include "goldvec/golden/report/network_summary.hpp"
#include "goldvec/sim/import/load.hpp"

namespace goldvec::cli {

Action define_detect(CLI::App& parser) {
  struct Options : DecodeOptions {
    fs::path model;
    std::vector<fs::path> pictures;
    fs::path drawing;
    Shard shard;
    fs::path dump;
    DumpOptions dump_options;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("images", o->pictures, "Pictures, or folders of them")->required();
  parser.add_option("--draw", o->drawing, "Save the picture with its boxes here; a folder for several");
  add_decode_options(parser, *o);
  add_shard_option(parser, o->shard);
  parser.option_defaults()->group("A device's output");
  parser.add_option("--dump", o->dump,
                    "Decode this dump of the head's layers for those pictures, and not the model's own");
  add_dump_options(parser, o->dump_options);
  parser.option_defaults()->group("Options");
  return [o] {
    const VectorFile file(o->model);
    std::vector<std::string> notes;
    const HeadSource from_dump = [&](std::span<const fs::path> pictures) {
      DumpedHeads heads = read_dumped_heads(file.model(), pictures, o->dump, o->dump_options);
      notes = heads.notes;
      return std::move(heads.tensors);
    };
    const std::vector<PictureDetections> found =
        detect(file.model(), o->pictures, *o, o->drawing, o->shard, o->dump.empty() ? HeadSource{} : from_dump);
    Rendering rendering = render_detections(file.model(), found);
    if (!notes.empty()) rendering.json["notes"] = notes;
    return Outcome{rendering};
  };
}

Action define_inspect(CLI::App& parser) {
  struct Options {
    fs::path file;
    std::string layer;
    std::optional<int> size;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("file", o->file, "A model or vector file; or a cfg, ONNX or TFLite file")->required();
  parser.add_option("--size", o->size, "For a network file, the side of its input picture");
  parser.add_option("--layer", o->layer, "Show this layer's constants, channel by channel");
  return [o] {
    if (is_network_file(o->file)) return Outcome{inspect_network(o->file, o->size, o->layer)};
    const VectorFile file(o->file);
    return Outcome{o->layer.empty() ? render_file(file)
                                    : render_layer(file.model(), file.model().find_layer(o->layer))};
  };
}

Action define_bench(CLI::App& parser) {
  struct Options : BenchmarkOptions {
    fs::path model;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("--seconds", o->seconds, "About how long to measure")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  parser.add_option("--batch", o->batch, "How many inputs are run at once for the second figure")
      ->check(CLI::PositiveNumber);
  parser.add_flag("--layers", o->per_layer, "Also time each layer");
  add_row(
      parser, "--path", engine::available_paths(), [&path = o->path](const engine::Path& row) { path = row.name; },
      "Force one instruction set");
  add_choice<Winograd>(parser, "--winograd", o->winograd, "When 3x3 convolutions use Winograd's method (automatic)");
  return [o] {
    const VectorFile file(o->model);
    return Outcome{render_benchmark(file.model(), benchmark(file.model(), *o))};
  };
}

}  // namespace goldvec::cli
