#include "goldvec/golden/check/compare.hpp"

#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

Cause size_cause(size_t actual, size_t expected) {
  if (actual == 0)
    return {"size:empty", "The dump is empty; check that the simulation ran, and that its file was closed."};
  if (actual < expected)
    return {"size:short", "The dump is short; let the simulation finish, or check --layer, --layout and --bus-bits."};
  return {"size:long", "The dump is long; capture only valid beats, or check --layer, --layout and --bus-bits."};
}

std::string size_message(size_t actual, size_t expected) {
  return fmt::format("the dump has {} values, but {} are expected", actual, expected);
}

/// A dump may print bytes as signed or as unsigned, but not some of each.
ByteType printed_type(const Values& dump, ByteType type) {
  int32_t lowest = 0;
  int32_t highest = 0;
  for (const int32_t value : dump.values) {
    lowest = std::min(lowest, value == Values::kUnknown ? 0 : value);
    highest = std::max(highest, value);
  }
  return {dump.raw_bytes ? false : (lowest < 0) == (highest > 127) ? type.is_signed : lowest < 0, 0};
}

}  // namespace

Observed interpret(const Values& dump, const Layout& layout, const Tensor& golden, ByteType type) {
  const Shape shape = shape_of(golden);
  const Slots slots(layout, shape);
  const std::vector<int32_t>& values = dump.values;
  const size_t padded = round_up(slots.count(), dump.per_word);
  const bool right_size = values.size() == slots.count() || values.size() == padded;
  const ByteType printed = printed_type(dump, type);
  Observed observed{.tensor = make_tensor(shape), .stream = {values.begin(), values.end()}, .layout = layout};
  if (right_size) observed.stream.resize(slots.count());

  int64_t unknown = 0;
  int64_t too_wide = 0;
  std::map<size_t, std::optional<int>> shown;
  std::vector<bool> shown_in_channel(shape.channels);
  slots.for_each([&, out = observed.tensor.data(), size = values.size()](size_t index, size_t slot) {
    const int32_t value = slot < size ? values[slot] : Values::kUnknown;
    out[index] = static_cast<int8_t>(value);
    if (value >= printed.lowest() && value <= printed.highest()) return;
    out[index] = static_cast<int8_t>(~golden.data()[index]);
    (value == Values::kUnknown ? unknown : too_wide) += 1;
    if (!shown_in_channel[index % shape.channels])
      shown[index] = value == Values::kUnknown ? std::nullopt : std::optional(value);
    shown_in_channel[index % shape.channels] = true;
  });
  if (!right_size) {
    std::vector<Cause> causes =
        values.empty() ? std::vector<Cause>{} : diagnose_stream(golden, observed.stream, layout);
    if (causes.empty()) causes = {size_cause(values.size(), padded)};
    observed.defect = {size_message(values.size(), slots.count()), causes,
                       std::max<int64_t>(std::ssize(values) - static_cast<int64_t>(slots.count()), unknown > 0 ? 0 : 1),
                       shown};
  } else if (unknown > 0) {
    observed.defect = {
        fmt::format("{} elements have unknown bits (x or z)", unknown),
        {{"unknown_bits", "Some bits were never driven or reset; reset the registers and write every address."}},
        0,
        shown};
  } else if (too_wide > 0) {
    observed.defect = {
        fmt::format("{} values do not fit in a byte", too_wide),
        {{"out_of_range", "The dump holds values from before the overflow rule; dump the stored bytes."}},
        0,
        shown};
  }
  return observed;
}

Report compare(const VectorFile& vectors, const fs::path& dump, const CompareOptions& options) {
  return compare(vectors, Dump(vectors, dump, options), dump.string(), options.partial);
}

Report compare(const VectorFile& vectors, const Dump& dump, const std::string& subject, bool partial) {
  const Model& model = vectors.model();
  std::map<int, LayerResult> results;
  std::map<size_t, std::vector<int>> due;
  for (size_t index = 0; index < vectors.cases().size(); ++index) {
    for (int i = 0; i < model.size(); ++i) {
      if (!dump.is_due(index, i)) continue;
      results.try_emplace(i, start_result(model.layers[i], ""));
      due[index].push_back(i);
    }
  }
  require(!due.empty(), "no case checks that layer");
  Judge judge(vectors, Judge::Feed::unknown, results);
  std::map<std::string, std::string> absent;
  for (const auto& [case_index, layers] : due) {
    const size_t index = case_index;
    // A folder's other layers tell what a lone layer was given.
    const Case golden = vectors.read_case(index, dump.is_one_file() ? std::optional(layers[0]) : std::nullopt);
    std::vector<std::optional<Observed>> observed(model.size());
    parallel_for(layers.back() + 1, [&](size_t i) {
      const int layer = static_cast<int>(i);
      const std::optional<Values> values = golden.checks(layer) ? dump.read(index, layer) : std::nullopt;
      if (values) observed[i] = interpret(*values, dump.layout(), golden.tensors[i], model.layers[i].quantization);
    });
    for (const int i : layers) {
      if (!observed[i]) absent.try_emplace(model.layers[i].name, golden.name);
    }
    judge.add_case(index, golden, observed);
  }
  Report report = judge.finish(subject);
  report.absent_allowed = partial;
  report.notes = dump.notes();
  bool gap = false;
  for (LayerResult& layer : report.layers) {
    if (gap && layer.status == Status::fail && layer.causes.empty() && layer.note.empty())
      layer.note = "the layer before is not in the dump, and may be the one at fault";
    gap = layer.elements == 0;
    if (layer.status != Status::pass || !absent.contains(layer.name) || (partial && layer.elements > 0)) continue;
    layer.status = Status::absent;
    layer.note = "no file for case " + absent[layer.name];
  }
  return report;
}

Report compare_paths(const fs::path& golden, const fs::path& dump, const CompareOptions& options) {
  if (format_of(golden) == nullptr || is_hdf5(golden)) return compare(VectorFile(golden), dump, options);
  const std::vector<int32_t> expected = read_dump(golden, options).values;
  require(!expected.empty(), "{}: the golden file is empty", golden.string());
  const std::vector<int32_t> actual = read_dump(dump, options).values;
  LayerResult result{.name = dump.filename().string(),
                     .op = "",
                     .ran_on = "",
                     .elements = std::ssize(expected),
                     .mismatches = std::abs(std::ssize(expected) - std::ssize(actual))};
  int64_t low = 0;
  int64_t high = 0;
  for (size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (actual[i] == expected[i] && actual[i] != Values::kUnknown) continue;
    ++result.mismatches;
    const bool known = actual[i] != Values::kUnknown;
    if (!result.first)
      result.first = {golden.filename().string(),
                      {0, static_cast<int>(i), 0},
                      expected[i],
                      known ? std::optional(actual[i]) : std::nullopt};
    low = std::min(low, known ? int64_t{actual[i]} - expected[i] : 0);
    high = std::max(high, known ? int64_t{actual[i]} - expected[i] : 0);
  }
  if (result.mismatches > 0) {
    result.status = Status::fail;
    result.note = actual.size() == expected.size() ? fmt::format("the differences lie in {}..{}", low, high)
                                                   : size_message(actual.size(), expected.size());
    if (actual.size() != expected.size()) result.causes = {size_cause(actual.size(), expected.size())};
  }
  return {.subject = dump.string(), .model = golden.filename().string(), .cases = 1, .layers = {result}};
}

}  // namespace goldvec
