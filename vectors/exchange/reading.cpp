#include "goldvec/vectors/exchange/reading.hpp"

#include <bit>
#include <set>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

/// The narrowest of 1, 2, 4 and 8 bytes that holds every number, signed or not.
size_t bytes_needed(const Words& words) {
  double low = 0;
  double high = 0;
  const auto include = [&](const auto& numbers) {
    if (numbers.empty()) return;
    low = static_cast<double>(*std::min_element(numbers.begin(), numbers.end()));
    high = static_cast<double>(*std::max_element(numbers.begin(), numbers.end()));
  };
  include(words.integers);
  include(words.reals);
  int bits = 8;
  while (bits < 64 && (low < -std::ldexp(1, bits - 1) || high >= std::ldexp(1, bits))) bits *= 2;
  return bits / 8;
}

class ReadingList {
 public:
  ReadingList(const Series& series, const Expectation& expected)
      : series_(series), expected_(expected), slots_(Slots(expected.layout, expected.shape).count()) {}

  std::vector<Reading> list() {
    for (const Words& words : series_.notations) {
      const size_t width = words.kind == Words::Kind::patterns ? words.word_bytes : bytes_needed(words);
      add_packings(words, width, ReadAs::outputs);

      if (words.kind != Words::Kind::patterns) add({&words, {ReadAs::outputs, ReadAs::real}});
      const bool is_bytes = words.kind == Words::Kind::patterns && width == 1 && !words.is_memory;
      if (expected_.sum_bits == 0 || (is_bytes && !states(ReadAs::sums))) continue;
      add_packings(words, width, ReadAs::sums);
      add_packings(words, width, ReadAs::biased_sums);
    }
    return std::move(readings_);
  }

 private:
  bool states(ReadAs trait) const { return std::count(expected_.stated.begin(), expected_.stated.end(), trait) > 0; }

  /// `width` is the bytes that each word shows or needs.
  void add_packings(const Words& words, size_t width, ReadAs part) {
    const NumberFormat format = part == ReadAs::outputs ? expected_.type.format() : expected_.sum_format();
    const bool lanes_differ = can_be_tighter(format);
    if (!lanes_differ || expected_.bus.lanes != Lanes::tight)
      add_padded_packings(words, width, part, format.storage().bytes);
    if (lanes_differ && expected_.bus.lanes != Lanes::padded) add_tight_packings(words, width, part, format.bits);
  }

  /// Whether tight lanes give other words than padded ones.
  bool can_be_tighter(const NumberFormat& format) const {
    const Bus& bus = expected_.bus;
    const bool has_spare_bus_bits = bus.lanes == Lanes::tight && bus.bits > format.bits && *bus.bits % format.bits != 0;
    return format.bits < format.storage().bits() || has_spare_bus_bits;
  }

  /// Values that each take `element` bytes of a word.
  void add_padded_packings(const Words& words, size_t width, ReadAs part, size_t element) {
    // An export's words hold whole elements, even on a narrower bus.
    const size_t bus = expected_.bus.bits ? round_up<size_t>(ceil_div(*expected_.bus.bits, 8), element) : 0;

    const bool is_big = expected_.bus.order == ByteOrder::big;
    const bool is_pattern = words.kind == Words::Kind::patterns;
    const auto reading = [&](ReadAs form, Packing packing, size_t per_word) {
      return Reading{.words = &words,
                     .traits = {part, ReadAs::integers, form},
                     .packing = packing,
                     .per_word = per_word,
                     .knows_word = bus > 0 || series_.shows_words};
    };
    const size_t per_bus_word = std::max<size_t>(bus / element, 1);
    if (words.is_memory) {
      add(reading(ReadAs::packed, {element, 1, is_big ? per_bus_word : 1}, per_bus_word));
      for (const size_t word : bus > 0 ? std::vector{bus} : std::vector<size_t>{2, 4, 8}) {
        if (word > element) add(reading(ReadAs::extended, {word, 1, 1, is_big}, 1));
      }
      return;
    }
    if (is_pattern && bus > 0 && width > bus && (words.shown_bits == 0 || has_bits_above(words, bus))) return;
    // Values that are printed one by one may still form bus words: those that the user states, or a PLIO's lines.
    const bool is_listed = !is_pattern || width <= element;
    add(reading(ReadAs::extended, {0, 1, is_listed && is_big ? per_bus_word : 1},
                !is_listed ? 1
                : bus > 0  ? per_bus_word
                           : per_plio_line(element)));
    for (const size_t word : word_widths(words, width, element, bus)) {
      const size_t lanes = word / element;
      const size_t words_a_line = is_pattern ? 1 : bus > 0 ? std::max<size_t>(bus / word, 1) : per_plio_line(word);
      add(reading(ReadAs::packed, {word, lanes, is_big ? lanes : 1}, lanes * words_a_line));
    }
  }

  /// Values that take only their own bits of a word.
  void add_tight_packings(const Words& words, size_t width, ReadAs part, int lane_bits) {
    const Bus& bus = expected_.bus;
    const bool is_stated = bus.lanes == Lanes::tight;
    if (words.kind == Words::Kind::reals) return;
    int word_bits = std::max(bus.bits.value_or(words.is_memory ? 8 : words.shown_bits), lane_bits);
    if (words.is_memory) word_bits = round_up(word_bits, 8);
    const WordShape word{word_bits, lane_bits, bus.order};
    const bool holds_words =
        words.is_memory || (width <= word.bytes() && (words.kind == Words::Kind::patterns || word_bits <= 64));
    // One value in a word is among the padded readings already, unless it is raw and of an odd size.
    const bool is_new = word.lanes() > 1 || is_stated || (words.is_memory && !std::has_single_bit(word.bytes()));
    if (!is_new || !(holds_words || word.lanes() == 1)) return;
    Reading reading{.words = &words,
                    .traits = {part, ReadAs::integers, ReadAs::packed},
                    .packing = Packing::of(word),
                    .per_word = word.lanes(),
                    .lanes = Lanes::tight,
                    .knows_word = bus.bits || is_stated};
    reading.packing.has_padding = is_stated && bus.bits && width <= word.bytes();
    // A short dump of padded values must not pass for a whole one of tight lanes.
    if (!is_stated && word.lanes() > 1 && could_be_padded_values(words, word)) reading.needs = "--lanes tight";
    add(std::move(reading));
  }

