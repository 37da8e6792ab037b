#include "goldvec/vectors/manifest/export.hpp"

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"
#include "goldvec/vectors/manifest/describe.hpp"

namespace goldvec {
namespace {

/// Bytes that C does not allow are spelt in hexadecimal.
std::string spelling_of(const fs::path& path) {
  std::string identifier = "goldvec_";
  for (const char c : path.generic_string()) {
    const bool plain = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
    identifier += plain ? std::string(1, c) : c == '/' ? "_" : fmt::format("x{:02x}", static_cast<uint8_t>(c));
  }
  return identifier;
}

/// The C names of an export's arrays. Paths such as a-b/x and ax2db/x, or a/inputs/x and a_inputs/x, are spelt alike.
class Identifiers {
 public:
  Identifiers() = default;
  /// Looks at every path that any export of the vectors could have, so that exports of single cases agree.
  explicit Identifiers(const VectorFile& vectors) {
    std::set<std::string> seen;
    for (const CaseInfo& info : vectors.groups()) {
      for (const Layer& layer : vectors.model().layers) {
        for (const std::string_view subfolder : {std::string_view(), kInputsFolder, kSumsFolder}) {
          const std::string spelling = spelling_of(fs::path(info.name) / subfolder / layer.name);
          if (!seen.insert(spelling).second || spelling.starts_with("goldvec_parameters_")) shared_.insert(spelling);
        }
      }
    }
  }

  std::string of(const fs::path& path) const {
    const std::string spelling = spelling_of(path);
    const std::string text = path.generic_string();
    return shared_.contains(spelling) ? fmt::format("{}_{}", spelling, goldvec::digest(text.data(), text.size()))
                                      : spelling;
  }

 private:
  std::set<std::string> shared_;
};

/// One array on its way to a file.
class ArrayFile {
 public:
  /// `entry` begins what the manifest will say of it.
  ArrayFile(ExportFolder& folder, const ExportOptions& options, Manifest entry, const ArrayHeading& heading,
            const NumberFormat& format)
      : format_(*options.format),
        word_(format_.word_shape(options.bus, format)),
        file_(folder, entry["path"].get<std::string>()),
        entry_(std::move(entry)),
        left_(heading.size) {
    entry_.update({{"type", heading.storage.name()},
                   {"bits", format.bits},
                   {"shape", heading.dimensions},
                   {"elements", heading.size}});
    if (&format_ == &formats::c) entry_["identifier"] = heading.identifier;
    file_.append(format_.heading(heading));
  }

  /// The slots that `count` values take, once their last word is filled.
  size_t whole_words(size_t count) const { return round_up(count, word_.lanes()); }

  /// `padded` holds `count` of the array's values, in whole words.
  void append(const IntegerArray& padded, size_t count) {
    left_ -= count;
    words_ += padded.size() / word_.lanes();
    file_.append(format_.write(padded, word_, left_ == 0));
  }

  /// Returns the manifest's entry.
  Manifest finish() {
    entry_["digest"] = file_.finish();
    if (format_.default_bus_bits > 0)
      entry_.update({{"word_bits", word_.bits}, {"lane_bits", word_.lane_bits}, {"words", words_}});
    return entry_;
  }

 private:
  const Format& format_;
  WordShape word_;
  ExportFolder::File file_;
  Manifest entry_;
  size_t left_;
  size_t words_ = 0;
};

/// Each function returns the manifest's entries for the files that it wrote.
class Exporter {
 public:
  Exporter(const VectorFile& vectors, const ExportOptions& options, ExportFolder& folder)
      : vectors_(vectors),
        options_(options),
        folder_(folder),
        identifiers_(options.format == &formats::c ? Identifiers(vectors) : Identifiers()) {}

  std::vector<Manifest> parameters(const Layer& layer) const {
    std::vector<Manifest> files;
    for (ParameterList& list : parameter_lists(layer)) {
      std::vector<size_t> dimensions(list.sides.begin(), list.sides.end());
      if (dimensions.empty()) dimensions = {list.values.size()};
      if (list.role == "weights") {
        const WeightSlots slots(options_.layout, weights_of(layer).sides);
        list.values = slots.arrange(list.values);
        dimensions = slots.dimensions();
      }
      const size_t count = list.values.size();
      const auto file =
          open(fs::path("parameters") / layer.name / list.role, list.role, layer, list.format, dimensions);
      file->append(padded_to(std::move(list.values), file->whole_words(count)), count);
      files.push_back(file->finish());
    }
    return files;
  }

  /// One layer's tensors, in one case or in a whole stack. `only_layer` is the one that the export is for, if any.
  std::vector<Manifest> tensors(CaseRange range, int index, std::optional<int> only_layer) const {
    const Model& model = vectors_.model();
    const std::vector<int>& sources = model.layers[only_layer.value_or(index)].inputs;
    const bool is_stimulus = only_layer ? std::count(sources.begin(), sources.end(), index) > 0 : model.is_input(index);
    if (!is_stimulus && only_layer.value_or(index) != index) return {};
    const Layer& layer = model.layers[index];
    std::vector<Manifest> files{write_tensors(range, layer, is_stimulus ? Role::input : Role::expected,
                                              layer.quantization,
                                              [&](CaseRange block) { return vectors_.read_tensor(block, index); })};
    if (!is_stimulus && vectors_.has_sums(range.first, index)) {
      files.push_back(write_tensors(range, layer, Role::accumulators, NumberFormat::of(layer.sum_storage()),
                                    [&](CaseRange block) { return vectors_.read_sums(block, index); }));
    }
    return files;
  }

