#include "goldvec/vectors/exchange/dump.hpp"

#include <nlohmann/json.hpp>

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/vectors/arrays/npy.hpp"
#include "goldvec/vectors/exchange/export_folder.hpp"

namespace goldvec {
namespace {

/// The layer or the input that has this name or number.
std::optional<int> tensor_named(const Model& model, std::string_view name) {
  const std::optional<int> input = model.input_index(name);
  return input ? input : model.layer_index(name);
}

bool is_called(const fs::path& path, std::string_view name) { return lower(path.filename().string()) == name; }

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(folder)) entries.push_back(entry.path());
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace

DumpContents read_dump_file(const fs::path& path, const DumpOptions& options, bool wants_everything) {
  const std::string contents = read_file(path);
  return located(path.string(), [&] {
    const Format* format = options.format != nullptr ? options.format : format_of(path);
    require(format != nullptr, "its extension does not say what it holds; give --format {}",
            fmt::join(row_names(kFormats), "|"));
    if (contents.empty()) return DumpContents::of({});
    return format->read(contents, {options.format != nullptr, options.column, wants_everything});
  });
}

Dump::Dump(const VectorFile& vectors, const fs::path& path, const DumpOptions& options)
    : vectors_(vectors), options_(options) {
  vectors.require_cases();
  require(fs::exists(path), "{}: no such file or folder", path.string());
  if (!options.layer.empty()) layer_ = vectors.model().find_layer_or_input(options.layer);
  if (!options.case_name.empty()) case_ = vectors.find_cases(options.case_name);
  const fs::path whole = fs::canonical(path);
  read_manifest(whole);
  if (!options_.layout) options_.layout = Layout{};
  is_folder_ = fs::is_directory(whole);
  located(path.string(), [&] {
    if (is_folder_) {
      find_in_folder(path);
    } else {
      use_single_file(path);
    }
    if (!options.may_be_export) drop_exported_files();
  });
}

Dump::Dump(const VectorFile& vectors, std::map<std::string, Words> arrays, const DumpOptions& options)
    : vectors_(vectors), options_(options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  if (!options.layer.empty()) layer_ = model.find_layer_or_input(options.layer);
  if (!options.case_name.empty()) case_ = vectors.find_cases(options.case_name);
  if (!options_.layout) options_.layout = Layout{Layout::Kind::hwc};
  require(!arrays.empty(), "there is no output to compare");
  const std::string sums_prefix = fmt::format("{}/", kSumsFolder);
  while (!arrays.empty()) {
    auto array = arrays.extract(arrays.begin());
    const std::string& name = array.key();
    const bool is_of_sums = name.starts_with(sums_prefix);
    if (name.empty() && !layer_) use_last_layer();
    const int layer =
        name.empty() ? *layer_ : model.find_layer_or_input(name.substr(is_of_sums ? sums_prefix.size() : 0));
    require(!is_of_sums || model.layers[layer].op->accumulates(), "{} has no sums", model.layers[layer].name);
    Part part{layer, cases_for(layer, case_), is_of_sums, name,
              std::make_shared<DumpContents>(DumpContents::of(std::move(array.mapped())))};
    // A directed case holds its layer's inputs too, but does not check them.
    if (part.cases.empty()) {
      unused_.push_back(name);
      continue;
    }
    add_file(std::move(part));
  }
  require(!layer_ || given_layers_.contains(*layer_), "no array is of {}", model.layers[layer_.value_or(0)].name);
}

void Dump::read_manifest(const fs::path& path) {
  // Only a manifest whose export has a file or folder at this very place describes it.
  fs::path case_folder = fs::is_directory(path) ? path : path.parent_path();
  if (!case_named(case_folder) && (is_called(case_folder, kSumsFolder) || is_called(case_folder, kInputsFolder)))
    case_folder = case_folder.parent_path();
  const fs::path root = fs::exists(path / kManifestName) ? path : case_folder.parent_path();
  if (!fs::exists(root / kManifestName) || (root != path && !case_named(case_folder))) return;
  const auto manifest = nlohmann::json::parse(read_file(root / kManifestName), nullptr, false);
  if (!manifest.contains("goldvec_export")) return;
  manifest_ = root / kManifestName;
  try {
    if (!options_.layout) options_.layout = Layout::parse(manifest.at("layout").get<std::string>());
    exported_ = find_row(kFormats, manifest.at("format").get<std::string>());
    exported_bus_ = {manifest.contains("bus_bits") ? std::optional(manifest["bus_bits"].get<int>()) : std::nullopt,
                     parse_name<ByteOrder>(manifest.at("byte_order").get<std::string>())};
    exported_bus_.lanes = parse_name<Lanes>(manifest.value("lanes", "padded"));
    if (manifest.at("model_digest") != vectors_.model_digest())
      notes_.emplace_back("The dump's manifest comes from another model than these vectors.");
  } catch (const std::exception& error) {
    reject("{}: {}", manifest_.string(), error.what());
  }
}

std::optional<CaseRange> Dump::case_named(const fs::path& folder) const {
  return vectors_.cases_named(folder.filename().string());
}

CaseList Dump::cases_for(int layer, std::optional<CaseRange> only) const {
  CaseList cases;
  if (only) {
    if (vectors_.group_of(only->first).checks(layer)) cases.add(*only);
    return cases;
  }
  for (const CaseGroup& group : vectors_.groups()) {
    if (group.checks(layer)) cases.add(group.cases);
  }
  return cases;
}

void Dump::use_case_of_folder(const fs::path& folder) {
  if (case_) return;
  case_ = case_named(folder);
  if (!case_ && (is_called(folder, kSumsFolder) || is_called(folder, kInputsFolder)))
    case_ = case_named(folder.parent_path());
  if (!case_ || case_->count == vectors_.case_count()) return;
  notes_.push_back(fmt::format("The folder's name says that this is case {}, so the other {} are not compared.",
                               name_of(*case_),
                               counted(static_cast<int64_t>(vectors_.case_count() - case_->count), "case")));
}

std::string Dump::name_of(CaseRange cases) const {
  return cases.count > 1 ? vectors_.group_of(cases.first).name : vectors_.case_name(cases.first);
}

void Dump::use_last_layer() {
  const Model& model = vectors_.model();
  layer_ = model.size() - 1;
  if (model.size() > model.input_count() + 1)
    notes_.push_back(
        fmt::format("The dump is taken to be the last layer, {}; --layer names another.", model.layers.back().name));
}

void Dump::find_in_folder(const fs::path& folder) {
  for (const fs::path& entry : entries_of(folder)) {
    const std::optional<CaseRange> index = case_named(entry);
    if (index && fs::is_directory(entry)) {
      const bool is_wanted = !case_ || (case_->holds(index->first) && case_->count >= index->count);
      if (is_wanted) add_files(entry, index, false);
      if (!is_wanted && index->holds(case_->first)) unused_.push_back(entry.string());
    } else if (!is_called(entry, kManifestName)) {
      unused_.push_back(entry.string());
    }
  }
  if (parts_.empty()) {
    unused_.clear();
    const fs::path whole = fs::canonical(folder);
    use_case_of_folder(whole);
    add_files(folder, case_, is_called(whole, kSumsFolder));
  }
  require(!parts_.empty(), "no file here is named after a layer, as in {}/{}.npy",
          name_of(case_.value_or(vectors_.groups()[0].cases)),
          vectors_.model().layers[vectors_.model().input_count()].name);
}

void Dump::add_files(const fs::path& folder, std::optional<CaseRange> cases_given, bool are_sums) {
  const Model& model = vectors_.model();
  for (const fs::path& entry : entries_of(folder)) {
    const bool is_subfolder = fs::is_directory(entry);
    if (is_subfolder && !are_sums &&
        (is_called(entry, kSumsFolder) || (is_called(entry, kInputsFolder) && asks_for_input()))) {
      add_files(entry, cases_given, is_called(entry, kSumsFolder));
      continue;
    }
    const std::optional<int> layer = is_subfolder ? std::nullopt : tensor_named(model, entry.stem().string());
    const CaseList cases = layer ? cases_for(*layer, cases_given) : CaseList{};
    if (cases.empty() || (are_sums && !model.layers[*layer].op->accumulates())) {
      unused_.push_back(entry.string());
    } else if (*layer == layer_.value_or(*layer) || (*layer < *layer_ && !are_sums)) {
      add_file({*layer, cases, are_sums, entry});
    }
  }
}

void Dump::add_file(Part part) {
  given_layers_.insert(part.layer);
  const auto [known, is_new] = part_at_.try_emplace({part.cases.front(), part.layer, part.is_of_sums}, parts_.size());
  if (is_new) return parts_.push_back(std::move(part));
  Part& other = parts_[known->second];
  const auto is_chosen = [&](const Part& each) {
    return options_.format != nullptr && format_of(each.path) == options_.format;
  };
  require(is_chosen(other) != is_chosen(part), "both {} and {} could be the dump; remove one, or give --format",
          other.path.string(), part.path.string());
  if (is_chosen(part)) std::swap(other, part);
  unused_.push_back(part.path.string());
}

void Dump::use_single_file(const fs::path& file) {
  const Model& model = vectors_.model();
  const fs::path whole = fs::canonical(file);
  if (!layer_) layer_ = tensor_named(model, whole.stem().string());
  if (!layer_) use_last_layer();
  use_case_of_folder(whole.parent_path());
  const bool is_of_sums = is_called(whole.parent_path(), kSumsFolder) && model.layers[*layer_].op->accumulates();
  Part part{*layer_, cases_for(*layer_, case_), is_of_sums, file};
  require(!part.cases.empty(), "no such case checks {}", model.layers[*layer_].name);
  add_file(std::move(part));
}

/// The golden values would match themselves, whatever the device did.
void Dump::drop_exported_files() {
  std::vector<std::string> exported;
  const auto is_of_layer = [&](const Part& part) { return part.layer == layer_.value_or(part.layer); };
  const bool had_some = std::any_of(parts_.begin(), parts_.end(), is_of_layer);
  std::erase_if(parts_, [&](const Part& part) {
    const bool is_golden = is_as_exported(part.path, manifest_);
    if (is_golden) exported.push_back(part.path.string());
    return is_golden;
  });
  require(!had_some || std::any_of(parts_.begin(), parts_.end(), is_of_layer),
          "this is still just what `goldvec export` wrote, so it would match whatever the device does; have the bench "
          "write its dump somewhere else, and compare that");
  if (exported.empty()) return;
  notes_.push_back(
      fmt::format("{} of the files are still those that `goldvec export` wrote, so they are no part of the dump.",
                  exported.size()));
  unused_.insert(unused_.end(), exported.begin(), exported.end());
}

bool Dump::is_asked_for(int layer) const {
  const bool is_optional = !is_folder_ || (vectors_.model().is_input(layer) && layer_ != layer);
  return (!is_optional || given_layers_.contains(layer)) && layer_.value_or(layer) == layer;
}

CaseList Dump::due_cases(int layer) const { return is_asked_for(layer) ? cases_for(layer, case_) : CaseList{}; }

bool Dump::is_due(size_t case_index, int layer) const {
  return is_asked_for(layer) && (!case_ || case_->holds(case_index)) && vectors_.group_of(case_index).checks(layer);
}

std::optional<NumberArray> Dump::open_in_blocks(const Part& part) const {
  const size_t cases = part.cases.size();
  const Format* format = options_.format != nullptr ? options_.format : format_of(part.path);
  const CaseGroup& group = vectors_.group_of(part.cases.front());
  const bool has_blocks = group.stack && cases > group.stack->block;
  if (part.held || !has_blocks || (format != &formats::npy && format != &formats::bin)) return std::nullopt;
  const auto bytes = static_cast<size_t>(size_of_file(part.path));
  if (bytes == 0) return std::nullopt;
  NumberArray file = format == &formats::npy
                         ? open_npy(part.path)
                         : NumberArray::in_file({bytes}, NumberType::of(kPixelStorage), part.path, 0);
  // Cases that share words cannot be parted just anywhere.
  const size_t word_bytes = ceil_div(expectation(part).bus.bits.value_or(8), 8);
  const size_t case_bytes = file.size() / cases * file.type().bytes;
  const bool parts_cleanly =
      case_bytes % word_bytes == 0 || (part.cases.ranges().size() == 1 && group.stack->block % word_bytes == 0);
  return file.size() % cases == 0 && case_bytes > 0 && parts_cleanly ? std::optional(std::move(file)) : std::nullopt;
}

DumpContents Dump::read_block(const Part& part, const NumberArray& file, size_t first, size_t count) const {
  const size_t per_case = file.size() / part.cases.size();
  std::string spare;
  const std::string_view bytes =
      located(part.path.string(), [&] { return file.bytes(first * per_case, count * per_case, spare); });
  const Format* format = options_.format != nullptr ? options_.format : format_of(part.path);
  if (format == &formats::bin) return format->read(bytes, {});
  return DumpContents::of(Words::of(NumberArray::viewing({count * per_case}, file.type(), bytes.data())));
}

std::shared_ptr<const DumpContents> Dump::read(const Part& part) const {
  return part.held ? part.held : std::make_shared<DumpContents>(read_dump_file(part.path, options_));
}

Expectation Dump::expectation(const Part& part) const {
  const Model& model = vectors_.model();
  const Layer& layer = model.layers[part.layer];
  const bool is_in_exported_format =
      exported_ != nullptr && (options_.format != nullptr ? options_.format : format_of(part.path)) == exported_;
  Bus bus = is_in_exported_format ? exported_bus_ : Bus{};
  if (options_.bus_bits) bus.bits = options_.bus_bits;
  bus.order = options_.byte_order.value_or(bus.order);
  if (options_.lanes) bus.lanes = options_.lanes;
  if (bus.bits) validate_bus_bits(*bus.bits);
  std::vector<ReadAs> stated = options_.read_as;
  const bool states_bias = std::count(stated.begin(), stated.end(), ReadAs::biased_sums) > 0;
  // Where a folder has a place for sums, that place says which files hold them.
  const auto of_sums = part_at_.find({part.cases.front(), part.layer, true});
  if (of_sums != part_at_.end()) {
    std::erase_if(stated, [](ReadAs trait) { return are_alternatives(trait, ReadAs::sums); });
    stated.push_back(!part.is_of_sums ? ReadAs::outputs : states_bias ? ReadAs::biased_sums : ReadAs::sums);
  }
  if (!layer.op->accumulates() && is_folder_)
    std::erase_if(stated, [](ReadAs trait) { return are_alternatives(trait, ReadAs::sums); });
  const int sum_bits = layer.op->accumulates() ? layer.proven.sum_bits : 0;
  return {layer.shape, layer.quantization, *options_.layout, part.cases.size(), sum_bits, bus, stated};
}

std::string Dump::name_of(const Part& part) const {
  return part.held ? "the array of " + vectors_.model().layers[part.layer].name : part.path.string();
}

}  // namespace goldvec
