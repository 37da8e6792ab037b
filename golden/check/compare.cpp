#include "goldvec/golden/check/compare.hpp"

#include <deque>

#include "goldvec/golden/check/boxes/box_file.hpp"
#include "goldvec/golden/check/boxes/compare_boxes.hpp"
#include "goldvec/golden/check/judge.hpp"
#include "goldvec/golden/check/part_reader.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

/// Where blocks of cases start or end because some part does.
std::set<size_t> part_boundaries(const Dump& dump) {
  std::set<size_t> boundaries;
  for (const Dump::Part& part : dump.parts()) {
    for (const CaseRange range : part.cases.ranges()) boundaries.insert({range.first, range.end()});
  }
  return boundaries;
}

/// The cases of `due` that are not among `held`.
std::vector<CaseRange> lacking(const CaseList& due, std::vector<CaseRange> held) {
  std::sort(held.begin(), held.end(), [](CaseRange a, CaseRange b) { return a.first < b.first; });
  std::vector<CaseRange> result;
  auto next = held.begin();
  for (const CaseRange range : due.ranges()) {
    for (size_t first = range.first; first < range.end();) {
      while (next != held.end() && next->end() <= first) ++next;
      const size_t gap_end = next == held.end() ? range.end() : std::clamp(next->first, first, range.end());
      if (gap_end > first) result.push_back({first, gap_end - first});
      first = gap_end > first ? gap_end : next->end();
    }
  }
  return result;
}

/// Walks the cases of a dump, and keeps account of what it lacks.
class Comparison {
 public:
  Comparison(const VectorFile& vectors, const Dump& dump) : vectors_(vectors), model_(vectors.model()), dump_(dump) {
    for (const Dump::Part& part : dump.parts()) readers_.emplace_back(vectors, dump, part);
  }

  Report run(const std::string& subject) {
    std::map<int, LayerResult> results;
    for (int i = 0; i < model_.size(); ++i) {
      if (!dump_.due_cases(i).empty()) results[i] = start_result(model_.layers[i], "");
    }
    require(!results.empty(), "no case checks that layer");
    Judge judge(vectors_, Feed::unknown, results);
    judge_all(judge);
    Report report = judge.finish(subject);
    report.is_partial = dump_.options().partial;
    report.asks_for_input = dump_.asks_for_input();
    report.notes = dump_.notes();
    report.unused = dump_.unused();
    account_for_parts(report);
    auto layer = report.layers.begin();
    for (const auto& entry : results) account_for_cases(entry.first, *layer++);
    note_gaps(report);
    return report;
  }

 private:
  /// What one part holds of the current block.
  struct Held {
    PartReader* reader;
    size_t count = 0;
    Tensor golden_sums{};  ///< if it holds sums

    int layer() const { return reader->part().layer; }
    Shown part() const { return reader->holds_sums() ? Shown::sums : Shown::outputs; }
    const Tensor& expected(const Case& golden) const {
      return reader->holds_sums() ? golden_sums : golden.tensors[layer()];
    }
  };

  void judge_all(Judge& judge) {
    std::multimap<size_t, PartReader*> starting_at;
    for (PartReader& reader : readers_) {
      for (const CaseRange range : reader.part().cases.ranges()) starting_at.emplace(range.first, &reader);
    }
    const std::set<size_t> ends = part_boundaries(dump_);
    Progress progress("cases", ends.size() - std::min<size_t>(ends.size(), 1));
    std::set<PartReader*> active;
    size_t first = 0;
    for (const size_t end : ends) {
      if (!active.empty()) {
        for_each_block(vectors_, {first, end - first}, [&](CaseRange block) { judge_block(judge, block, active); });
        progress.step();
      }
      std::erase_if(active, [&](const PartReader* reader) { return !reader->part().cases.place_of(end); });
      for (auto [entry, last] = starting_at.equal_range(end); entry != last; ++entry) active.insert(entry->second);
      first = end;
    }
  }

