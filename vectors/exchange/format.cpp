#include "goldvec/vectors/exchange/format.hpp"

#include <cstring>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {

WordShape Format::word_shape(const Bus& bus, const NumberFormat& format) const {
  const int stored_bits = format.storage().bits();
  const int bus_bits = bus.bits.value_or(default_bus_bits);
  if (bus.lanes != Lanes::tight)
    return {std::max(stored_bits, round_up(bus_bits, stored_bits)), stored_bits, bus.order};
  const int word_bits = std::max(bus_bits, format.bits);
  return {this == &formats::bin ? round_up(word_bits, 8) : word_bits, format.bits, bus.order};
}

const Format* format_of(const fs::path& path) {
  if (!path.has_extension()) return &formats::plio;
  for (const Format* format : kFormats) {
    const std::vector<std::string_view> extensions = split(format->extensions, " ");
    if (std::count(extensions.begin(), extensions.end(), extension_of(path)) > 0) return format;
  }
  return nullptr;
}

void validate_bus_bits(int bits) { require(bits > 0 && bits <= 4096, "a bus has 1 to 4096 bits"); }

void validate(const Format& format, const Bus& bus) {
  require(bus.order == ByteOrder::little || format.has_byte_order,
          "{} lists its values in order, so it has no byte order", format.name);
  require(bus.lanes != Lanes::tight || format.has_byte_order, "{} lists its values one by one, so it has no lanes",
          format.name);
  if (!bus.bits) return;
  require(format.default_bus_bits > 0, "{} has no bus words, so it has no bus width", format.name);
  validate_bus_bits(*bus.bits);
  require(*bus.bits % 8 == 0 || (bus.lanes == Lanes::tight && &format != &formats::bin),
          "a bus that is not in whole bytes needs --lanes tight, and a text format");
  require(&format != &formats::plio || *bus.bits == 32 || *bus.bits == 64 || *bus.bits == 128,
          "a PLIO has 32, 64 or 128 bits");
}

std::string pack_words(const IntegerArray& values, const WordShape& word) {
  const size_t lanes = word.lanes();
  const bool is_as_stored = word.lane_bits == values.storage().bits() && word.bits % word.lane_bits == 0;
  if (is_as_stored && (word.order == ByteOrder::little || lanes == 1))
    return {values.data<char>(), values.bytes().size()};
  std::string packed(values.size() / lanes * word.bytes(), '\0');
  for (size_t first = 0, start = 0; first < values.size(); first += lanes, start += 8 * word.bytes()) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      uint64_t bits =
          values[first + (word.order == ByteOrder::big ? lanes - 1 - lane : lane)] & low_bits_mask(word.lane_bits);
      for (size_t at = start + lane * word.lane_bits; bits != 0; bits >>= 8 - at % 8, at += 8 - at % 8)
        packed[at / 8] = static_cast<char>(packed[at / 8] | bits << at % 8);
    }
  }
  return packed;
}

}  // namespace goldvec
