#include "goldvec/golden/detect/dumped_heads.hpp"

#include "goldvec/golden/check/part_reader.hpp"
#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/rtl/process.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"

namespace goldvec {
namespace {

/// Fills the tensors of one layer. Returns how many of its values are not the golden ones.
int64_t read_part(const VectorFile& vectors, const Dump& dump, const Dump::Part& part,
                  std::vector<Activations>& tensors) {
  PartReader reader(vectors, dump, part);
  int64_t different = 0;
  for (const CaseRange range : part.cases.ranges()) {
    for (size_t index = range.first; index < range.end(); ++index) {
      const Case golden = vectors.read_case(index, part.layer);
      if (reader.turn_to({index}, golden) == 0 || reader.holds_sums()) return different;
      const Tensor& expected = golden.tensors[part.layer];
      Observed observed = reader.read().observe(reader.place_of(index), expected);
      if (observed.defect) reject("{}: {}", dump.name_of(part), observed.defect->message);
      for (size_t i = 0; i < expected.size(); ++i) different += observed.tensor[i] != expected[i] ? 1 : 0;
      tensors[index][part.layer] = std::move(observed.tensor);
    }
  }
  return different;
}

}  // namespace

DumpedHeads read_dumped_heads(const Model& model, std::span<const fs::path> pictures, const fs::path& path,
                              DumpOptions options) {
  // The golden values settle what a dump leaves open, such as its radix and its signs.
  const rtl::ScratchFolder scratch;
  const fs::path golden = scratch.path() / "vectors.h5";
  generate(model, read_inputs(pictures, input_specs(model)), {}, golden);
  const VectorFile vectors(golden);
  const std::vector<int> layers = model.head_layers();
  if (layers.size() == 1 && options.layer.empty()) options.layer = model.layers[layers[0]].name;
  options.may_be_export = true;
  const Dump dump(vectors, path, options);
  DumpedHeads heads{std::vector(pictures.size(), Activations(model.size()))};
  for (const Dump::Part& part : dump.parts()) {
    if (std::ranges::count(layers, part.layer) == 0) continue;
    const int64_t different = read_part(vectors, dump, part, heads.tensors);
    if (different > 0)
      heads.notes.push_back(fmt::format("{} differs from the model's own output in {}; `goldvec compare` says why.",
                                        dump.name_of(part), counted(different, "value")));
  }
  std::vector<std::string> names;
  for (const int layer : layers) names.push_back(model.layers[layer].name);
  for (size_t picture = 0; picture < pictures.size(); ++picture) {
    for (const int layer : layers) {
      require(!heads.tensors[picture][layer].empty(),
              "{}: it lacks {} for {}; give a folder with a file for each of {}", path.string(),
              model.layers[layer].name, vectors.case_name(picture), fmt::join(names, ", "));
    }
  }
  return heads;
}

}  // namespace goldvec
