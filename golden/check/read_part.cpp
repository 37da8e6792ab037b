#include "goldvec/golden/check/read_part.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

Defect misfit_defect(int64_t count, const Reading& reading, const NumberFormat& format) {
  if (reading.is(ReadAs::real))
    return {fmt::format("{} real values are not among those that the layer's integers stand for", count),
            {"off_grid",
             "The dump's values have another scale, range or precision than the layer's; give the output the layer's "
             "type."}};
  if (reading.is_of_sums())
    return {fmt::format("{} values are no {}-bit sums", count, format.bits),
            {"out_of_range", "The dump holds wider values than any sum; dump the accumulator alone."}};
  return {fmt::format("{} values do not fit in {}", count, format.bits == 8 ? "a byte" : counted(format.bits, "bit")),
          {"out_of_range", "The dump holds values from before the overflow rule; dump the stored outputs."}};
}

/// Some of `values`, in another storage.
IntegerArray slice_of(const IntegerArray& values, size_t first, size_t end, Storage storage) {
  std::vector<int64_t> part(end - first);
  values.read(first, part);
  return {part, storage};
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

ReadPart::ReadPart(std::shared_ptr<const DumpContents> contents, Expectation expected, const GoldenCases& golden,
                   bool is_partial)
    : contents_(std::move(contents)),
      expected_(std::move(expected)),
      slots_(expected_.layout, expected_.shape),
      chosen_(choose_reading(*contents_, expected_, golden)) {
  const Reading& found = reading();
  const size_t whole_cases = found.count / found.stride;
  const bool ends_between_cases =
      found.count - whole_cases * found.stride < (found.is(ReadAs::packed) ? found.per_word : 1);
  if (!found.fits && whole_cases > 0 && whole_cases < expected_.cases && ends_between_cases) {
    require(whole_cases > 1 || is_partial,
            "it holds one case, but {} check this layer, counting any directed ones; say with --case which one this "
            "is, or dump them all in turn",
            expected_.cases);
    shortfall_ = size_defect(found.count, slots_.count() * expected_.cases);
    expected_.cases = whole_cases;
    chosen_ = choose_reading(*contents_, expected_, golden);
  }
  // The last case takes any excess, so that it shows as too long.
  cases_ = found.fits ? expected_.cases : std::clamp<size_t>(ceil_div(found.count, found.stride), 1, expected_.cases);
}

std::vector<Skipped> ReadPart::skipped() const {
  std::vector<Skipped> all = chosen_.series->skipped;
  if (const std::optional<Skipped> padding = padding_of(chosen_, expected_)) all.push_back(*padding);
  return all;
}

bool ReadPart::is_sound(size_t first, size_t count) const {
  const auto has_none = [&](const std::vector<bool>& marks) {
    const auto at = [&](size_t place) {
      return marks.begin() + static_cast<ptrdiff_t>(std::min(place * reading().stride, marks.size()));
    };
    return std::find(at(first), at(first + count), true) == at(first + count);
  };
  const bool is_misplaced = first == 0 && !chosen_.series->misplaced.empty();
  return !has_wrong_size(first + count - 1) && !is_misplaced && has_none(chosen_.values.unknown) &&
         has_none(chosen_.values.misfit);
}

Tensor ReadPart::tensors(size_t first, size_t count, const Tensor& golden) const {
  const Values& values = chosen_.values;
  const size_t size = expected_.shape.size();
  const size_t stride = reading().stride;
  if (!is_sound(first, count)) {
    Tensor result = complement(golden, format());
    for (size_t i = 0; i < count; ++i) {
      slots_.for_each([&](size_t index, size_t slot) {
        const size_t at = (first + i) * stride + slot;
        if (at < reading().count && !values.is_unknown(at) && !values.is_misfit(at))
          result.set(i * size + index, values.values[at]);
      });
    }
    return result;
  }
  Tensor result(expected_.shape.stacked(count), golden.storage());
  values.values.visit([&](auto numbers) {
    result.visit([&](auto out) {
      if (slots_.keeps_order() && stride == size)
        return void(std::copy_n(&numbers[first * size], out.size(), out.begin()));
      for (size_t i = 0; i < count; ++i)
        slots_.for_each([from = &numbers[(first + i) * stride], to = &out[i * size]](size_t index, size_t slot) {
          to[index] = from[slot];
        });
    });
  });
  return result;
}

Observed ReadPart::observe(size_t place, const Tensor& golden) const {
  const Values& values = chosen_.values;
  const size_t first = place * reading().stride;
  const size_t end = has_wrong_size(place) ? reading().count : first + slots_.count();
  Observed observed{.tensor = tensors(place, 1, golden), .layout = expected_.layout};
  if (has_wrong_size(place) || slots_.count() != golden.size())
    observed.stream = slice_of(values.values, first, end, golden.storage());
  if (is_sound(place, 1)) return observed;
  int64_t unknown = 0;
  int64_t misfits = 0;
  std::map<size_t, std::optional<int64_t>> shown;
  std::vector<bool> is_shown_in_channel(expected_.shape.channels);
  slots_.for_each([&](size_t index, size_t slot) {
    const bool is_unknown = first + slot >= end || values.is_unknown(first + slot);
    if (!is_unknown && !values.is_misfit(first + slot)) return;
    ++(is_unknown ? unknown : misfits);
    const size_t channel = index % is_shown_in_channel.size();
    if (is_shown_in_channel[channel]) return;
    is_shown_in_channel[channel] = true;
    // A number that could not be held is kept as 0, which would have fitted.
    const bool has_integer = !is_unknown && !reading().is(ReadAs::real) && values.values[first + slot] != 0;
    shown[index] = has_integer ? std::optional(values.values[first + slot]) : std::nullopt;
  });
  if (has_wrong_size(place)) {
    observed.defect = size_defect(reading().count, slots_.count() * expected_.cases);
    const int64_t excess = static_cast<int64_t>(end - first) - static_cast<int64_t>(slots_.count());
    observed.defect->surplus = std::max<int64_t>(excess, unknown > 0 ? 0 : 1);
  } else if (unknown > 0) {
    observed.defect = {
        fmt::format("{} elements have unknown bits (x or z)", unknown),
        {"unknown_bits", "Some bits were never driven or reset; reset the registers and write every address."}};
  } else if (misfits > 0) {
    observed.defect = misfit_defect(misfits, reading(), format());
  } else if (place == 0 && !chosen_.series->misplaced.empty()) {
    observed.defect = {chosen_.series->misplaced,
                       {"index", "The dump's own indices skip or repeat; check the device's addresses."},
                       1};
  }
  if (observed.defect) observed.defect->shown = std::move(shown);
  return observed;
}

Observed read_output(Words words, const Tensor& golden, const Quantization& type) {
  const Expectation expected{.shape = golden.shape(),
                             .type = type,
                             .layout = {Layout::Kind::hwc},
                             .bus = {.lanes = Lanes::padded},
                             .stated = {ReadAs::outputs, ReadAs::integers, ReadAs::extended}};
  return ReadPart(std::make_shared<DumpContents>(DumpContents::of(std::move(words))), expected, {golden}, false)
      .observe(0, golden);
}

}  // namespace goldvec
