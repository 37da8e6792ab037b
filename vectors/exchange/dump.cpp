#include "goldvec/vectors/exchange/dump.hpp"

#include <nlohmann/json.hpp>

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/export.hpp"

namespace goldvec {
namespace {

/// Test benches often print each byte as a sign-extended word. Returns false unless every word is one.
bool narrow_extended_words(Values& dump, ByteOrder order) {
  std::vector<int32_t> narrow;
  const auto word = static_cast<ptrdiff_t>(dump.per_word);
  for (auto first = dump.values.begin(); first != dump.values.end(); first += word) {
    const int32_t low = order == ByteOrder::little ? first[0] : first[word - 1];
    const auto rest = order == ByteOrder::little ? first + 1 : first;
    const auto all = [&](int32_t fill) { return std::count(rest, rest + word - 1, fill) == word - 1; };
    if (!all(0) && !(low >= 128 && all(255)) && low != Values::kUnknown) return false;
    narrow.push_back(low);
  }
  dump = {narrow, 1, true};
  return true;
}

/// Some AI Engine designs carry four bytes in each int32 of a PLIO.
void unpack_int32(Values& dump) {
  std::vector<int32_t> bytes;
  for (const int32_t word : dump.values) {
    for (int i = 0; i < 4; ++i) bytes.push_back((word >> (8 * i)) & 0xFF);
  }
  dump = {bytes, 4, true};
}

/// The layer whose name, or number, `file` has.
std::optional<int> layer_named(const Model& model, const fs::path& file) {
  if (lower(file.stem().string()) == model.input().name) return 0;
  return model.layer_index(file.stem().string());
}

}  // namespace

Values read_dump(const fs::path& path, const DumpOptions& options, std::optional<size_t> expected) {
  const std::string contents = read_file(path);
  return located(path.string(), [&] {
    const Format* format = options.format != nullptr ? options.format : format_of(path);
    require(format != nullptr, "its extension does not say what it holds; give --format {}",
            fmt::join(row_names(kFormats), "|"));
    const Bus bus{options.bus_bits, options.byte_order.value_or(ByteOrder::little)};
    validate(*format, bus);
    Values dump = contents.empty() ? Values{} : format->read(contents, bus);
    const size_t count = dump.values.size();
    if (!expected || count == round_up(*expected, dump.per_word)) return dump;
    const auto is_wide = [](int32_t value) { return value != Values::kUnknown && (value < -128 || value > 255); };
    if (dump.raw_bytes && count == *expected * dump.per_word) narrow_extended_words(dump, bus.order);
    if (count == ceil_div<size_t>(*expected, 4) && std::any_of(dump.values.begin(), dump.values.end(), is_wide))
      unpack_int32(dump);
    return dump;
  });
}

Dump::Dump(const VectorFile& vectors, const fs::path& path, const DumpOptions& options)
    : vectors_(vectors), options_(options) {
  vectors.require_cases();
  require(fs::exists(path), "{}: no such file or folder", path.string());
  if (!options.layer.empty()) layer_ = vectors.model().find_layer(options.layer);
  if (!options.case_name.empty()) case_ = vectors.find_case(options.case_name);
  const fs::path whole = fs::canonical(path);
  read_manifest(whole);
  if (!options_.layout) options_.layout = Layout{};
  if (fs::is_directory(whole)) {
    located(path.string(), [&] { find_in_folder(whole); });
  } else {
    use_single_file(whole);
  }
}

Dump::Dump(const VectorFile& vectors, const std::map<std::string, Values>& outputs, const DumpOptions& options)
    : vectors_(vectors), options_(options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  if (!options.layer.empty()) layer_ = model.find_layer(options.layer);
  case_ = options.case_name.empty() ? sole_case() : vectors.find_case(options.case_name);
  if (!options_.layout) options_.layout = Layout{Layout::Kind::hwc};
  require(!outputs.empty(), "there is no output to compare");
  for (const auto& [name, values] : outputs) held_[name == model.input().name ? 0 : model.find_layer(name)] = values;
}

void Dump::read_manifest(const fs::path& path) {
  // Only a manifest whose export has a file or folder at this very place describes it.
  const bool is_file = !fs::is_directory(path);
  const fs::path case_folder = is_file ? path.parent_path() : path;
  const fs::path root = !is_file && fs::exists(path / kManifestName) ? path : case_folder.parent_path();
  if (!fs::exists(root / kManifestName) || (root != path && !case_named(case_folder))) return;
  const auto manifest = nlohmann::json::parse(read_file(root / kManifestName), nullptr, false);
  if (!manifest.contains("goldvec_export")) return;
  try {
    if (!options_.layout) options_.layout = Layout::parse(manifest.at("layout").get<std::string>());
    exported_ = find_row(kFormats, manifest.at("format").get<std::string>());
    exported_bus_ = {manifest.contains("bus_bits") ? std::optional(manifest["bus_bits"].get<int>()) : std::nullopt,
                     parse_name<ByteOrder>(manifest.at("byte_order").get<std::string>())};
    if (manifest.at("model_digest") != vectors_.model_digest())
      notes_.emplace_back("The dump's manifest comes from another model than these vectors.");
  } catch (const std::exception& error) {
    reject("{}: {}", (root / kManifestName).string(), error.what());
  }
}

std::optional<size_t> Dump::case_named(const fs::path& folder) const {
  return vectors_.case_index(folder.filename().string());
}

size_t Dump::sole_case() const {
  const std::vector<CaseInfo>& cases = vectors_.cases();
  const auto is_whole = [](const CaseInfo& info) { return !info.only_layer; };
  if (cases.size() == 1) return 0;
  require(std::count_if(cases.begin(), cases.end(), is_whole) == 1,
          "the vectors hold {} cases; say with --case which one this is", cases.size());
  return std::find_if(cases.begin(), cases.end(), is_whole) - cases.begin();
}

void Dump::find_in_folder(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::optional<size_t> index = case_named(entry.path());
    if (index && entry.is_directory()) add_case_folder(entry.path(), *index);
  }
  if (!files_.empty()) return;
  add_case_folder(folder, 0);
  require(!files_.empty(), "no file here is named after a layer, as in {}/{}.npy", vectors_.cases()[0].name,
          vectors_.model().layers[1].name);
  files_.clear();
  if (!case_) case_ = case_named(folder) ? case_named(folder) : sole_case();
  add_case_folder(folder, *case_);
}

