#include "goldvec/golden/check/choose_reading.hpp"

#include <deque>
#include <set>

namespace goldvec {
namespace {

/// One reading, held against the golden values as far as the file goes.
struct Attempt : ChosenReading {
  int64_t compared = 0;
  int64_t right = 0;
  int64_t misfits = 0;
  int64_t nearly_right = 0;  ///< misfits that are right but for the overflow rule
  int64_t blurred = 0;       ///< real values that may be right, for all that their digits show
  int64_t stray = 0;         ///< values other than 0 in the padding of words
  double distance = 0;

  bool matches() const { return reading.fits && right == compared && series->misplaced.empty(); }
  bool could_match() const { return reading.fits && right + blurred == compared; }
  bool is_mostly_misfit() const { return 2 * misfits > compared; }
  bool is_mostly_right() const { return 2 * right > compared; }
  /// Padding may hold anything only if it is known to be padding.
  bool has_unexplained_values() const { return stray > 0 && !reading.knows_word; }
};

bool is_plain(const Reading& reading) { return reading.is(ReadAs::outputs) && reading.is(ReadAs::integers); }

class ReadingChooser {
 public:
  ReadingChooser(const Expectation& expected, const GoldenCases& golden)
      : expected_(expected), golden_(golden), slots_(expected.layout, expected.shape) {}

  ChosenReading choose(const DumpContents& contents) {
    if (contents.series.size() == 1) {
      const std::vector<Reading> readings = readings_of(contents.series[0], expected_);
      const bool is_sure = readings.size() == 1 && readings[0].words->reals.empty() && !readings[0].is(ReadAs::real) &&
                           readings[0].needs.empty() && readings[0].count == slots_.count() * expected_.cases;
      if (is_sure) return {contents.series.data(), readings[0], values_of(readings[0])};
    }
    std::vector<Attempt*> likely;
    std::vector<Attempt*> unlikely;
    for (const Series& series : contents.series) {
      if (Attempt* best = best_fit(series)) (series.is_likely ? likely : unlikely).push_back(best);
    }
    const auto matching = std::count_if(likely.begin(), likely.end(), std::mem_fn(&Attempt::matches));
    if (matching > 0 && matching < std::ssize(likely)) ask_for_column(likely);
    if (matching == 0) {
      require(question_.empty(), "{}", question_);
      for (const Attempt* each : unlikely) {
        const std::string& column = each->series->column;
        require(
            !each->matches() || column.empty(),
            "as it stands it does not match, but its last column alone would; if that is the output, give --column {}",
            column);
        require(!each->matches(),
                "it would match if the lone values after its labels were data too; print all values in one way");
      }
    }
    Attempt& chosen = likely.empty() ? nearest_in_size(contents) : *likely[0];
    for (const Series& series : contents.series) {
      // What cannot be read might have been the data.
      require(!series.notations.empty() || !series.is_likely || series.size < chosen.series->size, "{}",
              series.complaint);
    }
    require(chosen.values.blur.empty() || !chosen.could_match(),
            "its real values have too few digits to tell one of the layer's integers from the next; print more");
    return std::move(chosen);
  }

 private:
  Values values_of(const Reading& reading) const {
    Values values = decode(reading, expected_);
    for (size_t first = 0; reading.is(ReadAs::biased_sums) && first + slots_.count() <= reading.count;
         first += reading.stride) {
      slots_.for_each([&](size_t index, size_t slot) {
        const int64_t bias = golden_.bias[index % golden_.bias.size()];
        values.values.set(first + slot,
                          expected_.sum_format().wrapped(wrapping_subtract(values.values[first + slot], bias)));
      });
    }
    return values;
  }

  void score_case(Attempt& attempt, size_t place) const {
    const Values& values = attempt.values;
    const NumberFormat& type = expected_.type;
    const Tensor& golden = attempt.reading.is_of_sums() ? golden_.sums() : golden_.outputs;
    const size_t first = place * attempt.reading.stride;
    const size_t first_golden = place * expected_.shape.size();
    const size_t count = values.values.size();
    slots_.for_each([&](size_t index, size_t slot) {
      const size_t at = first + slot;
      if (at >= count) return;
      ++attempt.compared;
      if (values.is_unknown(at)) return;
      const int64_t right = golden[first_golden + index];
      const int64_t value = values.values[at];
      const double distance = std::abs(static_cast<double>(value) - static_cast<double>(right));
      attempt.distance += distance;
      if (value != right && !values.blur.empty() && values.blur[at] > 0 && distance <= values.blur[at])
        ++attempt.blurred;
      if (!values.is_misfit(at)) {
        attempt.right += value == right ? 1 : 0;
        return;
      }
      ++attempt.misfits;
      const bool is_cut =
          type.wrapped(value) == type.wrapped(right) || std::clamp(value, type.lowest(), type.highest()) == right;
      attempt.nearly_right += is_cut ? 1 : 0;
    });
  }

