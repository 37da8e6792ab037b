#include "goldvec/golden/check/read_part.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

Defect misfit_defect(int64_t count, const Reading& reading) {
  if (reading.is(ReadAs::real))
    return {fmt::format("{} real values are not among those that the layer's integers stand for", count),
            {"off_grid",
             "The dump's values have another scale, range or precision than the layer's; give the output the layer's "
             "type."}};
  if (reading.is_of_sums())
    return {fmt::format("{} values are no 32-bit sums", count),
            {"out_of_range", "The dump holds wider values than any sum; dump the accumulator alone."}};
  return {fmt::format("{} values do not fit in a byte", count),
          {"out_of_range", "The dump holds values from before the overflow rule; dump the stored bytes."}};
}

/// The case whose values lie from `first` to `end`. `wrong_size` is set if the file's size goes wrong in it.
template <class T>
Observed<T> place_case(const ChosenReading& chosen, size_t first, size_t end, const Layout& layout,
                       const Hwc<T>& golden, const std::optional<Defect>& wrong_size) {
  const Shape shape = shape_of(golden);
  const Slots slots(layout, shape);
  const Values& values = chosen.values;
  Observed<T> observed{.tensor = make_tensor<T>(shape), .layout = layout};
  if (wrong_size || slots.count() != golden.size())
    observed.stream.assign(values.values.data() + first, values.values.data() + end);
  const int32_t* numbers = values.values.data() + first;
  T* out = observed.tensor.data();
  if (!wrong_size && values.unknown.empty() && values.misfit.empty()) {
    slots.for_each([=](size_t index, size_t slot) { out[index] = static_cast<T>(numbers[slot]); });
    return observed;
  }
  int64_t unknown = 0;
  int64_t misfits = 0;
  std::map<size_t, std::optional<int>> shown;
  std::vector<bool> shown_in_channel(shape.channels);
  slots.for_each([&](size_t index, size_t slot) {
    const bool is_unknown = first + slot >= end || values.is_unknown(first + slot);
    if (!is_unknown && !values.is_misfit(first + slot)) {
      out[index] = static_cast<T>(numbers[slot]);
      return;
    }
    out[index] = static_cast<T>(~golden.data()[index]);
    ++(is_unknown ? unknown : misfits);
    const bool has_integer = !is_unknown && !chosen.reading.is(ReadAs::real);
    if (!shown_in_channel[index % shape.channels])
      shown[index] = has_integer ? std::optional(numbers[slot]) : std::nullopt;
    shown_in_channel[index % shape.channels] = true;
  });
  if (wrong_size) {
    observed.defect = wrong_size;
    observed.defect->surplus =
        std::max<int64_t>(static_cast<int64_t>(end - first) - static_cast<int64_t>(slots.count()), unknown > 0 ? 0 : 1);
  } else if (unknown > 0) {
    observed.defect = {
        fmt::format("{} elements have unknown bits (x or z)", unknown),
        {"unknown_bits", "Some bits were never driven or reset; reset the registers and write every address."}};
  } else if (misfits > 0) {
    observed.defect = misfit_defect(misfits, chosen.reading);
  }
  if (observed.defect) observed.defect->shown = std::move(shown);
  return observed;
}

/// The values of a fitting reading that are no element of any case.
std::optional<Skipped> padding_of(const ChosenReading& chosen, const Expectation& expected) {
  const Reading& reading = chosen.reading;
  const size_t count = reading.count - expected.cases * expected.shape.size();
  if (!reading.fits || count == 0) return std::nullopt;
  Skipped padding{counted(static_cast<int64_t>(count), "value") + " of padding"};
  if (!chosen.series->line_of) return padding;
  std::vector<bool> is_element(reading.stride);
  Slots(expected.layout, expected.shape).for_each([&](size_t, size_t slot) { is_element[slot] = true; });
  for (size_t at = 0; at < reading.count; ++at) {
    if (at < expected.cases * reading.stride && is_element[at % reading.stride]) continue;
    const uint32_t line = chosen.series->line_of(at / reading.packing.lanes);
    if (padding.lines.empty() || padding.lines.back() != line) padding.lines.push_back(line);
  }
  return padding;
}

}  // namespace

Defect size_defect(size_t actual, size_t expected) {
  const std::string message =
      fmt::format("the dump has {}, but {} are expected", counted(static_cast<int64_t>(actual), "value"), expected);
  if (actual == 0)
    return {message, {"size:empty", "The dump is empty; check that the simulation ran, and that its file was closed."}};
  if (actual < expected)
    return {message,
            {"size:short", "The dump is short; let the simulation finish, or check --layer, --layout and --bus-bits."}};
  return {message,
          {"size:long", "The dump is long; capture only valid beats, or check --layer, --layout and --bus-bits."}};
}

ReadPart read_part(const DumpContents& contents, Expectation expected, const GoldenCases& golden, bool is_partial) {
  const size_t slots = Slots(expected.layout, expected.shape).count();
  ChosenReading chosen = choose_reading(contents, expected, golden);
  const Reading& reading = chosen.reading;
  ReadPart part;
  const size_t whole_cases = reading.count / reading.stride;
  const bool ends_between_cases =
      reading.count - whole_cases * reading.stride < (reading.is(ReadAs::packed) ? reading.per_word : 1);
  if (!reading.fits && whole_cases > 0 && whole_cases < expected.cases && ends_between_cases) {
    require(whole_cases > 1 || is_partial,
            "it holds one case, but {} check this layer, counting any directed ones; say with --case which one this "
            "is, or dump them all in turn",
            expected.cases);
    part.shortfall = size_defect(reading.count, slots * expected.cases);
    expected.cases = whole_cases;
    chosen = choose_reading(contents, expected, golden);
  }
  const size_t cases =
      reading.fits ? expected.cases : std::clamp<size_t>(ceil_div(reading.count, reading.stride), 1, expected.cases);
  for (size_t i = 0; i < cases; ++i) {
    // The last case takes any excess, so that it shows as too long.
    std::optional<Defect> wrong_size;
    if (!reading.fits && i + 1 == cases) wrong_size = size_defect(reading.count, slots * expected.cases);
    const size_t first = i * reading.stride;
    const size_t end = wrong_size ? reading.count : first + slots;
    ObservedLayer& observed = part.cases.emplace_back();
    const auto place = [&](const auto& tensor) {
      auto placed = place_case(chosen, first, end, expected.layout, tensor, wrong_size);
      if (i == 0 && reading.fits && !placed.defect && !chosen.series->misplaced.empty())
        placed.defect = {chosen.series->misplaced,
                         {"index", "The dump's own indices skip or repeat; check the device's addresses."},
                         1};
      return placed;
    };
    if (reading.is_of_sums()) {
      observed.sums = place(golden.sums(i));
    } else {
      observed.output = place(golden.output(i));
    }
  }
  part.skipped = chosen.series->skipped;
  if (const std::optional<Skipped> padding = padding_of(chosen, expected)) part.skipped.push_back(*padding);
  return part;
}

Observed<int8_t> read_output(const Words& words, const Tensor& golden, const Quantization& type) {
  const Expectation expected{shape_of(golden), type, {Layout::Kind::hwc}};
  const Reading reading{.words = &words, .traits = {ReadAs::outputs, ReadAs::integers}, .count = words.size()};
  const ChosenReading chosen{nullptr, reading, decode(reading, expected)};
  const std::optional<Defect> wrong_size =
      words.size() == golden.size() ? std::nullopt : std::optional(size_defect(words.size(), golden.size()));
  return place_case(chosen, 0, words.size(), expected.layout, golden, wrong_size);
}

}  // namespace goldvec
