// Two dumps and no model. Nothing says how wide a value is, so the files' own words and counts must show it.

#include <set>

#include "goldvec/golden/check/compare.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

/// One way to take a file's words as values.
struct View {
  const Words* words;
  Packing packing;
  size_t element_bytes = 0;  ///< 0 for the words as they stand

  size_t count() const { return count_values(*words, packing); }
};

/// The words as they stand come first.
std::vector<View> views_of(const Words& words, const DumpOptions& options) {
  const bool is_big = options.byte_order == ByteOrder::big;
  const size_t bus = options.bus_bits.value_or(0) / 8;
  std::vector<View> views;
  if (!words.is_memory) views.push_back({&words, {}});
  const auto is_wide = [](int64_t value) { return value < -128 || value > 255; };
  const bool may_be_packed =
      words.kind == Words::Kind::patterns || std::any_of(words.integers.begin(), words.integers.end(), is_wide);
  const size_t word = words.kind == Words::Kind::patterns ? std::max(bus, words.word_bytes)
                      : bus == 2 || bus == 8              ? bus
                                                          : 4;
  for (const size_t element : {1, 2, 4, 8}) {
    if (words.is_memory) {
      if (words.bytes.size() % element == 0)
        views.push_back({&words, {element, 1, is_big && bus > element ? bus / element : 1}, element});
    } else if (may_be_packed && word > element && word % element == 0) {
      views.push_back({&words, {word, word / element, is_big ? word / element : 1}, element});
    }
  }
  return views;
}

/// Whether the counts agree, but for the padding of either's last word.
bool counts_agree(const View& a, const View& b) {
  const bool have_one_width = a.element_bytes == 0 || b.element_bytes == 0 || a.element_bytes == b.element_bytes;
  const auto covers = [](const View& longer, const View& shorter) {
    return longer.count() >= shorter.count() && longer.count() - shorter.count() < longer.packing.lanes;
  };
  return have_one_width && (covers(a, b) || covers(b, a));
}

struct Difference {
  int64_t elements = 0;
  int64_t mismatches = 0;
  std::optional<size_t> first{};
  Mismatch::Number first_expected{};
  std::optional<Mismatch::Number> first_actual{};
  double low = 0;
  double high = 0;
  std::string assumption{};

  template <class Number>
  void add(size_t index, Number expected, std::optional<Number> actual) {
    if (mismatches++ == 0) {
      first = index;
      first_expected = expected;
      first_actual = actual;
    }
    const double error = static_cast<double>(actual.value_or(expected)) - static_cast<double>(expected);
    low = std::min(low, error);
    high = std::max(high, error);
  }
};

Difference integer_difference(const Unpacked& golden, const Unpacked& dump, bool may_be_padded) {
  Difference difference{std::ssize(golden.values)};
  const size_t shared = std::min(golden.values.size(), dump.values.size());
  for (size_t i = 0; i < shared; ++i) {
    const bool is_readable = !dump.is_unknown(i) && !dump.is_unheld(i);
    if (is_readable && !golden.is_unknown(i) && !golden.is_unheld(i) && golden.values[i] == dump.values[i]) continue;
    difference.add(i, golden.values[i], is_readable ? std::optional(dump.values[i]) : std::nullopt);
  }
  const std::vector<int64_t>& longer = golden.values.size() > shared ? golden.values : dump.values;
  for (size_t i = shared; i < longer.size(); ++i) difference.mismatches += may_be_padded && longer[i] == 0 ? 0 : 1;
  return difference;
}

bool has_negatives(const Unpacked& numbers) {
  return std::any_of(numbers.values.begin(), numbers.values.end(), [](int64_t value) { return value < 0; });
}

/// The widths that a file's words could have, if they hold signed values without showing it. None for 0.
int hidden_sign_bits(const Unpacked& numbers) {
  const int bits = widest_unsigned(numbers);
  return bits >= 8 && could_be_signed_words(numbers, bits) ? bits : 0;
}

/// One file may print as unsigned the words that the other prints as signed.
Difference compare_integers(const View& golden_view, const View& dump_view, bool may_be_padded) {
  Unpacked golden = unpack(*golden_view.words, golden_view.packing);
  Unpacked dump = unpack(*dump_view.words, dump_view.packing);
  for (const auto& [numbers, view] : {std::pair{&golden, &golden_view}, {&dump, &dump_view}}) {
    if (view->words->is_signed) extend_signs(*numbers, 8);
  }
  Difference plain = integer_difference(golden, dump, may_be_padded);
  const bool are_patterns =
      golden_view.words->kind == Words::Kind::patterns && dump_view.words->kind == Words::Kind::patterns;
  if (plain.mismatches == 0 || !(are_patterns || has_negatives(golden) || has_negatives(dump))) return plain;
  std::set<int> widths;
  for (Unpacked* numbers : {&golden, &dump}) {
    const int bits = hidden_sign_bits(*numbers);
    if (bits == 0) continue;
    extend_signs(*numbers, bits);
    widths.insert(bits);
  }
  Difference as_signed = integer_difference(golden, dump, may_be_padded);
  as_signed.assumption =
      fmt::format("Words with no sign are taken as two's complement of {} bits.", fmt::join(widths, " and "));
  return as_signed.mismatches < plain.mismatches ? as_signed : plain;
}

