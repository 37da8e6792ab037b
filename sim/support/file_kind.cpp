#include "goldvec/sim/support/file_kind.hpp"

#include <fstream>

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/names.hpp"

namespace goldvec {
namespace {

struct KindWords {
  std::string_view description;
  std::string_view extensions;
};

/// In the order of FileKind.
constexpr auto kKindWords = std::to_array<KindWords>({{"a model or vector file", "h5 hdf5"},
                                                      {"a picture", "jpg jpeg png"},
                                                      {"an ONNX file", "onnx"},
                                                      {"a list of detections", "json"},
                                                      {"a JUnit report", "xml"},
                                                      {"an HTML page", "html htm"},
                                                      {"an SVG chart", "svg"},
                                                      {"a waveform", "fst"}});

std::string first_bytes(const fs::path& path) {
  std::string bytes(1024, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

std::string_view as_text(std::string_view bytes) {
  return trim(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::optional<FileKind> kind_of_bytes(std::string_view bytes) {
  if (bytes.starts_with("\x89HDF")) return FileKind::hdf5;
  if (bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG")) return FileKind::picture;
  const std::string text = lower(as_text(bytes));
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
  if (text.starts_with('\x08') && has("goldvec")) return FileKind::onnx;
  if (text.starts_with('[') && (has("\"score\"") || trim(std::string_view(text).substr(1)) == "]"))
    return FileKind::detections;
  if (!text.starts_with('<')) return std::nullopt;
  if (has("<testsuite")) return FileKind::junit;
  if (has("<html")) return FileKind::html;
  if (has("<svg")) return FileKind::svg;
  return std::nullopt;
}

/// A file whose contents tell nothing, such as a damaged one, is taken for what its name says.
bool is_of_kind(const fs::path& path, FileKind kind) {
  const std::string bytes = first_bytes(path);
  if (const std::optional<FileKind> known = kind_of_bytes(bytes)) return known == kind;
  // Labels, for one, are JSON or XML too.
  if (as_text(bytes).find_first_of("{[<") == 0) return false;
  const std::vector<std::string_view> extensions = split(kKindWords.at(static_cast<size_t>(kind)).extensions, " ");
  return std::count(extensions.begin(), extensions.end(), extension_of(path)) > 0;
}

}  // namespace

std::optional<FileKind> kind_of_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) ? kind_of_bytes(first_bytes(path)) : std::nullopt;
}

void require_replaceable(const fs::path& output, FileKind kind) {
  if (!fs::is_regular_file(output)) return;
  InputGuard::require_replaceable(fs::canonical(output));
  require(fs::is_empty(output) || is_of_kind(output, kind),
          "{}: this is not {}, and would be overwritten; name another output, or delete it", output.string(),
          kKindWords.at(static_cast<size_t>(kind)).description);
}

}  // namespace goldvec