  /// Whether each word is just as well one value, extended by zeros or by its sign.
  static bool could_be_padded_values(const Words& words, const WordShape& word) {
    const auto is_one_value = [&](int64_t bits) {
      return bits >> word.lane_bits == 0 || sign_extend(bits, word.bits) == sign_extend(bits, word.lane_bits);
    };
    if (word.bits > 64) return false;
    const std::vector<int64_t> values = unpack(words, {word.bytes()}).values;
    return std::all_of(values.begin(), values.end(), is_one_value);
  }

  static bool has_bits_above(const Words& words, size_t bytes) {
    for (size_t i = 0; i < words.bytes.size(); ++i) {
      if (i % words.word_bytes >= bytes && (words.bytes[i] != 0 || words.is_unknown(i))) return true;
    }
    return false;
  }

  /// A PLIO has 32, 64 or 128 bits.
  size_t per_plio_line(size_t value_bytes) const {
    const size_t bytes = series_.per_line * value_bytes;
    return bytes == 4 || bytes == 8 || bytes == 16 ? series_.per_line : 1;
  }

  /// The widths that words of several values could have. Leading zeros may have been left out.
  std::set<size_t> word_widths(const Words& words, size_t width, size_t element, size_t bus) const {
    std::set<size_t> widths;
    if (words.kind == Words::Kind::patterns) {
      widths = bus > 0 ? std::set{bus} : words.shown_bits > 0 ? std::set{width} : std::set{width, std::bit_ceil(width)};
    } else if (words.shown_bits > 0) {
      widths = {ceil_div<size_t>(words.shown_bits, 8)};
    } else if (width > element || states(ReadAs::packed)) {
      widths = {2, 4, 8};
    } else {
      widths = {bus};
    }
    std::erase_if(widths, [&](size_t word) {
      const bool holds_numbers = words.kind == Words::Kind::patterns || (word >= width && word <= sizeof(int64_t));
      return word <= element || word % element != 0 || !holds_numbers;
    });
    return widths;
  }

  /// Adds the reading with each way in which cases can follow one another.
  void add(Reading reading) {
    const Words& words = *reading.words;
    if (words.radix) reading.traits.push_back(*words.radix);
    if (!words.is_likely && !states(*words.radix)) reading.needs = fmt::format("--read-as {}", name_of(*words.radix));
    if (reading.is(ReadAs::biased_sums) && !states(ReadAs::biased_sums)) reading.needs = "--read-as biased_sums";
    // Integers that lack their zero point would pass for real values of scale 1.
    if (reading.is(ReadAs::real) && words.kind == Words::Kind::integers && !states(ReadAs::real))
      reading.needs = "--read-as real";
    reading.count = count_values(words, reading.packing);
    const bool has_whole_words = !words.is_memory || words.bytes.size() % reading.packing.word_bytes == 0;
    const size_t total = slots_ * expected_.cases;
    const size_t aligned_stride = round_up(slots_, reading.per_word);
    // Beside a lone value, the rest of its word is its upper bits and not padding.
    const bool is_lone = reading.packing.lanes > 1 && slots_ == 1 && expected_.bus.lanes != Lanes::tight;
    const bool differ = aligned_stride != slots_ && expected_.cases > 1;
    if (is_lone && expected_.cases == 1) return;
    reading.stride = slots_;
    reading.fits = has_whole_words && (reading.count == total || reading.count == round_up(total, reading.per_word));
    add_if_allowed(reading, differ ? std::optional(ReadAs::continuous) : std::nullopt);
    if (!differ || is_lone) return;
    reading.stride = aligned_stride;
    reading.fits = has_whole_words && reading.count == aligned_stride * expected_.cases;
    add_if_allowed(reading, ReadAs::aligned);
  }

  void add_if_allowed(Reading reading, std::optional<ReadAs> framing) {
    if (framing) reading.traits.push_back(*framing);
    for (const ReadAs stated : expected_.stated) {
      const auto contradicts = [&](ReadAs trait) { return trait != stated && are_alternatives(trait, stated); };
      if (std::any_of(reading.traits.begin(), reading.traits.end(), contradicts)) return;
    }
    readings_.push_back(std::move(reading));
  }

  const Series& series_;
  const Expectation& expected_;
  size_t slots_;
  std::vector<Reading> readings_;
};

}  // namespace

bool are_alternatives(ReadAs first, ReadAs second) {
  const auto question_of = [](ReadAs answer) {
    constexpr std::array kFirstAnswers{ReadAs::integers, ReadAs::outputs, ReadAs::extended, ReadAs::aligned};
    return std::upper_bound(kFirstAnswers.begin(), kFirstAnswers.end(), answer) - kFirstAnswers.begin();
  };
  return question_of(first) == question_of(second);
}

std::vector<Reading> readings_of(const Series& series, const Expectation& expected) {
  return ReadingList(series, expected).list();
}

}  // namespace goldvec