  /// The usual pass, which needs no walk through the elements.
  bool is_simply_right(const Attempt& attempt) const {
    const Values& values = attempt.values;
    const bool is_in_order =
        slots_.keeps_order() && attempt.reading.stride == slots_.count() && !attempt.reading.is_of_sums();
    return is_in_order && values.unknown.empty() && values.misfit.empty() && values.values == golden_.outputs;
  }

  /// With `until_wrong`, the counts stop at the first case that differs.
  Attempt attempt(const Series& series, const Reading& reading, bool until_wrong = false) const {
    Attempt result{{&series, reading, values_of(reading)}};
    if (is_simply_right(result)) {
      result.right = result.compared = static_cast<int64_t>(reading.count);
      return result;
    }
    for (size_t i = 0; i < expected_.cases && i * reading.stride < reading.count; ++i) {
      score_case(result, i);
      if (until_wrong && result.right + result.blurred < result.compared) break;
    }
    for (size_t i = 0; reading.fits && i < expected_.cases; ++i) {
      const size_t end = i + 1 == expected_.cases ? reading.count : (i + 1) * reading.stride;
      for (size_t at = i * reading.stride + slots_.count(); at < end; ++at)
        result.stray += result.values.values[at] != 0 && !result.values.is_unknown(at) ? 1 : 0;
    }
    return result;
  }

  /// Of the readings whose count fits, the one that stands for the series. Null if there is none.
  Attempt* best_fit(const Series& series) {
    std::vector<Reading> readings = readings_of(series, expected_);
    std::erase_if(readings, [](const Reading& reading) { return !reading.fits; });
    std::stable_partition(readings.begin(), readings.end(), is_plain);
    // Numbers that can all be outputs are not taken for real values or sums unless the user says so.
    std::vector<Attempt*> presumed;
    std::vector<Reading> doubtful;
    for (Reading& reading : readings) {
      const auto is_whole = [](const Attempt* each) { return is_plain(each->reading) && each->misfits == 0; };
      if (!is_plain(reading) && reading.needs.empty() && std::any_of(presumed.begin(), presumed.end(), is_whole))
        reading.needs = reading.is_of_sums() ? "--read-as sums" : "--read-as real";
      if (reading.needs.empty()) {
        presumed.push_back(&attempts_.emplace_back(attempt(series, reading)));
      } else {
        doubtful.push_back(reading);
      }
    }
    if (Attempt* match = agreed_match(presumed)) return match;
    for (const Reading& reading : doubtful) {
      if (question_.empty() && attempt(series, reading, true).could_match() && series.misplaced.empty())
        question_ = fmt::format(
            "as it stands it does not match, but read in another way it would; if that is what the bench wrote, give "
            "{}",
            reading.needs);
    }
    return nearest_failure(presumed);
  }

  /// Null unless the best-formed readings match. Rejects the file if only some of them do.
  Attempt* agreed_match(const std::vector<Attempt*>& presumed) {
    if (presumed.empty()) return nullptr;
    const auto flaws = [&](const Attempt* each) {
      const int64_t wild = each->reading.is_of_sums() && !each->matches() ? count_wild_sums(*each) : 0;
      return std::pair(each->misfits + wild, each->stray > 0);
    };
    const auto fewest = flaws(
        *std::min_element(presumed.begin(), presumed.end(), [&](auto* a, auto* b) { return flaws(a) < flaws(b); }));
    Attempt* match = nullptr;
    Attempt* failure = nullptr;
    for (Attempt* each : presumed) {
      if (flaws(each) == fewest || each->matches()) (each->matches() ? match : failure) = each;
    }
    if (match == nullptr) return nullptr;
    if (failure != nullptr) ask_for_reading(match->reading, failure->reading);
    const NumberFormat format = match->reading.is_of_sums() ? expected_.sum_format() : expected_.type.format();
    const size_t value_bits = match->reading.lanes == Lanes::tight ? format.bits : format.storage().bits();
    require(!match->has_unexplained_values(),
            "it has {} more than the layer; if they only fill bus words, give --bus-bits {}",
            counted(static_cast<int64_t>(match->reading.count - slots_.count() * expected_.cases), "value"),
            match->reading.per_word * value_bits);
    return match;
  }

  /// Any bits can be read as a sum, but most lie far beyond what the layer can add up to.
  int64_t count_wild_sums(const Attempt& sums) const {
    const Bound tame = NumberFormat{std::min(64, expected_.sum_bits + 3)}.range();
    return sums.values.values.visit([&](auto values) -> int64_t {
      return std::count_if(values.begin(), values.end(), [&](int64_t value) { return !tame.holds({value, value}); });
    });
  }

