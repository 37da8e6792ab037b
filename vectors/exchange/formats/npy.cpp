// xtensor's npy reader needs the element type in advance and trusts the header, so the format is read here.

#include "goldvec/vectors/exchange/formats/npy.hpp"

#include <Eigen/Core>
#include <cstring>

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

std::string write_npy(const Array& array, const Bus&) {
  constexpr size_t kPreamble = 10;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                                   name_list("|i1", "|u1", "<i4").at(static_cast<size_t>(array.type)),
                                   fmt::join(array.dimensions, ", "));
  header.resize(round_up<size_t>(kPreamble + header.size() + 1, 64) - kPreamble, ' ');
  header.back() = '\n';
  std::string file(kNpyMagic);
  file += {'\1', '\0', static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
}

/// The text between `open` and `close` that follows `key` in the header.
std::string_view header_field(std::string_view header, std::string_view key, std::string_view open,
                              std::string_view close) {
  const size_t first = header.find_first_of(open, header.find(':', header.find(key)));
  const size_t last = first == std::string_view::npos ? first : header.find_first_of(close, first + 1);
  require(last != std::string_view::npos, "the npy header has no '{}'", key);
  return trim(header.substr(first + 1, last - first - 1));
}

struct Half {
  uint16_t bits;
  operator float() const { return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits)); }
};

template <class Stored, class T>
void convert(std::string_view data, bool swapped, std::span<T> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<char, sizeof(Stored)> bytes{};
    std::memcpy(bytes.data(), data.data() + i * bytes.size(), bytes.size());
    if (swapped) std::reverse(bytes.begin(), bytes.end());
    values[i] = static_cast<T>(std::bit_cast<Stored>(bytes));
  }
}

template <class T>
void to_c_order(NpyArray<T>& array) {
  const std::vector<T> fortran = array.values;
  for (size_t i = 0; i < fortran.size(); ++i) {
    size_t rest = i;
    size_t index = 0;
    for (const size_t size : array.dimensions) {
      index = index * size + rest % size;
      rest /= size;
    }
    array.values[index] = fortran[i];
  }
}

}  // namespace

NpyHeader read_npy_header(std::string_view contents) {
  require(contents.starts_with(kNpyMagic) && contents.size() >= 12, "not an npy file");
  const size_t length_bytes = contents[6] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &contents[8], length_bytes);
  const std::string_view text = contents.substr(8 + length_bytes, length);
  NpyHeader header{{},
                   header_field(text, "descr", "'\"", "'\""),
                   header_field(text, "fortran_order", ":", ",}") == "True",
                   8 + length_bytes + text.size()};
  for (const std::string_view size : split(header_field(text, "shape", "(", ")"), ", L"))
    header.dimensions.push_back(parse_number<size_t>(size));
  return header;
}

template <class T>
NpyArray<T> read_npy(std::string_view contents) {
  const NpyHeader header = read_npy_header(contents);
  const std::string_view data = contents.substr(header.data_offset);
  const std::string_view type = header.type;
  constexpr auto kTypes = name_list("b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8");
  constexpr std::array kConverters{convert<uint8_t, T>,  convert<int8_t, T>,  convert<uint8_t, T>,  convert<int16_t, T>,
                                   convert<uint16_t, T>, convert<int32_t, T>, convert<uint32_t, T>, convert<int64_t, T>,
                                   convert<uint64_t, T>, convert<Half, T>,    convert<float, T>,    convert<double, T>};
  const size_t kind =
      located("the npy element type", [&] { return choose(kTypes, type.substr(std::min<size_t>(1, type.size()))); });
  const size_t element = type[2] - '0';
  NpyArray<T> array{.dimensions = header.dimensions, .values = {}, .type = std::string(kTypes.at(kind))};
  auto bytes = static_cast<double>(element);
  for (const size_t size : array.dimensions) bytes *= static_cast<double>(size);
  require_dump_size(static_cast<size_t>(std::min(0x1p60, bytes / static_cast<double>(element))));
  require(bytes == static_cast<double>(data.size()), "the npy header promises {} bytes, but {} follow", bytes,
          data.size());
  array.values.resize(data.size() / element);
  kConverters[kind](data, type[0] == '>', array.values);
  if (header.is_fortran_order) to_c_order(array);
  return array;
}

template NpyArray<float> read_npy(std::string_view);

namespace {

DumpContents read_npy_dump(std::string_view contents, const ReadRequest&) {
  const std::string_view type = read_npy_header(contents).type;
  if (type.ends_with("i1") || type.ends_with("u1"))
    return DumpContents::of(Words::of_bytes(read_npy<uint8_t>(contents).values, type.ends_with("i1")));
  if (type.find('f') == std::string_view::npos)
    return DumpContents::of({.integers = read_npy<int64_t>(contents).values});
  return DumpContents::of(Words::of_reals(read_npy<double>(contents).values, type.ends_with('2') ? 11 : 24));
}

}  // namespace

const Format formats::npy{"npy", "npy", 0, false, write_npy, read_npy_dump};

}  // namespace goldvec
