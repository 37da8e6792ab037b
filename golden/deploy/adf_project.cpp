// Writes a dense model as an ADF project. No name from the model goes into its code.

#include "goldvec/golden/deploy/deploy.hpp"
#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/report/design_report.hpp"
#include "goldvec/golden/support/sources.hpp"
#include "goldvec/golden/targets/versal.hpp"
#include "goldvec/hw/compiler/aie/gemm.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/random.hpp"
#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kGenerated = "// Written by goldvec deploy, which will overwrite it.\n";

/// A rectangle of a shared buffer, walked in tiles of `width` x `height`, row by row.
std::string access(std::pair<int, int> buffer, int left, std::pair<int, int> area, int width, int height,
                   int padded_past_row = 0) {
  return fmt::format(
      "adf::tiling({{.buffer_dimension = {{{}, {}}}, .tiling_dimension = {{{}, {}}}, .offset = {{{}, 0}},\n        "
      ".tile_traversal = {{{{0, {}, {}}}, {{1, {}, {}}}}}{}}})",
      buffer.first, buffer.second, width, height, left, width, area.first / width, height, area.second / height,
      padded_past_row > 0 ? fmt::format(", .boundary_dimension = {{{}, {}}}", buffer.first, padded_past_row) : "");
}

/// Builds each file's text, layer by layer. Buffer i holds layer i's input, row by row.
class Project {
 public:
  Project(const Model& model, const versal::Design& design) : design_(design) {
    for (size_t i = 0; i < design.layers.size(); ++i)
      gemms_.push_back(aie_ml::compile_gemm(model, model.layers[i + 1], design.layers[i].tiling, design.batch()));
    for (size_t i = 0; i <= gemms_.size(); ++i) add_buffer(i);
    for (size_t i = 0; i < gemms_.size(); ++i) add_layer(i);
  }

  const aie_ml::Gemm& first() const { return gemms_.front(); }
  const aie_ml::Gemm& last() const { return gemms_.back(); }

