// What a dump holds, before anything is known of the layer that it should match.
#pragma once

#include <functional>
#include <optional>

#include "goldvec/sim/support/names.hpp"
#include "goldvec/vectors/arrays/number_array.hpp"

namespace goldvec {

/// The answers to each question that a dump may leave open.
enum class ReadAs {
  decimal,  ///< the radix of plain digits
  hex,
  binary,
  integers,  ///< what the numbers stand for
  real,
  outputs,  ///< which of the layer's values they are
  sums,
  biased_sums,
  extended,  ///< whether a word holds one value or several
  packed,
  aligned,  ///< whether each case begins a new word
  continuous,
};
constexpr auto names(ReadAs) {
  return name_list("decimal", "hex", "binary", "integers", "real", "outputs", "sums", "biased_sums", "extended",
                   "packed", "aligned", "continuous");
}

inline constexpr size_t kMaxDumpValues = size_t{1} << 28;

inline void require_dump_size(size_t values) {
  require(values <= kMaxDumpValues, "it is over the limit of {} values", kMaxDumpValues);
}

/// How closely a file's real numbers can follow the values that they stand for.
struct Precision {
  int significant_digits = 0;  ///< the most that any printed number has; 0 for binary floats
  int decimal_places = 0;      ///< the same
  int mantissa_bits = 24;      ///< a bench may have computed in float32, whatever it printed

  /// The most by which printing can have moved `value`.
  double printing_error(double value) const;
  /// The same for a few roundings in binary.
  double rounding_error(double value) const;
};

/// Numbers in order, in one notation. Only the vector of their kind is filled.
struct Words {
  enum class Kind {
    integers,
    reals,
    patterns,  ///< bits that say nothing of their sign, or of how many values they hold
  };

  Kind kind = Kind::integers;
  std::vector<int64_t> integers{};
  std::vector<double> reals{};
  std::vector<uint8_t> bytes{};  ///< each pattern's, lowest first
  size_t word_bytes = 1;         ///< of each pattern
  /// Where a simulator printed x or z: for each number, or for each byte of the patterns. Empty if nowhere.
  std::vector<bool> unknown{};

  int shown_bits = 0;      ///< the width of every word, if the file shows it
  int digit_bits = 1;      ///< that width is rounded up to a multiple of this
  bool is_memory = false;  ///< raw bytes, which may form words of any width
  bool is_signed = false;  ///< for showing patterns that came with a type
  Precision precision{};
  std::optional<ReadAs> radix{};
  bool is_likely = true;  ///< false for a radix that the digits allow, but that nothing points to

  size_t size() const;
  bool is_unknown(size_t index) const { return !unknown.empty() && unknown[index]; }
  /// `total` is the length that the mask takes.
  void mark_unknown(size_t index, size_t total);

  /// A NaN is unknown. `mantissa_bits` is of the type that they were stored in.
  static Words of_reals(std::vector<double> values, int mantissa_bits);
  static Words of_bytes(std::vector<uint8_t> values, bool is_signed);
  static Words of(const NumberArray& array);
};

/// A part of a file that is not compared.
struct Skipped {
  std::string what;
  std::vector<uint32_t> lines{};  ///< empty in a binary file
};

/// One choice of a file's numbers as its data: all of them, a column, or the lines with one label.
struct Series {
  std::vector<Words> notations{};  ///< each way to read the digits; none if there is no way
  size_t size = 0;
  std::string column{};  ///< what `--column` calls it
  /// False for a choice that takes in lines which look more like titles.
  bool is_likely = true;
  size_t per_line = 0;       ///< if all lines are equally long
  bool shows_words = false;  ///< an AI Engine simulator's marks show that each line is a bus word
  std::vector<Skipped> skipped{};
  std::string misplaced{};       ///< how its index column goes wrong, if it does
  size_t rows_at_one_index = 0;  ///< if no index column ever changes
  /// Why it may not be what it seems. This is the error if it fits nothing.
  std::string complaint{};
  bool has_bad_number = false;  ///< the complaint is of a token, among the values, that only begins as a number
  std::function<uint32_t(size_t word)> line_of{};  ///< absent in a binary file
};

struct DumpContents {
  std::vector<Series> series;  ///< at least one, the most natural first
  /// If asked for: every number but times, indices and comments, where the first series leaves some out.
  std::optional<Series> everything{};

  static DumpContents of(Words words);
};

}  // namespace goldvec
