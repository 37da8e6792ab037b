// From a dump's words to values of a known width.
#pragma once

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec {

/// How values lie in words.
struct Packing {
  size_t word_bytes = 0;       ///< for raw bytes and for packed words; else the words' own width serves
  size_t lanes = 1;            ///< the values in a word
  size_t reversed = 1;         ///< each run of this many values is in reverse order
  bool is_big_endian = false;  ///< of raw bytes that form one value
  int lane_bits = 0;           ///< 0 if the lanes share the word's bytes evenly
  bool has_padding = false;    ///< the bits above the last lane are known to be no data

  static Packing of(const WordShape& word) {
    return {word.bytes(), word.lanes(), word.order == ByteOrder::big ? word.lanes() : 1, false, word.lane_bits};
  }
};

/// Whole numbers as the file has them. A lane or a pattern has no sign yet, and so is not negative.
struct Unpacked {
  std::vector<int64_t> values;
  std::vector<bool> unknown{};  ///< empty if none is
  int shown_bits = 0;           ///< as in Words
  int digit_bits = 1;
  std::vector<bool> unheld{};  ///< numbers that are not whole, or too wide to hold; empty if none is

  bool is_unknown(size_t index) const { return !unknown.empty() && unknown[index]; }
  bool is_unheld(size_t index) const { return !unheld.empty() && unheld[index]; }
  void set(size_t index, std::optional<int64_t> value) {
    values[index] = value.value_or(0);
    if (value) return;
    unheld.resize(values.size());
    unheld[index] = true;
  }
};

size_t count_values(const Words& words, const Packing& packing);

Unpacked unpack(const Words& words, const Packing& packing);

/// The bits of the largest value, or 0 if any is negative.
int widest_unsigned(const Unpacked& numbers);

/// Whether values whose widest has `bits` bits could be words of just that width, with their top bit for a sign. One
/// stray value must not pass for that, so an odd width needs more evidence.
bool could_be_signed_words(const Unpacked& numbers, int bits);

/// Takes bit `bits - 1` of every value for its sign.
void extend_signs(Unpacked& numbers, int bits);

}  // namespace goldvec