  void write(const fs::path& folder, size_t iterations) const {
    write_file(folder / "kernels.h",
               fmt::format("{}#pragma once\n\n#include <adf.h>\n\n{}", kGenerated, declarations_));
    write_file(
        folder / "kernels.cpp",
        fmt::format("{}#include \"kernels.h\"\n\n#include \"aie/gemm.hpp\"\n\nusing namespace goldvec::aie_ml;\n{}",
                    kGenerated, definitions_));
    write_file(folder / "weights.h", fmt::format("{}#pragma once\n\n#include <adf.h>\n\n{}", kGenerated, weights_));
    write_file(folder / "graph.cpp",
               fmt::format(R"({}#include "kernels.h"
#include "weights.h"

class Network : public adf::graph {{
 public:
  adf::shared_buffer<int8> buffers[{}];
{}
  Network() {{
{}  }}
}};

Network network;

#if defined(__AIESIM__) || defined(__X86SIM__) || defined(GOLDVEC_HOST_GRAPH)
int main() {{
  network.init();
{}  network.run({});
  network.end();
  return 0;
}}
#endif
)",
                           kGenerated, gemms_.size() + 1, members_, wiring_, updates_, iterations));
  }

 private:
  /// Width and rows.
  std::pair<int, int> buffer_size(size_t i) const {
    if (i == 0) return {static_cast<int>(first().terms()), design_.batch()};
    return {gemms_[i - 1].tiling.rows * gemms_[i - 1].slice.outputs, gemms_[i - 1].slice.rows};
  }

  template <class... Arguments>
  void wire(fmt::format_string<Arguments...> line, Arguments&&... arguments) {
    wiring_ += "    " + fmt::format(line, std::forward<Arguments>(arguments)...) + ";\n";
  }

  void add_buffer(size_t i) {
    const int writers = i == 0 ? first().tiling.columns : gemms_[i - 1].tiling.rows;
    const int readers = i == gemms_.size() ? writers : gemms_[i].tiling.columns;
    const auto size = buffer_size(i);
    wire("buffers[{}] = adf::shared_buffer<int8>::create({{{}, {}}}, {}, {})", i, size.first, size.second, writers,
         readers);
    wire("adf::num_buffers(buffers[{}]) = 2", i);
    if (i != 0 && i != gemms_.size()) return;
    // One stream for each slice, so that none limits the rate.
    const std::string_view side = i == 0 ? "input" : "output";
    const int width = size.first / writers;
    members_ += fmt::format("  adf::{0}_plio {0}s[{1}];\n", side, writers);
    for (int port = 0; port < writers; ++port) {
      const std::string walk = access(size, port * width, {width, design_.batch()}, width, 1);
      wire(R"({0}s[{1}] = adf::{0}_plio::create("{0}{1}", adf::plio_128_bits, "data/{0}{1}.txt", 312.5))", side, port);
      if (i == 0)
        wire("adf::connect(inputs[{0}].out[0], buffers[0].in[{0}]);\n    adf::write_access(buffers[0].in[{0}]) = {1}",
             port, walk);
      if (i != 0)
        wire(
            "adf::connect(buffers[{0}].out[{1}], outputs[{1}].in[0]);\n    adf::read_access(buffers[{0}].out[{1}]) = "
            "{2}",
            i, port, walk);
    }
  }

  /// Returns its name. The middle tiles of a cascade share one.
  std::string add_kernel(size_t i, bool west, bool east) {
    const aie_ml::Gemm& gemm = gemms_[i];
    std::string name = fmt::format("layer{}_{}", i, west ? (east ? "middle" : "last") : (east ? "first" : "only"));
    if (declarations_.find(name + "(") != std::string::npos) return name;
    const auto& [rows, inputs, outputs] = gemm.slice;
    const aie_ml::StageSettings& stage = gemm.stage;
    const std::string head =
        fmt::format("void {}(adf::input_buffer<int8>& in, const int8 (&weights)[{}], {}{})", name, inputs * outputs,
                    west ? "input_cascade<acc32>* west, " : "",
                    east ? "output_cascade<acc32>* east"
                         : fmt::format("const int32 (&constants)[{}], adf::output_buffer<int8>& out",
                                       gemm.rows[0].constants.size()));
    const std::string rest =
        east ? "east"
             : fmt::format(
                   "constants,\n      {{{}, {}, {}, {}, static_cast<aie::rounding_mode>({}), "
                   "static_cast<aie::saturation_mode>({}), {}}}, out.data()",
                   stage.shift, stage.negative_shift, stage.late_activation, stage.zero_point,
                   static_cast<int>(stage.rounding), static_cast<int>(stage.saturation), stage.use_table);
    const aie_ml::Mmul& mmul = gemm.tiling.mmul;
    declarations_ += head + ";\n";
    definitions_ += fmt::format("\n{} {{\n  {}<{}, {}, {}>(in.data(), weights, {{{}, {}, {}}}, {}, {});\n}}\n", head,
                                east ? "pass_east" : "finish_row", mmul.m, mmul.k, mmul.n, rows, inputs, outputs,
                                west ? "west" : "nullptr", rest);
    return name;
  }

  template <class T>
  void add_parameter(const std::string& name, const std::string& port, const aie_ml::Memory<T>& values) {
    weights_ += fmt::format("static const int{} {}_values[] = {{", 8 * sizeof(T), name);
    for (size_t i = 0; i < values.size(); ++i)
      weights_ += fmt::format("{}{},", i % 16 == 0 ? "\n    " : " ", int{values[i]});
    weights_ += "\n};\n";
    members_ += fmt::format("  adf::input_port {};\n", name);
    wire("adf::connect<adf::parameter>({0}, adf::async({1}));\n    adf::single_buffer({1})", name, port);
    updates_ += fmt::format("  network.update(network.{0}, {0}_values, {1});\n", name, values.size());
  }

  void add_layer(size_t i) {
    const aie_ml::Gemm& gemm = gemms_[i];
    const auto& [columns, rows, mmul] = gemm.tiling;
    const aie_ml::Slice& slice = gemm.slice;
    members_ += fmt::format("  adf::kernel layer{}[{}][{}];\n", i, rows, columns);
    for (int tile = 0; tile < rows * columns; ++tile) {
      const auto [row, column] = std::div(tile, columns);
      const bool east = column + 1 < columns;
      const std::string kernel = fmt::format("layer{}[{}][{}]", i, row, column);
      wire(
          "{0} = adf::kernel::create({1});\n    adf::source({0}) = \"kernels.cpp\";\n    adf::runtime<adf::ratio>({0}) "
          "= 1.0",
          kernel, add_kernel(i, column > 0, east));
      wire("adf::location<adf::kernel>({}) = adf::tile({}, {})", kernel, design_.layers[i].column + column,
           design_.layers[i].row + row);
      wire("adf::connect(buffers[{0}].out[{1}], {2}.in[0]);\n    adf::dimensions({2}.in[0]) = {{{3}}}", i, column,
           kernel, slice.rows * slice.inputs);
      if (row == 0)
        wire(
            "adf::read_access(buffers[{}].out[{}]) = {}", i, column,
            access(buffer_size(i), column * slice.inputs, {slice.inputs, slice.rows}, mmul.k, mmul.m, design_.batch()));
      add_parameter(fmt::format("weights{}_{}_{}", i, row, column), kernel + ".in[1]", gemm.rows[row].weights[column]);
      if (column > 0) wire("adf::connect<adf::cascade>(layer{}[{}][{}].out[0], {}.in[2])", i, row, column - 1, kernel);
      if (east) continue;
      add_parameter(fmt::format("constants{}_{}", i, row), fmt::format("{}.in[{}]", kernel, column > 0 ? 3 : 2),
                    gemm.rows[row].constants);
      wire("adf::connect({0}.out[0], buffers[{1}].in[{2}]);\n    adf::dimensions({0}.out[0]) = {{{3}}}", kernel, i + 1,
           row, slice.rows * slice.outputs);
      wire("adf::write_access(buffers[{}].in[{}]) = {}", i + 1, row,
           access(buffer_size(i + 1), row * slice.outputs, {slice.outputs, slice.rows}, mmul.n, mmul.m));
    }
  }

  const versal::Design& design_;
  std::vector<aie_ml::Gemm> gemms_;
  std::string declarations_, definitions_, weights_, members_, wiring_, updates_;
};