  void judge_block(Judge& judge, CaseRange block, const std::set<PartReader*>& readers) {
    std::vector<Held> parts;
    for (PartReader* reader : readers) parts.push_back({reader});
    std::sort(parts.begin(), parts.end(),
              [](const Held& a, const Held& b) { return &a.reader->part() < &b.reader->part(); });
    // No more is read than the judge needs. Other layers tell what a later one was given.
    const Case golden = vectors_.read_cases(block, parts.size() == 1 ? std::optional(parts[0].layer()) : std::nullopt);
    parallel_for(parts.size(), [&](size_t i) {
      Held& held = parts[i];
      held.count = held.reader->turn_to(block, golden);
      if (held.reader->holds_sums() && held.count > 0) held.golden_sums = golden_sums(model_, golden, held.layer());
    });
    if (block.count == 1) {
      judge_case(judge, block.first, golden, parts, 0);
    } else {
      judge_events(judge, block, golden, parts);
    }
    for (const Held& held : parts) held.reader->leave(block);
    ProgressListener::poll();
  }

  /// `golden` is the case alone, and `event` its place in the block.
  void judge_case(Judge& judge, size_t index, const Case& golden, std::span<const Held> parts, size_t event) const {
    std::vector<ObservedLayer> observed(model_.size());
    parallel_for(parts.size(), [&](size_t i) {
      const Held& held = parts[i];
      if (event >= held.count) return;
      const ReadPart& read = held.reader->read();
      const size_t place = held.reader->place_of(index);
      if (held.part() == Shown::outputs) {
        observed[held.layer()].output = read.observe(place, golden.tensors[held.layer()]);
      } else {
        observed[held.layer()].sums =
            read.observe(place, held.golden_sums.unstacked(model_.layers[held.layer()].shape, event));
      }
    });
    judge.add_case(index, golden, observed);
  }

  /// Halves the events until each run either needs no closer look, or is a single event.
  void judge_events(Judge& judge, CaseRange events, const Case& golden, std::span<const Held> parts,
                    size_t first = 0) const {
    if (count_if_enough(judge, events, golden, parts, first)) return;
    if (events.count == 1) return judge_case(judge, events.first, golden.event(model_, first), parts, first);
    const size_t half = events.count / 2;
    judge_events(judge, {events.first, half}, golden, parts, first);
    judge_events(judge, {events.first + half, events.count - half}, golden, parts, first + half);
  }

  /// Only counts the events, unless the judge wants to see some of them. Returns whether it did.
  bool count_if_enough(Judge& judge, CaseRange events, const Case& golden, std::span<const Held> parts,
                       size_t first) const {
    std::vector<std::pair<Tensor, Tensor>> expected_and_actual(parts.size());
    std::vector<int> layers;
    for (size_t i = 0; i < parts.size(); ++i) {
      const Held& held = parts[i];
      if (first >= held.count) continue;
      if (first + events.count > held.count) return false;
      const ReadPart& read = held.reader->read();
      const size_t place = held.reader->place_of(events.first);
      auto& [expected, actual] = expected_and_actual[i];
      expected = held.expected(golden).unstacked(model_.layers[held.layer()].shape, first, events.count);
      actual = read.tensors(place, events.count, expected);
      const bool is_right = read.is_sound(place, events.count) && actual == expected;
      const bool ends_badly = !read.reading().fits && place + events.count == read.cases();
      if (ends_badly || (!is_right && judge.wants_wrong_events(held.layer(), held.part()))) return false;
      layers.push_back(held.layer());
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto& [expected, actual] = expected_and_actual[i];
      if (!expected.empty())
        judge.add_counted(events, parts[i].layer(), parts[i].part(), expected, actual, dump_.options().layout.value());
    }
    judge.count_cases(events, layers);
    return true;
  }

  void account_for_parts(Report& report) {
    for (const PartReader& reader : readers_) {
      const Dump::Part& part = reader.part();
      if (!dump_.is_due(part.cases.front(), part.layer)) continue;
      for (const Skipped& skipped : reader.skipped()) report.skipped.push_back({skipped, dump_.name_of(part)});
      HeldCases& held = held_[part.layer];
      size_t left = reader.cases_held();
      for (const CaseRange range : part.cases.ranges()) {
        const size_t count = std::min(left, range.count);
        if (count > 0) (reader.holds_sums() ? held.sums : held.outputs).push_back({range.first, count});
        left -= count;
      }
      if (reader.shortfall()) held.shortfall = reader.shortfall();
      has_outputs_ = has_outputs_ || (!reader.holds_sums() && !model_.is_input(part.layer));
    }
  }