 private:
  enum class Role { input, expected, accumulators };

  static IntegerArray padded_to(IntegerArray values, size_t count) {
    if (count == values.size()) return values;
    IntegerArray longer(count, values.storage());
    longer.fill(0);
    std::copy_n(values.data(), values.bytes().size(), longer.data());
    return longer;
  }

  std::unique_ptr<ArrayFile> open(const fs::path& stem, std::string_view role, const Layer& layer,
                                  const NumberFormat& format, const std::vector<size_t>& dimensions) const {
    const std::string path = fmt::format("{}.{}", stem.generic_string(), split(options_.format->extensions, " ")[0]);
    const size_t size = std::accumulate(dimensions.begin(), dimensions.end(), size_t{1}, std::multiplies{});
    return std::make_unique<ArrayFile>(folder_, options_,
                                       Manifest{{"path", path}, {"role", role}, {"layer", layer.name}},
                                       ArrayHeading{identifiers_.of(stem), format.storage(), dimensions, size}, format);
  }

  Manifest write_tensors(CaseRange range, const Layer& layer, Role role, const NumberFormat& format,
                         const std::function<Tensor(CaseRange)>& read) const {
    const CaseGroup& group = vectors_.group_of(range.first);
    const bool is_stack = group.stack && range == group.cases;
    const std::string name = is_stack ? group.name : vectors_.case_name(range.first);
    const Slots slots(options_.layout, layer.shape, role == Role::input ? Side::input : Side::output);
    std::vector<size_t> dimensions = slots.dimensions();
    if (is_stack) dimensions.insert(dimensions.begin(), range.count);
    const auto place = static_cast<size_t>(role);
    const fs::path stem =
        fs::path(name) / std::array{kInputsFolder, std::string_view(), kSumsFolder}.at(place) / layer.name;
    const auto file = open(stem, name_list("input", "expected", "accumulators").at(place), layer, format, dimensions);
    for_each_block(vectors_, range, [&](CaseRange block) {
      file->append(slots.arrange(read(block), file->whole_words(slots.count())), block.count * slots.count());
      ProgressListener::poll();
    });
    Manifest entry = file->finish();
    entry.update({{"case", name}, {"tile", {slots.tile_pixels(), slots.tile_channels()}}});
    if (is_stack) entry["events"] = range.count;
    return entry;
  }

  const VectorFile& vectors_;
  const ExportOptions& options_;
  ExportFolder& folder_;
  Identifiers identifiers_;
};

}  // namespace

size_t export_vectors(const VectorFile& vectors, const ExportOptions& options, const fs::path& folder) {
  const Model& model = vectors.model();
  const Format& format = *options.format;
  validate(format, options.bus);
  const std::optional<int> only_layer =
      options.layer.empty() ? std::nullopt : std::optional(model.find_layer(options.layer));
  std::vector<CaseRange> ranges;
  for (const CaseGroup& group : vectors.groups()) ranges.push_back(group.cases);
  if (!options.case_name.empty()) ranges = {vectors.find_cases(options.case_name)};
  Manifest manifest{{"goldvec_export", 1},
                    {"model", model.name},
                    {"model_digest", vectors.model_digest()},
                    {"random_weights", model.has_random_weights()},
                    {"format", format.name},
                    {"layout", options.layout.name()},
                    {"byte_order", name_of(options.bus.order)},
                    {"lanes", name_of(options.bus.lanes.value_or(Lanes::padded))}};
  if (format.default_bus_bits > 0) manifest["bus_bits"] = options.bus.bits.value_or(format.default_bus_bits);
  manifest.update(describe_model(model));
  ExportFolder destination(folder);
  const Exporter exporter(vectors, options, destination);
  Manifest& files = manifest["files"] = Manifest::array();
  const auto for_each_layer = [&](const std::function<std::vector<Manifest>(int)>& write) {
    std::vector<std::vector<Manifest>> written(model.size());
    parallel_for(written.size(), [&](size_t i) { written[i] = write(static_cast<int>(i)); });
    for (const auto& entries : written) std::copy(entries.begin(), entries.end(), std::back_inserter(files));
  };
  for_each_layer([&](int i) {
    return only_layer.value_or(i) == i ? exporter.parameters(model.layers[i]) : std::vector<Manifest>{};
  });
  for (const CaseRange range : ranges) {
    const CaseGroup& group = vectors.group_of(range.first);
    if (only_layer && !group.checks(*only_layer)) continue;
    for_each_layer([&](int i) { return exporter.tensors(range, i, only_layer ? only_layer : group.only_layer); });
  }
  destination.finish(manifest.dump(1, ' ', false, Manifest::error_handler_t::replace) + "\n");
  return files.size() + 1;
}

}  // namespace goldvec
