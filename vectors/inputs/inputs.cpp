#include "goldvec/vectors/inputs/inputs.hpp"

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"

namespace goldvec {
namespace {

constexpr auto kArrayExtensions = name_list("npy", "npz", "h5", "hdf5", "bin", "raw", "csv", "tsv", "dat", "txt");

/// Raw bytes have no type, so their size must leave one meaning, or the user must give it.
InputAs meaning_of_raw(size_t bytes, const InputSpec& spec) {
  if (spec.stated) return spec.meaning_of(StoredAs::other, true);
  const bool could_be_floats = bytes % (sizeof(float) * spec.shape.size()) == 0;
  const bool could_be_pixels = spec.shape.is_picture() && !spec.pixels_are_integers;
  require(spec.bytes && !could_be_floats && !could_be_pixels,
          "a raw file does not say what it holds; give --input-as real for float32, or pixels or integers for bytes");
  return InputAs::integers;
}

StoredArray parse_raw(std::string_view contents, const InputSpec& spec) {
  const InputAs meaning = meaning_of_raw(contents.size(), spec);
  const size_t input_bytes = spec.shape.size() * (meaning == InputAs::real ? sizeof(float) : 1);
  require(contents.size() % input_bytes == 0, "it has {} bytes, but one input as {} has {}", contents.size(),
          name_of(meaning), input_bytes);
  const size_t count = contents.size() / input_bytes;
  StoredArray array{{count, spec.shape.size()}, std::vector<float>(count * spec.shape.size())};
  if (meaning == InputAs::real) {
    std::copy(contents.begin(), contents.end(), reinterpret_cast<char*>(array.values.data()));
    // The halves of doubles, for one, are often enormous as floats.
    const auto is_enormous = [](float value) { return std::abs(value) > 1e15F; };
    require(32 * std::count_if(array.values.begin(), array.values.end(), is_enormous) <= std::ssize(array.values),
            "its bytes do not look like float32; save any other type as .npy");
    return array;
  }
  const ByteType type{meaning == InputAs::integers && spec.bytes->is_signed};
  array.type = type.is_signed ? "i1" : "u1";
  std::transform(contents.begin(), contents.end(), array.values.begin(),
                 [&](char byte) { return type.value(static_cast<int8_t>(byte)); });
  return array;
}

StoredArray read_stored(const fs::path& path, const std::string& member, const InputSpec& spec,
                        std::vector<std::string>& notes) {
  const std::string kind = extension_of(path);
  const auto fits = [&](std::span<const size_t> sides) { return InputArray::fits(sides, spec); };
  if (kind == "h5" || kind == "hdf5") return read_hdf5_array(path, member, fits);
  if (kind == "npz") return read_npz_array(path, member, fits);
  const std::string contents = read_file(path);
  return located(path.string(), [&] {
    if (kind == "npy") return read_npy<float>(contents);
    return kind == "bin" || kind == "raw" ? parse_raw(contents, spec) : parse_number_rows(contents, notes);
  });
}

std::shared_ptr<const InputArray> read_array(const fs::path& path, const std::string& member, const InputSpec& spec,
                                             std::vector<std::string>& notes) {
  std::vector<std::string> own_notes;
  const auto stored = std::make_shared<const StoredArray>(read_stored(path, member, spec, own_notes));
  for (const std::string& note : own_notes) notes.push_back(fmt::format("{}: {}", path.string(), note));
  require(!stored->values.empty(), "{}: it holds no input", path.string());
  const StoredAs type = stored->type == "i1"   ? StoredAs::int8
                        : stored->type == "u1" ? StoredAs::uint8
                                               : StoredAs::other;
  return located(path.string(), [&] {
    return std::make_shared<const InputArray>(InputArray::Numbers{stored->dimensions, type, stored->values, {}, stored},
                                              spec);
  });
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

}  // namespace

Samples read_inputs(std::span<const fs::path> paths, const InputSpec& spec) {
  Samples samples;
  // Null for a picture.
  std::vector<std::shared_ptr<const InputArray>> arrays;
  const auto add_file = [&](const fs::path& file, const std::string& member) {
    InputGuard::note_input(file);
    const bool is_array = std::count(kArrayExtensions.begin(), kArrayExtensions.end(), extension_of(file)) > 0;
    const auto array = is_array ? read_array(file, member, spec, samples.notes) : nullptr;
    const size_t count = array ? array->size() : 1;
    for (size_t row = 0; row < count; ++row) samples.rows.push_back(count > 1 ? std::optional(row) : std::nullopt);
    samples.sources.insert(samples.sources.end(), count, file);
    arrays.insert(arrays.end(), count, array);
  };
  samples.files = files_read_by([&] {
    for (const fs::path& path : paths) {
      const auto [place, member] = split_dataset(path);
      for (const fs::path& file : files_at(place)) add_file(file, member);
    }
  });
  samples.description =
      counted(std::ssize(arrays),
              std::count(arrays.begin(), arrays.end(), nullptr) == std::ssize(arrays) ? "picture" : "input");
  samples.load = [arrays = std::move(arrays), files = samples.sources, rows = samples.rows](size_t i) {
    return arrays[i] ? arrays[i]->load(rows[i].value_or(0)) : Sample{read_image(files[i])};
  };
  return samples;
}

}  // namespace goldvec