/// Whole batches: the given inputs over again, or random ones if there are none.
std::vector<Tensor> whole_batches(const Model& model, std::vector<Tensor> inputs, size_t batch) {
  Random random(1);
  const NumberFormat& format = model.only_input().quantization;
  for (size_t i = 0, given = inputs.size(); inputs.size() < round_up(std::max(given, 2 * batch), batch); ++i) {
    Tensor& input = inputs.emplace_back(given > 0 ? Tensor(inputs[i])
                                                  : Tensor(model.only_input().shape, model.only_input().storage()));
    for (size_t k = 0; given == 0 && k < input.size(); ++k)
      input.set(k, random.between(format.lowest(), format.highest()));
  }
  return inputs;
}

Samples samples_of(std::span<const Tensor> inputs) {
  const auto load = [inputs](size_t first, size_t count) {
    Tensor stacked;
    for (size_t i = 0; i < count; ++i) place_below(inputs[first + i], i, count, stacked);
    return list_of(Sample{.integers = std::move(stacked), .count = count});
  };
  Samples samples;
  samples.add({.source = "input", .count = inputs.size(), .load = load, .first_number = 0});
  return samples;
}

void write_plio_inputs(const fs::path& folder, const aie_ml::Gemm& gemm, std::span<const Tensor> inputs) {
  const size_t width = gemm.slice.inputs;
  for (size_t port = 0; port * width < gemm.terms(); ++port) {
    IntegerArray bytes(inputs.size() * width, Storage{});
    bytes.fill(0);
    for (size_t i = 0; i < inputs.size(); ++i)
      std::copy_n(inputs[i].data() + port * width, std::min(width, inputs[i].size() - port * width),
                  bytes.address(i * width));
    write_file(folder / fmt::format("data/input{}.txt", port),
               formats::plio.write(bytes, {.bits = 128, .lane_bits = 8}, true));
  }
}

}  // namespace

Rendering deploy_versal(const Model& model, const VectorFile* vectors, const versal::DesignOptions& options,
                        const fs::path& folder) {
  const versal::Design design = plan_model(model, options);
  require(design.misfit.empty(), "the design does not fit: {}", design.misfit);
  require(design.dsps() == 0, "a project is written only for a design that is all on the AI Engines");
  for (const Layer& layer : model.layers)
    require(layer.quantization.is_signed, "{} is unsigned, and a project carries only int8", layer.name);
  const Project project(model, design);
  std::vector<Tensor> inputs;
  for (size_t i = 0; vectors != nullptr && i < vectors->case_count(); ++i) {
    if (!vectors->group_of(i).only_layer) inputs.push_back(vectors->read_tensor({i}, 0));
  }
  inputs = whole_batches(model, std::move(inputs), design.batch());
  const fs::path expected = folder / "expected.h5";
  if (vectors != nullptr) require_distinct({&expected, 1}, {&vectors->path(), 1});
  require_own_folder(folder, "design.json",
                     {"design.json", "design.mk", "expected.h5", "graph.cpp", "kernels.cpp", "kernels.h", "weights.h",
                      "data", "Makefile"});
  Json description = render_design(design, options.strategy).json;
  description["goldvec_deploy"] = 1;
  // Only a finished project has this, and so builds.
  fs::remove(folder / "design.mk");
  write_file(folder / "design.json", to_string(description));
  Rendering result{
      fmt::format("{0}: {1} on {2}, with {3}.\nIn that folder, `make host`, `make x86sim` or `make aiesim` runs it and "
                  "then:\n  goldvec compare expected.h5 SIMULATOR_output/output.txt --layer {4}\n",
                  folder.string(), counted(model.size() - 1, "layer"), counted(design.tiles(), "tile"),
                  counted(std::ssize(inputs), "input"), model.layers.back().name),
      {{"tiles", design.tiles()}, {"inputs", inputs.size()}, {"random_weights", model.has_random_weights()}}};
  write_sources("vek280", folder, result);
  project.write(folder, inputs.size() / design.batch());
  write_plio_inputs(folder, project.first(), inputs);
  generate(model, samples_of(inputs), {}, expected);
  write_file(folder / "design.mk",
             fmt::format("OUTPUT_STREAMS = {}\nSTREAM_WIDTH = {}\nOUTPUT_WIDTH = {}\n", project.last().tiling.rows,
                         project.last().slice.outputs, model.layers.back().shape.channels));
  return result;
}

}  // namespace goldvec
