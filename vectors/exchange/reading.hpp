// The ways in which a series of words could hold a layer's values.
#pragma once

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/layout.hpp"
#include "goldvec/vectors/exchange/unpack.hpp"

namespace goldvec {

/// What a dump should hold, and what the user said of it.
struct Expectation {
  Shape shape;
  Quantization type;
  Layout layout;
  size_t cases = 1;
  /// The width of a signed register that holds any of the layer's sums; 0 if it has none.
  int sum_bits = 0;
  Bus bus{};
  std::vector<ReadAs> stated{};

  NumberFormat sum_format() const { return {sum_bits <= 32 ? 32 : 64}; }
};

struct Reading {
  const Words* words;
  std::vector<ReadAs> traits;  ///< its answer to each question that arises
  Packing packing{};
  size_t count = 0;   ///< of values, padding included
  size_t stride = 0;  ///< from one case's first value to the next one's
  bool fits = false;  ///< whether the count is the expected one
  size_t per_word = 1;
  Lanes lanes = Lanes::padded;
  /// Whether the width of a word is known, so that its padding may hold anything.
  bool knows_word = false;
  /// Empty for a reading that the file points to. Any other cannot pass without this option.
  std::string needs{};

  bool is(ReadAs trait) const { return std::count(traits.begin(), traits.end(), trait) > 0; }
  bool is_of_sums() const { return !is(ReadAs::outputs); }
};

/// Every reading that agrees with what the user stated, whether its count fits or not. They refer to `series`.
std::vector<Reading> readings_of(const Series& series, const Expectation& expected);

/// A dump's values under one reading, in the file's order.
struct Values {
  /// Outputs as their type reads them. A misfit is the file's own number, if that could be held.
  IntegerArray values;
  std::vector<bool> unknown{};  ///< where a simulator printed x or z; empty if nowhere
  std::vector<bool> misfit{};   /// For each real value whose digits fit several integers, how many steps it may be off.
                                /// Empty if there is none.
  std::vector<float> blur{};

  bool is_unknown(size_t index) const { return !unknown.empty() && unknown[index]; }
  bool is_misfit(size_t index) const { return !misfit.empty() && misfit[index]; }
};

Values decode(const Reading& reading, const Expectation& expected);

/// Whether two answers are to the same question, as hex and decimal are.
bool are_alternatives(ReadAs first, ReadAs second);

}  // namespace goldvec