  /// Whether numbers that are too wide for outputs are better reported as wrong sums.
  bool resembles_sums(const Attempt& sums, const Attempt* outputs) const {
    if (sums.is_mostly_misfit() || 2 * count_wild_sums(sums) > std::ssize(sums.values.values)) return false;
    if (outputs == nullptr || sums.distance < outputs->distance) return true;
    return outputs->is_mostly_misfit() && 2 * outputs->nearly_right < outputs->misfits;
  }

  Attempt* nearest_failure(const std::vector<Attempt*>& presumed) const {
    const auto rank = [](const Attempt* each) {
      return std::tuple(each->is_mostly_misfit(), each->stray > 0, each->distance);
    };
    Attempt* outputs = nullptr;
    Attempt* sums = nullptr;
    for (Attempt* each : presumed) {
      Attempt*& best = each->reading.is_of_sums() ? sums : outputs;
      if (best == nullptr || rank(each) < rank(best)) best = each;
    }
    if (sums != nullptr && (states_sums() || resembles_sums(*sums, outputs))) return sums;
    // Raw bytes that only happen to be two or four times as many are just too long.
    const bool is_chance = outputs != nullptr && outputs->reading.words->is_memory && outputs->is_mostly_misfit() &&
                           2 * outputs->nearly_right < outputs->misfits;
    return is_chance ? nullptr : outputs;
  }

  bool states_sums() const {
    const auto is_of_sums = [](ReadAs trait) { return trait == ReadAs::sums || trait == ReadAs::biased_sums; };
    return std::any_of(expected_.stated.begin(), expected_.stated.end(), is_of_sums);
  }

  Attempt& nearest_in_size(const DumpContents& contents) {
    const auto total = static_cast<int64_t>(slots_.count() * expected_.cases);
    const auto rank = [&](const Attempt& each) {
      return std::tuple(each.is_mostly_misfit(), each.is_mostly_right() ? -each.right : 0, each.reading.is_of_sums(),
                        std::abs(static_cast<int64_t>(each.reading.count) - total));
    };
    std::optional<Attempt> nearest;
    for (const Series& series : contents.series) {
      for (const Reading& reading : readings_of(series, expected_)) {
        if (reading.fits || !reading.needs.empty() || (!series.is_likely && !series.column.empty())) continue;
        Attempt tried = attempt(series, reading);
        const bool is_guess = reading.is_of_sums() && !states_sums() && !tried.is_mostly_right();
        if (!is_guess && (!nearest || rank(tried) < rank(*nearest))) nearest = std::move(tried);
      }
    }
    if (!nearest) {
      require(contents.series[0].complaint.empty(), "{}", contents.series[0].complaint);
      reject("no reading of it agrees with the layer, --bus-bits and --read-as; its words may be wider than the bus");
    }
    require(nearest->series->complaint.empty(), "{}", nearest->series->complaint);
    return attempts_.emplace_back(std::move(*nearest));
  }

  [[noreturn]] static void ask_for_column(const std::vector<Attempt*>& attempts) {
    std::vector<std::string> columns;
    for (const Attempt* each : attempts) {
      if (!each->series->column.empty()) columns.push_back(fmt::format("'{}'", printable(each->series->column)));
    }
    reject(
        "more than one of its columns or kinds of line could be the output, and they give different verdicts; name one "
        "with --column: {}",
        some_of(columns));
  }

  [[noreturn]] static void ask_for_reading(const Reading& first, const Reading& second) {
    require(first.lanes == second.lanes,
            "its words can be read in two ways, which give different verdicts; give --lanes padded or tight");
    std::set<std::string_view> answers;
    for (const ReadAs a : first.traits) {
      for (const ReadAs b : second.traits) {
        if (a != b && are_alternatives(a, b)) answers.insert({name_of(a), name_of(b)});
      }
    }
    reject("it can be read in two ways, which give different verdicts; give {}",
           answers.empty() ? "--bus-bits" : fmt::format("--read-as {}", fmt::join(answers, " or ")));
  }

  const Expectation& expected_;
  const GoldenCases& golden_;
  Slots slots_;
  std::deque<Attempt> attempts_;
  std::string question_;  ///< to ask if nothing matches as it stands
};

}  // namespace

ChosenReading choose_reading(const DumpContents& contents, const Expectation& expected, const GoldenCases& golden) {
  ChosenReading chosen = ReadingChooser(expected, golden).choose(contents);
  require(chosen.series->rows_at_one_index <= expected.cases,
          "its index never moves on; if that is no address of the device's, name the output with --column {}",
          chosen.series->column);
  return chosen;
}

}  // namespace goldvec
