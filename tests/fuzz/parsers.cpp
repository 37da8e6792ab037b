// libFuzzer's entry. GOLDVEC_FUZZ names the parsers to feed; tools/fuzz runs each in turn.
// A bad file may raise an InputError and nothing else, and whatever is accepted must run.

#include <fstream>

#include "goldvec/golden/check/read_part.hpp"
#include "goldvec/golden/rtl/interface.hpp"
#include "goldvec/hw/compiler/aie/timing.hpp"
#include "goldvec/hw/compiler/pl/synthesis_report.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"
#include "goldvec/sim/accuracy/predictions.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/import/load.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/random.hpp"
#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"
#include "goldvec/vectors/manifest/read_model.hpp"

namespace goldvec::testing {
namespace {

/// In the working folder, which tests/fuzz/samples.py fills.
fs::path put(const fs::path& path, std::string_view contents) {
  // Truncating would make ext4 flush.
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

/// A sample that holds several files parts them with this.
std::string_view take_part(std::string_view& data) {
  constexpr std::string_view kMark = "\n=====\n";
  const std::string_view part = data.substr(0, data.find(kMark));
  data.remove_prefix(std::min(data.size(), part.size() + kMark.size()));
  return part;
}

template <class LayerType>
bool is_quick(const Graph<LayerType>& graph) {
  double work = 0;
  for (const Node& layer : graph.layers) {
    const int depth = layer.inputs.empty() ? 1 : graph.layers[layer.inputs[0]].shape.channels;
    work += static_cast<double>(layer.shape.size()) * layer.window.taps() * depth;
  }
  return work < 1e5;
}

void run_both_ways(const Model& model) {
  if (!is_quick(model)) return;
  Random random(1);
  std::vector<Tensor> inputs;
  for (const Layer& layer : model.inputs()) {
    Tensor& input = inputs.emplace_back(layer.shape, layer.storage());
    for (size_t i = 0; i < input.size(); ++i)
      input.set(i, random.between(layer.quantization.lowest(), layer.quantization.highest()));
  }
  if (Engine(model).run(inputs, Keep::all_layers) != reference::run(model, inputs))
    throw std::logic_error("the engine and the reference differ");
}

void load_and_run(const fs::path& path) {
  const Loaded loaded = load_network({{.network = path.string()}});
  if (loaded.network && is_quick(*loaded.network)) {
    std::vector<FloatTensor> tensors;
    run_float(*loaded.network, Samples::generated(*loaded.network).fitted(0, *loaded.network), tensors);
  }
  if (loaded.model) run_both_ways(*loaded.model);
}

void fuzz_darknet(std::string_view data) {
  put("net.cfg", take_part(data));
  put("net.names", take_part(data));
  put("net.weights", data);
  load_and_run("net.cfg");
}

/// The first byte picks the format, and the second the bus or the input's shape.
void fuzz_tensors(uint8_t kind, uint8_t choice, std::string_view data) {
  const size_t row = kind % (kFormats.size() + 2);
  const Shape shape{1 + choice % 2, 1 + choice % 2, 3};
  if (row >= kFormats.size()) {
    const fs::path file = put(row == kFormats.size() ? "inputs.csv" : "inputs.npy", data);
    const Samples samples = read_inputs({&file, 1}, {{shape, AxisOrder::chw, {}, NumberFormat{}}});
    samples.load(samples.size() - 1);
    return;
  }
  const Bus bus{choice / 2 == 0 ? std::nullopt : std::optional(choice / 2 * 8), static_cast<ByteOrder>(choice % 2)};
  Tensor outputs(shape.stacked(2), {});
  outputs.fill(1);
  Tensor sums(outputs.shape(), kInt32);
  sums.fill(300);
  const GoldenCases golden{outputs, [&]() -> const Tensor& { return sums; }, std::vector<int64_t>(shape.channels, 1)};
  const Expectation expected{shape, {{}, std::vector<double>(shape.channels, 0.5)}, {}, 2, 12, bus};
  const ReadPart part(std::make_shared<DumpContents>(kFormats.at(row)->read(data, {.wants_everything = true})),
                      expected, golden, true);
  if (part.cases() > 0) part.observe(0, (part.reading().is_of_sums() ? sums : outputs).unstacked(shape, 0));
}

void fuzz_labels(uint8_t kind, std::string_view data) {
  constexpr std::array<std::pair<const char*, const char*>, 5> kFiles{{{"coco/instances.json", "coco"},
                                                                       {"voc/a.xml", "voc"},
                                                                       {"yolo/a.txt", "yolo"},
                                                                       {"table/classes.csv", "table/classes.csv"},
                                                                       {"detections.json", "known"}}};
  const auto [file, dataset] = kFiles.at(kind % kFiles.size());
  const fs::path written = put(file, data);
  const Dataset read = Dataset::read(dataset);
  if (!written.has_parent_path()) read_predictions({&written, 1}, read);
}

void fuzz_descriptions(uint8_t kind, std::string_view data) {
  using Text = std::string_view;
  static constexpr auto kReaders = std::to_array<void (*)(Text)>({
      [](Text text) { aie_ml::read_measurements(put("results.csv", text)); },
      [](Text text) { pl::read_synthesis_report(put("csynth.xml", text)); },
      [](Text text) { rtl::read_interface(put("design.json", text)); },
      [](Text text) {
        Slots::fit(Layout::parse(text), {3, 5, 7});
      },
      [](Text text) { Shard::parse(text); },
      [](Text text) { aie_ml::parse_mmul(text); },
      [](Text text) { aie_ml::parse_pair(text); },
      [](Text text) { versal::parse_widths(text); },
  });
  kReaders.at(kind % kReaders.size())(data);
}

struct Fuzzer {
  std::string_view name;
  void (*feed)(std::string_view);
};

constexpr auto kFuzzers = std::to_array<Fuzzer>({
    {"darknet", fuzz_darknet},
    {"onnx", [](std::string_view data) { load_and_run(put("net.onnx", data)); }},
    {"tflite", [](std::string_view data) { load_and_run(put("net.tflite", data)); }},
    {"manifest", [](std::string_view data) { run_both_ways(model_from_manifest(data, {})); }},
    {"tensors", [](std::string_view data) { fuzz_tensors(data[0], data[1], data.substr(2)); }},
    {"labels", [](std::string_view data) { fuzz_labels(data[0], data.substr(1)); }},
    {"descriptions", [](std::string_view data) { fuzz_descriptions(data[0], data.substr(1)); }},
});

}  // namespace
}  // namespace goldvec::testing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace goldvec;
  static const auto feed = [] {
    set_thread_count(1);
    const char* name = std::getenv("GOLDVEC_FUZZ");
    return find_row(testing::kFuzzers, name != nullptr ? name : "").feed;
  }();
  try {
    if (size >= 2) feed({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