void Dump::add_case_folder(const fs::path& folder, size_t case_index) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::optional<int> layer = layer_named(vectors_.model(), entry.path());
    if (!layer || entry.is_directory()) continue;
    const auto [known, added] = files_.try_emplace({case_index, *layer}, entry.path());
    const auto is_chosen = [&](const fs::path& file) {
      return options_.format != nullptr && format_of(file) == options_.format;
    };
    require(added || is_chosen(known->second) != is_chosen(entry.path()),
            "both {} and {} could be the dump; remove one, or give --format", known->second.filename().string(),
            entry.path().filename().string());
    if (is_chosen(entry.path())) known->second = entry.path();
  }
}

void Dump::use_single_file(const fs::path& file) {
  const Model& model = vectors_.model();
  if (!layer_) layer_ = layer_named(model, file);
  if (!layer_) {
    layer_ = model.size() - 1;
    if (model.size() > 2)
      notes_.push_back(
          fmt::format("The dump is taken to be the last layer, {}; --layer names another.", model.layers.back().name));
  }
  if (!case_) case_ = case_named(file.parent_path());
  const size_t slots = Slots(layout(), model.layers[*layer_].shape).count();
  Values all = read_file_of(file, slots);
  std::vector<size_t> due;
  for (size_t i = 0; i < vectors_.cases().size(); ++i) {
    if (case_.value_or(i) == i && vectors_.cases()[i].checks(*layer_)) due.push_back(i);
  }
  require(!due.empty(), "no such case checks {}", model.layers[*layer_].name);
  const size_t frame = round_up(slots, all.per_word);
  if (due.size() == 1 || all.values.size() == frame) {
    case_ = due.size() == 1 ? due[0] : sole_case();
    frames_[*case_] = std::move(all);
    return;
  }
  // The last frame takes any excess, so that it shows as too long.
  for (size_t i = 0; i < due.size(); ++i) {
    const auto at = [&](size_t index) {
      return all.values.begin() + static_cast<ptrdiff_t>(std::min(index, all.values.size()));
    };
    frames_[due[i]] = {
        {at(i * frame), at(i + 1 == due.size() ? SIZE_MAX : (i + 1) * frame)}, all.per_word, all.raw_bytes};
  }
}

Values Dump::read_file_of(const fs::path& file, size_t slots) const {
  DumpOptions options = options_;
  if (exported_ != nullptr && (options.format != nullptr ? options.format : format_of(file)) == exported_) {
    if (!options.bus_bits) options.bus_bits = exported_bus_.bits;
    if (!options.byte_order) options.byte_order = exported_bus_.order;
  }
  return read_dump(file, options, slots);
}

bool Dump::is_due(size_t case_index, int layer) const {
  if (held_.empty() ? layer == 0 && layer_ != 0 && !files_.contains({case_index, 0}) : !held_.contains(layer))
    return false;
  return case_.value_or(case_index) == case_index && layer_.value_or(layer) == layer &&
         vectors_.cases()[case_index].checks(layer);
}

std::optional<Values> Dump::read(size_t case_index, int layer) const {
  if (held_.contains(layer)) return held_.at(layer);
  if (frames_.contains(case_index) && layer == layer_) return frames_.at(case_index);
  const auto file = files_.find({case_index, layer});
  if (file == files_.end()) return std::nullopt;
  return read_file_of(file->second, Slots(layout(), vectors_.model().layers[layer].shape).count());
}

}  // namespace goldvec