/// Text is allowed the rounding of its last digit, where it has at least the six that printf gives by default.
Difference compare_reals(const Words& golden, const Words& dump) {
  const auto value_of = [](const Words& words, size_t i) {
    return words.reals.empty() ? static_cast<double>(words.integers[i]) : words.reals[i];
  };
  const auto error_of = [](const Words& words, double value) {
    Precision precision = words.precision;
    if (precision.significant_digits == 0) return 0.0;
    precision.significant_digits = std::max(precision.significant_digits, 6);
    precision.decimal_places = std::numeric_limits<double>::max_exponent10;
    return precision.printing_error(value);
  };
  Difference difference{static_cast<int64_t>(golden.size())};
  for (size_t i = 0; i < std::min(golden.size(), dump.size()); ++i) {
    const double expected = value_of(golden, i);
    const double actual = value_of(dump, i);
    // A tie in the last digit may have gone either way.
    const double allowed = std::max(error_of(golden, expected), error_of(dump, actual)) * (1 + 1e-6);
    const bool are_whole = expected == std::floor(expected) || actual == std::floor(actual);
    const bool are_equal = are_whole ? expected == actual
                                     : std::abs(actual - expected) <= allowed ||
                                           static_cast<float>(actual) == static_cast<float>(expected);
    if (!are_equal || golden.is_unknown(i) || dump.is_unknown(i))
      difference.add(i, expected, dump.is_unknown(i) ? std::nullopt : std::optional(actual));
  }
  difference.mismatches += std::abs(static_cast<int64_t>(golden.size()) - static_cast<int64_t>(dump.size()));
  return difference;
}

Difference compare_views(const View& golden, const View& dump) {
  const auto is = [&](Words::Kind kind) { return golden.words->kind == kind || dump.words->kind == kind; };
  const bool is_unpacked = golden.element_bytes > 0 || dump.element_bytes > 0;
  if (is(Words::Kind::reals) && !is(Words::Kind::patterns) && !is_unpacked)
    return compare_reals(*golden.words, *dump.words);
  return compare_integers(golden, dump, counts_agree(golden, dump));
}

/// Words of over 64 bits are compared in lanes.
bool is_whole(const View& view) { return view.element_bytes > 0 || view.words->word_bytes <= sizeof(int64_t); }

class DumpPair {
 public:
  explicit DumpPair(const DumpOptions& options) : options_(options) {}

  /// The first pair of views whose counts agree, for each pair of the notations that the files point to.
  std::vector<Difference> differences(const Series& golden, const Series& dump) const {
    std::vector<Difference> found;
    for (const Words* first : notations_of(golden)) {
      for (const Words* second : notations_of(dump)) {
        if (const std::optional<Difference> difference = first_agreeing(*first, *second)) found.push_back(*difference);
      }
    }
    return found;
  }

  /// For series whose counts never agree.
  std::pair<View, View> nearest_views(const Series& golden, const Series& dump) const {
    const View first = views_of(*notations_of(golden).at(0), options_)[0];
    const std::vector<View> views = views_of(*notations_of(dump).at(0), options_);
    const auto gap = [&](const View& view) {
      return std::abs(static_cast<int64_t>(view.count()) - static_cast<int64_t>(first.count()));
    };
    return {first, *std::min_element(views.begin(), views.end(),
                                     [&](const View& a, const View& b) { return gap(a) < gap(b); })};
  }

  /// A long run of ones and zeros, with nothing else to go by, is binary.
  std::vector<const Words*> notations_of(const Series& series) const {
    std::vector<const Words*> stated;
    std::vector<const Words*> likely;
    for (const Words& words : series.notations) {
      if (words.radix && std::count(options_.read_as.begin(), options_.read_as.end(), *words.radix) > 0)
        stated.push_back(&words);
      const bool yields_to_binary =
          !likely.empty() && likely[0]->radix == ReadAs::binary && series.size * likely[0]->word_bytes >= 2;
      if (words.is_likely && !yields_to_binary) likely.push_back(&words);
    }
    return stated.empty() ? likely : stated;
  }

 private:
  std::optional<Difference> first_agreeing(const Words& golden, const Words& dump) const {
    // Equal counts come before counts that padding makes equal.
    for (const bool needs_equal : {true, false}) {
      for (const View& first : views_of(golden, options_)) {
        for (const View& second : views_of(dump, options_)) {
          const bool agree = counts_agree(first, second) && (!needs_equal || first.count() == second.count());
          if (agree && is_whole(first) && is_whole(second)) return compare_views(first, second);
        }
      }
    }
    return std::nullopt;
  }

