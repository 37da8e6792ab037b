#include "goldvec/vectors/exchange/unpack.hpp"

#include <bit>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

int64_t whole_number(double real) {
  return real == std::floor(real) && std::abs(real) < 0x1p63 ? static_cast<int64_t>(real) : kUnheldNumber;
}

/// `bytes` are lowest first. Past 64 bits, a word may only repeat its sign, as far as its own digits go.
int64_t number_in(std::span<const uint8_t> bytes) {
  uint64_t value = 0;
  for (size_t i = std::min(bytes.size(), sizeof value); i-- > 0;) value = value << 8 | bytes[i];
  if (bytes.size() <= sizeof value) return static_cast<int64_t>(value);
  const std::span upper = bytes.subspan(sizeof value);
  const auto number = static_cast<int64_t>(value);
  const auto top =
      std::find_if(upper.begin(), upper.end(), [&](uint8_t byte) { return byte != (number < 0 ? 0xFF : 0); });
  const bool ends_in_ones = number < 0 && top + 1 == upper.end() && *top != 0 && std::has_single_bit(*top + 1U);
  return top == upper.end() || ends_in_ones ? number : kUnheldNumber;
}

void unpack_patterns(const Words& words, const Packing& packing, Unpacked& out) {
  const size_t stored = words.is_memory ? packing.word_bytes : words.word_bytes;
  const size_t lane_bytes = packing.lanes > 1 ? packing.word_bytes / packing.lanes : stored;
  if (lane_bytes == 1 && stored == packing.lanes) {
    out.values.assign(words.bytes.begin(), words.bytes.end());
    out.unknown = words.unknown;
    return;
  }
  out.unknown.resize(words.unknown.empty() ? 0 : out.values.size());
  std::array<uint8_t, sizeof(uint64_t)> swapped{};
  for (size_t word = 0, i = 0; i < out.values.size(); ++word) {
    for (size_t lane = 0; lane < packing.lanes; ++lane, ++i) {
      // A word that was printed without its leading zeros lacks its upper lanes.
      const size_t first = word * stored + std::min(lane * lane_bytes, stored);
      const size_t end = std::min({first + lane_bytes, (word + 1) * stored, words.bytes.size()});
      std::span<const uint8_t> bytes(words.bytes.data() + first, end - first);
      if (packing.is_big_endian && bytes.size() <= swapped.size())
        bytes = {swapped.begin(), std::reverse_copy(bytes.begin(), bytes.end(), swapped.begin())};
      out.values[i] = number_in(bytes);
      for (size_t byte = first; byte < end && !words.unknown.empty(); ++byte)
        out.unknown[i] = out.unknown[i] || words.unknown[byte];
    }
  }
}

void unpack_numbers(const Words& words, const Packing& packing, Unpacked& out) {
  const auto word_bits = static_cast<int>(8 * packing.word_bytes);
  const int lane_bits = word_bits / static_cast<int>(packing.lanes);
  out.unknown.resize(words.unknown.empty() ? 0 : out.values.size());
  for (size_t word = 0, i = 0; word < words.size(); ++word) {
    const int64_t number = words.kind == Words::Kind::reals ? whole_number(words.reals[word]) : words.integers[word];
    const bool fits = packing.lanes == 1 || word_bits == 64 ||
                      (number >= -(int64_t{1} << (word_bits - 1)) && number < int64_t{1} << word_bits);
    for (size_t lane = 0; lane < packing.lanes; ++lane, ++i) {
      const bool is_whole_word = packing.lanes == 1 || number == kUnheldNumber;
      out.values[i] = !fits           ? kUnheldNumber
                      : is_whole_word ? number
                                      : (number >> (lane * lane_bits)) & ((int64_t{1} << lane_bits) - 1);
      if (words.is_unknown(word)) out.unknown[i] = true;
    }
  }
}

template <class Values>
void reverse_runs(Values& values, size_t length) {
  const auto run = static_cast<ptrdiff_t>(length);
  for (auto first = values.begin(); run > 1 && values.end() - first >= run; first += run)
    std::reverse(first, first + run);
}

}  // namespace

size_t count_values(const Words& words, const Packing& packing) {
  return (words.is_memory ? ceil_div(words.bytes.size(), packing.word_bytes) : words.size()) * packing.lanes;
}

Unpacked unpack(const Words& words, const Packing& packing) {
  require_dump_size(count_values(words, packing));
  Unpacked out{std::vector<int64_t>(count_values(words, packing)), {}, words.shown_bits, words.digit_bits};
  if (words.is_memory || packing.lanes > 1) {
    out.shown_bits = static_cast<int>(8 * packing.word_bytes / packing.lanes);
    out.digit_bits = 1;
  }
  if (words.kind == Words::Kind::patterns) {
    unpack_patterns(words, packing, out);
  } else {
    unpack_numbers(words, packing, out);
  }
  for (size_t i = 0; i < out.unknown.size(); ++i) out.values[i] = out.unknown[i] ? 0 : out.values[i];
  reverse_runs(out.values, packing.reversed);
  reverse_runs(out.unknown, packing.reversed);
  return out;
}

int widest_unsigned(const Unpacked& numbers) {
  int64_t all_bits = 0;
  for (const int64_t value : numbers.values) all_bits |= value == kUnheldNumber ? 0 : value;
  return all_bits < 0 ? 0 : static_cast<int>(std::bit_width(static_cast<uint64_t>(all_bits)));
}

bool could_be_signed_words(const Unpacked& numbers, int bits) {
  const bool fills_its_digits = bits <= numbers.shown_bits && bits > numbers.shown_bits - numbers.digit_bits;
  if (bits == 8 || bits == 16 || bits == 32 || fills_its_digits) return true;
  const auto has_top_bit = [&](int64_t value) { return value != kUnheldNumber && value >> (bits - 1) != 0; };
  return bits > 0 && std::count_if(numbers.values.begin(), numbers.values.end(), has_top_bit) > 1;
}

void extend_signs(Unpacked& numbers, int bits) {
  for (int64_t& value : numbers.values) value = value == kUnheldNumber ? value : sign_extend(value, bits);
}

}  // namespace goldvec
