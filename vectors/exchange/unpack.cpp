#include "goldvec/vectors/exchange/unpack.hpp"

#include <bit>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

using Number = std::optional<int64_t>;

Number whole_number(double real) {
  return real == std::floor(real) && std::abs(real) < 0x1p63 ? Number(static_cast<int64_t>(real)) : std::nullopt;
}

/// `bytes` are lowest first. Past 64 bits, a word holds zeros, or repeats its sign as far as its own digits go.
Number number_in(std::span<const uint8_t> bytes) {
  uint64_t value = 0;
  for (size_t i = std::min(bytes.size(), sizeof value); i-- > 0;) value = value << 8 | bytes[i];
  const auto number = static_cast<int64_t>(value);
  if (bytes.size() <= sizeof value) return number;
  const std::span upper = bytes.subspan(sizeof value);
  if (std::all_of(upper.begin(), upper.end(), std::logical_not{})) return number;
  const auto top =
      std::find_if(upper.begin(), upper.end(), [&](uint8_t byte) { return byte != (number < 0 ? 0xFF : 0); });
  const bool ends_in_ones = number < 0 && top + 1 == upper.end() && *top != 0 && std::has_single_bit(*top + 1U);
  return top == upper.end() || ends_in_ones ? Number(number) : std::nullopt;
}

/// Up to 64 bits of a word, from bit `first` on. Those past its end are 0.
int64_t bits_in(std::span<const uint8_t> word, size_t first, int count) {
  uint64_t value = 0;
  for (size_t byte = first / 8; byte < word.size() && 8 * byte < first + count; ++byte)
    value |= 8 * byte < first ? word[byte] >> (first - 8 * byte) : uint64_t{word[byte]} << (8 * byte - first);
  return static_cast<int64_t>(value & low_bits_mask(count));
}

bool has_bits_from(std::span<const uint8_t> word, size_t first) {
  for (size_t bit = first; bit < 8 * word.size(); bit += 64) {
    if (bits_in(word, bit, 64) != 0) return true;
  }
  return false;
}

int lane_bits_of(const Packing& packing) {
  return packing.lane_bits != 0 ? packing.lane_bits : static_cast<int>(8 * packing.word_bytes / packing.lanes);
}

void unpack_patterns(const Words& words, const Packing& packing, Unpacked& out) {
  const size_t stored = words.is_memory ? packing.word_bytes : words.word_bytes;
  const bool has_lanes = packing.lanes > 1;
  const size_t lane_bits = has_lanes ? lane_bits_of(packing) : 8 * stored;
  if (lane_bits == 8 && stored == packing.lanes && words.bytes.size() == out.values.size()) {
    out.values.assign(words.bytes.begin(), words.bytes.end());
    out.unknown = words.unknown;
    return;
  }
  out.unknown.resize(words.unknown.empty() ? 0 : out.values.size());
  std::array<uint8_t, sizeof(uint64_t)> swapped{};
  for (size_t first = 0, i = 0; i < out.values.size(); first += stored) {
    // A word that was printed without its leading zeros lacks its upper lanes.
    std::span word(&words.bytes[first], std::min(stored, words.bytes.size() - first));
    if (packing.is_big_endian && word.size() <= swapped.size())
      word = {swapped.begin(), std::reverse_copy(word.begin(), word.end(), swapped.begin())};
    const bool has_stray_bits =
        packing.lane_bits != 0 && has_lanes && !packing.has_padding && has_bits_from(word, packing.lanes * lane_bits);
    for (size_t lane = 0; lane < packing.lanes; ++lane, ++i) {
      const size_t bit = lane * lane_bits;
      if (has_lanes) {
        out.set(i, has_stray_bits ? std::nullopt : Number(bits_in(word, bit, static_cast<int>(lane_bits))));
      } else {
        out.set(i, number_in(word));
      }
      for (size_t byte = bit / 8; !words.unknown.empty() && byte < word.size() && 8 * byte < bit + lane_bits; ++byte)
        out.unknown[i] = out.unknown[i] || words.unknown[first + byte];
    }
  }
}

void unpack_numbers(const Words& words, const Packing& packing, Unpacked& out) {
  if (packing.lanes == 1 && words.kind == Words::Kind::integers) {
    out.values = words.integers;
    out.unknown = words.unknown;
    return;
  }
  const int lane_bits = packing.lanes == 1 ? 64 : lane_bits_of(packing);
  const int word_bits = lane_bits * static_cast<int>(packing.lanes);
  out.unknown.resize(words.unknown.empty() ? 0 : out.values.size());
  for (size_t word = 0, i = 0; word < words.size(); ++word) {
    const Number number = words.kind == Words::Kind::reals ? whole_number(words.reals[word]) : words.integers[word];
    const bool fits =
        number && (sign_extend(*number, word_bits) == *number || (*number & ~low_bits_mask(word_bits)) == 0);
    for (size_t lane = 0; lane < packing.lanes; ++lane, ++i) {
      out.set(i, fits ? Number(*number >> (lane * lane_bits) & low_bits_mask(lane_bits)) : std::nullopt);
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
    out.shown_bits = packing.lanes > 1 ? lane_bits_of(packing) : static_cast<int>(8 * packing.word_bytes);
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
  reverse_runs(out.unheld, packing.reversed);
  return out;
}

int widest_unsigned(const Unpacked& numbers) {
  int64_t all_bits = 0;
  for (const int64_t value : numbers.values) all_bits |= value;
  return all_bits < 0 ? 0 : static_cast<int>(std::bit_width(static_cast<uint64_t>(all_bits)));
}

bool could_be_signed_words(const Unpacked& numbers, int bits) {
  const bool fills_its_digits = bits <= numbers.shown_bits && bits > numbers.shown_bits - numbers.digit_bits;
  if (bits == 8 || bits == 16 || bits == 32 || fills_its_digits) return true;
  const auto has_top_bit = [&](int64_t value) { return value >> (bits - 1) != 0; };
  return bits > 0 && std::count_if(numbers.values.begin(), numbers.values.end(), has_top_bit) > 1;
}

void extend_signs(Unpacked& numbers, int bits) {
  for (int64_t& value : numbers.values) value = sign_extend(value, bits);
}

}  // namespace goldvec