  const DumpOptions& options_;
};

bool is_match(const Difference& difference) { return difference.mismatches == 0; }

DumpContents read_side(const fs::path& path, DumpOptions options, bool is_golden) {
  // The options describe the dump. They describe the golden file too where it has no such thing of its own to say.
  if (is_golden && extension_of(path) == "npy") options.format = nullptr;
  if (is_golden && !options.column.empty()) {
    const std::string column = std::exchange(options.column, "");
    DumpContents whole = read_dump_file(path, options, true);
    if (whole.series.size() == 1) return whole;
    options.column = column;
  }
  DumpContents contents = read_dump_file(path, options, options.column.empty());
  const Series& first = contents.series[0];
  require(!first.notations.empty(), "{}: {}", path.string(), first.complaint);
  return contents;
}

LayerResult result_of(const Difference& difference, const fs::path& golden, const fs::path& dump) {
  LayerResult result{.name = dump.filename().string(),
                     .op = "",
                     .ran_on = "",
                     .elements = difference.elements,
                     .mismatches = difference.mismatches,
                     .cases = 1};
  if (is_match(difference)) return result;
  result.status = Status::fail;
  result.note = fmt::format("the differences lie in {}..{}", difference.low, difference.high);
  if (difference.first)
    result.first = {golden.filename().string(),
                    {0, static_cast<int>(*difference.first), 0},
                    difference.first_expected,
                    difference.first_actual};
  return result;
}

}  // namespace

Report compare_dumps(const fs::path& golden_path, const fs::path& dump_path, const DumpOptions& options) {
  if (options.bus_bits) validate_bus_bits(*options.bus_bits);
  const DumpContents golden = read_side(golden_path, options, true);
  const DumpContents dump = read_side(dump_path, options, false);
  require(golden.series[0].size > 0, "{}: the golden file is empty", golden_path.string());
  const DumpPair pair(options);
  Report report{.subject = dump_path.string(), .model = golden_path.filename().string(), .cases = 1};

  // Files that hold the same numbers throughout need no choice among them.
  const Series* golden_series = golden.everything ? &*golden.everything : golden.series.data();
  const Series* dump_series = dump.everything ? &*dump.everything : dump.series.data();
  const std::vector<Difference> overall = pair.differences(*golden_series, *dump_series);
  std::vector<Difference> found = overall;
  if ((golden.everything || dump.everything) && (found.empty() || !std::all_of(found.begin(), found.end(), is_match))) {
    found.clear();
    for (auto series = golden.series.begin(); series != golden.series.end() && found.empty(); ++series) {
      for (const Series& other : dump.series) {
        const std::vector<Difference> more =
            series->is_likely && other.is_likely ? pair.differences(*series, other) : std::vector<Difference>{};
        if (found.empty()) std::tie(golden_series, dump_series) = std::pair(&*series, &other);
        found.insert(found.end(), more.begin(), more.end());
      }
    }
    // Numbers that look like titles may differ too, and may be data.
    found.insert(found.end(), overall.begin(), overall.end());
  }
  const auto matching = std::count_if(found.begin(), found.end(), is_match);
  require(matching == 0 || matching == std::ssize(found),
          "{} and {} can be read in two ways, which give different verdicts; name the data with --column, or its radix "
          "with --read-as",
          golden_path.string(), dump_path.string());
  if (found.empty()) {
    golden_series = golden.series.data();
    dump_series = dump.series.data();
    require(golden_series->complaint.empty(), "{}: {}", golden_path.string(), golden_series->complaint);
    require(dump_series->complaint.empty(), "{}: {}", dump_path.string(), dump_series->complaint);
    const auto [first, second] = pair.nearest_views(*golden_series, *dump_series);
    LayerResult& result = report.layers.emplace_back(result_of(compare_views(first, second), golden_path, dump_path));
    const Defect wrong_size = size_defect(second.count(), first.count());
    result.status = Status::fail;
    result.note = wrong_size.message;
    result.causes = {wrong_size.cause};
  } else {
    report.layers.push_back(result_of(found[0], golden_path, dump_path));
    if (!found[0].assumption.empty()) report.notes.push_back(found[0].assumption);
  }
  for (const auto& [series, path] : {std::pair{golden_series, &golden_path}, {dump_series, &dump_path}}) {
    // A token that was meant as a number cannot be passed over when no count vouches for the rest.
    require(!series->has_bad_number || !report.passed(), "{}: {}", path->string(), series->complaint);
    if (!series->misplaced.empty() && report.passed()) {
      report.layers[0].status = Status::fail;
      report.layers[0].note = fmt::format("{}: {}", path->string(), series->misplaced);
    }
    for (const Skipped& skipped : series->skipped) report.skipped.push_back({skipped, path->string()});
  }
  return report;
}

}  // namespace goldvec