  /// Returns how many cases there are.
  size_t name_absent_cases(std::vector<CaseRange> absent, LayerResult& layer) const {
    constexpr size_t kMostNamedSingly = 100;
    std::sort(absent.begin(), absent.end(), [](CaseRange a, CaseRange b) { return a.first < b.first; });
    size_t total = 0;
    size_t done = 0;
    for (const CaseRange range : absent) {
      const size_t first = std::max(range.first, done);
      done = std::max(done, range.end());
      total += done - std::min(first, done);
      if (range.count > kMostNamedSingly && first < done) {
        layer.absent_cases.push_back(fmt::format("{} to {}", vectors_.case_name(first), vectors_.case_name(done - 1)));
        continue;
      }
      for (size_t i = first; i < range.end(); ++i) layer.absent_cases.push_back(vectors_.case_name(i));
    }
    return total;
  }

  void account_for_cases(int index, LayerResult& layer) {
    const HeldCases& held = held_[index];
    // A folder that holds any outputs should hold them all. Otherwise a layer's sums stand for it.
    const bool needs_outputs = !held.outputs.empty() || held.sums.empty() || (dump_.is_folder() && has_outputs_);
    const CaseList due = dump_.due_cases(index);
    std::vector<CaseRange> absent = lacking(needs_outputs ? due : CaseList{}, held.outputs);
    for (const CaseRange range : lacking(held.sums.empty() ? CaseList{} : due, held.sums)) absent.push_back(range);
    const size_t absent_count = name_absent_cases(absent, layer);
    const bool is_excused = dump_.options().partial && layer.cases > 0;
    if (layer.status != Status::pass || absent_count == 0 || is_excused) return;
    if (held.shortfall) {
      layer.status = Status::fail;
      layer.note = held.shortfall->message;
      layer.causes = {held.shortfall->cause};
      layer.mismatches = static_cast<int64_t>(absent_count * model_.layers[index].shape.size());
      return;
    }
    layer.status = Status::absent;
    const char* what = held.sums.empty()                       ? "file"
                       : held.outputs.empty() && needs_outputs ? "file of outputs"
                                                               : "file of outputs or of sums";
    layer.note = fmt::format("no {} for case {}", what, layer.absent_cases[0]);
    if (layer.absent_cases.size() > 1) layer.note += fmt::format(" and {} more", layer.absent_cases.size() - 1);
  }

  static void note_gaps(Report& report) {
    bool follows_gap = false;
    for (LayerResult& layer : report.layers) {
      if (follows_gap && layer.status == Status::fail && layer.causes.empty() && layer.note.empty())
        layer.note = "the layer before is not in the dump, and may be the one at fault";
      follows_gap = layer.elements == layer.sum_elements;
    }
  }

  /// The cases of one layer that the dump holds.
  struct HeldCases {
    std::vector<CaseRange> outputs, sums;
    std::optional<Defect> shortfall;
  };

  const VectorFile& vectors_;
  const Model& model_;
  const Dump& dump_;
  std::deque<PartReader> readers_;
  std::map<int, HeldCases> held_;
  bool has_outputs_ = false;
};

}  // namespace

Report compare(const VectorFile& vectors, const fs::path& dump, const DumpOptions& options) {
  if (options.layer.empty() && options.column.empty() && is_box_file(dump))
    return compare_boxes(vectors, dump, options);
  return compare(vectors, Dump(vectors, dump, options), dump.string());
}

Report compare(const VectorFile& vectors, const Dump& dump, const std::string& subject) {
  return Comparison(vectors, dump).run(subject);
}

Report compare_paths(const fs::path& golden, const fs::path& dump, const DumpOptions& options) {
  const bool could_be_dump =
      format_of(golden) != nullptr || (options.format != nullptr && extension_of(golden) != "h5");
  return could_be_dump && !is_hdf5(golden) ? compare_dumps(golden, dump, options)
                                           : compare(VectorFile(golden), dump, options);
}

}  // namespace goldvec
