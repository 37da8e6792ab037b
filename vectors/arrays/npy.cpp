#include "goldvec/vectors/arrays/npy.hpp"

#include <fmt/ranges.h>
#include <cstring>

#include "goldvec/sim/support/text.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The text between `open` and `close` that follows `key` in the header.
std::string_view header_field(std::string_view header, std::string_view key, std::string_view open,
                              std::string_view close) {
  const size_t first = header.find_first_of(open, header.find(':', header.find(key)));
  const size_t last = first == std::string_view::npos ? first : header.find_first_of(close, first + 1);
  require(last != std::string_view::npos, "the npy header has no '{}'", key);
  return trim(header.substr(first + 1, last - first - 1));
}

void require_size(const NpyHeader& header, uint64_t file_bytes) {
  double bytes = header.type.bytes;
  for (const size_t side : header.sides) bytes *= static_cast<double>(side);
  const uint64_t held = file_bytes - header.data_offset;
  require(bytes == static_cast<double>(held), "the npy header promises {} bytes, but {} follow", bytes, held);
}

std::string in_c_order(std::string_view fortran, const NpyHeader& header) {
  const size_t element = header.type.bytes;
  std::string result(fortran.size(), '\0');
  for (size_t i = 0; i < fortran.size() / element; ++i) {
    size_t rest = i;
    size_t index = 0;
    for (const size_t side : header.sides) {
      index = index * side + rest % side;
      rest /= side;
    }
    std::copy_n(&fortran[i * element], element, &result[index * element]);
  }
  return result;
}

}  // namespace

NpyHeader read_npy_header(std::string_view contents) {
  require(contents.starts_with(kNpyMagic) && contents.size() >= 12, "not an npy file");
  const size_t length_bytes = contents[6] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &contents[8], length_bytes);
  const std::string_view text = contents.substr(8 + length_bytes, length);
  const std::string_view type = header_field(text, "descr", "'\"", "'\"");
  NpyHeader header{{},
                   located("the npy element type", [&] { return NumberType::parse(type); }),
                   header_field(text, "fortran_order", ":", ",}") == "True",
                   8 + length_bytes + text.size()};
  for (const std::string_view side : split(header_field(text, "shape", "(", ")"), ", L"))
    header.sides.push_back(parse_number<size_t>(side));
  return header;
}

std::string npy_header(Storage storage, const NumberArray::Sides& sides) {
  constexpr size_t kPreamble = 10;
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},), }}", storage.bytes == 1 ? '|' : '<',
                  storage.is_signed ? 'i' : 'u', storage.bytes, fmt::join(sides, ", "));
  header.resize(round_up<size_t>(kPreamble + header.size() + 1, 64) - kPreamble, ' ');
  header.back() = '\n';
  std::string start(kNpyMagic);
  start += {'\1', '\0', static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return start + header;
}

NumberArray parse_npy(std::string_view contents) {
  const NpyHeader header = read_npy_header(contents);
  require_size(header, contents.size());
  const std::string_view data = contents.substr(header.data_offset);
  return NumberArray::owning(header.sides, header.type,
                             header.is_fortran_order ? in_c_order(data, header) : std::string(data));
}

NumberArray open_npy(const fs::path& path) {
  constexpr size_t kStartBytes = 1 << 16;
  const uint64_t size = size_of_file(path);
  std::string spare;
  const auto start = static_cast<size_t>(std::min<uint64_t>(size, kStartBytes));
  const NumberArray file = NumberArray::in_file({start}, NumberType::of({1}), path, 0);
  const std::optional<NpyHeader> header = located(path.string(), [&]() -> std::optional<NpyHeader> {
    if (size <= kSmallFileBytes) return std::nullopt;
    const NpyHeader found = read_npy_header(file.bytes(0, start, spare));
    require_size(found, size);
    return found;
  });
  if (header && !header->is_fortran_order)
    return NumberArray::in_file(header->sides, header->type, path, header->data_offset);
  const std::string contents = read_file(path);
  return located(path.string(), [&] { return parse_npy(contents); });
}

}  // namespace goldvec
