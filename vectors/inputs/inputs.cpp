#include "goldvec/vectors/inputs/inputs.hpp"

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"

namespace goldvec {
namespace {

constexpr auto kArrayExtensions = name_list("npy", "npz", "h5", "hdf5", "bin", "raw", "csv", "tsv", "dat", "txt");

/// Raw bytes have no type, so their size must leave one meaning, or the user must give it.
InputAs meaning_of_raw(uint64_t bytes, const InputSpec& spec) {
  if (spec.stated) return spec.meaning_of(std::nullopt, true);
  const bool could_be_floats = bytes % (sizeof(float) * spec.shape.size()) == 0;
  const bool could_be_pixels = spec.shape.is_picture() && !spec.pixels_are_integers;
  require(
      spec.format && !could_be_floats && !could_be_pixels,
      "a raw file does not say what it holds; give --input-as real for float32, pixels for bytes, or integers for {}",
      spec.own_storage.name());
  return InputAs::integers;
}

void require_likely_floats(const NumberArray& array) {
  std::vector<float> values(std::min<size_t>(array.size(), 1 << 20));
  array.read<float>(0, values);
  // The halves of doubles, for one, are often enormous as floats.
  const auto is_enormous = [](float value) { return std::abs(value) > 1e15F; };
  require(32 * std::count_if(values.begin(), values.end(), is_enormous) <= std::ssize(values),
          "its bytes do not look like float32; save any other type as .npy");
}

NumberArray open_raw(const fs::path& path, const InputSpec& spec) {
  const uint64_t bytes = size_of_file(path);
  return located(path.string(), [&] {
    const InputAs meaning = meaning_of_raw(bytes, spec);
    const Storage storage = meaning == InputAs::integers ? spec.own_storage : kPixelStorage;
    const NumberType type = meaning == InputAs::real ? NumberType{} : NumberType::of(storage);
    const size_t input_bytes = spec.shape.size() * type.bytes;
    require(bytes % input_bytes == 0, "it has {} bytes, but one input as {} has {}", bytes, name_of(meaning),
            input_bytes);
    NumberArray array =
        NumberArray::in_file({static_cast<size_t>(bytes / input_bytes), spec.shape.size()}, type, path, 0);
    if (meaning == InputAs::real) require_likely_floats(array);
    return array;
  });
}

bool is_archive(const fs::path& path) {
  const std::string kind = extension_of(path);
  return kind == "h5" || kind == "hdf5" || kind == "npz";
}

NumberArray read_stored(const fs::path& path, const ArrayChoice& choice, std::vector<std::string>& notes) {
  const std::string kind = extension_of(path);
  if (is_archive(path)) return kind == "npz" ? read_npz_array(path, choice) : read_hdf5_array(path, choice);
  if (kind == "npy") return open_npy(path);
  if (kind == "bin" || kind == "raw") return open_raw(path, choice.spec);
  const std::string contents = read_file(path);
  std::vector<std::string> own_notes;
  NumberArray rows = located(path.string(), [&] { return parse_number_rows(contents, own_notes); });
  for (const std::string& note : own_notes) notes.push_back(fmt::format("{}: {}", path.string(), note));
  return rows;
}

bool is_array_file(const fs::path& path) {
  return std::count(kArrayExtensions.begin(), kArrayExtensions.end(), extension_of(path)) > 0;
}

/// The events of one file, for one input.
SampleSet read_file_of_input(const fs::path& path, const ArrayChoice& choice, std::vector<std::string>& notes) {
  InputGuard::note_input(path);
  if (!is_array_file(path)) return {path, 1, [path](size_t, size_t) { return list_of(Sample{read_image(path)}); }};
  NumberArray stored = read_stored(path, choice, notes);
  require(stored.size() > 0, "{}: it holds no input", path.string());
  return sample_set_of(located(path.string(), [&] { return InputArray(std::move(stored), choice.spec); }), path);
}

/// Splits "FILE:/DATASET", unless a file has the whole name.
std::pair<fs::path, std::string> split_dataset(const fs::path& path) {
  const std::string text = path.string();
  const size_t colon = text.find(":/");
  if (colon == std::string::npos || fs::exists(path)) return {path, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

/// Beside pictures, files of numbers are labels. A text file is data only if it is named.
std::vector<fs::path> files_at(const fs::path& path) {
  const bool has_arrays = fs::is_directory(path) && list_folder(path, kImageExtensions).empty();
  const std::vector<fs::path> arrays =
      has_arrays ? list_folder(path, std::span(kArrayExtensions).first(kArrayExtensions.size() - 1))
                 : std::vector<fs::path>{};
  return arrays.empty() ? expand_folders({&path, 1}, kImageExtensions) : arrays;
}

/// For each input, its paths.
std::vector<std::vector<fs::path>> paths_by_input(std::span<const fs::path> paths, const InputSpecs& specs) {
  std::vector<std::vector<fs::path>> by_input(specs.size());
  std::vector<std::string_view> input_names;
  for (const InputSpec& spec : specs) input_names.push_back(spec.name);
  for (const fs::path& path : paths) {
    const std::string text = path.string();
    const size_t equals = fs::exists(path) ? std::string::npos : text.find('=');
    const auto is_named = [&](const InputSpec& spec) { return spec.is_named(text.substr(0, equals)); };
    const auto named = equals == std::string::npos ? specs.end() : std::find_if(specs.begin(), specs.end(), is_named);
    if (named != specs.end()) {
      by_input[named - specs.begin()].emplace_back(text.substr(equals + 1));
      continue;
    }
    require(
        specs.size() == 1 || is_archive(path),
        "{}: the network's inputs are {}; give INPUT=FILE for each, or an npz or HDF5 file with arrays of those names",
        printable(text), fmt::join(input_names, ", "));
    for (std::vector<fs::path>& own : by_input) own.push_back(path);
  }
  return by_input;
}

}  // namespace

Samples read_inputs(std::span<const fs::path> paths, const InputSpecs& specs) {
  Samples samples;
  const std::vector<std::vector<fs::path>> by_input = paths_by_input(paths, specs);
  std::vector<std::vector<SampleSet>> sets(specs.size());
  samples.files = files_read_by([&] {
    for (size_t input = 0; input < specs.size(); ++input) {
      for (const fs::path& path : by_input[input]) {
        const auto [place, member] = split_dataset(path);
        // A file that is given for one input alone need not name its array.
        const bool is_shared = specs.size() > 1 && std::count(paths.begin(), paths.end(), path) > 0;
        for (const fs::path& file : files_at(place))
          sets[input].push_back(read_file_of_input(file, {member, specs[input], !is_shared}, samples.notes));
      }
      require(sets[input].size() == sets[0].size(), "there are {} for {}, but {} for {}",
              counted(std::ssize(sets[0]), "file"), specs[0].name, sets[input].size(), specs[input].name);
    }
  });
  bool has_arrays = false;
  for (size_t i = 0; i < sets[0].size(); ++i) {
    std::vector<SampleSet> parts;
    for (std::vector<SampleSet>& own : sets) parts.push_back(std::move(own[i]));
    has_arrays = has_arrays || is_array_file(parts[0].source);
    samples.add(side_by_side(std::move(parts)));
  }
  samples.description = counted(static_cast<int64_t>(samples.size()), has_arrays ? "input" : "picture");
  return samples;
}

}  // namespace goldvec
